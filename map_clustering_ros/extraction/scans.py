"""A laser scan, and what it proves about the floor around the robot."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.extraction.geometry import Pose, distances_to_segments

_WIDEST_GAP = math.radians(6)  # Between two beams. A wider wedge has not been seen.
_SAME_FLOOR = 0.5  # Metres of height.


class Scan(NamedTuple):
    """The fields of a sensor_msgs/LaserScan that matter here."""

    stamp: float
    angle_min: float
    angle_increment: float
    range_min: float
    range_max: float
    ranges: Array

    def checked(self) -> "Scan":
        angles = (self.angle_min, self.angle_increment)
        if not (len(self.ranges) > 1 and all(map(math.isfinite, angles)) and angles[1]):
            raise MapError(
                "a scan needs two ranges or more, a finite angle_min and an angle_increment, "
                f"not {len(self.ranges)}, {self.angle_min} and {self.angle_increment}"
            )
        if not 0 <= self.range_min < self.range_max:
            raise MapError(
                "a scan needs 0 <= range_min < range_max, "
                f"not {self.range_min} and {self.range_max}"
            )
        return self


class View:
    """A scan laid on the map's plane: obstacles, and a fan of free wedges between its beams.

    Beams are sorted by their bearing on the map. That makes a clockwise, turned or upside-down
    laser the same as any other.
    """

    def __init__(self, scan: Scan, pose: Pose, mount: Sequence[float], robot_radius: float) -> None:
        self.pose = pose
        origin, rotation = pose.mounted(mount)
        self._origin = origin[:2]
        ranges = np.asarray(scan.ranges, float)
        # As REP 117 has it, +inf is no echo and -inf is too near. Drivers also use 0, NaN and
        # numbers beyond range_max for a failed reading, which proves nothing.
        beams = np.flatnonzero((ranges != 0) & ((ranges <= scan.range_max) | np.isposinf(ranges)))
        angles, ranges = scan.angle_min + scan.angle_increment * beams, ranges[beams]
        directions = np.column_stack((np.cos(angles), np.sin(angles))) @ rotation[:2, :2].T
        rays = directions * np.clip(ranges, 0, min(scan.range_max, 1e6))[:, None]
        ends = self._origin + rays
        is_on_robot = np.linalg.norm(ends - pose.position[:2], axis=1) < robot_radius
        is_blind = is_on_robot | (ranges < scan.range_min)
        self._obstacles = ends[~is_blind & (ranges < scan.range_max)]

        bearings = np.arctan2(directions[:, 1], directions[:, 0])
        order = np.argsort(bearings)
        self._bearings = bearings[order]
        reach = np.where(is_blind, 0.0, np.linalg.norm(rays, axis=1))[order]
        gaps = np.diff(self._bearings, append=self._bearings[:1] + 2 * math.pi)
        depths = np.where(gaps <= _WIDEST_GAP, np.minimum(reach, np.roll(reach, -1)), 0.0)
        self._depths = np.tile(depths, 2)  # Twice round, so that any run of wedges is a slice.

    def sees(self, points: Array) -> Array:
        """For each piece between two successive points, whether all of it is in free wedges."""
        count = len(self._bearings)
        if count == 0:
            return np.zeros(len(points) - 1, bool)
        offsets = points[:, :2] - self._origin
        bearings = np.arctan2(offsets[:, 1], offsets[:, 0])
        wedges = (np.searchsorted(self._bearings, bearings) - 1) % count
        turns_left = np.diff(bearings) % (2 * math.pi) < math.pi
        first = np.where(turns_left, wedges[:-1], wedges[1:])
        last = first + np.where(turns_left, 1, -1) * np.diff(wedges) % count
        depths = np.minimum.reduceat(self._depths, np.column_stack((first, last + 1)).ravel())[::2]
        needed = np.where(self._is_on_floor(points), np.linalg.norm(offsets, axis=1), np.inf)
        return depths > np.maximum(needed[:-1], needed[1:])

    def obstacles_near(self, points: Array, margin: float) -> Array:
        """For each piece between two successive points, whether an obstacle is that near to it."""
        flat = points[:, :2]
        low, high = flat.min(axis=0) - margin, flat.max(axis=0) + margin
        x, y = self._obstacles.T
        in_box = self._obstacles[(x >= low[0]) & (x <= high[0]) & (y >= low[1]) & (y <= high[1])]
        if len(in_box) == 0:
            return np.zeros(len(points) - 1, bool)
        distances = distances_to_segments(in_box, flat[:-1], flat[1:])
        return (distances < margin).any(axis=0) & self._is_on_floor(points[1:])

    def _is_on_floor(self, points: Array) -> Array:
        return np.abs(points[:, 2] - self.pose.position[2]) <= _SAME_FLOOR
