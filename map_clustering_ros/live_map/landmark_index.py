"""Finding the landmark at a point."""

from functools import cached_property

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array, enlarged
from map_clustering_ros.core.graph.map_graph import MapGraph
from map_clustering_ros.core.graph.spatial_hash import SpatialHash


class LandmarkIndex:
    def __init__(self, graph: MapGraph, reach: float, later: Array) -> None:
        """The landmarks with the ids in `later` are not the first on their spots."""
        self._graph, self._reach, self._later = graph, reach, later
        self.ids = np.array(graph.ids, np.int32)  # By slot.
        self.twins: set[int] = set()  # Slots that were not the first on their spots.

    @property
    def is_used(self) -> bool:
        """A map that names its routes by id never needs it."""
        return "_cells" in vars(self)

    @cached_property
    def _cells(self) -> SpatialHash:
        self._cells, slots = SpatialHash(self._reach), self._graph.present_slots()
        self.place(slots[np.argsort(np.isin(self.ids[slots], self._later), kind="stable")])
        return self._cells

    def name(self, slot: int, landmark: int) -> None:
        if slot >= len(self.ids):
            self.ids = enlarged(self.ids, len(self._graph.arrays.present))
        self.ids[slot] = landmark

    def place(self, slots: Array) -> Array:
        """Note landmarks that came or moved, and return those that are twins."""
        positions = self._graph.arrays.position[slots]
        self._cells.reserve(len(self._graph.arrays.present))
        self._cells.add(slots, positions)
        twins = slots[self.nearest(positions)[0] != slots]
        self.twins.update(twins.tolist())
        return twins

    def remove(self, slots: Array) -> None:
        self._cells.remove(slots)
        self.twins.difference_update(slots.tolist())

    def nearest(self, points: Array) -> tuple[Array, Array]:
        """For each point the slot within reach and its distance, or NONE and infinity."""
        points = np.ascontiguousarray(points).reshape(-1, 3)
        return self._cells.nearest(self._graph.arrays.position, points, self._reach)

    def leaders(self, twins: Array) -> dict[int, int]:
        """By the id of each that still is a twin, the id of the first on its spot."""
        firsts = self.nearest(self._graph.arrays.position[twins])[0]
        is_twin = (firsts != twins) & (firsts != NONE)
        self.twins.difference_update(twins[~is_twin].tolist())
        ids = self.ids[twins[is_twin]].tolist(), self.ids[firsts[is_twin]].tolist()
        return dict(zip(*ids, strict=True))
