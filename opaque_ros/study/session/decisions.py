"""Validate what a participant or an operator sends, and return the events that follow from it.

Nothing here changes or stores anything.
"""

import random
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from opaque_ros.errors import InputError
from opaque_ros.solver import PolicyTable
from opaque_ros.study.design.agenda import agenda
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.schedule import group_of
from opaque_ros.study.design.steps import Form, Play
from opaque_ros.study.pages.page import page_ticket
from opaque_ros.study.protocol.questions import read_answers
from opaque_ros.study.store import events
from opaque_ros.study.store.event_log import PendingEvent
from opaque_ros.study.store.participant import Participant
from opaque_ros.study.store.roster import Roster
from opaque_ros.trial.game_in_play import Move

MAX_ID_LENGTH = 64
_MAX_RESPONSE_SECONDS = 30 * 24 * 3600
"""A browser that reports a longer time has a faulty clock."""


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
    before = plan.begin(play).replaying(moves)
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
