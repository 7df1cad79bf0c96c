"""Taking over a clustering that was made elsewhere, as it is."""

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.base.compiled import entry
from map_clustering_ros.core.graph.map_arrays import MapArrays
from map_clustering_ros.core.search.fitness import Objective
from map_clustering_ros.core.search.partition import Partition, mark_searched, measure_landmark
from map_clustering_ros.core.search.solution import commit, join, new_solution, open_cluster
from map_clustering_ros.core.search.window import open_window


@entry
def impose(
    graph: MapArrays, partition: Partition, objective: Objective, slots: Array, labels: Array
) -> None:
    """Fill an empty partition. `labels` numbers the cluster of each of `slots`, from 0 up."""
    for slot in slots:
        measure_landmark(graph, partition, slot)
    partition.totals[0].landmarks = len(slots)
    window, solution = open_window(graph, partition, objective, slots), new_solution(len(slots))
    for index in range(len(slots)):
        while labels[index] >= solution.labels_used[0]:
            open_cluster(solution)
        join(window, solution, index, labels[index])
    commit(graph, partition, window, solution)
    mark_searched(partition, slots)
