"""The three choices of `niching` at equal processor time, on whole maps and on-line.

Each run gets a little more time than the slowest choice needs, and spends what is left over on
more search. Diversity and optima are those of the final population around the last landmark.
"""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from peers import Case, cases, parser_of, print_header, print_row
from scipy.spatial.distance import pdist

from map_clustering_ros import MapClusterer
from map_clustering_ros.core.alternatives import optima_kept
from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.genetic.diversity import sample_population
from map_clustering_ros.core.genetic.engines import ENGINES, Engine, niching_of
from map_clustering_ros.core.genetic.niches import METHODS
from map_clustering_ros.core.graph.layout import Layout
from map_clustering_ros.core.search.state import State
from map_clustering_ros.core.settings import Settings
from map_clustering_ros.simulation.discovery import Replay, arrivals

LARGEST_MAP = {"memetic": 4000, "classic": 300}
SPARE_TIME = 1.2
SURVEYED_CLUSTERS = 8


class Run(NamedTuple):
    state: State
    seconds: float
    reassigned: float = np.nan


def more_search(engine: Engine, state: State) -> Iterator[object]:
    """Further search of the whole map without end, in the shortest steps that the engine has."""
    while True:
        if state.settings.engine == "classic":
            yield engine.search_around(state.graph.present_slots(), 1)
        else:
            yield from engine.search_whole_map("normal", afresh=False)


def whole_map(case: Case, settings: dict[str, object], allowed: float | None) -> Run:
    """Search at normal effort, and on until the allowed seconds are spent."""
    start, state = time.process_time(), State(case.graph, Settings().changed(**settings))
    state.repair(case.graph.present_slots())
    engine = ENGINES[state.settings.engine](state)
    for _ in engine.search_whole_map("normal", afresh=True):
        pass
    more = more_search(engine, state)
    while allowed and time.process_time() - start < allowed:
        next(more)
    state.publish()
    return Run(state, time.process_time() - start)


def on_line(
    case: Case, settings: dict[str, object], allowed: float | None, fresh: bool = False
) -> Run:
    """Replay the map. A run that is ahead of its time searches around the newest landmark again."""
    replay, steps, spent = Replay(MapClusterer(**settings)), arrivals(case.graph), 0.0
    state = replay.live.state
    engine, start = ENGINES[state.settings.engine](state), time.process_time()
    for slot, done in enumerate(replay.run(steps)):
        while allowed and spent + time.process_time() - start < allowed * done ** growth(state):
            engine.search_around(np.array([slot]), 1)
        spent += time.process_time() - start
        if fresh and done < 1:
            state.genes[:] = 0
        start = time.process_time()
    replay.live.update()
    return Run(state, spent, replay.reassigned_per_arrival)


def growth(state: State) -> int:
    """The power of the landmarks with which a replay's time grows."""
    return 2 if state.settings.engine == "classic" else 1


def fresh_on_line(case: Case, settings: dict[str, object], allowed: float | None) -> Run:
    return on_line(case, settings, allowed, fresh=True)


def last_window(state: State) -> Array:
    """All slots of a small map, or those of the clusters nearest to the last landmark."""
    if len(state.graph) <= LARGEST_MAP["classic"]:
        return state.graph.present_slots()
    clusters = Layout.of(state.graph, state.cluster_ids).measure()
    last = state.graph.arrays.position[len(state.graph) - 1]
    nearest = np.argsort(np.linalg.norm(clusters.centres - last, axis=1))[:SURVEYED_CLUSTERS]
    return np.flatnonzero(np.isin(state.cluster_ids, clusters.ids[nearest]))


def figures(run: Run) -> tuple[float, ...]:
    """Seconds, fitness, reassignments, diversity, niches and optima."""
    state, slots = run.state, last_window(run.state)
    niching = niching_of(state.settings.niching)
    labels, _, niches = sample_population(*state.arrays, state.genes, niching, slots, 0, state.rng)
    rows = np.full(len(state.genes), NONE)
    rows[slots] = np.arange(len(slots))
    routes = rows[state.graph.route_slots()]
    starts, ends = routes[routes.min(axis=1) != NONE].T
    diversity = pdist(labels[:, starts] != labels[:, ends], "cityblock").mean()
    counts = len(set(niches)), len(optima_kept(state, slots))
    return run.seconds, state.fitness().total, run.reassigned, diversity, *counts


Runner = Callable[[Case, dict[str, object], float | None], Run]
MODES: dict[str, dict[str, tuple[Runner, str]]] = {
    "whole map": {method: (whole_map, method) for method in METHODS},
    "on-line": {method: (on_line, method) for method in METHODS}
    | {"none, fresh population": (fresh_on_line, "none")},
}


def compare(case: Case, engine: str, mode: str, seeds: int) -> Array:
    """The (choices, seeds, figures) on one map."""

    def run(runner: Runner, niching: str, seed: int, allowed: float | None) -> Run:
        settings = {"cluster_size": case.cluster_size, "engine": engine, "niching": niching}
        return runner(case, settings | {"seed": seed}, allowed)

    choices = MODES[mode].values()
    needed = [min(run(*each, seed, None).seconds for seed in (0, 1)) for each in choices]
    allowed = SPARE_TIME * max(needed)
    by_seed = [[figures(run(*each, seed, allowed)) for each in choices] for seed in range(seeds)]
    return np.swapaxes(by_seed, 0, 1)


def print_rows(name: str, choices: list[str], results: Array) -> None:
    """`results` is (choices, seeds, figures), each a mean over the maps."""
    for choice, runs in zip(choices, results, strict=True):
        seconds, fitness, reassigned, diversity, niches, optima = runs.mean(axis=0)
        gains = 1000 * (runs[:, 1] - results[0, :, 1])
        error = gains.std(ddof=1) / np.sqrt(len(gains))
        print_row(
            name,
            choice,
            f"{1000 * seconds:.0f}",
            f"{fitness:.4f}",
            "" if choice == "none" else f"{gains.mean():+.1f} ± {error:.1f}",
            "" if np.isnan(reassigned) else f"{reassigned:.2f}",
            *(f"{each:.1f}" for each in (diversity, niches, optima)),
        )


def main() -> None:
    parser = parser_of(__doc__)
    parser.set_defaults(seeds=20)
    options = parser.parse_args()
    if options.seeds < 2:
        parser.error("a standard error needs at least 2 seeds")
    maps = list(cases(options))
    columns = (
        "CPU ms",
        "Fitness",
        "Over none, x 1000",
        "Reassigned",
        "Diversity",
        "Niches",
        "Optima",
    )
    print_header("Niching at equal time", "Run", "Niching", *columns)
    for engine, largest in LARGEST_MAP.items():
        suited = [case for case in maps if len(case.graph) <= largest]
        for mode in MODES if suited else ():
            results = [compare(case, engine, mode, options.seeds) for case in suited]
            print_rows(f"{engine}, {mode}", list(MODES[mode]), np.mean(results, axis=0))


if __name__ == "__main__":
    main()
