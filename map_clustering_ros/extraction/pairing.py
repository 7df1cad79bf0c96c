"""Pairing poses with scans by their stamps, whichever arrives first."""

import math
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from map_clustering_ros.extraction.geometry import Pose
from map_clustering_ros.extraction.scans import Scan

PATIENCE = 1.0  # Seconds on the caller's clock that a pose waits for a late scan.
TOLERANCE = 0.05  # Seconds between the stamps of a scan and the pose that stands in for its own.
REWIND = 1.0  # Seconds. A stamp that is less far back is a straggler.

_INTERPOLATED_TIME, _INTERPOLATED_DISTANCE = 0.25, 0.3  # Between two poses, at most.
_MAX_POSES, _MAX_SCANS = 10_000, 2_000


class Moment(NamedTuple):
    pose: Pose
    scan: Scan | None = None
    scan_pose: Pose | None = None  # Where the robot was when it took the scan.


class Pairing:
    def __init__(self) -> None:
        self._poses: deque[tuple[float, Pose]] = deque(maxlen=_MAX_POSES)
        self._scans: deque[Scan] = deque(maxlen=_MAX_SCANS)
        self._newest_pose = self._newest_scan = -math.inf
        self._previous: Pose | None = None

    def add_pose(self, pose: Pose, now: float) -> None:
        if not 0 < self._newest_pose - pose.stamp <= REWIND:
            self._newest_pose = pose.stamp
            self._poses.append((now, pose))

    def add_scan(self, scan: Scan) -> None:
        if self._newest_scan - scan.stamp > REWIND:
            self._scans.clear()
        elif scan.stamp < self._newest_scan:
            return
        self._newest_scan = scan.stamp
        self._scans.append(scan)

    def ready(self, now: float) -> Iterator[Moment]:
        """The poses, in order, for which no better scan is to be expected."""
        while self._poses:
            arrival, pose = self._poses[0]
            awaits_scan = -math.inf < self._newest_scan < pose.stamp  # Not without a laser.
            if awaits_scan and now - arrival < PATIENCE:
                return
            self._poses.popleft()
            moment, self._previous = self._pair(pose), pose
            yield moment

    def _pair(self, pose: Pose) -> Moment:
        earlier = None
        while self._scans and self._scans[0].stamp <= pose.stamp:
            earlier = self._scans.popleft()
        if (previous := self._previous) and _is_smooth(previous, pose):
            if earlier and earlier.stamp >= previous.stamp:
                return Moment(pose, earlier, previous.towards(pose, earlier.stamp))
            return Moment(pose)  # A later scan gets its exact pose from the next one.
        scans = filter(None, (earlier, self._scans[0] if self._scans else None))
        nearest = min(scans, key=lambda scan: abs(scan.stamp - pose.stamp), default=None)
        if nearest and abs(nearest.stamp - pose.stamp) <= TOLERANCE:
            return Moment(pose, nearest, pose)
        return Moment(pose)


def _is_smooth(first: Pose, second: Pose) -> bool:
    is_near = math.dist(first.position, second.position) <= _INTERPOLATED_DISTANCE
    return is_near and 0 < second.stamp - first.stamp <= _INTERPOLATED_TIME
