"""The planner: an overlay that is kept in step with a map and its clusters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array, enlarged
from map_clustering_ros.core.base.errors import NoPathError
from map_clustering_ros.core.graph.map_graph import MapGraph
from map_clustering_ros.core.graph.validation import LandmarkId
from map_clustering_ros.core.planning import overlay as parts
from map_clustering_ros.core.planning.overlay import LEVELS, READY, STALE, Overlay
from map_clustering_ros.core.planning.tables import assign, cheapest_path

_OFF_THE_MAP = np.zeros((), parts.NODE)
_OFF_THE_MAP["cell"] = NONE
_ORPHAN = np.zeros((), parts.CELL)
_ORPHAN["parent"] = NONE


@dataclass(frozen=True)
class Plan:
    """The cheapest path."""

    landmarks: list[LandmarkId]  # From the start to the goal.
    cost: float
    clusters: list[int]  # In the order of crossing. One that the path comes back to is there twice.
    settled: int = field(compare=False)  # Landmarks that the search had to look at.


class Planner:
    def __init__(self, graph: MapGraph) -> None:
        self._graph = graph
        self.overlay = Overlay(
            np.empty(0, parts.NODE),
            np.empty((0, LEVELS), np.int32),
            np.empty(0, parts.ENTRY),
            np.empty(0, parts.CELL),
            np.empty((0, 2), np.int64),
            np.empty(1 << 16),
            np.zeros(1, parts.COUNTS),
        )
        self.overlay.counts["cost_per_metre"] = 1e100
        self._cells: dict[tuple[int, int], int] = {}  # By level and cluster id.
        self._parents: Sequence[Mapping[int, int]] = ()
        self._cluster_ids = self._path = np.empty(0, np.int64)
        self._hops = np.empty((0, 3), np.int64)

    def follow(self, slots: Array, cluster_ids: Array) -> None:
        """Note the cluster of each slot where a landmark, its routes or its cluster changed."""
        self._keep_up_with_graph()
        self._cluster_ids[slots] = cluster_ids
        ids, rows = np.unique(cluster_ids, return_inverse=True)
        cells = np.array([self._cell(0, cluster) for cluster in ids.tolist()], np.int64)
        assign(self._graph.arrays, self.overlay, slots, cells[rows])

    def follow_levels(self, parents: Sequence[Mapping[int, int]]) -> None:
        """Note each cluster's parent. Plans are exact, only slower, while these are out of date."""
        if parents is self._parents:
            return
        for level in range(min(max(len(parents), len(self._parents)), LEVELS - 1)):
            new, old = (
                each[level] if level < len(each) else {} for each in (parents, self._parents)
            )
            for cluster in {cluster for cluster, _ in new.items() ^ old.items()}:
                cell, parent = (
                    self._cell(level, cluster),
                    self._cell(level + 1, new.get(cluster, NONE)),
                )
                cells = self.overlay.cells
                for ancestor in (cells["parent"][cell], parent):
                    while ancestor != NONE:
                        cells["state"][ancestor], ancestor = STALE, cells["parent"][ancestor]
                cells["parent"][cell] = parent
        self._parents = parents

    def plan(self, start: LandmarkId, goal: LandmarkId) -> Plan:
        graph = self._graph
        self._keep_up_with_graph()
        ends = graph.slot_of(start), graph.slot_of(goal)
        size, cost, settled, lacking = cheapest_path(
            graph.arrays, self.overlay, *ends, self._path, self._hops
        )
        if lacking:
            self._make_room(lacking)
        if size == 0:
            raise NoPathError(f"no path leads from landmark {start!r} to landmark {goal!r}")
        path, ids = self._path[:size], graph.ids
        crossed = self._cluster_ids[path]
        clusters = [int(crossed[0]), *crossed[1:][crossed[1:] != crossed[:-1]].tolist()]
        return Plan([ids[slot] for slot in path.tolist()], cost, clusters, settled)

    @property
    def is_cluttered(self) -> bool:
        """Whether most cells belong to clusters that are long gone."""
        return len(self._cells) > 2 * len(self._graph.ids) + 1000

    def _cell(self, level: int, cluster: int) -> int:
        if cluster == NONE:
            return NONE
        cell = self._cells.setdefault((level, cluster), len(self._cells))
        if cell == len(self.overlay.cells):
            cells = enlarged(self.overlay.cells, 2 * cell + 64, _ORPHAN)
            self.overlay = self.overlay._replace(
                cells=cells, wanted=np.empty((len(cells), 2), np.int64)
            )
        self.overlay.cells["level"][cell] = level
        return cell

    def _keep_up_with_graph(self) -> None:
        slots, overlay = len(self._graph.arrays.present), self.overlay
        if slots > len(overlay.nodes):
            self.overlay = overlay._replace(
                nodes=enlarged(overlay.nodes, slots, _OFF_THE_MAP),
                rows=enlarged(overlay.rows, slots),
                heap=np.empty(slots + 1, parts.ENTRY),
            )
            self._cluster_ids = enlarged(self._cluster_ids, slots)
            self._path = np.empty(slots, np.int64)
            self._hops = np.zeros(((LEVELS + 1) * slots, 3), np.int64)

    def _make_room(self, lacking: int) -> None:
        """Move the tables that are in use to an array with room to spare."""
        cells = self.overlay.cells
        ready = np.flatnonzero(cells["state"] == READY)
        sizes = cells["borders"][ready].astype(np.int64) * (cells["borders"][ready] + 1)
        starts, used = sizes.cumsum() - sizes, int(sizes.sum())
        kept = self.overlay.tables[np.arange(used) + (cells["start"][ready] - starts).repeat(sizes)]
        cells["start"][ready], self.overlay.counts["tables_used"] = starts, used
        self.overlay = self.overlay._replace(tables=enlarged(kept, 3 * (used + lacking)))
