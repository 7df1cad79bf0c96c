"""Cluster outlines that hug the cluster's own routes, so a bent corridor covers no neighbour."""

import math
import time
from collections import defaultdict
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from shapely.geometry import LineString, MultiLineString, MultiPoint, Point, Polygon
from shapely.ops import polygonize, triangulate, unary_union

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.graph.layout import Layout, Parents
from map_clustering_ros.core.search.fitness import TINY

_MARGIN = 0.3  # Around the routes, in spacings.
_CLOSING = 0.75  # Gaps narrower than twice this are filled.
_SLACK = 0.07  # An outline is kept until its routes have moved this far within it.
_HUB_ROUTES = 100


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


class _Outline(NamedTuple):
    segments: Array  # (links, 2, 3): what it was drawn around.
    rings: list[Array]


class Outlines:
    """Each cluster's outline as closed (k, 3) rings, worked out again only when it changes."""

    def __init__(self) -> None:
        self._known: dict[int, _Outline] = {}
        self._groups: dict[tuple[int, int], tuple[list[Array], list[Array]]] = {}
        self.spacing = math.inf  # It follows `spacing_of` in steps.
        self.complete = True

    def follow(self, layout: Layout, seconds: float = math.inf) -> dict[int, list[Array]]:
        """The outlines by cluster id. Those that `seconds` did not allow for are left out."""
        spacing, deadline = spacing_of(layout), time.monotonic() + seconds
        if not 0.8 < spacing / self.spacing < 1.25:
            self.spacing, self._known = spacing, {}
        ids, firsts = np.unique(layout.cluster_ids, return_index=True)
        # A link from a landmark to itself stands for a cluster that has no other.
        links = np.concatenate((np.column_stack((firsts, firsts)), layout.inner_links()))
        owners = layout.cluster_ids[links[:, 0]]
        order = np.argsort(owners, kind="stable")
        segments = layout.positions.take(links.take(order, axis=0), axis=0)
        bounds = [*np.searchsorted(owners[order], ids).tolist(), len(links)]

        known = {}
        for cluster, (start, end) in zip(ids.tolist(), pairwise(bounds), strict=True):
            own = segments[start:end]
            if outline := self._still_fitting(self._known.get(cluster), own):
                known[cluster] = outline
            elif time.monotonic() < deadline:
                known[cluster] = _Outline(own.copy(), _rings(own, self.spacing))
        self._known, self.complete = known, len(known) == len(ids)
        return {cluster: outline.rings for cluster, outline in known.items()}

    def _still_fitting(self, outline: _Outline | None, segments: Array) -> _Outline | None:
        """The outline, shifted if need be. A loop closure moves most clusters but bends few."""
        if outline is None or outline.segments.shape != segments.shape:
            return None
        moves = segments - outline.segments
        if np.abs(moves).max() <= _SLACK * self.spacing:
            return outline
        shift = moves.mean(axis=(0, 1))
        if np.abs(moves - shift).max() > _SLACK * self.spacing:
            return None
        return _Outline(outline.segments + shift, [ring + shift for ring in outline.rings])

    def above(
        self, layout: Layout, rings: dict[int, list[Array]], parents: Parents
    ) -> list[dict[int, list[Array]]]:
        """The outlines of each upper level, drawn around those that `follow` gave."""
        levels, groups = [], {}
        cut = layout.routes[layout.is_cut()]
        # One route between two clusters is enough to draw them as one.
        pairs = np.sort(layout.cluster_ids[cut])
        cut = cut[np.unique(pairs[:, 0] << 32 | pairs[:, 1], return_index=True)[1]]
        owners, routes = layout.cluster_ids[cut].tolist(), list(layout.positions[cut])
        for level, parent_of in enumerate(parents if self.complete else ()):
            parts: dict[int, list[Array]] = defaultdict(list)
            bridges = defaultdict(list)
            for cluster, own in rings.items():
                parts[parent_of[cluster]] += own
            owners = [[parent_of[one], parent_of[other]] for one, other in owners]
            for (one, other), route in zip(owners, routes, strict=True):
                if one == other:
                    bridges[one].append(route[:, :2])
            for parent, inner in parts.items():
                former, outer = self._groups.get((level, parent), ([], []))
                if list(map(id, former)) != list(map(id, inner)):
                    outer = _around(inner, bridges[parent], self.spacing)
                groups[level, parent] = inner, outer
            rings = {parent: groups[level, parent][1] for parent in parts}
            levels.append(rings)
        self._groups = groups
        return levels


def triangles_in(rings: list[Array]) -> Array:
    """(3k, 3) corners of triangles that fill the rings."""
    corners = [np.empty((0, 3))]
    for ring in rings:
        flat, wkb = ring[:, :2], b"".join(each.wkb[13:] for each in triangulate(LineString(ring)))
        triangles = np.frombuffer(wkb).reshape(-1, 4, 3)[:, :3]  # Closed rings behind a header.
        # A triangle is inside if a ray from its middle crosses the ring an odd number of times.
        x, y = triangles[:, :, :2].mean(axis=1).T[:, :, None]
        (x0, y0), (x1, y1) = flat[:-1].T, flat[1:].T
        crosses = ((y0 > y) != (y1 > y)) & (
            ((x - x0) * (y1 - y0) < (x1 - x0) * (y - y0)) == (y1 > y0)
        )
        corners.append(triangles[crosses.sum(axis=1) % 2 == 1].reshape(-1, 3))
    return np.concatenate(corners)


def _around(rings: list[Array], bridges: list[Array], spacing: float) -> list[Array]:
    shapes = [Polygon(ring[:, :2]).buffer(_CLOSING * spacing, 2) for ring in rings]
    shapes.append(MultiLineString(bridges).buffer((_CLOSING + _MARGIN) * spacing, 2))
    shape = unary_union(shapes).buffer((0.08 - _CLOSING) * spacing, 2).simplify(0.05 * spacing)
    return _lifted(shape, np.concatenate(rings))


def _rings(segments: Array, spacing: float) -> list[Array]:
    lengths = np.linalg.norm(segments[:, 0, :2] - segments[:, 1, :2], axis=1)
    if not (lengths > TINY).any():
        shape, points = Point(segments[0, 0, :2]).buffer(_MARGIN * spacing, 3), segments[0]
    else:
        own = min(max(float(np.median(lengths)), spacing / 2), 1.5 * spacing)
        covered = _covered(segments[lengths > TINY, :, :2])
        shape = covered.buffer(_CLOSING * own, 3).buffer((_MARGIN - _CLOSING) * own, 3)
        shape, points = shape.simplify(0.03 * own), segments.reshape(-1, 3)
    return _lifted(shape, points)


def _covered(segments: Array) -> Any:
    """The routes and all that they enclose, which is far quicker to widen than each route."""
    if len(segments) > _HUB_ROUTES:
        points, ends, degrees = np.unique(
            segments.reshape(-1, 2), axis=0, return_inverse=True, return_counts=True
        )
        if degrees.max() > _HUB_ROUTES:
            return MultiPoint(points).convex_hull
        # Crossings cost time, so a dense cluster is outlined by a tree and some more of its routes.
        ends, lengths = ends.reshape(-1, 2), np.linalg.norm(segments[:, 0] - segments[:, 1], axis=1)
        if len(ends) > 2.5 * len(points):
            from scipy.sparse import coo_matrix, csgraph  # Large, and few maps need it.

            tree = csgraph.minimum_spanning_tree(
                coo_matrix((lengths, ends.T), shape=(len(points),) * 2)
            )
            segments = points[
                np.r_[np.transpose(tree.nonzero()), ends[:: len(ends) // len(points)]]
            ]
    routes = MultiLineString(list(segments))
    crossed = unary_union(routes)
    faces = list(polygonize(crossed))
    return unary_union(faces).union(crossed) if faces else routes


def _lifted(shape: Any, points: Array) -> list[Array]:
    """A shape's rings, each corner as high as the nearest point, so that floors stay apart."""
    rings = [
        np.array(part.exterior.coords) for part in getattr(shape, "geoms", [shape]) if part.area
    ]
    if np.ptp(points[:, 2]) == 0:
        return [np.column_stack((ring, np.full(len(ring), points[0, 2]))) for ring in rings]
    from scipy.spatial import cKDTree  # Large, and a flat map does not need it.

    tree = cKDTree(points[:, :2])
    return [np.column_stack((ring, points[tree.query(ring)[1], 2])) for ring in rings]
