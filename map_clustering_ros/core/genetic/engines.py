"""The two engines: how much each searches, after an arrival and over the whole map."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.genetic.classic import evolve
from map_clustering_ros.core.genetic.diversity import (
    sample_chromosomes,
    sample_individuals,
    sort_into_niches,
)
from map_clustering_ros.core.genetic.individuals import VACANT, Individuals
from map_clustering_ros.core.genetic.memetic import search_next
from map_clustering_ros.core.genetic.niches import METHODS, OFF, Niching
from map_clustering_ros.core.genetic.supervised_clusterer import SupervisedClusterer
from map_clustering_ros.core.genetic.trail import Trail
from map_clustering_ros.core.genetic.tuning import (
    ARRIVAL,
    DIVERSIFYING,
    EFFORTS,
    MANY_ARRIVALS,
    WRONG_COUNT,
    Effort,
    Tuning,
)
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

    @abstractmethod
    def sample(self, slots: Array, sweeps: int) -> tuple[Array, Array]:
        """The (individuals, slots) labels and the values of unlike individuals, each annealed."""


_WORK_PER_ARRIVAL = 360  # In landmarks of an ordinary window.
_EDITS_PER_ARRIVAL = 32  # So many other edited landmarks call for as much work.
_ORDINARY_DEGREE = 3.0  # Routes to a landmark, up to which `stability` holds as it is given.
_DEAR_DEGREE = 6.0  # Beyond this a window costs more than an ordinary one.
_UNRATED = 1e-3  # The lead of a stored individual, until it is selected.
_GOLDEN_SECTION = 0.618  # Steps of this share of the map never come back to where they were.


class Memetic(Engine):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._trail = Trail(state)
        self._leads = np.where(state.genes.any(axis=0), _UNRATED, VACANT)
        self._rated_at = np.full(len(self._leads), -ARRIVAL.probation)
        self._niches = np.full(len(self._leads), NONE)
        self._unspent_work = self._clusters = 0.0
        self._arrival_window = self._window_size(ARRIVAL)

    def search_around(self, unsettled: Array, arrivals: int) -> None:
        if not len(unsettled):
            return
        state, trail = self._state, self._trail
        overdue = state.overdue
        if arrivals > 0:
            trail.extend(int(unsettled[0]))
            unsettled = trail.where_to_search(unsettled, overdue)
        degree = max(2 * state.graph.route_count / len(state.graph), _ORDINARY_DEGREE)
        if not self._is_due(unsettled, arrivals, max(degree / _DEAR_DEGREE, 1.0)):
            return
        tuning, tip = WRONG_COUNT if overdue else ARRIVAL, trail.tip()
        if len(unsettled) > self._arrival_window // 2:
            tuning, tip = self._for_radius(MANY_ARRIVALS), NO_TIP
        # Each route is worth less on a dense map, and so is each move.
        stability = state.settings.stability * math.sqrt(_ORDINARY_DEGREE / degree)
        for _ in self._windows(unsettled, tuning, stability, tip):
            pass
        self._unspent_work, self._clusters = 0.0, state.counted_clusters

    def _is_due(self, unsettled: Array, arrivals: int, density: float) -> bool:
        """Large clusters and dense maps make windows dear, and one landmark matters little to them.

        There several arrivals share a search, unless a cluster has come or gone.
        """
        state, edits = self._state, len(unsettled) // _EDITS_PER_ARRIVAL
        window = max(self._arrival_window, state.cluster_size_at(unsettled[0]))
        self._unspent_work += _WORK_PER_ARRIVAL * max(abs(arrivals), edits, 1)
        is_paid = self._unspent_work >= min(window, len(state.graph)) * density
        return is_paid or state.counted_clusters != self._clusters

    def search_whole_map(self, effort: str, afresh: bool) -> Iterator[Slice]:
        return self._passes(EFFORTS[effort])

    def _passes(self, plan: Effort) -> Iterator[Slice]:
        graph = self._state.graph
        passes = plan.passes_for(len(graph))
        for number in range(passes):
            # Each pass starts elsewhere and runs the other way, so that windows overlap anew.
            slots = np.roll(graph.present_slots(), int(number * _GOLDEN_SECTION * len(graph)))
            foci = slots if number % 2 else slots[::-1].copy()
            for done, gain in self._windows(foci, self._for_radius(plan.tuning), 0.0, NO_TIP):
                yield Slice((number + done / len(foci)) / passes, [gain])

    def sample(self, slots: Array, sweeps: int) -> tuple[Array, Array]:
        state = self._state
        self._niching = niching_of("kmeans") if self._niching.method == OFF else self._niching
        for _ in self._passes(DIVERSIFYING):
            pass
        return sample_individuals(*state.arrays, state.genes, slots, sweeps, state.rng)

    def _windows(
        self, foci: Array, tuning: Tuning, stability: float, tip: Tip
    ) -> Iterator[tuple[int, float]]:
        """Search windows until each of `foci` was in one."""
        state, done, size = self._state, 0, self._window_size(tuning)
        since = state.windows
        while done < len(foci):
            arrays, rng = state.arrays, state.rng
            individuals = Individuals(state.genes, self._leads, self._rated_at, self._niches)
            if not state.settings.warm_start:
                self._leads.fill(VACANT)
            elif self._niching.method != OFF and state.cluster_size_at(foci[done]):
                sort_into_niches(*arrays, individuals, self._niching, int(foci[done]), size, rng)
            count, gain = search_next(
                *arrays, individuals, tuning, size, stability, tip, foci[done:], since, rng
            )
            done += count
            yield done, gain

    def _window_size(self, tuning: Tuning) -> int:
        """In landmarks. Tiny clusters come more to a window, and huge ones fewer."""
        size = self._state.settings.cluster_size
        return tuning.window_clusters * min(max(size, 12), max(40, size * 2 // 5))

    def _for_radius(self, tuning: Tuning) -> Tuning:
        """Cutting to fit `max_radius` leaves too many clusters, and most merges do not fit."""
        has_radius = self._state.settings.max_radius
        return (
            tuning._replace(elite_mutations=2 * tuning.elite_mutations + 24)
            if has_radius
            else tuning
        )


class Classic(Engine):
    GENERATIONS = {"quick": 50, "normal": 200, "thorough": 2000}  # noqa: RUF012
    GENERATIONS_PER_ARRIVAL = 20

    def search_around(self, unsettled: Array, arrivals: int) -> None:
        if len(unsettled):
            if not self._state.settings.warm_start:
                self._state.genes[:] = 0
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

    def sample(self, slots: Array, sweeps: int) -> tuple[Array, Array]:
        state = self._state
        return sample_chromosomes(*state.arrays, state.genes, slots, sweeps, state.rng)

    def _evolve(self, generations: int, only_if_better: bool) -> Array:
        state, leads = self._state, np.empty(generations)
        slots = state.graph.present_slots()
        evolve(*state.arrays, state.genes, self._niching, slots, only_if_better, leads, state.rng)
        return leads


ENGINES: dict[str, type[Engine]] = {"memetic": Memetic, "classic": Classic}
