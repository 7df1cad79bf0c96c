"""The supervised clusterer, for any points whose distances are known."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.base.errors import InputError
from map_clustering_ros.core.genetic.agreement import adjusted_rand_index
from map_clustering_ros.core.genetic.niche_model import COEFFICIENTS
from map_clustering_ros.core.genetic.supervised import (
    Attributes,
    agglomerate,
    attributes_of,
    co_membership,
)
from map_clustering_ros.core.search.rng import seeded
from map_clustering_ros.core.settings import Settings

_RIDGE = 1.0  # Keeps the coefficients finite where the examples can be told apart without error.
_NEWTON_STEPS = 100
_CAUTIONS = np.arange(0, 6.5, 0.5)  # By how much the constant may be lowered.


class SupervisedClusterer:
    """Learns from examples which points belong together, and then partitions other sets.

    A set of points is a square matrix of their distances. Until `fit` is called the model is
    `coefficients`, by default the one that finds the niches of a population.
    """

    def __init__(self, coefficients: Mapping[str, float] = COEFFICIENTS) -> None:
        names = Attributes._fields
        if not isinstance(coefficients, Mapping) or set(coefficients) != set(names):
            raise InputError(f"coefficients must map each of {', '.join(names)} to a number")
        self.model = _numbers("coefficients", [coefficients[name] for name in names])

    @property
    def coefficients(self) -> dict[str, float]:
        """The logistic model, by attribute."""
        return dict(zip(Attributes._fields, self.model.tolist(), strict=True))

    def fit(self, examples: Iterable[tuple[ArrayLike, ArrayLike]]) -> "SupervisedClusterer":
        """Learn a new model from sets of points, each given as its distances and its labels."""
        sets = [_checked_example(example) for example in examples]
        rows, answers = [np.empty((0, len(self.model)))], [np.empty(0, bool)]
        for distances, labels in sets:
            pairs = np.ascontiguousarray(np.argwhere(np.triu(distances)))
            rows.append(attributes_of(distances, pairs))
            answers.append(labels[pairs[:, 0]] == labels[pairs[:, 1]])
        together = np.concatenate(answers)
        if together.all() or not together.any():
            raise InputError(
                "the examples need different points that share a label, and points that do not"
            )
        self.model = _made_cautious(_logistic_regression(np.concatenate(rows), together), sets)
        return self

    def co_membership(self, distances: ArrayLike) -> Array:
        """For each pair of points, the chance that they belong to one cluster."""
        return co_membership(_checked_distances(distances), self.model)

    def partition(
        self, distances: ArrayLike, labels: ArrayLike | None = None, seed: int = 0
    ) -> Array:
        """Each point's cluster, as a whole number from 0 up.

        `labels` are those of an earlier partition, and -1 for new points. A point keeps its label
        unless it joins a cluster that is at least as large. New clusters get higher labels.
        """
        chances = self.co_membership(distances)
        count = len(chances)
        given = np.full(count, NONE) if labels is None else _checked_labels(labels, count)
        if count and (given.dtype.kind not in "iu" or given.min() < NONE):
            raise InputError("labels to start from must be whole numbers, and -1 for a new point")
        known = np.unique(given[given != NONE]).astype(np.int64)
        found = np.where(given == NONE, NONE, np.searchsorted(known, given)).astype(np.int64)
        agglomerate(chances, found, seeded(Settings(seed=seed).seed))
        is_new = found >= len(known)
        found[~is_new] = known[found[~is_new]]
        found[is_new] = (
            known.max(initial=NONE) + 1 + np.unique(found[is_new], return_inverse=True)[1]
        )
        return found


def _logistic_regression(rows: Array, answers: Array) -> Array:
    """The most likely coefficients under a small ridge penalty, by Newton's method."""

    def loss(model: Array) -> float:
        odds = rows @ model
        return float(np.sum(np.logaddexp(0, odds) - answers * odds) + _RIDGE * model @ model / 2)

    model = np.zeros(rows.shape[1])
    for _ in range(_NEWTON_STEPS):
        chances = (1 + np.tanh(rows @ model / 2)) / 2
        slope = rows.T @ (chances - answers) + _RIDGE * model
        curvature = (rows.T * chances * (1 - chances)) @ rows + _RIDGE * np.eye(len(model))
        step = np.linalg.solve(curvature, slope)
        while loss(model - step) > loss(model):
            step /= 2
        model -= step
        if np.abs(step).max() < 1e-8:
            break
    return model


def _made_cautious(model: Array, sets: list[tuple[Array, Array]]) -> Array:
    """The model with the constant that partitions the examples best.

    One pair that is wrongly joined merges two clusters, while a cluster can spare most of its own.
    """
    models, scores = np.tile(model, (len(_CAUTIONS), 1)), np.zeros(len(_CAUTIONS))
    models[:, Attributes._fields.index("constant")] -= _CAUTIONS
    for index, candidate in enumerate(models):
        for distances, labels in sets:
            found = np.full(len(labels), NONE, np.int64)
            agglomerate(co_membership(distances, candidate), found, seeded(0))
            scores[index] += adjusted_rand_index(labels, found)
    best = np.flatnonzero(scores == scores.max())
    return models[best[len(best) // 2]]


def _checked_example(example: tuple[ArrayLike, ArrayLike]) -> tuple[Array, Array]:
    """Its distances, and its labels numbered from 0 up."""
    if not isinstance(example, tuple | list) or len(example) != 2:
        raise InputError("each example must be a pair of distances and labels")
    distances, numbers = _checked_distances(example[0]), dict[object, int]()
    labels = _checked_labels(example[1], len(distances)).tolist()
    return distances, np.array([numbers.setdefault(each, len(numbers)) for each in labels], int)


def _numbers(name: str, values: ArrayLike) -> Array:
    try:
        numbers = np.array(values, float, order="C")
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a regular array of numbers") from None
    if not np.isfinite(numbers).all():
        raise InputError(f"{name} must be finite numbers")
    return numbers


def _checked_distances(distances: ArrayLike) -> Array:
    matrix = _numbers("distances", distances)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"distances must be a square matrix, not of shape {matrix.shape}")
    if (matrix < 0).any() or matrix.diagonal().any():
        raise InputError("distances must not be negative, and must be 0 from a point to itself")
    # No attribute depends on the unit. A power of two changes it exactly, and keeps squares finite.
    matrix = np.ldexp(matrix, -np.frexp(matrix.max(initial=0))[1])
    if not np.allclose(matrix, matrix.T):
        raise InputError("distances must be the same in both directions")
    return np.ascontiguousarray(np.minimum(matrix, matrix.T))


def _checked_labels(labels: ArrayLike, count: int) -> Array:
    array = np.asarray(labels)
    if array.shape != (count,):
        raise InputError(f"{count} points need {count} labels, not an array of shape {array.shape}")
    return array
