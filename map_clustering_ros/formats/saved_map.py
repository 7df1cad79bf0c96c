"""The node's state file as a map and as a result, also while the node is writing it."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.graph.map_graph import MapGraph
from map_clustering_ros.core.graph.validation import LandmarkId
from map_clustering_ros.formats import read_map
from map_clustering_ros.formats.numbering import numbered_for_messages
from map_clustering_ros.formats.state_file import check_format, existing, reporting_damage
from map_clustering_ros.formats.tables import assemble

_ROUTES = """
    SELECT start, finish, one_way, cost FROM links
    UNION ALL SELECT leader, follower, 0, NULL FROM ties
    UNION ALL SELECT a.landmark, b.landmark, s.one_way, NULL FROM segments s
    JOIN anchors a ON (a.topic, a.ns, a.marker) = (s.topic, s.ns, s.marker)
        AND (a.x, a.y, a.z) = (x0, y0, z0)
    JOIN anchors b ON (b.topic, b.ns, b.marker) = (s.topic, s.ns, s.marker)
        AND (b.x, b.y, b.z) = (x1, y1, z1)
"""


@contextmanager
def _one_moment(path: Path) -> Iterator[sqlite3.Connection]:
    with reporting_damage(), closing(existing(path)) as database:
        database.execute("BEGIN")
        if check_format(database):
            raise MapError("the state file is empty")
        yield database


def read(path: Path) -> MapGraph:
    with _one_moment(path) as database:
        landmarks = database.execute("SELECT id, x, y, z FROM landmarks").fetchall()
        ids = [row[0] for row in landmarks]
        known = set(ids)
        routes = [row for row in database.execute(_ROUTES) if known.issuperset(row[:2])]
        positions = np.array(landmarks, float).reshape(-1, 4)[:, 1:]
        _, _, one_way, costs = np.array(routes, float).reshape(-1, 4).T
        ends = [end for row in routes for end in row[:2]]
        graph = assemble(ids, positions, ends, "route {}".format, one_way != 0, costs)
        for name, content in database.execute("SELECT * FROM map_file"):
            graph = with_original_ids(graph, name, content)
    return graph


def read_assignment(path: Path) -> dict[str, str]:
    with _one_moment(path) as database:
        originals: dict[LandmarkId, LandmarkId] = {}
        for name, content in database.execute("SELECT * FROM map_file"):
            originals = _original_ids(_first_map(name, content))
        rows = database.execute("SELECT * FROM assignments")
        return {str(originals.get(landmark, landmark)): str(cluster) for landmark, cluster in rows}


def with_original_ids(graph: MapGraph, name: str, content: bytes) -> MapGraph:
    """A copy with the ids, and all else, of the file that the node's map started from."""
    first = _first_map(name, content)
    graph = graph.renamed(_original_ids(first))
    graph.source = first.source
    return graph


def _first_map(name: str, content: bytes) -> MapGraph:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, Path(name).name)
        path.write_bytes(content)
        return read_map(path)


def _original_ids(first: MapGraph) -> dict[LandmarkId, LandmarkId]:
    return {number: original for original, number in numbered_for_messages(first).items()}
