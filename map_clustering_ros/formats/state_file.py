"""The node's state in SQLite: the map, who gave each part, the clusters and the population."""

import fcntl
import os
import sqlite3
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any, TypeAlias

from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.formats.files import replacing

VERSION = 1
APPLICATION = 0x4D434C55  # "MCLU"
SYNC_PERIOD = 0.5
_SYNCS_PER_CHECKPOINT = 10

# By table and key, the rest of each row to write, or None to delete it.
Journal: TypeAlias = defaultdict[str, dict[tuple[Any, ...], tuple[Any, ...] | None]]

_HANDLE = "topic", "ns", "marker"
TABLES = {  # The key, and the other columns.
    "facts": (("name",), ("value",)),
    "latched": (("stamp",), ()),
    "landmarks": (("id",), ("x", "y", "z", "topic", "ns")),
    "links": (("start", "finish", "one_way"), ("topic", "ns", "cost")),
    "anchors": ((*_HANDLE, "x", "y", "z"), ("landmark", "distance")),
    "segments": ((*_HANDLE, "x0", "y0", "z0", "x1", "y1", "z1", "one_way"), ()),
    "ties": (("leader", "follower"), ()),
    "assignments": (("id",), ("cluster",)),
    "parents": (("level", "id"), ("parent",)),
    "population": (("id",), ("genes",)),
    "map_file": (("name",), ("content",)),
}
MAP_TABLES = tuple(TABLES)[2:]  # What a reset empties.


def new_journal() -> Journal:
    return defaultdict(dict)


@contextmanager
def reporting_damage() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise MapError(f"the state file cannot be opened ({error})") from None
    except sqlite3.DatabaseError as error:
        raise MapError(f"the state file is corrupt and was left as it is ({error})") from None


def check_format(database: sqlite3.Connection) -> bool:
    """Refuse anything but a sound state file or an empty one, and return whether it is empty."""
    (application,) = database.execute("PRAGMA application_id").fetchone()
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if application == 0 and not database.execute("SELECT 1 FROM sqlite_master").fetchone():
        return True
    if application != APPLICATION:
        raise MapError("this database is not a state file of map_clustering_ros")
    if version > VERSION:
        raise MapError(f"its format is version {version}, and this release reads up to {VERSION}")
    (verdict,) = database.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        raise sqlite3.DatabaseError(" ".join(verdict.split()))
    return False


def existing(path: Path, mode: str = "ro") -> sqlite3.Connection:
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode={mode}", uri=True)


class StateFile:
    """A state file that this process alone writes. Use it from one thread at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.sync_error: str | None = None
        path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = path.open("ab")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            with reporting_damage():
                self._open()
        except BlockingIOError:
            self._lock.close()
            raise MapError("another node is using this state file") from None
        except MapError:
            self._lock.close()
            raise
        self._closing, self._unsynced = threading.Event(), False
        self._syncer = threading.Thread(target=self._keep_syncing, daemon=True)
        self._syncer.start()

    def _open(self) -> None:
        # Read-only at first, as even closing a writable connection may rewrite a damaged file.
        with closing(existing(self.path)) as database:
            self._is_empty = check_format(database)
        self._database = sqlite3.connect(self.path, check_same_thread=False, timeout=0.1)
        self._database.execute("PRAGMA synchronous = NORMAL")
        self._database.execute("PRAGMA wal_autocheckpoint = 4000")
        self._is_ready = False
        with suppress(sqlite3.OperationalError):  # On a full disk, each write tries this again.
            self._get_ready()

    def _get_ready(self) -> None:
        self._database.execute("PRAGMA journal_mode = WAL")
        if self._is_empty:
            script = [f"PRAGMA application_id = {APPLICATION}", f"PRAGMA user_version = {VERSION}"]
            for name, (key, rest) in TABLES.items():
                columns = f"{', '.join(key + rest)}, PRIMARY KEY ({', '.join(key)})"
                script.append(f"CREATE TABLE {name} ({columns}) WITHOUT ROWID")
            with self._database:
                self._database.executescript(f"BEGIN; {'; '.join(script)}; COMMIT")
        self._is_ready, self._is_empty = True, False

    def rows(self, table: str) -> Iterable[Any]:
        return () if self._is_empty else self._database.execute(f"SELECT * FROM {table}")

    def write(self, journal: Journal, emptied: tuple[str, ...] = ()) -> None:
        """Commit a journal as a whole and clear it. After an `sqlite3.Error` both are unchanged."""
        with self._database as database:
            if not self._is_ready:
                self._get_ready()
            for table in emptied:
                database.execute(f"DELETE FROM {table}")
            for table, rows in journal.items():
                key, rest = TABLES[table]
                if gone := [each for each, values in rows.items() if values is None]:
                    match = " AND ".join(f"{column} = ?" for column in key)
                    database.executemany(f"DELETE FROM {table} WHERE {match}", gone)
                database.executemany(
                    f"INSERT OR REPLACE INTO {table} VALUES ({', '.join('?' * len(key + rest))})",
                    [each + values for each, values in rows.items() if values is not None],
                )
        journal.clear()
        self._unsynced = True

    def archive(self) -> Path:
        """Copy what is committed to a new file beside this one."""
        stem = f"{self.path.stem}.{time.strftime('%Y%m%d-%H%M%S')}"
        names = (f"{stem}{f'-{number}' if number else ''}{self.path.suffix}" for number in count())
        target = next(path for name in names if not (path := self.path.with_name(name)).exists())
        with replacing(target) as temporary, closing(sqlite3.connect(temporary)) as copy:
            self._database.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
        return target

    def close(self) -> None:
        self._closing.set()
        self._syncer.join()
        self._database.close()
        self._lock.close()

    def _keep_syncing(self) -> None:
        # A commit only hands its pages to the kernel, so that no arrival waits for the disk.
        syncs = count(1)
        while not self._closing.wait(SYNC_PERIOD):
            if self._unsynced:
                self._unsynced = False
                try:
                    with open(f"{self.path.resolve()}-wal", "rb") as log:
                        os.fsync(log.fileno())
                    self.sync_error = None
                except OSError as error:
                    self._unsynced, self.sync_error = True, str(error)
                if next(syncs) % _SYNCS_PER_CHECKPOINT == 0:
                    self._checkpoint()

    def _checkpoint(self) -> None:
        """Empty the log before a commit has to. If this fails, the log still holds everything."""
        with suppress(sqlite3.Error), closing(existing(self.path, "rw")) as database:
            database.execute("PRAGMA wal_checkpoint(PASSIVE)")
