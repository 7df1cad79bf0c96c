"""Reading Nav2 route graphs: points are nodes, and lines are directed edges between their ids."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.graph.map_graph import MapGraph, SourceFile
from map_clustering_ros.core.graph.validation import LandmarkId, checked_cost, checked_positions
from map_clustering_ros.formats.json_map import parsed
from map_clustering_ros.formats.tables import assemble, file_ids

Feature = dict[str, Any]

ORIGINAL_ID = "original_landmark_id"
DEFAULT_FRAME = "map"
FREE = 1e-30  # Stands for a cost of 0, which the route server refuses.


class RouteGraph:
    """A parsed file, with its features sorted into nodes and edges, and the map that they give."""

    def __init__(self, content: bytes) -> None:
        self.document = parsed(content)
        features = self.document.get("features") if isinstance(self.document, dict) else None
        if not isinstance(features, list):
            raise MapError('a route graph is a FeatureCollection, with a list of "features"')
        self.features: list[Feature] = features
        self.nodes: list[Feature] = []
        self.edges: list[Feature] = []
        numbers, points, ends = self._sort_features()
        self.numbers = file_ids(numbers, self._place_in(self.nodes))  # What the edges refer to.
        edge_place = self._place_in(self.edges)
        self.ends = file_ids(ends, lambda index: edge_place(index // 2))
        self.frame = self._frame()

        one_way = np.ones(len(self.edges), bool)
        positions = checked_positions(self.numbers, points)
        self.graph = assemble(
            self.numbers, positions, self.ends, edge_place, one_way, self._costs()
        )
        self.originals = self._originals()
        if self.originals:
            self.graph = self.graph.renamed(self.originals)

    def _sort_features(self) -> tuple[list[Any], list[Any], list[Any]]:
        numbers, points, ends = [], [], list[Any]()
        for index, feature in enumerate(self.features):
            try:
                geometry: Any = feature.get("geometry")
                properties = feature.get("properties") or {}
                kind = geometry["type"] if geometry else None
                if kind == "Point":
                    numbers.append(properties["id"])
                    points.append(geometry["coordinates"])
                    self.nodes.append(feature)
                elif kind in ("LineString", "MultiLineString") or "startid" in properties:
                    ends += properties["startid"], properties["endid"]
                    self.edges.append(feature)
            except KeyError as error:
                raise MapError(
                    f'features[{index}] has no "{error.args[0]}": in a route graph a Point has '
                    'the property "id", and a line has "startid" and "endid"'
                ) from None
            except (AttributeError, TypeError):
                raise MapError(
                    f'features[{index}] must be an object whose "geometry" and "properties" are too'
                ) from None
        if self.features and not self.nodes:
            raise MapError("no feature is a Point, so this is no route graph")
        return numbers, points, ends

    def _place_in(self, chosen: list[Feature]) -> Callable[[int], str]:
        return lambda index: f"features[{self.features.index(chosen[index])}]"

    def _frame(self) -> str:
        frames = [node["properties"].get("frame") or DEFAULT_FRAME for node in self.nodes]
        for index, frame in enumerate(frames):
            if frame != frames[0]:
                raise MapError(
                    f"{self._place_in(self.nodes)(index)} is in the frame {frame!r} and the first "
                    f"node in {frames[0]!r}; give all nodes in one frame"
                )
        return frames[0] if frames else DEFAULT_FRAME

    def _costs(self) -> Array:
        costs = [math.nan] * len(self.edges)
        for index, edge in enumerate(self.edges):
            properties = edge["properties"]
            cost = properties.get("cost")
            # Editors fill in a cost of 0 where the route server is to work it out.
            if cost is None or (cost == 0 and properties.get("overridable") is not False):
                continue
            try:
                cost = checked_cost(properties["startid"], properties["endid"], cost)
            except MapError as error:
                raise MapError(f"{self._place_in(self.edges)(index)}: {error}") from None
            costs[index] = 0.0 if cost == FREE else cost
        return np.array(costs)

    def _originals(self) -> dict[LandmarkId, LandmarkId]:
        """The ids that an export had to replace, by the numbers that it gave them."""
        numbers, nodes, originals = [], [], []
        for number, node in zip(self.numbers, self.nodes, strict=True):
            metadata = node["properties"].get("metadata")
            if isinstance(metadata, dict) and ORIGINAL_ID in metadata:
                numbers.append(number)
                nodes.append(node)
                originals.append(metadata[ORIGINAL_ID])
        return dict(zip(numbers, file_ids(originals, self._place_in(nodes)), strict=True))


def read(path: Path) -> MapGraph:
    content = path.read_bytes()
    graph = RouteGraph(content).graph
    graph.source = SourceFile(".geojson", content)
    return graph
