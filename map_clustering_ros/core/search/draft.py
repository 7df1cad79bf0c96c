"""A draft: one clustering of a window, with what is needed to price a change to it quickly."""

import math
from typing import NamedTuple

import numpy as np

from map_clustering_ros.core import fitness
from map_clustering_ros.core.arrays import NONE, Array, Record, record
from map_clustering_ros.core.compiled import allocating, inlined, inner, widened
from map_clustering_ros.core.fitness import Census, Sums
from map_clustering_ros.core.map_arrays import MapArrays
from map_clustering_ros.core.partition import Partition, dissolve, enrol, square_length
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
)


class Draft(NamedTuple):
    members: Array  # (size,) MEMBER: each landmark's cluster, and its links in that one's list
    clusters: Array  # (size,) GROUP, by label; some may be empty
    labels_used: Array  # (1,)


@allocating
def new_draft(size: int) -> Draft:
    draft = Draft(np.empty(size, MEMBER), np.empty(size, GROUP), np.empty(1, np.int64))
    clear(draft)
    return draft


@inner
def clear(draft: Draft) -> None:
    draft.labels_used[0] = 0
    for member in draft.members:
        member.label = NONE


@inner
def copy_draft(source: Draft, target: Draft) -> None:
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
    cluster.shape, cluster.loss, cluster.first = 0.0, 0.0, NONE


@inlined
def open_cluster(draft: Draft) -> int:
    label = draft.labels_used[0]
    draft.labels_used[0] += 1
    empty_out(draft.clusters[label])
    return label


@inlined
def routes_into(window: Window, draft: Draft, landmark: int, label: int) -> float:
    site, routes = window.sites[landmark], 0
    for arc in range(site.start, site.stop):
        routes += draft.members[window.neighbours[arc]].label == label
    return float(routes)


@inlined
def join(window: Window, draft: Draft, landmark: int, label: int) -> None:
    """Put a landmark that is in no cluster into one."""
    cluster, member = draft.clusters[label], draft.members[landmark]
    one, routes = sums_of_site(window.sites[landmark]), routes_into(window, draft, landmark, label)
    set_sums(cluster, fitness.combined(sums_of(cluster), one, 1.0, routes))
    member.label, member.next, member.previous = label, cluster.first, NONE
    if cluster.first != NONE:
        draft.members[cluster.first].previous = landmark
    cluster.first = landmark


@inlined
def leave(window: Window, draft: Draft, landmark: int) -> None:
    member = draft.members[landmark]
    cluster = draft.clusters[member.label]
    one = sums_of_site(window.sites[landmark])
    routes = routes_into(window, draft, landmark, member.label)
    set_sums(cluster, fitness.combined(sums_of(cluster), one, -1.0, routes))
    if member.previous == NONE:
        cluster.first = member.next
    else:
        draft.members[member.previous].next = member.next
    if member.next != NONE:
        draft.members[member.next].previous = member.previous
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


@inlined
def loss_of(window: Window, links: Array, first: int, sums: Sums, toggled: int) -> float:
    """The `width_loss` of such a set."""
    if not window.prices.radius_matters or sums.size < 2:
        return 0.0
    return width_loss(window.prices, sums.size, radius_of(window, links, first, sums, toggled))


@inner
def appraise(window: Window, draft: Draft) -> None:
    """Price every cluster, after they were built with `join`."""
    for label in range(draft.labels_used[0]):
        cluster = draft.clusters[label]
        if cluster.size > 0:
            cluster.shape = shape_value(window.prices, sums_of(cluster))
            cluster.loss = loss_of(window, draft.members, cluster.first, sums_of(cluster), NONE)


@inner
def census_with(window: Window, draft: Draft) -> Census:
    """The whole map's census, were this draft taken."""
    census, wanted = window.prices.outside, window.prices.objective.cluster_size
    for label in range(draft.labels_used[0]):
        cluster = draft.clusters[label]
        census = fitness.counted(census, cluster.size, cluster.exits, 1.0, wanted)
    growing = draft.clusters[draft.members[window.tip.landmark].label]
    if window.tip.leeway == 0 or growing.exits == 0:
        return census
    size_square = census.size_square - forgiven(window.tip, census, growing.size)
    return Census(census.landmarks, census.clusters, size_square)


@inner
def value_of(window: Window, draft: Draft) -> float:
    value = size_value(window.prices, census_with(window, draft))
    for label in range(draft.labels_used[0]):
        value += draft.clusters[label].shape - draft.clusters[label].loss
    return value


@inner
def read_draft(partition: Partition, window: Window, draft: Draft) -> None:
    """Fill a cleared draft with the clustering that the map has now."""
    for index in range(len(window.sites)):
        leader = partition.landmarks[partition.landmarks[window.sites[index].slot].leader]
        if leader.local == NONE:
            leader.local = open_cluster(draft)
        join(window, draft, index, widened(leader.local))
    for site in window.sites:
        partition.landmarks[site.slot].local = NONE
    appraise(window, draft)


@inner
def commit(graph: MapArrays, partition: Partition, window: Window, draft: Draft) -> None:
    """Make the draft the map's clustering."""
    objective = window.prices.objective
    for site in window.sites:
        dissolve(partition, objective, site.slot)
    for label in range(draft.labels_used[0]):
        index = draft.clusters[label].first
        if index == NONE:
            continue
        leader = window.sites[index].slot
        while index != NONE:
            landmark = partition.landmarks[window.sites[index].slot]
            index = draft.members[index].next
            landmark.leader = leader
            landmark.next_member = NONE if index == NONE else window.sites[index].slot
        enrol(graph, partition, objective, leader, draft.clusters[label].exits)
