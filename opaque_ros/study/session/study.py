"""A running study: it validates each request, stores its events, and only then acts on them."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path

from opaque_ros.critical import Briefing
from opaque_ros.errors import InputError
from opaque_ros.solver import PolicyTable
from opaque_ros.study.design.loading import load_plan
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.tables import fingerprint
from opaque_ros.study.session import decisions
from opaque_ros.study.store import events, migrations
from opaque_ros.study.store.event_log import EventLog, PendingEvent
from opaque_ros.study.store.participant import Participant
from opaque_ros.study.store.roster import Roster, read_roster

_MAY_CHANGE = (
    "title",
    "titles",
    "texts",
    "asking",
    "practice",
    "recruiting",
    "language",
    "words",
    "names",
)


class Study:
    """Begins a study in `log`, or continues the one that it holds.

    Args:
        plan: Once anyone has enrolled, it may differ from the stored plan only in its wording.
        simulated: Whether the coming participants are simulated, if that is known.
        online: Whether they come by browser and not to a bench, if that is known.

    Raises:
        InputError: If the plan differs in more, or the store holds the other kind of participant.
            The store is left unchanged.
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
            decisions.check_not_mixed(self.roster, simulated, log.path)
        if online is not None:
            self._check_setting(online)
        if plan is not None:
            self._adopt(plan)

    def record(self, participant_id: str, *new_events: events.Event) -> None:
        """Store events and then apply them. The id is empty for events about the whole study.

        Raises:
            StoreError: If they cannot be stored. Then none of them has happened.
        """
        self._commit([PendingEvent(participant_id, event) for event in new_events])

    def check_not_declined(self, table: PolicyTable) -> None:
        """Raise `InputError` if the latest review of this policy declined it."""
        decisions.check_not_declined(self.roster, table)

    def enrol(self, participant_id: str, *, simulated: bool = False) -> Participant:
        """Seat a new participant. Raises `InputError` for an id that is malformed or taken."""
        participant_id = decisions.checked_id(participant_id)
        self._commit(decisions.enrolment_events(self.roster, participant_id, simulated))
        return self.roster.participants[participant_id]

    def cancel_enrolment(self, participant: Participant) -> None:
        """Take back a mistaken enrolment. Raises `InputError` once they have begun to play."""
        if not participant.can_be_cancelled:
            raise InputError(
                f"{participant.id} has begun, so the enrolment stands; record a dropout instead"
            )
        self.record(participant.id, events.EnrolmentCancelled())

    def answer(self, participant: Participant, ticket: str, answers: Mapping[str, str]) -> None:
        """Store the answers to the form that is due. Answers from any other page are ignored."""
        if event := decisions.answer_event(self.roster.plan, participant, ticket, answers):
            self.record(participant.id, event)

    def move(self, participant: Participant, ticket: str, action: str) -> None:
        """Play the move that is due. A move from any other page is ignored."""
        if event := decisions.move_event(self.roster.plan, participant, ticket, action):
            self.record(participant.id, event)

    def _commit(self, pending: Sequence[PendingEvent]) -> None:
        for stored in self._log.append(pending):
            self.roster.apply(stored)

    def _check_setting(self, online: bool) -> None:
        """A pilot in browsers and a study at the bench are not one sample."""
        participants, store = self.roster.participants.values(), self._log.path
        if online and participants and self.roster.trial.episodes:
            raise InputError(f"{store} holds a study at the bench; use another store online")
        if not online and any(participant.is_online for participant in participants):
            raise InputError(f"{store} holds an online study; use another store at the bench")

    def _adopt(self, plan: Plan) -> None:
        adopted = events.ProtocolAdopted.from_plan(plan)
        if adopted == self.roster.adopted:
            return
        changes = _forbidden_changes(self.roster.plan, plan) if self.roster.participants else []
        if changes:
            raise InputError(
                f"{self._log.path} holds participants who ran another protocol or other tables "
                f"({', '.join(changes)} changed). Only {', '.join(_MAY_CHANGE)} may change during "
                "a study, and not the ends of a scale. Put it back, or use a new store"
            )
        self.record("", adopted)


def load_plan_for(protocol: str, store: Path) -> Plan:
    """`load_plan` for a command that creates or continues `store`."""
    try:
        roster = read_roster(store)
    except InputError:
        # There is no study yet. Any other fault is reported when the store is opened for writing.
        return load_plan(protocol)
    if not roster.participants:
        return load_plan(protocol)
    return migrations.with_stored_seed(load_plan(protocol, running=roster.plan), roster.plan)


def _forbidden_changes(stored: Plan, new: Plan) -> list[str]:
    """Name each change that would make earlier and later participants incomparable."""
    before, after = _fixed_parts(stored), _fixed_parts(new)
    if not stored.protocol.pay.has_amounts:
        del before["pay"]  # No amount was promised, so stating one takes nothing from anyone.
    if not stored.protocol.comprehension:
        del before["comprehension"]  # Like a practice, it comes before anything is measured.
    changes = [key for key, value in before.items() if value != after[key]]
    # A picture may be added, but the stored forms still refer to the earlier ones.
    for name, picture in stored.pictures.items():
        if new.pictures.get(name) != picture:
            changes.append(f"the picture {name}")
    return changes


def _fixed_parts(plan: Plan) -> dict[str, object]:
    """What may not change during a study, by the name that an error message gives it."""
    protocol = plan.protocol
    keys = [field.name for field in fields(protocol) if field.name not in _MAY_CHANGE]
    return {
        **{key: getattr(protocol, key) for key in keys},
        # These are lists because their order decides the schedule, and dictionaries ignore order.
        "policies": list(protocol.policies.items()),
        "factors": [
            (name, factor, list(factor.texts)) for name, factor in protocol.factors.items()
        ],
        "tasks": [(name, replace(task, text="")) for name, task in protocol.tasks.items()],
        "hypotheses": plan.design.hypotheses,
        "pay": replace(protocol.pay, unfinished=None),
        "asking.preference_scale": protocol.asking.preference_scale,
        "the tables": {
            (variant, name): fingerprint(table)
            for variant, by_policy in plan.tables.items()
            for name, table in by_policy.items()
        },
        "the briefings' contents": [_briefing_contents(briefing) for briefing in plan.briefings],
    }


def _briefing_contents(briefing: Briefing) -> list[list[tuple[str, str, float]]]:
    """The states and actions that a briefing shows. Its drawings and captions count as wording."""
    return [
        [(state.key, state.action, state.criticality) for state in states]
        for states in (briefing.critical, briefing.random, briefing.rollout)
    ]
