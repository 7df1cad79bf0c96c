"""All that the node publishes about the map. Whatever costs the map's size has its own thread."""

import math
import threading
import time
from collections.abc import Callable

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header, Int32
from visualization_msgs.msg import MarkerArray

from map_clustering_ros.core.base.arrays import NONE
from map_clustering_ros.core.graph.validation import Position
from map_clustering_ros.live_map.live_map import Snapshot, Update
from map_clustering_ros.live_map.queries import current_cluster
from map_clustering_ros.plotting.colours import Colours
from map_clustering_ros.ros.clouds import ASSIGNMENT, CLUSTER, cloud_points, write_cloud
from map_clustering_ros.ros.clustering_node.picture import Painter
from map_clustering_ros.ros.qos import LATCHED, UPDATES

_POLL_PERIOD = 0.1
_BUSY_SHARE = 0.2  # Of the time, at most, for full clouds, and as much again for pictures.


class Outputs:
    def __init__(self, node: Node, publish_rate: float) -> None:
        self._node, self.publish_rate = node, publish_rate
        self._updates = node.create_publisher(PointCloud2, "~/assignment_updates", UPDATES)
        self._assignments = node.create_publisher(PointCloud2, "~/assignments", LATCHED)
        self._clusters = node.create_publisher(PointCloud2, "~/clusters", LATCHED)
        self._markers = node.create_publisher(MarkerArray, "~/markers", LATCHED)
        self._current = node.create_publisher(Int32, "~/current_cluster", LATCHED)
        self._colours = Colours()
        self._painter = Painter(self._colours)
        self.is_active = False
        self.robot: Position | None = None

        # The map's thread hands over `_snapshot`. The rest is what each output was last made from.
        self._snapshot: Snapshot | None = None
        self._version: object = None
        self._published: Snapshot | None = None
        self._count = 0  # Of the snapshots published.
        self._located: tuple[object, ...] = ()
        self._drawn: tuple[object, ...] = ()
        self._cluster: int | None = None
        self._clouds_at = self._clouds_cost = self._next_picture = 0.0
        self._wake, self._is_stopping = threading.Event(), False
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def activate(self) -> None:
        """Start publishing, with the whole current state."""
        self._version, self._located, self._cluster, self.is_active = None, (), None, True

    def stop(self) -> None:
        self._is_stopping = True
        self._wake.set()
        self._thread.join()

    def publish_update(self, update: Update, frame: str) -> None:
        if self.is_active and len(update.landmark_ids):
            self._updates.publish(self._assignment_cloud(update, frame))

    def refresh(self, version: object, snapshot: Callable[[], Snapshot]) -> float:
        """Take a snapshot if one is needed and due. Returns the seconds until the next may be."""
        if not self.is_active or version == self._version:
            return math.inf
        if self._snapshot is not self._published:
            return _POLL_PERIOD
        period = max(1 / self.publish_rate, self._clouds_cost / _BUSY_SHARE)
        if (wait := self._clouds_at + period - time.monotonic()) > 0 and self._version is not None:
            return wait
        self._clouds_at = time.monotonic()
        self._version, self._snapshot = version, snapshot()
        self._wake.set()
        return math.inf

    def header(self, frame: str) -> Header:
        return Header(stamp=self._node.get_clock().now().to_msg(), frame_id=frame)

    def _work(self) -> None:
        while not self._is_stopping:
            self._wake.wait(_POLL_PERIOD)
            self._wake.clear()
            if (snapshot := self._snapshot) is None:
                continue
            if snapshot is not self._published and self.is_active:
                self._publish_clouds(snapshot)
            self._published = snapshot
            if self.is_active and self._version is not None:
                self._locate_robot(snapshot)
                self._draw(snapshot)

    def _assignment_cloud(self, update: Update, frame: str) -> PointCloud2:
        revision, landmark_ids, positions, cluster_ids = update
        columns = {"landmark_id": landmark_ids, "cluster_id": cluster_ids, "revision": revision}
        points = cloud_points(ASSIGNMENT, positions, self._colours.rgb(cluster_ids), **columns)
        return write_cloud(self.header(frame), points)

    def _publish_clouds(self, snapshot: Snapshot) -> None:
        start, layout = time.thread_time(), snapshot.layout
        self._count += 1
        self._colours.follow(layout)
        whole = Update(
            snapshot.revision, snapshot.landmark_ids, layout.positions, layout.cluster_ids
        )
        self._assignments.publish(self._assignment_cloud(whole, snapshot.frame))
        levels = [
            cloud_points(
                CLUSTER,
                level.clusters.centres,
                self._colours.rgb(level.clusters.ids),
                cluster_id=level.clusters.ids,
                size=level.clusters.sizes,
                radius=level.clusters.radii,
                level=number,
                parent_id=level.parent_ids,
            )
            for number, level in enumerate(snapshot.levels())
        ]
        self._clusters.publish(write_cloud(self.header(snapshot.frame), np.concatenate(levels)))
        self._clouds_cost = time.thread_time() - start

    def _locate_robot(self, snapshot: Snapshot) -> None:
        robot = self.robot
        if robot is not None and (moment := (self._count, robot)) != self._located:
            former = NONE if self._cluster is None else self._cluster
            self._located, cluster = moment, current_cluster(snapshot.layout, robot, former)
            if cluster != self._cluster:
                self._cluster = cluster
                self._current.publish(Int32(data=cluster))

    def _draw(self, snapshot: Snapshot) -> None:
        moment = self._count, self._cluster
        is_current = moment == self._drawn
        if not self._markers.get_subscription_count():
            if self._drawn and not is_current:
                # A new publisher holds no old picture for the next subscriber to get first.
                self._node.destroy_publisher(self._markers)
                self._markers = self._node.create_publisher(MarkerArray, "~/markers", LATCHED)
                self._drawn, self._next_picture = (), 0.0
        elif (
            not (is_current and self._painter.is_complete)
            and time.monotonic() >= self._next_picture
        ):
            start = time.monotonic()
            self._markers.publish(self._painter.paint(snapshot, self._cluster))
            period = max(1 / self.publish_rate, len(snapshot.landmark_ids) / 25_000)
            busy = (time.monotonic() - start) / _BUSY_SHARE * self._painter.is_complete
            self._drawn, self._next_picture = moment, start + max(period, busy)
