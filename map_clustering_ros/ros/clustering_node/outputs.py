"""All that the node publishes about the map. Whatever costs the map's size has its own thread."""

import json
import threading
import time
from collections import deque
from collections.abc import Callable

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header, Int32, String

from map_clustering_ros.core.base.arrays import NONE, Array
from map_clustering_ros.core.graph.validation import Position
from map_clustering_ros.core.hierarchy import HierarchyState
from map_clustering_ros.live_map.queries import current_cluster
from map_clustering_ros.live_map.replica import Replica, Snapshot, Update
from map_clustering_ros.plotting.colours import Colours
from map_clustering_ros.ros.clouds import ASSIGNMENT, CLUSTER, cloud_points
from map_clustering_ros.ros.clustering_node.cloud_writer import serialized_cloud
from map_clustering_ros.ros.clustering_node.picture_topics import PictureTopics
from map_clustering_ros.ros.qos import LATCHED, UPDATES
from map_clustering_ros.ros.runtime.memory import return_free_memory

_POLL_PERIOD = 0.1
_TRIM_PERIOD = 5.0  # Seconds for which freed memory is kept for the next snapshot or picture.
_BUSY_SHARE = 0.05  # Of a core, at most, for full clouds and levels.


class Outputs:
    def __init__(
        self, node: Node, publish_rate: float, take_levels: Callable[[HierarchyState], None]
    ) -> None:
        self._node, self._take_levels = node, take_levels
        self._updates = node.create_publisher(PointCloud2, "~/assignment_updates", UPDATES)
        self._events = node.create_publisher(String, "~/events", UPDATES)
        self._assignments = node.create_publisher(PointCloud2, "~/assignments", LATCHED)
        self._clusters = node.create_publisher(PointCloud2, "~/clusters", LATCHED)
        self._current = node.create_publisher(Int32, "~/current_cluster", LATCHED)
        self._colours, self._replica = Colours(), Replica()
        self._pictures = PictureTopics(node, self._colours)
        # The executor writes these, and the map's thread adds to the queue.
        self.publish_rate, self.is_active, self._activations = publish_rate, False, 0
        self.robot: Position | None = None
        self._queue: deque[Update] = deque()
        # The rest is this thread's.
        self._snapshot: Snapshot | None = None
        self._has_news, self._activations_seen, self._clouds_due = False, 0, 0.0
        self._trim_due = 0.0
        self._located: tuple[object, ...] = ()
        self._cluster: int | None = None
        self._wake, self._is_stopping = threading.Event(), False
        self._thread = threading.Thread(target=self._work, name="outputs", daemon=True)
        self._thread.start()

    def activate(self) -> None:
        """Start publishing, with the whole current state."""
        self._activations, self.is_active = self._activations + 1, True
        self._wake.set()

    def deactivate(self) -> None:
        self.is_active = False

    def stop(self) -> None:
        self._is_stopping = True
        self._wake.set()
        self._thread.join()

    def publish(self, update: Update) -> None:
        """On the map's thread."""
        if self.is_active and len(news := update.news):
            columns = news["id"], news["position"], news["cluster"]
            self._updates.publish(self._assignment_cloud(update.revision, update.frame, *columns))
        if self.is_active and update.events:
            events = [{"revision": update.revision, **each._asdict()} for each in update.events]
            self._events.publish(String(data=json.dumps(events)))
        self._queue.append(update)
        if update.first_levels is not None:
            self._wake.set()

    def header(self, frame: str) -> Header:
        return Header(stamp=self._node.get_clock().now().to_msg(), frame_id=frame)

    def _work(self) -> None:
        while not self._is_stopping:
            self._wake.wait(
                min(_POLL_PERIOD, 1 / self.publish_rate) if self._has_news else _POLL_PERIOD
            )
            self._wake.clear()
            while self._queue:
                self._replica.follow(self._queue.popleft())
                self._has_news = True
            if self._activations != self._activations_seen:
                self._activations_seen, self._clouds_due = self._activations, 0.0
                self._has_news |= self._snapshot is not None
                self._located, self._cluster = (), None
            if self.is_active and self._has_news and time.monotonic() >= self._clouds_due:
                self._publish_clouds()
            if self.is_active and self._snapshot:
                self._locate_robot(self._snapshot)
                self._pictures.show(self._snapshot, self._cluster, 1 / self.publish_rate)
            if time.monotonic() > self._trim_due:
                return_free_memory()
                self._trim_due = time.monotonic() + _TRIM_PERIOD

    def _assignment_cloud(
        self, revision: int, frame: str, landmark_ids: Array, positions: Array, cluster_ids: Array
    ) -> bytes:
        columns = {"landmark_id": landmark_ids, "cluster_id": cluster_ids, "revision": revision}
        points = cloud_points(ASSIGNMENT, positions, self._colours.rgb(cluster_ids), **columns)
        return self._serialized(frame, points)

    def _serialized(self, frame: str, points: Array) -> bytes:
        return serialized_cloud(self._node.get_clock().now().nanoseconds, frame, points)

    def _publish_clouds(self) -> None:
        start, used, former_levels = time.monotonic(), time.thread_time(), self._replica.levels
        self._snapshot = snapshot = self._replica.snapshot()
        self._has_news, layout = False, snapshot.layout
        if self._replica.levels != former_levels:
            self._take_levels(self._replica.levels)
        self._colours.follow(layout)
        self._assignments.publish(self._assignment_cloud(*snapshot[:3], *layout[:2]))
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
        self._clusters.publish(self._serialized(snapshot.frame, np.concatenate(levels)))
        busy = (time.thread_time() - used) / _BUSY_SHARE
        self._clouds_due = start + max(
            1 / self.publish_rate, min(busy, len(layout.positions) / 20_000)
        )

    def _locate_robot(self, snapshot: Snapshot) -> None:
        robot = self.robot
        if robot is not None and (moment := (snapshot.revision, robot)) != self._located:
            former = NONE if self._cluster is None else self._cluster
            self._located, cluster = moment, current_cluster(snapshot.layout, robot, former)
            if cluster != self._cluster:
                self._cluster = cluster
                self._current.publish(Int32(data=cluster))
