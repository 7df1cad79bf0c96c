"""A copy of the clustered map that follows its updates, for all that costs the map's size."""

from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array, enlarged
from map_clustering_ros.core.events import Event
from map_clustering_ros.core.graph.layout import Clusters, Layout, Parents
from map_clustering_ros.core.hierarchy import Hierarchy, HierarchyState
from map_clustering_ros.core.results import Level, levels_of
from map_clustering_ros.core.settings import Settings
from map_clustering_ros.formats.state_tables import NO_LANDMARK


class Update(NamedTuple):
    """What one commit changed. Landmarks are rows like `NO_LANDMARK`."""

    revision: int
    frame: str
    settings: Settings
    news: Array  # The landmarks that came, went, moved or were reassigned.
    slots: Array
    landmarks: Array  # For each of `slots`.
    routes: Array  # Their numbers.
    ends: Array  # For each of `routes` two slots, or NONE.
    events: list[Event]
    first_levels: HierarchyState | None = None  # If this is the whole of another map.


class Snapshot(NamedTuple):
    """The whole map at one revision."""

    revision: int
    frame: str
    landmark_ids: Array
    layout: Layout
    clusters: Clusters
    parents: Parents

    def levels(self) -> tuple[Level, ...]:
        return levels_of(self.landmark_ids, self.layout, self.clusters, self.parents)


class Replica:
    def __init__(self) -> None:
        self._hierarchy = Hierarchy(HierarchyState())
        self._landmarks, self._ends = NO_LANDMARK[None][:0], np.empty((0, 2), np.int32)
        self._last: Update | None = None

    @property
    def levels(self) -> HierarchyState:
        """As of the last `snapshot`."""
        return self._hierarchy.state

    def follow(self, update: Update) -> None:
        if (levels := update.first_levels) is not None:
            next_ids = zip_longest(levels.next_ids, self.levels.next_ids, fillvalue=0)
            self._hierarchy = Hierarchy(levels._replace(next_ids=tuple(map(max, next_ids))))
            self._landmarks, self._ends = self._landmarks[:0], self._ends[:0]
        self._landmarks = _with(self._landmarks, update.slots, update.landmarks, NO_LANDMARK)
        self._ends = _with(self._ends, update.routes, update.ends, NONE)
        self._last = update

    def snapshot(self) -> Snapshot:
        assert self._last is not None
        slots = np.flatnonzero(self._landmarks["cluster"] != NONE)
        rows = np.full(len(self._landmarks) + 1, NONE)  # The last is for NONE.
        rows[slots] = np.arange(len(slots))
        landmarks = self._landmarks.take(slots)
        routes = rows.take(np.minimum(self._ends, len(rows) - 1))
        layout = Layout(
            np.ascontiguousarray(landmarks["position"]),
            landmarks["cluster"].astype(np.int64),
            routes.compress((routes[:, 0] != NONE) & (routes[:, 1] != NONE), axis=0),
            rows[landmarks["founder"]] if self._last.settings.place_radius else None,
        )
        clusters = layout.measure()
        parents, _ = self._hierarchy.follow(layout, clusters, self._last.settings)
        revision, frame = self._last[:2]
        return Snapshot(revision, frame, landmarks["id"], layout, clusters, parents)


def _with(array: Array, rows: Array, values: Array, unused: object) -> Array:
    if len(rows) and rows.max() >= len(array):
        array = enlarged(array, max(rows.max() + 1, len(array) * 5 // 4), unused)
    array[rows] = values
    return array
