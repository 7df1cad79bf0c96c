"""When to publish the picture: whole on `~/markers`, and as changes on `~/marker_updates`."""

import time
from typing import Any

from rclpy.node import Node
from rclpy.publisher import PublisherEventCallbacks
from visualization_msgs.msg import MarkerArray

from map_clustering_ros.live_map.replica import Snapshot
from map_clustering_ros.plotting.colours import Colours
from map_clustering_ros.ros.clustering_node.marker_writer import serialized
from map_clustering_ros.ros.clustering_node.picture import Picture, changes, whole
from map_clustering_ros.ros.qos import LATCHED, MARKER_UPDATES

BYTES_PER_SECOND = 1.8e6  # On each topic, which Wi-Fi carries beside a robot's other traffic.
_BUSY_SHARE = 0.025  # Of a core, for drawing.
_LONGEST_REST = 5.0  # Seconds, so that a picture with all outlines to draw is not too late.


class PictureTopics:
    """Nothing is drawn, nor its libraries imported, until someone subscribes."""

    def __init__(self, node: Node, colours: Colours) -> None:
        self._node, self._colours = node, colours
        self._whole = self._publisher("~/markers", LATCHED)
        self._changes = self._publisher("~/marker_updates", MARKER_UPDATES)
        self._painter: Any = None
        self._picture: Picture | None = None
        self._painted: tuple[Snapshot | None, int | None] = None, None
        self._latched: Picture | None = None  # What each topic last carried.
        self._displayed: Picture | None = None
        self._audience: tuple[int, set[bytes]] = 0, set()
        self._whole_due = self._changes_due = self._rested_at = 0.0
        self._is_hurrying = False  # Until a new subscriber has all outlines.

    def show(self, snapshot: Snapshot, current: int | None, period: float) -> None:
        now, used = time.monotonic(), time.thread_time()
        is_current = self._is_current(snapshot, current)
        wants_whole = self._whole.get_subscription_count() > 0
        if not wants_whole and not (is_current and self._latched is self._picture):
            self._withdraw_whole()
        wants_whole &= now >= self._whole_due or not self._latched
        wants_changes = self._count_audience() and (now >= self._changes_due or not self._displayed)
        if (wants_whole and not self._latched) or (wants_changes and not self._displayed):
            self._is_hurrying = True
        may_paint = self._is_hurrying or now >= self._rested_at
        if is_painting := not is_current and may_paint and (wants_whole or wants_changes):
            self._paint(snapshot, current)
        if (picture := self._picture) is None:
            return
        if wants_whole and self._latched is not picture:
            self._whole_due = now + _send(self._whole, whole(picture), period)
            self._latched = picture
        if wants_changes and self._displayed is not picture:
            markers = changes(self._displayed, picture)
            self._changes_due, self._displayed = (
                now + _send(self._changes, markers, period),
                picture,
            )
        if self._is_hurrying:
            self._is_hurrying = self._painter.outdated_at <= time.monotonic()
        elif is_painting:
            self._rested_at = now + min((time.thread_time() - used) / _BUSY_SHARE, _LONGEST_REST)

    def _withdraw_whole(self) -> None:
        """A new publisher holds no old picture for the next subscriber to get first."""
        if self._latched:
            self._node.destroy_publisher(self._whole)
            self._whole, self._latched = self._publisher("~/markers", LATCHED), None

    def _is_current(self, snapshot: Snapshot, current: int | None) -> bool:
        is_same = self._painted[0] is snapshot and self._painted[1] == current
        return is_same and time.monotonic() < self._painter.outdated_at

    def _paint(self, snapshot: Snapshot, current: int | None) -> None:
        if self._painter is None:
            from map_clustering_ros.ros.clustering_node.painter import Painter

            self._painter = Painter(self._colours)
        self._picture, self._painted = self._painter.paint(snapshot, current), (snapshot, current)

    def _count_audience(self) -> bool:
        """Whether `~/marker_updates` has a subscriber. A new one is owed the whole picture."""
        count, ids = self._changes.get_subscription_count(), set[bytes]()
        if count:
            found = self._node.get_subscriptions_info_by_topic(self._changes.topic_name)
            ids = {bytes(each.endpoint_gid) for each in found}
        if count > self._audience[0] or ids - self._audience[1]:
            self._displayed = None
        self._audience = count, ids
        return count > 0

    def _publisher(self, topic: str, qos: Any) -> Any:
        # The executor would wait on an event handler while this thread destroys its publisher.
        no_events = PublisherEventCallbacks(use_default_callbacks=False)
        return self._node.create_publisher(MarkerArray, topic, qos, event_callbacks=no_events)


def _send(publisher: Any, markers: list[Any], period: float) -> float:
    """Returns the seconds until the next may follow."""
    if not markers:
        return 0.0
    data = serialized(markers)
    publisher.publish(data)
    return max(period, len(data) / BYTES_PER_SECOND)
