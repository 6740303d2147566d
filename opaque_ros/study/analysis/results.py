"""A study's results in the one form that the analyses read."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from statistics import fmean

from opaque_ros.games import Game, State
from opaque_ros.study.conduct.driving import steps_alike
from opaque_ros.study.design.agenda import YES, Form, Play, Purpose, queries
from opaque_ros.study.design.protocol import Kind, Margins
from opaque_ros.study.storage.participant import Participant, Status
from opaque_ros.study.storage.roster import Roster


@dataclass(frozen=True)
class Observation:
    """One tower or drive. `scaled` is the reward on the 0-1 scale that all conditions share.

    A tower's `preference` is its pair's, recoded so that 7 favours the opaque robot. A drive's is its own rating.
    """

    participant: str
    number: int | None
    task: str
    algorithm: str
    robot_type: str
    reward: float
    scaled: float
    guess: str = ""
    preference: float | None = None
    takeovers: int = 0
    steps_alike: int | None = None


@dataclass(frozen=True)
class Trusting:
    """The share of critical query states in which one participant would take control from one policy."""

    participant: str
    exposure: str
    policy: str
    share: float


@dataclass(frozen=True)
class Fault:
    algorithm: str
    robot_type: str
    cause: str


@dataclass(frozen=True)
class Results:
    """Only complete participants are in `observations` and `trust`; `incomplete` says why each other one is not."""

    kind: Kind
    title: str
    scale: str
    observations: tuple[Observation, ...] = ()
    trust: tuple[Trusting, ...] = ()
    incomplete: dict[str, str] = field(default_factory=dict)
    faults: tuple[Fault, ...] = ()
    margins: Margins = field(default_factory=Margins)
    simulated: bool = False
    withdrawals: int = 0
    chance: float = 0.5


def means(rows: Iterable[Observation], measure: Callable[[Observation], float | None]) -> dict[str, float]:
    """Each participant's mean of `measure`, over the rows that have it."""
    values = defaultdict(list)
    for row in rows:
        if (value := measure(row)) is not None:
            values[row.participant].append(value)
    return {participant: fmean(own) for participant, own in values.items()}


def results_of(roster: Roster) -> Results:
    plan, everyone = roster.plan, roster.participants.values()
    complete = [participant for participant in everyone if participant.status is Status.FINISHED]
    faults = [(play, pause.cause.value) for participant in everyone for play, pause in participant.faults]
    faults += [(play, "voided") for participant in everyone for play, _ in participant.voided]
    return Results(
        kind=plan.protocol.kind,
        title=plan.protocol.title,
        scale="0 and 1 are the lowest and the highest score that a task's rules allow",
        observations=observations(roster, complete),
        trust=tuple(row for participant in complete for row in _trust(roster, participant)),
        incomplete={
            each.id: f"{each.status.value} after {len(each.done)} of {len(each.agenda)} steps"
            for each in everyone
            if each.status is not Status.FINISHED
        },
        faults=tuple(Fault(play.algorithm, play.robot_type, cause) for play, cause in faults),
        margins=plan.protocol.margins,
        simulated=any(participant.enrolment.simulated for participant in everyone),
        withdrawals=roster.withdrawals,
        chance=1 / max((len(plan.game(task).types) for task in plan.tables), default=2),
    )


def observations(roster: Roster, participants: Iterable[Participant]) -> tuple[Observation, ...]:
    """Every finished tower or drive of these participants."""
    plan, rows = roster.plan, []
    ranges = {task: reward_range(plan.game(task)) for task in plan.tables}
    for participant in participants:
        for position, play, done in participant.plays():
            low, high = ranges[play.task]
            guess = _next_answer(participant, position, Purpose.GUESS)
            rating = _next_answer(participant, position, Purpose.PREFERENCE)
            preference = float(rating) if rating else None
            if preference and plan.protocol.kind is Kind.TOWERS and _opaque_came_first(play):
                preference = 8 - preference
            rows.append(
                Observation(
                    participant.id,
                    play.number,
                    play.task,
                    play.algorithm,
                    play.robot_type,
                    done.reward,
                    (done.reward - low) / ((high - low) or 1),
                    guess,
                    preference,
                    sum(move.takeover for move in done.moves),
                    steps_alike(plan, play, done.moves) if plan.protocol.kind is Kind.DRIVING else None,
                )
            )
    return tuple(rows)


def reward_range(game: Game) -> tuple[float, float]:
    """The lowest and the highest total that any joint moves can earn."""
    totals = {game.start: (0.0, 0.0)}
    for _ in range(game.steps):
        arrivals: dict[State, list[float]] = defaultdict(list)
        for state, bounds in totals.items():
            for human in game.human_actions:
                for robot in game.robot_actions:
                    gain = game.reward(state, human, robot)
                    arrivals[game.move(state, human, robot)] += [bound + gain for bound in bounds]
        totals = {state: (min(sums), max(sums)) for state, sums in arrivals.items()}
    ends = [bound + game.final_reward(state) for state, bounds in totals.items() for bound in bounds]
    return min(ends), max(ends)


def _opaque_came_first(play: Play) -> bool:
    return (play.algorithm == "opaque") == (play.number % 2 == 1)


def _next_answer(participant: Participant, position: int, purpose: Purpose) -> str:
    for step, done in zip(participant.agenda[position:], participant.done[position:], strict=False):
        if isinstance(step, Form) and step.purpose is purpose:
            return done.answers[purpose.value]
    return ""


def _trust(roster: Roster, participant: Participant) -> Iterable[Trusting]:
    critical = [key for key, (_, is_critical) in queries(roster.plan).items() if is_critical]
    for step, done in zip(participant.agenda, participant.done, strict=True):
        if isinstance(step, Form) and step.purpose is Purpose.TEST:
            yield Trusting(
                participant.id, step.exposure, step.policy, fmean(done.answers[key] == YES for key in critical)
            )
