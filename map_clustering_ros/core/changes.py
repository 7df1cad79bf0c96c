"""What a clusterer has handed out, and what has come to differ from that since."""

from dataclasses import dataclass

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array, enlarged
from map_clustering_ros.core.graph.map_graph import Edits, MapGraph
from map_clustering_ros.core.graph.validation import LandmarkId


@dataclass(frozen=True)
class Change:
    """What differs since the last change that was handed out. It is false if nothing does."""

    assignment: dict[LandmarkId, int]  # New and reassigned landmarks only.
    removed: list[LandmarkId]
    moved: list[LandmarkId]  # Known before, and now at another position.

    def __bool__(self) -> bool:
        return bool(self.assignment or self.removed or self.moved)


class Changes:
    def __init__(self, graph: MapGraph) -> None:
        self._graph = graph
        self.reported = np.empty(0, np.int64)  # Each slot's cluster id.
        self._renamed: list[Array] = []
        self._removed: dict[LandmarkId, None] = {}
        self._moved: set[int] = set()

    def note_edits(self, edits: Edits) -> None:
        present = self._graph.arrays.present
        if len(self.reported) < len(present):
            self.reported = enlarged(self.reported, len(present), NONE)
        self._moved |= edits.moved
        for slot in edits.reshaped:
            if not present[slot] and self.reported[slot] != NONE:
                self.reported[slot] = NONE
                self._removed[self._graph.ids[slot]] = None

    def note_renamed(self, slots: Array) -> None:
        if len(slots):
            self._renamed.append(slots)

    def take(self, cluster_ids: Array) -> Change:
        ids, reported = self._graph.ids, self.reported
        moved = [ids[slot] for slot in sorted(self._moved) if reported[slot] != NONE]
        removed = [landmark for landmark in self._removed if landmark not in self._graph]
        assignment: dict[LandmarkId, int] = {}
        for slots in self._renamed:
            slots = slots[cluster_ids[slots] != reported[slots]]
            reported[slots] = changed = cluster_ids[slots]
            landmarks = map(ids.__getitem__, slots.tolist())
            assignment.update(zip(landmarks, changed.tolist(), strict=True))
        self._renamed, self._removed, self._moved = [], {}, set()
        return Change(assignment, removed, moved)
