"""The messages that wait to be applied, less the snapshots that later ones make needless."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from map_clustering_ros.core.base.arrays import count_true
from map_clustering_ros.formats.state_tables import LINE
from map_clustering_ros.live_map.archiving import replaces
from map_clustering_ros.live_map.messages import Message
from map_clustering_ros.live_map.reports import CLEAR, GIVEN, GONE, Report, joined

MAX_BYTES = 512 * 2**20
HOLD = 1.0  # Seconds for which a DELETEALL on its own waits for the graph that may follow.
_LOOK_AHEAD = 16


class Arrival(NamedTuple):
    report: Report | None  # None if its messages have nothing to say.
    messages: list[Message]


class KnownMap(Protocol):
    def count_cleared_by(self, report: Report) -> int: ...

    def would_be_replaced_by(self, report: Report) -> bool: ...


@dataclass
class _Hold:
    """A DELETEALL on its own, and what has followed it."""

    until: float
    reports: list[Report]
    messages: list[Message] = field(default_factory=list)
    given: int = 0
    taken_back: int | None = None


class Backlog:
    def __init__(self, known: KnownMap, decode: Callable[[Message], Report | None]) -> None:
        self._known, self._decode = known, decode
        self._messages: deque[Message] = deque()
        self._decoded: deque[Arrival] = deque()
        self._holds: dict[str, _Hold] = {}  # By topic.
        self._bytes = 0
        self.skipped = self.lost = 0

    def __len__(self) -> int:
        return len(self._messages) + len(self._decoded)

    @property
    def oldest(self) -> float:
        """When the next message was received, or infinity."""
        if self._decoded:
            return self._decoded[0].messages[-1].received
        return self._messages[0].received if self._messages else np.inf

    @property
    def held_until(self) -> float:
        return min((hold.until for hold in self._holds.values()), default=np.inf)

    def extend(self, messages: Iterable[Message]) -> None:
        for message in messages:
            self._messages.append(message)
            self._bytes += _size_of(message)
        while self._bytes > MAX_BYTES and len(self._messages) > 1:
            self.lost += self._next_message().data is not None

    def take(self, now: float) -> Arrival | None:
        """The next to apply. Holds end by `now`, once all that was received by then is in."""
        if not self._decoded and not self._decode_next(now):
            return None
        arrival = self._decoded.popleft()
        if arrival.report and arrival.report.cleared and self._is_needless(arrival.report, now):
            self.skipped += 1
            return Arrival(None, arrival.messages)
        return arrival

    def end_holds(self) -> list[Arrival]:
        """Take all that is held, and what was decoded before it."""
        for topic in list(self._holds):
            self._end_hold(topic)
        arrivals, self._decoded = list(self._decoded), deque()
        return arrivals

    def remaining(self) -> list[Message]:
        begun: tuple[Arrival | _Hold, ...] = (*self._decoded, *self._holds.values())
        return [*(message for each in begun for message in each.messages), *self._messages]

    def _next_message(self) -> Message:
        message = self._messages.popleft()
        self._bytes -= _size_of(message)
        return message

    def _decode_next(self, now: float) -> bool:
        """Add to `_decoded`, and return whether that was possible."""
        count = len(self._decoded)
        while len(self._decoded) == count:
            for topic, hold in list(self._holds.items()):
                if hold.until <= (self._messages[0].received if self._messages else now):
                    self._end_hold(topic)
            if not self._messages:
                break
            self._add(self._next_message())
        return len(self._decoded) > count

    def _add(self, message: Message) -> None:
        report = None if message.data is None else self._decode(message)
        hold, is_bare = self._holds.get(message.topic), False
        if report and report.cleared:
            is_bare = bool((report.items["kind"] == CLEAR).all())
            if hold and hold.given:
                self._end_hold(message.topic)
                hold = None
        if not hold and not is_bare:
            self._decoded.append(Arrival(report, [message]))
            return
        hold = self._holds.setdefault(message.topic, _Hold(message.received + HOLD, []))
        hold.messages.append(message)
        if report:
            hold.reports.append(report)
            hold.given += count_true(report.is_given())
            if hold.given and hold.taken_back is None:
                hold.taken_back = self._known.count_cleared_by(joined(hold.reports))
            # The graph may come in several messages. It is complete once it is no smaller.
            if hold.given and (report.cleared or hold.given >= (hold.taken_back or 0)):
                self._end_hold(message.topic)

    def _end_hold(self, topic: str) -> None:
        hold = self._holds.pop(topic)
        self._decoded.append(Arrival(joined(hold.reports), hold.messages))

    def _is_needless(self, snapshot: Report, now: float) -> bool:
        """Whether a later one leaves the same map and the same archives without it."""
        ahead = looked_at = 0
        while looked_at < _LOOK_AHEAD and (ahead < len(self._decoded) or self._decode_next(now)):
            later, ahead = self._decoded[ahead].report, ahead + 1
            if later is None:
                continue
            looked_at += 1
            if _supersedes(later, snapshot):
                return not (replaces(later, snapshot) or self._known.would_be_replaced_by(snapshot))
            if _builds_on(later, snapshot):
                break
        return False


def _size_of(message: Message) -> int:
    return len(message.data or b"") + 300  # About what Python adds.


def _supersedes(later: Report, earlier: Report) -> bool:
    if (later.topic, later.scope) != (earlier.topic, earlier.scope):
        return False
    names = [earlier.namespaces[each] for each in np.unique(earlier.items["namespace"]).tolist()]
    if not all(map(later.clears, names)) or "" in earlier.cleared - later.cleared:
        return False
    # A bad marker leaves what the earlier gave, as lines without their landmarks do.
    is_whole = (later.items["verdict"] == GIVEN).all()
    is_whole &= later.gives_landmark().any() == earlier.gives_landmark().any()
    deletes_routes = (earlier.items["verdict"] == GONE) & (earlier.items["kind"] > LINE)
    return bool(is_whole and not deletes_routes.any())


def _builds_on(later: Report, snapshot: Report) -> bool:
    """Whether it may mean something else if the snapshot is not applied before it."""
    is_same_source = later.topic == snapshot.topic and (
        any(map(snapshot.clears, later.namespaces)) or any(map(later.clears, snapshot.namespaces))
    )
    return is_same_source or not later.cleared
