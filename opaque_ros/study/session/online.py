"""A study that many take at once, each known by a secret that only their browser holds."""

import functools
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from opaque_ros.errors import InputError
from opaque_ros.study.design.agenda import consent_form
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.pages.page import Page, current_page, form_page, last_page, localised
from opaque_ros.study.session import decisions
from opaque_ros.study.session.group_commit import GroupCommit
from opaque_ros.study.session.study import Study
from opaque_ros.study.session.visitors import Visitor, identify, needs_no_link, participant_of
from opaque_ros.study.store import events
from opaque_ros.study.store.admission import resume_code
from opaque_ros.study.store.event_log import EventLog, PendingEvent
from opaque_ros.study.store.participant import Participant, Status

_RELEASE_SECONDS = 24 * 3600


class OnlineStudy:
    """Nothing is stored about a visitor until they consent. `simulated` marks everyone who enrols.

    A link `needs_id` if the protocol says so or, outside a dry run, returns people to a platform:
    without their id, nobody could be paid.

    The coroutines are for a server's one event loop. They raise `StoreError` when nothing could be
    stored.

    Raises:
        InputError: when the plan needs a bench, or the log holds another study or the other sort of
        participant.
    """

    def __init__(self, log: EventLog, plan: Plan, simulated: bool = False) -> None:
        if plan.protocol.supervised:
            raise InputError(
                "supervised needs an operator at a bench; run it with `opaque study run`"
            )
        self._study, self._plan, self._simulated = (
            Study(log, plan, simulated, online=True),
            plan,
            simulated,
        )
        self.roster = self._study.roster
        self._recruiting, self._say = plan.protocol.recruiting, plan.protocol.wording.say
        self._commits = GroupCommit(log, self.roster)
        consent = consent_form(plan)
        (self._agreement,) = consent.questions
        # A page that was opened before the consent text changed agrees to nothing: its sender is
        # shown the new text.
        ticket = (
            f"consent-{self.roster.consent_rewordings}" if self.roster.consent_rewordings else ""
        )
        self._consent = localised(plan, replace(form_page(consent), ticket=ticket, resumable=True))
        self.needs_id = self._recruiting.id_required or (
            self._recruiting.returns_to_platform and not simulated
        )
        self._released = localised(
            plan, Page("released", self._say("title_released"), self._say("released"))
        )

    @property
    def problem(self) -> str:
        """For the operator alone: why nothing can be stored, if so."""
        return self._commits.problem

    def visitor(self, key: str, link: Mapping[str, str]) -> Visitor:
        """Who holds `key` and came by a link with these parameters.

        Without an id in it, one is made from the key.
        """
        return identify(self.roster, self._recruiting, key, link)

    def knows(self, visitor: Visitor) -> bool:
        return self._participant(visitor) is not None

    def is_next_person(self, visitor: Visitor) -> bool:
        """Whether a shared browser has come to the bare address after someone's end, and so needs a
        new key.
        """
        participant = self._participant(visitor)
        ended = participant is not None and participant.step is None
        return self._recruiting.shared_browser and visitor.anonymous and ended

    def page(self, visitor: Visitor) -> Page:
        """What opening the visitor's link shows."""
        participant = self._participant(visitor)
        if participant is None:
            return self._door(visitor)
        if participant.step or not visitor.anonymous:
            return self._page_of(participant)
        if needs_no_link(participant, visitor):
            return replace(self._page_of(participant), notice=self._say("returning"))
        return self._turned_away("browser_used")

    def receive(
        self,
        visitor: Visitor,
        ticket: str,
        answers: Mapping[str, str],
        move: str,
        seconds: Sequence[float] = (),
    ) -> Page:
        """Act on what was sent from the page with `ticket`, if that is still the one due, and give
        the next.
        """
        self._study.record_all(self._decide(visitor, ticket, answers, move, seconds))
        return self._reply(visitor, ticket, answers)

    async def receive_in_group(
        self,
        visitor: Visitor,
        ticket: str,
        answers: Mapping[str, str],
        move: str,
        seconds: Sequence[float] = (),
    ) -> Page:
        """`receive`, sharing the wait for the disk with everyone else who sends something
        meanwhile.
        """
        owner = self._participant(visitor) or visitor
        await self._commits.record(
            owner.id, functools.partial(self._decide, visitor, ticket, answers, move, seconds)
        )
        return self._reply(visitor, ticket, answers)

    async def resume(self, visitor: Visitor, code: str) -> Page:
        """Admit this browser for whoever holds the resume `code`.

        Raises `InputError` for a wrong one.
        """
        holder = self.roster.browsers.holder(code)
        if holder is None or not (visitor.anonymous or holder is self.roster.find(visitor.id)):
            raise InputError(self._say("wrong_code"))
        admitted = [PendingEvent(holder.id, events.BrowserAdmitted(visitor.key))]
        await self._commits.record(
            holder.id, lambda _: [] if self._participant(visitor) is holder else admitted
        )
        return self._page_of(holder)

    async def release(self, name: str) -> str:
        """Let the next browser that opens this participant's link within a day go on, and give
        their resume code.
        """
        participant = self.roster.find(name.strip())
        if participant is None or not participant.enrolment.key:
            raise InputError(f"nobody has enrolled online as {name[:80]!r}")
        await self._commits.record(
            participant.id, lambda _: [PendingEvent(participant.id, events.BrowserReleased())]
        )
        return resume_code(participant)

    def _participant(self, visitor: Visitor) -> Participant | None:
        return participant_of(self.roster, self._recruiting, visitor)

    def _page_of(self, participant: Participant) -> Page:
        page = current_page(self.roster.plan_for(participant), participant)
        return replace(
            page, resume_code=resume_code(participant), shared=self._recruiting.shared_browser
        )

    def _door(self, visitor: Visitor, promised: Collection[int] = ()) -> Page:
        """The page of a visitor who acts for nobody yet."""
        if owner := self.roster.find(visitor.id):
            released = (
                owner.released is not None and time.time() - owner.released < _RELEASE_SECONDS
            )
            return self._released if released else self._turned_away("begun_elsewhere")
        if visitor.anonymous and self.needs_id:
            return self._turned_away("no_id")
        if self.roster.browsers.users(visitor.key) and not self._recruiting.shared_browser:
            return self._turned_away("browser_used")
        if self.roster.free_seat(time.time(), promised) >= self._recruiting.capacity:
            return self._turned_away("full")
        return self._consent

    def _turned_away(self, why: str) -> Page:
        """`why` is the key of the words."""
        page = Page(
            title=self._plan.protocol.title, text=self._say(why), ended=True, resumable=True
        )
        return localised(self._plan, page)

    def _decide(
        self,
        visitor: Visitor,
        ticket: str,
        answers: Mapping[str, str],
        move: str,
        seconds: Sequence[float],
        promised: Collection[int] = (),
    ) -> list[PendingEvent]:
        if participant := self._participant(visitor):
            event: events.Event | None
            if move:
                event = decisions.moving(self._plan, participant, ticket, move, seconds)
            else:
                event = decisions.answering(self._plan, participant, ticket, answers, seconds)
            return [PendingEvent(participant.id, event)] if event else []
        door = self._door(visitor, promised)
        if ticket != door.ticket:
            return []
        if door is self._released and (owner := self.roster.find(visitor.id)):
            return [PendingEvent(owner.id, events.BrowserAdmitted(visitor.key))]
        if door is not self._consent or not self._agrees(answers):
            return []
        enrolment = decisions.enrolling(
            self.roster, visitor.id, self._simulated, visitor.key, visitor.recruitment, promised
        )
        agreed = events.FormAnswered(
            {self._agreement.id: self._agreement.correct}, decisions.measured(seconds, 2)
        )
        return [*enrolment, PendingEvent(visitor.id, agreed)]

    def _reply(self, visitor: Visitor, ticket: str, answers: Mapping[str, str]) -> Page:
        if participant := self._participant(visitor):
            return self._page_of(participant)
        door = self._door(visitor)
        if door is not self._consent or ticket != door.ticket:
            return door
        # Whoever agreed and was not enrolled lost the last seat to someone whose enrolment is still
        # being stored.
        return (
            self._turned_away("full")
            if self._agrees(answers)
            else last_page(self._plan, Status.DECLINED)
        )

    def _agrees(self, answers: Mapping[str, str]) -> bool:
        question = self._agreement
        return (
            question.read(answers.get(question.id, ""), self._plan.protocol.wording)
            == question.correct
        )
