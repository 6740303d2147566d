"""The store's append-only log of events. Each event is on disk before it takes effect."""

import functools
import hashlib
import sqlite3
import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, cast

from opaque_ros.errors import InputError
from opaque_ros.io.files import keep_private
from opaque_ros.io.records import from_json, to_json
from opaque_ros.study.store import database, migrations
from opaque_ros.study.store.database import Checkpointer, CheckpointSchedule
from opaque_ros.study.store.events import Event, EventsLost, Withdrawn
from opaque_ros.trial.events import Event as TrialEvent
from opaque_ros.trial.events import GameStarted
from opaque_ros.trial.history import TimedEvent

_ROWS_PER_STATEMENT = 200
_LOCK_TIMEOUT_SECONDS = 1.0
"""How long a restarted study waits for its previous process to end."""
_MAX_INLINE_TABLE = 10_000
"""Characters. A longer policy table is stored once, and each game's start holds only its key."""
_KEY_PREFIX = "sha256:"
_SELECT_EVENTS = "SELECT time, participant, event FROM events ORDER BY number"


class PendingEvent(NamedTuple):
    """An event that is not stored yet. `participant` is empty for one about the whole study."""

    participant: str
    event: Event


class StoredEvent(NamedTuple):
    """A row of the log. `time` is in Unix seconds."""

    time: float
    participant: str
    event: Event


class EventLog:
    """A store that is open for one writer, which may use it from one thread at a time.

    Args:
        create: Whether to create a missing file.
        durable: Whether each write waits for the disk. Turn it off for data that can be remade.
        exclusive: Whether to refuse a store that another exclusive log has open, and lock it.
        checkpoints: When the main file is brought up to date.

    Raises:
        InputError: If the file is not a store, or is locked. The file is left unchanged.
    """

    def __init__(
        self,
        path: Path,
        *,
        create: bool = True,
        durable: bool = True,
        exclusive: bool = False,
        checkpoints: CheckpointSchedule | None = None,
    ) -> None:
        self.path = path
        self._is_upgraded = False
        with ExitStack() as stack:
            self._connection = stack.enter_context(closing(database.connect(path, create=create)))
            try:
                if exclusive:
                    stack.callback(_lock(path).close)
                if create:
                    # New side files get the store's permissions, but a killed study's remain.
                    for suffix in ("", "-wal", "-shm"):
                        if (file := Path(f"{path.resolve()}{suffix}")).exists():
                            keep_private(file)
                    self._connection.execute("PRAGMA journal_mode = WAL")
                self._connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}")
                self._next_number = database.next_event_number(self._connection)
            except (OSError, sqlite3.Error) as error:
                cause = getattr(error, "strerror", error)
                raise InputError(f"{path}: cannot be opened as a store: {cause}") from error
            schedule = checkpoints or CheckpointSchedule()
            self._checkpointer = Checkpointer(self._connection, path, schedule)
            stack.callback(self._checkpointer.close)
            self._resources = stack.pop_all()

    def read(self) -> list[StoredEvent]:
        """Every event, oldest first."""
        try:
            with self._checkpointer.lock:
                rows = self._connection.execute(_SELECT_EVENTS).fetchall()
                return _parse(self._connection, rows, self.path)
        except sqlite3.Error as error:
            raise InputError(f"{self.path}: cannot be read: {error}") from error

    def append(self, pending: Sequence[PendingEvent]) -> list[StoredEvent]:
        """Store events in one transaction, with one wait for the disk.

        Raises:
            StoreError: If they cannot be stored. Then none of them is.
        """
        stored = [StoredEvent(time.time(), participant, event) for participant, event in pending]
        if not stored:
            return []
        with database.write_errors(self.path):
            self._upgrade()
            with self._checkpointer.writing(), self._connection:
                _insert(self._connection, stored, self._next_number)
        self._next_number += len(stored)
        return stored

    def lock_out_readers(self) -> None:
        """Keep every other program out until `close`.

        Raises:
            InputError: While another program has the store open.
        """
        script = "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;"
        with self._checkpointer.lock, database.write_errors(self.path):
            try:
                self._connection.executescript(script)
            except sqlite3.OperationalError as error:
                if "locked" not in str(error):
                    raise
                message = f"{self.path} is in use; stop the study first, then withdraw"
                raise InputError(message) from error

    def erase(self, participant: str, replacements: Sequence[Event] = ()) -> int:
        """Remove every trace of a participant from the store, and return the number of events.

        The amounts that they were paid stay, without their id. The `replacements` are stored in
        the same transaction, as events about the whole study.

        Raises:
            InputError: As `lock_out_readers` does, or if nobody has that id.
        """
        connection, whose = self._connection, "WHERE participant = ?"
        with self._checkpointer.lock, database.write_errors(self.path):
            count = database.query_int(
                connection, f"SELECT count(*) FROM events {whose}", participant
            )
            if not (participant and count):
                raise InputError(f"{self.path}: there is no participant {participant!r}")
            self.lock_out_readers()
            self._upgrade()
            # Leaving WAL mode merges the write-ahead log and deletes it. No temporary file may hold
            # the participant's data either.
            connection.executescript(
                "PRAGMA journal_mode = DELETE; PRAGMA locking_mode = NORMAL;"
                "PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;"
            )
            added = [StoredEvent(time.time(), "", event) for event in (Withdrawn(), *replacements)]
            with connection:
                _insert(connection, added, self._next_number)
                connection.execute("DROP TRIGGER no_delete")
                connection.execute(f"DELETE FROM events {whose}", (participant,))
                connection.execute(migrations.FORBID_DELETES)
                connection.execute(f"UPDATE payments SET participant = '' {whose}", (participant,))
            self._next_number += len(added)
            connection.execute("VACUUM")
        return count

    def close(self) -> None:
        self._resources.close()

    def _upgrade(self) -> None:
        """This waits for the first write, so that a study that is refused changes nothing."""
        if not self._is_upgraded:
            with self._checkpointer.lock:
                database.upgrade(self._connection)
            self._is_upgraded = True


def read_events(path: Path) -> list[StoredEvent]:
    """Every event of a store, oldest first. The store may be running, or read-only.

    Raises:
        InputError: If the file is not a whole store.
    """
    with database.reading(path) as connection:
        rows = connection.execute(_SELECT_EVENTS).fetchall()
        return _parse(connection, rows, path)


def read_events_after(path: Path, participant: str, number: int) -> tuple[list[StoredEvent], int]:
    """A participant's events after event `number`, and the number of the last one.

    It only reads, so it holds up no write of a running study. Raises `sqlite3.Error`.
    """
    query = (
        "SELECT number, time, participant, event FROM events "
        "WHERE number > ? AND participant = ? ORDER BY number"
    )
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as connection:
        rows = connection.execute(query, (number, participant)).fetchall()
        stored = _parse(connection, [row[1:] for row in rows], path)
    return stored, rows[-1][0] if rows else number


def trial_log(stored: Iterable[StoredEvent]) -> list[TimedEvent]:
    """Those of a store's events that are the trial's."""
    return [TimedEvent(when, event) for when, _, event in stored if isinstance(event, TrialEvent)]


def recover(path: Path) -> bool:
    """Make an incomplete copy usable, and record the loss in it. Return whether it was one."""
    with closing(database.connect(path, accept_loss=True)) as connection:
        if not database.lacks_events(connection, path):
            return False
        with database.write_errors(path), connection:
            loss = StoredEvent(time.time(), "", EventsLost())
            _insert(connection, [loss], database.next_event_number(connection))
    return True


def _parse(
    connection: sqlite3.Connection, rows: Sequence[tuple[float, str, str]], path: Path
) -> list[StoredEvent]:
    # Parsing takes most of the time, and most events recur letter for letter.
    @functools.cache
    def parse_event(text: str) -> Event:
        event = from_json(cast(type[Event], Event), text, f"{path}: an event")
        if isinstance(event, GameStarted) and event.table.startswith(_KEY_PREFIX):
            query = "SELECT text FROM policies WHERE key = ?"
            found = connection.execute(query, (event.table,)).fetchone()
            if found is None:
                raise InputError(f"{path}: the store is damaged: it lacks a game's policy table")
            return replace(event, table=found[0])
        return event

    return [StoredEvent(when, participant, parse_event(text)) for when, participant, text in rows]


def _insert(
    connection: sqlite3.Connection, stored: Sequence[StoredEvent], first_number: int
) -> None:
    rows = []
    for number, (when, participant, event) in enumerate(stored, first_number):
        if isinstance(event, GameStarted) and len(event.table) > _MAX_INLINE_TABLE:
            key = _KEY_PREFIX + hashlib.sha256(event.table.encode()).hexdigest()
            connection.execute("INSERT OR IGNORE INTO policies VALUES (?, ?)", (key, event.table))
            event = replace(event, table=key)
        rows.append((number, when, participant, to_json(event, tagged=True)))
    # Every statement releases the GIL, which a busy server is slow to give back. `executemany`
    # would run one for each row.
    for start in range(0, len(rows), _ROWS_PER_STATEMENT):
        chunk = rows[start : start + _ROWS_PER_STATEMENT]
        placeholders = ", ".join(["(?, ?, ?, ?)"] * len(chunk))
        values = [value for row in chunk for value in row]
        connection.execute(f"INSERT INTO events VALUES {placeholders}", values)


def _lock(store: Path) -> sqlite3.Connection:
    """Lock an empty file beside the store. SQLite's locks are portable, and end with a process."""
    path = Path(f"{store.resolve()}.lock")
    keep_private(path)
    lock = sqlite3.connect(path, timeout=_LOCK_TIMEOUT_SECONDS, check_same_thread=False)
    try:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        lock.close()
        message = f"{store} is in use by another running study; stop that study first"
        raise InputError(message) from error
    return lock
