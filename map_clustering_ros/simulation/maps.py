"""Generated maps for the demo, the tests and the benchmarks."""

import math

import numpy as np

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.graph.map_graph import MapGraph


def mesh(columns: int, rows: int, spacing: float = 1.0) -> MapGraph:
    """A square mesh, numbered row by row."""
    points, routes = _lattice(columns, rows)
    return MapGraph.from_arrays(range(len(points)), points * spacing, routes)


def town(landmarks: int = 1500, seed: int = 0) -> MapGraph:
    """Winding streets with dense centres and gaps, numbered as a robot would discover them."""
    rng = np.random.default_rng(seed)
    side = math.ceil(math.sqrt(1.5 * landmarks)) + 2
    points, routes = _lattice(side, side)
    x, y = (points[:, :2] - side / 2).T
    phases = rng.uniform(0, 2 * math.pi, 4)
    is_built = (
        np.sin(x / 3.1 + phases[0]) * np.sin(y / 3.7 + phases[1]) < 0.72
    )  # The rest is parks.
    is_built &= np.hypot(x, y) < side * (0.5 + 0.05 * np.sin(3 * np.arctan2(y, x) + phases[2]))
    routes = routes[is_built[routes].all(axis=1) & (rng.random(len(routes)) < 0.87)]

    points[:, 0] = x - 3.4 * np.sin(x / 7) + 1.3 * np.sin(y / 6 + phases[2])
    points[:, 1] = y - 3.4 * np.sin(y / 7) + 1.3 * np.sin(x / 5 + phases[3])
    points[:, :2] += rng.normal(0, 0.06, (len(points), 2))
    order = _explore(points, routes, landmarks)
    numbers = np.full(len(points), -1)
    numbers[order] = np.arange(len(order))
    routes = numbers[routes]
    return MapGraph.from_arrays(
        range(len(order)), 50 * points[order], routes[routes.min(axis=1) >= 0]
    )


def _lattice(columns: int, rows: int) -> tuple[Array, Array]:
    index = np.arange(columns * rows).reshape(rows, columns)
    starts = np.concatenate((index[:, :-1].ravel(), index[:-1].ravel()))
    ends = np.concatenate((index[:, 1:].ravel(), index[1:].ravel()))
    y, x = np.divmod(index.ravel(), columns)
    return np.column_stack((x, y, 0 * x)).astype(float), np.column_stack((starts, ends))


def _explore(points: Array, routes: Array, count: int) -> list[int]:
    """A depth-first walk of `count` points that keeps as near to the middle as it can."""
    neighbours: list[list[int]] = [[] for _ in points]
    for start, end in routes.tolist():
        neighbours[start].append(end)
        neighbours[end].append(start)
    distances = np.linalg.norm(points, axis=1)
    distance = distances.tolist()
    # A well-connected start is no island.
    stack = [min(range(len(points)), key=lambda point: (-len(neighbours[point]), distance[point]))]
    seen: dict[int, None] = {}
    while stack and len(seen) < count:
        point = stack.pop()
        if point not in seen:
            seen[point] = None
            stack += sorted(neighbours[point], key=distance.__getitem__, reverse=True)
    return list(seen)
