"""A short memory of when things were last said, to tell a stale copy from news."""

import time
from collections.abc import Hashable

MEMORY = 30.0  # Seconds, at least. Forgetting bounds the memory, and outlasts a clock set back.


class Recency:
    def __init__(self) -> None:
        self._recent: dict[Hashable, int] = {}
        self._older: dict[Hashable, int] = {}
        self._since = time.monotonic()

    def age(self) -> None:
        """Forget what is old. Call it before each message."""
        if time.monotonic() - self._since > MEMORY:
            self._older, self._recent, self._since = self._recent, {}, time.monotonic()

    def latest(self, key: Hashable) -> int:
        return self._recent.get(key) or self._older.get(key, 0)

    def admit(self, key: Hashable, stamp: int) -> bool:
        """Note the stamp, unless a later one is known."""
        if stamp < self.latest(key):
            return False
        self._recent[key] = stamp
        return True
