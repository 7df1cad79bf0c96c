"""Cluster outlines that hug the cluster's own routes, so a bent corridor covers no neighbour."""

import math
import time

import numpy as np
from shapely.geometry import MultiLineString, Point

from map_clustering_ros.core.arrays import Array
from map_clustering_ros.core.fitness import TINY
from map_clustering_ros.core.results import Layout

_MARGIN = 0.3  # Around the routes, in spacings.
_CLOSING = 0.75  # Gaps narrower than twice this are filled.
_MOST_ROUTES = 2000  # A larger cluster, around a hub, is outlined by a sample of its routes.


def spacing_of(layout: Layout) -> float:
    """What a picture's sizes follow: the typical route, unless that is too short to see."""
    if len(layout.positions) == 0:
        return 1.0
    routes = layout.routes[:: 1 + len(layout.routes) // 2000]
    lengths = np.linalg.norm(
        layout.positions[routes[:, 0]] - layout.positions[routes[:, 1]], axis=1
    )
    lengths = lengths[lengths > TINY]
    diagonal = math.hypot(*(np.ptp(axis) for axis in layout.positions.T))
    typical = (
        np.median(lengths) if len(lengths) else diagonal / 3 / math.sqrt(len(layout.positions))
    )
    spacing = max(typical, diagonal / max(150, math.sqrt(2 * len(layout.positions))))
    return float(spacing) if spacing > TINY else 1.0


class Outlines:
    """Each cluster's outline as closed (k, 3) rings, worked out again only when it changes."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[float, list[Array]]] = {}
        self._spacing = math.inf
        self.complete = True

    def follow(self, layout: Layout, seconds: float = math.inf) -> dict[int, list[Array]]:
        """The outlines by cluster id. Those that `seconds` did not allow for are left out."""
        spacing, deadline = spacing_of(layout), time.monotonic() + seconds
        if not 0.8 < spacing / self._spacing < 1.25:
            self._spacing, self._known = spacing, {}
        ids, first, labels = np.unique(layout.cluster_ids, return_index=True, return_inverse=True)
        inside = layout.routes[~layout.is_cut()]
        inside = inside[np.argsort(labels[inside[:, 0]], kind="stable")]
        owners = labels[inside[:, 0]]
        bounds = np.searchsorted(owners, np.arange(len(ids) + 1)).tolist()
        # A sum that any move, and any change of members or routes, alters.
        marks = np.sin(layout.positions @ np.array([12.99, 78.23, 37.72]))
        fingerprints = np.bincount(labels, marks) + np.bincount(
            owners, marks[inside[:, 0]] * marks[inside[:, 1]], len(ids)
        )

        known = {}
        for row, (cluster, fingerprint) in enumerate(
            zip(ids.tolist(), fingerprints.tolist(), strict=True)
        ):
            former = self._known.get(cluster)
            if former is not None and abs(former[0] - fingerprint) < 1e-9:
                known[cluster] = former
            elif time.monotonic() < deadline:
                segments = layout.positions[inside[bounds[row] : bounds[row + 1]]]
                known[cluster] = (
                    fingerprint,
                    _rings(segments, layout.positions[first[row]], self._spacing),
                )
        self._known, self.complete = known, len(known) == len(ids)
        return {cluster: rings for cluster, (_, rings) in known.items()}


def _rings(segments: Array, member: Array, spacing: float) -> list[Array]:
    segments = segments[:: 1 + len(segments) // _MOST_ROUTES]
    lengths = np.linalg.norm(segments[:, 0, :2] - segments[:, 1, :2], axis=1)
    if not (lengths > TINY).any():
        shape, points = Point(member[:2]).buffer(_MARGIN * spacing, 3), member[None]
    else:
        own = min(max(float(np.median(lengths)), spacing / 2), 1.5 * spacing)
        routes = MultiLineString(list(segments[lengths > TINY, :, :2]))
        shape = routes.buffer(_CLOSING * own, 3).buffer((_MARGIN - _CLOSING) * own, 3)
        shape, points = shape.simplify(0.03 * own), segments.reshape(-1, 3)
    rings = []
    for polygon in getattr(shape, "geoms", [shape]):
        ring = np.array(polygon.exterior.coords).reshape(-1, 2)
        # Each corner takes the height of the nearest member, so ramps and floors stay apart.
        nearest = np.square(ring[:, None] - points[None, :, :2]).sum(axis=2).argmin(axis=1)
        rings.append(np.column_stack((ring, points[nearest, 2])))
    return rings
