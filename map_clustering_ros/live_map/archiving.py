"""When a map is worth an archive: before most of it goes, or another map takes its ids."""

import hashlib

import numpy as np

from map_clustering_ros.core.base.arrays import Array, count_true
from map_clustering_ros.core.graph.map_arrays import CLOSED
from map_clustering_ros.core.graph.map_graph import MapGraph
from map_clustering_ros.formats.state_tables import pair_keys
from map_clustering_ros.live_map.reports import Report

_LEAST_LANDMARKS = 8  # Fewer have no shape to tell them by.
_STEPS = (1, 8, 64)  # Distances are compared between landmarks this far apart in order.
_STRETCH, _JITTER = 0.25, 0.25  # A distance changes by more than this share, and these metres.
_CHANGED_SHARE = 0.25


def removes_most(landmarks: int, routes: int, of_landmarks: int, of_routes: int) -> bool:
    return 2 * landmarks > of_landmarks or 2 * (landmarks + routes) > of_landmarks + of_routes


def is_another_map(former: Array, positions: Array) -> bool:
    """Whether the same landmarks have another shape. A loop closure only bends a map."""
    for step in _STEPS:
        if len(former) - step >= _LEAST_LANDMARKS - 1:
            then, now = (np.linalg.norm(e[step:] - e[:-step], axis=1) for e in (former, positions))
            has_changed = np.abs(now - then) > np.maximum(_STRETCH * then, _JITTER)
            if has_changed.mean() > _CHANGED_SHARE:
                return True
    return False


def replaces(later: Report, earlier: Report) -> bool:
    """Whether the map of one snapshot would be archived for the next."""
    then, now = earlier.gives_landmark(), later.gives_landmark()
    ids = earlier.items["start"][then], later.items["start"][now]
    common, rows_then, rows_now = np.intersect1d(*ids, return_indices=True)
    routes_then, routes_now = (
        count_true(each.is_given()) - len(own) + len(each.segments)
        for each, own in zip((earlier, later), ids, strict=True)
    )
    lost = len(ids[0]) - len(common), max(routes_then - routes_now, 0)
    return removes_most(*lost, len(ids[0]), routes_then) or is_another_map(
        earlier.positions[then][rows_then], later.positions[now][rows_now]
    )


def digest_of(graph: MapGraph) -> str:
    """The same for the same landmarks and routes, in whatever order they came."""
    ids, slots, arrays = np.array(graph.ids, np.int64), graph.present_slots(), graph.arrays
    slots = slots[np.argsort(ids[slots])]
    arcs = np.flatnonzero((arrays.arc_end >= 0) & (arrays.arc_cost != CLOSED))
    keys = pair_keys(ids[arrays.arc_end[arcs ^ 1]], ids[arrays.arc_end[arcs]])
    costs = np.nan_to_num(arrays.arc_cost[arcs[np.argsort(keys)]], nan=-1.0)
    parts = ids[slots], arrays.position[slots], np.sort(keys), costs
    return hashlib.sha256(b"".join(part.tobytes() for part in parts)).hexdigest()
