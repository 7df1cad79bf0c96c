"""Which cluster the robot is in."""

import numpy as np

from map_clustering_ros.core.arrays import NONE
from map_clustering_ros.core.results import Layout
from map_clustering_ros.core.values import Position

_MARGIN = 0.5  # In lengths of the nearest landmark's routes.


def current_cluster(layout: Layout, position: Position, former: int) -> int:
    """That of the nearest landmark, but the former one until another is clearly nearer."""
    if len(layout.positions) == 0:
        return NONE
    offsets = layout.positions - position
    distances = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
    nearest = distances.argmin()
    if layout.cluster_ids[nearest] != former:
        to_former = distances[layout.cluster_ids == former].min(initial=np.inf)
        ends = layout.positions[layout.routes[(layout.routes == nearest).any(axis=1)]]
        lengths = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)
        spacing = lengths.mean() if len(lengths) else distances[nearest]
        if to_former <= distances[nearest] + _MARGIN * spacing:
            return former
    return int(layout.cluster_ids[nearest])
