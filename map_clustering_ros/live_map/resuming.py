"""What a live map starts from: a state file's rows, or `map_file`."""

import json
from dataclasses import asdict
from typing import Any, cast

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.clusterer import ClustererState, MapClusterer
from map_clustering_ros.core.graph.map_graph import MapGraph
from map_clustering_ros.core.graph.validation import LandmarkId
from map_clustering_ros.core.hierarchy import HierarchyState
from map_clustering_ros.core.settings import Settings
from map_clustering_ros.formats import read_assignment
from map_clustering_ros.formats.state_file_v1 import labels_of_sort_keys
from map_clustering_ros.formats.state_tables import (
    LANDMARK,
    MAP_FILE,
    NO_CLAIM,
    ONE_WAY,
    TWO_WAY,
    SavedMap,
)
from map_clustering_ros.live_map.settings import NodeSettings


def settings_from(text: str) -> dict[str, Any]:
    """Saved settings. One that the file's release did not have is at its default."""
    saved, defaults = json.loads(text), json.loads(json.dumps(asdict(Settings())))
    return {name: saved.get(name, default) for name, default in defaults.items()}


def resumed_settings(given: NodeSettings, given_before: str, latest: str) -> NodeSettings:
    """What was changed at run time stays so, unless this start gives it another value."""
    now, then = settings_from(json.dumps(given.for_clusterer())), settings_from(given_before)
    return given.changed(**{k: v for k, v in settings_from(latest).items() if now[k] == then[k]})


def levels_text(levels: HierarchyState) -> str:
    return json.dumps([[list(each.items()) for each in levels.parents], levels.next_ids])


def levels_from(text: str, skip: int) -> HierarchyState:
    parents, next_ids = json.loads(text)
    return HierarchyState(tuple(map(dict, parents)), tuple(each + skip for each in next_ids))


def restored(
    saved: SavedMap,
    settings: dict[str, Any],
    next_id: int,
    levels: HierarchyState,
    has_sort_keys: bool,
) -> MapClusterer:
    """The clusterer that was saved. The claims of `saved` are given its slots."""
    live, rows = MapClusterer(**settings), saved.slots()
    slots = np.full(len(saved.landmarks) + 1, NONE)  # The last is for NONE.
    slots[rows] = np.arange(len(rows))
    saved.claims["slot"] = slots[saved.claims["slot"]]
    graph, landmarks = saved.graph(waiting=True), saved.landmarks[rows]

    def by_slot(values: Array, fill: int) -> Array:
        return np.concatenate((values, np.full(len(graph.ids) - len(values), fill)))

    genes = np.zeros((len(graph.ids), live.settings.population_size), np.float32)
    is_saved = rows < len(saved.population)
    if is_saved.any():
        genes[: np.count_nonzero(is_saved)] = saved.population[rows[is_saved]]
    if has_sort_keys:
        genes = labels_of_sort_keys(graph, genes)
    founders = by_slot(slots[landmarks["founder"]], NONE)
    live.restore(
        graph, ClustererState(by_slot(landmarks["cluster"], NONE), founders, genes, next_id, levels)
    )
    return live


def clusters_in(map_file: str, graph: MapGraph) -> dict[LandmarkId, str]:
    """Nothing, unless the file is a result."""
    try:
        assignment = read_assignment(map_file, graph)
    except MapError:
        return {}
    return {landmark: cluster for landmark, cluster in assignment.items() if landmark in graph}


def claims_of_map_file(graph: MapGraph) -> Array:
    """No DELETEALL reaches these. The graph's ids fit a message."""
    claims = [(MAP_FILE, LANDMARK, each, each, graph.slots[each], np.nan) for each in graph]
    for *ends, one_way, cost in graph.routes():
        start, end = ends if one_way else sorted(cast(list[int], ends))
        kind = ONE_WAY if one_way else TWO_WAY
        claims.append((MAP_FILE, kind, start, end, NONE, np.nan if cost is None else cost))
    return np.array(claims, NO_CLAIM.dtype)
