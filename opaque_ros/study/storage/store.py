"""The store: an append-only SQLite log of events, each on disk before it takes effect."""

import functools
import sqlite3
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, cast

from opaque_ros._records import from_json, to_json
from opaque_ros.errors import InputError, OpaqueError
from opaque_ros.study.storage._uncollected import uncollected
from opaque_ros.study.storage.events import Event, Withdrawn

VERSION = 2
"""A store of version 1 is read as it is. It becomes one of version 2 when it is next written to."""
SIGNATURE = b"SQLite format 3\0"
_ROWS_A_STATEMENT = 200
_LOCK_PATIENCE = 1.0
"""Seconds for which a study that is restarted waits for the last one to be gone."""
_APPLICATION_ID = int.from_bytes(b"OPAQ", "big")
_NO_DELETE = "CREATE TRIGGER no_delete BEFORE DELETE ON events BEGIN SELECT RAISE(ABORT, 'append-only'); END"
_SCHEMA = f"""
BEGIN;
CREATE TABLE events (number INTEGER PRIMARY KEY, time REAL NOT NULL, participant TEXT NOT NULL, event TEXT NOT NULL);
CREATE TRIGGER no_update BEFORE UPDATE ON events BEGIN SELECT RAISE(ABORT, 'append-only'); END;
{_NO_DELETE};
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {VERSION};
COMMIT;
"""


class StoreError(OpaqueError):
    """Events could not be stored, and so have not happened."""


class Entry(NamedTuple):
    """An event that is yet to be stored, and whose it is."""

    participant: str
    event: Event


class Record(NamedTuple):
    """`time` is in Unix seconds. `participant` is empty for what belongs to nobody."""

    time: float
    participant: str
    event: Event


class EventLog:
    """Opens a store for one writer, who may be on any one thread at a time.

    Args:
        create: False refuses a file that does not exist.
        durable: False skips waiting for the disk, for data that can be made again.
        exclusive: True refuses a store that another exclusive log has open, and keeps others out in turn.

    Raises:
        InputError: changing nothing, when the file is something else or is taken.
    """

    def __init__(self, path: Path, *, create: bool = True, durable: bool = True, exclusive: bool = False) -> None:
        self.path = path
        self._lock: sqlite3.Connection | None = None
        try:
            if create:
                path.parent.mkdir(parents=True, exist_ok=True)
            else:
                path.stat()
            self._database = sqlite3.connect(path, timeout=0.2, check_same_thread=False)
            self._version = self._check(create)
            if exclusive:
                self._lock = _lock(path)
            if create:
                self._database.execute("PRAGMA journal_mode = WAL")
            self._database.execute(f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}")
            self._next = self._value("SELECT coalesce(max(number), 0) + 1 FROM events")
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"{path}: cannot be opened as a store: {getattr(error, 'strerror', error)}") from error

    def read(self) -> list[Record]:
        """Every event, oldest first."""
        # Most events recur to the letter, and parsing them is what takes the time.
        parse = functools.cache(lambda text: from_json(cast(type[Event], Event), text, f"{self.path}: an event"))
        try:
            rows = self._database.execute("SELECT time, participant, event FROM events ORDER BY number")
            with uncollected():
                return [Record(stamp, participant, parse(event)) for stamp, participant, event in rows]
        except sqlite3.Error as error:
            raise InputError(f"{self.path}: cannot be read: {error}") from error

    def append(self, events: Sequence[Event], participant: str = "") -> list[Record]:
        """Store all of `events` or, raising `StoreError`, none."""
        return self.append_all([Entry(participant, event) for event in events])

    def append_all(self, entries: Sequence[Entry]) -> list[Record]:
        """`append` for the events of several participants, with one wait for the disk."""
        records = [Record(time.time(), *entry) for entry in entries]
        if not records:
            return []
        try:
            with self._database:
                self._insert(records)
        except sqlite3.IntegrityError as error:
            # Numbering the rows here, not in SQLite, is what catches a second writer.
            raise StoreError(f"another program is writing to {self.path}") from error
        except sqlite3.Error as error:
            remedy = "close the program that holds it" if "locked" in str(error) else "free some disk space"
            raise StoreError(f"{self.path} cannot be written ({error}); {remedy}") from error
        self._next, self._version = self._next + len(records), VERSION
        return records

    def erase(self, participant: str, kept: Sequence[Event] = ()) -> int:
        """Remove every trace of a participant from the file and its write-ahead log, and count the events removed.

        `kept` is stored in the same transaction, as nobody's.

        Raises:
            InputError: while any other program has the store open, or when nobody has that id.
        """
        database = self._database
        if not participant or not self._value("SELECT count(*) FROM events WHERE participant = ?", participant):
            raise InputError(f"{self.path}: there is no participant {participant!r}")
        try:
            # Leaving WAL mode folds the log in and deletes it, and SQLite refuses that while others are connected.
            database.execute("PRAGMA journal_mode = DELETE")
        except sqlite3.OperationalError as error:
            raise InputError(f"{self.path} is in use; stop the study first, then withdraw") from error
        try:
            database.execute("PRAGMA secure_delete = ON")
            with database:
                self._insert([Record(time.time(), "", event) for event in (Withdrawn(), *kept)])
                database.execute("DROP TRIGGER no_delete")
                count = database.execute("DELETE FROM events WHERE participant = ?", (participant,)).rowcount
                database.execute(_NO_DELETE)
            self._next += 1 + len(kept)
            database.execute("VACUUM")
        except sqlite3.Error as error:
            raise StoreError(f"{self.path} cannot be written ({error})") from error
        return count

    def close(self) -> None:
        self._database.close()
        if self._lock:
            self._lock.close()

    def _insert(self, records: Sequence[Record]) -> None:
        rows = [
            (number, stamp, participant, to_json({"kind": type(event).__name__, **vars(event)}))
            for number, (stamp, participant, event) in enumerate(records, self._next)
        ]
        # Each statement lets go of Python's lock, and on a busy server waits long to get it back. So use few.
        for start in range(0, len(rows), _ROWS_A_STATEMENT):
            chunk = rows[start : start + _ROWS_A_STATEMENT]
            places = ", ".join(["(?, ?, ?, ?)"] * len(chunk))
            self._database.execute(f"INSERT INTO events VALUES {places}", [cell for row in chunk for cell in row])
        if self._version != VERSION:
            self._database.execute(f"PRAGMA user_version = {VERSION}")

    def _check(self, create: bool) -> int:
        """The store's version."""
        if create and self._value("SELECT count(*) FROM sqlite_master") == 0:
            self._database.executescript(_SCHEMA)
        if self._value("PRAGMA application_id") != _APPLICATION_ID:
            raise InputError(f"{self.path}: this is not an opaque_ros store")
        if not 1 <= (version := self._value("PRAGMA user_version")) <= VERSION:
            raise InputError(f"{self.path}: this program reads stores of versions 1 to {VERSION}, found {version}")
        return version

    def _value(self, query: str, *arguments: str) -> int:
        return int(self._database.execute(query, arguments).fetchone()[0])


def _lock(store: Path) -> sqlite3.Connection:
    """Hold an empty file beside the store. SQLite's locks work on every system, and end with their process."""
    lock = sqlite3.connect(f"{store.resolve()}.lock", timeout=_LOCK_PATIENCE, check_same_thread=False)
    try:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        lock.close()
        raise InputError(f"{store} is in use by another running study; stop that one, or use another store") from error
    return lock
