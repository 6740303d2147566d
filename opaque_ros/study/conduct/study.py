"""Takes participants through a protocol: checks what they send, stores it, and only then moves on."""

import time
from collections.abc import Mapping
from dataclasses import replace

from opaque_ros.errors import InputError
from opaque_ros.solver import PolicyTable
from opaque_ros.study.conduct.driving import next_move
from opaque_ros.study.conduct.pages import ticket_of
from opaque_ros.study.design.agenda import Form, Play
from opaque_ros.study.design.plan import Plan, fingerprint
from opaque_ros.study.design.protocol import Kind
from opaque_ros.study.design.questions import read_answers
from opaque_ros.study.storage import events
from opaque_ros.study.storage.participant import Participant
from opaque_ros.study.storage.roster import Roster
from opaque_ros.study.storage.store import EventLog

MAX_ID = 64


class Study:
    """Continues whatever `log` holds. Once anyone has enrolled, `plan` may differ from the stored one only in words.

    Raises:
        InputError: when it differs in more.
    """

    def __init__(self, log: EventLog, plan: Plan | None = None) -> None:
        self._log = log
        self.history = log.read()
        self.roster = Roster(self.history)
        stored = self.roster.adopted
        if plan is None or (adopted := plan.as_event()) == stored:
            return
        if stored and self.roster.participants and _design(adopted) != _design(stored):
            raise InputError(
                f"{log.path} holds participants who ran another protocol or other tables; only the title, texts, "
                "asking and recruiting may change during a study. Use a new store"
            )
        self.record("", adopted)

    def record(self, participant: str, *happened: events.Event) -> None:
        for record in self._log.append(happened, participant):
            self.roster.apply(record)

    def check_not_declined(self, table: PolicyTable) -> None:
        """Raise `InputError` when the latest review of this policy declined it."""
        review = self.roster.reviews.get(fingerprint(table)) if self.roster.reviews else None
        if review and not review.approved:
            raise InputError("a policy that this needs was declined in review, and does not run")

    def enrol(
        self, name: str, *, simulated: bool = False, key: str = "", recruitment: Mapping[str, str] | None = None
    ) -> Participant:
        """Seat a new participant under a pseudonymous id. Raises `InputError` for one that is malformed or taken."""
        name, roster = check_id(name), self.roster
        if name.casefold() in (other.casefold() for other in roster.participants):
            raise InputError(f"the id {name!r} is taken")
        if any(other.enrolment.simulated != simulated for other in roster.participants.values()):
            raise InputError("simulated and real participants cannot share a store; use a new one")
        for tables in roster.plan.tables.values():
            for table in tables.values():
                self.check_not_declined(table)
        self.record(name, events.Enrolled(roster.free_seat(time.time()), simulated, key, dict(recruitment or {})))
        return roster.participants[name]

    def answer(self, participant: Participant, ticket: str, answers: Mapping[str, str]) -> None:
        """Store the answers to the form that is due. Those from any other page are passed over."""
        if isinstance(step := participant.step, Form) and ticket == ticket_of(participant):
            self.record(participant.id, events.Answered(read_answers(step.questions, answers)))

    def move(self, participant: Participant, ticket: str, action: str) -> None:
        """Play the next move of the drive that is due. One from any other page is passed over."""
        step, plan = participant.step, self.roster.plan
        if isinstance(step, Play) and plan.protocol.kind is Kind.DRIVING and ticket == ticket_of(participant):
            self.record(participant.id, next_move(plan, step, participant.moves, action))


def check_id(name: str) -> str:
    """The id without surrounding spaces. Raises `InputError` unless it is short, printable text."""
    if not 0 < len(name.strip()) <= MAX_ID or not name.isprintable():
        raise InputError(f"an id needs 1 to {MAX_ID} printable characters, found {name[:80]!r}")
    return name.strip()


def _design(adopted: events.ProtocolAdopted) -> object:
    protocol = vars(adopted.protocol) | dict.fromkeys(("title", "texts", "asking", "recruiting"))
    protocol["tasks"] = [(name, replace(task, text="")) for name, task in adopted.protocol.tasks.items()]
    return protocol, adopted.tables, adopted.briefings
