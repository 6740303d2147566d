"""Checks what a participant or an operator sends, and says which events follow.

Nothing here stores or changes any.
"""

import random
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from opaque_ros.errors import InputError
from opaque_ros.solver import PolicyTable
from opaque_ros.study.design.agenda import agenda
from opaque_ros.study.design.plan import Plan, fingerprint
from opaque_ros.study.design.schedule import group_of
from opaque_ros.study.design.steps import Form, Play
from opaque_ros.study.pages.page import page_ticket
from opaque_ros.study.protocol.questions import read_answers
from opaque_ros.study.store import events
from opaque_ros.study.store.event_log import PendingEvent
from opaque_ros.study.store.events import MovePlayed
from opaque_ros.study.store.participant import Participant
from opaque_ros.study.store.roster import Roster
from opaque_ros.trial.game_in_play import Move

MAX_ID = 64
_LONGEST_REPLY = 30 * 24 * 3600
"""Seconds, past which a browser's measurement is taken for a fault of its clock."""


def enrolling(
    roster: Roster,
    name: str,
    simulated: bool,
    key: str,
    recruitment: Mapping[str, str],
    promised: Collection[int] = (),
) -> list[PendingEvent]:
    """Seat `name`, in none of the `promised` seats. Raises `InputError` when they cannot be."""
    if roster.find(name):
        raise InputError(f"the id {name!r} is taken")
    check_unmixed(roster, simulated)
    for table in roster.plan.policy_tables.values():
        check_not_declined(roster, table)
    seat = roster.free_seat(time.time(), promised)
    definitions, steps = roster.glossary.spell(agenda(roster.plan, seat))
    enrolled = events.Enrolled(
        seat, simulated, key, dict(recruitment), steps, group_of(roster.plan.design, seat)
    )
    return [
        *(PendingEvent("", definition) for definition in definitions),
        PendingEvent(name, enrolled),
    ]


def answering(
    plan: Plan,
    participant: Participant,
    ticket: str,
    answers: Mapping[str, str],
    seconds: Sequence[float] = (),
) -> events.FormAnswered | None:
    """Answers from any page but the form that is due are passed over."""
    step = participant.step
    if not isinstance(step, Form) or ticket != page_ticket(participant):
        return None
    checked = read_answers(step.questions, answers, plan.protocol.wording)
    return events.FormAnswered(checked, measured(seconds, 1 + len(checked)))


def moving(
    plan: Plan, participant: Participant, ticket: str, action: str, seconds: Sequence[float] = ()
) -> events.MovePlayed | None:
    """A move from any page but the game that is due is passed over."""
    step = participant.step
    if not isinstance(step, Play) or ticket != page_ticket(participant):
        return None
    moved = next_move(plan, step, participant.moves, action, participant.enrolment.seat)
    return replace(moved, seconds=measured(seconds, 1)) if seconds else moved


def measured(seconds: Sequence[float], count: int) -> tuple[float, ...]:
    """A browser's times to the millisecond, or none where they make no sense: they never cost
    anyone an answer.
    """
    if len(seconds) != count or not all(0 <= each <= _LONGEST_REPLY for each in seconds):
        return ()
    return tuple(round(each, 3) for each in seconds)


def check_id(name: str) -> str:
    """The id without surrounding spaces. Raises `InputError` unless it is short, printable text."""
    if not 0 < len(name.strip()) <= MAX_ID or not name.isprintable():
        raise InputError(f"an id needs 1 to {MAX_ID} printable characters, found {name[:80]!r}")
    return name.strip()


def check_unmixed(roster: Roster, simulated: bool, store: object = "this store") -> None:
    if roster.participants and roster.simulated != simulated:
        held = "simulated" if roster.simulated else "real"
        raise InputError(
            f"{store} holds {held} participants, and simulated and real ones cannot share a store; "
            "use another"
        )


def check_setting(roster: Roster, online: bool, store: object) -> None:
    """A pilot in browsers and a study at the bench are not one sample."""
    if online and roster.trial.towers and roster.participants:
        raise InputError(f"{store} holds a study at the bench; use another store online")
    if not online and any(each.enrolment.key for each in roster.participants.values()):
        raise InputError(f"{store} holds an online study; use another store at the bench")


def check_not_declined(roster: Roster, table: PolicyTable) -> None:
    review = roster.reviews.get(fingerprint(table)) if roster.reviews else None
    if review and not review.approved:
        raise InputError("a policy that this needs was declined in review, and does not run")


def next_move(
    plan: Plan, play: Play, moves: Sequence[Move], human: str, seat: int = 0
) -> MovePlayed:
    """The joint move when the human picks `human`. The robot's is looked up without it.

    Each move of each seat's games has its own seeded number for chance, so asking again cannot
    change the outcome.
    """
    before = plan.begin(play).replaying(moves)
    dice = random.Random(f"{plan.protocol.seed}/{seat}/{play.number}/{len(moves)}")
    game = before.after(human, before.proposed, dice)
    move = game.moves[-1]
    return MovePlayed(move.human, move.robot, move.gain, last=game.over, outcome=move.outcome)
