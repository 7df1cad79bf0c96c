"""The objective's formulas. docs/fitness.md explains them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from map_clustering_ros.core.base.compiled import inlined
from map_clustering_ros.core.settings import Settings

TINY = 1e-6  # Metres. A shorter length counts as zero.
RADIUS_SLACK = 1e-9  # Metres. Rounding must not split a cluster that is exactly `max_radius` wide.


@dataclass(frozen=True)
class Fitness:
    """The weighted total and its five components, each from 0 to 1."""

    total: float
    visibility: float
    parallel_efficiency: float
    predictability: float
    homogeneity: float
    regularity: float


class Objective(NamedTuple):
    """The settings that define the fitness, as kernels read them."""

    cluster_size: float
    max_radius: float  # 0 is off.
    radius_fraction: float
    visibility: float  # The weights, which sum to 1.
    parallel_efficiency: float
    predictability: float
    homogeneity: float
    regularity: float

    @classmethod
    def of(cls, settings: Settings) -> "Objective":
        weights = (weight / sum(settings.weights) for weight in settings.weights)
        return cls(
            float(settings.cluster_size), settings.max_radius, settings.radius_fraction, *weights
        )


class Sums(NamedTuple):
    """Sums over a set of landmarks, from which all of its terms but visibility follow."""

    size: float
    x: float
    y: float
    z: float
    square: float  # Squared distance from the origin.
    spacing: float
    spacing_square: float
    exits: float  # Routes that leave the set.


class SizeTotals(NamedTuple):
    """The sizes of a set of clusters, islands left out."""

    landmarks: float
    clusters: float
    size_square: float


@inlined
def no_sums() -> Sums:
    return Sums(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)


@inlined
def combined(base: Sums, part: Sums, sign: float, routes_between: float) -> Sums:
    """`base` with `part` added (sign 1) or taken out (sign -1)."""
    return Sums(
        base.size + sign * part.size,
        base.x + sign * part.x,
        base.y + sign * part.y,
        base.z + sign * part.z,
        base.square + sign * part.square,
        base.spacing + sign * part.spacing,
        base.spacing_square + sign * part.spacing_square,
        base.exits + sign * (part.exits - 2.0 * routes_between),
    )


@inlined
def counted(
    sizes: SizeTotals, size: float, exits: float, sign: float, wanted_size: float
) -> SizeTotals:
    """The totals with one cluster added (sign 1) or taken out (sign -1)."""
    if exits == 0 and size < wanted_size:
        return sizes
    return SizeTotals(
        sizes.landmarks + sign * size,
        sizes.clusters + sign,
        sizes.size_square + sign * size * size,
    )


@inlined
def visibility(radius: float, wanted_radius: float) -> float:
    if radius <= wanted_radius or radius < TINY:
        return 1.0
    square = (wanted_radius / radius) * (wanted_radius / radius)
    return square * square


@inlined
def parallel_efficiency(sizes: SizeTotals, wanted_size: float) -> float:
    if sizes.clusters == 0:
        return 1.0
    mean = sizes.landmarks / sizes.clusters
    return mean * sizes.landmarks / sizes.size_square * min(1.0, 2.0 * mean / wanted_size)


@inlined
def predictability(sizes: SizeTotals, wanted_size: float) -> float:
    if sizes.clusters == 0:
        return 1.0
    mean = sizes.landmarks / sizes.clusters
    return min(mean, wanted_size) / max(mean, wanted_size)


@inlined
def homogeneity(sums: Sums) -> float:
    if sums.spacing < TINY * sums.size:
        return 1.0
    deviation = math.sqrt(max(0.0, sums.size * sums.spacing_square - sums.spacing * sums.spacing))
    evenness = sums.spacing / (sums.spacing + deviation)
    return evenness * evenness


@inlined
def compactness(sums: Sums) -> float:
    # The mean squared distance from the centre, times the size squared.
    spread = sums.size * sums.square - (sums.x * sums.x + sums.y * sums.y + sums.z * sums.z)
    if sums.size < 2 or spread < TINY * TINY * sums.size * sums.size:
        return 1.0
    return min(1.0, sums.spacing * math.sqrt((sums.size - 1.0) / (6.0 * spread)))
