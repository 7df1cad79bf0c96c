"""The live clusterer: a map that is edited, and clusters that follow it."""

import copy
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.base.progress import with_progress_bar
from map_clustering_ros.core.changes import Change, Changes
from map_clustering_ros.core.cluster_graph import goal_of
from map_clustering_ros.core.genetic.engines import ENGINES
from map_clustering_ros.core.graph.layout import Layout
from map_clustering_ros.core.graph.locator import Locator
from map_clustering_ros.core.graph.map_graph import Edits, MapGraph
from map_clustering_ros.core.graph.networkx import own_map
from map_clustering_ros.core.graph.places import SharedPlaces
from map_clustering_ros.core.graph.validation import LandmarkId
from map_clustering_ros.core.hierarchy import Hierarchy, HierarchyState
from map_clustering_ros.core.online import OnlineSearch
from map_clustering_ros.core.planning.planner import Plan, Planner
from map_clustering_ros.core.results import Clustering
from map_clustering_ros.core.search.fitness import Fitness
from map_clustering_ros.core.search.state import State
from map_clustering_ros.core.settings import Settings
from map_clustering_ros.core.start import begin_with

if TYPE_CHECKING:
    import networkx as nx


class ClustererState(NamedTuple):
    """What a clusterer knows beyond its map. The arrays have a row for each slot."""

    cluster_ids: Array  # NONE where there is no landmark.
    founders: Array  # The slot that founded its place.
    genes: Array
    next_id: int
    levels: HierarchyState


class MapClusterer:
    """Keeps a map divided into connected, compact clusters of even size and density.

    Edit the map, then call `update`. Keywords are the fields of `Settings`. Use it from one
    thread at a time; it releases the GIL while it searches.
    """

    def __init__(
        self,
        graph: "MapGraph | nx.Graph | None" = None,
        start: Mapping[Any, Hashable] | None = None,
        **settings: Any,
    ) -> None:
        """`start` gives landmarks of `graph` the clusters to begin with."""
        chosen = Settings().changed(**settings)
        self.graph = MapGraph() if graph is None else own_map(graph)
        self.graph.take_edits()
        self._search = OnlineSearch(self.graph, chosen)
        self._changes = Changes(self.graph, np.empty(0))
        if start is None:
            self.graph.touch(self.graph.present_slots().tolist())
        else:
            begin_with(self._search, start)
            self._changes.note_edits(Edits.none())
            slots = self.graph.present_slots()
            self._changes.note_cluster_ids(slots, self._search.cluster_ids(slots))
        self._locator = Locator(self.graph)
        self._levels = HierarchyState()
        self._hierarchy: Hierarchy | None = Hierarchy(self._levels)
        self._edits_since_levels = 0
        self._planner: Planner | None = None
        self._unplanned: set[int] = set()  # Slots that changed since the planner last looked.
        self._missed: Edits | None = None  # By the copy that `detached_search` made.

    @property
    def state(self) -> State:
        return self._search.state

    @property
    def settings(self) -> Settings:
        return self.state.settings

    def add_landmark(self, landmark: LandmarkId, position: Sequence[float] | Array) -> None:
        """Add a landmark at a 2D or 3D position in metres, or move a known one."""
        self.graph.add_landmark(landmark, position)

    def move_landmarks(self, slots: Array, positions: Array) -> None:
        """Move many landmarks, given by their slots in `graph`, to checked (n, 3) positions."""
        self.graph.move_landmarks(slots, positions)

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
        return self._changes.take()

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
        state = self.state
        for done in self._search.search_whole_map(effort):
            yield done
            if self.state is not state:  # Other settings have divided the map anew.
                return
            self._follow_edits()

    def clustering(self) -> Clustering:
        """The map and its clusters as they are now, unaffected by later calls."""
        self._settle()
        self._follow_levels()
        search = self._search
        return Clustering(
            self.graph.copy(),
            self.settings,
            self.state.fitness(),
            search.cluster_ids(),
            founders=search.founders(),
            known_levels=self._levels,
        )

    def layout(self) -> Layout:
        self._settle()
        return self._search.layout()

    def plan(self, start: LandmarkId, goal: LandmarkId) -> Plan:
        """The cheapest path. Raises `NoPathError`, or `MapError` for an unknown landmark."""
        self._settle()
        if self._planner is None or self._planner.is_cluttered:
            self._planner, slots = Planner(self.graph), self.graph.present_slots()
            self._planner.follow(slots, self._search.cluster_ids(slots))
        elif self._unplanned:
            slots = np.fromiter(self._unplanned, np.int64)
            self._planner.follow(slots, self._search.cluster_ids(slots))
        self._unplanned.clear()
        if self._edits_since_levels > 200 + len(self.graph) // 20:
            self._follow_levels()
        self._planner.follow_levels(self._levels.parents)
        return self._planner.plan(start, goal)

    def plan_to_cluster(self, start: LandmarkId, cluster: int) -> Plan:
        """The cheapest path to a cluster's goal."""
        self._settle()
        return self.plan(start, goal_of(self.graph, self._search.cluster_ids(), cluster))

    def fitness(self) -> Fitness:
        self._follow_edits()
        return self.state.fitness()

    def cluster_of(self, landmark: LandmarkId) -> int:
        slot = self.graph.slot_of(landmark)
        self._settle()
        return int(self._search.cluster_ids(np.array([slot]))[0])

    def cluster_at(self, point: Sequence[float] | Array) -> int | None:
        """That of the nearest landmark, or None outside the map. A 2D point ignores heights."""
        self._settle()
        slot = self._locator.slot_at(point)
        return None if slot == NONE else int(self._search.cluster_ids(np.array([slot]))[0])

    def configure(self, **settings: Any) -> None:
        """Change settings. The next `update` reports what that reassigns."""
        chosen = self.settings.changed(**settings)
        if chosen != self.settings:
            self._settle()
            self._search.configure(chosen)

    def detached_search(self) -> OnlineSearch:
        """A copy of the search, for another thread to `configure` while this one serves on."""
        self._settle()
        self._missed = Edits.none()
        return copy.deepcopy(self._search)

    def attach_search(self, search: OnlineSearch) -> None:
        """Go on with the last `detached_search`. The next `update` reports what that reassigns."""
        self._settle()
        assert self._missed is not None
        search.take_over(self._search, self._missed)
        self._search, self._missed = search, None

    def set_levels(self, levels: HierarchyState) -> None:
        """Use upper levels that the caller keeps up to date from now on."""
        self._levels, self._hierarchy = levels, None

    def export(self, slots: Array) -> ClustererState:
        """The state as of the last `update`, for these slots. `restore` takes that of all."""
        search, state = self._search, self.state
        return ClustererState(
            search.cluster_ids(slots),
            search.places.founders_of(slots),
            search.places.by_landmark(state.genes, slots, empty=0),
            state.next_id,
            self._levels,
        )

    def restore(self, graph: MapGraph, saved: ClustererState) -> None:
        """Carry on from an earlier clusterer, whose map this one takes for its own."""
        self.graph, self._planner, self._locator = graph, None, Locator(graph)
        self.graph.take_edits()
        founders = saved.founders[self.graph.present_slots()]
        self._search = OnlineSearch(self.graph, self.settings, founders)
        self._search.resume(saved.cluster_ids, saved.next_id, saved.genes)
        self._changes = Changes(self.graph, saved.cluster_ids)
        self._levels, self._hierarchy = saved.levels, Hierarchy(saved.levels)
        self._edits_since_levels = len(self.graph)

    def evolved_since(self, searches: int) -> Array:
        """The slots whose genes may have changed since `state.windows` had this value."""
        slots = self._search.places.founders(self.state.searched_since(searches))
        return slots[slots != NONE]

    def _follow_levels(self) -> None:
        self._edits_since_levels = 0
        if self._hierarchy:
            layout = self._search.layout()
            self._levels = self._hierarchy.follow(layout, layout.measure(), self.settings)

    def _settle(self) -> None:
        """Follow the edits, and give each cluster its id."""
        self._follow_edits()
        renamed = self._search.publish()
        self._changes.note_cluster_ids(renamed, self._search.cluster_ids(renamed))
        if self._planner:
            self._unplanned.update(renamed.tolist())

    def _follow_edits(self) -> None:
        edits = self.graph.take_edits()
        if not any(edits):
            return
        self._edits_since_levels += len(edits.reshaped)
        self._changes.note_edits(edits)
        self._locator.note(edits)
        if self._planner:
            self._unplanned.update(edits.reshaped, edits.moved, edits.repriced)
        for missed, more in zip(self._missed or (), edits, strict=False):
            missed |= more
        self._search.follow(edits)


def warm_up() -> None:
    """Load or compile all that a live clusterer uses, so that no later call waits for it."""
    for engine in ENGINES:
        warm_up_search(Settings(engine=engine, niching="kmeans"))
    warm_up_places()
    warm_up_planner()


def warm_up_search(settings: Settings) -> None:
    """The part of `warm_up` that edits and updates need under these settings."""
    live = MapClusterer(engine=settings.engine, niching=settings.niching)
    live.add_landmark(0, (0.0, 0.0))
    live.update()
    live.fitness()
    if settings.engine != "memetic":  # A node falls back on that one.
        warm_up_search(settings.changed(engine="memetic"))


def warm_up_places() -> None:
    """The part that places need, and a restored state."""
    graph = MapGraph()
    graph.add_landmark(0, (0.0, 0.0))
    SharedPlaces(graph, Settings(place_radius=1), None).members(np.zeros(1, np.int64))
    State(graph, Settings()).impose(*np.zeros((2, 1), np.int64))


def warm_up_planner() -> None:
    graph, slots = MapGraph(), np.zeros(1, np.int64)
    graph.add_landmark(0, (0.0, 0.0))
    planner = Planner(graph)
    planner.follow(slots, slots)
    planner.plan(0, 0)
