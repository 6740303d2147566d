"""The store's record of what has been listed for payment, so that nothing is listed twice.

It is a separate table from the events, since it is written while the study may be running.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from opaque_ros.errors import InputError
from opaque_ros.study.store import database

_BUSY_TIMEOUT_MS = 10_000
"""A busy study holds the store most of the time, and releases it only briefly."""


class Payment(NamedTuple):
    """One participant's entry in a wave of payments, in hundredths of the currency.

    Attributes:
        participant: Their id, which is empty once they have withdrawn.
        by_approval: The base pay, which approving their submission pays. It is None if they are
            not to be approved, and 0 if the protocol states no base.
        by_bonus: What is paid as a bonus.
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
    """Every payment that has been listed, oldest first."""
    with database.reading(path) as connection:
        if not database.has_table(connection, "payments"):
            return []
        rows = connection.execute("SELECT * FROM payments ORDER BY rowid")
        return [Payment(*row) for row in rows]


@contextmanager
def recording(path: Path, wave: int, payments: Sequence[Payment]) -> Iterator[None]:
    """Record a wave before the body writes its lists, and take it back if the body fails.

    Raises:
        InputError: If the store is read-only, or another program has just recorded this wave.
        StoreError: If the store cannot be written.
    """
    if obstacle := database.write_obstacle(path):
        raise InputError(
            f"{path} must record what is listed, so that nobody is paid twice, but {obstacle}"
        )
    with closing(database.connect(path)) as connection:
        try:
            connection.execute(f"PRAGMA busy_timeout = {_BUSY_TIMEOUT_MS}")
            database.upgrade(connection)
            _insert_wave(connection, wave, payments)
        except sqlite3.Error as error:
            raise database.write_error(path, error) from error
        try:
            yield
        except BaseException:
            with connection:
                connection.execute("DELETE FROM payments WHERE wave = ?", (wave,))
            raise


def _insert_wave(connection: sqlite3.Connection, wave: int, payments: Sequence[Payment]) -> None:
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        if database.query_int(connection, "SELECT coalesce(max(wave), 0) FROM payments") >= wave:
            raise InputError(
                f"another program has just listed wave {wave}; `--wave {wave}` prints it again"
            )
        connection.executemany("INSERT INTO payments VALUES (?, ?, ?, ?)", payments)
