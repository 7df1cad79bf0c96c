"""The live clusterer: a map that is edited, and clusters that follow it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.base.progress import with_progress_bar
from map_clustering_ros.core.changes import Change, Changes
from map_clustering_ros.core.genetic.engines import ENGINES
from map_clustering_ros.core.graph.layout import Clusters, Layout, Parents
from map_clustering_ros.core.graph.map_graph import MapGraph
from map_clustering_ros.core.graph.networkx import own_map
from map_clustering_ros.core.graph.validation import LandmarkId
from map_clustering_ros.core.hierarchy import Hierarchy
from map_clustering_ros.core.online import OnlineSearch
from map_clustering_ros.core.planning.planner import Plan, Planner
from map_clustering_ros.core.results import Clustering
from map_clustering_ros.core.search.fitness import Fitness
from map_clustering_ros.core.settings import Settings

if TYPE_CHECKING:
    import networkx as nx


class MapClusterer:
    """Keeps a map divided into connected, compact clusters of even size and density.

    Edit the map, then call `update`. Keywords are the fields of `Settings`. Use it from one
    thread at a time; it releases the GIL while it searches.
    """

    def __init__(self, graph: "MapGraph | nx.Graph | None" = None, **settings: Any) -> None:
        chosen = Settings().changed(**settings)
        self.graph = MapGraph() if graph is None else own_map(graph)
        self.graph.take_edits()
        self.graph.touch(self.graph.present_slots().tolist())
        self._search = OnlineSearch(self.graph, chosen)
        self.state = self._search.state
        self.edit_count = 0  # Batches of edits so far.
        self.hierarchy = Hierarchy()
        self._changes = Changes(self.graph)
        self._planner: Planner | None = None
        self._unplanned: set[int] = set()  # Slots that changed since the planner last looked.
        self._edits_since_levels = 0

    @property
    def settings(self) -> Settings:
        return self.state.settings

    def add_landmark(self, landmark: LandmarkId, position: Sequence[float] | Array) -> None:
        """Add a landmark at a 2D or 3D position in metres, or move a known one."""
        self.graph.add_landmark(landmark, position)

    def remove_landmark(self, landmark: LandmarkId) -> None:
        """Take a landmark off the map, if it is there. Its routes wait for it to come back."""
        self.graph.remove_landmark(landmark)

    def add_route(
        self, start: LandmarkId, end: LandmarkId, one_way: bool = False, cost: float | None = None
    ) -> None:
        """Open a route at `cost`, by default its length. It waits for an end that is not known."""
        self.graph.add_route(start, end, one_way, cost)

    def remove_route(self, start: LandmarkId, end: LandmarkId, one_way: bool = False) -> None:
        """Remove a route if it is there, or with `one_way` only its direction from `start`."""
        self.graph.remove_route(start, end, one_way)

    def update(self) -> Change:
        """Cluster the edits since the last call, and return what that changed."""
        self._settle()
        return self._changes.take(self.state.cluster_ids)

    def recluster(self, effort: str | None = None, progress: bool = False) -> Change:
        """Search the whole map. This never lowers the fitness, and ignores `stability`."""
        for _ in with_progress_bar(self.reclustering(effort), progress):
            pass
        return self.update()

    def reclustering(self, effort: str | None = None) -> Iterator[float]:
        """`recluster` in slices of milliseconds, yielding the share that is done.

        Edit and `update` between them as usual, and call `update` once more at the end.
        """
        effort = self.settings.changed(effort=effort or self.settings.effort).effort
        return self._slices(effort)

    def _slices(self, effort: str) -> Iterator[float]:
        self._follow_edits()
        for done in self._search.search_whole_map(effort):
            yield done
            self._follow_edits()

    def clustering(self) -> Clustering:
        """The map and its clusters as they are now, unaffected by later calls."""
        self._settle()
        result = Clustering.of(self.state, self.graph.copy())
        return replace(result, known_parents=self.follow_levels(result.layout, result.clusters))

    def plan(self, start: LandmarkId, goal: LandmarkId) -> Plan:
        """The cheapest path. Raises `NoPathError`, or `MapError` for an unknown landmark."""
        self._settle()
        state = self.state
        if self._planner is None or self._planner.is_cluttered:
            self._planner, slots = Planner(self.graph), self.graph.present_slots()
            self._planner.follow(slots, state.cluster_ids[slots])
        elif self._unplanned:
            slots = np.fromiter(self._unplanned, np.int64)
            self._planner.follow(slots, state.cluster_ids[slots])
        self._unplanned.clear()
        if self._edits_since_levels > 200 + len(self.graph) // 20:
            self.follow_levels(state.layout(), state.clusters())
        self._planner.follow_levels(self.hierarchy.parents)
        return self._planner.plan(start, goal)

    def follow_levels(self, layout: Layout, clusters: Clusters) -> Parents:
        """Bring the upper levels up to date with the lowest, given as it is now."""
        self._edits_since_levels = 0
        return self.hierarchy.follow(layout, clusters, self.settings)

    def fitness(self) -> Fitness:
        self._follow_edits()
        return self.state.fitness()

    def cluster_of(self, landmark: LandmarkId) -> int:
        slot = self.graph.slot_of(landmark)
        self._settle()
        return int(self.state.cluster_ids[slot])

    def configure(self, **settings: Any) -> None:
        """Change settings. The next `update` reports what that reassigns."""
        chosen = self.settings.changed(**settings)
        if chosen != self.settings:
            self._follow_edits()
            self._search.configure(chosen)

    def adopt(self, assignment: Mapping[Any, int], genes: Mapping[Any, Array]) -> None:
        """Carry on from an earlier clusterer's ids and population, before the first `update`."""
        graph, slots = self.graph, self.graph.present_slots()
        if len(slots):
            cluster_ids = np.array([assignment[landmark] for landmark in graph])
            graph.take_edits()
            self.state.resume(slots, cluster_ids)
            self._edits_since_levels = len(slots)
            self._changes.reported = self.state.cluster_ids.copy()
        for landmark, row in genes.items():
            if landmark in graph and row.shape == self.state.genes.shape[1:]:
                self.state.genes[graph.slots[landmark]] = row

    def _settle(self) -> None:
        """Follow the edits, and give each cluster its id."""
        self._follow_edits()
        renamed = self.state.publish()
        self._changes.note_renamed(renamed)
        if self._planner:
            self._unplanned.update(renamed.tolist())

    def _follow_edits(self) -> None:
        """Restore the guarantees where the map changed, and search again around there."""
        edits = self.graph.take_edits()
        if not any(edits):
            return
        self.edit_count += 1
        self._edits_since_levels += len(edits.reshaped)
        self._changes.note_edits(edits)
        if self._planner:
            self._unplanned.update(*edits)
        self._search.follow(edits)


def warm_up() -> None:
    """Load or compile all that a live clusterer uses, so that no later call waits for it."""
    for engine in ENGINES:
        live = MapClusterer(engine=engine)
        live.add_landmark(0, (0.0, 0.0))
        live.adopt({0: 0}, {})
        live.add_landmark(1, (1.0, 0.0))
        live.plan(0, 0)
        live.remove_landmark(0)
        live.fitness()
