"""Telling what latched publishers send again from what is new, with memory that does not grow.

A mark stands for a run of messages with consecutive sequence numbers, by the last of them. When
that very message comes again, so have those before it. All else is applied, in its order: that
does no harm even if it is old, as long as nothing after it is skipped.
"""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from map_clustering_ros.live_map.messages import Message

MOST_MARKS = 1000
PATIENCE = 3.0  # Seconds after which a marked message is not going to come,
_PATIENCE_PER_MESSAGE = 0.001  # and more while they come as fast as only a history does.


class Mark(NamedTuple):
    topic: str
    stamp: int
    sequence: int | None
    latest: int  # The highest stamp on its topic so far. No message with a higher one is old.
    namespaces: str | None  # Those that were read, as JSON. None if that is not known.


class Marks:
    """The runs of latched messages that were applied, by their rows in the state file."""

    def __init__(self, rows: dict[int, tuple[Any, ...]]) -> None:
        self.by_row = {row: Mark(*values) for row, values in rows.items()}  # The oldest first.
        self._rows: dict[tuple[str, int | None], list[int]] = defaultdict(list)
        self._latest: dict[str, int] = {}
        for row, mark in self.by_row.items():
            self._latest[mark.topic] = max(mark.latest, self._latest.get(mark.topic, 0))
            self._rows[mark.topic, mark.sequence].append(row)

    def note(self, message: Message, namespaces: Sequence[str]) -> dict[int, Mark]:
        """Returns the rows that changed."""
        topic, stamp, sequence = message.topic, message.stamp, message.sequence
        if message.read_before is not None:
            rows, read = self._rows.get((topic, sequence), ()), json.dumps(namespaces)
            changed = {
                row: self.by_row[row]._replace(namespaces=read)
                for row in rows
                if self.by_row[row].stamp == stamp
            }
            self.by_row |= changed
            return changed
        row = len(self.by_row)
        latest = self._latest[topic] = max(stamp, self._latest.get(topic, 0))
        if sequence and (runs := self._rows.get((topic, sequence - 1))):
            self._drop(row := runs[-1])
        elif row >= MOST_MARKS:
            self._drop(row := next(iter(self.by_row)))
        self.by_row[row] = Mark(topic, stamp, sequence, latest, json.dumps(namespaces))
        self._rows[topic, sequence].append(row)
        return {row: self.by_row[row]}

    def _drop(self, row: int) -> None:
        mark = self.by_row.pop(row)
        self._rows[mark.topic, mark.sequence].remove(row)
        if not self._rows[mark.topic, mark.sequence]:
            del self._rows[mark.topic, mark.sequence]


class History:
    """What a new latched subscription to one topic gets, less what was applied before."""

    def __init__(self, marks: Iterable[Mark], namespaces: Sequence[str]) -> None:
        self._awaited = {mark.stamp: mark for mark in marks}
        self._latest = max((mark.latest for mark in self._awaited.values()), default=-1)
        self._highest = max(
            (mark.sequence or math.inf for mark in self._awaited.values()), default=0
        )
        self._namespaces = namespaces
        self._found: list[Mark] = []
        self.held: list[Message] = []

    def put(self, message: Message) -> list[Message]:
        """Returns the messages that can be applied now."""
        if not (self.held or self._may_be_old(message)):
            return [message]
        self.held.append(message)
        if self._may_be_old(message):
            mark = self._awaited.get(message.stamp)
            if mark and mark.sequence in (None, message.sequence):
                self._found.append(self._awaited.pop(message.stamp))
                if all(map(self._is_old(), filter(self._may_be_old, self.held))):
                    return self.release()
        return []

    def take_overdue(self, now: float) -> list[Message]:
        patience = PATIENCE + _PATIENCE_PER_MESSAGE * len(self.held)
        return self.release() if self.held and now > self.held[0].received + patience else []

    def release(self) -> list[Message]:
        is_old, before, released = self._is_old(), self._read_before(), []
        for message in self.held:
            if not self._may_be_old(message):
                released.append(message)
            elif not is_old(message):
                released.append(message)
                self._awaited = {}  # What follows it must be applied too.
            elif before is not None:
                released.append(message._replace(read_before=before))
        self.held, self._found = [], []
        if not self._awaited:
            self._latest = -1
        return released

    def _may_be_old(self, message: Message) -> bool:
        return message.stamp <= self._latest and (message.sequence or 0) <= self._highest

    def _is_old(self) -> Callable[[Message], bool]:
        """A test for held messages: those up to the first that no mark which was found explains."""
        if not self._found:
            return lambda _: False
        if any(mark.sequence is None for mark in self._found):
            latest = max(mark.latest for mark in self._found)
            return lambda message: message.stamp <= latest
        counts = Counter(each.sequence or 0 for each in filter(self._may_be_old, self.held))
        lasts = [mark.sequence or 0 for mark in self._found]
        unexplained = (s for s, n in counts.items() if n > sum(s <= last for last in lasts))
        first = min(unexplained, default=max(lasts) + 1)
        return lambda message: (message.sequence or 0) < first

    def _read_before(self) -> list[str] | None:
        """What the marks that were found had read, if more is read now."""
        lists = [json.loads(mark.namespaces) for mark in self._found if mark.namespaces]
        if not any(lists):
            return None
        common = set.intersection(*map(set, filter(None, lists)))
        if self._namespaces and common.issuperset(self._namespaces):
            return None
        return sorted(common)
