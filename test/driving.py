"""A robot on a given way among walls without thickness, and the scans that it takes."""

import math
from itertools import pairwise

import numpy as np

from map_clustering_ros.extraction.geometry import Pose
from map_clustering_ros.extraction.scans import Scan

# Two lanes 0.6 m apart, with a wall between them that ends at x = 5.
HAIRPIN_WALLS = [((-2, 0.3), (5, 0.3))]
HAIRPIN = [(0, 0), (5.4, 0), (5.4, 0.6), (0, 0.6)]


def pose_at(stamp, x, y, yaw=0.0, z=0.0):
    return Pose.checked(stamp, (x, y, z), (0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2)))


def poses_along(corners, step=0.1, start=100.0):
    """At 1 m/s."""
    poses = []
    for a, b in pairwise(np.array(corners, float)):
        for x, y in np.linspace(a, b, math.ceil(math.dist(a, b) / step) + 1)[bool(poses) :]:
            yaw = math.atan2(b[1] - a[1], b[0] - a[0])
            poses.append(pose_at(start + step * len(poses), float(x), float(y), yaw))
    return poses


def cross(a, b):
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def cast(origin, directions, walls):
    """For each direction, the multiple of it at which the first wall is."""
    walls = np.array(walls, float).reshape(-1, 2, 2)
    offsets, along = walls[:, 0] - origin, walls[:, 1] - walls[:, 0]
    with np.errstate(divide="ignore", invalid="ignore"):
        slant = cross(directions[:, None], along)
        ranges, shares = cross(offsets, along) / slant, cross(offsets, directions[:, None]) / slant
    is_hit = (ranges > 0) & (shares >= 0) & (shares <= 1)
    return np.where(is_hit, ranges, np.inf).min(axis=1, initial=np.inf)


def crosses(start, end, walls):
    return cast(np.array(start[:2]), np.array([np.subtract(end[:2], start[:2])]), walls)[0] <= 1


def scan_at(pose, walls, mount=(0.0,) * 6, degrees=360, clockwise=False):
    """The mount may be turned, and rolled upside down."""
    x, y, _, roll, _, turn = mount
    yaw = pose.yaw()
    origin = complex(*pose.position[:2]) + complex(x, y) * np.exp(1j * yaw)
    increment = math.radians(-1 if clockwise else 1)
    angles = increment * (np.arange(degrees) - degrees / 2)
    bearings = yaw + turn + round(math.cos(roll)) * angles
    directions = np.column_stack((np.cos(bearings), np.sin(bearings)))
    ranges = cast(np.array([origin.real, origin.imag]), directions, walls)
    ranges[ranges > 6] = np.inf
    return Scan(pose.stamp, float(angles[0]), increment, 0.05, 6.0, ranges.astype(np.float32))
