"""Maps from and to networkx."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.graph.map_graph import MapGraph
from map_clustering_ros.core.graph.validation import LandmarkId, checked_cost, checked_positions

if TYPE_CHECKING:
    import networkx as nx


def own_map(source: "MapGraph | nx.Graph") -> MapGraph:
    """A map that shares nothing with its source."""
    if isinstance(source, MapGraph):
        return source.copy()
    if not hasattr(source, "is_directed"):
        raise MapError(
            f"expected a map from read_map() or a networkx graph, not {type(source).__name__}"
        )
    return from_networkx(source)


def from_networkx(source: "nx.Graph") -> MapGraph:
    """Nodes need `pos`. Edges may have `cost`, and those of a directed graph are one-way."""
    nodes = dict(source.nodes(data="pos"))
    for node, position in nodes.items():
        if position is None:
            raise MapError(f"node {node!r} has no 'pos' attribute")
    ids, rows = list(nodes), {node: row for row, node in enumerate(nodes)}
    edges = list(source.edges(data="cost"))
    ends = np.array([rows[node] for edge in edges for node in edge[:2]], np.int64).reshape(-1, 2)
    one_way = np.ones(len(edges), bool) if source.is_directed() else None
    has_costs = any(cost is not None for _, _, cost in edges)
    costs = np.array([checked_cost(*edge) for edge in edges]) if has_costs else None
    positions = checked_positions(ids, list(nodes.values()))
    return MapGraph.from_arrays(ids, positions, ends, one_way, costs)


def to_networkx(graph: MapGraph, assignment: Mapping[LandmarkId, int]) -> "nx.Graph":
    import networkx as nx

    routes = list(graph.routes())
    is_directed = any(route.one_way for route in routes)
    result = nx.DiGraph() if is_directed else nx.Graph()
    positions = graph.arrays.position[graph.present_slots()].tolist()
    for landmark, position in zip(graph, positions, strict=True):
        result.add_node(landmark, pos=tuple(position), cluster=assignment[landmark])
    for start, end, one_way, cost in routes:
        attributes: dict[str, Any] = {} if cost is None else {"cost": cost}
        result.add_edge(start, end, **attributes)
        if is_directed and not one_way:
            result.add_edge(end, start, **attributes)
    return result
