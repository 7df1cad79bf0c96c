"""Map files, read and written by their extension."""

import os
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TypeAlias

from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.graph.map_graph import MapGraph
from map_clustering_ros.core.graph.validation import LandmarkId
from map_clustering_ros.core.results import Clustering
from map_clustering_ros.formats.files import reading, replacing

FilePath: TypeAlias = str | os.PathLike[str]

# The module for each extension. It is imported when it is needed.
_STATE = dict.fromkeys((".db", ".sqlite", ".sqlite3"), "saved_map")
MAP_READERS = {
    ".json": "json_map",
    ".geojson": "geojson",
    ".g2o": "g2o",
    ".graphml": "graphml",
    **_STATE,
}
ASSIGNMENT_READERS = {".json": "json_map", ".csv": "csv_assignment", **_STATE}
WRITERS = {
    ".json": "json_map",
    ".geojson": "geojson_writer",
    ".graphml": "graphml_writer",
    ".csv": "csv_assignment",
}


def read_map(path: FilePath) -> MapGraph:
    """The map in a file. A `MapError` names the file, the place in it and the cause."""
    with reading(path) as file:
        graph: MapGraph = module_for(file, MAP_READERS).read(file)
        return graph


def read_assignment(path: FilePath, graph: MapGraph) -> dict[LandmarkId, str]:
    """Each landmark's cluster, from a result file for this map."""
    with reading(path) as file:
        named: dict[str, str] = module_for(file, ASSIGNMENT_READERS).read_assignment(file)
    landmarks = {str(landmark): landmark for landmark in graph}
    return {landmarks.get(name, name): cluster for name, cluster in named.items()}


def write_map(result: Clustering, path: FilePath, frame: str | None = None) -> None:
    """Write a clustered map. The file is replaced whole or not at all.

    `frame` names the coordinate frame in a new Nav2 route graph, by default "map".
    """
    options = {"frame": frame} if Path(path).suffix.lower() == ".geojson" else {}
    with replacing(path) as temporary:
        module_for(Path(path), WRITERS).write(Clustering.checked(result), temporary, **options)


def module_for(path: Path, modules: dict[str, str]) -> ModuleType:
    if path.suffix.lower() not in modules:
        raise MapError(f"the file name must end in {' or '.join(modules)}")
    return import_module(f"{__name__}.{modules[path.suffix.lower()]}")
