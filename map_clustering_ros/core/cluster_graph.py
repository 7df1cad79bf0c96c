"""The graph of clusters: neighbours, the gateways between them, goals and polygons."""

from collections.abc import Sequence
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.graph.layout import Clusters, Layout
from map_clustering_ros.core.graph.map_graph import MapGraph
from map_clustering_ros.core.graph.validation import LandmarkId

if TYPE_CHECKING:
    import networkx as nx


def goal_of(graph: MapGraph, cluster_by_slot: Array, cluster: int) -> LandmarkId:
    is_id = isinstance(cluster, Integral) and cluster >= 0
    if not is_id or not len(slots := np.flatnonzero(cluster_by_slot == cluster)):
        raise MapError(f"there is no cluster {cluster!r}")
    own = Layout(graph.arrays.position[slots], cluster_by_slot[slots], np.empty((0, 2), int))
    return graph.ids[slots[own.goals(own.measure())[0]]]


def cluster_graph_of(
    landmarks: Sequence[LandmarkId], layout: Layout, clusters: Clusters
) -> "nx.Graph":
    """A gateway starts in the cluster with the lower id."""
    import networkx as nx

    from map_clustering_ros.core.graph.polygons import polygons_of

    graph, polygons = nx.Graph(), polygons_of(layout)
    rows = clusters.ids.tolist(), clusters.sizes.tolist(), layout.goals(clusters).tolist()
    for cluster, size, goal in zip(*rows, strict=True):
        graph.add_node(cluster, size=size, goal=landmarks[goal], polygon=polygons[cluster])
    routes = layout.routes[layout.is_cut()]
    routes = np.take_along_axis(routes, layout.cluster_ids[routes].argsort(axis=1), axis=1)
    for (start, end), pair in zip(
        routes.tolist(), layout.cluster_ids[routes].tolist(), strict=True
    ):
        graph.add_edge(*pair)
        graph.edges[pair].setdefault("gateways", []).append((landmarks[start], landmarks[end]))
    return graph
