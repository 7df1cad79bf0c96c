"""The paper's encoding: a permutation of the landmarks, cut by a separator into seed and growth."""

import math

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.base.compiled import inlined, inner, trailing_zeros
from map_clustering_ros.core.search.placement import nearest_cluster, square_distance
from map_clustering_ros.core.search.solution import (
    Solution,
    appraise,
    clear,
    join,
    open_cluster,
)
from map_clustering_ros.core.search.window import Window


@inner
def decode(
    window: Window, order: Array, separator: int, solution: Solution, scratch: Array
) -> None:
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
    clear(solution)

    placed = ready_count = cursor = first_waiting = 0
    while placed < size:
        if placed < separator or ready_count == 0:
            while solution.members[order[first_waiting]].label != NONE:
                first_waiting += 1
            cursor = first_waiting
            ready_count -= (ready[cursor >> 6] >> (cursor & 63)) & 1
            label = open_cluster(solution)
        else:
            cursor = _next_bit(ready, words, cursor)
            ready_count -= 1
            label = nearest_cluster(window, solution, order[cursor])
        ready[cursor >> 6] &= ~(1 << (cursor & 63))
        if label != NONE:
            join(window, solution, order[cursor], label)
            placed += 1
            site = window.sites[order[cursor]]
            for arc in range(site.start, site.stop):
                neighbour = window.neighbours[arc]
                word, bit = place[neighbour] >> 6, place[neighbour] & 63
                wakes = (solution.members[neighbour].label == NONE) & ~(ready[word] >> bit) & 1
                ready[word] |= wakes << bit
                ready_count += wakes
    appraise(window, solution)


@inlined
def _next_bit(bits: Array, words: int, start: int) -> int:
    """The first set bit from `start` on, going round. There must be one."""
    word = start >> 6
    rest = bits[word] & (-1 << (start & 63))
    while rest == 0:
        word = word + 1 if word + 1 < words else 0
        rest = bits[word]
    return (word << 6) + trailing_zeros(rest)


@inner
def encode(window: Window, solution: Solution, order: Array, listed: Array) -> int:
    """Write a chromosome that decodes to nearly this solution, and return its separator.

    The seeds are the most central members, and each cluster grows outward along its own routes.
    """
    for index in range(len(order)):
        listed[index] = 0
    separator = 0
    for label in range(solution.labels_used[0]):
        cluster = solution.clusters[label]
        landmark, least = cluster.first, math.inf
        while landmark != NONE:
            distance = square_distance(window.sites[landmark], cluster)
            if distance < least:
                order[separator], least = landmark, distance
            landmark = solution.members[landmark].next
        if cluster.size > 0:
            listed[order[separator]] = 1
            separator += 1
    length = separator
    for index in range(len(order)):
        site, label = window.sites[order[index]], solution.members[order[index]].label
        for arc in range(site.start, site.stop):
            neighbour = window.neighbours[arc]
            if not listed[neighbour] and solution.members[neighbour].label == label:
                listed[neighbour] = 1
                order[length] = neighbour
                length += 1
    return separator
