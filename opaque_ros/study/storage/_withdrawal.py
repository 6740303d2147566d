"""Erases one participant, and leaves the bench as stopped or as free as it was."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from opaque_ros.study.storage.roster import Roster
from opaque_ros.study.storage.store import EventLog, check_room_to_erase
from opaque_ros.trial.events import Cause, Event, Paused, Resumed

_STILL_PAUSED = "The trial was paused during a session that has since been erased."


@contextmanager
def reserved(path: Path) -> Iterator[EventLog]:
    """The store, with every other program kept out.

    Raises `InputError` unless someone can be erased from it.
    """
    check_room_to_erase(path)
    with closing(EventLog(path, create=False, exclusive=True)) as log:
        log.reserve()
        yield log


def withdraw(log: EventLog, name: str) -> int:
    """`EventLog.erase`, which see.

    A Stop or a Resume is filed under whoever was seated, and must outlive them.
    """
    records = log.read()
    before = Roster(records).trial.pause
    after = Roster(record for record in records if record.participant != name).trial.pause
    kept: list[Event] = []
    if before != after:
        kept.append(Paused(Cause.STOPPED, _STILL_PAUSED) if before else Resumed())
    return log.erase(name, kept)
