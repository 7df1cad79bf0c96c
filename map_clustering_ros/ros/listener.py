"""Hearing every publisher of markers, whatever its quality of service, and each message once."""

import threading
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from visualization_msgs.msg import MarkerArray

from map_clustering_ros.live.recency import Recency
from map_clustering_ros.ros.qos import HISTORY, LOSSY_STREAM, STREAM

TOPICS = ("landmarks", "routes")
_POLL_NANOSECONDS = 20_000_000
_MOST_AT_ONCE = 2000


class Delivery(NamedTuple):
    stamp: int  # When it was sent, in nanoseconds.
    topic: str
    data: bytes | None  # None if it was delivered before, and only now turns out to be latched.
    is_latched: bool


class Channel(NamedTuple):
    topic: str
    is_latched: bool
    subscription: Any


class _NotForTheExecutor(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


class Listener:
    """Takes messages as bytes on a thread of its own.

    No one subscription matches all publishers and gets all they offer, so each topic has three,
    and a message may come on each. The executor would take as long for a copy as the search takes
    for a landmark.
    """

    def __init__(
        self, node: Node, applied: Collection[int], deliver: Callable[[list[Delivery]], None]
    ) -> None:
        """`applied` holds the stamps of the latched messages that an earlier run has dealt with."""
        self._node, self._applied, self._deliver = node, applied, deliver
        self._seen, group = Recency(), _NotForTheExecutor()
        # Two names that are remapped to one topic would each apply its messages.
        topics = {node.resolve_topic_name(topic): topic for topic in reversed(TOPICS)}.values()
        self._channels = [
            Channel(
                topic,
                qos is HISTORY,
                node.create_subscription(MarkerArray, topic, print, qos, callback_group=group),
            )
            for qos in (HISTORY, STREAM, LOSSY_STREAM)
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
        waiting = rclpy_implementation.WaitSet(
            len(self._channels), 1, 0, 0, 0, 0, self._node.context.handle
        )
        # Fast DDS calls a subscription ready while a lost message holds up the later ones. Such a
        # one sits out the next wait, which would else return at once and so use a whole core.
        held_up: set[Channel] = set()
        while not self._is_stopping:
            waiting.clear_entities()
            waiting.add_guard_condition(self._alarm.handle)
            for channel in self._channels:
                if channel not in held_up:
                    waiting.add_subscription(channel.subscription.handle)
            waiting.wait(_POLL_NANOSECONDS if held_up else -1)
            self._seen.age()
            ready, deliveries = waiting.get_ready_entities("subscription"), list[Delivery]()
            for channel in self._channels:
                if channel.subscription.handle.pointer in ready and not self._drain(
                    channel, deliveries
                ):
                    held_up.add(channel)
                else:
                    held_up.discard(channel)
            if deliveries:
                self._deliver(deliveries)

    def _drain(self, channel: Channel, deliveries: list[Delivery]) -> int:
        """Add what is new on a channel, and return how many messages it had."""
        topic, is_latched, subscription = channel
        for count in range(_MOST_AT_ONCE):
            if (taken := subscription.handle.take_message(MarkerArray, True)) is None:
                return count
            data, info = taken
            stamp = info["source_timestamp"]
            # Messages carry no publisher id, but two are not sent in one nanosecond as one number.
            identity = topic, stamp, info.get("publication_sequence_number")
            if stamp in self._applied:
                continue
            if not self._seen.latest(identity):
                self._seen.admit(identity, 1)
                deliveries.append(Delivery(stamp, topic, data, is_latched))
            elif is_latched:
                deliveries.append(Delivery(stamp, topic, None, True))
        return _MOST_AT_ONCE
