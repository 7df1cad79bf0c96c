"""What it costs to give a published landmark another cluster."""

from map_clustering_ros.core.base.arrays import NONE
from map_clustering_ros.core.base.compiled import inner
from map_clustering_ros.core.search.id_matching import IdMatching
from map_clustering_ros.core.search.partition import Partition
from map_clustering_ros.core.search.solution import Solution
from map_clustering_ros.core.search.window import Window

_RECENT = 0.1  # The factor for the last `cluster_size` arrivals, on which little is built yet.
# In a cluster that has to split or to merge, `stability` counts up to here, or it could forbid it.
_MOST_STABILITY = 0.05
# Those are the clusters outside these multiples of `cluster_size`, and the largest of too few.
_UNDERSIZED, _OVERSIZED = 0.3, 1.5


@inner
def set_prices(
    partition: Partition,
    window: Window,
    published: Solution,
    stability: float,
    matching: IdMatching,
) -> None:
    wanted, totals, largest = window.prices.objective.cluster_size, partition.totals[0], 0.0
    clusters = totals.counted_clusters
    is_split_due = totals.counted_landmarks**2 > wanted**2 * clusters * (clusters + 1)
    for label in range(published.labels_used[0]):
        largest = max(largest, published.clusters[label].size)
    for index in range(len(window.sites)):
        size = published.clusters[published.members[index].label].size
        age = totals.arrivals - partition.landmarks[window.sites[index].slot].arrival
        share = _RECENT if age <= wanted else 1.0
        is_due = not _UNDERSIZED * wanted < size < _OVERSIZED * wanted
        is_due |= is_split_due and size == largest
        price = share * (min(stability, _MOST_STABILITY) if is_due else stability)
        matching.prices[index] = 0.0 if matching.old[index] == NONE else price
