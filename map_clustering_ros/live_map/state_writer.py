"""Saving that carries on through a full disk: what fails is kept, and tried again."""

import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.formats.state_file import StateFile
from map_clustering_ros.formats.state_tables import PAGED, Rows, no_rows

_RETRY_PERIOD = 1.0


class _Commit(NamedTuple):
    journal: Rows
    emptied: set[str]


class StateWriter:
    def __init__(self, file: StateFile, rows: Rows, log: Callable[[str], None]) -> None:
        self.file, self._log = file, log
        # The small tables, as they will be after the next save.
        self.rows = no_rows() | {name: dict(rows[name]) for name in rows if name not in PAGED}
        self.last_archive: Path | None = None
        self._next = _Commit(no_rows(), set())
        self._owed_archives: list[tuple[_Commit, str]] = []  # What each lacks, and its digest.
        self._error: str | None = None
        self._next_try = 0.0

    @property
    def error(self) -> str | None:
        """Why the file is behind, if it is."""
        return self._error or self.file.sync_error

    def fact(self, name: str, default: Any = None) -> Any:
        return self.rows["facts"].get(name, (default,))[0]

    def note(self, **facts: Any) -> None:
        for name, value in facts.items():
            self.put("facts", name, (value,))

    def put(self, table: str, key: Any, row: tuple[Any, ...] | None) -> None:
        """Write a row of a small table with the next save, or with None delete it."""
        if self.rows[table].get(key) != row:
            self._next.journal[table][key] = self.rows[table][key] = row
            if row is None:
                del self.rows[table][key]

    def put_pages(self, table: str, pages: dict[int, tuple[bytes]]) -> None:
        if pages:
            self._next.journal[table].update(pages)

    def empty(self, *tables: str) -> None:
        self._next.emptied.update(tables)
        for table in tables:
            self._next.journal.pop(table, None)
            self.rows.pop(table, None)

    def save(self, now: bool = False) -> None:
        if not (any(self._next) or self._owed_archives) or (
            self._error and not now and time.monotonic() < self._next_try
        ):
            return
        try:
            # Until the archive exists, the file is the only copy of the old map.
            while self._owed_archives:
                self._write(self._owed_archives[0][0])
                self._make_archive(self._owed_archives[0][1])
                self._owed_archives.pop(0)
            self._write(self._next)
            self._error = None
        except (sqlite3.Error, MapError) as error:
            self._error, self._next_try = str(error), time.monotonic() + _RETRY_PERIOD

    def archive(self, digest: str) -> bool:
        """Keep a copy of the map as it is now, and return whether that worked at once."""
        self._owed_archives.append((self._next, digest))
        self._next = _Commit(no_rows(), set())
        self.save(now=True)
        return self._error is None

    def reopen_if_lost(self) -> bool:
        """Returns whether the paged tables must all be written again."""
        if not self.file.is_lost():
            return False
        try:
            self.file.reopen()
        except (OSError, sqlite3.Error, MapError) as error:
            self._error = f"it was deleted, and cannot be made again ({error})"
            return False
        self._log(f"{self.file.path} was deleted, and is written again")
        self._owed_archives.clear()
        self._next = _Commit(no_rows() | {k: dict(v) for k, v in self.rows.items()}, {*self.rows})
        return True

    def _write(self, commit: _Commit) -> None:
        self.file.write(*commit)
        commit.emptied.clear()

    def _make_archive(self, digest: str) -> None:
        known = self.rows["archives"].get(digest)
        if known and self.file.path.with_name(known[0]).exists():
            self.last_archive = self.file.path.with_name(known[0])
            return
        self.last_archive = self.file.archive()
        self.put("archives", digest, (self.last_archive.name,))
        self._log(f"The map so far is archived as {self.last_archive}")
