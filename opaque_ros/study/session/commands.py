"""What the buttons of the operator's console do."""

import enum
import hashlib
from dataclasses import dataclass

from opaque_ros.errors import InputError, choose
from opaque_ros.study.session.bench import BenchSession
from opaque_ros.study.store import events
from opaque_ros.trial.events import Cause
from opaque_ros.trial.state import TrialState

_TOKEN_LENGTH = 12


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


_TOWER_ACTIONS = (
    ConsoleAction.ENTER,
    ConsoleAction.UNDO,
    ConsoleAction.CORRECT,
    ConsoleAction.BY_HAND,
    ConsoleAction.DECIDE,
)
_PARTICIPANT_ACTIONS = (
    ConsoleAction.ENROL,
    ConsoleAction.CANCEL,
    ConsoleAction.CLOSE,
    ConsoleAction.DROP_OUT,
)


@dataclass(frozen=True)
class ConsoleCommand:
    """A press of a button.

    Attributes:
        text: The id, the reason or the note.
        name: The block, or the policy under review.
        round: The round to correct, from 0.
        marks: A review's objections.
        about: Whom a note is about, as `BenchSession.note` takes it.
        meant_for: The action's `state_token` when the button was pressed. If it is empty, the
            command applies in any state.
    """

    action: ConsoleAction
    text: str = ""
    name: str = ""
    round: int = 0
    marks: tuple[events.ReviewMark, ...] = ()
    about: str | None = None
    meant_for: str = ""


def state_token(session: BenchSession, action: ConsoleAction) -> str:
    """A hash of the state that an action depends on. It changes when the action's meaning does."""
    participant_id = session.participant and session.participant.id
    text = repr((participant_id, _relevant_state(session, action)))
    return hashlib.sha256(text.encode()).hexdigest()[:_TOKEN_LENGTH]


def check_not_stale(session: BenchSession, command: ConsoleCommand) -> None:
    """Raise `InputError` for a command meant for another state, such as a double click's second."""
    if command.action is ConsoleAction.STOP or not command.meant_for:
        return
    if command.meant_for != state_token(session, command.action):
        raise InputError(
            "things have changed since that was pressed, or it was pressed twice; look again"
        )


def run_command(session: BenchSession, command: ConsoleCommand, simulated: bool = False) -> None:
    """Carry out a command that needs no hardware. Raises `InputError` if it does not apply now."""
    check_not_stale(session, command)
    trial = session.trial
    match command.action:
        case ConsoleAction.ENROL:
            session.enrol(command.text, simulated)
        case ConsoleAction.CANCEL:
            session.cancel_enrolment()
        case ConsoleAction.START:
            session.start_episode()
        case ConsoleAction.ENTER:
            _check_not_paused_without_camera(trial.state)
            trial.enter(command.name, command.text)
        case ConsoleAction.UNDO:
            _check_not_paused_without_camera(trial.state)
            trial.take_back()
        case ConsoleAction.CORRECT:
            trial.correct(command.round, command.name, command.text)
        case ConsoleAction.BY_HAND:
            trial.hand_over()
        case ConsoleAction.DECIDE:
            _check_not_paused_without_camera(trial.state)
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
            _review_policy(session, command)


def _relevant_state(session: BenchSession, action: ConsoleAction) -> object:
    roster, state, participant = session.study.roster, session.trial.state, session.participant
    if action in _TOWER_ACTIONS:
        return state.episodes, state.episode and state.episode.moves
    if action in _PARTICIPANT_ACTIONS:
        return len(roster.participants), participant and participant.status
    match action:
        case ConsoleAction.START:
            return state.episodes, participant and len(participant.results)
        case ConsoleAction.VOID:
            return state.episodes, state.playing, participant and participant.revision
        case ConsoleAction.RESUME:
            # Resume also calls off a break that has yet to begin, so its start changes nothing.
            is_break = state.pause is not None and state.pause.cause is Cause.BREAK
            return state.resumes, None if is_break else state.pause
        case ConsoleAction.OPEN_GRIPPER:
            return state.jobs
        case ConsoleAction.NOTE:
            everyone = roster.participants.values()
            return len(roster.notes) + sum(len(person.notes) for person in everyone)
        case ConsoleAction.APPROVE | ConsoleAction.DECLINE:
            return roster.reviews
    return None


def _review_policy(session: BenchSession, command: ConsoleCommand) -> None:
    if session.trial.state.playing:
        raise InputError("a game is under way; finish or void it before deciding on a policy")
    roster = session.study.roster
    tables = roster.plan.policy_tables
    key = roster.key_of_table(tables[choose(command.name, tables, "algorithm")])
    is_approved = command.action is ConsoleAction.APPROVE
    session.study.record("", events.PolicyReviewed(key, is_approved, command.marks, command.text))


def _check_not_paused_without_camera(state: TrialState) -> None:
    """With a camera, entering a block is how a pause is put right. Without one, it is playing."""
    if state.pause and state.episode and state.episode.setup.tapped:
        raise InputError("the tower is paused; resume it first")
