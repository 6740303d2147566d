"""The store: an append-only SQLite log of events, each on disk before it takes effect."""

import functools
import sqlite3
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple, cast

from opaque_ros.errors import InputError
from opaque_ros.io.files import keep_private
from opaque_ros.io.overwrite_guard import SQLITE_SIGNATURE
from opaque_ros.io.records import from_json, to_json
from opaque_ros.study.store import database
from opaque_ros.study.store._uncollected import uncollected
from opaque_ros.study.store.checkpoints import Checkpoints
from opaque_ros.study.store.database import StoreError
from opaque_ros.study.store.events import Event, EventsLost, Withdrawn

SIGNATURE = SQLITE_SIGNATURE
_ROWS_A_STATEMENT = 200
_LOCK_PATIENCE = 1.0
"""Seconds for which a study that is restarted waits for the last one to be gone."""
_COPIES_TO_REBUILD = 2
"""Rebuilding a file needs room for up to twice its size."""
_EVERY_EVENT = "SELECT time, participant, event FROM events ORDER BY number"


class PendingEvent(NamedTuple):
    """An event that is yet to be stored, and whose it is."""

    participant: str
    event: Event


class StoredEvent(NamedTuple):
    """`time` is in Unix seconds. `participant` is empty for what belongs to nobody."""

    time: float
    participant: str
    event: Event


def read_events(path: Path) -> list[StoredEvent]:
    """Every event of a store, oldest first.

    It may be running, or read-only. Raises `InputError` for any other file.
    """
    with database.reading(path) as connection:
        rows = connection.execute(_EVERY_EVENT).fetchall()
    return _parsed(rows, path)


def recover(path: Path) -> bool:
    """Make a copy that lacks its newest events usable, and record the loss in it.

    False if it lacks none.
    """
    with closing(database.connect(path, accept_loss=True)) as connection:
        if not database.lacks_events(connection, path):
            return False
        try:
            with connection:
                lost = StoredEvent(time.time(), "", EventsLost())
                _insert(connection, [lost], database.value(connection, database.LAST_NUMBER) + 1)
        except sqlite3.Error as error:
            raise database.write_failure(path, error) from error
    return True


def check_room_to_erase(path: Path) -> None:
    """Raise `InputError` unless the store can be rebuilt, as erasing someone needs."""
    if why := database.obstacle(path, _COPIES_TO_REBUILD * path.stat().st_size):
        raise InputError(f"nothing was erased, since {path} cannot be rewritten: {why}")


class EventLog:
    """Opens a store for one writer, who may be on any one thread at a time.

    Args:
        create: False refuses a file that does not exist.
        durable: False skips waiting for the disk, for data that can be made again.
        exclusive: True refuses a store that another exclusive log has open, and keeps others out in
        turn.

    Raises:
        InputError: changing nothing, when the file is something else or is taken.
    """

    def __init__(
        self, path: Path, *, create: bool = True, durable: bool = True, exclusive: bool = False
    ) -> None:
        self.path = path
        self._is_upgraded = False
        with ExitStack() as stack:
            self._database = database.connect(path, create=create)
            stack.callback(self._database.close)
            try:
                if exclusive:
                    stack.callback(_lock(path).close)
                if create:
                    _prepare_to_run(self._database, path)
                self._database.execute(f"PRAGMA synchronous = {'FULL' if durable else 'OFF'}")
                self._next = database.value(self._database, database.LAST_NUMBER) + 1
            except (OSError, sqlite3.Error) as error:
                raise InputError(
                    f"{path}: cannot be opened as a store: {getattr(error, 'strerror', error)}"
                ) from error
            self._checkpoints = Checkpoints(self._database, path)
            stack.callback(self._checkpoints.close)
            self._opened = stack.pop_all()

    def read(self) -> list[StoredEvent]:
        """Every event, oldest first."""
        try:
            with self._checkpoints.lock:
                rows = self._database.execute(_EVERY_EVENT).fetchall()
        except sqlite3.Error as error:
            raise InputError(f"{self.path}: cannot be read: {error}") from error
        return _parsed(rows, self.path)

    def append(self, events: Sequence[Event], participant: str = "") -> list[StoredEvent]:
        """Store all of `events` or, raising `StoreError`, none."""
        return self.append_all([PendingEvent(participant, event) for event in events])

    def append_all(self, entries: Sequence[PendingEvent]) -> list[StoredEvent]:
        """`append` for the events of several participants, with one wait for the disk."""
        records = [StoredEvent(time.time(), *entry) for entry in entries]
        if not records:
            return []
        try:
            self._upgrade()
            with self._checkpoints.writing(), self._database:
                _insert(self._database, records, self._next)
        except sqlite3.IntegrityError as error:
            # Numbering the rows here, not in SQLite, is what catches a second writer.
            raise StoreError(f"another program is writing to {self.path}") from error
        except sqlite3.Error as error:
            raise database.write_failure(self.path, error) from error
        self._next += len(records)
        return records

    def reserve(self) -> None:
        """Keep every other program out until `close`.

        Raises `InputError` while one has the store open.
        """
        with self._checkpoints.lock:
            try:
                self._database.executescript(
                    "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;"
                )
            except sqlite3.OperationalError as error:
                if "locked" not in str(error):
                    raise database.write_failure(self.path, error) from error
                raise InputError(
                    f"{self.path} is in use; stop the study first, then withdraw"
                ) from error

    def erase(self, participant: str, kept: Sequence[Event] = ()) -> int:
        """Remove every trace of a participant from the file and its write-ahead log, and count the
        events removed.

        `kept` is stored in the same transaction, as nobody's. What they were paid stays too, as
        nobody's.

        Raises:
            InputError: as `reserve` does, or when nobody has that id.
        """
        connection, theirs = self._database, "FROM events WHERE participant = ?"
        with self._checkpoints.lock:
            if not participant or not database.value(
                connection, f"SELECT count(*) {theirs}", participant
            ):
                raise InputError(f"{self.path}: there is no participant {participant!r}")
            self.reserve()
            try:
                self._upgrade()
                # Leaving WAL mode folds the log in and deletes it. No temporary file may hold their
                # data either.
                connection.executescript(
                    "PRAGMA journal_mode = DELETE; PRAGMA locking_mode = NORMAL;"
                    "PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;"
                )
                with connection:
                    _insert(
                        connection,
                        [StoredEvent(time.time(), "", event) for event in (Withdrawn(), *kept)],
                        self._next,
                    )
                    connection.execute("DROP TRIGGER no_delete")
                    count = connection.execute(f"DELETE {theirs}", (participant,)).rowcount
                    connection.execute(database.NO_DELETE)
                    connection.execute(
                        "UPDATE payments SET participant = '' WHERE participant = ?", (participant,)
                    )
                self._next += 1 + len(kept)
                connection.execute("VACUUM")
            except sqlite3.Error as error:
                raise database.write_failure(self.path, error) from error
        return count

    def close(self) -> None:
        self._opened.close()

    def _upgrade(self) -> None:
        """Not at opening, so that a study which is refused leaves an earlier store as it was."""
        if not self._is_upgraded:
            with self._checkpoints.lock:
                database.upgrade(self._database)
            self._is_upgraded = True


def _parsed(rows: Sequence[tuple[float, str, str]], path: Path) -> list[StoredEvent]:
    # Most events recur to the letter, and parsing them is what takes the time.
    parse = functools.cache(
        lambda text: from_json(cast(type[Event], Event), text, f"{path}: an event")
    )
    with uncollected():
        return [StoredEvent(stamp, participant, parse(event)) for stamp, participant, event in rows]


def _insert(
    connection: sqlite3.Connection, records: Sequence[StoredEvent], first_number: int
) -> None:
    rows = [
        (number, stamp, participant, to_json(event, tagged=True))
        for number, (stamp, participant, event) in enumerate(records, first_number)
    ]
    # Each statement lets go of Python's lock, and on a busy server waits long to get it back. So
    # use few.
    for start in range(0, len(rows), _ROWS_A_STATEMENT):
        chunk = rows[start : start + _ROWS_A_STATEMENT]
        places = ", ".join(["(?, ?, ?, ?)"] * len(chunk))
        connection.execute(
            f"INSERT INTO events VALUES {places}", [cell for row in chunk for cell in row]
        )


def _prepare_to_run(connection: sqlite3.Connection, path: Path) -> None:
    """SQLite gives the files that it makes beside a store the store's permissions.

    Those of a killed study stay.
    """
    for file in (path, *(Path(f"{path.resolve()}{ending}") for ending in ("-wal", "-shm"))):
        if file.exists():
            keep_private(file)
    connection.execute("PRAGMA journal_mode = WAL")


def _lock(store: Path) -> sqlite3.Connection:
    """Hold an empty file beside the store.

    SQLite's locks work on every system, and end with their process.
    """
    keep_private(path := Path(f"{store.resolve()}.lock"))
    lock = sqlite3.connect(path, timeout=_LOCK_PATIENCE, check_same_thread=False)
    try:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        lock.close()
        raise InputError(
            f"{store} is in use by another running study; stop that study first"
        ) from error
    return lock
