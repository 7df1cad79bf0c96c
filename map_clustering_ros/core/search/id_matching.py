"""Which new cluster inherits each old one's id, and how many landmarks that leaves reassigned."""

from typing import NamedTuple

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.base.compiled import allocating, entry, inner
from map_clustering_ros.core.search.partition import Partition
from map_clustering_ros.core.search.solution import MEMBER


class IdMatching(NamedTuple):
    """The published clusters of some landmarks. Old and new clusters are numbered below `size`."""

    old: Array  # (size,) each landmark's published cluster, or NONE
    match: Array  # (size + 1,) by old cluster, or NONE; the last entry answers for NONE
    first: Array  # (size,) the members of each old cluster, as lists
    next: Array  # (size,)
    scratch: Array  # (5, size + 1)


@allocating
def id_matching_of(partition: Partition, slots: Array) -> IdMatching:
    size, landmarks = len(slots), partition.landmarks
    rows = np.empty((9, size + 1), np.int64)
    matching = IdMatching(rows[0, :size], rows[1], rows[2], rows[3], rows[4:])
    clusters = 0
    for index in range(size + 1):
        matching.match[index] = matching.first[index] = NONE
    for index in range(size):
        old, leader = NONE, landmarks[slots[index]].published_leader
        if leader != NONE:
            if landmarks[leader].home == NONE:
                landmarks[leader].home = clusters
                clusters += 1
            old = landmarks[leader].home
            matching.next[index], matching.first[old] = matching.first[old], index
        matching.old[index] = old
    for slot in slots:
        if landmarks[slot].published_leader != NONE:
            landmarks[landmarks[slot].published_leader].home = NONE
    return matching


@inner
def match_ids(matching: IdMatching, members: Array) -> int:
    """Pair old and new clusters, largest overlap first, and count the reassigned landmarks.

    `members` has the field `label`: each landmark's new cluster.
    """
    tally, by_overlap = matching.scratch[0], matching.scratch[1]
    pair_old, pair_new, next_pair = matching.scratch[2], matching.scratch[3], matching.scratch[4]
    for index in range(len(tally)):
        tally[index], by_overlap[index] = 0, NONE
    old = pairs = reassigned = largest = 0
    while matching.first[old] != NONE:
        matching.match[old], start, landmark = NONE, pairs, matching.first[old]
        while landmark != NONE:
            new = members[landmark].label
            if tally[new] == 0:
                pair_old[pairs], pair_new[pairs] = old, new
                pairs += 1
            tally[new] += 1
            reassigned += 1
            landmark = matching.next[landmark]
        for pair in range(start, pairs):
            overlap, tally[pair_new[pair]] = tally[pair_new[pair]], 0
            next_pair[pair], by_overlap[overlap] = by_overlap[overlap], pair
            largest = max(largest, overlap)
        old += 1
    has_inherited = tally
    for overlap in range(largest, 0, -1):
        pair = by_overlap[overlap]
        while pair != NONE:
            if matching.match[pair_old[pair]] == NONE and not has_inherited[pair_new[pair]]:
                matching.match[pair_old[pair]], has_inherited[pair_new[pair]] = pair_new[pair], 1
                reassigned -= overlap
            pair = next_pair[pair]
    return reassigned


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
    matching = id_matching_of(partition, slots[:size])
    match_ids(matching, members)
    for old in range(size):
        if matching.match[old] != NONE:
            ids[matching.match[old]] = landmarks[slots[matching.first[old]]].published_id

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
