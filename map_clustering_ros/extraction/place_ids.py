"""Ids for places that no earlier run has used, and no other recorder on this machine will."""

import fcntl
import os
from pathlib import Path

from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.formats.files import naming

_BLOCK = 100  # Ids reserved by one write.
_LIMIT = 2**31  # A marker's id has 32 bits.


class PlaceIds:
    """The file holds the first id that is not reserved. It is on disk before an id is used."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._next = self._end = 0
        self._reserve(0)

    def take(self, at_least: int = 0) -> int:
        self._next = max(self._next, at_least)
        if self._next >= self._end:
            self._reserve(self._next)
        self._next += 1
        return self._next - 1

    def _reserve(self, at_least: int) -> None:
        with naming(self._path) as path:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
            # Written in place at a fixed width, which also works on a full disk.
            with path.open("r+b", buffering=0) as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                text = file.read(64).strip() or b"0"
                if not text.isdigit():
                    raise MapError("this must hold the next free place id; mend it or delete it")
                first = max(int(text), at_least)
                if first + _BLOCK > _LIMIT:
                    raise MapError("the place ids are used up; delete this and start a new map")
                file.seek(0)
                file.write(b"%010d\n" % (first + _BLOCK))
                file.truncate()
                os.fsync(file.fileno())
        self._next, self._end = first, first + _BLOCK
