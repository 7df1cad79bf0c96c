"""The classic engine's kernel: the 1995 algorithm, on the whole map."""

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.base.compiled import entry
from map_clustering_ros.core.genetic.niches import Niching, find_niches
from map_clustering_ros.core.genetic.operators import fittest
from map_clustering_ros.core.genetic.population import (
    evaluate,
    express,
    next_generation,
    population_of,
    store,
)
from map_clustering_ros.core.graph.map_arrays import MapArrays
from map_clustering_ros.core.search.fitness import Objective
from map_clustering_ros.core.search.partition import Partition, mark_searched
from map_clustering_ros.core.search.solution import commit, new_solution, read_solution, value_of
from map_clustering_ros.core.search.window import open_window


@entry
def evolve(
    graph: MapArrays,
    partition: Partition,
    objective: Objective,
    genes: Array,
    niching: Niching,
    slots: Array,
    only_if_better: bool,
    gains: Array,
    rng: Array,
) -> None:
    """Run on from the last final population, and make its fittest the map's clustering.

    There is a generation for each entry of `gains`, which gets its best fitness less the present.
    """
    window, solution = open_window(graph, partition, objective, slots), new_solution(len(slots))
    read_solution(partition, window, solution)
    present = value_of(window, solution)

    population = population_of(genes, window, niching, rng)
    evaluate(window, population, solution)
    for generation in range(len(gains)):
        find_niches(niching, population.cuts, population.values, population.niches, rng)
        population = next_generation(population, rng)
        evaluate(window, population, solution)
        gains[generation] = (population.values[fittest(population.values)] - present) / len(slots)
    store(genes, window, population)

    if gains[-1] > 1e-12 or not only_if_better:
        express(window, population, fittest(population.values), solution)
        commit(graph, partition, window, solution)
    mark_searched(partition, slots)
