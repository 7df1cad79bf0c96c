"""Making one stream of messages out of the copies that several subscriptions get."""

import time
from collections.abc import Callable, Collection
from enum import IntEnum
from typing import NamedTuple

from map_clustering_ros.live_map.recency import Recency

PATIENCE = 5.0  # Seconds to wait for a better copy. DDS repairs a loss within 3.


class Grade(IntEnum):
    """A publisher reaches the subscription of its own grade, and those below."""

    LOSSY = 0
    RELIABLE = 1
    LATCHED = 2


class Delivery(NamedTuple):
    stamp: int  # When it was sent, in nanoseconds.
    topic: str
    data: bytes | None  # None if it was delivered before, and only now turns out to be latched.
    is_latched: bool


class _Held(NamedTuple):
    grade: Grade
    since: float
    delivery: Delivery


class Deduplicator:
    """Delivers each message once, and in its publisher's order where that can be told.

    Only the subscription of a publisher's own grade gets all of its messages. A copy from a lower
    one may have overtaken some, so it is held while no publisher of that grade is on the topic.
    """

    def __init__(
        self, applied: Collection[int], grades_on: Callable[[str], Collection[Grade]]
    ) -> None:
        """`applied` holds the stamps of the latched messages that an earlier run has dealt with."""
        self._applied, self._grades_on = applied, grades_on
        self._delivered = Recency()
        self._held: dict[object, _Held] = {}
        self._ready: list[Delivery] = []
        self._next_review = 0.0

    @property
    def is_holding(self) -> bool:
        return bool(self._held)

    def put(self, topic: str, grade: Grade, stamp: int, number: int | None, data: bytes) -> None:
        if stamp in self._applied:
            return
        # Messages carry no publisher id, but two are not sent in one nanosecond as one number.
        identity, is_latched = (topic, stamp, number), grade is Grade.LATCHED
        delivery = Delivery(stamp, topic, data, is_latched)
        if self._delivered.latest(identity):
            if is_latched:
                self._ready.append(delivery._replace(data=None))
        elif not is_latched and self._has_better_copy(topic, grade):
            self._held.setdefault(identity, _Held(grade, time.monotonic(), delivery))
        else:
            self._release(identity, delivery)

    def take(self) -> list[Delivery]:
        """What can be delivered now, oldest first."""
        now = time.monotonic()
        if self._held and now > self._next_review:
            self._next_review = now + 0.05
            for identity, (grade, since, delivery) in list(self._held.items()):
                if now > since + PATIENCE or not self._has_better_copy(delivery.topic, grade):
                    self._release(identity, delivery)
        self._delivered.age()
        ready, self._ready = self._ready, []
        return sorted(ready, key=lambda each: each.stamp)

    def _has_better_copy(self, topic: str, grade: Grade) -> bool:
        grades = self._grades_on(topic)
        return grade not in grades and grade < max(grades, default=grade)

    def _release(self, identity: object, delivery: Delivery) -> None:
        self._held.pop(identity, None)
        self._delivered.admit(identity, 1)
        self._ready.append(delivery)
