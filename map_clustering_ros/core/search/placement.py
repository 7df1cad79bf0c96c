"""The paper's rule for a landmark that has no cluster yet."""

import math

from map_clustering_ros.core.base.arrays import NONE, Record
from map_clustering_ros.core.base.compiled import inlined
from map_clustering_ros.core.search import fitness
from map_clustering_ros.core.search.partition import square_length
from map_clustering_ros.core.search.solution import Solution, loss_of, sums_of
from map_clustering_ros.core.search.window import Window, sums_of_site


@inlined
def nearest_cluster(window: Window, solution: Solution, landmark: int) -> int:
    """The adjacent cluster with the nearest centre that stays within `max_radius`, or NONE."""
    site = window.sites[landmark]
    nearest, least, limit = NONE, math.inf, window.prices.radius_limit
    for arc in range(site.start, site.stop):
        label = solution.members[window.neighbours[arc]].label
        if label == NONE or label == nearest:
            continue
        cluster = solution.clusters[label]
        distance = square_distance(site, cluster)
        if distance < least:
            if limit < math.inf:
                grown = fitness.combined(sums_of(cluster), sums_of_site(site), 1.0, 0.0)
                if loss_of(window, solution.members, cluster.first, grown, landmark) == math.inf:
                    continue
            nearest, least = label, distance
    return nearest


@inlined
def square_distance(site: Record, cluster: Record) -> float:
    share = 1.0 / cluster.size
    return square_length(
        site.x - share * cluster.x, site.y - share * cluster.y, site.z - share * cluster.z
    )
