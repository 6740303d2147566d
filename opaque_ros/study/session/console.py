"""The operator's console: what its buttons do, and what it shows of a bench session."""

import enum
import hashlib
from collections import Counter
from dataclasses import dataclass, field, replace

from opaque_ros.critical import critical_situations
from opaque_ros.errors import InputError, choose
from opaque_ros.study.design.steps import Play
from opaque_ros.study.pages.page import game_title
from opaque_ros.study.session.bench import BenchSession
from opaque_ros.study.store.events import PolicyReviewed, ReviewMark
from opaque_ros.study.store.participant import Status
from opaque_ros.text import points
from opaque_ros.trial.events import Cause
from opaque_ros.trial.public import PublicState, public_state
from opaque_ros.trial.state import Phase

_TOKEN_LENGTH = 12
_STANDINGS = {None: "not reviewed", True: "approved", False: "declined"}
_PROMPTS = {
    Phase.CLEARING: "Clear the tower's place. The tower begins when the camera sees it empty.",
    Phase.CHOOSING: "A critical state: choose the robot's block.",
    Phase.PERSON: "Waiting for the participant's block.",
    Phase.ASKING: "The participant is answering a question. The arm stays still until they have.",
    Phase.READY: "Waiting for a clear view before the arm moves.",
    Phase.ROBOT: "The arm is stacking.",
    Phase.INTERRUPTED: "The arm will go home first, once the bench is clear.",
    Phase.PARKING: "The arm is going home.",
    Phase.CONFIRMING: "Waiting to see the robot's block on the tower.",
}
_PROMPTS_WITHOUT_CAMERA = _PROMPTS | {
    Phase.PERSON: "Press the block that the participant stacks.",
    Phase.ASKING: "The participant is answering a question.",
    Phase.CONFIRMING: "Confirm the robot's block once it is on the tower.",
}
_PROMPTS_IN_PLANE = _PROMPTS | {
    Phase.CLEARING: "Clear the table under the arm. The game begins when the camera sees it empty.",
    Phase.PERSON: "Waiting for the participant's move.",
    Phase.READY: "Waiting for hands to leave before the arm moves.",
    Phase.ROBOT: "The arm is moving.",
    Phase.INTERRUPTED: "The arm will go on once the bench is clear.",
}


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
    marks: tuple[ReviewMark, ...] = ()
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
    trial, roster = session.trial, session.study.roster
    # With a camera, entering a block is how a pause is put right. Without one, it is playing.
    plays = command.action in (ConsoleAction.ENTER, ConsoleAction.UNDO, ConsoleAction.DECIDE)
    if plays and trial.state.pause and trial.state.episode and trial.state.episode.setup.tapped:
        raise InputError("the tower is paused; resume it first")
    match command.action:
        case ConsoleAction.ENROL:
            session.enrol(command.text, simulated)
        case ConsoleAction.CANCEL:
            session.cancel_enrolment()
        case ConsoleAction.START:
            session.start_episode()
        case ConsoleAction.ENTER:
            trial.enter(command.name, command.text)
        case ConsoleAction.UNDO:
            trial.take_back()
        case ConsoleAction.CORRECT:
            trial.correct(command.round, command.name, command.text)
        case ConsoleAction.BY_HAND:
            trial.hand_over()
        case ConsoleAction.DECIDE:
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
                    "a game is under way; finish or void it before deciding on a policy"
                )
            tables = roster.plan.policy_tables
            key = roster.key_of_table(tables[choose(command.name, tables, "algorithm")])
            is_approved = command.action is ConsoleAction.APPROVE
            session.study.record("", PolicyReviewed(key, is_approved, command.marks, command.text))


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


@dataclass(frozen=True)
class ParticipantRow:
    id: str
    status: str
    towers: int
    pay: str


@dataclass(frozen=True)
class SupervisorChoice:
    """At a critical state: the policy's block, and the team's return for each liftable block."""

    proposed: str
    returns: dict[str, float]


@dataclass(frozen=True)
class ConsoleView:
    """Everything on the operator's console.

    Attributes:
        blocks: The game's blocks, for the buttons. A game in a plane has none.
        active: Whether a participant has a step due. `step` is its title.
        prompt: What the operator should do or wait for.
        condition: The current tower's. In a blinded study it is empty unless it was asked for.
        notes: The current participant's or, with nobody seated, the study's.
        reviews: Each policy's standing in words. `saved_reviews` has the reviews themselves.
        seated: The id of the participant whose session is open.
        filed: Everyone's notes by id, and the study's under "".
        rounds: The number of rounds in a tower.
        voiding: What voiding would discard now, in words.
        moments: The `state_token` of each action, for `ConsoleCommand.meant_for`.
        tapped: Whether there is no camera, so that the operator enters every block.
        awaited: The robot's block, while it is due on the tower.
        gains: The reward of each finished round.
        hesitations: How often the arm has hesitated in this tower.
    """

    title: str
    trial: PublicState
    blocks: tuple[str, ...]
    participants: tuple[ParticipantRow, ...]
    active: bool
    step: str
    progress: float
    prompt: str
    can_start: bool
    condition: str
    choice: SupervisorChoice | None
    notes: tuple[str, ...]
    reviews: dict[str, str]
    saved_reviews: dict[str, PolicyReviewed | None] = field(default_factory=dict)
    seated: str = ""
    filed: dict[str, tuple[str, ...]] = field(default_factory=dict)
    rounds: int = 0
    voiding: str = ""
    moments: dict[str, str] = field(default_factory=dict)
    tapped: bool = False
    awaited: str = ""
    gains: tuple[float, ...] = ()
    can_cancel: bool = False
    hesitations: int = 0


def console_view(session: BenchSession, reveal: bool = False) -> ConsoleView:
    """Describe the session. `reveal` shows the condition even in a blinded study."""
    roster, participant, state = session.study.roster, session.participant, session.trial.state
    plan, page, tower = roster.plan, session.page(), state.episode
    step = participant.step if participant else None
    play = participant.play if participant else None
    game = tower.game if tower else plan.games[0]
    if play and not state.playing:
        game = plan.table(play).game
    reviews = {name: roster.review_of(table) for name, table in plan.policy_tables.items()}
    notes = {person.id: tuple(person.notes) for person in roster.participants.values()}
    hesitations = participant.hesitations if participant else []
    condition = ""
    if play and not play.is_practice and (reveal or not plan.protocol.blinded):
        condition = ", ".join(play.condition_labels)
    choice = None
    if tower and state.phase is Phase.CHOOSING:
        returns = critical_situations(tower.table, tower.setup.robot_type)[tower.situation]
        choice = SupervisorChoice(tower.proposed, returns)
    actions = [action for action in ConsoleAction if action is not ConsoleAction.STOP]
    return ConsoleView(
        title=plan.protocol.title,
        trial=replace(public_state(state), pause=state.pause),
        blocks=() if game.plane else game.human_actions,
        participants=tuple(
            ParticipantRow(
                person.id, person.status.value, len(list(person.plays())), person.earnings
            )
            for person in roster.participants.values()
        ),
        active=step is not None,
        step=page.title if step else "",
        progress=page.progress,
        prompt=_prompt(session),
        can_start=isinstance(step, Play) and not state.playing,
        condition=condition,
        choice=choice,
        notes=tuple(participant.notes if participant else roster.notes),
        reviews={name: _STANDINGS[one.approved if one else None] for name, one in reviews.items()},
        saved_reviews=reviews,
        seated=participant.id if participant else "",
        filed={"": tuple(roster.notes), **notes},
        rounds=game.steps,
        voiding=_void_warning(session),
        moments={action.value: state_token(session, action) for action in actions},
        tapped=session.bench.get("tapped", False),
        awaited=tower.chosen if tower and state.phase is Phase.CONFIRMING else "",
        gains=tuple(move.gain for move in tower.in_play.moves) if tower else (),
        can_cancel=participant is not None and participant.can_be_cancelled,
        hesitations=sum(during == play for during, _ in hesitations),
    )


def _prompt(session: BenchSession) -> str:
    state, participant = session.trial.state, session.participant
    if state.episode and state.playing:
        if state.episode.plane:
            return _PROMPTS_IN_PLANE[state.phase]
        if not state.episode.setup.tapped:
            return _PROMPTS[state.phase]
        if state.pause:
            return "Resume to go on with the tower."
        return _PROMPTS_WITHOUT_CAMERA[state.phase]
    if participant is None:
        return "Enrol the next participant."
    if participant.step is None:
        return (
            f"{participant.id} is being debriefed. "
            "Close the session before the next person sits down."
        )
    is_due = isinstance(participant.step, Play)
    if all(game.plane for game in session.study.roster.plan.games):
        return "Start the game." if is_due else "The participant is answering."
    restock = "Fill every supply."
    if state.episode and state.episode.rounds and not state.episode.plane:
        used = Counter(played.robot for played in state.episode.rounds)
        blocks = ", ".join(f"{count} {block}" for block, count in used.items())
        restock = f"Take the tower down and restock the robot's supply: {blocks}."
    return (
        f"{restock} Then start the tower." if is_due else f"The participant is answering. {restock}"
    )


def _void_warning(session: BenchSession) -> str:
    participant, index = session.participant, session.voidable
    if participant is None or index is None:
        return ""
    play = participant.agenda[index]
    assert isinstance(play, Play)
    title = f"{participant.id}: {game_title(session.study.roster.plan, participant, play)}"
    verb = "played" if session.study.roster.plan.table(play).game.plane else "built"
    consequence = f"Voiding discards it, and it is {verb} again."
    if session.trial.state.playing:
        return f"{title} is being {verb}. {consequence}"
    tower, *later = participant.results[index:]
    blocks = ", ".join(f"{move.human}, {move.robot}" for move in tower.moves)
    sentences = [f"{title} is complete ({blocks}; {points(tower.reward)}).", consequence]
    if answers := sum(len(result.answers) for result in later):
        sentences.append(f"Answers given since ({answers}) are discarded too, and asked for again.")
    if participant.status is Status.FINISHED:
        sentences.append("They will no longer count as finished, and they have seen the debrief.")
    return " ".join(sentences)
