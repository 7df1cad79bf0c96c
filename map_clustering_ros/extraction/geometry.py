"""Poses, and distances to line segments."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.core.graph.validation import MAX_COORDINATE, Position


class Pose(NamedTuple):
    stamp: float  # Seconds.
    position: Position
    orientation: tuple[float, ...]  # A unit quaternion: x, y, z, w.

    @classmethod
    def checked(
        cls, stamp: float, position: Sequence[float], orientation: Sequence[float]
    ) -> "Pose":
        if not all(abs(each) <= MAX_COORDINATE for each in (*position, *orientation)):
            raise MapError(
                f"a pose needs finite numbers within {MAX_COORDINATE:g}, "
                f"not position {tuple(position)} and orientation {tuple(orientation)}"
            )
        if (norm := math.hypot(*orientation)) < 1e-6:
            raise MapError("a pose needs an orientation, not a quaternion of zeros")
        return cls(stamp, as_position(position), tuple(each / norm for each in orientation))

    def towards(self, later: "Pose", stamp: float) -> "Pose":
        """The pose at a time between this one's and a later one's."""
        share = (stamp - self.stamp) / (later.stamp - self.stamp)
        turn = Slerp([0, 1], Rotation.from_quat([self.orientation, later.orientation]))
        return Pose(stamp, between(self.position, later.position, share), (*turn(share).as_quat(),))

    def rotation(self) -> Rotation:
        return Rotation.from_quat(self.orientation)

    def yaw(self) -> float:
        return float(self.rotation().as_euler("ZYX")[0])

    def angle_to(self, other: "Pose") -> float:
        return float((self.rotation().inv() * other.rotation()).magnitude())

    def mounted(self, mount: Sequence[float]) -> tuple[Array, Array]:
        """The origin and rotation matrix of a sensor at x, y, z, roll, pitch, yaw on the robot."""
        body = self.rotation()
        rotation = body * Rotation.from_euler("xyz", mount[3:])
        return self.position + body.apply(mount[:3]), rotation.as_matrix()


def as_position(point: "Sequence[float] | Array") -> Position:
    return float(point[0]), float(point[1]), float(point[2])


def between(start: Position, end: Position, share: float) -> Position:
    return as_position([a + share * (b - a) for a, b in zip(start, end, strict=True)])


def distances_to_segments(points: Array, starts: Array, ends: Array) -> Array:
    """(points, segments), in 2 or 3 dimensions."""
    along, offsets = ends - starts, points[:, None] - starts
    shares = (offsets * along).sum(axis=2) / np.maximum((along**2).sum(axis=1), 1e-18)
    return np.linalg.norm(offsets - np.clip(shares, 0, 1)[..., None] * along, axis=2)
