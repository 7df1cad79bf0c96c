"""Each cluster's ground: what is near one of its landmarks, and nearer to no other cluster's."""

import math
from collections import defaultdict
from typing import Any

import numpy as np
from scipy.spatial import cKDTree
from shapely.geometry import Polygon
from shapely.ops import unary_union

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.graph.layout import Layout

FLOOR_HEIGHT = 1.5  # Metres. Landmarks that differ in height by less are on one floor.
# A landmark's reach, in lengths of its longest route: enough to meet that of the other end.
_REACH, _MOST_SPACINGS = 0.7, 1.5
_LONE_REACH = 0.5  # Metres, where a landmark has no route of any length.
_CORNERS = [(math.cos(math.tau * k / 8), math.sin(math.tau * k / 8)) for k in range(8)]

Point = tuple[float, float]


def polygons_of(layout: Layout) -> dict[int, Any]:
    """By cluster id. One whose ground another cuts through is a MultiPolygon."""
    positions, owners, reaches = layout.positions, layout.cluster_ids, _reaches(layout)
    cells = defaultdict(list)
    tree = cKDTree(positions[:, :2])
    for row, (x, y, z) in enumerate(positions.tolist()):
        owner, reach = int(owners[row]), float(reaches[row])
        near = np.array(tree.query_ball_point((x, y), 2 * reach))
        offsets = positions[near[owners[near] != owner]] - (x, y, z)
        corners = [(reach * east, reach * north) for east, north in _CORNERS]
        for east, north, up in offsets.tolist():
            if abs(up) < FLOOR_HEIGHT and (east or north):
                corners = _nearer_than(corners, east, north)
        # A spot that two clusters share belongs to neither.
        if not (np.abs(offsets) < (1e-9, 1e-9, FLOOR_HEIGHT)).all(axis=1).any():
            cells[owner].append(Polygon([(x + east, y + north) for east, north in corners]))
    return {each: unary_union(cells[each]) or Polygon() for each in np.unique(owners).tolist()}


def _reaches(layout: Layout) -> Array:
    starts, ends = layout.positions[layout.routes.T]
    lengths, rows = np.linalg.norm(starts - ends, axis=1).repeat(2), layout.routes.ravel()
    longest, count = np.zeros(len(layout.positions)), len(layout.positions)
    np.maximum.at(longest, rows, lengths)
    spacings = np.bincount(rows, lengths, count) / np.maximum(np.bincount(rows, None, count), 1)
    reaches = np.minimum(_REACH * longest, _MOST_SPACINGS * spacings)
    return np.where(reaches > 1e-6, reaches, _LONE_REACH)


def _nearer_than(corners: list[Point], east: float, north: float) -> list[Point]:
    """The part of a convex polygon that is nearer to the origin than to this point."""
    middle, kept = (east * east + north * north) / 2, []
    for (x0, y0), (x1, y1) in zip(corners, corners[1:] + corners[:1], strict=True):
        beyond, next_beyond = x0 * east + y0 * north - middle, x1 * east + y1 * north - middle
        if beyond <= 0:
            kept.append((x0, y0))
        if beyond * next_beyond < 0:
            share = beyond / (beyond - next_beyond)
            kept.append((x0 + share * (x1 - x0), y0 + share * (y1 - y0)))
    return kept
