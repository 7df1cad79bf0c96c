"""From messages as they arrive to a map: which poses count, and when recording can begin."""

import math
import re
from collections import deque
from collections.abc import Callable

import numpy as np

from map_clustering_ros.core.base.arrays import Array
from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.extraction.geometry import Pose
from map_clustering_ros.extraction.pairing import Pairing
from map_clustering_ros.extraction.recorder import Recorder
from map_clustering_ros.extraction.scans import Scan

# Seconds from the start.
SETTLING = 1.0  # For every topic to be heard once.
WAIT_FOR_NODE = 5.0
WAIT_FOR_MAP = 60.0  # From a clustering node that is known to be there.

_PARKED = 0.1  # Metres that odometry may wander while the robot stands.


class PoseSelection:
    """Holds poses back at first, so that a respawned recorder knows its places before it adds any.

    `now` is in seconds since the start, on a clock that neither pauses nor goes back.
    """

    def __init__(self, recorder: Recorder, warn: Callable[[str, str], None]) -> None:
        self.recorder, self._warn = recorder, warn
        self.frame = recorder.settings.map_frame.lstrip("/")
        self.is_recording = False
        self.has_localizer = False
        self.expects_localizer = False
        self._pairing = Pairing()
        # Apart, so that fast odometry cannot push out a pose that is sent only once.
        self._held = {kind: deque[tuple[Pose, str]](maxlen=10_000) for kind in (False, True)}
        self._parked: Pose | None = None
        self._has_map = self._has_warned_of_drift = False

    def add_pose(self, pose: Pose, frame: str, is_odometry: bool, now: float) -> bool:
        """Whether it is used. Odometry gives way to a localizer, which it would contradict."""
        if not self.is_recording:
            self._held[is_odometry].append((pose, frame))
            return False
        if is_odometry and (self.has_localizer or self._waits_for_localizer(pose, frame)):
            return False
        self._check_frame("odometry" if is_odometry else "a pose", frame)
        self.has_localizer |= not is_odometry
        if _drifts(self.frame) and not self._has_warned_of_drift:
            self._has_warned_of_drift = True
            self._warn(
                "drift",
                f"recording in {self.frame!r}: an odometry frame drifts and starts afresh with "
                "the robot, so revisits will be missed; give a localized pose if there is one",
            )
        if is_odometry and self._parked:
            self._pairing.add_pose(self._parked, now)
        self._parked = None
        self._pairing.add_pose(pose, now)
        return True

    def add_scan(self, scan: Scan) -> None:
        self._pairing.add_scan(scan.checked())
        self.recorder.has_laser = True

    def add_map(self, ids: Array, positions: Array, frame: str) -> None:
        self._has_map = True
        if len(ids):
            self._check_frame("the clustering node's map", frame)
            if np.spacing(np.abs(positions).max()) > self.recorder.settings.robot_radius / 2:
                self._warn(
                    "precision",
                    "the map is too far from its origin for float32: after a respawn, known "
                    "places will be out by enough to matter; use a nearer origin",
                )
        self.recorder.follow_map(ids, positions)

    def advance(self, now: float, is_map_expected: bool = False) -> None:
        """Record what is ready."""
        wait = SETTLING if self._has_map else WAIT_FOR_MAP if is_map_expected else WAIT_FOR_NODE
        if not self.is_recording and now >= wait:
            self._begin(now)
        for moment in self._pairing.ready(now):
            self.recorder.record(moment)

    def _begin(self, now: float) -> None:
        self.is_recording = True
        for is_odometry, held in self._held.items():
            for pose, frame in held:
                try:
                    self.add_pose(pose, frame, is_odometry, now)
                except MapError as error:
                    self._warn("odom" if is_odometry else "pose", str(error))
            held.clear()

    def _waits_for_localizer(self, odometry: Pose, frame: str) -> bool:
        """The first place fixes the map's frame for good, so odometry is slow to give it."""
        if self.frame == frame.lstrip("/") or not (self.expects_localizer or _drifts(frame)):
            return False
        self._parked = self._parked or odometry
        if math.dist(self._parked.position, odometry.position) <= _PARKED:
            return True
        if self.expects_localizer or self.frame:
            self._parked = None
            self._warn(
                "no pose",
                "the robot moves, but no localized pose has come, so nothing is recorded; "
                f"map_frame {frame!r} records a new map by odometry",
            )
            return True
        return False

    def _check_frame(self, what: str, frame: str) -> None:
        if not (frame := frame.lstrip("/")):
            raise MapError(f"{what} without a frame_id is refused")
        self.frame = self.frame or frame
        if frame != self.frame:
            raise MapError(
                f"{what} in frame {frame!r} is refused: places are recorded in {self.frame!r}; "
                "map_frame chooses the frame"
            )


def _drifts(frame: str) -> bool:
    return bool(re.search("odom[^/]*$", frame))
