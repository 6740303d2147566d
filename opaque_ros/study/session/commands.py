"""What the buttons of the operator's console do."""

import enum
import hashlib
from dataclasses import dataclass

from opaque_ros.errors import InputError, choose
from opaque_ros.study.design.plan import fingerprint
from opaque_ros.study.session.bench import BenchSession
from opaque_ros.study.store import events
from opaque_ros.trial.events import Cause
from opaque_ros.trial.state import TrialState


class ConsoleAction(enum.Enum):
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
class ConsoleCommand:
    """`text` is the id, the reason or the note. `name` is the block, or the algorithm under review.

    `about` is whose note it is, as `Session.note` takes it. `meant_for` is the action's
    `state_token` as the console last showed it. A script that gives none acts on whatever the state
    is.
    """

    action: ConsoleAction
    text: str = ""
    name: str = ""
    round: int = 0
    marks: tuple[events.ReviewMark, ...] = ()
    about: str | None = None
    meant_for: str = ""


def state_token(session: BenchSession, action: ConsoleAction) -> str:
    """Names the state in which the operator would take `action`.

    It changes whenever the action's meaning does.
    """
    roster, state, participant = session.study.roster, session.trial.state, session.participant
    facts: object
    match action:
        case (
            ConsoleAction.ENTER
            | ConsoleAction.UNDO
            | ConsoleAction.CORRECT
            | ConsoleAction.BY_HAND
            | ConsoleAction.DECIDE
        ):
            facts = state.towers, state.tower and state.tower.blocks
        case ConsoleAction.START:
            facts = state.towers, participant and len(participant.done)
        case ConsoleAction.VOID:
            facts = state.towers, state.playing, participant and participant.revision
        case ConsoleAction.RESUME:
            # Resume also calls off a break that is yet to begin, so its beginning changes nothing.
            is_break = state.pause is not None and state.pause.cause is Cause.BREAK
            facts = state.resumes, None if is_break else state.pause
        case ConsoleAction.OPEN_GRIPPER:
            facts = state.jobs
        case ConsoleAction.NOTE:
            facts = len(roster.notes) + sum(
                len(each.notes) for each in roster.participants.values()
            )
        case ConsoleAction.APPROVE | ConsoleAction.DECLINE:
            facts = roster.reviews
        case (
            ConsoleAction.ENROL
            | ConsoleAction.CANCEL
            | ConsoleAction.CLOSE
            | ConsoleAction.DROP_OUT
        ):
            facts = len(roster.participants), participant and participant.status
        case _:
            facts = None
    return hashlib.sha256(repr((participant and participant.id, facts)).encode()).hexdigest()[:12]


def check_not_stale(session: BenchSession, command: ConsoleCommand) -> None:
    """Raise `InputError` for a command that was meant for another state, as the second of a double
    click is.
    """
    if command.action is not ConsoleAction.STOP and command.meant_for not in (
        "",
        state_token(session, command.action),
    ):
        raise InputError(
            "things have changed since that was pressed, or it was pressed twice; look again"
        )


def run_command(session: BenchSession, command: ConsoleCommand, simulated: bool = False) -> None:
    """Do what needs no hardware. Raises `InputError` when the command makes no sense now."""
    check_not_stale(session, command)
    trial = session.trial
    match command.action:
        case ConsoleAction.ENROL:
            session.enrol(command.text, simulated)
        case ConsoleAction.CANCEL:
            session.cancel_enrolment()
        case ConsoleAction.START:
            session.start_tower()
        case ConsoleAction.ENTER:
            _check_running(trial.state)
            trial.enter(command.name, command.text)
        case ConsoleAction.UNDO:
            _check_running(trial.state)
            trial.take_back()
        case ConsoleAction.CORRECT:
            trial.correct(command.round, command.name, command.text)
        case ConsoleAction.BY_HAND:
            trial.hand_over()
        case ConsoleAction.DECIDE:
            _check_running(trial.state)
            trial.decide(command.name)
        case ConsoleAction.VOID:
            session.void(command.text)
        case ConsoleAction.DROP_OUT:
            session.drop_out(command.text)
        case ConsoleAction.CLOSE:
            session.close()
        case ConsoleAction.NOTE:
            session.note(command.text, command.about)
        case ConsoleAction.APPROVE | ConsoleAction.DECLINE:
            if trial.state.playing:
                raise InputError(
                    "a tower is being built; finish or void it before deciding on a policy"
                )
            tables = session.study.roster.plan.policy_tables
            policy = fingerprint(tables[choose(command.name, tables, "algorithm")])
            approved = command.action is ConsoleAction.APPROVE
            session.study.record(
                "", events.PolicyReviewed(policy, approved, command.marks, command.text)
            )


def _check_running(state: TrialState) -> None:
    """Without a camera, entering a block is playing.

    With one, it is how a pause over a reading is put right.
    """
    if state.pause and state.tower and state.tower.setup.tapped:
        raise InputError("the tower is paused; resume it first")
