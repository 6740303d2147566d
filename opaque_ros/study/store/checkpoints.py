"""Keep a running store's main file complete while it is idle, and marked incomplete while not.

`database` explains how the file announces the events that it lacks.
"""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from opaque_ros.study.store import database

_POLL_SECONDS = 0.25


class CheckpointSchedule(NamedTuple):
    """When the write-ahead log is copied into the main file.

    Attributes:
        idle_seconds: After this long without a write.
        max_writes: After this many writes, to bound the log of a study that is never idle.
    """

    idle_seconds: float = 0.5
    max_writes: int = 1000


class Checkpointer:
    """Runs checkpoints on a background thread. Every other use of the connection holds `lock`."""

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
                    database.announce_events(self._connection)
                    reached_main_file = self._checkpoint()
                    self._announced_writes_left = (
                        self._schedule.max_writes if reached_main_file else 1
                    )
                self._announced_writes_left -= 1
                yield
            except BaseException:
                self._announced_writes_left = 0
                with suppress(sqlite3.Error):
                    database.retract_announcement(self._connection)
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
        if is_busy:
            return False
        if copied_pages < logged_pages:
            self._add_trailing_byte()
            return False
        return True

    def _add_trailing_byte(self) -> None:
        with suppress(OSError):
            if not database.has_trailing_byte(self._path):
                self._main_file = self._main_file or self._path.open("ab", buffering=0)
                self._main_file.write(b"\0")
