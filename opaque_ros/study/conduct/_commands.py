"""What the buttons of the operator's console do."""

import enum
import hashlib
from dataclasses import dataclass

from opaque_ros.errors import InputError, choose
from opaque_ros.study.conduct.session import Session
from opaque_ros.study.design.plan import fingerprint
from opaque_ros.study.storage import events
from opaque_ros.trial.events import Cause
from opaque_ros.trial.state import TrialState


class Action(enum.Enum):
    ENROL = "enrol"
    CANCEL = "cancel"
    START = "start"
    PAUSE = "pause"
    STOP = "stop"
    RESUME = "resume"
    ENTER = "enter"
    UNDO = "undo"
    CORRECT = "correct"
    BY_HAND = "by_hand"
    DECIDE = "decide"
    VOID = "void"
    DROP_OUT = "drop_out"
    CLOSE = "close"
    NOTE = "note"
    APPROVE = "approve"
    DECLINE = "decline"
    OPEN_GRIPPER = "open_gripper"
    SIMULATE_STACK = "simulate_stack"
    SIMULATE_CLEAR = "simulate_clear"


@dataclass(frozen=True)
class Command:
    """`text` is the id, the reason or the note. `name` is the block, or the algorithm under review.

    `about` is whose note it is, as `Session.note` takes it. `meant_for` is the action's `moment` as
    the console last showed it. A script that gives none acts on whatever the state is.
    """

    action: Action
    text: str = ""
    name: str = ""
    round: int = 0
    marks: tuple[events.Mark, ...] = ()
    about: str | None = None
    meant_for: str = ""


def moment(session: Session, action: Action) -> str:
    """Names the state in which the operator would take `action`.

    It changes whenever the action's meaning does.
    """
    roster, state, participant = session.study.roster, session.trial.state, session.participant
    facts: object
    match action:
        case Action.ENTER | Action.UNDO | Action.CORRECT | Action.BY_HAND | Action.DECIDE:
            facts = state.towers, state.tower and state.tower.blocks
        case Action.START:
            facts = state.towers, participant and len(participant.done)
        case Action.VOID:
            facts = state.towers, state.playing, participant and participant.revision
        case Action.RESUME:
            # Resume also calls off a break that is yet to begin, so its beginning changes nothing.
            is_break = state.pause is not None and state.pause.cause is Cause.BREAK
            facts = state.resumes, None if is_break else state.pause
        case Action.OPEN_GRIPPER:
            facts = state.jobs
        case Action.NOTE:
            facts = len(roster.notes) + sum(
                len(each.notes) for each in roster.participants.values()
            )
        case Action.APPROVE | Action.DECLINE:
            facts = roster.reviews
        case Action.ENROL | Action.CANCEL | Action.CLOSE | Action.DROP_OUT:
            facts = len(roster.participants), participant and participant.status
        case _:
            facts = None
    return hashlib.sha256(repr((participant and participant.id, facts)).encode()).hexdigest()[:12]


def check_moment(session: Session, command: Command) -> None:
    """Raise `InputError` for a command that was meant for another state, as the second of a double
    click is.
    """
    if command.action is not Action.STOP and command.meant_for not in (
        "",
        moment(session, command.action),
    ):
        raise InputError(
            "things have changed since that was pressed, or it was pressed twice; look again"
        )


def carry_out(session: Session, command: Command, simulated: bool = False) -> None:
    """Do what needs no hardware. Raises `InputError` when the command makes no sense now."""
    check_moment(session, command)
    trial = session.trial
    match command.action:
        case Action.ENROL:
            session.enrol(command.text, simulated)
        case Action.CANCEL:
            session.cancel_enrolment()
        case Action.START:
            session.start_tower()
        case Action.ENTER:
            _check_running(trial.state)
            trial.enter(command.name, command.text)
        case Action.UNDO:
            _check_running(trial.state)
            trial.take_back()
        case Action.CORRECT:
            trial.correct(command.round, command.name, command.text)
        case Action.BY_HAND:
            trial.hand_over()
        case Action.DECIDE:
            _check_running(trial.state)
            trial.decide(command.name)
        case Action.VOID:
            session.void(command.text)
        case Action.DROP_OUT:
            session.drop_out(command.text)
        case Action.CLOSE:
            session.close()
        case Action.NOTE:
            session.note(command.text, command.about)
        case Action.APPROVE | Action.DECLINE:
            if trial.state.playing:
                raise InputError(
                    "a tower is being built; finish or void it before deciding on a policy"
                )
            tables = session.study.roster.plan.policy_tables
            policy = fingerprint(tables[choose(command.name, tables, "algorithm")])
            approved = command.action is Action.APPROVE
            session.study.record(
                "", events.PolicyReviewed(policy, approved, command.marks, command.text)
            )


def _check_running(state: TrialState) -> None:
    """Without a camera, entering a block is playing.

    With one, it is how a pause over a reading is put right.
    """
    if state.pause and state.tower and state.tower.setup.tapped:
        raise InputError("the tower is paused; resume it first")
