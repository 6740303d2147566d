"""Open a store's SQLite file, and tell a whole one from an incomplete copy.

New events go to SQLite's write-ahead log, `<store>-wal`, and reach the main file at a checkpoint.
Before any are written, the main file is made to *announce* them: its `extent.last` is set above
the number of its last event. Inserting an event makes the two equal again. So a main file that
announces events, and has no write-ahead log beside it, is a copy that lacks them.

While another program holds a read open, SQLite lets no page of the main file change. The
announcement is then one byte after the last page, which SQLite ignores and cuts off at the next
complete checkpoint.
"""

import os
import shutil
import sqlite3
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from opaque_ros.errors import InputError, OpaqueError
from opaque_ros.io.files import keep_private
from opaque_ros.io.overwrite_guard import SQLITE_SIGNATURE
from opaque_ros.study.store import migrations

_LAST_NUMBER = "SELECT coalesce(max(number), 0) FROM events"
_BUSY_TIMEOUT_SECONDS = 0.2
_SMALLEST_PAGE_BYTES = 512
_MIN_FREE_BYTES = 65_536
"""With less room than this, SQLite cannot create the files that it keeps beside a store."""
_POLL_SECONDS = 0.25


class StoreError(OpaqueError):
    """Events could not be stored, and so have not happened."""


def is_store(path: Path) -> bool:
    """Return whether a path is an SQLite file. Raises `InputError` if it cannot be read."""
    if path.is_dir():
        return False
    try:
        with path.open("rb") as file:
            return file.read(len(SQLITE_SIGNATURE)) == SQLITE_SIGNATURE
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def connect(path: Path, *, create: bool = False, accept_loss: bool = False) -> sqlite3.Connection:
    """Open a store for writing, from one thread at a time.

    Raises:
        InputError: If the file is not a store or, without `accept_loss`, lacks events. The file is
            left unchanged.
    """
    with _open_errors(path), ExitStack() as on_failure:
        if create and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            keep_private(path)
        path.stat()  # Raise for a missing file, which SQLite would create.
        connection = sqlite3.connect(path, timeout=_BUSY_TIMEOUT_SECONDS, check_same_thread=False)
        on_failure.callback(connection.close)
        if create and query_int(connection, "SELECT count(*) FROM sqlite_master") == 0:
            upgrade(connection, from_version=0)
        _check_version(connection, path)
        # A checkpoint removes the announcement, so only `Checkpointer` may choose when.
        connection.execute("PRAGMA wal_autocheckpoint = 0")
        if not accept_loss:
            _check_complete(connection, path, shown_as=path)
        on_failure.pop_all()
        return connection


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """Open a store for reading.

    SQLite writes beside a store even to read it. Where it cannot, this opens a temporary copy.

    Raises:
        InputError: As `connect` does, and if a query fails.
    """
    with _open_errors(path), ExitStack() as stack:
        source = path
        if path.is_file() and (write_obstacle(path) or _is_nearly_full(path)):
            source = Path(stack.enter_context(tempfile.TemporaryDirectory())) / path.name
            shutil.copyfile(path, source)
            with suppress(FileNotFoundError):
                shutil.copyfile(_write_ahead_log(path), _write_ahead_log(source))
        source.stat()
        connection = stack.enter_context(closing(sqlite3.connect(source)))
        _check_version(connection, path)
        _check_complete(connection, source, shown_as=path)
        yield connection


def upgrade(connection: sqlite3.Connection, from_version: int | None = None) -> None:
    """Add the tables that a store of an earlier version lacks. An empty one has version 0."""
    version = query_int(connection, "PRAGMA user_version") if from_version is None else from_version
    if version < migrations.VERSION:
        with connection:
            connection.executescript(
                f"BEGIN IMMEDIATE; {migrations.upgrade_script(version)} COMMIT;"
            )


def query_int(connection: sqlite3.Connection, query: str, *parameters: str) -> int:
    """The result of a query that gives one integer."""
    return int(connection.execute(query, parameters).fetchall()[0][0])


def has_table(connection: sqlite3.Connection, name: str) -> bool:
    return bool(query_int(connection, "SELECT count(*) FROM sqlite_master WHERE name = ?", name))


def next_event_number(connection: sqlite3.Connection) -> int:
    return query_int(connection, _LAST_NUMBER) + 1


def _retract_announcement(connection: sqlite3.Connection) -> None:
    """Undo the announcement of events that were never written."""
    if _announces_events(connection):
        with connection:
            connection.execute(f"UPDATE extent SET last = ({_LAST_NUMBER})")


def _has_trailing_byte(path: Path) -> bool:
    """Whether the file announces events by a byte after its last page."""
    return bool(path.stat().st_size % _SMALLEST_PAGE_BYTES)


def lacks_events(connection: sqlite3.Connection, path: Path) -> bool:
    """Whether events are announced, and the write-ahead log that would hold them is absent."""
    if not (_announces_events(connection) or _has_trailing_byte(path)):
        return False
    log = _write_ahead_log(path)
    return not (log.exists() and log.stat().st_size)


def write_obstacle(path: Path, needed_bytes: int = 0) -> str:
    """Why the store cannot be written, with the remedy. It is empty if the store can be."""
    folder = path.resolve().parent
    if not (os.access(path, os.W_OK) and os.access(folder, os.W_OK)):
        return "it or its folder is read-only"
    if shutil.disk_usage(folder).free < needed_bytes:
        return f"the disk is full; free {needed_bytes / 1e6:.1f} MB"
    return ""


@contextmanager
def write_errors(path: Path) -> Iterator[None]:
    """Raise `StoreError` for a failed write, with its cause in plain words."""
    try:
        yield
    except sqlite3.IntegrityError as error:
        # Events are numbered by their writer and not by SQLite, so a second one causes a clash.
        raise StoreError(f"another program is writing to {path}") from error
    except sqlite3.Error as error:
        raise StoreError(f"{path} cannot be written: {_explain(path, error)}") from error


def _announces_events(connection: sqlite3.Connection) -> bool:
    if not has_table(connection, "extent"):
        return False
    return bool(query_int(connection, f"SELECT last > ({_LAST_NUMBER}) FROM extent"))


def _write_ahead_log(path: Path) -> Path:
    return Path(f"{path.resolve()}-wal")


def _explain(path: Path, error: Exception) -> str:
    if isinstance(error, OSError):
        return str(error.strerror)
    message = str(error)
    if "locked" in message:
        return f"{message}; close the program that holds it"
    # SQLite reports a full disk in several ways, among them "disk I/O error".
    if isinstance(error, sqlite3.OperationalError) and ("full" in message or _is_nearly_full(path)):
        return "the disk is full; free some disk space"
    if "malformed" in message:
        return f"{message}; if it is a copy, copy it again while the study is idle or stopped"
    return message


def _is_nearly_full(path: Path) -> bool:
    try:
        return shutil.disk_usage(path.resolve().parent).free < _MIN_FREE_BYTES
    except OSError:
        return False


def _check_version(connection: sqlite3.Connection, path: Path) -> None:
    if query_int(connection, "PRAGMA application_id") != migrations.APPLICATION_ID:
        raise InputError(f"{path}: this is not an opaque_ros store")
    version, newest = query_int(connection, "PRAGMA user_version"), migrations.VERSION
    if not 1 <= version <= newest:
        raise InputError(
            f"{path}: this program reads stores of versions 1 to {newest}, found {version}"
        )


def _check_complete(connection: sqlite3.Connection, path: Path, shown_as: Path) -> None:
    if lacks_events(connection, path):
        raise InputError(
            f"{shown_as} lacks its newest events: it was copied or moved without its -wal file "
            "while the study was busy. Copy it again, or put that file beside it as "
            f"{shown_as.name}-wal. If they are gone for good, `opaque study recover {shown_as}` "
            "accepts the loss"
        )
    # A writer may have died between its announcement and its events. Closing this connection
    # deletes the write-ahead log, and the store would then look like an incomplete copy.
    with suppress(sqlite3.OperationalError):
        _retract_announcement(connection)


@contextmanager
def _open_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        raise InputError(f"{path}: cannot be opened as a store: {_explain(path, error)}") from error


class CheckpointSchedule(NamedTuple):
    """When the write-ahead log is copied into the main file.

    Attributes:
        idle_seconds: After this long without a write.
        max_writes: After this many writes, to bound the log of a study that is never idle.
    """

    idle_seconds: float = 0.5
    max_writes: int = 1000


class Checkpointer:
    """Keeps a running store's main file complete while it is idle, and marked while it is not.

    It runs checkpoints on a background thread. Every other use of the connection holds `lock`.
    """

    def __init__(
        self, connection: sqlite3.Connection, path: Path, schedule: CheckpointSchedule
    ) -> None:
        self.lock = threading.RLock()
        self._connection = connection
        self._path = path.resolve()
        self._schedule = schedule
        self._main_file: BinaryIO | None = None
        self._announced_writes_left = 0
        self._last_write_time = 0.0
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="checkpoints", daemon=True)
        self._thread.start()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Wrap a transaction that adds events. The first one of a busy spell announces them all."""
        with self.lock:
            try:
                if not self._announced_writes_left:
                    with self._connection:
                        self._connection.execute(f"UPDATE extent SET last = ({_LAST_NUMBER}) + 1")
                    reached_main_file = self._checkpoint()
                    self._announced_writes_left = (
                        self._schedule.max_writes if reached_main_file else 1
                    )
                self._announced_writes_left -= 1
                yield
            except BaseException:
                self._announced_writes_left = 0
                with suppress(sqlite3.Error):
                    _retract_announcement(self._connection)
                raise
            finally:
                self._last_write_time = time.monotonic()

    def close(self) -> None:
        """Run a last checkpoint, and close the connection."""
        if self._closing.is_set():
            return
        self._closing.set()
        self._thread.join()
        self._checkpoint()
        self._connection.close()
        # This must come last: closing any handle of a file drops all of the process's locks on
        # it, including SQLite's.
        if self._main_file:
            self._main_file.close()

    def _run(self) -> None:
        # It goes on while this process writes nothing, as `opaque study pay` writes from another.
        while not self._closing.wait(_POLL_SECONDS):
            with self.lock:
                if time.monotonic() - self._last_write_time >= self._schedule.idle_seconds:
                    self._announced_writes_left = 0
                    self._checkpoint()

    def _checkpoint(self) -> bool:
        """Return whether the whole log reached the main file. A reader or a full disk delays it."""
        try:
            rows = self._connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
        except sqlite3.Error:
            return False
        is_busy, logged_pages, copied_pages = rows[0]
        if not is_busy and copied_pages < logged_pages:
            with suppress(OSError):
                if not _has_trailing_byte(self._path):
                    self._main_file = self._main_file or self._path.open("ab", buffering=0)
                    self._main_file.write(b"\0")
        return not is_busy and copied_pages >= logged_pages
