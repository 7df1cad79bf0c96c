"""The memetic engine's population: clusterings that last from one window and arrival to the next.

An individual has a gene for each landmark: the label of its cluster, or 0 where it agrees with the
published clustering. So it keeps only its own ideas, and has every other improvement for free.
"""

import math
from typing import NamedTuple

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.base.compiled import allocating, inlined, inner
from map_clustering_ros.core.search.local_search import LEAST_GAIN
from map_clustering_ros.core.search.placement import attach
from map_clustering_ros.core.search.rng import below
from map_clustering_ros.core.search.solution import Solution, appraise, clear, join, open_cluster
from map_clustering_ros.core.search.window import Window

VACANT = -math.inf  # The lead of an individual that has nothing to offer.
_LABELS = 1 << 24  # Genes are 32-bit floats, which hold whole numbers up to here.
_EVER = 1 << 62
_CRUMB = 0.4  # A piece of less than this share of a cluster is none of its own.


class Individuals(NamedTuple):
    genes: Array  # (slots, individuals)
    leads: Array  # (individuals,) its merit less the published one's, when it was last rated
    rated_at: Array  # (individuals,) the number of the window in which that was
    niches: Array  # (individuals,) NONE until found, and without niching


@inner
def express(
    window: Window,
    genes: Array,
    individual: int,
    published: Solution,
    solution: Solution,
    queue: Array,
) -> None:
    """The individual's clustering of this window.

    Each connected piece of one label is a cluster. Crumbs, which new landmarks and the window's
    edge leave, are placed by the paper's rule.
    """
    clear(solution)
    members, sites, crumbs = solution.members, window.sites, 0
    for index in range(len(sites)):
        gene = genes[sites[index].slot, individual]
        # Until it joins a cluster, a member's links hold its key and whether it was reached.
        members[index].next = int(gene) if gene else NONE - published.members[index].label
        members[index].previous = 0
    for first in range(len(sites)):
        if members[first].label != NONE or members[first].previous:
            continue
        key, head, tail = members[first].next, crumbs, crumbs + 1
        queue[head], members[first].previous = first, 1
        while head < tail:
            site = sites[queue[head]]
            head += 1
            for arc in range(site.start, site.stop):
                other = members[window.neighbours[arc]]
                if other.label == NONE and other.next == key and not other.previous:
                    queue[tail], other.previous = window.neighbours[arc], 1
                    tail += 1
        own = published.clusters[published.members[first].label]
        if tail - crumbs < _CRUMB * min(own.size, window.prices.objective.cluster_size):
            crumbs = tail
            continue
        label = open_cluster(solution)
        for landmark in queue[crumbs:tail]:
            join(window, solution, landmark, label)
    attach(window, solution, queue[:crumbs])
    appraise(window, solution)


@inner
def rate(individuals: Individuals, individual: int, lead: float, now: int) -> None:
    individuals.leads[individual] = lead if lead > LEAST_GAIN else VACANT
    individuals.rated_at[individual] = now


@allocating
def insert(
    window: Window,
    individuals: Individuals,
    lead: float,
    now: int,
    published: Solution,
    solution: Solution,
    rng: Array,
) -> None:
    """The solution takes the place of the weakest individual, in this window."""
    genes, individual = individuals.genes, _weakest(individuals)
    rate(individuals, individual, lead, now)
    individuals.niches[individual] = NONE
    for label in range(solution.labels_used[0]):
        landmark = solution.clusters[label].first
        gene = 0 if _is_in(published, solution, label) else 1 + below(rng, _LABELS)
        while landmark != NONE:
            genes[window.sites[landmark].slot, individual] = gene
            landmark = solution.members[landmark].next


@inlined
def _is_in(published: Solution, solution: Solution, label: int) -> bool:
    """Whether the published clustering has this very cluster."""
    landmark = solution.clusters[label].first
    own = published.members[landmark].label
    while landmark != NONE and published.members[landmark].label == own:
        landmark = solution.members[landmark].next
    return landmark == NONE and published.clusters[own].size == solution.clusters[label].size


@allocating
def select(individuals: Individuals, rated_by: int, contestants: int, rng: Array) -> int:
    """The winner of a tournament in one niche, among those that have lasted. Or NONE."""
    leads, niches, sizes = (
        individuals.leads,
        individuals.niches,
        _niche_sizes(individuals, rated_by),
    )
    niche, found = NONE, 0
    for label in range(NONE, len(leads)):  # Each niche has the same chance, however large it is.
        found += sizes[label] > 0
        if sizes[label] > 0 and below(rng, found) == 0:
            niche = label
    winner = NONE
    for _ in range(contestants if found else 0):
        each = below(rng, len(leads))
        while not _has_lasted(individuals, each, rated_by) or niches[each] != niche:
            each = (each + 1) % len(leads)
        if winner == NONE or leads[each] > leads[winner]:
            winner = each
    return winner


@inlined
def _has_lasted(individuals: Individuals, individual: int, rated_by: int) -> bool:
    return individuals.leads[individual] > VACANT and individuals.rated_at[individual] <= rated_by


@allocating
def _weakest(individuals: Individuals) -> int:
    """A vacant one, or else the worst of the largest niche."""
    leads, niches, sizes = individuals.leads, individuals.niches, _niche_sizes(individuals, _EVER)
    loser = 0
    for each in range(len(leads)):
        if leads[each] == VACANT:
            return each
        size, largest = sizes[niches[each]], sizes[niches[loser]]
        if size > largest or (size == largest and leads[each] < leads[loser]):
            loser = each
    return loser


@allocating
def _niche_sizes(individuals: Individuals, rated_by: int) -> Array:
    """By label; the last entry is that of NONE."""
    sizes = np.empty(len(individuals.leads) + 1, np.int64)
    for label in range(len(sizes)):
        sizes[label] = 0
    for each in range(len(individuals.leads)):
        sizes[individuals.niches[each]] += _has_lasted(individuals, each, rated_by)
    return sizes
