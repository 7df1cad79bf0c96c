"""The node that records places and routes for a robot that has no graph of its own."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from sensor_msgs.msg import LaserScan, PointCloud2
from visualization_msgs.msg import MarkerArray

from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.extraction.geometry import Pose
from map_clustering_ros.extraction.place_ids import PlaceIds
from map_clustering_ros.extraction.pose_selection import PoseSelection
from map_clustering_ros.extraction.recorder import Recorder
from map_clustering_ros.extraction.scans import Scan
from map_clustering_ros.extraction.settings import RecorderSettings
from map_clustering_ros.ros.clouds import read_cloud
from map_clustering_ros.ros.discoveries import discovery_publisher, landmark_marker, route_marker
from map_clustering_ros.ros.qos import LATCHED, SENSOR
from map_clustering_ros.ros.runtime.parameters import Parameters
from map_clustering_ros.ros.runtime.process import home_folder

_TICK = 0.1  # Seconds.
_QUIET = 10.0  # Seconds between two warnings of one kind.


class PlaceRecorder(Node):
    def __init__(self) -> None:
        super().__init__("place_recorder")
        self._warned: dict[str, float] = {}
        settings = Parameters(self, RecorderSettings(), self._change_settings).values
        self._recorder = Recorder(settings, PlaceIds(home_folder() / "next_place_id"), self._warn)
        self._intake = PoseSelection(self._recorder, self._warn)
        self._landmarks = discovery_publisher(self)
        self._poses = self.create_publisher(PoseWithCovarianceStamped, "~/pose", LATCHED)
        self._listen(PoseWithCovarianceStamped, "pose", self._take_pose)
        self._listen(Odometry, "odom", self._take_pose)
        self._listen(LaserScan, "scan", self._take_scan)
        self._map = self._listen(PointCloud2, "map_clustering/assignments", self._take_map, LATCHED)
        self._start = time.monotonic()
        # Simulated time may stand still, and held poses must not wait for it.
        self.create_timer(_TICK, self._advance, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _listen(self, kind: Any, topic: str, take: Callable[[Any], None], qos: Any = SENSOR) -> Any:
        def take_or_refuse(message: Any) -> None:
            try:
                take(message)
            except MapError as error:
                self._warn(topic, str(error))

        return self.create_subscription(kind, topic, take_or_refuse, qos)

    def _take_pose(self, message: Any) -> None:
        frame, is_odometry = message.header.frame_id, isinstance(message, Odometry)
        is_used = self._intake.add_pose(pose_of(message), frame, is_odometry, self._now())
        if is_used and self._poses.get_subscription_count():
            self._poses.publish(PoseWithCovarianceStamped(header=message.header, pose=message.pose))

    def _take_scan(self, scan: LaserScan) -> None:
        geometry = (scan.angle_min, scan.angle_increment, scan.range_min, scan.range_max)
        self._intake.add_scan(Scan(_stamp_of(scan), *geometry, np.asarray(scan.ranges)))

    def _take_map(self, cloud: PointCloud2) -> None:
        points = read_cloud(cloud)
        positions = np.column_stack([points[axis] for axis in "xyz"])
        self._intake.add_map(points["landmark_id"], positions, cloud.header.frame_id)

    def _advance(self) -> None:
        intake, places = self._intake, self._recorder.places
        if intake.is_recording:
            intake.advance(self._now())
        else:
            known = len(places.position_of)
            intake.advance(self._now(), self.count_publishers(self._map.topic_name) > 0)
            if intake.is_recording:
                self.get_logger().info(f"recording, with {known} known places")
        news, frame, size = places.take_news(), intake.frame, self._recorder.settings.spacing / 5
        markers = [landmark_marker(*place, frame, size) for place in news.places.items()]
        markers += [route_marker(*route, frame=frame) for route in news.routes]
        if markers:
            self._landmarks.publish(MarkerArray(markers=markers))

    def _change_settings(self, settings: RecorderSettings) -> None:
        self._recorder.settings = settings

    def _now(self) -> float:
        return time.monotonic() - self._start

    def _warn(self, kind: str, message: str) -> None:
        if self._now() >= self._warned.get(kind, -_QUIET) + _QUIET:
            self._warned[kind] = self._now()
            self.get_logger().warning(message)


def pose_of(message: Any) -> Pose:
    """From a PoseWithCovarianceStamped or an Odometry."""
    at, turn = message.pose.pose.position, message.pose.pose.orientation
    return Pose.checked(_stamp_of(message), (at.x, at.y, at.z), (turn.x, turn.y, turn.z, turn.w))


def _stamp_of(message: Any) -> float:
    return message.header.stamp.sec + 1e-9 * message.header.stamp.nanosec
