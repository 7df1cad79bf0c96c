"""Niches: groups of similar individuals, which steer selection and mating.

An individual's cuts are a set of bits, one for each route of the window. The distance between two
is the count of routes that only one of them cuts, whatever numbers their clusters have.
"""

import math
from typing import NamedTuple

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.base.compiled import allocating, inlined, inner
from map_clustering_ros.core.genetic.operators import ELITE_COPIES, spin
from map_clustering_ros.core.genetic.supervised import (
    agglomerate,
    co_membership,
    count_members,
    open_label,
)
from map_clustering_ros.core.search.rng import uniform
from map_clustering_ros.core.search.solution import Solution
from map_clustering_ros.core.search.window import Window

METHODS = ("none", "kmeans", "supervised")
OFF, KMEANS, SUPERVISED = range(len(METHODS))

KMEANS_STEPS = 2
INDIVIDUALS_PER_NICHE = 4  # On average, at least. With more niches too few would be left to breed.
OUTBREEDING_RATE = 0.1


class Niching(NamedTuple):
    method: int  # An index of METHODS.
    model: Array  # The supervised clusterer's coefficients.


@allocating
def routes_of(window: Window, niching: Niching) -> Array:
    """The (routes, 2) ends of the routes by which individuals are compared; none without niches."""
    routes, count = np.empty((len(window.neighbours) + 1, 2), np.int32), 0
    for landmark in range(0 if niching.method == OFF else len(window.sites)):
        site = window.sites[landmark]
        for arc in range(site.start, site.stop):
            routes[count, 0], routes[count, 1] = landmark, window.neighbours[arc]
            count += landmark < window.neighbours[arc]
    return routes[:count]


@inner
def note_cuts(routes: Array, solution: Solution, cuts: Array) -> None:
    for word in range(len(cuts)):
        bits = 0
        for route in range(word << 6, min((word + 1) << 6, len(routes))):
            start, end = solution.members[routes[route, 0]], solution.members[routes[route, 1]]
            bits = bits << 1 | (start.label != end.label)
        cuts[word] = bits


@allocating
def distances_of(cuts: Array) -> Array:
    """The distances between the individuals whose cuts are these rows."""
    distances = np.empty((len(cuts), len(cuts)))
    for one in range(len(cuts)):
        for other in range(one + 1):
            count = 0
            for word in range(cuts.shape[1]):
                count += _set_bits(cuts[one, word] ^ cuts[other, word])
            distances[one, other] = distances[other, one] = count
    return distances


@inlined
def _set_bits(word: int) -> int:
    count = 0
    while word != 0:  # The compiler knows this loop, and makes it one instruction.
        word &= word - 1
        count += 1
    return count


@allocating
def find_niches(niching: Niching, cuts: Array, values: Array, niches: Array, rng: Array) -> None:
    """Give each individual a niche. Survivors come with theirs, and the others with NONE."""
    if niching.method == OFF:
        return
    distances, most = distances_of(cuts), max(len(niches) // INDIVIDUALS_PER_NICHE, 2)
    if niching.method == KMEANS:
        kmeans(distances, niches, most)
    else:
        agglomerate(co_membership(distances, niching.model), niches, rng)
    _keep_fittest_niches(distances, values, niches, most)


@allocating
def kmeans(distances: Array, niches: Array, wanted: int) -> None:
    """A few steps of k-means on the cuts, from the centres of the survivors' niches.

    As `distances` are the squared Euclidean ones between cuts, no centre needs to be written out.
    """
    count = len(niches)
    sizes, spreads, sums = np.empty(count, np.int64), np.empty(count), np.empty((count, count))
    for _ in range(count_members(niches, sizes), wanted):
        founder = _most_remote(distances, niches)
        if founder != NONE:
            niches[founder] = open_label(sizes)
    for _ in range(KMEANS_STEPS):
        count_members(niches, sizes)
        _join_nearest_centres(distances, niches, sizes, spreads, sums)


@inner
def _join_nearest_centres(
    distances: Array, niches: Array, sizes: Array, spreads: Array, sums: Array
) -> None:
    count = len(niches)
    for niche in range(count):
        spreads[niche] = 0.0
        for individual in range(count):
            sums[niche, individual] = 0.0
    for member in range(count):
        for individual in range(0 if niches[member] == NONE else count):
            sums[niches[member], individual] += distances[member, individual]
    for member in range(count):
        if niches[member] != NONE:
            spreads[niches[member]] += sums[niches[member], member] / (2 * sizes[niches[member]])
    for individual in range(count):
        least = math.inf
        for niche in range(count):
            if sizes[niche] > 0:
                square = (sums[niche, individual] - spreads[niche]) / sizes[niche]
                if square < least:
                    niches[individual], least = niche, square


@inner
def _most_remote(distances: Array, niches: Array) -> int:
    """The individual that is farthest from all those in a niche; NONE if only copies are left."""
    remotest, farthest = NONE, 0.0
    for individual in range(len(niches)):
        nearest = _nearest_in_a_niche(distances, niches, individual)
        distance = math.inf if nearest == NONE else distances[individual, nearest]
        if distance > farthest:
            remotest, farthest = individual, distance
    return remotest


@inner
def _nearest_in_a_niche(distances: Array, niches: Array, individual: int) -> int:
    nearest, least = NONE, math.inf
    for other in range(len(niches)):
        if niches[other] != NONE and distances[individual, other] < least:
            nearest, least = other, distances[individual, other]
    return nearest


@allocating
def _keep_fittest_niches(distances: Array, values: Array, niches: Array, most: int) -> None:
    """Beyond the `most` niches with the fittest champions, individuals join the nearest."""
    champions, kept = champions_of(values, niches)[:most], np.empty(len(niches), np.int64)
    for individual in range(len(niches)):
        kept[individual] = NONE
        for champion in champions:
            if niches[champion] == niches[individual]:
                kept[individual] = niches[individual]
    for individual in range(len(niches)):
        if kept[individual] == NONE:
            niches[individual] = kept[_nearest_in_a_niche(distances, kept, individual)]


@allocating
def champions_of(values: Array, niches: Array) -> Array:
    """The fittest individual of each niche, best first. Those without a niche count as one."""
    champions, count = np.empty(len(niches), np.int64), 0
    for individual in range(len(niches)):
        place = 0
        while place < count and niches[champions[place]] != niches[individual]:
            place += 1
        if place < count and values[champions[place]] >= values[individual]:
            continue
        count += place == count
        while place > 0 and values[champions[place - 1]] < values[individual]:
            champions[place] = champions[place - 1]
            place -= 1
        champions[place] = individual
    return champions[:count]


@allocating
def select_by_niche(scaled: Array, niches: Array, chosen: Array, rng: Array) -> int:
    """Choose the fittest twice and each other champion once, and return how many that makes.

    Pairs of mates follow. A niche's members share their fitness, so that numbers alone win it no
    offspring, and most find their mate in their own niche.
    """
    count, champions = len(scaled), champions_of(scaled, niches)
    sizes, shared, at_home = np.empty(count, np.int64), np.empty(count), np.empty(count)
    count_members(niches, sizes)
    for individual in range(count):
        shared[individual] = scaled[individual] / sizes[niches[individual]]
    elites = ELITE_COPIES - 1 + len(champions)
    for index in range(elites):
        chosen[index] = champions[max(index - ELITE_COPIES + 1, 0)]
    for index in range(elites, len(chosen)):
        home, is_mate = niches[chosen[index - 1]], (index - elites) % 2 == 1
        if is_mate and sizes[home] > 1 and uniform(rng) >= OUTBREEDING_RATE:
            for individual in range(count):
                at_home[individual] = scaled[individual] * (niches[individual] == home)
            chosen[index] = spin(at_home, rng)
        else:
            chosen[index] = spin(shared, rng)
    return elites
