"""Saving that carries on through a full disk: what fails is kept, and tried again."""

import sqlite3
import time
from collections.abc import Callable
from pathlib import Path

from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.formats.state_file import MAP_TABLES, Journal, StateFile, new_journal

_RETRY_PERIOD = 1.0


class StateWriter:
    def __init__(self, file: StateFile, log: Callable[[str], None]) -> None:
        self.file, self._log = file, log
        self.journal = new_journal()
        self.last_archive: Path | None = None
        self._error: str | None = None
        self._before_archives: list[Journal] = []  # What each archive that is owed still lacks.
        self._emptied: tuple[str, ...] = ()
        self._next_try = 0.0

    @property
    def error(self) -> str | None:
        """Why the file is behind, if it is."""
        return self._error or self.file.sync_error

    def save(self, now: bool = False) -> None:
        if not (self.journal or self._before_archives) or (
            time.monotonic() < self._next_try and not now
        ):
            return
        try:
            # Until the archive exists, the file is the only copy of the old map.
            while self._before_archives:
                self.file.write(self._before_archives[0], self._emptied)
                self._emptied = ()
                self.last_archive = self.file.archive()
                self._before_archives.pop(0)
                self._log(f"The map so far is archived as {self.last_archive}")
            self.file.write(self.journal, self._emptied)
            self._error, self._emptied, self._next_try = None, (), 0.0
        except (sqlite3.Error, MapError) as error:
            self._error, self._next_try = str(error), time.monotonic() + _RETRY_PERIOD

    def archive(self) -> bool:
        """Keep a copy of the map as it is now, and return whether that worked at once."""
        self._before_archives.append(self.journal.copy())
        self.journal.clear()
        self.save(now=True)
        return self._error is None

    def empty_map(self) -> None:
        """Drop the map from the file with the next save."""
        self._emptied = MAP_TABLES
