"""What the operator's console shows of a bench session."""

from collections import Counter
from dataclasses import dataclass, field, replace

from opaque_ros.critical import critical_situations
from opaque_ros.study.design.steps import Play
from opaque_ros.study.design.tables import games_of
from opaque_ros.study.pages.page import game_title
from opaque_ros.study.session.bench import BenchSession
from opaque_ros.study.session.commands import ConsoleAction, state_token
from opaque_ros.study.store.events import PolicyReviewed
from opaque_ros.study.store.participant import Participant, Status
from opaque_ros.text import points
from opaque_ros.trial.public import PublicState, public_state
from opaque_ros.trial.state import Episode, Phase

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
    game = tower.game if tower else games_of(plan.tables)[0]
    if play and not state.playing:
        game = plan.table(play).game
    reviews = {name: roster.review_of(table) for name, table in plan.policy_tables.items()}
    notes = {person.id: tuple(person.notes) for person in roster.participants.values()}
    hesitations = participant.hesitations if participant else []
    condition = ""
    if play and not play.is_practice and (reveal or not plan.protocol.blinded):
        condition = ", ".join(play.condition_labels)
    actions = [action for action in ConsoleAction if action is not ConsoleAction.STOP]
    return ConsoleView(
        title=plan.protocol.title,
        trial=replace(public_state(state), pause=state.pause),
        blocks=() if game.plane else game.human_actions,
        participants=tuple(map(_participant_row, roster.participants.values())),
        active=step is not None,
        step=page.title if step else "",
        progress=page.progress,
        prompt=_prompt(session),
        can_start=isinstance(step, Play) and not state.playing,
        condition=condition,
        choice=_supervisor_choice(tower) if tower and state.phase is Phase.CHOOSING else None,
        notes=tuple(participant.notes if participant else roster.notes),
        reviews={name: _review_status(review) for name, review in reviews.items()},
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


def _participant_row(participant: Participant) -> ParticipantRow:
    towers = len(list(participant.plays()))
    earned = f"{sum(participant.payment()):.2f} {participant.terms.pay.currency}"
    return ParticipantRow(participant.id, participant.status.value, towers, earned)


def _review_status(review: PolicyReviewed | None) -> str:
    if review is None:
        return "not reviewed"
    return "approved" if review.approved else "declined"


def _supervisor_choice(tower: Episode) -> SupervisorChoice:
    returns = critical_situations(tower.table, tower.setup.robot_type)[tower.situation]
    return SupervisorChoice(tower.proposed, returns)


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
    if not _has_towers(session):
        is_due = isinstance(participant.step, Play)
        return "Start the game." if is_due else "The participant is answering."
    restock = _restock_prompt(state.episode)
    if isinstance(participant.step, Play):
        return f"{restock} Then start the tower."
    return f"The participant is answering. {restock}"


def _has_towers(session: BenchSession) -> bool:
    return not all(game.plane for game in games_of(session.study.roster.plan.tables))


def _restock_prompt(last_tower: Episode | None) -> str:
    if last_tower is None or last_tower.plane or not last_tower.rounds:
        return "Fill every supply."
    used = Counter(played.robot for played in last_tower.rounds)
    blocks = ", ".join(f"{count} {block}" for block, count in used.items())
    return f"Take the tower down and restock the robot's supply: {blocks}."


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
