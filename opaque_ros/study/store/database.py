"""The SQLite file under a store: its schema, and how it is opened, upgraded and told from an
incomplete copy.

New events go to SQLite's write-ahead log, `<store>-wal`, and reach the store's own file at a
checkpoint. Before they do, that file announces them: `extent.last` there is higher than the last
event's number. Inserting an event makes the two equal again. So a file that announces events, and
has no log beside it, is a copy that lacks them.

While another program holds a read open, SQLite lets no page of the file change. The announcement is
then one byte past the last page, which SQLite ignores, and cuts off at the next complete
checkpoint.
"""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from opaque_ros.errors import InputError, OpaqueError
from opaque_ros.io.files import keep_private

VERSION = 3
"""An earlier store is read as it is, and upgraded when it is next written to."""
NO_DELETE = (
    "CREATE TRIGGER no_delete BEFORE DELETE ON events BEGIN SELECT RAISE(ABORT, 'append-only'); END"
)
LAST_NUMBER = "SELECT coalesce(max(number), 0) FROM events"

_APPLICATION_ID = int.from_bytes(b"OPAQ", "big")
_BUSY_SECONDS = 0.2
_SMALLEST_PAGE_BYTES = 512
_NEARLY_FULL_BYTES = 65_536
"""With less room than this, SQLite cannot make the files that it keeps beside a store."""
_FIRST_SCHEMA = f"""
CREATE TABLE events (number INTEGER PRIMARY KEY, time REAL NOT NULL, participant TEXT NOT NULL, event TEXT NOT NULL);
CREATE TRIGGER no_update BEFORE UPDATE ON events BEGIN SELECT RAISE(ABORT, 'append-only'); END;
{NO_DELETE};
PRAGMA application_id = {_APPLICATION_ID};
"""
_UPGRADE = f"""
CREATE TABLE IF NOT EXISTS extent AS SELECT ({LAST_NUMBER}) AS last;
CREATE TRIGGER IF NOT EXISTS extend AFTER INSERT ON events BEGIN UPDATE extent SET last = NEW.number; END;
CREATE TABLE IF NOT EXISTS payments (
    wave INTEGER NOT NULL, participant TEXT NOT NULL, by_approval INTEGER, by_bonus INTEGER NOT NULL
);
PRAGMA user_version = {VERSION};
"""


class StoreError(OpaqueError):
    """Events could not be stored, and so have not happened."""


def connect(path: Path, *, create: bool = False, accept_loss: bool = False) -> sqlite3.Connection:
    """Open a store, for any one thread at a time.

    Raises:
        InputError: changing nothing, when the file is no store or, without `accept_loss`, lacks
        events.
    """
    with _naming_failure(path), ExitStack() as on_failure:
        if create and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            keep_private(path)
        path.stat()
        database = sqlite3.connect(path, timeout=_BUSY_SECONDS, check_same_thread=False)
        on_failure.callback(database.close)
        if create and value(database, "SELECT count(*) FROM sqlite_master") == 0:
            _run(database, _FIRST_SCHEMA + _UPGRADE)
        _check_version(database, path)
        # A checkpoint takes the announcement out of the file, so only `Checkpoints` may choose
        # when.
        database.execute("PRAGMA wal_autocheckpoint = 0")
        if not accept_loss:
            _check_complete(database, path, path)
        on_failure.pop_all()
        return database


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection to read from.

    SQLite writes beside a store even then, so where it cannot, this opens a copy.

    Raises:
        InputError: as `connect` does, and when a query fails.
    """
    with _naming_failure(path), ExitStack() as stack:
        source = path
        if path.is_file() and (obstacle(path) or _is_nearly_full(path)):
            source = Path(stack.enter_context(tempfile.TemporaryDirectory())) / path.name
            shutil.copyfile(path, source)
            with suppress(FileNotFoundError):
                shutil.copyfile(_write_ahead_log(path), _write_ahead_log(source))
        source.stat()
        database = stack.enter_context(closing(sqlite3.connect(source)))
        _check_version(database, path)
        _check_complete(database, source, path)
        yield database


def upgrade(database: sqlite3.Connection) -> None:
    """Add what an earlier version lacks. No event is touched."""
    if version_of(database) < VERSION:
        _run(database, _UPGRADE)


def version_of(database: sqlite3.Connection) -> int:
    return value(database, "PRAGMA user_version")


def value(database: sqlite3.Connection, query: str, *arguments: str) -> int:
    return int(database.execute(query, arguments).fetchall()[0][0])


def announce_events(database: sqlite3.Connection) -> None:
    with database:
        database.execute(f"UPDATE extent SET last = ({LAST_NUMBER}) + 1")


def retract_announcement(database: sqlite3.Connection) -> None:
    """For when the announced events were never stored."""
    if _announces_events(database):
        with database:
            database.execute(f"UPDATE extent SET last = ({LAST_NUMBER})")


def has_trailing_byte(path: Path) -> bool:
    return bool(path.stat().st_size % _SMALLEST_PAGE_BYTES)


def lacks_events(database: sqlite3.Connection, path: Path) -> bool:
    """Whether events are announced, and the log that would hold them is absent."""
    log = _write_ahead_log(path)
    return (_announces_events(database) or has_trailing_byte(path)) and not (
        log.exists() and log.stat().st_size
    )


def _announces_events(database: sqlite3.Connection) -> bool:
    return version_of(database) == VERSION and bool(
        value(database, f"SELECT last > ({LAST_NUMBER}) FROM extent")
    )


def _write_ahead_log(path: Path) -> Path:
    return Path(f"{path.resolve()}-wal")


def obstacle(path: Path, needed_bytes: int = 0) -> str:
    """Why the store cannot be changed, with the remedy. It is empty where it can."""
    folder = path.resolve().parent
    if not (os.access(path, os.W_OK) and os.access(folder, os.W_OK)):
        return "it or its folder is read-only"
    if shutil.disk_usage(folder).free < needed_bytes:
        return f"the disk is full; free {needed_bytes / 1e6:.1f} MB"
    return ""


def write_failure(path: Path, error: sqlite3.Error) -> StoreError:
    return StoreError(f"{path} cannot be written: {_cause(path, error)}")


def _cause(path: Path, error: Exception) -> str:
    """SQLite reports a full disk in several ways, among them "disk I/O error"."""
    if isinstance(error, OSError):
        return str(error.strerror)
    if "locked" in str(error):
        return f"{error}; close the program that holds it"
    if isinstance(error, sqlite3.OperationalError) and (
        "full" in str(error) or _is_nearly_full(path)
    ):
        return "the disk is full; free some disk space"
    if "malformed" in str(error):
        return f"{error}; if it is a copy, copy it again while the study is idle or stopped"
    return str(error)


def _is_nearly_full(path: Path) -> bool:
    try:
        return shutil.disk_usage(path.resolve().parent).free < _NEARLY_FULL_BYTES
    except OSError:
        return False


def _check_version(database: sqlite3.Connection, path: Path) -> None:
    if value(database, "PRAGMA application_id") != _APPLICATION_ID:
        raise InputError(f"{path}: this is not an opaque_ros store")
    if not 1 <= (version := version_of(database)) <= VERSION:
        raise InputError(
            f"{path}: this program reads stores of versions 1 to {VERSION}, found {version}"
        )


def _check_complete(database: sqlite3.Connection, opened: Path, named: Path) -> None:
    if lacks_events(database, opened):
        raise InputError(
            f"{named} lacks its newest events: it was copied or moved without its -wal file while "
            f"the study was busy. Copy it again, or put that file beside it as {named.name}-wal. "
            f"If they are gone for good, `opaque study recover {named}` accepts the loss"
        )
    # A writer may have died between its announcement and its events. Closing would delete the log
    # that shows this.
    with suppress(sqlite3.OperationalError):
        retract_announcement(database)


def _run(database: sqlite3.Connection, script: str) -> None:
    with database:
        database.executescript(f"BEGIN IMMEDIATE; {script} COMMIT;")


@contextmanager
def _naming_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        raise InputError(f"{path}: cannot be opened as a store: {_cause(path, error)}") from error
