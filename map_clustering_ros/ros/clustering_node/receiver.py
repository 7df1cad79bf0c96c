"""Hearing every publisher of markers, whatever its quality of service."""

import time
from collections.abc import Collection, Sequence
from functools import partial
from heapq import merge
from operator import attrgetter
from typing import Any

from rclpy.node import Node
from visualization_msgs.msg import MarkerArray

from map_clustering_ros.live_map.deduplication import Deduplicator, Grade
from map_clustering_ros.live_map.latched_history import History, Mark
from map_clustering_ros.live_map.messages import Message
from map_clustering_ros.ros.qos import HISTORY, LOSSY_STREAM, STREAM
from map_clustering_ros.ros.runtime.rclpy_internals import RawSubscriptions

TOPICS = ("landmarks", "routes")
_PROFILES = {Grade.LATCHED: HISTORY, Grade.RELIABLE: STREAM, Grade.LOSSY: LOSSY_STREAM}
_MOST_AT_ONCE = 5000
_GRAPH_PERIOD = 0.1  # Seconds for which the list of publishers is trusted.
_REVIEW_PERIOD = 0.05


class Receiver:
    """No one subscription matches all publishers and gets all they offer, so a topic has three."""

    def __init__(self, node: Node, marks: Collection[Mark], namespaces: Sequence[str]) -> None:
        self._node = node
        # Two names that are remapped to one topic would each apply its messages.
        topics = {node.resolve_topic_name(topic): topic for topic in reversed(TOPICS)}.values()
        self._channels = [(topic, grade) for grade in _PROFILES for topic in reversed(topics)]
        self._subscriptions = RawSubscriptions(
            node, MarkerArray, [(topic, _PROFILES[grade]) for topic, grade in self._channels]
        )
        self.wake = self._subscriptions.wake
        self._streams = {
            topic: Deduplicator(
                _history(topic, marks, namespaces), partial(self._best_grade, topic)
            )
            for topic in reversed(topics)
        }
        self._grades: dict[str, tuple[float, Grade]] = {}
        self._drained_at, self._empty_wakes = time.monotonic(), 0
        self._has_postponed = False

    def receive(self, seconds: float) -> list[Message]:
        """Wait this long at most for messages, or for `wake`."""
        if any(stream.is_holding for stream in self._streams.values()):
            seconds = min(seconds, _REVIEW_PERIOD)
        start = time.monotonic()
        ready = self._subscriptions.wait(seconds)
        # What lower grades have is mostly copies, which can wait for every second turn.
        best = [each for each in ready if self._channels[each][1] == self._channels[ready[0]][1]]
        self._has_postponed = best != ready and not self._has_postponed
        taken = sum(map(self._drain, best if self._has_postponed else ready))
        self._drained_at = now = time.monotonic()
        # While a lost message holds up later ones, Fast DDS ends every wait at once.
        self._empty_wakes = (
            0 if taken or now - start > min(seconds, 1e-3) else self._empty_wakes + 1
        )
        if self._empty_wakes > 20:
            time.sleep(min(seconds, 0.002))
        return _interleaved([stream.take(now) for stream in self._streams.values()])

    def receive_the_rest(self) -> list[Message]:
        for number in range(len(self._channels)):
            while self._drain(number) == _MOST_AT_ONCE:
                pass
        return _interleaved([stream.take_all() for stream in self._streams.values()])

    def ask_for_history(self, marks: Collection[Mark], namespaces: Sequence[str]) -> None:
        """Have latched publishers send what they hold again, for namespaces that were not read."""
        for number, (topic, grade) in enumerate(self._channels):
            if grade is Grade.LATCHED:
                self._subscriptions.renew(number)
                self._streams[topic].history = _history(topic, marks, namespaces)

    def _drain(self, number: int) -> int:
        """Returns how many messages the subscription had."""
        topic, grade = self._channels[number]
        stream, is_latched = self._streams[topic], grade is Grade.LATCHED
        for count in range(_MOST_AT_ONCE):
            if (taken := self._subscriptions.take(number)) is None:
                return count
            data, info = taken
            received = time.monotonic()
            if at := info["received_timestamp"]:  # By the wall clock, which may have stepped.
                received = min(
                    max(received - (time.time_ns() - at) / 1e9, self._drained_at), received
                )
            stamp, sequence = info["source_timestamp"], info.get("publication_sequence_number")
            stream.put(grade, Message(topic, data, received, stamp, sequence, is_latched))
        return _MOST_AT_ONCE

    def _best_grade(self, topic: str) -> Grade:
        until, grade = self._grades.get(topic, (0.0, Grade.LOSSY))
        if time.monotonic() > until:
            name = self._node.resolve_topic_name(topic)
            publishers = self._node.get_publishers_info_by_topic(name)
            grade = max((_grade_of(each.qos_profile) for each in publishers), default=Grade.LOSSY)
            self._grades[topic] = time.monotonic() + _GRAPH_PERIOD, grade
        return grade


def _interleaved(streams: list[list[Message]]) -> list[Message]:
    """Each topic keeps its order. Only between two do the stamps say which came first."""
    streams = [each for each in streams if each]
    return streams[0] if len(streams) == 1 else list(merge(*streams, key=attrgetter("stamp")))


def _history(topic: str, marks: Collection[Mark], namespaces: Sequence[str]) -> History:
    return History((mark for mark in marks if mark.topic == topic), namespaces)


def _grade_of(qos: Any) -> Grade:
    if qos.reliability == LOSSY_STREAM.reliability:
        return Grade.LOSSY
    return Grade.LATCHED if qos.durability == HISTORY.durability else Grade.RELIABLE
