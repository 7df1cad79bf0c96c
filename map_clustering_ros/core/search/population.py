"""The population that lasts, and the step from one generation to the next.

For the whole map an individual is one gene per landmark: a sort key from -1 to 1, negative for a
seed. Sorting the genes of any set of landmarks gives a valid chromosome, so a window can take
its part of the population out, evolve it and put it back. A landmark that is new has the gene 0.
"""

from typing import NamedTuple

import numpy as np

from map_clustering_ros.core.arrays import Array
from map_clustering_ros.core.compiled import allocating, inner
from map_clustering_ros.core.search.chance import shuffle, uniform
from map_clustering_ros.core.search.chromosome import decode
from map_clustering_ros.core.search.draft import Draft, value_of
from map_clustering_ros.core.search.operators import (
    ELITE_COPIES,
    crossover,
    first_separator,
    permeate,
    scale,
    scramble,
    select,
)
from map_clustering_ros.core.search.window import Window

CROSSOVER_RATE = 0.8
PERMEABILITY_RATE = 0.3
SCRAMBLING_RATE = 0.5


class Population(NamedTuple):
    orders: Array  # (individuals, size)
    separators: Array  # (individuals,)
    values: Array  # (individuals,) NaN until decoded
    scratch: Array  # (3, size + 1)


@allocating
def new_population(individuals: int, size: int) -> Population:
    return Population(
        np.empty((individuals, size), np.int64),
        np.empty(individuals, np.int64),
        np.empty(individuals),
        np.empty((3, size + 1), np.int64),
    )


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
def store(genes: Array, window: Window, population: Population) -> None:
    """Put the window's part of the population back."""
    size = len(window.sites)
    for individual in range(genes.shape[1]):
        order, separator = population.orders[individual], population.separators[individual]
        for index in range(separator):
            genes[window.sites[order[index]].slot, individual] = (index + 0.5) / separator - 1.0
        step = 1.0 / max(size - separator, 1)
        for index in range(separator, size):
            genes[window.sites[order[index]].slot, individual] = (index - separator + 0.5) * step


@inner
def express(window: Window, population: Population, individual: int, draft: Draft) -> None:
    order, separator = population.orders[individual], population.separators[individual]
    decode(window, order, separator, draft, population.scratch)


@inner
def evaluate(window: Window, population: Population, draft: Draft) -> None:
    """Decode and rate each individual that has no value yet."""
    for individual in range(len(population.values)):
        if np.isnan(population.values[individual]):
            express(window, population, individual, draft)
            population.values[individual] = value_of(window, draft)


@allocating
def next_generation(parents: Population, rng: Array) -> Population:
    """Scale, select, cross and mutate. The two copies of the fittest pass unchanged."""
    individuals, size = parents.orders.shape
    scaled, chosen = np.empty(individuals), np.empty(individuals, np.int64)
    scale(parents.values, scaled)
    select(scaled, chosen, rng)
    offspring = new_population(individuals, size)
    _breed(parents, chosen, offspring, rng)
    return offspring


@inner
def _breed(parents: Population, chosen: Array, offspring: Population, rng: Array) -> None:
    orders, separators, values = offspring.orders, offspring.separators, offspring.values
    for child in range(len(chosen)):
        parent = chosen[child]
        separators[child], values[child] = parents.separators[parent], parents.values[parent]
        for index in range(orders.shape[1]):
            orders[child, index] = parents.orders[parent, index]
    for child in range(ELITE_COPIES, len(chosen) - 1, 2):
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
            values[child] = values[mate] = np.nan
    for child in range(ELITE_COPIES, len(chosen)):
        if uniform(rng) < PERMEABILITY_RATE:
            separators[child] = permeate(orders[child], separators[child], uniform(rng) < 0.5, rng)
            values[child] = np.nan
        if uniform(rng) < SCRAMBLING_RATE:
            scramble(orders[child], separators[child], rng)
            values[child] = np.nan
