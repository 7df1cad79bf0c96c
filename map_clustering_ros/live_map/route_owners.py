"""Several markers may give the same route. It is on the map while any of them does."""

from collections.abc import Callable

from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.graph.map_graph import MapGraph
from map_clustering_ros.live_map.reports import Link


class RouteOwners:
    def __init__(self, graph: MapGraph) -> None:
        self._graph = graph
        self._counts: dict[Link, int] = {}
        self._before: dict[Link, bool] = {}  # Of the links touched since `settle`: was it claimed?
        self.costs: dict[Link, float] = {}

    def __contains__(self, link: Link) -> bool:
        return link in self._counts

    def change(self, link: Link, step: int) -> None:
        count = self._counts.pop(link, 0)
        self._before.setdefault(link, count > 0)
        if count + step:
            self._counts[link] = count + step

    def settle(self, refuse: Callable[[str], None]) -> None:
        """Edit the graph by the net change, so a route taken back and given again is no edit."""
        touched, self._before = self._before, {}
        for link, was_claimed in touched.items():
            if was_claimed != (link in self._counts):
                try:
                    self._follow(min(link[:2]), max(link[:2]))
                except MapError as error:
                    refuse(str(error))

    def _follow(self, low: int, high: int) -> None:
        both, closed = Link(low, high, False), []
        for way in (Link(low, high, True), Link(high, low, True)):
            if way in self._counts or both in self._counts:
                cost = self.costs.get(way if way in self._counts else both)
                self._graph.add_route(way.start, way.end, True, cost)
            else:
                closed.append(way)
        for way in closed:
            self._graph.remove_route(*way)
