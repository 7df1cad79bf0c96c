"""From messages as they arrive to a map: which poses count, and when recording can begin."""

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


class PoseSelection:
    """Holds poses back at first, so that a respawned recorder knows its places before it adds any.

    `now` is in seconds since the start, on a clock that neither pauses nor goes back.
    """

    def __init__(self, recorder: Recorder, warn: Callable[[str, str], None]) -> None:
        self.recorder, self._warn = recorder, warn
        self.frame = recorder.settings.map_frame.lstrip("/")
        self.is_recording = False
        self._pairing = Pairing()
        self._held: deque[tuple[Pose, str, bool]] = deque(maxlen=10_000)
        self._has_map = self._has_localizer = self._has_warned_of_drift = False

    def add_pose(self, pose: Pose, frame: str, is_odometry: bool, now: float) -> bool:
        """Whether it is used. Odometry gives way to a localizer, which it would contradict."""
        if not self.is_recording:
            self._held.append((pose, frame, is_odometry))
            return False
        if is_odometry and self._has_localizer:
            return False
        self._check_frame("odometry" if is_odometry else "a pose", frame)
        self._has_localizer |= not is_odometry
        if re.search("odom[^/]*$", self.frame) and not self._has_warned_of_drift:
            self._has_warned_of_drift = True
            self._warn(
                "drift",
                f"recording in {self.frame!r}: an odometry frame drifts and starts afresh with "
                "the robot, so revisits will be missed; give a localized pose if there is one",
            )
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
        for pose, frame, is_odometry in sorted(self._held, key=lambda held: held[2]):
            try:
                self.add_pose(pose, frame, is_odometry, now)
            except MapError as error:
                self._warn("odom" if is_odometry else "pose", str(error))
        self._held.clear()

    def _check_frame(self, what: str, frame: str) -> None:
        if not (frame := frame.lstrip("/")):
            raise MapError(f"{what} without a frame_id is refused")
        self.frame = self.frame or frame
        if frame != self.frame:
            raise MapError(
                f"{what} in frame {frame!r} is refused: places are recorded in {self.frame!r}; "
                "map_frame chooses the frame"
            )
