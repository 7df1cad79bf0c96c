"""The on-line search: clusters that follow the edits of a graph."""

from collections.abc import Iterator

from map_clustering_ros.core.genetic.engines import ENGINES
from map_clustering_ros.core.graph.map_graph import Edits, MapGraph
from map_clustering_ros.core.search.state import State
from map_clustering_ros.core.settings import Settings


class OnlineSearch:
    def __init__(self, graph: MapGraph, settings: Settings) -> None:
        self.state = State(graph, settings)
        self._engine = ENGINES[settings.engine](self.state)

    def follow(self, edits: Edits) -> None:
        """Restore the guarantees where the map changed, and search again around there."""
        arrivals = len(self.state.graph) - self.state.landmark_count
        self._engine.search_around(self.state.repair(edits.reshaped, edits.moved), arrivals)

    def configure(self, settings: Settings) -> None:
        if settings != self.state.settings:
            unsettled = self.state.change_settings(settings)
            self._engine = ENGINES[settings.engine](self.state)
            self._engine.search_around(unsettled, len(unsettled))

    def search_whole_map(self, effort: str) -> Iterator[float]:
        self.state.tighten_box()
        return (each.done for each in self._engine.search_whole_map(effort, afresh=False))
