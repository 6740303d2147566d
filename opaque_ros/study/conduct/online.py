"""A study that many take at once, each known by a secret that only their browser holds."""

import hashlib
import time
from collections.abc import Mapping
from dataclasses import dataclass

from opaque_ros.errors import InputError
from opaque_ros.study.conduct.pages import Page, form_page, last_page, page_of, ticket_of
from opaque_ros.study.conduct.study import MAX_ID, Study, check_id
from opaque_ros.study.design.agenda import AGREE, Form, agenda
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.protocol import Kind
from opaque_ros.study.design.questions import read_answers
from opaque_ros.study.storage.participant import Participant, Status
from opaque_ros.study.storage.store import EventLog

_ELSEWHERE = "You began this study in another browser. Please continue there."
_FULL = "This study has all the participants it needs. Thank you for your interest."


@dataclass(frozen=True)
class Visitor:
    id: str
    key: str
    recruitment: dict[str, str]


class OnlineStudy:
    """Nothing is stored about a visitor until they consent. `simulated` marks everyone who enrols."""

    def __init__(self, log: EventLog, plan: Plan, simulated: bool = False) -> None:
        if plan.protocol.kind is Kind.TOWERS:
            raise InputError("a towers protocol needs a bench; run it with `opaque study run`")
        self._study, self._plan, self._simulated = Study(log, plan), plan, simulated
        self.roster = self._study.roster
        consent = agenda(plan, 0)[0]
        assert isinstance(consent, Form)
        self._consent = form_page(consent)

    def visitor(self, key: str, link: Mapping[str, str]) -> Visitor:
        """Who holds `key` and came by a link with these parameters. Without an id in it, one is made from the key."""
        recruiting = self._plan.protocol.recruiting
        name = link.get(recruiting.id_parameter) or f"web-{hashlib.sha256(key.encode()).hexdigest()[:12]}"
        if "{{%" in name:
            raise InputError(f"The link still holds the placeholder {name[:MAX_ID]}. Please open it from the platform.")
        kept = {parameter: link[parameter][:MAX_ID] for parameter in recruiting.kept_parameters if parameter in link}
        return Visitor(check_id(name), key, kept)

    def knows(self, visitor: Visitor) -> bool:
        return self._participant(visitor) is not None

    def page(self, visitor: Visitor) -> Page:
        if participant := self._participant(visitor):
            return page_of(self._plan, participant)
        if visitor.id in self.roster.participants:
            return Page(title=self._plan.protocol.title, text=_ELSEWHERE, ended=True)
        if self.roster.free_seat(time.time()) >= self._plan.protocol.recruiting.capacity:
            return Page(title=self._plan.protocol.title, text=_FULL, ended=True)
        return self._consent

    def receive(self, visitor: Visitor, ticket: str, answers: Mapping[str, str], move: str) -> Page:
        """Act on what was sent from the page with `ticket`, if that is still the one due, and give the next."""
        participant = self._participant(visitor)
        if participant is None:
            if (page := self.page(visitor)) is not self._consent or ticket:
                return page
            if read_answers([AGREE], answers)[AGREE.id] != AGREE.correct:
                return last_page(self._plan, Status.DECLINED)
            participant = self._study.enrol(
                visitor.id, simulated=self._simulated, key=visitor.key, recruitment=visitor.recruitment
            )
            ticket = ticket_of(participant)
        if move:
            self._study.move(participant, ticket, move)
        else:
            self._study.answer(participant, ticket, answers)
        return page_of(self._plan, participant)

    def _participant(self, visitor: Visitor) -> Participant | None:
        participant = self.roster.participants.get(visitor.id)
        return participant if participant and participant.enrolment.key == visitor.key else None
