"""The population that lasts, and the step from one generation to the next.

For the whole map an individual is one gene per landmark: a sort key from -1 to 1, negative for a
seed. Sorting the genes of any set of landmarks gives a valid chromosome, so a window can take
its part of the population out, evolve it and put it back. A landmark that is new has the gene 0.

The seeds also hold the individual's niche: their genes are lower by one more than its label.
"""

from typing import NamedTuple

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.base.compiled import allocating, inner
from map_clustering_ros.core.genetic.chromosome import decode
from map_clustering_ros.core.genetic.niches import Niching, note_cuts, routes_of, select_by_niche
from map_clustering_ros.core.genetic.operators import (
    ELITE_COPIES,
    crossover,
    first_separator,
    permeate,
    scale,
    scramble,
    select,
)
from map_clustering_ros.core.search.rng import shuffle, uniform
from map_clustering_ros.core.search.solution import Solution, value_of
from map_clustering_ros.core.search.window import Window

CROSSOVER_RATE = 0.8
PERMEABILITY_RATE = 0.3
SCRAMBLING_RATE = 0.5


class Population(NamedTuple):
    orders: Array  # (individuals, size)
    separators: Array  # (individuals,)
    values: Array  # (individuals,) NaN until decoded
    niches: Array  # (individuals,) NONE until found
    cuts: Array  # (individuals, words) a bit for each of `routes`, once decoded
    routes: Array  # (routes, 2)
    scratch: Array  # (3, size + 1)


@allocating
def new_population(individuals: int, size: int, routes: Array) -> Population:
    return Population(
        np.empty((individuals, size), np.int64),
        np.empty(individuals, np.int64),
        np.empty(individuals),
        np.empty(individuals, np.int64),
        np.empty((individuals, (len(routes) + 63) >> 6), np.int64),
        routes,
        np.empty((3, size + 1), np.int64),
    )


@allocating
def population_of(genes: Array, window: Window, niching: Niching, rng: Array) -> Population:
    population = new_population(genes.shape[1], len(window.sites), routes_of(window, niching))
    restore(genes, window, population, rng)
    return population


@inner
def restore(genes: Array, window: Window, population: Population, rng: Array) -> None:
    """Take the window's part of the last final population, extended by the new landmarks."""
    sites, wanted_size = window.sites, window.prices.objective.cluster_size
    known = 0
    for site in sites:
        if genes[site.slot, 0] != 0:
            known += 1
            continue
        for individual in range(genes.shape[1]):
            # Any place is as likely as another, and one new landmark in `wanted_size` is a seed.
            key = 1e-6 + 0.999 * uniform(rng)
            genes[site.slot, individual] = -key if uniform(rng) * wanted_size < 1 else key
    for individual in range(genes.shape[1]):
        order = population.orders[individual]
        seeds = _sort_by_gene(genes, individual, sites, order, population.scratch)
        niche = _niche_of(genes, individual, sites, order[:seeds])
        population.niches[individual] = niche if len(population.routes) > 0 else NONE
        if known == 0:
            shuffle(rng, order)
            seeds = first_separator(len(sites), wanted_size, rng)
        population.separators[individual] = max(seeds, 1)
        population.values[individual] = np.nan


@inner
def _sort_by_gene(genes: Array, individual: int, sites: Array, order: Array, scratch: Array) -> int:
    """Sort in linear time, as keys are spread evenly, and return the number of seeds."""
    size, starts, buckets, keys = len(order), scratch[0], scratch[1], scratch[2]
    seeds = 0
    for index in range(size + 1):
        starts[index] = 0
    for index in range(size):
        gene = genes[sites[index].slot, individual]
        seeds += gene < 0
        gene -= int(gene)
        keys[index] = int(gene * 2.0**40)
        buckets[index] = int((gene + 1.0) * 0.499 * size)
        starts[buckets[index] + 1] += 1
    for index in range(size):
        starts[index + 1] += starts[index]
    for index in range(size):
        order[starts[buckets[index]]] = index
        starts[buckets[index]] += 1
    for index in range(1, size):
        landmark, place = order[index], index
        while place > 0 and keys[order[place - 1]] > keys[landmark]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = landmark
    return seeds


@inner
def _niche_of(genes: Array, individual: int, sites: Array, seeds: Array) -> int:
    """The niche that most seeds name, or NONE. They differ where earlier windows overlap."""
    niche, lead, votes = NONE, 0, 0
    for seed in seeds:  # Boyer and Moore's vote.
        named = int(-genes[sites[seed].slot, individual]) - 1
        niche = named if lead == 0 else niche
        lead += 1 if named == niche else -1
    for seed in seeds:
        votes += int(-genes[sites[seed].slot, individual]) - 1 == niche
    return niche if 2 * votes > len(seeds) and niche < genes.shape[1] else NONE


@inner
def store(genes: Array, window: Window, population: Population) -> None:
    """Put the window's part of the population back."""
    size = len(window.sites)
    for individual in range(genes.shape[1]):
        order, separator = population.orders[individual], population.separators[individual]
        floor = -2.0 - population.niches[individual]
        for index in range(separator):
            genes[window.sites[order[index]].slot, individual] = (index + 0.5) / separator + floor
        step = 1.0 / max(size - separator, 1)
        for index in range(separator, size):
            genes[window.sites[order[index]].slot, individual] = (index - separator + 0.5) * step


@inner
def express(window: Window, population: Population, individual: int, solution: Solution) -> None:
    order, separator = population.orders[individual], population.separators[individual]
    decode(window, order, separator, solution, population.scratch)


@inner
def evaluate(window: Window, population: Population, solution: Solution) -> None:
    """Decode and rate each individual that has no value yet."""
    for individual in range(len(population.values)):
        if np.isnan(population.values[individual]):
            express(window, population, individual, solution)
            population.values[individual] = value_of(window, solution)
            note_cuts(population.routes, solution, population.cuts[individual])


@allocating
def next_generation(parents: Population, rng: Array) -> Population:
    """Scale, select, cross and mutate. Two copies of the fittest and each niche's best survive."""
    individuals, size = parents.orders.shape
    scaled, chosen = np.empty(individuals), np.empty(individuals, np.int64)
    scale(parents.values, scaled)
    elites = ELITE_COPIES
    if parents.niches[0] == NONE:
        select(scaled, chosen, rng)
    else:
        elites = select_by_niche(scaled, parents.niches, chosen, rng)
    offspring = new_population(individuals, size, parents.routes)
    for child in range(individuals):
        _copy(parents, chosen[child], offspring, child)
    _breed(offspring, elites, rng)
    return offspring


@inner
def _copy(parents: Population, parent: int, offspring: Population, child: int) -> None:
    offspring.separators[child] = parents.separators[parent]
    offspring.values[child], offspring.niches[child] = (
        parents.values[parent],
        parents.niches[parent],
    )
    for index in range(parents.orders.shape[1]):
        offspring.orders[child, index] = parents.orders[parent, index]
    for word in range(parents.cuts.shape[1]):
        offspring.cuts[child, word] = parents.cuts[parent, word]


@inner
def mark_changed(population: Population, individual: int) -> None:
    """It is no survivor, so its value and its niche are yet to be found."""
    population.values[individual], population.niches[individual] = np.nan, NONE


@inner
def _breed(offspring: Population, elites: int, rng: Array) -> None:
    orders, separators = offspring.orders, offspring.separators
    for child in range(elites, len(orders) - 1, 2):
        if uniform(rng) < CROSSOVER_RATE:
            mate = child + 1
            separators[child], separators[mate] = crossover(
                orders[child],
                separators[child],
                orders[mate],
                separators[mate],
                rng,
                offspring.scratch,
            )
            mark_changed(offspring, child)
            mark_changed(offspring, mate)
    for child in range(elites, len(orders)):
        if uniform(rng) < PERMEABILITY_RATE:
            separators[child] = permeate(orders[child], separators[child], uniform(rng) < 0.5, rng)
            mark_changed(offspring, child)
        if uniform(rng) < SCRAMBLING_RATE:
            scramble(orders[child], separators[child], rng)
            mark_changed(offspring, child)
