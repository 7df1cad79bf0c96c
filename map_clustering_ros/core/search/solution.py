"""A solution: one clustering of a window, with what is needed to price a change to it quickly."""

import math
from typing import NamedTuple

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array, Record, record
from map_clustering_ros.core.base.compiled import allocating, inlined, inner, widened
from map_clustering_ros.core.graph.map_arrays import MapArrays
from map_clustering_ros.core.search import fitness
from map_clustering_ros.core.search.fitness import SizeTotals, Sums
from map_clustering_ros.core.search.partition import Partition, dissolve, register, square_length
from map_clustering_ros.core.search.window import (
    Window,
    forgiven,
    shape_value,
    size_value,
    sums_of_site,
    width_loss,
)

MEMBER = record(label=np.int64, next=np.int64, previous=np.int64)
GROUP = record(
    **dict.fromkeys(Sums._fields, np.float64),
    shape=np.float64,  # Its `shape_value` and `width_loss`, once appraised.
    loss=np.float64,
    first=np.int64,
    is_settled=np.bool_,  # Annealing does not start at its border.
)


class Solution(NamedTuple):
    members: Array  # (size,) MEMBER: each landmark's cluster, and its links in that one's list
    clusters: Array  # (size,) GROUP, by label; some may be empty
    labels_used: Array  # (1,)


@allocating
def new_solution(size: int) -> Solution:
    solution = Solution(np.empty(size, MEMBER), np.empty(size, GROUP), np.empty(1, np.int64))
    clear(solution)
    return solution


@inner
def clear(solution: Solution) -> None:
    solution.labels_used[0] = 0
    for member in solution.members:
        member.label = NONE


@inner
def copy_solution(source: Solution, target: Solution) -> None:
    target.labels_used[0] = source.labels_used[0]
    for index in range(len(source.members)):
        target.members[index] = source.members[index]
    for label in range(source.labels_used[0]):
        target.clusters[label] = source.clusters[label]


@inlined
def sums_of(group: Record) -> Sums:
    return Sums(
        group.size,
        group.x,
        group.y,
        group.z,
        group.square,
        group.spacing,
        group.spacing_square,
        group.exits,
    )


@inlined
def set_sums(group: Record, sums: Sums) -> None:
    group.size, group.x, group.y, group.z = sums.size, sums.x, sums.y, sums.z
    group.square, group.exits = sums.square, sums.exits
    group.spacing, group.spacing_square = sums.spacing, sums.spacing_square


@inlined
def empty_out(cluster: Record) -> None:
    set_sums(cluster, fitness.no_sums())
    cluster.shape, cluster.loss, cluster.first, cluster.is_settled = 0.0, 0.0, NONE, False


@inlined
def open_cluster(solution: Solution) -> int:
    label = solution.labels_used[0]
    solution.labels_used[0] += 1
    empty_out(solution.clusters[label])
    return label


@inlined
def routes_into(window: Window, solution: Solution, landmark: int, label: int) -> float:
    site, routes = window.sites[landmark], 0
    for arc in range(site.start, site.stop):
        routes += solution.members[window.neighbours[arc]].label == label
    return float(routes)


@inlined
def join(window: Window, solution: Solution, landmark: int, label: int) -> None:
    """Put a landmark that is in no cluster into one."""
    cluster, member = solution.clusters[label], solution.members[landmark]
    one, routes = (
        sums_of_site(window.sites[landmark]),
        routes_into(window, solution, landmark, label),
    )
    set_sums(cluster, fitness.combined(sums_of(cluster), one, 1.0, routes))
    member.label, member.next, member.previous = label, cluster.first, NONE
    if cluster.first != NONE:
        solution.members[cluster.first].previous = landmark
    cluster.first = landmark


@inlined
def leave(window: Window, solution: Solution, landmark: int) -> None:
    member = solution.members[landmark]
    cluster = solution.clusters[member.label]
    one = sums_of_site(window.sites[landmark])
    routes = routes_into(window, solution, landmark, member.label)
    set_sums(cluster, fitness.combined(sums_of(cluster), one, -1.0, routes))
    if member.previous == NONE:
        cluster.first = member.next
    else:
        solution.members[member.previous].next = member.next
    if member.next != NONE:
        solution.members[member.next].previous = member.previous
    member.label = NONE


@inner
def radius_of(window: Window, links: Array, first: int, sums: Sums, toggled: int) -> float:
    """The radius of a list of landmarks, with `toggled` left out if listed and added if not.

    `links` has the field `next`, and `sums` are those of the resulting set.
    """
    x, y, z = sums.x / sums.size, sums.y / sums.size, sums.z / sums.size
    farthest, added, landmark = 0.0, toggled, first
    while landmark != NONE:
        if landmark == toggled:
            added = NONE
        else:
            site = window.sites[landmark]
            farthest = max(farthest, square_length(site.x - x, site.y - y, site.z - z))
        landmark = links[landmark].next
    if added != NONE:
        site = window.sites[added]
        farthest = max(farthest, square_length(site.x - x, site.y - y, site.z - z))
    return math.sqrt(farthest)


@inner
def landmarks_fit(window: Window, links: Array, first: int, toggled: int) -> bool:
    """Whether the landmarks of such a set of places are within `max_radius` of their own centre."""
    count = x = y = z = 0.0
    for is_summing in range(1 if len(window.footprints) else -1, -1, -1):
        place, added = first, toggled
        while place != NONE or added != NONE:
            if place == NONE:
                index, added = added, NONE
            else:
                index, place = place, links[place].next
                if index == toggled:
                    added = NONE
                    continue
            site = window.sites[index]
            own = window.footprints[site.slot]
            dx, dy, dz = site.x + own.x - x, site.y + own.y - y, site.z + own.z - z
            if is_summing:
                count += own.count
                share = own.count / count
                x, y, z = x + share * dx, y + share * dy, z + share * dz
            elif math.sqrt(square_length(dx, dy, dz)) + own.radius > window.prices.radius_limit:
                return False
    return True


@inlined
def loss_of(window: Window, links: Array, first: int, sums: Sums, toggled: int) -> float:
    """The `width_loss` of such a set."""
    if not window.prices.radius_matters or sums.size < 2:
        return 0.0
    if not landmarks_fit(window, links, first, toggled):
        return math.inf
    return width_loss(window.prices, sums.size, radius_of(window, links, first, sums, toggled))


@inner
def appraise(window: Window, solution: Solution) -> None:
    """Price the clusters that are not settled, after they were built with `join`."""
    for label in range(solution.labels_used[0]):
        if not solution.clusters[label].is_settled:
            appraise_cluster(window, solution, label)


@inner
def appraise_cluster(window: Window, solution: Solution, label: int) -> None:
    cluster = solution.clusters[label]
    if cluster.first == NONE:
        empty_out(cluster)
    else:
        cluster.shape = shape_value(window.prices, sums_of(cluster))
        cluster.loss = loss_of(window, solution.members, cluster.first, sums_of(cluster), NONE)


@inner
def set_settled(solution: Solution, is_settled: bool) -> None:
    for label in range(solution.labels_used[0]):
        solution.clusters[label].is_settled = is_settled


@inner
def sizes_with(window: Window, solution: Solution) -> SizeTotals:
    """The whole map's sizes, were this solution taken."""
    sizes, wanted = window.prices.outside, window.prices.objective.cluster_size
    for label in range(solution.labels_used[0]):
        cluster = solution.clusters[label]
        sizes = fitness.counted(sizes, cluster.size, cluster.exits, 1.0, wanted)
    growing = solution.clusters[solution.members[window.tip.landmark].label]
    if window.tip.leeway == 0 or growing.exits == 0:
        return sizes
    size_square = sizes.size_square - forgiven(window.tip, sizes, growing.size)
    return SizeTotals(sizes.landmarks, sizes.clusters, size_square)


@inner
def value_of(window: Window, solution: Solution) -> float:
    value = size_value(window.prices, sizes_with(window, solution))
    for label in range(solution.labels_used[0]):
        value += solution.clusters[label].shape - solution.clusters[label].loss
    return value


@inner
def read_solution(partition: Partition, window: Window, solution: Solution) -> None:
    """Fill a cleared solution with the clustering that the map has now."""
    for index in range(len(window.sites)):
        leader = partition.landmarks[partition.landmarks[window.sites[index].slot].leader]
        if leader.local == NONE:
            leader.local = open_cluster(solution)
        join(window, solution, index, widened(leader.local))
    for site in window.sites:
        partition.landmarks[site.slot].local = NONE
    appraise(window, solution)


@inner
def commit(graph: MapArrays, partition: Partition, window: Window, solution: Solution) -> None:
    """Make the solution the map's clustering."""
    objective = window.prices.objective
    for site in window.sites:
        dissolve(partition, objective, site.slot)
    for label in range(solution.labels_used[0]):
        index = solution.clusters[label].first
        if index == NONE:
            continue
        leader = window.sites[index].slot
        while index != NONE:
            landmark = partition.landmarks[window.sites[index].slot]
            index = solution.members[index].next
            landmark.leader = leader
            landmark.next_member = NONE if index == NONE else window.sites[index].slot
        register(graph, partition, objective, leader, solution.clusters[label].exits)
