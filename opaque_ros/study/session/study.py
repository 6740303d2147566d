"""Takes participants through a protocol: checks what they send, stores it, and only then moves
on.
"""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path

from opaque_ros.critical import Briefing
from opaque_ros.errors import InputError
from opaque_ros.solver import PolicyTable
from opaque_ros.study.design.loading import load_plan
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.session import decisions
from opaque_ros.study.session.decisions import check_id
from opaque_ros.study.store import events
from opaque_ros.study.store.event_log import EventLog, PendingEvent
from opaque_ros.study.store.participant import Participant
from opaque_ros.study.store.roster import Roster, read_roster

_MAY_CHANGE = ("title", "texts", "asking", "practice", "recruiting", "language", "words", "names")


class Study:
    """Continues whatever `log` holds.

    Once anyone has enrolled, `plan` may differ from the stored one only in words.

    `simulated` and `online`, where they are known beforehand, say which sort of participant is to
    come.

    Raises:
        InputError: changing nothing, when the plan differs in more or the store holds the other
        sort.
    """

    def __init__(
        self,
        log: EventLog,
        plan: Plan | None = None,
        simulated: bool | None = None,
        online: bool | None = None,
    ) -> None:
        self._log = log
        self.roster = Roster(log.read())
        if simulated is not None:
            decisions.check_unmixed(self.roster, simulated, log.path)
        if online is not None:
            decisions.check_setting(self.roster, online, log.path)
        stored = self.roster.adopted
        if plan is None or (adopted := plan.as_event()) == stored:
            return
        if stored and self.roster.participants and (changed := _changes(stored, adopted)):
            raise InputError(
                f"{log.path} holds participants who ran another protocol or other tables "
                f"({', '.join(changed)} changed). Only {', '.join(_MAY_CHANGE)} may change during "
                "a study, and not the ends of a scale. Put it back, or use a new store"
            )
        self.record("", adopted)

    def record(self, participant: str, *happened: events.Event) -> None:
        self.record_all([PendingEvent(participant, event) for event in happened])

    def record_all(self, entries: Sequence[PendingEvent]) -> None:
        """Store all of `entries` and act on them or, raising `StoreError`, do neither."""
        for record in self._log.append_all(entries):
            self.roster.apply(record)

    def check_not_declined(self, table: PolicyTable) -> None:
        """Raise `InputError` when the latest review of this policy declined it."""
        decisions.check_not_declined(self.roster, table)

    def enrol(
        self,
        name: str,
        *,
        simulated: bool = False,
        key: str = "",
        recruitment: Mapping[str, str] | None = None,
    ) -> Participant:
        """Seat a new participant under a pseudonymous id.

        Raises `InputError` for one that is malformed or taken.
        """
        name = check_id(name)
        self.record_all(decisions.enrolling(self.roster, name, simulated, key, recruitment or {}))
        return self.roster.participants[name]

    def cancel_enrolment(self, participant: Participant) -> None:
        """Take back a mistaken enrolment.

        Raises `InputError` once the participant has begun to play.
        """
        if not participant.can_be_cancelled:
            raise InputError(
                f"{participant.id} has begun, so the enrolment stands; record a dropout instead"
            )
        self.record(participant.id, events.EnrolmentCancelled())

    def answer(self, participant: Participant, ticket: str, answers: Mapping[str, str]) -> None:
        """Store the answers to the form that is due. Those from any other page are passed over."""
        if answered := decisions.answering(self.roster.plan, participant, ticket, answers):
            self.record(participant.id, answered)

    def move(self, participant: Participant, ticket: str, action: str) -> None:
        """Play the next move of the game that is due. One from any other page is passed over."""
        if moved := decisions.moving(self.roster.plan, participant, ticket, action):
            self.record(participant.id, moved)


def _changes(stored: events.ProtocolAdopted, adopted: events.ProtocolAdopted) -> list[str]:
    """The keys whose change would make earlier and later participants incomparable."""
    old, new = _design(stored), _design(adopted)
    if not stored.protocol.pay.has_amounts:
        del old["pay"]  # No amount was promised, so stating one takes nothing from anyone.
    if not stored.protocol.comprehension:
        del old["comprehension"]  # Like a practice, it comes before anything that is measured.
    # A picture may be added, but the forms of whoever has enrolled still name the earlier ones.
    pictures = [
        f"the picture {name}"
        for name, old in stored.pictures.items()
        if adopted.pictures.get(name) != old
    ]
    return [key for key, value in old.items() if value != new[key]] + pictures


def _design(adopted: events.ProtocolAdopted) -> dict[str, object]:
    protocol = adopted.protocol
    return {
        **{
            each.name: getattr(protocol, each.name)
            for each in fields(protocol)
            if each.name not in _MAY_CHANGE
        },
        # Their order decides the schedule, and a dictionary's counts for nothing.
        "policies": list(protocol.policies.items()),
        "factors": [
            (name, factor, list(factor.texts)) for name, factor in protocol.factors.items()
        ],
        "tasks": [(name, replace(task, text="")) for name, task in protocol.tasks.items()],
        "pay": replace(protocol.pay, unfinished=None),
        "asking.preference_scale": protocol.asking.preference_scale,
        "the tables": adopted.tables,
        "the briefings' contents": [_undrawn(briefing) for briefing in adopted.briefings],
    }


def _undrawn(briefing: Briefing) -> list[list[tuple[str, str, float]]]:
    """What a briefing shows. How it is drawn and captioned is wording."""
    lists = briefing.critical, briefing.random, briefing.rollout
    return [[(each.key, each.action, each.criticality) for each in exhibits] for exhibits in lists]


def load_plan_for(protocol: str, store: Path) -> Plan:
    """`load_plan` for a command that creates or continues `store`."""
    return load_plan(protocol, _running_plan(store))


def _running_plan(store: Path) -> Plan | None:
    try:
        roster = read_roster(store)
    except (
        InputError
    ):  # There is no study yet. Any other fault is reported when the store is opened for writing.
        return None
    return roster.plan if roster.participants else None
