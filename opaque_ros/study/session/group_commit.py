"""Group commit: store many participants' events with one disk sync, off the event loop.

As everywhere, an event takes effect only once it is on disk.
"""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from opaque_ros.study.store.database import StoreError
from opaque_ros.study.store.event_log import EventLog, PendingEvent
from opaque_ros.study.store.events import Enrolled
from opaque_ros.study.store.roster import Roster

DecideEvents = Callable[[Collection[int]], list[PendingEvent]]
"""Returns the events to store, given the seats promised to enrolments that are not stored yet."""


@dataclass
class _Batch:
    events: list[PendingEvent] = field(default_factory=list)
    participant_ids: set[str] = field(default_factory=set)
    seats: set[int] = field(default_factory=set)
    finished: asyncio.Event = field(default_factory=asyncio.Event)
    error: Exception | None = None


class GroupCommit:
    """Gathers the next batch of events while one is being written. Use it on one event loop.

    Attributes:
        problem: Why the latest batch could not be stored. It is empty once one has been.
    """

    def __init__(self, log: EventLog, roster: Roster) -> None:
        self.problem = ""
        self._log = log
        self._roster = roster
        self._writing = _Batch()
        self._gathering = _Batch()
        self._writer: asyncio.Task[None] | None = None

    async def record(self, participant_id: str, decide: DecideEvents) -> None:
        """Return once the events from `decide` are on disk and in the roster.

        `decide` is called only when this participant has no events in flight, so a repeated
        request sees the effect of the first.

        Raises:
            StoreError: If the events could not be stored. Then they are not in the roster either.
        """
        participant_id = participant_id.casefold()
        while earlier := self._batch_holding(participant_id):
            await earlier.finished.wait()
        pending = decide(self._writing.seats | self._gathering.seats)
        if not pending:
            return
        batch = self._gathering
        batch.events += pending
        batch.participant_ids.add(participant_id)
        batch.seats.update(event.seat for _, event in pending if isinstance(event, Enrolled))
        # The writer is a separate task, so that a browser that disconnects cancels nobody's write.
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write_batches())
        await batch.finished.wait()
        if batch.error:
            raise StoreError(str(batch.error)) from batch.error

    def _batch_holding(self, participant_id: str) -> _Batch | None:
        batches = self._writing, self._gathering
        return next((batch for batch in batches if participant_id in batch.participant_ids), None)

    async def _write_batches(self) -> None:
        while self._gathering.events:
            batch = self._writing = self._gathering
            self._gathering = _Batch()
            try:
                for stored in await asyncio.to_thread(self._log.append, batch.events):
                    self._roster.apply(stored)
            except Exception as error:  # Whatever it is, the waiting requests must hear of it.
                batch.error = error
            self.problem = str(batch.error or "")
            self._writing = _Batch()
            batch.finished.set()
