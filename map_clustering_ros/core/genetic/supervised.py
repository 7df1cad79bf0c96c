"""The supervised clusterer (SSC) of Emmendorfer, "On the design of populational clustering".

It sees points only through a matrix of their distances. A model is a coefficient for each of a
pair's `Attributes`.
"""

import math
from typing import NamedTuple

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.base.compiled import allocating, entry, inlined, inner
from map_clustering_ros.core.search.rng import shuffle

THRESHOLD = 0.5  # Two points go together only on more evidence than this.


class Attributes(NamedTuple):
    """What the model knows of two different points. None of it depends on the unit of distance."""

    constant: float
    in_sphere: float  # The share of all different points that is inside their Gabriel sphere,
    in_core: float  # and inside the sphere of half that radius.
    over_tighter: float  # The logarithm of their distance over the smaller of their spacings,
    over_looser: float  # over the larger,
    over_mean: float  # and over the mean distance in the set.


_ATTRIBUTES = len(Attributes._fields)


class _Crowd(NamedTuple):
    squares: Array  # (points, points) the squared distances
    is_original: Array  # (points,) 0 for a copy of an earlier point
    originals: int
    log_spacings: Array  # (points,)
    log_mean: float


@allocating
def _crowd_of(distances: Array) -> _Crowd:
    count, total = len(distances), 0.0
    squares, is_original = np.empty((count, count)), np.empty(count, np.int64)
    originals, log_spacings = 0, np.empty(count)
    for point in range(count):
        is_original[point], log_spacings[point] = 1, math.log(_spacing(distances, point))
        for other in range(count):
            total += distances[point, other]
            squares[point, other] = distances[point, other] * distances[point, other]
            is_original[point] &= other >= point or distances[point, other] > 0
        originals += is_original[point]
    return _Crowd(squares, is_original, originals, log_spacings, math.log(total / (count * count)))


@inner
def _spacing(distances: Array, point: int) -> float:
    """The mean distance to the three nearest points that differ from this one.

    Its copies make it smaller, as a heap of copies is a dense place. They cannot make it 0.
    """
    first = second = third = math.inf
    copies = 0
    for other in range(len(distances)):
        distance = distances[point, other]
        if distance == 0:
            copies += 1
        else:
            third = min(third, max(second, distance))
            first, second = min(first, distance), min(second, max(first, distance))
    second = second if second < math.inf else first
    third = third if third < math.inf else second
    return (first + second + third) / (3.0 * math.sqrt(copies))


@inlined
def _attributes(crowd: _Crowd, one: int, other: int) -> Attributes:
    square, in_sphere, in_core = crowd.squares[one, other], 0, 0
    for third in range(len(crowd.squares)):
        # By Apollonius, this is half of `square` at the centre and all of it on the sphere.
        reach = crowd.squares[one, third] + crowd.squares[other, third]
        in_sphere += crowd.is_original[third] * (reach < square)
        in_core += crowd.is_original[third] * (reach < 0.625 * square)
    log_distance = 0.5 * math.log(square)
    return Attributes(
        1.0,
        in_sphere / crowd.originals,
        in_core / crowd.originals,
        log_distance - min(crowd.log_spacings[one], crowd.log_spacings[other]),
        log_distance - max(crowd.log_spacings[one], crowd.log_spacings[other]),
        log_distance - crowd.log_mean,
    )


@entry
def attributes_of(distances: Array, pairs: Array) -> Array:
    """A row of `Attributes` for each of the (pairs, 2) of different points."""
    crowd, rows = _crowd_of(distances), np.empty((len(pairs), _ATTRIBUTES))
    for pair in range(len(pairs)):
        attributes = _attributes(crowd, pairs[pair, 0], pairs[pair, 1])
        for index in range(_ATTRIBUTES):
            rows[pair, index] = attributes[index]
    return rows


@entry
def co_membership(distances: Array, model: Array) -> Array:
    """The paper's J: for each pair, the chance that it belongs together. Copies always do."""
    crowd, chances = _crowd_of(distances), np.empty((len(distances), len(distances)))
    for one in range(len(distances)):
        for other in range(one + 1):
            chance = 1.0
            if distances[one, other] > 0:
                attributes, odds = _attributes(crowd, one, other), 0.0
                for index in range(_ATTRIBUTES):
                    odds += model[index] * attributes[index]
                chance = 1.0 / (1.0 + math.exp(-odds))
            chances[one, other] = chances[other, one] = chance
    return chances


@entry
def agglomerate(chances: Array, labels: Array, rng: Array) -> None:
    """Algorithm 1. `labels` are below the number of points, or NONE for a cluster of its own.

    It runs in rounds, each with the evidence reset, until one moves no point. That must come, as
    every move raises the sum of the squared sizes.
    """
    count = len(labels)
    given, sizes, evidence = np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count)
    pairs, likely = np.empty(count * count, np.int64), 0
    for point in range(count):
        given[point] = labels[point]
        for other in range(count):
            pairs[likely] = point << 32 | other
            likely += other != point and chances[point, other] > THRESHOLD
    _label_newcomers(labels, sizes)
    while follow_evidence(chances, pairs[:likely], labels, sizes, evidence, rng):
        pass
    _return_labels(given, labels, sizes)


@inner
def count_members(labels: Array, sizes: Array) -> int:
    """Fill `sizes` by label, and return how many clusters there are."""
    clusters = 0
    for label in range(len(sizes)):
        sizes[label] = 0
    for label in labels:
        if label != NONE:
            clusters += sizes[label] == 0
            sizes[label] += 1
    return clusters


@inner
def open_label(sizes: Array) -> int:
    """Start a cluster of one under the first free label."""
    label = 0
    while sizes[label] > 0:
        label += 1
    sizes[label] = 1
    return label


@inner
def _label_newcomers(labels: Array, sizes: Array) -> None:
    count_members(labels, sizes)
    for point in range(len(labels)):
        if labels[point] == NONE:
            labels[point] = open_label(sizes)


@inner
def follow_evidence(
    chances: Array, pairs: Array, labels: Array, sizes: Array, evidence: Array, rng: Array
) -> bool:
    """One round: try each pair in random order, and return whether a point moved."""
    moved = False
    for point in range(len(labels)):
        evidence[point] = 0.0
    shuffle(rng, pairs)
    for pair in pairs:
        point, other = pair >> 32, pair & 0xFFFFFFFF
        own, offered = labels[point], labels[other]
        # The paper wants a strictly smaller cluster, but then singletons would never move.
        may_move = own != offered and sizes[own] <= sizes[offered]
        # Its listing tests E(D_b) and sets E(D_a). Its text tests the point's own, as here.
        if may_move and chances[point, other] > evidence[point]:
            sizes[own] -= 1
            sizes[offered] += 1
            labels[point], evidence[point], moved = offered, chances[point, other], True
    return moved


@inner
def _return_labels(given: Array, labels: Array, sizes: Array) -> None:
    """A cluster that a newcomer founded takes the label that a survivor gave up to join it."""
    for survivor in range(len(given)):
        former, present = given[survivor], labels[survivor]
        if former == NONE or sizes[former] > 0:
            continue
        is_new = True
        for label in given:
            is_new &= label != present
        if is_new:
            sizes[former], sizes[present] = sizes[present], 0
            for point in range(len(labels)):
                labels[point] = former if labels[point] == present else labels[point]
