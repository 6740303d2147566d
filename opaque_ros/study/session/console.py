"""What the operator's console shows of a session."""

from collections import Counter
from dataclasses import dataclass, field, replace

from opaque_ros.critical import critical_situations
from opaque_ros.study.design.plan import fingerprint
from opaque_ros.study.design.steps import Play, other_levels
from opaque_ros.study.pages.page import game_title
from opaque_ros.study.session.bench import BenchSession
from opaque_ros.study.session.commands import ConsoleAction, state_token
from opaque_ros.study.store import events
from opaque_ros.study.store.participant import Participant, Status
from opaque_ros.text import points
from opaque_ros.trial.public import PublicState, public_state
from opaque_ros.trial.state import Phase, Tower

_WAITING = {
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
_WITHOUT_CAMERA = {
    Phase.PERSON: "Press the block that the participant stacks.",
    Phase.ASKING: "The participant is answering a question.",
    Phase.CONFIRMING: "Confirm the robot's block once it is on the tower.",
}


@dataclass(frozen=True)
class ParticipantRow:
    id: str
    status: str
    towers: int
    pay: str


@dataclass(frozen=True)
class SupervisorChoice:
    """A flagged state: the policy's block, and the team's return from here for each block that the
    type can lift.
    """

    proposed: str
    returns: dict[str, float]


@dataclass(frozen=True)
class ConsoleView:
    """`condition` is empty unless it was asked for. `reviews` gives each algorithm's standing.

    `seated` is whose session is open, and `notes` are theirs or else the study's; `filed` has
    everyone's, and the study's under "". `voiding` says what a void would discard. `moments` has
    each action's `Command.meant_for`. `tapped`: there is no camera, and the operator enters every
    block. `awaited` is the robot's block while it is due on the tower, and `gains` has each
    finished round's. `hesitations` counts the arm's in this tower.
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
    saved_reviews: dict[str, events.PolicyReviewed | None] = field(default_factory=dict)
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
    roster, participant, state = session.study.roster, session.participant, session.trial.state
    plan, page = roster.plan, session.page()
    step, play = (participant.step, participant.play) if participant else (None, None)
    game = state.tower.game if state.tower else plan.game(next(iter(plan.tables)))
    reviews = {
        name: roster.reviews.get(fingerprint(table)) for name, table in plan.policy_tables.items()
    }
    return ConsoleView(
        title=plan.protocol.title,
        trial=replace(public_state(state), pause=state.pause),
        blocks=game.human_actions,
        participants=tuple(map(_seated, roster.participants.values())),
        active=step is not None,
        step=page.title if step else "",
        progress=page.progress,
        prompt=_prompt(session),
        can_start=isinstance(step, Play) and not state.playing,
        condition=(
            _condition(play)
            if play and play.number and (reveal or not plan.protocol.blinded)
            else ""
        ),
        choice=_choice(state.tower) if state.tower and state.phase is Phase.CHOOSING else None,
        notes=tuple(participant.notes if participant else roster.notes),
        reviews={
            name: (
                "not reviewed" if review is None else "approved" if review.approved else "declined"
            )
            for name, review in reviews.items()
        },
        saved_reviews=reviews,
        seated=participant.id if participant else "",
        filed={
            "": tuple(roster.notes),
            **{name: tuple(each.notes) for name, each in roster.participants.items()},
        },
        rounds=game.steps,
        voiding=_voiding(session),
        moments={
            action.value: state_token(session, action)
            for action in ConsoleAction
            if action is not ConsoleAction.STOP
        },
        tapped=session.bench.get("tapped", False),
        awaited=state.tower.chosen if state.tower and state.phase is Phase.CONFIRMING else "",
        gains=tuple(move.gain for move in state.tower.in_play.moves) if state.tower else (),
        can_cancel=participant is not None and participant.can_be_cancelled,
        hesitations=(
            sum(during == play for during, _ in participant.hesitations) if participant else 0
        ),
    )


def _condition(play: Play) -> str:
    return ", ".join([play.algorithm, play.robot_type, *other_levels(play)])


def _seated(participant: Participant) -> ParticipantRow:
    earned = f"{sum(participant.payment()):.2f} {participant.terms.pay.currency}"
    return ParticipantRow(
        participant.id, participant.status.value, len(list(participant.plays())), earned
    )


def _prompt(session: BenchSession) -> str:
    state, step = session.trial.state, session.participant.step if session.participant else None
    if state.tower and state.playing:
        if state.tower.setup.tapped and state.pause:
            return "Resume to go on with the tower."
        return (_WAITING | _WITHOUT_CAMERA if state.tower.setup.tapped else _WAITING)[state.phase]
    if session.participant and step is None:
        return (
            f"{session.participant.id} is being debriefed. Close the session before the next person"
            " sits down."
        )
    if step is None:
        return "Enrol the next participant."
    used = Counter(played.robot for played in state.tower.rounds) if state.tower else Counter()
    listed = ", ".join(f"{count} {block}" for block, count in used.items())
    restock = (
        f"Take the tower down and restock the robot's supply: {listed}."
        if used
        else "Fill every supply."
    )
    return (
        f"{restock} Then start the tower."
        if isinstance(step, Play)
        else f"The participant is answering. {restock}"
    )


def _voiding(session: BenchSession) -> str:
    participant, position = session.participant, session.voidable
    if participant is None or position is None:
        return ""
    play = participant.agenda[position]
    assert isinstance(play, Play)
    title = f"{participant.id}: {game_title(session.study.roster.plan, participant, play)}"
    if session.trial.state.playing:
        return f"{title} is being built. Voiding discards it, and it is built again."
    built, *later = participant.done[position:]
    blocks = ", ".join(block for move in built.moves for block in (move.human, move.robot))
    answers = sum(len(done.answers) for done in later)
    sentences = [
        f"{title} is complete ({blocks}; {points(built.reward)}). Voiding discards it, and it is "
        "built again."
    ]
    if answers:
        sentences.append(f"Answers given since ({answers}) are discarded too, and asked for again.")
    if participant.status is Status.FINISHED:
        sentences.append("They will no longer count as finished, and they have seen the debrief.")
    return " ".join(sentences)


def _choice(tower: Tower) -> SupervisorChoice:
    return SupervisorChoice(
        tower.proposed, critical_situations(tower.table, tower.setup.robot_type)[tower.situation]
    )
