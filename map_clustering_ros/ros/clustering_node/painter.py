"""Drawing the map for RViz: a few layers, each in a namespace that can be switched off."""

import math
import time

import numpy as np

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.graph.layout import Clusters, Layout, Parents
from map_clustering_ros.live_map.replica import Snapshot
from map_clustering_ros.plotting.colours import Colours
from map_clustering_ros.plotting.outlines import Outlines, triangles_in
from map_clustering_ros.ros.clustering_node.marker_layout import (
    LINE_LIST,
    POINTS,
    SPHERE_LIST,
    TEXT_VIEW_FACING,
    TRIANGLE_LIST,
)
from map_clustering_ros.ros.clustering_node.picture import Label, Layer, Picture, Shapes, Style

MAX_LABELS = 100
MAX_DETAILED_LANDMARKS = 20_000  # Routes and outlines are drawn for these, around the robot.
_MAX_SPHERES = 5000
_OUTLINE_SECONDS = 0.5  # For one picture. The outlines that remain come with the next.
_LEVEL_SHARE, _LEVEL_LAG = 0.005, 10.0  # Of a core for the upper levels, and seconds at most.


class Painter:
    def __init__(self, colours: Colours) -> None:
        self._colours, self._outlines = colours, Outlines()
        self._frame = ""
        self._drawn: dict[int, tuple[list[Array], Array, Array]] = {}  # Rings, lines, triangles.
        self._label_size = math.inf
        self._levels: list[Layer] = []
        self._levels_shape: object = None
        self._levels_due = 0.0
        self.outdated_at = math.inf  # When the same map would give a better picture than the last.

    def paint(self, snapshot: Snapshot, current: int | None) -> Picture:
        self._frame, layout, clusters = snapshot.frame, snapshot.layout, snapshot.clusters
        nearest = _by_distance(clusters, current)
        detailed = np.searchsorted(
            clusters.sizes[nearest].cumsum(), MAX_DETAILED_LANDMARKS, "right"
        )
        part = (
            layout
            if detailed == len(nearest)
            else layout.only(clusters.ids[nearest[: detailed or 1]])
        )
        rings = self._outlines.follow(part, _OUTLINE_SECONDS)
        spacing, is_cut = self._outlines.spacing, part.is_cut()

        inside, cut = part.routes[~is_cut].ravel(), part.routes[is_cut].ravel()
        shape = POINTS if len(layout.positions) > _MAX_SPHERES else SPHERE_LIST
        (outlines, owners), areas = self._outlines_and_areas(rings)
        is_current = owners == current
        layers = [
            self._layer("landmarks", shape, 0.3 * spacing, *layout[:2]),
            self._layer(
                "routes", LINE_LIST, 0.1 * spacing, part.positions[inside], part.cluster_ids[inside]
            ),
            self._layer(
                "cut_routes",
                LINE_LIST,
                0.05 * spacing,
                part.positions[cut],
                part.cluster_ids[cut[::2]].repeat(2),
                grey=0.55,
            ),
            self._layer("outlines", LINE_LIST, 0.08 * spacing, outlines, owners),
            self._layer(
                "current_cluster",
                LINE_LIST,
                0.25 * spacing,
                outlines[is_current],
                owners[is_current],
                grey=1.0,
            ),
            self._layer("areas", TRIANGLE_LIST, 1.0, *areas, alpha=0.5),
        ]
        layers += self._upper_levels(part, rings, snapshot.parents)
        return Picture(self._frame, layers, self._labels(layout, clusters, nearest[:MAX_LABELS]))

    def _upper_levels(
        self, layout: Layout, rings: dict[int, list[Array]], parents: Parents
    ) -> list[Layer]:
        """They cost most of a picture and change little, so they may lag behind for a while."""
        now, shape = time.monotonic(), (len(parents), self._frame, self._outlines.spacing)
        self.outdated_at = self._levels_due
        if now >= self._levels_due or shape != self._levels_shape or not self._levels:
            self._levels, self._levels_shape = [], shape
            for level, upper in enumerate(self._outlines.above(layout, rings, parents), 1):
                lines = _joined({key: _ring_segments(own) for key, own in upper.items()})
                width = 0.07 * (1 + level) * self._outlines.spacing
                self._levels.append(self._layer(f"level_{level}", LINE_LIST, width, *lines, 0.7))
            self.outdated_at = math.inf
            self._levels_due = now + min((time.monotonic() - now) / _LEVEL_SHARE, _LEVEL_LAG)
        if not self._outlines.complete:
            self.outdated_at = now
        return self._levels

    def _outlines_and_areas(self, rings: dict[int, list[Array]]) -> list[tuple[Array, Array]]:
        """The points of a LINE_LIST and of a TRIANGLE_LIST, each with the cluster of each point."""
        known, self._drawn = self._drawn, {}
        for cluster, own in rings.items():
            is_known = cluster in known and known[cluster][0] is own
            self._drawn[cluster] = (
                known[cluster] if is_known else (own, _ring_segments(own), triangles_in(own))
            )
        drawn = self._drawn.items()
        return [_joined({k: v[1] for k, v in drawn}), _joined({k: v[2] for k, v in drawn})]

    def _layer(
        self,
        namespace: str,
        kind: int,
        size: float,
        points: Array,
        owners: Array,
        grey: float | None = None,
        alpha: float = 1.0,
    ) -> Layer:
        """In its owners' colours, unless it is `grey`."""
        style = Style(self._frame, namespace, kind, size, grey or 1.0, alpha)
        return Layer(Shapes(style, points, None if grey else self._colours.rgb(owners)), owners)

    def _labels(self, layout: Layout, clusters: Clusters, rows: Array) -> dict[int, Label]:
        if len(rows) == 0:
            return {}
        labelled = np.isin(layout.cluster_ids, clusters.ids[rows]).nonzero()[0]
        positions, owners = layout.positions.take(labelled, axis=0), layout.cluster_ids[labelled]
        # Readable in a view of all that is labelled, as long as a label fits its cluster.
        readable = np.linalg.norm(np.ptp(positions, axis=0)) / 60
        size = max(
            1.2 * self._outlines.spacing, min(readable, 0.5 * np.median(clusters.radii[rows]))
        )
        if not 0.8 < size / self._label_size < 1.25:  # Or each label would be sent again and again.
            self._label_size = float(size)
        style = Style(self._frame, "labels", TEXT_VIEW_FACING, self._label_size)
        part = Layout(positions, owners, layout.routes[:0])
        goals = part.goals(clusters)
        ids, places = owners[goals], (positions[goals] + (0, 0, 0.5 * style.size)).tolist()
        return {
            key: Label(style, str(key), tuple(at))
            for key, at in zip(ids.tolist(), places, strict=True)
        }


def _by_distance(clusters: Clusters, current: int | None) -> Array:
    """The rows of the clusters, from the robot's outward; without a robot, from the newest."""
    if len(clusters.ids) == 0:
        return np.empty(0, int)
    centre = clusters.centres[np.append(np.flatnonzero(clusters.ids == current), -1)[0]]
    return np.argsort(np.square(clusters.centres - centre).sum(axis=1), kind="stable")


def _ring_segments(rings: list[Array]) -> Array:
    """The points of a LINE_LIST through the rings."""
    return np.concatenate([np.empty((0, 3)), *(ring.repeat(2, axis=0)[1:-1] for ring in rings)])


def _joined(parts: dict[int, Array]) -> tuple[Array, Array]:
    """All points, and the key of each."""
    owners = np.array(list(parts), int).repeat([len(each) for each in parts.values()] or 0)
    return np.concatenate([np.empty((0, 3)), *parts.values()]), owners
