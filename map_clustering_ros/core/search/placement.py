"""The paper's rule for a landmark that has no cluster yet."""

import math

from map_clustering_ros.core.base.arrays import NONE, Array, Record
from map_clustering_ros.core.base.compiled import inlined, inner
from map_clustering_ros.core.search import fitness
from map_clustering_ros.core.search.partition import square_length
from map_clustering_ros.core.search.solution import Solution, join, loss_of, open_cluster, sums_of
from map_clustering_ros.core.search.window import Window, sums_of_site


@inner
def attach(window: Window, solution: Solution, landmarks: Array) -> None:
    """Place these, and open a cluster whenever none of those that are left can join one."""
    waiting = len(landmarks)
    while waiting > 0:
        had_waited = waiting
        for landmark in landmarks:
            if solution.members[landmark].label == NONE:
                label = nearest_cluster(window, solution, landmark)
                if label != NONE:
                    join(window, solution, landmark, label)
                    waiting -= 1
        for landmark in landmarks:
            if waiting == had_waited and solution.members[landmark].label == NONE:
                join(window, solution, landmark, open_cluster(solution))
                waiting -= 1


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
