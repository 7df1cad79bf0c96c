"""Bringing the partition up to date with the map's edits, so that the guarantees hold again."""

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.base.compiled import allocating, entry, inner, widened
from map_clustering_ros.core.graph.map_arrays import MapArrays
from map_clustering_ros.core.search.bisection import Bisection, divide, enlist, new_bisection
from map_clustering_ros.core.search.fitness import TINY, Objective
from map_clustering_ros.core.search.partition import Partition, dissolve, fit_box, measure_landmark
from map_clustering_ros.core.search.placement import attach
from map_clustering_ros.core.search.regroup import adopt
from map_clustering_ros.core.search.solution import (
    Solution,
    commit,
    new_solution,
    open_cluster,
)
from map_clustering_ros.core.search.window import Window, open_window

MOVE_TOLERANCE = 0.05  # A smaller change of a spacing or a radius starts no search.
_BOX_PATIENCE = 64  # The search's bounding box shrinks once one landmark in this many has moved.
_LISTED = 0


@entry
def repair(
    graph: MapArrays,
    partition: Partition,
    objective: Objective,
    genes: Array,
    reshaped: Array,
    moved: Array,
    rng: Array,
) -> Array:
    """Place new landmarks and mend the touched clusters. Returns the slots to search around."""
    for slot in reshaped:
        for individual in range(0 if graph.present[slot] else genes.shape[1]):
            genes[slot, individual] = 0  # Or the next landmark in this slot would inherit them.
    slots = _touched_clusters(graph, partition, objective, reshaped, moved)
    totals = partition.totals[0]
    if totals.box_edits * _BOX_PATIENCE > totals.landmarks:
        fit_box(graph, partition.box)
        totals.box_edits = 0
    if len(slots) == 0:
        return slots

    window = open_window(graph, partition, objective, slots)
    solution, unsettled = new_solution(len(slots)), np.empty(len(reshaped) + len(slots), np.int64)
    _mend(partition, window, solution, new_bisection(len(slots)), rng)
    commit(graph, partition, window, solution)

    count = 0
    for slot in reshaped:
        unsettled[count] = slot
        count += graph.present[slot]
    for slot in slots if len(moved) > 0 else slots[:0]:
        landmark = partition.landmarks[slot]
        radius = partition.clusters[landmark.leader].radius
        unsettled[count] = slot
        count += _differ(landmark.spacing, landmark.searched_spacing) or _differ(
            radius, landmark.searched_radius
        )
    return unsettled[:count]


@inner
def _differ(length: float, former: float) -> bool:
    return abs(length - former) > MOVE_TOLERANCE * former + TINY


@allocating
def _touched_clusters(
    graph: MapArrays, partition: Partition, objective: Objective, reshaped: Array, moved: Array
) -> Array:
    """Measure the edited landmarks anew, dissolve their clusters and list what those held."""
    landmarks = partition.landmarks
    most = len(reshaped) + len(moved)
    for slot in moved:
        most += landmarks[slot].degree  # Any neighbour that it has gained is among `reshaped`.
    touched, count = np.empty(most, np.int64), 0
    for slot in reshaped:
        count = _list_once(landmarks, touched, count, slot)
    for slot in moved:
        count = _list_once(landmarks, touched, count, slot)
        arc = graph.first_arc[slot]
        while arc != NONE:
            if graph.present[slot] and landmarks[graph.arc_end[arc]].leader != NONE:
                count = _list_once(landmarks, touched, count, widened(graph.arc_end[arc]))
            arc = graph.next_arc[arc]
    partition.totals[0].box_edits += len(moved)

    most = 0
    for slot in touched[:count]:
        measure_landmark(graph, partition, slot)
        landmarks[slot].local, leader = NONE, landmarks[slot].leader
        most += 1 if leader == NONE else partition.clusters[leader].size
    slots = np.empty(min(most, len(landmarks)), np.int64)
    return slots[: _release(graph, partition, objective, touched[:count], slots)]


@inner
def _list_once(landmarks: Array, listed: Array, count: int, slot: int) -> int:
    if landmarks[slot].local == _LISTED:
        return count
    landmarks[slot].local, listed[count] = _LISTED, slot
    return count + 1


@inner
def _release(
    graph: MapArrays, partition: Partition, objective: Objective, touched: Array, slots: Array
) -> int:
    landmarks, totals, size = partition.landmarks, partition.totals[0], 0
    for slot in touched:
        if landmarks[slot].leader == NONE and graph.present[slot]:
            slots[size] = slot
            size += 1
            totals.landmarks += 1
            totals.arrivals += 1
            landmarks[slot].arrival = totals.arrivals
        elif _joins_island(graph, partition, objective, slot):
            landmarks[landmarks[slot].leader].home = _LISTED
    for edited in touched:
        slot = widened(landmarks[edited].leader)
        if slot == NONE or partition.clusters[slot].size == 0:
            continue
        dissolve(partition, objective, slot)
        is_joined, landmarks[slot].home = landmarks[slot].home == _LISTED, NONE
        while slot != NONE:
            landmark = landmarks[slot]
            if graph.present[slot]:
                slots[size] = slot
                size += 1
                landmark.leader = NONE if is_joined else landmark.leader
            else:
                landmark.leader = landmark.published_id = landmark.published_leader = NONE
                totals.landmarks -= 1
                totals.box_edits += 1
            slot = landmark.next_member
    return size


@inner
def _joins_island(graph: MapArrays, partition: Partition, objective: Objective, slot: int) -> bool:
    """Whether this landmark's cluster is a small island that now has a way out from here.

    Such landmarks are placed like new ones. A search would not do, since among many tiny clusters
    every single merge makes the sizes less even.
    """
    leader, arc = partition.landmarks[slot].leader, graph.first_arc[slot]
    if leader == NONE or not graph.present[slot]:
        return False
    if (
        partition.clusters[leader].exits
        or 2 * partition.clusters[leader].size >= objective.cluster_size
    ):
        return False
    while arc != NONE:
        neighbour = graph.arc_end[arc]
        if partition.landmarks[neighbour].leader != leader and graph.present[neighbour]:
            return True
        arc = graph.next_arc[arc]
    return False


@inner
def _mend(
    partition: Partition, window: Window, solution: Solution, bisection: Bisection, rng: Array
) -> None:
    """Each connected piece of an old cluster stays one. New landmarks join, or get their own."""
    for are_new in (False, True):
        for first in range(len(window.sites)):
            is_new = partition.landmarks[window.sites[first].slot].leader == NONE
            if is_new != are_new or solution.members[first].label != NONE:
                continue
            size = _enlist_connected(partition, window, bisection, first)
            parts = int(size / window.prices.objective.cluster_size + 0.5) if is_new else 1
            if parts == 0:
                for landmark in bisection.order[:size]:
                    bisection.links[landmark].piece = NONE
                attach(window, solution, bisection.order[:size])
                continue
            for piece in bisection.finished[: divide(window, bisection, first, parts, True, rng)]:
                adopt(window, solution, bisection, piece, open_cluster(solution))


@inner
def _enlist_connected(
    partition: Partition, window: Window, bisection: Bisection, first: int
) -> int:
    """Enlist what `first` reaches within its old cluster. `bisection.order` lists it too."""
    landmarks, sites = partition.landmarks, window.sites
    leader, head, size = landmarks[sites[first].slot].leader, 0, 1
    enlist(bisection, first, first)
    bisection.order[0] = first
    while head < size:
        site = sites[bisection.order[head]]
        head += 1
        for arc in range(site.start, site.stop):
            other = window.neighbours[arc]
            if (
                bisection.links[other].piece == NONE
                and landmarks[sites[other].slot].leader == leader
            ):
                enlist(bisection, first, other)
                bisection.order[size] = other
                size += 1
    return size
