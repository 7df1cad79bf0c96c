"""A look at the population that leaves it as it is: its niches, and the optima that it holds."""

import numpy as np

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.base.compiled import entry
from map_clustering_ros.core.genetic.niches import Niching, find_niches, note_cuts
from map_clustering_ros.core.genetic.population import express, population_of
from map_clustering_ros.core.graph.map_arrays import MapArrays
from map_clustering_ros.core.search.fitness import Objective
from map_clustering_ros.core.search.id_matching import id_matching_of
from map_clustering_ros.core.search.local_search import new_workspace, polish
from map_clustering_ros.core.search.partition import Partition
from map_clustering_ros.core.search.window import open_window

_TEMPERATURE = 0.06


@entry
def sample_population(
    graph: MapArrays,
    partition: Partition,
    objective: Objective,
    genes: Array,
    niching: Niching,
    slots: Array,
    sweeps: int,
    rng: Array,
) -> tuple[Array, Array, Array]:
    """Decode each individual on the window over `slots`, and anneal it for some sweeps.

    Returns the (individuals, slots) labels, the values, and the niches.
    """
    window = open_window(graph, partition, objective, slots)
    population = population_of(genes, window, niching, rng)
    workspace = new_workspace(len(slots), id_matching_of(partition, slots), 0.0)
    solution, values = workspace.current, population.values
    labels = np.empty((len(values), len(slots)), np.int32)
    for individual in range(len(values)):
        express(window, population, individual, solution)
        values[individual] = polish(window, solution, workspace, _TEMPERATURE, sweeps, rng)
        note_cuts(population.routes, solution, population.cuts[individual])
        for index in range(len(slots)):
            labels[individual, index] = solution.members[index].label
    find_niches(niching, population.cuts, values, population.niches, rng)
    return labels, values, population.niches
