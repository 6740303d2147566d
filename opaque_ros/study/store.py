"""The event log: append-only SQLite, on disk before an event takes effect."""

import json
import sqlite3
from collections.abc import Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import cast

from opaque_ros._records import from_json, to_plain
from opaque_ros.errors import InputError, OpaqueError
from opaque_ros.trial.events import Event

VERSION = 1
_APPLICATION_ID = int.from_bytes(b"OPAQ", "big")
_SCHEMA = f"""
BEGIN;
CREATE TABLE events (number INTEGER PRIMARY KEY, recorded_at TEXT NOT NULL, event TEXT NOT NULL);
CREATE TRIGGER no_update BEFORE UPDATE ON events BEGIN SELECT RAISE(ABORT, 'events are append-only'); END;
CREATE TRIGGER no_delete BEFORE DELETE ON events BEGIN SELECT RAISE(ABORT, 'events are append-only'); END;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {VERSION};
COMMIT;
"""


class StoreError(OpaqueError):
    """Events could not be stored, and so have not happened."""


class EventLog:
    """Opens or creates a log. Raises `InputError`, and changes nothing, when the file is something else."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(path, timeout=0.2)
            self._prepare()
            self._count: int = self._value("SELECT count(*) FROM events")
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"{path}: cannot be opened as an event log: {error}") from error

    def read(self) -> list[Event]:
        """Every event, oldest first."""
        rows = self._database.execute("SELECT number, event FROM events ORDER BY number")
        kind = cast(type[Event], Event)
        return [from_json(kind, event, f"{self._path}: event {number}") for number, event in rows]

    def append(self, events: Sequence[Event]) -> None:
        """Store all of `events` or, raising `StoreError`, none."""
        now = datetime.now(timezone.utc).isoformat(timespec="milliseconds")
        rows = [(self._count + n, now, json.dumps(to_plain(event, tagged=True))) for n, event in enumerate(events)]
        try:
            with self._database:
                self._database.executemany("INSERT INTO events VALUES (?, ?, ?)", rows)
        except sqlite3.IntegrityError as error:
            # Numbering the rows here, not in SQLite, is what catches a second writer.
            raise StoreError(f"{self._path}: another trial node is writing to this log") from error
        except sqlite3.Error as error:
            raise StoreError(f"{self._path}: {error}") from error
        self._count += len(rows)

    def close(self) -> None:
        self._database.close()

    def _prepare(self) -> None:
        if self._value("SELECT count(*) FROM sqlite_master") == 0:
            self._database.executescript(_SCHEMA)
        if self._value("PRAGMA application_id") != _APPLICATION_ID:
            raise InputError(f"{self._path}: this database is not an opaque_ros event log")
        if (version := self._value("PRAGMA user_version")) != VERSION:
            raise InputError(f"{self._path}: this program reads event logs of version {VERSION}, found {version}")
        self._database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")

    def _value(self, query: str) -> int:
        return int(self._database.execute(query).fetchone()[0])
