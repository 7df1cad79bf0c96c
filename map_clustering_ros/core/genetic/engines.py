"""The two engines: how much each searches, after an arrival and over the whole map."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.genetic.classic import evolve
from map_clustering_ros.core.genetic.memetic import Budget, search_next
from map_clustering_ros.core.genetic.niches import METHODS, Niching
from map_clustering_ros.core.genetic.supervised_clusterer import SupervisedClusterer
from map_clustering_ros.core.genetic.trail import Trail
from map_clustering_ros.core.search.state import State
from map_clustering_ros.core.search.window import NO_TIP, Tip


class Slice(NamedTuple):
    """A few milliseconds of a whole-map run."""

    done: float  # The share of the run that is behind it.
    gains: list[float]  # The fitness that each of its generations gained.


def niching_of(method: str) -> Niching:
    return Niching(METHODS.index(method), SupervisedClusterer().model)


class Engine(ABC):
    def __init__(self, state: State) -> None:
        self._state = state
        self._niching = niching_of(state.settings.niching)

    @abstractmethod
    def search_around(self, unsettled: Array, arrivals: int) -> None:
        """Search again after the map changed at these slots."""

    @abstractmethod
    def search_whole_map(self, effort: str, afresh: bool) -> Iterator[Slice]:
        """Search in slices, between which the map may change if it is repaired.

        With `afresh` the present clustering is only a placeholder that nobody has seen.
        """


class _Plan(NamedTuple):
    window_clusters: int
    regroups: int
    regroup_temperature: float
    sweeps: int
    sweep_temperature: float
    generations: int
    least_passes: int = 1
    most_passes: int = 1
    landmark_visits: int = 0  # Between those limits, a small map gets more passes than a large one.


_ARRIVAL = _Plan(8, 4, 0.3, 14, 0.04, 1)
_BATCH = _Plan(16, 16, 0.3, 24, 0.06, 1)
_EFFORTS = {
    "quick": _Plan(16, 0, 0.0, 20, 0.06, 0),
    "normal": _Plan(16, 12, 0.5, 24, 0.06, 1, 3, 80, 6500),
    "thorough": _Plan(14, 24, 1.0, 70, 0.09, 1, 10, 600, 1_200_000),
}


_WORK_PER_ARRIVAL = 320  # In landmarks of an ordinary window.
_ORDINARY_DEGREE = 6


class Memetic(Engine):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._trail = Trail(state)
        self._unspent_work = self._clusters = 0.0

    def search_around(self, unsettled: Array, arrivals: int) -> None:
        if not len(unsettled):
            return
        if arrivals > 0:
            self._trail.extend(int(unsettled[0]))
            unsettled = self._trail.where_to_search(unsettled)
        # Each route is worth less on a dense map, and so is each move.
        stability = self._state.settings.stability / self._density
        budget = self._budget(_ARRIVAL, stability, self._trail.tip())
        if self._is_due(unsettled, arrivals, budget.window_size):
            if len(unsettled) > budget.window_size // 2:
                budget = self._budget(_BATCH, stability)
            for _ in self._windows(unsettled, budget):
                pass
            self._unspent_work, self._clusters = 0.0, self._state.counted_clusters

    @property
    def _density(self) -> float:
        graph = self._state.graph
        return max(1.0, 2 * graph.route_count / len(graph) / _ORDINARY_DEGREE)

    def _is_due(self, unsettled: Array, arrivals: int, window_size: int) -> bool:
        """Large clusters and dense maps make windows dear, and one landmark matters little to them.

        There several arrivals share a search, unless a cluster has come or gone.
        """
        state, size = self._state, len(self._state.graph)
        window = min(max(window_size, state.cluster_size_at(unsettled[0])), size)
        work = window * self._density
        self._unspent_work += _WORK_PER_ARRIVAL * max(abs(arrivals), len(unsettled) // 32, 1)
        return self._unspent_work >= work or state.counted_clusters != self._clusters

    def search_whole_map(self, effort: str, afresh: bool) -> Iterator[Slice]:
        plan, graph = _EFFORTS[effort], self._state.graph
        passes = plan.landmark_visits // max(len(graph), 1)
        passes = min(max(passes, plan.least_passes), plan.most_passes)
        for number in range(passes):
            # Each pass starts elsewhere and runs the other way, so that windows overlap anew.
            slots = np.roll(graph.present_slots(), int(number * 0.618 * len(graph)))
            foci = slots if number % 2 else slots[::-1].copy()
            for done, gain in self._windows(foci, self._budget(plan, 0.0)):
                yield Slice((number + done / len(foci)) / passes, [gain])

    def _windows(self, foci: Array, budget: Budget) -> Iterator[tuple[int, float]]:
        """Search windows until each of `foci` was in one."""
        state, done = self._state, 0
        since = int(state.partition.totals["windows"][0])
        while done < len(foci):
            count, gain = search_next(
                *state.arrays, state.genes, self._niching, budget, foci[done:], since, state.rng
            )
            done += count
            yield done, gain

    def _budget(self, plan: _Plan, stability: float, tip: Tip = NO_TIP) -> Budget:
        # Tiny clusters come more to a window, and huge ones fewer.
        size, clusters = self._state.settings.cluster_size, plan.window_clusters
        window_size = min(max(size, 12) * clusters, max(40 * clusters, size * clusters * 2 // 5))
        if self._state.settings.max_radius and plan is not _ARRIVAL:
            # Cutting to fit the radius leaves too many clusters, and most merges do not fit.
            plan = plan._replace(regroups=2 * plan.regroups + 24)
        return Budget(window_size, *plan[1:6], stability, tip)


class Classic(Engine):
    GENERATIONS = {"quick": 50, "normal": 200, "thorough": 2000}  # noqa: RUF012
    GENERATIONS_PER_ARRIVAL = 20

    def search_around(self, unsettled: Array, arrivals: int) -> None:
        if len(unsettled):
            generations = self.GENERATIONS_PER_ARRIVAL * max(arrivals, 1)
            self._evolve(min(generations, self.GENERATIONS["normal"]), only_if_better=False)

    def search_whole_map(self, effort: str, afresh: bool) -> Iterator[Slice]:
        total, done = self.GENERATIONS[effort], 0
        while done < total and len(self._state.graph):
            generations = min(max(20_000 // len(self._state.graph), 1), total - done)
            leads = self._evolve(generations, only_if_better=not afresh)
            done += generations
            yield Slice(
                done / total, np.diff(leads if afresh else leads.clip(0), prepend=0).tolist()
            )

    def _evolve(self, generations: int, only_if_better: bool) -> Array:
        state, leads = self._state, np.empty(generations)
        slots = state.graph.present_slots()
        evolve(*state.arrays, state.genes, self._niching, slots, only_if_better, leads, state.rng)
        return leads


ENGINES: dict[str, type[Engine]] = {"memetic": Memetic, "classic": Classic}
