"""Taking over a clustering that was made elsewhere, as it is."""

from map_clustering_ros.core.arrays import Array
from map_clustering_ros.core.compiled import entry
from map_clustering_ros.core.fitness import Objective
from map_clustering_ros.core.map_arrays import MapArrays
from map_clustering_ros.core.partition import Partition, mark_searched, measure_landmark
from map_clustering_ros.core.search.draft import commit, join, new_draft, open_cluster
from map_clustering_ros.core.search.window import open_window


@entry
def impose(
    graph: MapArrays, partition: Partition, objective: Objective, slots: Array, labels: Array
) -> None:
    """Fill an empty partition. `labels` numbers the cluster of each of `slots`, from 0 up."""
    for slot in slots:
        measure_landmark(graph, partition, slot)
    partition.totals[0].landmarks = len(slots)
    window, draft = open_window(graph, partition, objective, slots), new_draft(len(slots))
    for index in range(len(slots)):
        while labels[index] >= draft.labels_used[0]:
            open_cluster(draft)
        join(window, draft, index, labels[index])
    commit(graph, partition, window, draft)
    mark_searched(partition, slots)
