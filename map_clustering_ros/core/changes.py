"""What a clusterer has handed out, and what has come to differ from that since."""

from array import array
from dataclasses import dataclass, field

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.events import Event, EventLog
from map_clustering_ros.core.graph.map_graph import Edits, MapGraph
from map_clustering_ros.core.graph.validation import LandmarkId


@dataclass(frozen=True)
class Change:
    """What differs since the last change that was handed out. It is false if nothing does."""

    assignment: dict[LandmarkId, int]  # New and reassigned landmarks only.
    removed: list[LandmarkId]
    moved: list[LandmarkId]  # Known before, and now at another position.
    events: list[Event] = field(default_factory=list)
    # For those who keep a copy: the slots and the routes whose exported state may differ.
    slots: set[int] = field(default_factory=set, repr=False, compare=False)
    routes: set[int] = field(default_factory=set, repr=False, compare=False)

    def __bool__(self) -> bool:
        return bool(self.assignment or self.removed or self.moved)


class Changes:
    def __init__(self, graph: MapGraph, reported: Array) -> None:
        self._graph = graph
        self._reported = array("q", reported.astype(np.int64).tobytes())  # Each slot's cluster id.
        self._events = EventLog(reported)
        self._reset()

    def _reset(self) -> None:
        self._cluster_ids: dict[int, int] = {}
        self._removed: dict[LandmarkId, None] = {}
        self._moved: set[int] = set()
        self._routes: set[int] = set()

    def note_edits(self, edits: Edits) -> None:
        present, reported = self._graph.arrays.present, self._reported
        reported.extend([NONE] * (len(self._graph.ids) - len(reported)))
        self._moved |= edits.moved
        self._routes |= edits.routes
        for slot in edits.reshaped:
            if not present[slot]:
                self._cluster_ids[slot] = NONE
                if reported[slot] != NONE:
                    self._events.note((reported[slot], NONE))
                    reported[slot] = NONE
                    self._removed[self._graph.ids[slot]] = None

    def note_cluster_ids(self, slots: Array, cluster_ids: Array) -> None:
        self._cluster_ids.update(zip(slots.tolist(), cluster_ids.tolist(), strict=True))

    def take(self) -> Change:
        ids, reported = self._graph.ids, self._reported
        moved = [ids[slot] for slot in sorted(self._moved) if reported[slot] != NONE]
        removed = [landmark for landmark in self._removed if landmark not in self._graph]
        assignment: dict[LandmarkId, int] = {}
        for slot, cluster in self._cluster_ids.items():
            if cluster != reported[slot]:
                self._events.note((reported[slot], cluster))
                assignment[ids[slot]] = reported[slot] = cluster
        slots = self._moved.union(self._cluster_ids)
        change = Change(assignment, removed, moved, self._events.take(), slots, self._routes)
        self._reset()
        return change
