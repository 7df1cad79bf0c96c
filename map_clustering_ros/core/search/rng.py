"""Random numbers from a state that is passed in, so that clusterers never disturb each other."""

import math

import numpy as np

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.base.compiled import inlined, inner


def seeded(seed: int) -> Array:
    """The (1,) state of a SplitMix64 generator."""
    return np.array([seed], np.uint64)


@inlined
def uniform(rng: Array) -> float:
    """A number from 0 up to, and without, 1."""
    rng[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = rng[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@inlined
def below(rng: Array, limit: int) -> int:
    """A whole number from 0 up to, and without, `limit`."""
    return int(uniform(rng) * limit)


@inlined
def tolerated_loss(rng: Array, temperature: float) -> float:
    """The largest loss that Metropolis's rule accepts this time."""
    return -temperature * math.log(1.0 - uniform(rng))


@inner
def shuffle(rng: Array, values: Array) -> None:
    for index in range(1, len(values)):
        other = below(rng, index + 1)
        values[index], values[other] = values[other], values[index]
