"""Which landmark a point belongs to, on a map that changes."""

import math
import reprlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.graph.map_graph import Edits, MapGraph
from map_clustering_ros.core.graph.validation import checked_position

_LEAST_REACH, _REACH_IN_SPACINGS = 2.0, 3.0
_MOST_EDITED = 1000  # Beside a tree, so many take as long to look through as it does to ask.


def is_outside(distance: float, spacing: float) -> bool:
    """For a point at this distance from its nearest landmark, which has this spacing."""
    return distance > max(_LEAST_REACH, _REACH_IN_SPACINGS * spacing)


class Locator:
    """A k-d tree, and beside it the landmarks that were edited since. It is built on first use."""

    def __init__(self, graph: MapGraph) -> None:
        self._graph = graph
        self._trees: dict[int, tuple[Any, Array]] = {}  # By dimensions, with the slots of its rows.
        self._edited: set[int] = set()
        self._listed = np.empty(_MOST_EDITED, np.int64)  # The same slots.

    def note(self, edits: Edits) -> None:
        if not self._trees:
            return
        new, count = (edits.reshaped | edits.moved) - self._edited, len(self._edited)
        if count + len(new) > _MOST_EDITED:
            self._trees, self._edited = {}, set()
        else:
            self._listed[count : count + len(new)] = [*new]
            self._edited |= new

    def slot_at(self, point: Sequence[float] | Array) -> int:
        """That of the nearest landmark, or NONE outside the map."""
        try:
            at = checked_position(None, point)[: len(point)]
        except MapError:
            raise MapError(f"a point is 2 or 3 finite numbers, not {reprlib.repr(point)}") from None
        distance, slot = min(self._nearest_in_tree(at), self._nearest_edited(at))
        if slot == NONE or (distance > _LEAST_REACH and is_outside(distance, self._spacing(slot))):
            return NONE
        return slot

    def _nearest_in_tree(self, at: tuple[float, ...]) -> tuple[float, int]:
        if len(at) not in self._trees:
            from scipy.spatial import cKDTree  # Large, and most programs never ask.

            slots = self._graph.present_slots()
            positions = self._graph.arrays.position[slots, : len(at)]
            self._trees[len(at)] = cKDTree(positions, balanced_tree=False), slots
        (tree, slots), wanted = self._trees[len(at)], 4
        while True:
            distances, rows = tree.query(at, wanted)
            for distance, row in zip(distances.tolist(), rows.tolist(), strict=True):
                if row == len(slots):
                    return math.inf, NONE
                if (slot := int(slots[row])) not in self._edited:
                    return distance, slot
            wanted *= 8

    def _nearest_edited(self, at: tuple[float, ...]) -> tuple[float, int]:
        slots, arrays = self._listed[: len(self._edited)], self._graph.arrays
        if not len(slots := slots[arrays.present.take(slots)]):
            return math.inf, NONE
        offsets = arrays.position.take(slots, axis=0)[:, : len(at)] - at
        squares = np.einsum("ij,ij->i", offsets, offsets)
        return math.sqrt(squares[row := squares.argmin()]), int(slots[row])

    def _spacing(self, slot: int) -> float:
        position, present, _, arc_end = self._graph.arrays[:4]
        ends = (arc_end[2 * route : 2 * route + 2] for route in self._graph.routes_at(slot))
        lengths = [math.dist(*position[each].tolist()) for each in ends if present[each].all()]
        return sum(lengths) / max(len(lengths), 1)
