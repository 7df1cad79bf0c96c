"""Cluster colours that differ between neighbours, and stay as they are for as long as they can."""

from collections import defaultdict

import numpy as np

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.graph.layout import Layout

# Each shows on white paper and on RViz's dark ground.
PALETTE = np.array(
    [
        (230, 75, 60),
        (52, 140, 230),
        (60, 180, 90),
        (245, 150, 30),
        (160, 100, 220),
        (20, 190, 200),
        (240, 110, 180),
        (165, 190, 30),
        (175, 115, 75),
        (95, 95, 240),
        (225, 195, 20),
        (20, 140, 125),
    ],
    np.uint8,
)
_BEYOND = 2**62  # Above any id.


class Colours:
    """One thread may call `follow` while others call `rgb`."""

    def __init__(self) -> None:
        # The rising ids of the clusters whose colour is not that of their id, and their indices.
        self._exceptions = np.array([_BEYOND]), np.array([0])

    def follow(self, layout: Layout) -> None:
        """Where two neighbours have one colour, the younger takes another."""
        ids, pairs = np.unique(layout.cluster_ids), layout.neighbours()
        indices = self._indices(ids)
        colours = self._indices(pairs)
        clashing = np.unique(pairs[colours[:, 0] == colours[:, 1], 1])
        neighbours = defaultdict(list)
        rows = np.searchsorted(ids, pairs[np.isin(pairs, clashing).any(axis=1)])
        for older, younger in rows.tolist():
            neighbours[older].append(younger)
            neighbours[younger].append(older)
        for row in np.searchsorted(ids, clashing).tolist():
            taken = set(indices[neighbours[row]].tolist())
            offers = ((indices[row] + step) % len(PALETTE) for step in range(len(PALETTE)))
            indices[row] = next((offer for offer in offers if offer not in taken), indices[row])
        differs = indices != ids % len(PALETTE)
        self._exceptions = np.append(ids[differs], _BEYOND), np.append(indices[differs], 0)

    def rgb(self, cluster_ids: Array) -> Array:
        """(n, 3) bytes."""
        return PALETTE.take(self._indices(cluster_ids), axis=0)

    def _indices(self, cluster_ids: Array) -> Array:
        ids, indices = self._exceptions
        rows = ids.searchsorted(cluster_ids)
        return np.where(ids[rows] == cluster_ids, indices[rows], cluster_ids % len(PALETTE))
