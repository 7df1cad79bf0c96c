"""Finding things by their position, at constant cost."""

import math
from collections.abc import Hashable, Iterator
from itertools import product
from typing import Generic, TypeVar

from map_clustering_ros.core.graph.validation import Position

Item = TypeVar("Item", bound=Hashable)


class Grid(Generic[Item]):
    """Items at positions. Any number on one spot cost a search no more than one does."""

    def __init__(self, reach: float) -> None:
        self.reach = reach
        self.spots: dict[Position, dict[Item, None]] = {}  # The items in the order they came.
        self._cell_size = max(3.0 * reach, 1e-6)
        self._cells: dict[tuple[int, ...], set[Position]] = {}

    def add(self, item: Item, position: Position) -> None:
        if position not in self.spots:
            self.spots[position] = {}
            self._cells.setdefault(self._cell(position, 0.0), set()).add(position)
        self.spots[position][item] = None

    def remove(self, item: Item, position: Position) -> None:
        del self.spots[position][item]
        if not self.spots[position]:
            del self.spots[position]
            cell = self._cell(position, 0.0)
            self._cells[cell].remove(position)
            if not self._cells[cell]:
                del self._cells[cell]

    def near(self, position: Position) -> Iterator[tuple[float, Position]]:
        """The occupied spots within `reach`, each after its distance."""
        low, high = self._cell(position, -self.reach), self._cell(position, self.reach)
        for cell in (low,) if low == high else product(*map(set, zip(low, high, strict=True))):
            for spot in self._cells.get(cell, ()):
                if (distance := math.dist(spot, position)) <= self.reach:
                    yield distance, spot

    def _cell(self, position: Position, shift: float) -> tuple[int, int, int]:
        # Half a cell is added so that the plane z = 0 runs through the middle of one.
        size, shift = self._cell_size, shift + self._cell_size / 2
        x, y, z = position
        return int((x + shift) // size), int((y + shift) // size), int((z + shift) // size)
