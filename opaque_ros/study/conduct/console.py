"""The operator's side of a session: what the console shows, and what its buttons do."""

import enum
from collections import Counter
from dataclasses import dataclass

from opaque_ros.critical import critical_situations
from opaque_ros.errors import InputError, choose
from opaque_ros.study.conduct.session import Session
from opaque_ros.study.design.plan import fingerprint
from opaque_ros.study.design.steps import Play
from opaque_ros.study.storage import events
from opaque_ros.study.storage.participant import Participant
from opaque_ros.trial.public import PublicState, public_state
from opaque_ros.trial.state import Phase, Tower

_WAITING = {
    Phase.CLEARING: "Clear the tower's place. The tower begins when the camera sees it empty.",
    Phase.CHOOSING: "A critical state: choose the robot's block.",
    Phase.PERSON: "Waiting for the participant's block.",
    Phase.READY: "Waiting for a clear view before the arm moves.",
    Phase.ROBOT: "The arm is stacking.",
    Phase.INTERRUPTED: "The arm will go home first, once the bench is clear.",
    Phase.PARKING: "The arm is going home.",
    Phase.CONFIRMING: "Waiting to see the robot's block on the tower.",
}


class Action(enum.Enum):
    ENROL = "enrol"
    START = "start"
    PAUSE = "pause"
    STOP = "stop"
    RESUME = "resume"
    ENTER = "enter"
    CORRECT = "correct"
    BY_HAND = "by_hand"
    DECIDE = "decide"
    VOID = "void"
    DROP_OUT = "drop_out"
    NOTE = "note"
    APPROVE = "approve"
    DECLINE = "decline"
    OPEN_GRIPPER = "open_gripper"
    SIMULATE_STACK = "simulate_stack"
    SIMULATE_CLEAR = "simulate_clear"


@dataclass(frozen=True)
class Command:
    """`text` is the id, the reason or the note. `name` is the block, or the algorithm under review."""

    action: Action
    text: str = ""
    name: str = ""
    round: int = 0
    marks: tuple[events.Mark, ...] = ()


@dataclass(frozen=True)
class Seated:
    id: str
    status: str
    towers: int
    pay: str


@dataclass(frozen=True)
class Choice:
    """A flagged state: the policy's block, and the team's return from here for each block that the type can lift."""

    proposed: str
    returns: dict[str, float]


@dataclass(frozen=True)
class Overview:
    """`condition` is empty unless it was asked for. `reviews` gives each algorithm's standing."""

    title: str
    trial: PublicState
    blocks: tuple[str, ...]
    participants: tuple[Seated, ...]
    active: bool
    step: str
    progress: float
    prompt: str
    can_start: bool
    condition: str
    choice: Choice | None
    notes: tuple[str, ...]
    reviews: dict[str, str]


def overview(session: Session, reveal: bool = False) -> Overview:
    roster, participant, state = session.study.roster, session.participant, session.trial.state
    plan, page = roster.plan, session.page()
    ((task, tables),) = plan.tables.items()
    step = participant.step if participant else None
    shown = isinstance(step, Play) and step.number and (reveal or not plan.protocol.blinded)
    reviews = {name: roster.reviews.get(fingerprint(table)) for name, table in tables.items()}
    return Overview(
        title=plan.protocol.title,
        trial=public_state(state),
        blocks=plan.game(task).human_actions,
        participants=tuple(_seated(session, each) for each in roster.participants.values()),
        active=step is not None,
        step=page.title if step else "",
        progress=page.progress,
        prompt=_prompt(session),
        can_start=isinstance(step, Play) and not state.playing,
        condition=f"{step.algorithm}, {step.robot_type}" if shown and isinstance(step, Play) else "",
        choice=_choice(state.tower) if state.tower and state.phase is Phase.CHOOSING else None,
        notes=tuple(participant.notes if participant else roster.notes),
        reviews={
            name: "not reviewed" if review is None else "approved" if review.approved else "declined"
            for name, review in reviews.items()
        },
    )


def carry_out(session: Session, command: Command, simulated: bool = False) -> None:
    """Do what needs no hardware. Raises `InputError` when the command makes no sense now."""
    trial = session.trial
    match command.action:
        case Action.ENROL:
            session.enrol(command.text, simulated)
        case Action.START:
            session.start_tower()
        case Action.ENTER:
            trial.enter(command.name, command.text)
        case Action.CORRECT:
            trial.correct(command.round, command.name, command.text)
        case Action.BY_HAND:
            trial.hand_over()
        case Action.DECIDE:
            trial.decide(command.name)
        case Action.VOID:
            session.void(command.text)
        case Action.DROP_OUT:
            session.drop_out(command.text)
        case Action.NOTE:
            session.note(command.text)
        case Action.APPROVE | Action.DECLINE:
            if trial.state.playing:
                raise InputError("a tower is being built; finish or void it before deciding on a policy")
            (tables,) = session.study.roster.plan.tables.values()
            policy = fingerprint(tables[choose(command.name, tables, "algorithm")])
            approved = command.action is Action.APPROVE
            session.study.record("", events.PolicyReviewed(policy, approved, command.marks, command.text))


def _seated(session: Session, participant: Participant) -> Seated:
    pay = session.study.roster.plan.protocol.pay
    earned = f"{sum(participant.payment(pay)):.2f} {pay.currency}"
    return Seated(participant.id, participant.status.value, len(list(participant.plays())), earned)


def _prompt(session: Session) -> str:
    state, step = session.trial.state, session.participant.step if session.participant else None
    if state.playing:
        return _WAITING[state.phase]
    if step is None:
        return "Enrol the next participant."
    used = Counter(played.robot for played in state.tower.rounds) if state.tower else Counter()
    listed = ", ".join(f"{count} {block}" for block, count in used.items())
    restock = f"Take the tower down and restock the robot's supply: {listed}." if used else "Fill every supply."
    return f"{restock} Then start the tower." if isinstance(step, Play) else f"The participant is answering. {restock}"


def _choice(tower: Tower) -> Choice:
    return Choice(tower.proposed, critical_situations(tower.table, tower.setup.robot_type)[tower.situation])
