"""Finding the rows of an array of positions by where they are, many at a time."""

import math
from itertools import product

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.base.compiled import entry, inlined
from map_clustering_ros.core.graph.buckets import Buckets, file_row, first_row, mixed, next_row

_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))
_NO_ROWS = np.empty(0, np.int64)


class SpatialHash:
    """Rows by the cube that they lie in. No question may look further than `reach`."""

    def __init__(self, reach: float) -> None:
        self.reach, self._cell_size = reach, max(4.0 * reach, 1e-6)
        self._cells = Buckets()

    def reserve(self, rows: int) -> None:
        self._cells.reserve(rows)

    def remove(self, rows: Array) -> None:
        self._cells.remove(rows)

    def add(self, rows: Array, points: Array) -> None:
        """Add rows at these points, or move them there."""
        self._cells.add(rows, _cells_of(points, self._cell_size))

    def around(self, points: Array) -> Array:
        """Once each, all rows within reach of any of the points, and some that are further."""
        corners = (points[:, None] + self.reach * _CORNERS).reshape(-1, 3)
        return self._cells.find(np.unique(_cells_of(corners, self._cell_size)))

    def nearest(self, positions: Array, points: Array, reach: float) -> tuple[Array, Array]:
        """The nearest row to each point and its distance, or NONE and infinity.

        Of several rows on one spot it is the one that was added first.
        """
        return _nearest(self._cells.table, self._cell_size, positions, points, reach, _NO_ROWS)

    def nearest_or_add(self, positions: Array, rows: Array, reach: float) -> Array:
        """For each row in turn the nearest other. One that has none is added, and is its own."""
        return _nearest(
            self._cells.table, self._cell_size, positions, positions[rows], reach, rows
        )[0]


@inlined
def _index(coordinate: float, cell_size: float) -> int:
    # Half a cell is added so that the plane z = 0 runs through the middle of one.
    return math.floor(coordinate / cell_size + 0.5)


@inlined
def _cell(x: float, y: float, z: float, size: float) -> int:
    return mixed(mixed(mixed(0, _index(x, size)), _index(y, size)), _index(z, size))


@entry
def _cells_of(points: Array, cell_size: float) -> Array:
    cells = np.empty(len(points), np.int64)
    for index in range(len(points)):
        cells[index] = _cell(points[index, 0], points[index, 1], points[index, 2], cell_size)
    return cells


@entry
def _nearest(
    table: Array, size: float, positions: Array, points: Array, reach: float, rows_to_add: Array
) -> tuple[Array, Array]:
    rows, distances = np.empty(len(points), np.int64), np.empty(len(points))
    for index in range(len(points)):
        x, y, z = points[index, 0], points[index, 1], points[index, 2]
        nearest, least = NONE, math.inf
        for i in range(_index(x - reach, size), _index(x + reach, size) + 1):
            for j in range(_index(y - reach, size), _index(y + reach, size) + 1):
                for k in range(_index(z - reach, size), _index(z + reach, size) + 1):
                    row = first = first_row(table, mixed(mixed(mixed(0, i), j), k))
                    while row != NONE and least > 0:
                        dx, dy, dz = (
                            positions[row, 0] - x,
                            positions[row, 1] - y,
                            positions[row, 2] - z,
                        )
                        distance = math.sqrt(dx * dx + dy * dy + dz * dz)
                        if distance <= reach and distance < least:
                            nearest, least = row, distance
                        row = next_row(table, row, first)
        if nearest == NONE and index < len(rows_to_add):
            nearest = rows_to_add[index]
            file_row(table, nearest, _cell(x, y, z, size))
        rows[index], distances[index] = nearest, least
    return rows, distances
