"""Rigid motions as 4 by 4 matrices, and poses found by chaining them."""

from collections.abc import Mapping

import numpy as np

from map_clustering_ros.core.base.arrays import Array

WORLD = 0  # The number of the pose that fixed ones are measured from.


def motions(values: Mapping[str, Array]) -> Array:
    """From x, y and z with a quaternion or with roll, pitch and yaw. What is missing is 0."""
    result = np.tile(np.eye(4), (len(values["x"]), 1, 1))
    if "qw" in values:
        x, y, z, w = (values[name] for name in ("qx", "qy", "qz", "qw"))
        cross = np.zeros((len(x), 3, 3))
        cross[:, 2, 1], cross[:, 0, 2], cross[:, 1, 0] = x, y, z
        cross = cross - cross.transpose(0, 2, 1)
        scale = 2 / np.maximum(x * x + y * y + z * z + w * w, 1e-300)
        result[:, :3, :3] += scale[:, None, None] * (w[:, None, None] * cross + cross @ cross)
    for name, (a, b) in {"roll": (1, 2), "pitch": (2, 0), "yaw": (0, 1)}.items():
        if name in values:
            cos, sin = np.cos(values[name])[:, None], np.sin(values[name])[:, None]
            first, second = result[:, a], result[:, b]
            result[:, a], result[:, b] = cos * first - sin * second, sin * first + cos * second
    for axis, name in enumerate("xyz"):
        result[:, axis, 3] = values.get(name, 0)
    return result


def inverted(motion: Array) -> Array:
    result = motion.copy()
    result[:, :3, :3] = motion[:, :3, :3].transpose(0, 2, 1)
    result[:, :3, 3:] = -(result[:, :3, :3] @ motion[:, :3, 3:])
    return result


def chained(count: int, ends: Array, steps: Array) -> Array:
    """The poses 0 to `count`, from the steps that lead from `ends[:, 0]` to `ends[:, 1]`.

    A step from `WORLD` fixes a pose. Any other pose hangs on the nearest lower number that it has
    a step with, which is odometry and not a loop closure. A piece that nothing fixes starts at
    the origin.
    """
    poses, anchor = np.tile(np.eye(4), (count + 1, 1, 1)), np.arange(count + 1)
    low, high = np.minimum(*ends.T), np.maximum(*ends.T)
    rank = np.where(low == WORLD, 0, high - low)
    is_first = True
    while len(joining := np.flatnonzero(low != high)):
        joining = joining[np.lexsort((rank[joining], high[joining]))]
        joining = joining[np.diff(high[joining], prepend=-1) != 0]
        start, end = ends[joining].T
        # Between the anchors of the two ends, which at first are the ends themselves.
        step = steps[joining] if is_first else poses[start] @ steps[joining] @ inverted(poses[end])
        backwards = anchor[start] > anchor[end]
        step[backwards] = inverted(step[backwards])
        poses[high[joining]], anchor[high[joining]] = step, low[joining]
        while (anchor[anchor] != anchor).any():  # Each pass halves every chain.
            poses, anchor = poses[anchor] @ poses, anchor[anchor]
        low, high = np.minimum(*anchor[ends].T), np.maximum(*anchor[ends].T)
        rank, is_first = low, False
    return poses
