"""Cluster finished maps at each effort, beside METIS, KaHIP, Ward and others."""

import multiprocessing
import resource
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from peers import (
    Case,
    Target,
    annealing,
    cases,
    kahip_eco,
    mended,
    metis,
    parser_of,
    print_header,
    print_row,
    print_targets,
    timed,
    ward,
)
from shapes import dense

from map_clustering_ros import PLANNING_WEIGHTS, cluster
from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.metrics import Metrics, metrics_of
from map_clustering_ros.simulation.maps import mesh, town

EFFORTS = ("quick", "normal", "thorough")
METHODS = ("METIS", "KaHIP eco", "Ward", "annealing", "classic", *EFFORTS, "planning preset")
LARGE = 50_000  # From here up there is one seed, and the classic engine is left out.


def ours(case: Case, seed: int, **settings: object) -> Array:
    result = cluster(case.graph, cluster_size=case.cluster_size, seed=seed, **settings)
    return np.fromiter(result.assignment.values(), int)


class Outcome:
    """One method on one map, averaged over seeds. A peer's fitness is taken once it is mended."""

    def __init__(self, case: Case, method: Callable[[int], Array], seeds: int) -> None:
        seconds, self.labels = [], []
        for seed in range(seeds):
            start = time.perf_counter()
            self.labels.append(method(seed))
            seconds.append(time.perf_counter() - start)
        self.seconds = float(np.median(seconds))
        self.fitness = float(np.mean([case.fitness(mended(case, each)) for each in self.labels]))
        self.figures: Metrics = metrics_of(case.layout(self.labels[0]))


def measure(case: Case, seeds: int) -> dict[str, Outcome]:
    seeds = seeds if len(case.graph) < LARGE else 1
    labels, seconds = metis(case)
    outcomes = {
        "METIS": Outcome(case, lambda _: labels, 1),
        "KaHIP eco": Outcome(case, lambda _: kahip_eco(case), 1),
        "Ward": Outcome(case, lambda _: ward(case), 1),
        "annealing": Outcome(case, partial(annealing, case), seeds),
        **{each: Outcome(case, partial(ours, case, effort=each), seeds) for each in EFFORTS},
        "planning preset": Outcome(
            case, partial(ours, case, effort="thorough", weights=PLANNING_WEIGHTS), 1
        ),
    }
    outcomes["METIS"].seconds = seconds
    outcomes["quick"].seconds = timed(partial(ours, case, 0, effort="quick"), 5)
    if len(case.graph) < LARGE:
        outcomes["classic"] = Outcome(case, partial(ours, case, engine="classic"), seeds)
    return outcomes


def effort_targets(results: list[tuple[Case, dict[str, Outcome]]]) -> list[Target]:
    leads = {each: [case.lead(by[each].fitness) for case, by in results] for each in EFFORTS}
    large = [by for case, by in results if len(case.graph) >= 1000]
    quick, thorough = ([by[e].seconds / by["METIS"].seconds for by in large] for e in EFFORTS[::2])
    normal = [by["normal"].seconds / max(5 * by["METIS"].seconds, 0.05) for _, by in results]
    preset = [(by["planning preset"].figures, by["METIS"].figures) for _, by in results]
    return [
        ("quick: least lead", np.min(leads["quick"]), 0, True),
        ("quick: worst time over METIS's", max(quick, default=np.nan), 0.5, False),
        ("normal: least lead", np.min(leads["normal"]), 0.5, True),
        ("normal: mean lead", np.mean(leads["normal"]), 0.8, True),
        ("normal: worst time over its allowance", max(normal), 1, False),
        ("thorough: least lead", np.min(leads["thorough"]), 1, True),
        ("thorough: worst time over METIS's", max(thorough, default=np.nan), 200, False),
        (
            "planning preset: cut routes over METIS's",
            np.mean([a.cut_routes / b.cut_routes for a, b in preset]),
            1,
            False,
        ),
        (
            "planning preset: distance over METIS's",
            np.mean([a.rms_distance / b.rms_distance for a, b in preset]),
            0.92,
            False,
        ),
    ]


def print_neutral_figures(results: list[tuple[Case, dict[str, Outcome]]]) -> None:
    rows = defaultdict(list)
    for _, by in results:
        for method, outcome in by.items():
            own, peer = outcome.figures, by["METIS"].figures
            ratios = own.cut_routes / peer.cut_routes, own.rms_distance / peer.rms_distance
            rows[method].append(
                (
                    *ratios,
                    own.size_spread,
                    len(own.disconnected),
                    outcome.seconds / by["METIS"].seconds,
                )
            )
    columns = "Cut routes", "Distance to centre", "Spread of sizes", "Disconnected", "Time"
    print_header("Neutral figures: means over the maps, METIS being 1", "Method", *columns)
    for method in METHODS:
        cut, distance, spread, _, seconds = np.mean(rows[method] or [[np.nan] * 5], axis=0)
        broken = sum(row[3] for row in rows[method])
        print_row(
            method, f"{cut:.2f}", f"{distance:.2f}", f"{spread:.0%}", broken, f"{seconds:,.1f}"
        )


def quick_run(side: int) -> tuple[float, float]:
    """Seconds, and the process's peak in gigabytes, the map included."""
    cluster(town(200), effort="quick")
    graph = mesh(side, side)
    graph.arrays.position[:, :2] += np.random.default_rng(0).normal(0, 0.15, (len(graph), 2))
    seconds = timed(lambda: cluster(graph, effort="quick").assignment)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def scale_targets() -> list[Target]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as fresh:
        (small, _), (large, gigabytes) = fresh.map(quick_run, (316, 1000))
    return [
        ("quick: time at 1,000,000 over 100,000", large / small, 13, False),
        ("quick: gigabytes at 1,000,000", gigabytes, 1.1, False),
    ]


def dense_target() -> Target:
    case = Case("dense 3D", dense(10_000))
    seconds = timed(partial(ours, case, 0, effort="quick"))
    return "quick: time over METIS's on a dense 3D graph", seconds / metis(case)[1], 0.5, False


def main() -> None:
    options = parser_of(__doc__).parse_args()
    scale = [] if options.only else [*scale_targets(), dense_target()]
    measure(Case("warm-up", town(60)), 1)
    print_header("Whole map: fitness, and for each effort its milliseconds", "Map", *METHODS[:-1])
    results = []
    for case in cases(options):
        results.append((case, by := measure(case, options.seeds)))
        cells = {each: f"{outcome.fitness:.4f}" for each, outcome in by.items()}
        for each in ("METIS", *EFFORTS):
            cells[each] += f" ({1000 * by[each].seconds:,.{int(by[each].seconds < 0.1)}f})"
        print_row(case.name, *(cells.get(each, "not run") for each in METHODS[:-1]))
    print_neutral_figures(results)
    print_targets("Whole-map targets", effort_targets(results) + scale)


if __name__ == "__main__":
    main()
