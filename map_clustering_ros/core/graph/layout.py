"""A clustered map as plain arrays."""

from typing import NamedTuple, TypeAlias

import numpy as np

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.graph.map_graph import MapGraph

Parents: TypeAlias = tuple[dict[int, int], ...]  # For each level but the top, by cluster id.


class Clusters(NamedTuple):
    """A row for each cluster, by rising id."""

    ids: Array
    sizes: Array
    centres: Array  # (clusters, 3)
    radii: Array


class Layout(NamedTuple):
    """A clustered map as plain arrays, with a row for each landmark."""

    positions: Array  # (n, 3)
    cluster_ids: Array  # (n,)
    routes: Array  # (routes, 2) rows
    founders: Array | None = None  # (n,) the row that founded each one's place, if there are places

    @classmethod
    def of(cls, graph: MapGraph, cluster_by_slot: Array, founders: Array | None = None) -> "Layout":
        """`founders` has a slot for each landmark."""
        slots = graph.present_slots()
        rows = np.full(len(graph.arrays.present), NONE)
        rows[slots] = np.arange(len(slots))
        positions, routes = graph.arrays.position[slots], rows[graph.route_slots()]
        return cls(
            positions, cluster_by_slot[slots], routes, None if founders is None else rows[founders]
        )

    def only(self, cluster_ids: Array) -> "Layout":
        """The part that these clusters make up."""
        kept = np.isin(self.cluster_ids, cluster_ids)
        routes = self.routes[kept[self.routes[:, 0]] & kept[self.routes[:, 1]]]
        rows = kept.cumsum() - 1
        founders = None if self.founders is None else rows[self.founders[kept]]
        return Layout(self.positions[kept], self.cluster_ids[kept], rows[routes], founders)

    def inner_links(self) -> Array:
        """What holds each cluster together: its own routes, and its landmarks' ties to places."""
        inside = self.routes[~self.is_cut()]
        if self.founders is None:
            return inside
        ties = np.column_stack((self.founders, np.arange(len(self.founders))))
        is_tie = (ties[:, 0] != ties[:, 1]) & (self.cluster_ids[self.founders] == self.cluster_ids)
        return np.concatenate((inside, ties[is_tie]))

    def measure(self) -> Clusters:
        ids, rows, sizes = np.unique(self.cluster_ids, return_inverse=True, return_counts=True)
        sums = [np.bincount(rows, axis, len(ids)) for axis in self.positions.T]
        centres, radii = np.column_stack(sums) / sizes[:, None], np.zeros(len(ids))
        offsets = self.positions - centres.take(rows, axis=0)
        np.maximum.at(radii, rows, np.einsum("ij,ij->i", offsets, offsets))
        return Clusters(ids, sizes, centres, np.sqrt(radii))

    def goals(self, clusters: Clusters) -> Array:
        """The row of each cluster's most central member. A bent one's centre lies outside it."""
        offsets = self.positions - clusters.centres[np.searchsorted(clusters.ids, self.cluster_ids)]
        order = np.lexsort((np.einsum("ij,ij->i", offsets, offsets), self.cluster_ids))
        return order[np.unique(self.cluster_ids[order], return_index=True)[1]]

    def cluster_sizes(self) -> Array:
        return np.unique(self.cluster_ids, return_counts=True)[1]

    def is_cut(self) -> Array:
        """For each route, whether it joins two clusters."""
        ends = self.cluster_ids.take(self.routes)
        return ends[:, 0] != ends[:, 1]

    def neighbours(self) -> Array:
        """The (pairs, 2) ids of clusters that a route joins, the lower first, in rising order."""
        one, other = self.cluster_ids.take(self.routes.compress(self.is_cut(), 0)).astype(int).T
        pairs = np.unique(np.minimum(one, other) << 32 | np.maximum(one, other))
        return np.column_stack((pairs >> 32, pairs & 0xFFFFFFFF))
