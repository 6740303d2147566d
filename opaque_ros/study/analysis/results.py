"""A study's results in the one form that the analyses read."""

import functools
import itertools
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from opaque_ros.games import Game
from opaque_ros.study.analysis._long import Measure
from opaque_ros.study.conduct.driving import steps_alike
from opaque_ros.study.design.agenda import POLICIES
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.protocol import Asking, Kind, Margins
from opaque_ros.study.design.questions import Question
from opaque_ros.study.design.steps import Form, Play, Purpose
from opaque_ros.study.storage.participant import Participant, Status
from opaque_ros.study.storage.roster import Roster, status_of

_ANALYSED = (Purpose.GUESS, Purpose.PREFERENCE, Purpose.QUERY, Purpose.TEST)
_SCALE_ENDS_SUM = 1 + 7
"""A rating from the other end of its scale is this less the rating."""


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


class Judgement(NamedTuple):
    """What one participant said of one query state: whether it is `critical`, and then of each policy in it.

    `critical_to` has the place of each policy that holds the state critical.
    """

    participant: str
    exposure: str
    state: str
    caption: str
    critical_to: tuple[int, ...]
    critical: bool
    takes_control: tuple[bool, ...]


@dataclass(frozen=True)
class Fault:
    algorithm: str
    robot_type: str
    cause: str


@dataclass(frozen=True)
class Results:
    """Only complete participants are in `observations` and `trust`; `incomplete` says why each other one is not.

    `warnings` are doubts about the data, for the reader. `takeovers_left_out` counts the towers of incomplete
    participants in which a supervisor overruled the policy.
    """

    kind: Kind | None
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
    warnings: tuple[str, ...] = ()
    takeovers_left_out: int = 0
    measures: tuple[Measure, ...] = ()
    judgements: tuple[Judgement, ...] = ()
    briefings: tuple[str, ...] = ()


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
    others = [participant for participant in everyone if participant.status is not Status.FINISHED]
    now, judgements = time.time(), tuple(_judgements(plan, complete))
    faults = [(play, pause.cause.value) for participant in everyone for play, pause in participant.faults]
    faults += [(play, "voided") for participant in everyone for play, _ in participant.voided]
    return Results(
        kind=plan.protocol.kind,
        title=plan.protocol.title,
        scale="0 and 1 are the lowest and the highest score that a task's rules allow",
        observations=observations(roster, complete),
        trust=tuple(_trusting(judgements)),
        judgements=judgements,
        briefings=_briefing_names(plan),
        incomplete={
            each.id: f"{status_of(roster, each, now).value} after {len(each.done)} of {len(each.agenda)} steps"
            for each in others
        },
        faults=tuple(Fault(play.algorithm, play.robot_type, cause) for play, cause in faults),
        margins=plan.protocol.margins,
        simulated=roster.simulated,
        withdrawals=roster.withdrawals,
        chance=1 / max((len(plan.game(task).types) for task in plan.tables), default=2),
        warnings=tuple(_rewordings(complete)),
        takeovers_left_out=sum(
            any(move.takeover for move in done.moves) for each in others for _, _, done in each.plays()
        ),
    )


def observations(roster: Roster, participants: Iterable[Participant]) -> tuple[Observation, ...]:
    """Every finished tower or drive of these participants."""
    plan, rows = roster.plan, []
    ranges = {task: reward_range(plan.game(task)) for task in plan.tables}
    ends = _preference_ends(roster)
    alike = functools.cache(functools.partial(steps_alike, plan))
    for participant in participants:
        for position, play, done in participant.plays():
            low, high = ranges[play.task]
            rows.append(
                Observation(
                    participant.id,
                    play.number,
                    play.task,
                    play.algorithm,
                    play.robot_type,
                    done.reward,
                    (done.reward - low) / ((high - low) or 1),
                    _guess(participant, position),
                    _preference(participant, position, ends, paired=plan.protocol.kind is Kind.TOWERS),
                    sum(move.takeover for move in done.moves),
                    alike(play, done.moves) if plan.protocol.kind is Kind.DRIVING else None,
                )
            )
    return tuple(rows)


def reward_range(game: Game) -> tuple[float, float]:
    """The lowest and the highest total that any legal moves can earn, however they turn out."""
    turns = game.turns
    totals, ends = {turns.index[game.start]: (0.0, 0.0)}, []
    for step in range(game.steps + 1):
        arrivals: dict[int, list[float]] = defaultdict(list)
        for place, bounds in totals.items():
            turn = turns.at(place) if step < game.steps else None
            if turn is None:
                ends += [bound + float(turns.final_reward[place]) for bound in bounds]
                continue
            for branch in itertools.chain.from_iterable(turn.branches.values()):
                arrivals[branch.arrival] += [bound + branch.reward for bound in bounds]
        totals = {place: (min(sums), max(sums)) for place, sums in arrivals.items()}
    return min(ends), max(ends)


def _forms_from(participant: Participant, position: int, purpose: Purpose) -> Iterator[tuple[int, Question, str]]:
    """The position, the question and the answer of each such form that they have answered, from `position` on."""
    for place in range(position, len(participant.done)):
        step = participant.agenda[place]
        if isinstance(step, Form) and step.purpose is purpose:
            (question,) = step.questions
            yield place, question, participant.done[place].answers[question.id]


def _guess(participant: Participant, position: int) -> str:
    return next((answer for _, _, answer in _forms_from(participant, position, Purpose.GUESS)), "")


def _preference(participant: Participant, position: int, ends: tuple[str, ...], paired: bool) -> float | None:
    """The game's rating as if its scale ran between `ends`. A pair's is turned so that 7 favours the opaque robot."""
    for place, question, answer in _forms_from(participant, position, Purpose.PREFERENCE):
        rating = float(answer)
        if _is_reversed(question.scale or (), ends):
            rating = _SCALE_ENDS_SUM - rating
        second = next(step for step in reversed(participant.agenda[:place]) if isinstance(step, Play))
        return _SCALE_ENDS_SUM - rating if paired and second.algorithm != "opaque" else rating
    return None


def _preference_ends(roster: Roster) -> tuple[str, ...]:
    """The scale as it was first met. One that names the first and the second robot is read by its words."""
    met = (
        question for each in roster.participants.values() for _, question, _ in _forms_from(each, 0, Purpose.PREFERENCE)
    )
    ends = next((question.scale or () for question in met), ())
    return Asking.preference_scale if _is_reversed(ends, Asking.preference_scale) else ends


def _is_reversed(scale: tuple[str, ...], ends: tuple[str, ...]) -> bool:
    return scale != ends and [end.casefold() for end in reversed(scale)] == [end.casefold() for end in ends]


def _rewordings(participants: Iterable[Participant]) -> Iterator[str]:
    """A warning for each analysed question that was not put to everyone in the same words."""
    met: dict[Purpose, dict[tuple[str, tuple[str, str] | None], None]] = defaultdict(dict)
    for participant in participants:
        for step in participant.agenda:
            if isinstance(step, Form) and step.purpose in _ANALYSED:
                met[step.purpose][step.questions[0].text, step.questions[0].scale] = None
    for purpose, versions in met.items():
        if len(versions) > 1:
            listed = "; ".join(
                f"{text!r}" + (f" from {ends[0]!r} to {ends[1]!r}" if ends else "") for text, ends in versions
            )
            turned = " Where the ends were swapped, ratings were turned back." if purpose is Purpose.PREFERENCE else ""
            yield f"The {purpose.value} question changed during the study: {listed}.{turned}"


def _briefing_names(plan: Plan) -> tuple[str, ...]:
    """Each by its file and its title, or by its whole path where those are alike."""
    files = plan.protocol.briefings
    names = tuple(f"{Path(file).stem} ({each.title})" for file, each in zip(files, plan.briefings, strict=False))
    return names if len(set(names)) == len(names) else tuple(f"{place}: {file}" for place, file in enumerate(files, 1))


def _judgements(plan: Plan, participants: Iterable[Participant]) -> Iterator[Judgement]:
    critical_to = defaultdict[str, tuple[int, ...]](tuple)
    for place, briefing in enumerate(plan.briefings):
        for key in {exhibit.key for exhibit in briefing.critical}:
            critical_to[key] += (place,)
    for participant in participants if plan.briefings else ():
        forms = {
            step.policy: (step, done.answers)
            for step, done in zip(participant.agenda, participant.done, strict=True)
            if isinstance(step, Form) and step.purpose in (Purpose.QUERY, Purpose.TEST)
        }
        (query, _), (test, _) = forms[""], forms[POLICIES[0]]
        for state in query.questions:
            # Yes is the first choice of such a question.
            critical, *taken = (forms[policy][1][state.id] == state.choices[0] for policy in ("", *POLICIES))
            about = state.id, state.caption, critical_to[state.id]
            yield Judgement(participant.id, test.exposure, *about, critical, tuple(taken))


def _trusting(judgements: Iterable[Judgement]) -> Iterator[Trusting]:
    taken = defaultdict(list)
    for each in judgements:
        if each.critical_to:
            taken[each.participant, each.exposure].append(each.takes_control)
    for who, own in taken.items():
        for policy, answers in zip(POLICIES, zip(*own, strict=True), strict=True):
            yield Trusting(*who, policy, fmean(answers))
