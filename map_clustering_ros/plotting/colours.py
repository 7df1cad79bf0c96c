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


class Colours:
    def __init__(self) -> None:
        self._chosen: dict[int, int] = {}

    def follow(self, layout: Layout) -> None:
        """Where two neighbours have one colour, the younger takes another."""
        ids = np.unique(layout.cluster_ids).tolist()
        chosen = {cluster: self._index(cluster) for cluster in ids}
        pairs = np.sort(layout.cluster_ids[layout.routes[layout.is_cut()]], axis=1)
        indices = self._indices(pairs.ravel()).reshape(-1, 2)
        clashing = np.unique(pairs[indices[:, 0] == indices[:, 1], 1])
        neighbours = defaultdict(set)
        for older, younger in pairs[np.isin(pairs, clashing).any(axis=1)].tolist():
            neighbours[older].add(younger)
            neighbours[younger].add(older)
        for cluster in clashing.tolist():
            taken = {chosen[neighbour] for neighbour in neighbours[cluster]}
            offers = ((chosen[cluster] + step) % len(PALETTE) for step in range(len(PALETTE)))
            chosen[cluster] = next(
                (offer for offer in offers if offer not in taken), chosen[cluster]
            )
        self._chosen = chosen

    def rgb(self, cluster_ids: Array) -> Array:
        """(n, 3) bytes."""
        return PALETTE[self._indices(cluster_ids)]

    def _index(self, cluster: int) -> int:
        return self._chosen.get(cluster, cluster % len(PALETTE))

    def _indices(self, cluster_ids: Array) -> Array:
        ids, rows = np.unique(cluster_ids, return_inverse=True)
        return np.array([self._index(cluster) for cluster in ids.tolist()], int)[rows]
