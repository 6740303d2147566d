"""Keeps a running store's own file complete while it is idle, and marked as incomplete while it is
not.
"""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from opaque_ros.study.store.database import (
    announce_events,
    has_trailing_byte,
    retract_announcement,
)

_IDLE_SECONDS = 0.5
_POLL_SECONDS = 0.25
_WRITES_BETWEEN_CHECKPOINTS = 1000
"""A study that is never idle still has checkpoints, or its write-ahead log would grow without
end.
"""


class Checkpoints:
    """Shares `database` with a thread of its own, so every other use of it holds `lock`.

    `close` closes it.
    """

    def __init__(self, database: sqlite3.Connection, path: Path) -> None:
        self.lock = threading.RLock()
        self._database, self._path = database, path.resolve()
        self._file: BinaryIO | None = None
        self._writes_announced = 0
        self._last_write = 0.0
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="checkpoints", daemon=True)
        self._thread.start()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Around one transaction that adds events. The first of a busy spell announces them all."""
        with self.lock:
            try:
                if not self._writes_announced:
                    announce_events(self._database)
                    self._writes_announced = (
                        _WRITES_BETWEEN_CHECKPOINTS if self._checkpoint() else 1
                    )
                self._writes_announced -= 1
                yield
            except BaseException:
                self._writes_announced = 0
                with suppress(sqlite3.Error):
                    retract_announcement(self._database)
                raise
            finally:
                self._last_write = time.monotonic()

    def close(self) -> None:
        if not self._closing.is_set():
            self._closing.set()
            self._thread.join()
            self._checkpoint()
            self._database.close()
            # Only now: closing any handle of a file drops all of this process's locks on it,
            # SQLite's too.
            if self._file:
                self._file.close()

    def _watch(self) -> None:
        """It goes on while nothing is written here, since `opaque study pay` writes from another
        process.
        """
        while not self._closing.wait(_POLL_SECONDS):
            with self.lock:
                if time.monotonic() - self._last_write >= _IDLE_SECONDS:
                    self._writes_announced = 0
                    self._checkpoint()

    def _checkpoint(self) -> bool:
        """Whether the whole log has reached the file.

        A reader or a full disk can put that off, and holds up nobody.
        """
        try:
            ((busy, logged, copied),) = self._database.execute(
                "PRAGMA wal_checkpoint(PASSIVE)"
            ).fetchall()
        except sqlite3.Error:
            return False
        if not busy and copied < logged:
            self._add_trailing_byte()
        return not busy and copied == logged

    def _add_trailing_byte(self) -> None:
        with suppress(OSError):
            if not has_trailing_byte(self._path):
                self._file = self._file or self._path.open("ab", buffering=0)
                self._file.write(b"\0")
