"""Ids for places, which differ from those of other recorders and runs without a word between them.

Each run counts on from a random id. A counter in a file would be copied with a robot's disk.
"""

import secrets
from collections.abc import Container

# A marker's id has 31 bits and a sign. The lower half is left to those who count from 0, as
# SLAM does, and as release 0.1.0 did.
IDS = range(2**30, 2**31)


class PlaceIds:
    def __init__(self, first: int | None = None) -> None:
        self._next = secrets.choice(IDS) if first is None else first

    def take(self, known: Container[int] = ()) -> int:
        # To count on past a known id would lead to the one that its recorder takes next.
        while self._next in known or self._next == IDS.stop:
            self._next = secrets.choice(IDS)
        self._next += 1
        return self._next - 1
