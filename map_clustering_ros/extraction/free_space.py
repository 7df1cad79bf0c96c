"""What the robot knows to be free around it, from where it drove and what it saw of late."""

import math
from collections import deque

import numpy as np

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.graph.validation import Position
from map_clustering_ros.extraction.geometry import between, distances_to_segments
from map_clustering_ros.extraction.scans import View

_VIEWS = 16
_VIEWS_PER_SPACING = 4
_TURN_PER_VIEW = math.radians(30)
_TRAIL_POINTS = 200


class FreeSpace:
    """A short memory, so that a moved chair or a corrected pose does not haunt the map."""

    def __init__(self, start: Position, spacing: float, robot_radius: float) -> None:
        self._spacing, self._radius = spacing, robot_radius
        self._trail = deque([start, start], _TRAIL_POINTS)
        self._views: deque[View] = deque(maxlen=_VIEWS)

    def drive_to(self, position: Position) -> None:
        self._trail.append(position)

    def add_view(self, view: View) -> bool:
        """Always remember the newest view. True if it is from a new standpoint, and so stays."""
        is_new = len(self._views) < 2 or self._differ(self._views[-2], view)
        if len(self._views) >= 2:
            self._views.pop()
        self._views.extend([view] * (2 if is_new else 1))
        return is_new

    def is_free(self, start: Position, end: Position) -> bool:
        """Whether every piece of a straight way was driven over, or seen to be clear of walls.

        One view must see a piece whole: two could each see up to their side of a thin wall.
        """
        points = self._cut(start, end)
        off_trail = self._off_trail(points)
        in_doubt = np.maximum(off_trail[:-1], off_trail[1:]) > self._radius / 2
        if not in_doubt.any():
            return True
        return not self._unseen(points, in_doubt).any() and not any(
            (view.obstacles_near(points, self._radius) & in_doubt).any() for view in self._views
        )

    def is_swept(self, start: Position, end: Position) -> bool:
        """Whether the robot's body has covered a straight way between two spots where one stood."""
        length = math.dist(start, end)
        if length <= 2 * self._radius:
            return True
        share = self._radius / length
        points = self._cut(between(start, end, share), between(end, start, share))
        # The way between two points is within a quarter of the radius of one of them.
        return bool(self._off_trail(points).max() <= 0.75 * self._radius)

    def is_walled(self, start: Position, end: Position) -> bool:
        """Whether a straight way runs into an obstacle that no view has seen through."""
        points = self._cut(start, end)
        near = [view.obstacles_near(points, self._radius / 2) for view in self._views]
        return bool(near) and bool(self._unseen(points, np.any(near, axis=0)).any())

    def _off_trail(self, points: Array) -> Array:
        trail = np.array(self._trail)
        return distances_to_segments(points, trail[:-1], trail[1:]).min(axis=1)

    def _unseen(self, points: Array, pieces: Array) -> Array:
        for view in reversed(self._views):
            if not pieces.any():
                break
            pieces = pieces & ~view.sees(points)
        return pieces

    def _cut(self, start: Position, end: Position) -> Array:
        return np.linspace(start, end, 2 + int(2 * math.dist(start, end) / self._radius))

    def _differ(self, first: View, second: View) -> bool:
        distance = math.dist(first.pose.position, second.pose.position)
        has_turned = first.pose.angle_to(second.pose) > _TURN_PER_VIEW
        return has_turned or distance > self._spacing / _VIEWS_PER_SPACING
