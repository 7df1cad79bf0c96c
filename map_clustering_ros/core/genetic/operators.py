"""The genetic operators of Maio, Maltoni and Rizzi (1995), section 5.

A chromosome is an `order` of the landmarks and a separator: the length of its seed.
"""

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.base.compiled import inlined, inner
from map_clustering_ros.core.search.rng import below, uniform

ELITE_COPIES = 2


@inner
def first_separator(size: int, wanted_size: float, rng: Array) -> int:
    """A separator from 1 to `size`, most likely at `size / wanted_size`.

    The chance falls geometrically on both sides, on average to a tenth of the peak's place.
    """
    peak = min(max(int(size / wanted_size + 0.5), 1), size)
    while True:
        distance = 0
        while uniform(rng) * (1.0 + 10.0 / peak) < 1.0:
            distance += 1
        separator = peak + distance if uniform(rng) < 0.5 else peak - distance
        if 1 <= separator <= size:
            return separator


@inner
def scale(values: Array, scaled: Array) -> None:
    """Goldberg's linear scaling: the mean becomes 1 and the best 2, if none turns negative.

    Otherwise the slope is lowered until the worst is 0.
    """
    best, worst, mean = values[0], values[0], 0.0
    for value in values:
        best, worst = max(best, value), min(worst, value)
        mean += value / len(values)
    spread = max(best - mean, mean - worst)
    for index in range(len(values)):
        scaled[index] = 1.0 + (values[index] - mean) / spread if best > worst else 1.0


@inner
def fittest(values: Array) -> int:
    best = 0
    for index in range(len(values)):
        if values[index] > values[best]:
            best = index
    return best


@inner
def select(scaled: Array, chosen: Array, rng: Array) -> None:
    """Choose the fittest twice, and the rest by roulette: in proportion to scaled fitness."""
    for index in range(len(chosen)):
        chosen[index] = fittest(scaled) if index < ELITE_COPIES else spin(scaled, rng)


@inner
def spin(shares: Array, rng: Array) -> int:
    """The roulette: an individual, with a chance in proportion to its share."""
    total = 0.0
    for share in shares:
        total += share
    individual, ball = 0, uniform(rng) * total - shares[0]
    while ball >= 0 and individual + 1 < len(shares):
        individual += 1
        ball -= shares[individual]
    return individual


@inner
def crossover(
    one: Array, one_separator: int, other: Array, other_separator: int, rng: Array, scratch: Array
) -> tuple[int, int]:
    """Turn two parents into their offspring, and return the new separators. `scratch` is (3, n)."""
    one_place, other_place = scratch[0], scratch[1]
    for index in range(len(one)):
        one_place[one[index]] = index
        other_place[other[index]] = index
    shorter, longer = cross_seeds(one, one_separator, other, other_separator, rng, scratch)
    first = longer + below(rng, len(one) - longer + 1)
    second = longer + below(rng, len(one) - longer + 1)
    cross_growths(one, shorter, other, longer, min(first, second), max(first, second), scratch)
    return shorter, longer


@inner
def cross_seeds(
    one: Array, one_separator: int, other: Array, other_separator: int, rng: Array, scratch: Array
) -> tuple[int, int]:
    """Give each offspring the seeds that the parents share, and others drawn from either parent.

    `scratch[0]` and `scratch[1]` hold, and keep, each landmark's place in the two chromosomes.
    """
    one_place, other_place, pool = scratch[0], scratch[1], scratch[2]
    shared = 0
    for index in range(one_separator):
        pool[index] = one[index]
        if other_place[one[index]] < other_separator:
            pool[index], pool[shared] = pool[shared], pool[index]
            shared += 1
    union = one_separator
    for index in range(other_separator):
        if one_place[other[index]] >= one_separator:
            pool[union] = other[index]
            union += 1
    shorter = (one_separator + other_separator) // 2
    longer = one_separator + other_separator - shorter
    for order, place, separator in ((one, one_place, shorter), (other, other_place, longer)):
        for index in range(separator):
            if index >= shared:
                drawn = index + below(rng, union - index)
                pool[index], pool[drawn] = pool[drawn], pool[index]
            _invert(order, place, index, place[pool[index]])
    return shorter, longer


@inner
def cross_growths(
    one: Array,
    one_separator: int,
    other: Array,
    other_separator: int,
    start: int,
    stop: int,
    scratch: Array,
) -> None:
    """Partially matched crossover of `start:stop`, but for pairs that would cross a separator."""
    one_place, other_place = scratch[0], scratch[1]
    for index in range(start, stop):
        in_one, in_other = one_place[other[index]], other_place[one[index]]
        if in_one >= one_separator and in_other >= other_separator:
            _invert(one, one_place, index, in_one)
            _invert(other, other_place, index, in_other)


@inlined
def _invert(order: Array, place: Array, first: int, second: int) -> None:
    order[first], order[second] = order[second], order[first]
    place[order[first]], place[order[second]] = first, second


@inner
def permeate(order: Array, separator: int, forwards: bool, rng: Array) -> int:
    """Permeability: move a random landmark across the separator, and return the new separator."""
    if forwards and separator < len(order):
        drawn = separator + below(rng, len(order) - separator)
        order[separator], order[drawn] = order[drawn], order[separator]
        return separator + 1
    if not forwards and separator > 1:
        drawn = below(rng, separator)
        order[separator - 1], order[drawn] = order[drawn], order[separator - 1]
        return separator - 1
    return separator


@inner
def scramble(order: Array, separator: int, rng: Array) -> None:
    """Scrambling: invert two random places of the growth."""
    growth = len(order) - separator
    if growth >= 2:
        first = below(rng, growth)
        second = (first + 1 + below(rng, growth - 1)) % growth
        first, second = separator + first, separator + second
        order[first], order[second] = order[second], order[first]
