"""Looking at a population: its niches, and the optima that it holds."""

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.base.compiled import allocating, entry
from map_clustering_ros.core.genetic import population as chromosomes
from map_clustering_ros.core.genetic.individuals import Individuals, express
from map_clustering_ros.core.genetic.niches import OFF, Niching, find_niches, note_cuts, routes_of
from map_clustering_ros.core.graph.map_arrays import MapArrays
from map_clustering_ros.core.search.fitness import Objective
from map_clustering_ros.core.search.local_search import Workspace, new_workspace, polish
from map_clustering_ros.core.search.partition import Partition
from map_clustering_ros.core.search.solution import Solution, new_solution, read_solution
from map_clustering_ros.core.search.window import Window, open_window, slots_around

_TEMPERATURE = 0.06  # Low enough to stay near the individual.


@entry
def sort_into_niches(
    graph: MapArrays,
    partition: Partition,
    objective: Objective,
    individuals: Individuals,
    niching: Niching,
    focus: int,
    window_size: int,
    rng: Array,
) -> None:
    """Find the memetic individuals' niches, by the routes that they cut around a landmark."""
    slots = slots_around(graph, partition, focus, window_size, rng)
    routes = routes_of(open_window(graph, partition, objective, slots), niching)
    cuts = np.empty((len(individuals.leads), (len(routes) + 63) >> 6), np.int64)
    keyed = new_solution(len(slots))
    for individual in range(len(cuts)):
        for index in range(len(slots)):
            gene = int(individuals.genes[slots[index], individual])
            keyed.members[index].label = gene or NONE - partition.landmarks[slots[index]].leader
        note_cuts(routes, keyed, cuts[individual])
    find_niches(niching, cuts, individuals.leads, individuals.niches, rng)


@entry
def sample_individuals(
    graph: MapArrays,
    partition: Partition,
    objective: Objective,
    genes: Array,
    slots: Array,
    sweeps: int,
    rng: Array,
) -> tuple[Array, Array]:
    """The labels and the value of each memetic individual over `slots`, after some annealing."""
    window, workspace = open_window(graph, partition, objective, slots), new_workspace(len(slots))
    published, solution = new_solution(len(slots)), new_solution(len(slots))
    read_solution(partition, window, published)
    labels, values = np.empty((genes.shape[1], len(slots)), np.int64), np.empty(genes.shape[1])
    for each in range(len(values)):
        express(window, genes, each, published, solution, workspace.border.queue)
        values[each] = _annealed(window, solution, workspace, sweeps, labels[each], rng)
    return labels, values


@entry
def sample_chromosomes(
    graph: MapArrays,
    partition: Partition,
    objective: Objective,
    genes: Array,
    slots: Array,
    sweeps: int,
    rng: Array,
) -> tuple[Array, Array]:
    """The same for the classic engine's population."""
    window, workspace = open_window(graph, partition, objective, slots), new_workspace(len(slots))
    population = chromosomes.population_of(genes, window, Niching(OFF, np.empty(0)), rng)
    solution = new_solution(len(slots))
    labels, values = np.empty((genes.shape[1], len(slots)), np.int64), np.empty(genes.shape[1])
    for each in range(len(values)):
        chromosomes.express(window, population, each, solution)
        values[each] = _annealed(window, solution, workspace, sweeps, labels[each], rng)
    return labels, values


@allocating
def _annealed(
    window: Window, solution: Solution, workspace: Workspace, sweeps: int, labels: Array, rng: Array
) -> float:
    value = polish(window, solution, workspace, _TEMPERATURE, sweeps, rng)
    for index in range(len(labels)):
        labels[index] = solution.members[index].label
    return value
