"""Metrics of a clustering that owe nothing to this project's fitness."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.graph.layout import Layout


class Metrics(NamedTuple):
    clusters: int
    cut_routes: int
    size_spread: float  # The standard deviation of the sizes over their mean.
    rms_distance: float  # Metres from a landmark to its cluster's centre.
    largest_radius: float
    disconnected: list[int]  # The clusters that are in several pieces.


def pieces_of(layout: Layout) -> Array:
    """Each landmark's connected piece of its cluster, numbered from 0 up."""
    inside, size = layout.inner_links(), len(layout.positions)
    routes = coo_matrix((np.ones(len(inside), bool), inside.T), shape=(size, size))
    return np.asarray(connected_components(routes, directed=False)[1])


def metrics_of(layout: Layout) -> Metrics:
    if len(layout.positions) == 0:
        return Metrics(0, 0, 0.0, 0.0, 0.0, [])
    ids, sizes, centres, radii = layout.measure()
    labels = np.searchsorted(ids, layout.cluster_ids)
    squares = np.square(layout.positions - centres[labels]).sum(axis=1)
    piece_counts = np.bincount(labels[np.unique(pieces_of(layout), return_index=True)[1]])
    return Metrics(
        len(ids),
        int(layout.is_cut().sum()),
        float(sizes.std() / sizes.mean()),
        float(np.sqrt(squares.mean())),
        float(radii.max()),
        ids[piece_counts > 1].tolist(),
    )
