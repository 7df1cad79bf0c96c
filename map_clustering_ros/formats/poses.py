"""Rigid motions as 4 by 4 matrices, and poses found by chaining them."""

from collections.abc import Mapping

import numpy as np

from map_clustering_ros.core.base.arrays import Array

WORLD = 0  # The number of the pose that fixed ones are measured from.
_ANGLES = {"x": "roll", "y": "pitch", "z": "yaw"}


def motions(values: Mapping[str, Array]) -> Array:
    """From x, y and z with a quaternion or with roll, pitch and yaw. What is missing is 0."""
    # Imported here because it is slow to load, and only files that lack vertices need it.
    from scipy.spatial.transform import Rotation

    result = np.tile(np.eye(4), (len(values["x"]), 1, 1))
    if "qw" in values:
        quaternions = np.column_stack([values[name] for name in ("qx", "qy", "qz", "qw")])
        quaternions[np.linalg.norm(quaternions, axis=1) == 0, 3] = 1  # Left blank: no turn.
        result[:, :3, :3] = Rotation.from_quat(quaternions).as_matrix()
    elif angles := {axis: values[name] for axis, name in _ANGLES.items() if name in values}:
        turns = Rotation.from_euler("".join(angles), np.column_stack(list(angles.values())))
        result[:, :3, :3] = turns.as_matrix()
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
    while len(joining := np.flatnonzero(low != high)):
        joining = joining[np.lexsort((rank[joining], high[joining]))]
        joining = joining[np.diff(high[joining], prepend=-1) != 0]
        start, end = ends[joining].T
        # Between the anchors of the two ends, which at first are the ends themselves.
        step = poses[start] @ steps[joining] @ inverted(poses[end])
        backwards = anchor[start] > anchor[end]
        step[backwards] = inverted(step[backwards])
        poses[high[joining]], anchor[high[joining]] = step, low[joining]
        while (anchor[anchor] != anchor).any():  # Each pass halves every chain.
            poses, anchor = poses[anchor] @ poses, anchor[anchor]
        low, high = np.minimum(*anchor[ends].T), np.maximum(*anchor[ends].T)
        rank = low
    return poses
