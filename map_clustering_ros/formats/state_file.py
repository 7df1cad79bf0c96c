"""The node's state in SQLite: opening, committing, syncing and archiving."""

import fcntl
import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from itertools import count
from pathlib import Path

from map_clustering_ros.core.base.errors import MapError
from map_clustering_ros.formats.files import replacing
from map_clustering_ros.formats.state_file_v1 import migrated_rows
from map_clustering_ros.formats.state_tables import TABLES, Rows, no_rows

VERSION = 2
APPLICATION = 0x4D434C55  # "MCLU"
SYNC_PERIOD = 0.5
_LOG_PAGES = 2000  # Of 4 kB. A longer log is checkpointed less often, and takes longer each time.


def read_rows(path: Path) -> tuple[int, Rows]:
    """A file's version, which is 0 if it is empty, and its rows at one moment in today's form."""
    # Read-only, as even closing a writable connection may rewrite a damaged file.
    address = f"{path.resolve().as_uri()}?mode=ro"
    with _reporting_damage(), closing(sqlite3.connect(address, uri=True)) as database:
        database.execute("BEGIN")
        version, rows = _checked_version(database), no_rows()
        if version == 1:
            return version, migrated_rows(database)
        for table in TABLES if version else ():
            rows[table] = {row[0]: row[1:] for row in database.execute(f"SELECT * FROM {table}")}
        return version, rows


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise MapError(f"the state file cannot be opened ({error})") from None
    except sqlite3.DatabaseError as error:
        raise MapError(f"the state file is corrupt and was left as it is ({error})") from None


def _checked_version(database: sqlite3.Connection) -> int:
    (application,) = database.execute("PRAGMA application_id").fetchone()
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if application == 0 and not database.execute("SELECT 1 FROM sqlite_master").fetchone():
        return 0
    if application != APPLICATION:
        raise MapError("this database is not a state file of map_clustering_ros")
    if version > VERSION:
        raise MapError(f"its format is version {version}, and this release reads up to {VERSION}")
    (verdict,) = database.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        raise sqlite3.DatabaseError(" ".join(verdict.split()))
    return version


class StateFile:
    """A state file that this process alone writes. Use it from one thread at a time.

    One connection both commits and checkpoints: before SQLite 3.51.3, two can corrupt the file.
    """

    def __init__(self, path: Path) -> None:
        self.path, self._log_path = path, Path(f"{path.resolve()}-wal")
        self.sync_error: str | None = None
        self._rows_at_start = self._open()
        self._closing, self._is_synced, self._logged_pages = threading.Event(), True, 0
        self._syncer = threading.Thread(target=self._keep_syncing, name="sync", daemon=True)
        self._syncer.start()

    def take_rows(self) -> Rows:
        """What the file held when it was opened. This keeps no copy."""
        rows, self._rows_at_start = self._rows_at_start, no_rows()
        return rows

    def _open(self) -> Rows:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = self.path.open("ab")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            version, rows = read_rows(self.path)
        except BlockingIOError:
            self._lock.close()
            raise MapError("another node is using this state file") from None
        except MapError:
            self._lock.close()
            raise
        self._database = sqlite3.connect(self.path, check_same_thread=False, timeout=0.1)
        self._first_rows = None if version == VERSION else no_rows() | rows
        self._is_ready = False
        with suppress(sqlite3.OperationalError):  # On a full disk, each write tries this again.
            self._get_ready()
        return rows

    def _get_ready(self) -> None:
        database = self._database
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA synchronous = NORMAL")
        database.execute(f"PRAGMA wal_autocheckpoint = {4 * _LOG_PAGES}")
        database.execute(f"PRAGMA journal_size_limit = {2 * _LOG_PAGES * 4096}")
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        if self._first_rows is not None:
            with database:
                database.execute("BEGIN")
                for (table,) in tables:
                    database.execute(f'DROP TABLE "{table}"')
                for table, (key, *rest) in TABLES.items():
                    database.execute(f"CREATE TABLE {table} ({key} PRIMARY KEY, {', '.join(rest)})")
                database.execute(f"PRAGMA application_id = {APPLICATION}")
                database.execute(f"PRAGMA user_version = {VERSION}")
                self._insert(self._first_rows)
        self._is_ready, self._first_rows = True, None

    def write(self, journal: Rows, emptied: Iterable[str] = ()) -> None:
        """Commit a journal as a whole and clear it. After an `sqlite3.Error` both are unchanged."""
        if not self._is_ready:
            self._get_ready()
        with self._database as database:
            for table in emptied:
                database.execute(f"DELETE FROM {table}")
            self._insert(journal)
        self._logged_pages += sum(map(len, journal.values()))
        self._is_synced = False
        journal.clear()

    def _insert(self, journal: Rows) -> None:
        for table, rows in journal.items():
            upsert, delete = _statements(table)
            for key, values in rows.items():
                if values is None:
                    self._database.execute(delete, (key,))
                else:
                    self._database.execute(upsert, (key, *values))

    def checkpoint(self) -> None:
        """Empty a long log, before a commit has to. If this fails, the log still holds it all."""
        if self._logged_pages > _LOG_PAGES:
            self._logged_pages = 0
            with suppress(sqlite3.Error):
                self._database.execute("PRAGMA wal_checkpoint(PASSIVE)")

    def is_lost(self) -> bool:
        """Whether someone has deleted or moved the file, or its log."""
        is_gone = self._lock.closed or not self.path.exists()
        return is_gone or (self._is_ready and not self._log_path.exists())

    def reopen(self) -> None:
        self._database.close()
        self._lock.close()
        self._is_ready = False
        for name in (self._log_path, Path(f"{self.path.resolve()}-shm")):
            name.unlink(missing_ok=True)
        self._open()

    def archive(self) -> Path:
        """Copy what is committed to a new file beside this one."""
        stem = f"{self.path.stem}.{time.strftime('%Y%m%d-%H%M%S')}"
        names = (f"{stem}{f'-{number}' if number else ''}{self.path.suffix}" for number in count())
        target = next(path for name in names if not (path := self.path.with_name(name)).exists())
        with replacing(target) as temporary, closing(sqlite3.connect(temporary)) as copy:
            self._database.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
            with copy:
                copy.execute("DELETE FROM pending")  # It would replace this map, too.
        return target

    def close(self) -> None:
        self._closing.set()
        self._syncer.join()
        self._database.close()
        self._lock.close()

    def _keep_syncing(self) -> None:
        # A commit only hands its pages to the kernel, so that no arrival waits for the disk.
        while not self._closing.wait(SYNC_PERIOD):
            if not self._is_synced:
                self._is_synced = True
                try:
                    with self._log_path.open("rb") as log:
                        os.fsync(log.fileno())
                    self.sync_error = None
                except OSError as error:
                    self._is_synced, self.sync_error = False, str(error)


@cache
def _statements(table: str) -> tuple[str, str]:
    key, *rest = (column.split()[0] for column in TABLES[table])
    changes = ", ".join(f"{column} = excluded.{column}" for column in rest)
    values = ", ".join("?" * len(TABLES[table]))
    return (
        f"INSERT INTO {table} VALUES ({values}) ON CONFLICT ({key}) DO UPDATE SET {changes}",
        f"DELETE FROM {table} WHERE {key} = ?",
    )
