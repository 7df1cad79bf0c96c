"""Making one stream of messages out of the copies that several subscriptions get."""

import zlib
from collections import Counter
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from map_clustering_ros.live_map.latched_history import History
from map_clustering_ros.live_map.messages import Message

PATIENCE = 4.0  # Seconds to wait for a better copy. DDS repairs a loss within 3.
_MEMORY = 60.0  # Seconds, at least, for which a message is known again.
_MOST_PUBLISHERS = 1000
_SAMPLE = 2048  # Bytes from each end of a message that tell it from one with the same stamp.


class Grade(IntEnum):
    """A publisher reaches the subscription of its own grade, and those below."""

    LOSSY = 0
    RELIABLE = 1
    LATCHED = 2


class _Held(NamedTuple):
    grade: Grade
    message: Message


class Deduplicator:
    """Delivers each message of one topic once, and in its publisher's order.

    Only the subscription of a publisher's own grade gets all of its messages. A copy from a lower
    one may have overtaken some. So it is held while a better publisher is on the topic, unless
    its sequence number shows that it is the next of a publisher.
    """

    def __init__(self, history: History, best_grade: Callable[[], Grade]) -> None:
        self.history, self._best_grade = history, best_grade
        self._delivered: tuple[set[int], set[int]] = set(), set()  # Lately, and before that.
        self._forgotten_at = self._catching_up_at = 0.0
        self._last_numbers: Counter[int] = Counter()  # Of each publisher, the oldest first.
        self._held: dict[int, _Held] = {}
        self._ready: list[Message] = []
        self._taken = dict.fromkeys(Grade, 0)
        self._lead = 0

    @property
    def is_holding(self) -> bool:
        return bool(self._held or self.history.held)

    def put(self, grade: Grade, message: Message) -> None:
        self._taken[grade] += 1
        if grade is Grade.LATCHED:
            self._deliver_latched(self.history.put(message))
        elif not self._was_delivered(identity := _identity(message)):
            is_next = message.sequence == 1 or (message.sequence or 0) - 1 in self._last_numbers
            if (is_next and not self.history.held) or grade >= self._best_grade():
                self._deliver(identity, message)
            elif identity not in self._held or grade > self._held[identity].grade:
                self._held[identity] = _Held(grade, message)

    def take(self, now: float) -> list[Message]:
        """What can be delivered now."""
        if self.is_holding:
            self._deliver_latched(self.history.take_overdue(now))
            self._release_overdue(now)
        if now > self._forgotten_at + _MEMORY:
            self._delivered, self._forgotten_at = (set(), self._delivered[0]), now
        ready, self._ready = self._ready, []
        return ready

    def take_all(self) -> list[Message]:
        """All that was received, as no better copy will come."""
        self._deliver_latched(self.history.release())
        for identity, (_, message) in list(self._held.items()):
            self._deliver(identity, message)
        ready, self._ready = self._ready, []
        return ready

    def _release_overdue(self, now: float) -> None:
        # While the latched subscription gets more than the others, it is being sent a history.
        lead = self._taken[Grade.LATCHED] - self._taken[Grade.RELIABLE]
        if lead > self._lead or self.history.held:
            self._catching_up_at = now
        self._lead, best = lead, self._best_grade() if self._held else Grade.LOSSY
        while self._held and not self.history.held:
            identity, (grade, message) = next(iter(self._held.items()))
            is_next = (message.sequence or 0) - 1 in self._last_numbers
            is_overdue = now > max(message.received, self._catching_up_at) + PATIENCE
            if not (is_next or is_overdue or grade >= best):
                break
            self._deliver(identity, message)

    def _deliver_latched(self, messages: list[Message]) -> None:
        for message in messages:
            identity = _identity(message)
            if message.read_before is not None:
                self._ready.append(message)
            elif self._was_delivered(identity):
                self._ready.append(message._replace(data=None))
            else:
                self._deliver(identity, message)

    def _was_delivered(self, identity: int) -> bool:
        return identity in self._delivered[0] or identity in self._delivered[1]

    def _deliver(self, identity: int, message: Message) -> None:
        self._held.pop(identity, None)
        self._delivered[0].add(identity)
        self._ready.append(message)
        if message.sequence:
            numbers = self._last_numbers
            if (others := numbers.pop(message.sequence - 1, 0) - 1) > 0:
                numbers[message.sequence - 1] = others
            numbers[message.sequence] += 1
            if len(numbers) > _MOST_PUBLISHERS:
                del numbers[next(iter(numbers))]


def _identity(message: Message) -> int:
    """Messages carry no publisher id, but two are not sent at one time as one number."""
    data = message.data or b""
    content = zlib.crc32(data[-_SAMPLE:], zlib.crc32(data[:_SAMPLE]))
    return hash((message.stamp, message.sequence, len(data), content))
