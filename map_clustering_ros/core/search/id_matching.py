"""Which new cluster inherits each old one's id, and how many landmarks that leaves reassigned."""

from typing import NamedTuple

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.base.compiled import allocating, entry, inner
from map_clustering_ros.core.search.partition import Partition
from map_clustering_ros.core.search.solution import MEMBER


class IdMatching(NamedTuple):
    """The former clusters of some landmarks. Old and new clusters are numbered below `size`."""

    old: Array  # (size,) each landmark's former cluster, or NONE
    match: Array  # (size + 1,) by old cluster, or NONE; the last entry answers for NONE
    prices: Array  # (size,) of reassigning each landmark
    scratch: Array  # (7, size + 1)


_FIRST, _NEXT, _TALLY, _BY_OVERLAP, _PAIR_OLD, _PAIR_NEW, _NEXT_PAIR = range(7)  # Rows of scratch.


@allocating
def new_id_matching(size: int) -> IdMatching:
    rows, prices = np.empty((9, size + 1), np.int64), np.empty(size)
    for index in range(size):
        prices[index], rows[0, index] = 0.0, NONE
    matching = IdMatching(rows[0, :size], rows[1], prices, rows[2:])
    list_old_clusters(matching)
    return matching


@inner
def list_old_clusters(matching: IdMatching) -> None:
    """Call this once `old` is filled."""
    first, following = matching.scratch[_FIRST], matching.scratch[_NEXT]
    for index in range(len(first)):
        matching.match[index] = first[index] = NONE
    for index in range(len(matching.old)):
        if matching.old[index] != NONE:
            following[index], first[matching.old[index]] = first[matching.old[index]], index


@inner
def read_published(partition: Partition, slots: Array, matching: IdMatching) -> None:
    """Take what callers know of these landmarks for the old clusters."""
    landmarks, clusters = partition.landmarks, 0
    for index in range(len(slots)):
        leader = landmarks[slots[index]].published_leader
        if leader != NONE:
            if landmarks[leader].home == NONE:
                landmarks[leader].home = clusters
                clusters += 1
            matching.old[index] = landmarks[leader].home
    for slot in slots:
        if landmarks[slot].published_leader != NONE:
            landmarks[landmarks[slot].published_leader].home = NONE
    list_old_clusters(matching)


@inner
def match_ids(matching: IdMatching, members: Array) -> float:
    """Pair old and new clusters, largest overlap first, and price the reassigned landmarks.

    `members` has the field `label`: each landmark's new cluster.
    """
    rows, pairs, largest = matching.scratch, 0, 0
    tally, by_overlap = rows[_TALLY], rows[_BY_OVERLAP]
    for index in range(len(tally)):
        tally[index], by_overlap[index] = 0, NONE
    for old in range(len(matching.old)):
        matching.match[old], start, landmark = NONE, pairs, rows[_FIRST, old]
        while landmark != NONE:
            new = members[landmark].label
            if tally[new] == 0:
                rows[_PAIR_OLD, pairs], rows[_PAIR_NEW, pairs] = old, new
                pairs += 1
            tally[new] += 1
            landmark = rows[_NEXT, landmark]
        for pair in range(start, pairs):
            overlap, tally[rows[_PAIR_NEW, pair]] = tally[rows[_PAIR_NEW, pair]], 0
            rows[_NEXT_PAIR, pair], by_overlap[overlap] = by_overlap[overlap], pair
            largest = max(largest, overlap)
    has_inherited = tally
    for overlap in range(largest, 0, -1):
        pair = by_overlap[overlap]
        while pair != NONE:
            old, new = rows[_PAIR_OLD, pair], rows[_PAIR_NEW, pair]
            if matching.match[old] == NONE and not has_inherited[new]:
                matching.match[old], has_inherited[new] = new, 1
            pair = rows[_NEXT_PAIR, pair]
    price = 0.0
    for index in range(len(matching.old)):
        price += matching.prices[index] * (
            matching.match[matching.old[index]] != members[index].label
        )
    return price


@entry
def publish(partition: Partition) -> Array:
    """Give the rewritten clusters their ids. Returns the slots whose id changed."""
    landmarks, totals = partition.landmarks, partition.totals[0]
    slots, size = np.empty(totals.unreported, np.int64), 0
    for leader in partition.unreported[: totals.unreported]:
        landmarks[leader].unreported = False
        slot = leader if partition.clusters[leader].size > 0 else NONE
        while slot != NONE:
            slots[size], slot = slot, landmarks[slot].next_member
            size += 1
    totals.unreported = 0

    # A new cluster's label is the index of its leader, which comes first.
    members, ids, label = np.empty(size, MEMBER), np.empty(size, np.int64), 0
    for index in range(size):
        if landmarks[slots[index]].leader == slots[index]:
            label = index
        members[index].label, ids[index] = label, NONE
    matching = new_id_matching(size)
    read_published(partition, slots[:size], matching)
    match_ids(matching, members)
    for old in range(size):
        if matching.match[old] != NONE:
            member = slots[matching.scratch[_FIRST, old]]
            ids[matching.match[old]] = landmarks[member].published_id

    changed = 0
    for index in range(size):
        landmark, label = landmarks[slots[index]], members[index].label
        if ids[label] == NONE:
            ids[label] = totals.next_id
            totals.next_id += 1
        if landmark.published_id != ids[label]:
            slots[changed] = slots[index]
            changed += 1
        landmark.published_id, landmark.published_leader = ids[label], landmark.leader
    return slots[:changed]
