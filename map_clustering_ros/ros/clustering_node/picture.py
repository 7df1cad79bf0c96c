"""The picture for RViz: a few list markers, each in a namespace that can be switched off."""

import numpy as np
from visualization_msgs.msg import Marker

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.graph.layout import Clusters, Layout
from map_clustering_ros.live_map.live_map import Snapshot
from map_clustering_ros.plotting.colours import Colours
from map_clustering_ros.plotting.outlines import Outlines, spacing_of, triangles_in
from map_clustering_ros.ros.clustering_node.marker_bytes import Layer, serialized
from map_clustering_ros.ros.discoveries import point_of

MAX_LABELS = 100
MAX_DETAILED_LANDMARKS = 20_000  # Routes and outlines are drawn for these, around the robot.
_MAX_SPHERES = 5000
_OUTLINE_SECONDS = 0.5  # For one picture. The outlines that remain come with the next.


class Painter:
    def __init__(self, colours: Colours) -> None:
        self._colours, self._outlines = colours, Outlines()
        self._frame = ""
        self._filled: dict[int, tuple[list[Array], Array]] = {}

    @property
    def is_complete(self) -> bool:
        return self._outlines.complete

    def paint(self, snapshot: Snapshot, current: int | None) -> bytes:
        """The whole picture, which replaces the one before, as a serialized MarkerArray."""
        self._frame, layout, clusters = snapshot.frame, snapshot.layout, snapshot.clusters
        spacing, nearest = spacing_of(layout), _by_distance(clusters, current)
        detailed = nearest[
            : max(
                1,
                np.searchsorted(clusters.sizes[nearest].cumsum(), MAX_DETAILED_LANDMARKS, "right"),
            )
        ]
        part = layout.only(clusters.ids[detailed])
        rings = self._outlines.follow(part, _OUTLINE_SECONDS)

        is_cut, shape = part.is_cut(), Marker.SPHERE_LIST
        if len(layout.positions) > _MAX_SPHERES:
            shape = Marker.POINTS
        inside, cut = part.routes[~is_cut].ravel(), part.routes[is_cut].ravel()
        outlines, owners = _ring_segments(rings)
        areas, area_owners = self._areas(rings)
        layers = [
            self._layer("landmarks", shape, 0.3 * spacing, layout.positions, layout.cluster_ids),
            self._layer(
                "routes",
                Marker.LINE_LIST,
                0.1 * spacing,
                part.positions[inside],
                part.cluster_ids[inside],
            ),
            self._layer(
                "cut_routes", Marker.LINE_LIST, 0.05 * spacing, part.positions[cut], grey=0.55
            ),
            self._layer("outlines", Marker.LINE_LIST, 0.08 * spacing, outlines, owners),
            self._layer(
                "current_cluster",
                Marker.LINE_LIST,
                0.25 * spacing,
                outlines[owners == current],
                grey=1.0,
            ),
        ]
        layers.append(self._layer("areas", Marker.TRIANGLE_LIST, 1.0, areas, area_owners))
        layers[-1].marker.color.a = 0.5
        for level, upper in enumerate(self._outlines.above(part, rings, snapshot.parents), 1):
            width, points = 0.07 * (1 + level) * spacing, _ring_segments(upper)[0]
            layers.append(self._layer(f"level_{level}", Marker.LINE_LIST, width, points, grey=0.7))
        return serialized(layers, self._labels(layout, clusters, nearest[:MAX_LABELS], spacing))

    def _areas(self, rings: dict[int, list[Array]]) -> tuple[Array, Array]:
        """The points of a TRIANGLE_LIST that fills the outlines, and the cluster of each."""
        known, self._filled = self._filled, {}
        for cluster, own in rings.items():
            is_known = cluster in known and known[cluster][0] is own
            self._filled[cluster] = known[cluster] if is_known else (own, triangles_in(own))
        return _joined([(cluster, points) for cluster, (_, points) in self._filled.items()])

    def _marker(self, namespace: str, kind: int, size: float, grey: float = 1.0) -> Marker:
        # The stamp stays zero, so that RViz uses its newest transform, whatever the clock does.
        marker = Marker(ns=namespace, type=kind)
        marker.header.frame_id = self._frame
        marker.color.r = marker.color.g = marker.color.b = grey
        marker.color.a = 1.0
        # RViz complains of any scale that a type does not use.
        axes = {Marker.LINE_LIST: "x", Marker.POINTS: "xy", Marker.TEXT_VIEW_FACING: "z"}
        for axis in axes.get(kind, "xyz"):
            setattr(marker.scale, axis, float(size))
        return marker

    def _layer(
        self,
        namespace: str,
        kind: int,
        size: float,
        points: Array,
        cluster_ids: Array | None = None,
        grey: float = 1.0,
    ) -> Layer:
        rgb = None if cluster_ids is None else self._colours.rgb(cluster_ids)
        return Layer(self._marker(namespace, kind, size, grey), points, rgb)

    def _labels(
        self, layout: Layout, clusters: Clusters, rows: Array, spacing: float
    ) -> list[Marker]:
        labels, part = [], layout.only(clusters.ids[rows])
        if len(rows) == 0:
            return []
        # Readable in a view of all that is labelled, as long as a label fits its cluster.
        readable = np.linalg.norm(np.ptp(part.positions, axis=0)) / 60
        size = max(1.2 * spacing, min(readable, 0.5 * np.median(clusters.radii[rows])))
        for cluster, centre in zip(
            clusters.ids[rows].tolist(), clusters.centres[rows], strict=True
        ):
            # At the most central member, since a bent cluster's centre lies outside it.
            members = part.positions[part.cluster_ids == cluster]
            x, y, z = members[np.square(members - centre).sum(axis=1).argmin()]
            label = self._marker("labels", Marker.TEXT_VIEW_FACING, size)
            label.id, label.text = cluster, str(cluster)
            label.pose.position = point_of((x, y, z + 0.5 * size))
            labels.append(label)
        return labels


def _by_distance(clusters: Clusters, current: int | None) -> Array:
    """The rows of the clusters, from the robot's outward; without a robot, from the newest."""
    if len(clusters.ids) == 0:
        return np.empty(0, int)
    centre = clusters.centres[np.append(np.flatnonzero(clusters.ids == current), -1)[0]]
    return np.argsort(np.square(clusters.centres - centre).sum(axis=1), kind="stable")


def _ring_segments(rings: dict[int, list[Array]]) -> tuple[Array, Array]:
    """The points of a LINE_LIST through all rings, and the cluster of each."""
    return _joined([(key, ring.repeat(2, axis=0)[1:-1]) for key in rings for ring in rings[key]])


def _joined(parts: list[tuple[int, Array]]) -> tuple[Array, Array]:
    owners = np.array([cluster for cluster, _ in parts], int).repeat(
        [len(each) for _, each in parts] or 0
    )
    return np.concatenate([np.empty((0, 3)), *(each for _, each in parts)]), owners
