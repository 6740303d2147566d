"""Stores many participants' events with one wait for the disk, off the event loop, and still before
they count.
"""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from opaque_ros.study.store.database import StoreError
from opaque_ros.study.store.event_log import EventLog, PendingEvent
from opaque_ros.study.store.events import Enrolled
from opaque_ros.study.store.roster import Roster

Decide = Callable[[Collection[int]], list[PendingEvent]]
"""Given the seats promised to enrolments that are not yet stored, says what to store.

It changes nothing.
"""


@dataclass
class _Group:
    entries: list[PendingEvent] = field(default_factory=list)
    owners: set[str] = field(default_factory=set)
    seats: set[int] = field(default_factory=set)
    settled: asyncio.Event = field(default_factory=asyncio.Event)
    failure: Exception | None = None


class GroupCommit:
    """While one group is being written the next one gathers. Use it on one event loop only.

    `problem` says why the latest group could not be stored, until one is.
    """

    def __init__(self, log: EventLog, roster: Roster) -> None:
        self.problem = ""
        self._log, self._roster = log, roster
        self._writing, self._gathering = _Group(), _Group()
        self._writer: asyncio.Task[None] | None = None

    async def record(self, owner: str, decide: Decide) -> None:
        """Return once what `decide` gives is on disk and in the roster.

        Raises `StoreError` when it is in neither.

        It is asked only when nothing earlier of the participant `owner` is under way, so a repeat
        sees the first.
        """
        owner = owner.casefold()
        while earlier := [
            group for group in (self._writing, self._gathering) if owner in group.owners
        ]:
            await earlier[0].settled.wait()
        entries = decide(self._writing.seats | self._gathering.seats)
        if not entries:
            return
        group = self._gathering
        group.entries += entries
        group.owners.add(owner)
        group.seats.update(
            entry.event.seat for entry in entries if isinstance(entry.event, Enrolled)
        )
        # The writer is a task of its own, so that a browser which goes away cancels nobody's write.
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write())
        await group.settled.wait()
        if group.failure:
            raise StoreError(str(group.failure)) from group.failure

    async def _write(self) -> None:
        while self._gathering.entries:
            group = self._writing = self._gathering
            self._gathering = _Group()
            try:
                for record in await asyncio.to_thread(self._log.append_all, group.entries):
                    self._roster.apply(record)
            except Exception as error:  # Whatever it is, the requests that wait must hear of it.
                group.failure = error
            self.problem = str(group.failure or "")
            self._writing = _Group()
            group.settled.set()
