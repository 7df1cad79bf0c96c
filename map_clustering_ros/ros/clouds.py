"""Assignments and clusters as point clouds, written and read."""

from array import array
from typing import Any

import numpy as np
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.graph.validation import Position

REMOVED = -1

_DISPLAY = [("x", "<f4"), ("y", "<f4"), ("z", "<f4"), ("rgb", "<f4")]
ASSIGNMENT = np.dtype(
    [*_DISPLAY, ("landmark_id", "<i4"), ("cluster_id", "<i4"), ("revision", "<u4")]
)
CLUSTER = np.dtype(
    [
        *_DISPLAY,
        ("cluster_id", "<i4"),
        ("size", "<i4"),
        ("radius", "<f4"),
        ("level", "<i4"),
        ("parent_id", "<i4"),
    ]
)

_SHIFTS = np.array([1 << 16, 1 << 8, 1], "<u4")
_DATATYPES = {"<f4": PointField.FLOAT32, "<i4": PointField.INT32, "<u4": PointField.UINT32}
_FIELDS = {
    layout: [
        PointField(name=name, offset=4 * index, datatype=_DATATYPES[kind], count=1)
        for index, (name, kind, *_) in enumerate(layout.descr)
    ]
    for layout in (ASSIGNMENT, CLUSTER)
}


def cloud_points(layout: "np.dtype[Any]", positions: Array, rgb: Array, **columns: Any) -> Array:
    """The points of a cloud, from (n, 3) positions, (n, 3) colour bytes and its other fields."""
    points = np.empty(len(positions), layout)
    points["x"], points["y"], points["z"] = positions.T
    points["rgb"] = rgb.dot(_SHIFTS).view("<f4")
    for name, values in columns.items():
        points[name] = values
    return points


def write_cloud(header: Header, points: Array) -> PointCloud2:
    return PointCloud2(
        header=header,
        height=1,
        width=len(points),
        fields=_FIELDS[points.dtype],
        point_step=points.itemsize,
        row_step=points.nbytes,
        data=array("B", points.tobytes()),
        is_dense=True,
    )


def read_cloud(cloud: PointCloud2) -> Array:
    """Any of the node's clouds as a structured array: `points["cluster_id"]`, and so on."""
    kinds = {datatype: kind for kind, datatype in _DATATYPES.items()}
    return np.frombuffer(
        cloud.data, [(field.name, kinds[field.datatype]) for field in cloud.fields]
    )


class Assignments:
    """The node's current assignment, kept from `~/assignments` and `~/assignment_updates`.

    The two topics are not in step, so updates are kept until a full cloud has caught up with them.
    """

    def __init__(self) -> None:
        self.cluster_of: dict[int, int] = {}
        self.position_of: dict[int, Position] = {}
        self.revision = 0
        self._full_revision = 0
        self._updates: list[Array] = []

    def take_full(self, cloud: PointCloud2) -> None:
        points = read_cloud(cloud)
        # An empty cloud has no revision. The updates that emptied the map apply again harmlessly.
        revision = int(points["revision"][0]) if len(points) else self._full_revision
        if revision < self._full_revision:  # The node has started on another map.
            self._updates = []
        self._updates = [each for each in self._updates if each["revision"][0] > revision]
        self.cluster_of, self.position_of = {}, {}
        self.revision = self._full_revision = revision
        for each in (points, *self._updates):
            self._apply(each)

    def take_update(self, cloud: PointCloud2) -> None:
        points = read_cloud(cloud)
        if len(points) and points["revision"][0] > self._full_revision:
            self._updates.append(points)
            self._apply(points)

    def _apply(self, points: Array) -> None:
        for x, y, z, _, landmark, cluster, self.revision in points.tolist():
            if cluster == REMOVED:
                self.cluster_of.pop(landmark, None)
                self.position_of.pop(landmark, None)
            else:
                self.cluster_of[landmark], self.position_of[landmark] = cluster, (x, y, z)
