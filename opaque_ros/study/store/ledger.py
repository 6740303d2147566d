"""The store's record of what has been listed for payment, so that nothing is listed twice.

It is a table beside the events, since it is written while the study's own process may be running.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from opaque_ros.errors import InputError
from opaque_ros.study.store import database

_PATIENCE_MS = 10_000
"""A busy study holds the store for most of the time, and lets go of it only briefly."""


class Payment(NamedTuple):
    """In hundredths of the currency. `participant` is empty once they have withdrawn.

    `by_approval` is the base, or None where they are not to be approved. It is 0 where the protocol
    states no base.
    """

    wave: int
    participant: str
    by_approval: int | None
    by_bonus: int

    @property
    def is_approved(self) -> bool:
        return self.by_approval is not None

    @property
    def total(self) -> int:
        return (self.by_approval or 0) + self.by_bonus


def read_payments(path: Path) -> list[Payment]:
    with database.reading(path) as connection:
        if database.version_of(connection) < database.VERSION:
            return []
        return [
            Payment(*row) for row in connection.execute("SELECT * FROM payments ORDER BY rowid")
        ]


@contextmanager
def recording(path: Path, wave: int, payments: Sequence[Payment]) -> Iterator[None]:
    """Record a wave before its lists are written, and take it back if they cannot be.

    Raises:
        InputError: when the store is read-only, or another program has just recorded this wave.
        StoreError: when it cannot be written.
    """
    if why := database.obstacle(path):
        raise InputError(
            f"{path} must record what is listed, so that nobody is paid twice, but {why}"
        )
    with closing(database.connect(path)) as connection:
        try:
            connection.execute(f"PRAGMA busy_timeout = {_PATIENCE_MS}")
            database.upgrade(connection)
            _add(connection, wave, payments)
        except sqlite3.Error as error:
            raise database.write_failure(path, error) from error
        try:
            yield
        except BaseException:
            with connection:
                connection.execute("DELETE FROM payments WHERE wave = ?", (wave,))
            raise


def _add(connection: sqlite3.Connection, wave: int, payments: Sequence[Payment]) -> None:
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        if database.value(connection, "SELECT coalesce(max(wave), 0) FROM payments") >= wave:
            raise InputError(
                f"another program has just listed wave {wave}; `--wave {wave}` prints it again"
            )
        connection.executemany("INSERT INTO payments VALUES (?, ?, ?, ?)", payments)
