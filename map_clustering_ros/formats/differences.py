"""How a map differs from the file that it came from."""

from collections.abc import Iterator
from typing import TypeAlias

from map_clustering_ros.core.graph.map_graph import MapGraph, Route
from map_clustering_ros.core.graph.validation import LandmarkId
from map_clustering_ros.formats.tables import file_id, names_of

Arc: TypeAlias = tuple[LandmarkId, LandmarkId]


class FileMap:
    """A map as a reader would find it: under the ids of a file, and by direction of travel."""

    def __init__(self, graph: MapGraph) -> None:
        names = {each: file_id(name) for each, name in names_of(graph).items()}
        positions = graph.arrays.position[graph.present_slots()].tolist()
        self.positions: dict[LandmarkId, list[float]] = dict(
            zip(names.values(), positions, strict=True)
        )
        self.routes = [
            Route(names[start], names[end], one_way, cost)
            for start, end, one_way, cost in graph.routes()
        ]
        self.costs = {arc: route.cost for route in self.routes for arc in arcs_of(route)}

    def moved_since(self, before: "FileMap") -> set[LandmarkId]:
        return {name for name, at in self.positions.items() if before.positions.get(name, at) != at}

    def has(self, arc: Arc) -> bool:
        """A map holds no self loops, so those of a file last as long as their landmark."""
        return arc in self.costs or (arc[0] == arc[1] and arc[0] in self.positions)

    def agrees_on(self, arc: Arc, before: "FileMap") -> bool:
        return self.has(arc) and before.has(arc) and self.costs.get(arc) == before.costs.get(arc)


def arcs_of(route: Route) -> Iterator[Arc]:
    yield route.start, route.end
    if not route.one_way:
        yield route.end, route.start
