"""What it costs to give a published landmark another cluster."""

from typing import NamedTuple

from map_clustering_ros.core.base.arrays import NONE
from map_clustering_ros.core.base.compiled import inner
from map_clustering_ros.core.search.id_matching import IdMatching
from map_clustering_ros.core.search.partition import Partition
from map_clustering_ros.core.search.solution import Solution
from map_clustering_ros.core.search.window import Window


class Charges(NamedTuple):
    """For one landmark, as multiples of `stability`. Higher is calmer, and less fit."""

    untried: float = 2.8  # In a change that was found just now.
    proven: float = 1.0  # In one that the population has held for some arrivals.
    breeding: float = 0.4  # In the population. Lower breeds bolder changes, of which fewer pay.
    recent: float = (
        0.1  # Times those, for the last `cluster_size` arrivals: little is built on them.
    )
    # In a cluster that has to split or to merge, `stability` counts up to this. Or it would forbid.
    most_stability: float = 0.05
    oversized: float = 1.5  # Such a cluster is this many times `cluster_size` or more,
    undersized: float = 0.3  # or this many or less, or the largest while the map has too few.


CHARGES = Charges()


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
        share = CHARGES.recent if age <= wanted else 1.0
        is_due = not CHARGES.undersized * wanted < size < CHARGES.oversized * wanted
        is_due |= is_split_due and size == largest
        price = share * (min(stability, CHARGES.most_stability) if is_due else stability)
        matching.prices[index] = 0.0 if matching.old[index] == NONE else price
