"""A study that many take at once, each known by a secret that only their browser holds."""

import time
from collections.abc import Collection, Mapping
from dataclasses import replace

from opaque_ros.errors import InputError
from opaque_ros.study.conduct import _deciding
from opaque_ros.study.conduct._group_commit import GroupCommit
from opaque_ros.study.conduct._visitors import Visitor as Visitor
from opaque_ros.study.conduct._visitors import identify, needs_no_link, participant_of
from opaque_ros.study.conduct.pages import Page, form_page, last_page, page_of
from opaque_ros.study.conduct.study import Study
from opaque_ros.study.design.agenda import AGREE, agenda
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.protocol import Kind
from opaque_ros.study.design.questions import read_answers
from opaque_ros.study.design.steps import Form
from opaque_ros.study.storage import events
from opaque_ros.study.storage._browsers import resume_code
from opaque_ros.study.storage.participant import Participant, Status
from opaque_ros.study.storage.store import Entry, EventLog

_RELEASE_SECONDS = 24 * 3600
_RELEASED = Page("released", "Welcome back", "The researcher has let you go on in this browser, where you left off.")
_ELSEWHERE = (
    "You began this study in another browser. Please continue there, or enter the resume code that it showed you. "
    "If you have neither, write to the researcher, who can let you in again."
)
_USED = (
    "This browser has been used for this study already, and each person needs a browser of their own. "
    "If that was you, please open the link that you first came by, or enter your resume code."
)
_RETURNING = "This browser has already been used to take part. This is the page on which that ended."
_NO_ID = "This address does not say who you are. Please open the study from the site that recruited you."
_FULL = "This study has all the participants it needs. Thank you for your interest."


class OnlineStudy:
    """Nothing is stored about a visitor until they consent. `simulated` marks everyone who enrols.

    The coroutines are for a server's one event loop. They raise `StoreError` when nothing could be stored.

    Raises:
        InputError: when the plan needs a bench, or the log holds another study or the other sort of participant.
    """

    def __init__(self, log: EventLog, plan: Plan, simulated: bool = False) -> None:
        if plan.protocol.kind is Kind.TOWERS:
            raise InputError("a towers protocol needs a bench; run it with `opaque study run`")
        self._study, self._plan, self._simulated = Study(log, plan, simulated), plan, simulated
        self.roster = self._study.roster
        self._recruiting = plan.protocol.recruiting
        self._commits = GroupCommit(log, self.roster)
        consent = agenda(plan, 0)[0]
        assert isinstance(consent, Form)
        self._consent = replace(form_page(consent), resumable=True)

    @property
    def problem(self) -> str:
        """For the operator alone: why nothing can be stored, if so."""
        return self._commits.problem

    def visitor(self, key: str, link: Mapping[str, str]) -> Visitor:
        """Who holds `key` and came by a link with these parameters. Without an id in it, one is made from the key."""
        return identify(self.roster, self._recruiting, key, link)

    def knows(self, visitor: Visitor) -> bool:
        return self._participant(visitor) is not None

    def is_next_person(self, visitor: Visitor) -> bool:
        """Whether a shared browser has come to the bare address after someone's end, and so needs a new key."""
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
            return replace(self._page_of(participant), notice=_RETURNING)
        return self._turned_away(_USED)

    def receive(self, visitor: Visitor, ticket: str, answers: Mapping[str, str], move: str) -> Page:
        """Act on what was sent from the page with `ticket`, if that is still the one due, and give the next."""
        self._study.record_all(self._decide(visitor, ticket, answers, move))
        return self._reply(visitor, ticket, answers)

    async def receive_in_group(self, visitor: Visitor, ticket: str, answers: Mapping[str, str], move: str) -> Page:
        """`receive`, sharing the wait for the disk with everyone else who sends something meanwhile."""
        owner = self._participant(visitor) or visitor
        await self._commits.record(owner.id, lambda promised: self._decide(visitor, ticket, answers, move, promised))
        return self._reply(visitor, ticket, answers)

    async def resume(self, visitor: Visitor, code: str) -> Page:
        """Admit this browser for whoever holds the resume `code`. Raises `InputError` for a wrong one."""
        holder = self.roster.browsers.holder(code)
        if holder is None or not (visitor.anonymous or holder is self.roster.find(visitor.id)):
            raise InputError("That is not the resume code of this link. Please check it, or write to the researcher.")
        admitted = [Entry(holder.id, events.BrowserAdmitted(visitor.key))]
        await self._commits.record(holder.id, lambda _: [] if self._participant(visitor) is holder else admitted)
        return self._page_of(holder)

    async def release(self, name: str) -> str:
        """Let the next browser that opens this participant's link within a day go on, and give their resume code."""
        participant = self.roster.find(name.strip())
        if participant is None or not participant.enrolment.key:
            raise InputError(f"nobody has enrolled online as {name[:80]!r}")
        await self._commits.record(participant.id, lambda _: [Entry(participant.id, events.Released())])
        return resume_code(participant)

    def _participant(self, visitor: Visitor) -> Participant | None:
        return participant_of(self.roster, self._recruiting, visitor)

    def _page_of(self, participant: Participant) -> Page:
        page = page_of(self._plan, participant)
        return replace(page, resume_code=resume_code(participant), shared=self._recruiting.shared_browser)

    def _door(self, visitor: Visitor, promised: Collection[int] = ()) -> Page:
        """The page of a visitor who acts for nobody yet."""
        if owner := self.roster.find(visitor.id):
            released = owner.released is not None and time.time() - owner.released < _RELEASE_SECONDS
            return _RELEASED if released else self._turned_away(_ELSEWHERE)
        if visitor.anonymous and self._recruiting.id_required:
            return self._turned_away(_NO_ID)
        if self.roster.browsers.users(visitor.key) and not self._recruiting.shared_browser:
            return self._turned_away(_USED)
        if self.roster.free_seat(time.time(), promised) >= self._recruiting.capacity:
            return self._turned_away(_FULL)
        return self._consent

    def _turned_away(self, why: str) -> Page:
        return Page(title=self._plan.protocol.title, text=why, ended=True, resumable=True)

    def _decide(
        self, visitor: Visitor, ticket: str, answers: Mapping[str, str], move: str, promised: Collection[int] = ()
    ) -> list[Entry]:
        if participant := self._participant(visitor):
            if move:
                return _deciding.moving(self._plan, participant, ticket, move)
            return _deciding.answering(participant, ticket, answers)
        door = self._door(visitor, promised)
        if ticket != door.ticket:
            return []
        if door is _RELEASED and (owner := self.roster.find(visitor.id)):
            return [Entry(owner.id, events.BrowserAdmitted(visitor.key))]
        if door is not self._consent or not _agrees(answers):
            return []
        enrolment = _deciding.enrolling(
            self.roster, visitor.id, self._simulated, visitor.key, visitor.recruitment, promised
        )
        return [*enrolment, Entry(visitor.id, events.Answered({AGREE.id: AGREE.correct}))]

    def _reply(self, visitor: Visitor, ticket: str, answers: Mapping[str, str]) -> Page:
        if participant := self._participant(visitor):
            return self._page_of(participant)
        door = self._door(visitor)
        if door is not self._consent or ticket:
            return door
        # Whoever agreed and was not enrolled lost the last seat to someone whose enrolment is still being stored.
        return self._turned_away(_FULL) if _agrees(answers) else last_page(self._plan, Status.DECLINED)


def _agrees(answers: Mapping[str, str]) -> bool:
    return read_answers([AGREE], answers)[AGREE.id] == AGREE.correct
