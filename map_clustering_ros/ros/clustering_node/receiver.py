"""Hearing every publisher of markers, whatever its quality of service."""

import threading
import time
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from visualization_msgs.msg import MarkerArray

from map_clustering_ros.live_map.deduplication import Deduplicator, Delivery, Grade
from map_clustering_ros.ros.qos import HISTORY, LOSSY_STREAM, STREAM

TOPICS = ("landmarks", "routes")
_PROFILES = {Grade.LATCHED: HISTORY, Grade.RELIABLE: STREAM, Grade.LOSSY: LOSSY_STREAM}
_MOST_AT_ONCE = 2000
_GRAPH_PERIOD = 0.1  # Seconds for which the list of publishers is trusted.


class Channel(NamedTuple):
    topic: str
    grade: Grade
    subscription: Any


class _NotForTheExecutor(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


class Receiver:
    """Takes messages as bytes on a thread of its own.

    No one subscription matches all publishers and gets all they offer, so each topic has three.
    The executor would take as long to hand over each copy as the search takes for a landmark.
    """

    def __init__(
        self, node: Node, applied: Collection[int], deliver: Callable[[list[Delivery]], None]
    ) -> None:
        self._node, self._deliver = node, deliver
        self._inbox, group = Deduplicator(applied, self._grades_on), _NotForTheExecutor()
        self._grades: dict[str, tuple[float, set[Grade]]] = {}
        # Two names that are remapped to one topic would each apply its messages.
        topics = {node.resolve_topic_name(topic): topic for topic in reversed(TOPICS)}.values()
        self._channels = [
            Channel(
                topic,
                grade,
                node.create_subscription(MarkerArray, topic, print, qos, callback_group=group),
            )
            for grade, qos in _PROFILES.items()
            for topic in topics
        ]
        self._alarm = node.create_guard_condition(print, callback_group=group)
        self._is_stopping = False
        self._thread = threading.Thread(target=self._listen, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._is_stopping = True
        self._alarm.trigger()
        self._thread.join()

    def _listen(self) -> None:
        context, idle_wakes = self._node.context.handle, 0
        waiting = rclpy_implementation.WaitSet(len(self._channels), 1, 0, 0, 0, 0, context)
        while not self._is_stopping:
            waiting.clear_entities()
            waiting.add_guard_condition(self._alarm.handle)
            for channel in self._channels:
                waiting.add_subscription(channel.subscription.handle)
            waiting.wait(50_000_000 if self._inbox.is_holding else -1)
            ready = waiting.get_ready_entities("subscription")
            channels = [
                each for each in self._channels if each.subscription.handle.pointer in ready
            ]
            idle_wakes = 0 if sum(map(self._drain, channels)) else idle_wakes + 1
            if deliveries := self._inbox.take():
                self._deliver(deliveries)
            # While a lost message holds up later ones, Fast DDS ends every wait at once.
            if idle_wakes > 3:
                time.sleep(0.01)

    def _drain(self, channel: Channel) -> int:
        """Returns how many messages the channel had."""
        for count in range(_MOST_AT_ONCE):
            if (taken := channel.subscription.handle.take_message(MarkerArray, True)) is None:
                return count
            data, info = taken
            stamp, number = info["source_timestamp"], info.get("publication_sequence_number")
            self._inbox.put(channel.topic, channel.grade, stamp, number, data)
        return _MOST_AT_ONCE

    def _grades_on(self, topic: str) -> set[Grade]:
        until, grades = self._grades.get(topic, (0.0, set()))
        if time.monotonic() > until:
            publishers = self._node.get_publishers_info_by_topic(
                self._node.resolve_topic_name(topic)
            )
            grades = {_grade_of(each.qos_profile) for each in publishers}
            self._grades[topic] = time.monotonic() + _GRAPH_PERIOD, grades
        return grades


def _grade_of(qos: Any) -> Grade:
    if qos.reliability == LOSSY_STREAM.reliability:
        return Grade.LOSSY
    return Grade.LATCHED if qos.durability == HISTORY.durability else Grade.RELIABLE
