"""A study that many people take at once, each identified by a secret that their browser holds."""

import asyncio
import functools
import hashlib
import re
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from opaque_ros.errors import InputError
from opaque_ros.study.design.agenda import consent_form
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.pages.page import Page, current_page, form_page, last_page, localised
from opaque_ros.study.session.study import (
    MAX_ID_LENGTH,
    Study,
    answer_event,
    checked_id,
    enrolment_events,
    move_event,
    plausible_times,
)
from opaque_ros.study.store import events
from opaque_ros.study.store.admission import resume_code
from opaque_ros.study.store.database import StoreError
from opaque_ros.study.store.event_log import EventLog, PendingEvent
from opaque_ros.study.store.events import Enrolled
from opaque_ros.study.store.participant import Participant, Status
from opaque_ros.study.store.roster import Roster

DecideEvents = Callable[[Collection[int]], list[PendingEvent]]
"""Returns the events to store, given the seats promised to enrolments that are not stored yet."""
_GENERATED_ID_LENGTH = 12
_UNFILLED_PLACEHOLDER = re.compile(
    r"""
    .*[{}].*       # Prolific's {{%ID%}}, Qualtrics' ${e://Field/ID}, LimeSurvey's {TOKEN}
    | .*%\w+%.*    # SONA's %SURVEY_CODE%
    | \[.*\] | <[\w .%=-]+> | \$\w+ | ([@#])\w+\1 | __\w+__
    | undefined | null | none | nan | ASSIGNMENT_ID_NOT_AVAILABLE
    """,
    re.VERBOSE | re.IGNORECASE,
)


@dataclass
class _Batch:
    events: list[PendingEvent] = field(default_factory=list)
    participant_ids: set[str] = field(default_factory=set)
    seats: set[int] = field(default_factory=set)
    finished: asyncio.Event = field(default_factory=asyncio.Event)
    error: Exception | None = None


class GroupCommit:
    """Stores many participants' events with one disk sync, off the event loop.

    It gathers the next batch while one is being written. Use it on one event loop.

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
        while participant_id in self._writing.participant_ids | self._gathering.participant_ids:
            is_writing = participant_id in self._writing.participant_ids
            await (self._writing if is_writing else self._gathering).finished.wait()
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


@dataclass(frozen=True)
class Visitor:
    """A browser that has opened a link to the study, whether or not anyone has enrolled in it.

    Attributes:
        id: The id in the link or, if it has none, one that is generated from the key.
        key: A hash of the browser's cookie.
        recruitment: The link's other parameters that the protocol keeps.
    """

    id: str
    key: str
    recruitment: dict[str, str]

    @functools.cached_property
    def anonymous(self) -> bool:
        """Whether the link had no id."""
        return self.id == _generated_id(self.key)


def _came_without_id(participant: Participant, visitor: Visitor) -> bool:
    """Whether they first came to this browser by the bare address or by their resume code."""
    return participant.id == visitor.id or participant.enrolment.key != visitor.key


def _generated_id(key: str) -> str:
    return f"web-{hashlib.sha256(key.encode()).hexdigest()[:_GENERATED_ID_LENGTH]}"


_RELEASE_SECONDS = 24 * 3600


class OnlineStudy:
    """Answers the requests of an online study. Nothing is stored about a visitor before consent.

    Its coroutines must all run on one event loop. They raise `StoreError` if they cannot store.

    Args:
        simulated: Whether to mark everyone who enrols as simulated, for a dry run.

    Attributes:
        needs_id: Whether a link must carry an id. Outside a dry run, this holds for any study that
            returns people to a platform, since nobody could be paid without one.

    Raises:
        InputError: If the plan needs a bench, or the log holds another study or the other kind of
            participant.
    """

    def __init__(self, log: EventLog, plan: Plan, simulated: bool = False) -> None:
        if plan.protocol.supervised:
            raise InputError(
                "supervised needs an operator at a bench; run it with `opaque study run`"
            )
        self.roster = Study(log, plan, simulated, online=True).roster
        # Pages and exports replay the stored tables, so the moves must come from those too.
        self._plan = plan = self.roster.plan
        self._simulated = simulated
        self._recruiting = plan.protocol.recruiting
        self._say = plan.protocol.wording.say
        self._commits = GroupCommit(log, self.roster)
        is_paid_by_platform = self._recruiting.returns_to_platform and not simulated
        self.needs_id = self._recruiting.id_required or is_paid_by_platform

        consent = consent_form(plan)
        (self._consent_question,) = consent.questions
        # The ticket changes with the text, so nobody can agree to a text that they have not seen.
        rewordings = self.roster.consent_rewordings
        ticket = f"consent-{rewordings}" if rewordings else ""
        consent_page = replace(form_page(consent), ticket=ticket, resumable=True)
        self._consent_page = localised(plan, consent_page)
        released_page = Page("released", self._say("title_released"), self._say("released"))
        self._released_page = localised(plan, released_page)

    @property
    def problem(self) -> str:
        """Why nothing can be stored, if so. It is for the operator alone."""
        return self._commits.problem

    def visitor(self, key: str, link: Mapping[str, str]) -> Visitor:
        """The visitor with this browser key and these query parameters.

        Raises:
            InputError: For an id that is malformed, or that the recruiting site did not fill in.
        """
        id_parameter = self._recruiting.id_parameter.casefold()
        parameters = {name.casefold(): value.strip() for name, value in link.items()}
        given = parameters.get(id_parameter) or _generated_id(key)
        kept = {
            name: parameters[name.casefold()][:MAX_ID_LENGTH]
            for name in self._recruiting.kept_parameters
            if name.casefold() in parameters
        }
        is_unfilled = _UNFILLED_PLACEHOLDER.fullmatch(given) or given.casefold() == id_parameter
        # Someone who was once admitted under such an id may still finish.
        if is_unfilled and not any(user.id == given for user in self.roster.browsers.users(key)):
            raise InputError(self._say("placeholder", id=given[:MAX_ID_LENGTH]))
        try:
            return Visitor(checked_id(given), key, kept)
        except InputError:
            raise InputError(self._say("bad_id", limit=MAX_ID_LENGTH)) from None

    def knows(self, visitor: Visitor) -> bool:
        """Whether the visitor may act as an enrolled participant."""
        return self._participant_of(visitor) is not None

    def is_next_person(self, visitor: Visitor) -> bool:
        """Whether a shared browser needs a new key: it is at the bare address after an ending."""
        participant = self._participant_of(visitor)
        has_ended = participant is not None and participant.step is None
        return self._recruiting.shared_browser and visitor.anonymous and has_ended

    def page(self, visitor: Visitor) -> Page:
        """What the visitor sees on opening their link."""
        participant = self._participant_of(visitor)
        if participant is None:
            return self._entry_page(visitor)
        if participant.step or not visitor.anonymous:
            return self._participant_page(participant)
        if _came_without_id(participant, visitor):
            return replace(self._participant_page(participant), notice=self._say("returning"))
        return self._refusal("browser_used")

    async def receive(
        self,
        visitor: Visitor,
        ticket: str,
        answers: Mapping[str, str],
        move: str,
        seconds: Sequence[float] = (),
    ) -> Page:
        """Act on a reply if its page is still the one that is due, and return the next page."""

        def decide(promised_seats: Collection[int]) -> list[PendingEvent]:
            participant = self._participant_of(visitor)
            if participant is None:
                return self._entry_events(visitor, ticket, answers, seconds, promised_seats)
            event: events.Event | None
            if move:
                event = move_event(self._plan, participant, ticket, move, seconds)
            else:
                event = answer_event(self._plan, participant, ticket, answers, seconds)
            return [PendingEvent(participant.id, event)] if event else []

        sender = self._participant_of(visitor) or visitor
        await self._commits.record(sender.id, decide)
        if participant := self._participant_of(visitor):
            return self._participant_page(participant)
        page = self._entry_page(visitor)
        if page is not self._consent_page or ticket != page.ticket:
            return page
        if self._agrees(answers):
            # They lost the last seat to someone whose enrolment is still being stored.
            return self._refusal("full")
        return last_page(self._plan, Status.DECLINED)

    async def resume(self, visitor: Visitor, code: str) -> Page:
        """Admit this browser as the owner of a resume code. Raises `InputError` for a wrong one."""
        owner = self.roster.browsers.owner_of_code(code)
        if owner is None or not (visitor.anonymous or owner is self.roster.find(visitor.id)):
            raise InputError(self._say("wrong_code"))

        def decide(_: Collection[int]) -> list[PendingEvent]:
            if self._participant_of(visitor) is owner:
                return []
            return [PendingEvent(owner.id, events.BrowserAdmitted(visitor.key))]

        await self._commits.record(owner.id, decide)
        return self._participant_page(owner)

    async def release(self, participant_id: str) -> str:
        """For a day, admit the next browser that opens this id's link. Return their resume code."""
        participant = self.roster.find(participant_id.strip())
        if participant is None or not participant.is_online:
            raise InputError(f"nobody has enrolled online as {participant_id[:80]!r}")
        released = PendingEvent(participant.id, events.BrowserReleased())
        await self._commits.record(participant.id, lambda _: [released])
        return resume_code(participant)

    def _participant_of(self, visitor: Visitor) -> Participant | None:
        """Whom the visitor may act as. An id is not enough: the browser must have been admitted."""
        users = self.roster.browsers.users(visitor.key)
        if not visitor.anonymous:
            named = self.roster.find(visitor.id)
            return named if any(user is named for user in users) else None
        if users and (not self._recruiting.shared_browser or _came_without_id(users[-1], visitor)):
            return users[-1]
        return None

    def _participant_page(self, participant: Participant) -> Page:
        page = current_page(self.roster.plan_for(participant), participant)
        is_shared = self._recruiting.shared_browser
        return replace(page, resume_code=resume_code(participant), shared=is_shared)

    def _entry_page(self, visitor: Visitor, promised_seats: Collection[int] = ()) -> Page:
        """The page for a visitor who is not yet admitted as any participant."""
        if enrolled := self.roster.find(visitor.id):
            released_at = enrolled.released_at
            if released_at is not None and time.time() - released_at < _RELEASE_SECONDS:
                return self._released_page
            return self._refusal("begun_elsewhere")
        if visitor.anonymous and self.needs_id:
            return self._refusal("no_id")
        if self.roster.browsers.users(visitor.key) and not self._recruiting.shared_browser:
            return self._refusal("browser_used")
        if self.roster.free_seat(time.time(), promised_seats) >= self._recruiting.capacity:
            return self._refusal("full")
        return self._consent_page

    def _entry_events(
        self,
        visitor: Visitor,
        ticket: str,
        answers: Mapping[str, str],
        seconds: Sequence[float],
        promised_seats: Collection[int],
    ) -> list[PendingEvent]:
        """The events for a reply to an `_entry_page`."""
        page = self._entry_page(visitor, promised_seats)
        if ticket != page.ticket:
            return []
        enrolled = self.roster.find(visitor.id)
        if enrolled and page is self._released_page:
            return [PendingEvent(enrolled.id, events.BrowserAdmitted(visitor.key))]
        if page is not self._consent_page or not self._agrees(answers):
            return []
        enrolment = enrolment_events(
            self.roster,
            visitor.id,
            self._simulated,
            visitor.key,
            visitor.recruitment,
            promised_seats,
        )
        question = self._consent_question
        times = plausible_times(seconds, count=2)
        consent = events.FormAnswered({question.id: question.correct}, times)
        return [*enrolment, PendingEvent(visitor.id, consent)]

    def _refusal(self, words_key: str) -> Page:
        title = self._plan.protocol.title
        page = Page(title=title, text=self._say(words_key), ended=True, resumable=True)
        return localised(self._plan, page)

    def _agrees(self, answers: Mapping[str, str]) -> bool:
        question = self._consent_question
        answer = question.read(answers.get(question.id, ""), self._plan.protocol.wording)
        return answer == question.correct
