"""A running study: it validates each request, stores its events, and only then acts on them.

The functions that return events change and store nothing.
"""

import random
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.solver import PolicyTable
from opaque_ros.study.design.agenda import agenda
from opaque_ros.study.design.loading import load_plan
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.policies import fingerprint
from opaque_ros.study.design.schedule import group_of
from opaque_ros.study.design.steps import Form, Play
from opaque_ros.study.pages.page import page_ticket
from opaque_ros.study.protocol.questions import read_answers
from opaque_ros.study.store import events, migrations
from opaque_ros.study.store.event_log import EventLog, PendingEvent
from opaque_ros.study.store.participant import Participant
from opaque_ros.study.store.roster import Roster, read_roster
from opaque_ros.trial.game_in_play import Move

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
MAX_ID_LENGTH = 64
_MAX_RESPONSE_SECONDS = 30 * 24 * 3600
"""A browser that reports a longer time has a faulty clock."""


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
            check_not_mixed(self.roster, simulated, log.path)
        # A pilot in browsers and a study at the bench are not one sample.
        participants = self.roster.participants.values()
        if online and participants and self.roster.trial.episodes:
            raise InputError(f"{log.path} holds a study at the bench; use another store online")
        if online is False and any(participant.is_online for participant in participants):
            raise InputError(f"{log.path} holds an online study; use another store at the bench")
        if plan is not None:
            self._adopt(plan)

    def record(self, participant_id: str, *new_events: events.Event) -> None:
        """Store events and then apply them. The id is empty for events about the whole study.

        Raises:
            StoreError: If they cannot be stored. Then none of them has happened.
        """
        self._commit([PendingEvent(participant_id, event) for event in new_events])

    def enrol(self, participant_id: str, *, simulated: bool = False) -> Participant:
        """Seat a new participant. Raises `InputError` for an id that is malformed or taken."""
        participant_id = checked_id(participant_id)
        self._commit(enrolment_events(self.roster, participant_id, simulated))
        return self.roster.participants[participant_id]

    def answer(self, participant: Participant, ticket: str, answers: Mapping[str, str]) -> None:
        """Store the answers to the form that is due. Answers from any other page are ignored."""
        if event := answer_event(self.roster.plan, participant, ticket, answers):
            self.record(participant.id, event)

    def move(self, participant: Participant, ticket: str, action: str) -> None:
        """Play the move that is due. A move from any other page is ignored."""
        if event := move_event(self.roster.plan, participant, ticket, action):
            self.record(participant.id, event)

    def _commit(self, pending: Sequence[PendingEvent]) -> None:
        for stored in self._log.append(pending):
            self.roster.apply(stored)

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
    roster = Roster()
    with suppress(InputError):  # There is no study yet, or a fault that opening it will report.
        roster = read_roster(store)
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
        # A briefing's drawings and captions count as wording.
        "the briefings' contents": [
            [(state.key, state.action, state.criticality) for state in states]
            for briefing in plan.briefings
            for states in (briefing.critical, briefing.random, briefing.rollout)
        ],
    }


def enrolment_events(
    roster: Roster,
    participant_id: str,
    simulated: bool,
    key: str = "",
    recruitment: Mapping[str, str] | None = None,
    promised_seats: Collection[int] = (),
) -> list[PendingEvent]:
    """The events that seat a new participant, with the definitions that their agenda needs.

    Raises:
        InputError: If the id is taken, simulated and real participants would mix, or a policy was
            declined in review.
    """
    if roster.find(participant_id):
        raise InputError(f"the id {participant_id!r} is taken")
    check_not_mixed(roster, simulated)
    for table in roster.plan.policy_tables.values():
        check_not_declined(roster, table)
    seat = roster.free_seat(time.time(), promised_seats)
    definitions, steps = roster.step_catalog.encode(agenda(roster.plan, seat))
    levels = group_of(roster.plan.design, seat)
    enrolled = events.Enrolled(seat, simulated, key, dict(recruitment or {}), steps, levels)
    pending = [PendingEvent("", definition) for definition in definitions]
    return [*pending, PendingEvent(participant_id, enrolled)]


def answer_event(
    plan: Plan,
    participant: Participant,
    ticket: str,
    answers: Mapping[str, str],
    seconds: Sequence[float] = (),
) -> events.FormAnswered | None:
    """The event for these answers, or None unless they come from the form that is due."""
    step = participant.step
    if not isinstance(step, Form) or ticket != page_ticket(participant):
        return None
    checked = read_answers(step.questions, answers, plan.protocol.wording)
    return events.FormAnswered(checked, plausible_times(seconds, count=1 + len(checked)))


def move_event(
    plan: Plan, participant: Participant, ticket: str, action: str, seconds: Sequence[float] = ()
) -> events.MovePlayed | None:
    """The event for this move, or None unless it comes from the turn that is due."""
    step = participant.step
    if not isinstance(step, Play) or ticket != page_ticket(participant):
        return None
    event = next_move(plan, step, participant.moves, action, participant.enrolment.seat)
    if event.forced or not seconds:
        return event
    return replace(event, seconds=plausible_times(seconds, count=1))


def next_move(
    plan: Plan, play: Play, moves: Sequence[Move], human: str, seat: int = 0
) -> events.MovePlayed:
    """The joint move when the participant picks `human`. The robot's action does not depend on it.

    Every move of every seat has a separate seed, so sending it again cannot change its outcome.
    """
    before = plan.begin(play, moves)
    rng = random.Random(f"{plan.protocol.seed}/{seat}/{play.number}/{len(moves)}")
    after = before.after(human, before.proposed, rng)
    move = after.moves[-1]
    is_forced = len(before.human_actions) == 1
    return events.MovePlayed(
        move.human, move.robot, move.gain, after.over, move.outcome, forced=is_forced
    )


def plausible_times(seconds: Sequence[float], count: int) -> tuple[float, ...]:
    """A browser's times to the millisecond. Implausible ones are dropped, and cost no answer."""
    if len(seconds) != count or not all(0 <= value <= _MAX_RESPONSE_SECONDS for value in seconds):
        return ()
    return tuple(round(value, 3) for value in seconds)


def checked_id(text: str) -> str:
    """An id without surrounding spaces. Raises `InputError` unless it is short and printable."""
    if not 0 < len(text.strip()) <= MAX_ID_LENGTH or not text.isprintable():
        raise InputError(
            f"an id needs 1 to {MAX_ID_LENGTH} printable characters, found {text[:80]!r}"
        )
    return text.strip()


def check_not_mixed(roster: Roster, simulated: bool, store: object = "this store") -> None:
    """Raise `InputError` if simulated and real participants would share a store."""
    if roster.participants and roster.simulated != simulated:
        held = "simulated" if roster.simulated else "real"
        raise InputError(
            f"{store} holds {held} participants, and simulated and real ones cannot share a store; "
            "use another"
        )


def check_not_declined(roster: Roster, table: PolicyTable) -> None:
    """Raise `InputError` if the latest review of this policy declined it."""
    review = roster.review_of(table)
    if review and not review.approved:
        raise InputError("a policy that this needs was declined in review, and does not run")
