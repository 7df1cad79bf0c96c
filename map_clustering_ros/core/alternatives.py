"""Clearly different good clusterings of one map."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache

import numpy as np

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.genetic.agreement import adjusted_rand_index
from map_clustering_ros.core.genetic.engines import ENGINES
from map_clustering_ros.core.results import Clustering
from map_clustering_ros.core.search.state import State

MAX_AGREEMENT = 0.8  # Two clusterings are clearly different below this adjusted Rand index.
MAX_SHORTFALL = 0.02  # A good one is within this much fitness of the best.
_SWEEPS = 20  # Of annealing, to take an individual to the optimum that it is near.


def distinct_optima(fitness: Iterable[float], agreement: Callable[[int, int], float]) -> list[int]:
    """The indices of the good ones, best first, that clearly differ from all those before."""
    totals, chosen = np.array(list(fitness)), list[int]()
    for index in np.argsort(-totals, kind="stable").tolist():
        is_good = totals[index] >= totals.max() - MAX_SHORTFALL
        if is_good and all(agreement(index, better) < MAX_AGREEMENT for better in chosen):
            chosen.append(index)
    return chosen


def optima_kept(state: State, slots: Array) -> list[Array]:
    """The labels of each distinct good optimum that local search reaches from the population."""
    labels, values = ENGINES[state.settings.engine](state).sample(slots, _SWEEPS)
    chosen = distinct_optima(
        values / len(slots), lambda one, other: adjusted_rand_index(labels[one], labels[other])
    )
    return list(labels[chosen])


class Candidates:
    """Clusterings of one map, from which the alternatives are chosen."""

    def __init__(self) -> None:
        self._results: list[Clustering] = []
        self._labels: list[Array] = []
        self._agreement = cache(lambda *pair: adjusted_rand_index(*(self._labels[i] for i in pair)))

    def add(self, *results: Clustering) -> None:
        self._results += results
        self._labels += [each.cluster_by_slot[each.graph.present_slots()] for each in results]

    def distinct(self) -> list[Clustering]:
        totals = (result.fitness.total for result in self._results)
        return [self._results[index] for index in distinct_optima(totals, self._agreement)]

    def best(self, count: int) -> Clustering:
        """The best of all, with up to `count` alternatives, of which it is the first."""
        chosen = self.distinct()[:count]
        cuts = [result.layout.is_cut() for result in chosen]
        alternatives = tuple(
            replace(result, distance=int((cut != cuts[0]).sum()))
            for result, cut in zip(chosen, cuts, strict=True)
        )
        return replace(alternatives[0], alternatives=alternatives)
