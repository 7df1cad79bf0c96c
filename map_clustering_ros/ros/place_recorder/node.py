"""The node that records places and routes for a robot that has no graph of its own."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.subscription import SubscriptionEventCallbacks
from sensor_msgs.msg import LaserScan, PointCloud2
from visualization_msgs.msg import MarkerArray

from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.extraction.geometry import Pose
from map_clustering_ros.extraction.history import History
from map_clustering_ros.extraction.place_ids import PlaceIds
from map_clustering_ros.extraction.pose_selection import PoseSelection
from map_clustering_ros.extraction.recorded_places import News
from map_clustering_ros.extraction.recorder import Recorder
from map_clustering_ros.extraction.scans import Scan
from map_clustering_ros.extraction.settings import RecorderSettings
from map_clustering_ros.ros.clouds import read_cloud
from map_clustering_ros.ros.discoveries import discovery_publisher, landmark_marker, route_marker
from map_clustering_ros.ros.qos import LATCHED, SENSOR
from map_clustering_ros.ros.runtime.parameters import Parameters

_TICK = 0.1  # Seconds.
_QUIET = 10.0  # Seconds between the first two warnings of one kind. Then the gap doubles.
_TIDYING = 60.0  # Seconds between two looks at the history.


class PlaceRecorder(Node):
    def __init__(self) -> None:
        super().__init__("place_recorder")
        self._warned: dict[str, tuple[float, float]] = {}  # When last, and the gap to the next.
        settings = Parameters(self, RecorderSettings(), self._change_settings).values
        self._recorder = Recorder(settings, PlaceIds(), self._warn)
        self._intake = PoseSelection(self._recorder, self._warn)
        self._landmarks, self._history = discovery_publisher(self), History()
        self._poses = self.create_publisher(PoseWithCovarianceStamped, "~/pose", LATCHED)
        self._newest: dict[type, Any] = {}  # Of each kind of pose.
        self._localizer = self._listen(PoseWithCovarianceStamped, "pose", self._take_pose)
        # A localizer that does not latch is heard above, so a warning about it would mislead.
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        self._listen(
            PoseWithCovarianceStamped, "pose", self._take_latched, LATCHED, event_callbacks=quiet
        )
        self._listen(Odometry, "odom", self._take_pose)
        self._listen(LaserScan, "scan", self._take_scan)
        self._map = self._listen(PointCloud2, "map_clustering/assignments", self._take_map, LATCHED)
        self._start = time.monotonic()
        # Simulated time may stand still, and held poses must not wait for it.
        clock = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(_TICK, self._advance, clock=clock)
        self.create_timer(_TIDYING, self._shorten_history, clock=clock)

    def _listen(
        self, kind: Any, topic: str, take: Callable[[Any], None], qos: Any = SENSOR, **options: Any
    ) -> Any:
        def take_or_refuse(message: Any) -> None:
            try:
                take(message)
            except MapError as error:
                self._warn(topic, str(error))

        return self.create_subscription(kind, topic, take_or_refuse, qos, **options)

    def _take_latched(self, message: PoseWithCovarianceStamped) -> None:
        """AMCL says nothing more while the robot stands. Later ones would be copies."""
        if PoseWithCovarianceStamped not in self._newest:
            self._take_pose(message)

    def _take_pose(self, message: Any) -> None:
        pose, is_odometry = pose_of(message), isinstance(message, Odometry)
        self._newest[type(message)] = message
        if self._intake.add_pose(pose, message.header.frame_id, is_odometry, self._now()):
            self._pass_on(message)

    def _pass_on(self, message: Any) -> None:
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
        if not intake.has_localizer:
            intake.expects_localizer = self._expects_localizer()
        if intake.is_recording:
            intake.advance(self._now())
        else:
            known = len(places.position_of)
            intake.advance(self._now(), self.count_publishers(self._map.topic_name) > 0)
            if intake.is_recording:
                self.get_logger().info(f"recording, with {known} known places")
                if intake.has_localizer:  # Its pose was held back, and no other may follow.
                    self._pass_on(self._newest[PoseWithCovarianceStamped])
        news = places.take_news()
        self._history.add(news)
        self._publish(news)

    def _expects_localizer(self) -> bool:
        """Whether one is there, or the user has named its topic."""
        topic = self._localizer.topic_name
        return topic != self.resolve_topic_name("pose", only_expand=True) or any(
            publisher.topic_type.endswith("/PoseWithCovarianceStamped")
            for publisher in self.get_publishers_info_by_topic(topic)
        )

    def _shorten_history(self) -> None:
        """Only a new publisher forgets what resets have removed."""
        if news := self._history.shortened(self._recorder.places.position_of):
            self.destroy_publisher(self._landmarks)
            self._landmarks = discovery_publisher(self)
            self._publish(news)

    def _publish(self, news: News) -> None:
        frame, size = self._intake.frame, self._recorder.settings.spacing / 5
        markers = [landmark_marker(*place, frame, size) for place in news.places.items()]
        markers += [route_marker(*route, frame=frame) for route in news.routes]
        if markers:
            self._landmarks.publish(MarkerArray(markers=markers))

    def _change_settings(self, settings: RecorderSettings) -> None:
        self._recorder.settings = settings

    def _now(self) -> float:
        return time.monotonic() - self._start

    def _warn(self, kind: str, message: str) -> None:
        last, gap = self._warned.get(kind, (-_QUIET, _QUIET / 2))
        if self._now() >= last + gap:
            self._warned[kind] = self._now(), 2 * gap
            self.get_logger().warning(message)


def pose_of(message: Any) -> Pose:
    """From a PoseWithCovarianceStamped or an Odometry."""
    at, turn = message.pose.pose.position, message.pose.pose.orientation
    return Pose.checked(_stamp_of(message), (at.x, at.y, at.z), (turn.x, turn.y, turn.z, turn.w))


def _stamp_of(message: Any) -> float:
    return message.header.stamp.sec + 1e-9 * message.header.stamp.nanosec
