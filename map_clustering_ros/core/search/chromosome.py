"""The paper's encoding: a permutation of the landmarks, cut by a separator into seed and growth."""

import math

from numba.cpython.unsafe.numbers import trailing_zeros

from map_clustering_ros.core import fitness
from map_clustering_ros.core.arrays import NONE, Array, Record
from map_clustering_ros.core.compiled import inlined, inner
from map_clustering_ros.core.partition import square_length
from map_clustering_ros.core.search.draft import (
    Draft,
    appraise,
    clear,
    join,
    open_cluster,
    radius_of,
    sums_of,
)
from map_clustering_ros.core.search.window import Window, sums_of_site


@inner
def decode(window: Window, order: Array, separator: int, draft: Draft, scratch: Array) -> None:
    """Build the clustering that a chromosome stands for. `scratch` is (2, size).

    Each seed starts a cluster. The growth is read as a circular list, and each landmark joins the
    adjacent cluster with the nearest centre. If none can join, the first that waits is a seed too.

    Only a landmark with a newly placed neighbour can join. Those are kept as a set of bits, by
    place in the chromosome, so that a pass costs what it assigns and not the length of the list.
    """
    size, place, ready = len(order), scratch[0], scratch[1]
    words = (size + 63) >> 6
    for index in range(size):
        place[order[index]] = index
    for word in range(words):
        ready[word] = 0
    clear(draft)

    placed = ready_count = cursor = first_waiting = 0
    while placed < size:
        if placed < separator or ready_count == 0:
            while draft.members[order[first_waiting]].label != NONE:
                first_waiting += 1
            cursor = first_waiting
            ready_count -= (ready[cursor >> 6] >> (cursor & 63)) & 1
            label = open_cluster(draft)
        else:
            cursor = _next_bit(ready, words, cursor)
            ready_count -= 1
            label = nearest_cluster(window, draft, order[cursor])
        ready[cursor >> 6] &= ~(1 << (cursor & 63))
        if label != NONE:
            join(window, draft, order[cursor], label)
            placed += 1
            site = window.sites[order[cursor]]
            for arc in range(site.start, site.stop):
                neighbour = window.neighbours[arc]
                word, bit = place[neighbour] >> 6, place[neighbour] & 63
                wakes = (draft.members[neighbour].label == NONE) & ~(ready[word] >> bit) & 1
                ready[word] |= wakes << bit
                ready_count += wakes
    appraise(window, draft)


@inlined
def _next_bit(bits: Array, words: int, start: int) -> int:
    """The first set bit from `start` on, going round. There must be one."""
    word = start >> 6
    rest = bits[word] & (-1 << (start & 63))
    while rest == 0:
        word = word + 1 if word + 1 < words else 0
        rest = bits[word]
    return (word << 6) + trailing_zeros(rest)


@inlined
def nearest_cluster(window: Window, draft: Draft, landmark: int) -> int:
    """The adjacent cluster with the nearest centre that stays within `max_radius`, or NONE."""
    site = window.sites[landmark]
    nearest, least, limit = NONE, math.inf, window.prices.radius_limit
    for arc in range(site.start, site.stop):
        label = draft.members[window.neighbours[arc]].label
        if label == NONE or label == nearest:
            continue
        cluster = draft.clusters[label]
        distance = _square_distance(site, cluster)
        if distance < least:
            if limit < math.inf:
                grown = fitness.combined(sums_of(cluster), sums_of_site(site), 1.0, 0.0)
                if radius_of(window, draft.members, cluster.first, grown, landmark) > limit:
                    continue
            nearest, least = label, distance
    return nearest


@inlined
def _square_distance(site: Record, cluster: Record) -> float:
    share = 1.0 / cluster.size
    return square_length(
        site.x - share * cluster.x, site.y - share * cluster.y, site.z - share * cluster.z
    )


@inner
def encode(window: Window, draft: Draft, order: Array, listed: Array) -> int:
    """Write a chromosome that decodes to nearly this draft, and return its separator.

    The seeds are the most central members, and each cluster grows outward along its own routes.
    """
    for index in range(len(order)):
        listed[index] = 0
    separator = 0
    for label in range(draft.labels_used[0]):
        cluster = draft.clusters[label]
        landmark, least = cluster.first, math.inf
        while landmark != NONE:
            distance = _square_distance(window.sites[landmark], cluster)
            if distance < least:
                order[separator], least = landmark, distance
            landmark = draft.members[landmark].next
        if cluster.size > 0:
            listed[order[separator]] = 1
            separator += 1
    length = separator
    for index in range(len(order)):
        site, label = window.sites[order[index]], draft.members[order[index]].label
        for arc in range(site.start, site.stop):
            neighbour = window.neighbours[arc]
            if not listed[neighbour] and draft.members[neighbour].label == label:
                listed[neighbour] = 1
                order[length] = neighbour
                length += 1
    return separator
