"""The node's state file as a map and as a result, also while the node is writing it."""

import tempfile
from pathlib import Path

from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.graph.map_graph import MapGraph
from map_clustering_ros.core.graph.validation import LandmarkId
from map_clustering_ros.formats import read_map
from map_clustering_ros.formats.numbering import numbered_for_messages
from map_clustering_ros.formats.state_file import read_rows
from map_clustering_ros.formats.state_tables import Rows, SavedMap


def read(path: Path) -> MapGraph:
    rows = _rows_of(path)
    graph = SavedMap.of(rows).graph(waiting=False)
    for name, (content,) in rows["map_file"].items():
        graph = with_original_ids(graph, name, content)
    return graph


def read_assignment(path: Path) -> dict[str, str]:
    rows, originals = _rows_of(path), {}
    for name, (content,) in rows["map_file"].items():
        originals = _original_ids(_first_map(name, content))
    saved = SavedMap.of(rows)
    pairs = saved.landmarks[saved.slots()][["id", "cluster"]].tolist()
    return {str(originals.get(landmark, landmark)): str(cluster) for landmark, cluster in pairs}


def with_original_ids(graph: MapGraph, name: str, content: bytes) -> MapGraph:
    """A copy with the ids, and all else, of the file that the node's map started from."""
    first = _first_map(name, content)
    graph = graph.renamed(_original_ids(first))
    graph.source = first.source
    return graph


def _rows_of(path: Path) -> Rows:
    version, rows = read_rows(path)
    if not version:
        raise MapError("the state file is empty")
    return rows


def _first_map(name: str, content: bytes) -> MapGraph:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, Path(name).name)
        path.write_bytes(content)
        return read_map(path)


def _original_ids(first: MapGraph) -> dict[LandmarkId, LandmarkId]:
    return {number: original for original, number in numbered_for_messages(first).items()}
