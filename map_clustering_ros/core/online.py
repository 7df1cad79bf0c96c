"""The on-line search: clusters that follow the edits of a map, by way of its places."""

from collections.abc import Iterator

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array, count_true
from map_clustering_ros.core.genetic.engines import ENGINES
from map_clustering_ros.core.graph.layout import Layout
from map_clustering_ros.core.graph.map_graph import Edits, MapGraph
from map_clustering_ros.core.graph.places import places_of
from map_clustering_ros.core.search.state import State
from map_clustering_ros.core.settings import Settings

# Removals that leave more clusters too many than both of these are beyond local search to mend.
_MOST_SURPLUS = 1.5
_MOST_SURPLUS_SHARE = 0.04  # Of the clusters that they touched.
_MOST_LOST_FOUNDERS = 0.02  # The share that one batch may remove before places are made anew.
_LEAST_BATCH = 16  # Edited landmarks. Fewer are no pruning.


class OnlineSearch:
    """Slots here are those of landmarks. Those of `state` are of places."""

    def __init__(self, graph: MapGraph, settings: Settings, founders: Array | None = None) -> None:
        self.graph = graph
        self._begin(settings, founders)

    def _begin(self, settings: Settings, founders: Array | None = None) -> None:
        self.places = places_of(self.graph, settings, founders)
        self.state = State(self.places.graph, settings)
        self._engine = ENGINES[settings.engine](self.state)
        self._resettled: list[int] = []

    def resume(self, cluster_ids: Array, next_id: int, genes: Array | None = None) -> None:
        """Start from what was published earlier. The arrays are by slot."""
        places = self.places.graph.present_slots()
        founders = self.places.founders(places)
        self.places.graph.take_edits()
        self.state.next_id = next_id
        self.state.resume(places, cluster_ids[founders])
        if genes is not None and genes.shape[1:] == self.state.genes.shape[1:]:
            self.state.genes[places] = genes[founders]
            self._engine = ENGINES[self.state.settings.engine](self.state)

    def place_unassigned(self) -> None:
        """After `resume`, treat the landmarks that it was given no cluster for as new."""
        places = self.places.graph.present_slots()
        if len(new := places[self.state.cluster_ids[places] == NONE]):
            self.state.divide_anew(self.state.leaders_of(new))

    def follow(self, edits: Edits) -> None:
        """Restore the guarantees where the map changed, and search again around there."""
        if self._loses_many_founders(edits):
            self._found_places(self.state.settings)
            return
        edits, resettled = self.places.follow(edits)
        self._resettled += resettled
        state, graph = self.state, self.places.graph
        if edits.reshaped or edits.moved:
            arrivals = len(graph) - state.landmark_count
            is_pruned = len(_removed(graph, edits)) > 0
            surplus = state.surplus if is_pruned else 0.0
            unsettled = state.repair(edits.reshaped, edits.moved)
            if is_pruned:
                unsettled = self._even_out(unsettled, state.surplus - surplus)
            self._engine.search_around(unsettled, arrivals)

    def _loses_many_founders(self, edits: Edits) -> bool:
        """Their heirs would stand unevenly, which no clustering makes up for."""
        if self.places.graph is self.graph or not (gone := _removed(self.graph, edits)):
            return False
        lost = count_true(self.places.founders_of(np.array(gone)) == gone)
        return lost > max(_MOST_LOST_FOUNDERS * len(self.places.graph), 2)

    def _even_out(self, unsettled: Array, surplus: float) -> Array:
        leaders = self.state.leaders_of(unsettled)
        if abs(surplus) > max(_MOST_SURPLUS, _MOST_SURPLUS_SHARE * len(leaders)):
            return self.state.divide_anew(leaders)
        return unsettled

    def configure(self, settings: Settings) -> None:
        """Call `publish` first."""
        former = self.state.settings
        if (former.place_radius or settings.place_radius) and (
            former.place_radius != settings.place_radius or former.max_radius != settings.max_radius
        ):
            self._found_places(settings)
        elif settings != former:
            unsettled = self.state.change_settings(settings)
            self._engine = ENGINES[settings.engine](self.state)
            self._engine.search_around(unsettled, len(unsettled))

    def _found_places(self, settings: Settings) -> None:
        """Make all places anew. Each starts in the cluster that its founder had."""
        cluster_ids, former = self.cluster_ids(), self.state
        self._begin(settings)
        self.resume(cluster_ids, former.next_id)
        self._resettled = self.graph.present_slots().tolist()
        places, surplus = self.places.graph.present_slots(), self.state.surplus
        if (settings.cluster_size, settings.max_radius) == (
            former.settings.cluster_size,
            former.settings.max_radius,
        ):
            surplus -= former.surplus
        self._engine.search_around(self._even_out(places, surplus), len(places))

    def take_over(self, former: "OnlineSearch", missed: Edits) -> None:
        """Carry on for the search that this is a copy of, with the edits and the ids since."""
        self.graph = former.graph
        self.places.attach(self.graph)
        self.state.graph = self.places.graph
        self.follow(missed)
        places = self.places.graph.present_slots()
        self.state.next_id = former.state.next_id
        self.state.inherit_ids(places, former.cluster_ids(self.places.founders(places)))
        if self.places.graph is not self.graph or former.places.graph is not self.graph:
            self._resettled = self.graph.present_slots().tolist()

    def search_whole_map(self, effort: str) -> Iterator[float]:
        self.state.tighten_box()
        return (each.done for each in self._engine.search_whole_map(effort, afresh=False))

    def publish(self) -> Array:
        """Give each cluster its id, and return the slots whose id or place may have changed."""
        renamed = self.places.members(self.state.publish())
        if self._resettled:
            renamed, self._resettled = np.union1d(renamed, self._resettled), []
        return renamed

    def cluster_ids(self, slots: Array | None = None) -> Array:
        """As of the last `publish`, by default for all slots. NONE where there is no landmark."""
        slots = np.arange(len(self.graph.arrays.present)) if slots is None else slots
        return self.places.by_landmark(self.state.cluster_ids, slots)

    def founders(self) -> Array | None:
        """The slot that founded each landmark's place, if there are places."""
        has_places = self.state.settings.place_radius
        return self.places.founders_of(self.graph.present_slots()) if has_places else None

    def layout(self) -> Layout:
        return Layout.of(self.graph, self.cluster_ids(), self.founders())


def _removed(graph: MapGraph, edits: Edits) -> list[int]:
    """The slots that a batch of edits took off the map."""
    is_batch, present = len(edits.reshaped) > _LEAST_BATCH, graph.arrays.present
    return [slot for slot in edits.reshaped if not present[slot]] if is_batch else []
