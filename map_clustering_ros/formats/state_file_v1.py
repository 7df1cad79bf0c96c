"""Version 1 of the state file, which had a row for each landmark, route, point and segment."""

import json
import sqlite3
from collections import defaultdict
from itertools import count

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.graph.map_graph import MapGraph
from map_clustering_ros.formats.state_tables import (
    FIRST_SOURCE,
    LANDMARK,
    LINE,
    MAP_FILE,
    NO_CLAIM,
    NO_LANDMARK,
    NO_SEGMENT,
    ONE_WAY,
    SNAPPING,
    TIE,
    TWO_WAY,
    Rows,
    no_rows,
    pages_of,
)

_LANDMARKS = """
    SELECT id, cluster, x, y, z, topic, ns, genes FROM landmarks
    JOIN assignments USING (id) LEFT JOIN population USING (id)
"""
_SEGMENTS = """
    SELECT s.*, a.landmark, a.distance, b.landmark, b.distance FROM segments s
    JOIN anchors a ON (a.topic, a.ns, a.marker) = (s.topic, s.ns, s.marker)
        AND (a.x, a.y, a.z) = (x0, y0, z0)
    JOIN anchors b ON (b.topic, b.ns, b.marker) = (s.topic, s.ns, s.marker)
        AND (b.x, b.y, b.z) = (x1, y1, z1)
"""


def migrated_rows(database: sqlite3.Connection) -> Rows:
    """The same state in today's tables."""
    rows, facts = no_rows(), dict(database.execute("SELECT * FROM facts"))
    if "settings" in facts:
        facts["clustered_with"] = facts["settings"]
    facts["has_sort_keys"] = 1
    facts["next_id"], *next_ids = json.loads(facts.pop("next_ids", "[0]"))
    parents = defaultdict(list)
    for level, *pair in database.execute("SELECT * FROM parents ORDER BY level"):
        parents[level].append(pair)
    facts["levels"] = json.dumps([list(parents.values()), next_ids])
    rows["facts"] = {name: (value,) for name, value in facts.items()}
    rows["map_file"] = {row[0]: row[1:] for row in database.execute("SELECT * FROM map_file")}

    # It knew neither the topic nor the sequence number of a latched message.
    stamps = database.execute("SELECT stamp FROM latched ORDER BY stamp DESC LIMIT 400").fetchall()
    topics = "landmarks", "routes"
    marks = [(topic, stamp, None, stamp, None) for (stamp,) in stamps for topic in topics]
    rows["latched"] = dict(enumerate(reversed(marks)))

    _add_map(database, rows, json.loads(facts.get("settings", "{}")).get("population_size", 1))
    return rows


def labels_of_sort_keys(graph: MapGraph, keys: Array) -> Array:
    """The memetic population in today's form. It had the classic one's, negative for a seed.

    Each landmark gets the label of the individual's seed that is the fewest routes away.
    """
    from scipy.sparse import coo_matrix, csgraph  # Large, and needed once.

    routes, labels = graph.route_slots(), np.zeros_like(keys)
    matrix = coo_matrix((np.ones(len(routes)), routes.T), shape=(len(keys),) * 2).tocsr()
    for individual in np.flatnonzero((keys < 0).any(axis=0)):
        seeds = np.flatnonzero(keys[:, individual] < 0)
        nearest = csgraph.dijkstra(matrix, False, seeds, return_predecessors=True, min_only=True)[2]
        labels[:, individual] = np.maximum(nearest + 1, 0)
    return labels


def _add_map(database: sqlite3.Connection, rows: Rows, population_size: int) -> None:
    sources = defaultdict(count(FIRST_SOURCE).__next__, {("", ""): MAP_FILE})
    landmarks, claims, segments, genes = [], [], [], []
    no_genes = bytes(4 * population_size)
    for slot, (landmark, cluster, *at, topic, ns, own) in enumerate(database.execute(_LANDMARKS)):
        landmarks.append((landmark, cluster, slot, at))
        claims.append((sources[topic, ns], LANDMARK, landmark, landmark, slot, np.nan))
        genes.append(own if len(own or b"") == len(no_genes) else no_genes)
    for start, end, one_way, topic, ns, cost in database.execute("SELECT * FROM links"):
        kind, cost = ONE_WAY if one_way else TWO_WAY, np.nan if cost is None else cost
        claims.append((sources[topic, ns], kind, start, end, NONE, cost))
    for leader, follower in database.execute("SELECT * FROM ties"):
        claims.append((SNAPPING, TIE, leader, follower, NONE, np.nan))
    lines: dict[tuple[int, int], int] = {}
    for topic, ns, marker, *points, one_way, a, to_a, b, to_b in database.execute(_SEGMENTS):
        line = lines.setdefault((sources[topic, ns], marker), len(claims))
        if line == len(claims):
            claims.append((sources[topic, ns], LINE, marker, marker, NONE, np.nan))
        distances = np.nan if a is None else to_a, np.nan if b is None else to_b
        segments.append((line, one_way, (a or 0, b or 0), (points[:3], points[3:]), distances))

    rows["sources"] = {number: name for name, number in sources.items() if number != MAP_FILE}
    rows["landmarks"] = pages_of(np.array(landmarks, NO_LANDMARK.dtype))
    rows["claims"] = pages_of(np.array(claims, NO_CLAIM.dtype))
    rows["segments"] = pages_of(np.array(segments, NO_SEGMENT.dtype))
    rows["population"] = pages_of(
        np.frombuffer(b"".join(genes), "<f4").reshape(-1, population_size)
    )
