"""The cluster graph as GeoJSON in the map's metres, for a web map or a fleet manager."""

import json
from collections.abc import Iterator
from typing import Any

from shapely.geometry import mapping

from map_clustering_ros.core.results import Clustering
from map_clustering_ros.formats import FilePath
from map_clustering_ros.formats.files import replacing
from map_clustering_ros.formats.tables import names_of


def write_zones(result: Clustering, path: FilePath) -> None:
    features = (each for level in range(len(result.levels)) for each in _features(result, level))
    text = json.dumps({"type": "FeatureCollection", "features": list(features)})
    with replacing(path) as temporary:
        temporary.write_text(text + "\n", encoding="utf-8")


def _features(result: Clustering, level: int) -> Iterator[dict[str, Any]]:
    zones, position, names = (
        result.cluster_graph(level),
        result.graph.position,
        names_of(result.graph),
    )
    for cluster, zone in zones.nodes(data=True):
        yield _feature(
            mapping(zone["polygon"]),
            id=cluster,
            level=level,
            parent_id=result.levels[level].parents.get(cluster),
            size=zone["size"],
            goal=position(zone["goal"]),
            neighbours=sorted(zones[cluster]),
        )
    for *pair, gateways in zones.edges(data="gateways") if level == 0 else ():
        for ends in gateways:
            line = {"type": "LineString", "coordinates": [position(end) for end in ends]}
            yield _feature(line, clusters=sorted(pair), landmarks=[names[end] for end in ends])


def _feature(geometry: Any, **properties: Any) -> dict[str, Any]:
    return {"type": "Feature", "properties": properties, "geometry": geometry}
