"""Writing a clustered map as a route graph that Nav2's route server loads."""

import json
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from map_clustering_ros.core.graph.validation import LandmarkId
from map_clustering_ros.core.results import Clustering
from map_clustering_ros.formats.differences import Arc, FileMap
from map_clustering_ros.formats.geojson import FREE, ORIGINAL_ID, Feature, RouteGraph
from map_clustering_ros.formats.numbering import numbered
from map_clustering_ros.formats.tables import file_id

NAV2_REQUEST_IDS = range(2**16)  # What Nav2's requests and replies hold.
LOADED_IDS = range(2**32)  # What its loader reads.
# Without the "crs", a GIS would take the metres for degrees.
EMPTY = b"""{"type": "FeatureCollection", "name": "graph",
"crs": {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::3857"}}, "features": []}"""


def write(result: Clustering, path: Path, frame: str | None = None) -> None:
    source = result.graph.source
    file = RouteGraph(source.content if source and source.extension == ".geojson" else EMPTY)
    update = _GeoJsonEditor(file, FileMap(result.graph))
    nodes = update.nodes(list(result.assignment.values()), frame)
    edges = update.edges()
    kept = [feature for feature in file.features if id(feature) not in update.dropped]
    head = json.dumps({key: value for key, value in file.document.items() if key != "features"})
    with path.open("w", encoding="utf-8") as output:
        output.write(head[:-1] + (",\n" if head != "{}" else "") + '"features": [\n')
        output.write(",\n".join(map(json.dumps, kept + nodes + edges)) + "\n]}\n")


class _GeoJsonEditor:
    """Edits a file's features in place until they give the map as it is now."""

    def __init__(self, file: RouteGraph, now: FileMap) -> None:
        self.file, self.now, self.before = file, now, FileMap(file.graph)
        self.landmarks = {number: file.originals.get(number, number) for number in file.numbers}
        self.moved = now.moved_since(self.before)
        self.dimensions = 3 if any(z for _, _, z in now.positions.values()) else 2
        self.dropped: set[int] = set()  # Features, by identity.
        # The route server blocks nodes and edges by one list of ids, so new ones share no number.
        self.taken = {*file.numbers, *map(_edge_id, file.edges)}
        self.numbers = self._node_numbers()
        self.taken.update(self.numbers.values())

    def _node_numbers(self) -> dict[LandmarkId, int]:
        kept = {
            landmark: number
            for number, landmark in self.landmarks.items()
            if isinstance(number, int) and number in LOADED_IDS
        }
        others = [landmark for landmark in self.now.positions if landmark not in kept]
        fitting = (
            NAV2_REQUEST_IDS if len(self.now.positions) <= len(NAV2_REQUEST_IDS) else LOADED_IDS
        )
        return kept | numbered(others, fitting, count(), self.taken)

    def nodes(self, cluster_ids: list[int], frame: str | None) -> list[Feature]:
        """Bring the file's nodes up to date, and return those that it lacks."""
        clusters = dict(zip(self.now.positions, cluster_ids, strict=True))
        for number, node in zip(self.file.numbers, self.file.nodes, strict=True):
            landmark = self.landmarks[number]
            if landmark not in clusters:
                self.dropped.add(id(node))
                continue
            if landmark in self.moved:
                node["geometry"]["coordinates"] = self._point(landmark)
            self._label(node, landmark, clusters[landmark])
        frame = self.file.frame if self.file.nodes or not frame else frame
        added = []
        for landmark, cluster_id in clusters.items():
            if landmark not in self.before.positions:
                added.append(_feature({"id": 0, "frame": frame}, "Point", self._point(landmark)))
                self._label(added[-1], landmark, cluster_id)
        return added

    def edges(self) -> list[Feature]:
        """Bring the file's edges up to date, and return those that it lacks."""
        ends = [self.landmarks[number] for number in self.file.ends]
        free: Iterator[int] = (number for number in count() if number not in self.taken)
        for edge, start, end in zip(self.file.edges, ends[::2], ends[1::2], strict=True):
            if not self.now.has((start, end)):
                self.dropped.add(id(edge))
                continue
            properties, number = edge["properties"], _edge_id(edge)
            properties.update(startid=self.numbers[start], endid=self.numbers[end])
            if not (isinstance(number, int) and number in LOADED_IDS):
                if number is not None:
                    _metadata(edge)["original_edge_id"] = str(number)
                number = next(free)
            properties["id"] = number
            if not self.now.agrees_on((start, end), self.before):
                properties.pop("cost", None)
                properties.pop("overridable", None)
                properties.update(self._cost((start, end)))
            for side, landmark in ((0, start), (-1, end)):
                if landmark in self.moved:
                    _move_end(edge, side, self._point(landmark))
        return [self._edge(arc, next(free)) for arc in self.now.costs if not self.before.has(arc)]

    def _edge(self, arc: Arc, number: int) -> Feature:
        properties = {"id": number, "startid": self.numbers[arc[0]], "endid": self.numbers[arc[1]]}
        return _feature(properties | self._cost(arc), "LineString", list(map(self._point, arc)))

    def _point(self, landmark: LandmarkId) -> list[float]:
        return self.now.positions[landmark][: self.dimensions]

    def _cost(self, arc: Arc) -> dict[str, Any]:
        cost = self.now.costs[arc]
        return {} if cost is None else {"cost": cost or FREE, "overridable": False}

    def _label(self, node: Feature, landmark: LandmarkId, cluster_id: int) -> None:
        node["properties"]["id"] = self.numbers[landmark]
        _metadata(node)["cluster_id"] = cluster_id
        if self.numbers[landmark] != landmark:
            # As text, because the route server cuts numbers in metadata to 32 bits.
            _metadata(node)[ORIGINAL_ID] = str(landmark)


def _edge_id(edge: Feature) -> LandmarkId | None:
    number = edge["properties"].get("id")
    return None if number is None else file_id(str(number).removesuffix(".0"))


def _feature(properties: dict[str, Any], kind: str, coordinates: list[Any]) -> Feature:
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "properties": properties, "geometry": geometry}


def _metadata(feature: Feature) -> dict[str, Any]:
    metadata = feature["properties"].get("metadata")
    if not isinstance(metadata, dict):
        metadata = feature["properties"]["metadata"] = {"value": metadata} if metadata else {}
    return metadata


def _move_end(edge: Feature, side: int, point: list[float]) -> None:
    """Move a line's first or last point, however deeply its coordinates are nested."""
    line, inner = None, (edge.get("geometry") or {}).get("coordinates")
    while isinstance(inner, list) and inner and isinstance(inner[side], list):
        line, inner = inner, inner[side]
    if line:
        line[side] = point
