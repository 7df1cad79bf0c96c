"""Time each kind of edit on awkward maps and settings, at two sizes ten times apart."""

import argparse
import math
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
from peers import print_header, print_row, timed
from scipy.spatial import cKDTree

from map_clustering_ros import MapClusterer, MapGraph, NoPathError, cluster
from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.simulation.maps import town

RNG = np.random.default_rng(0)


def hung(positions: Array, parents: Array) -> MapGraph:
    """Landmarks that each have a route to an earlier one, or to themselves for none."""
    ends = np.column_stack((np.arange(len(positions)), parents))
    return MapGraph.from_arrays(range(len(positions)), positions, ends)


def corridor(size: int) -> MapGraph:
    steps = np.arange(size)
    return hung(np.column_stack((steps, np.sin(steps / 9), 0 * steps)), np.maximum(steps - 1, 0))


def tree(size: int) -> MapGraph:
    parents, positions = np.maximum(np.arange(size) - 1, 0) // 2, RNG.normal(size=(size, 3))
    for child in range(1, size):
        positions[child] += positions[parents[child]]
    return hung(positions, parents)


def hub(size: int) -> MapGraph:
    return hung(RNG.normal(size=(size, 3)), np.zeros(size, int))


def islands(size: int) -> MapGraph:
    steps = np.arange(size)
    return hung(np.column_stack((steps % 500, steps // 500, 0 * steps)), steps - (steps % 5 > 0))


def dense(size: int) -> MapGraph:
    positions = RNG.random((size, 3)) * size ** (1 / 3)
    return MapGraph.from_arrays(
        range(size), positions, cKDTree(positions).query_pairs(1.7, output_type="ndarray")
    )


CASES: dict[str, tuple[Callable[[int], MapGraph], dict]] = {
    "town": (town, {}),
    "corridor": (corridor, {}),
    "tree": (tree, {}),
    "hub": (hub, {}),
    "dense 3D": (dense, {}),
    "islands": (islands, {}),
    "tight max_radius": (town, {"max_radius": 60}),
    "cluster_size 5": (town, {"cluster_size": 5}),
    "cluster_size 500": (town, {"cluster_size": 500}),
    "niching kmeans": (town, {"niching": "kmeans"}),
    "niching supervised": (town, {"niching": "supervised"}),
}


def mean_of(step: Callable[[int], object], landmarks: list[int]) -> float:
    return float(np.mean([timed(partial(step, landmark), 1) for landmark in landmarks]))


def measure(graph: MapGraph, settings: dict) -> list[float]:
    """Seconds for the columns of the table."""
    whole = [
        timed(partial(cluster, graph, effort=each, **settings), 1) for each in ("quick", "normal")
    ]
    live, chosen = MapClusterer(graph, **settings), RNG.permutation(len(graph))[:100].tolist()
    live.update()

    def remove(landmark: int) -> None:
        live.remove_landmark(landmark)
        live.update()

    def arrive(landmark: int) -> None:
        live.add_landmark(landmark, graph.position(landmark))  # Its routes have been waiting.
        live.update()

    def plan(landmark: int) -> None:
        with suppress(NoPathError):
            live.plan(chosen[0], landmark)

    removal, arrival = mean_of(remove, chosen), mean_of(arrive, chosen)
    start = time.perf_counter()
    for landmark in graph:
        x, y, z = graph.position(landmark)
        live.add_landmark(
            landmark, (x * math.cos(1) - y * math.sin(1), x * math.sin(1) + y * math.cos(1), z)
        )
    live.update()
    closure = time.perf_counter() - start
    return [*whole, closure, timed(live.clustering, 1), arrival, removal, mean_of(plan, chosen)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=10_000, help="the smaller of the two")
    parser.add_argument("--only", nargs="*", choices=CASES, default=list(CASES))
    options = parser.parse_args()
    measure(town(2000), {})
    title = f"Milliseconds at {options.size:,} / {10 * options.size:,} landmarks"
    print_header(
        title, "Map", "quick", "normal", "Loop closure", "Levels", "Arrival", "Removal", "Plan"
    )
    for name in options.only:
        make, settings = CASES[name]
        both = (
            1000 * np.array(measure(make(size), settings))
            for size in (options.size, 10 * options.size)
        )
        pairs = zip(*both, strict=True)
        print_row(
            name,
            *(" / ".join(f"{each:,.{2 * int(each < 10)}f}" for each in pair) for pair in pairs),
        )


if __name__ == "__main__":
    main()
