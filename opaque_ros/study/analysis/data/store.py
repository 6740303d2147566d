"""A study's results in the one form that the analyses read."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from opaque_ros.study.analysis._judgements import Judgement, briefing_names, judgements_of, trusting
from opaque_ros.study.analysis._judgements import Trusting as Trusting
from opaque_ros.study.analysis._preferences import (
    guess_after,
    preference_after,
    preference_ends,
    rewordings,
)
from opaque_ros.study.analysis.data.questionnaires import Answers, Belief, Chosen, game_measures
from opaque_ros.study.analysis.data.reward_scale import reward_scale
from opaque_ros.study.analysis.data.sample import Sample, sample_of, standings
from opaque_ros.study.analysis.data.scoring import between_levels
from opaque_ros.study.analysis.report.sections.methods import study_methods
from opaque_ros.study.analysis.stats.cell_means import Measure
from opaque_ros.study.design.conditions import MeasuredCondition
from opaque_ros.study.design.plan import Plan, steps_alike
from opaque_ros.study.design.steps import Play
from opaque_ros.study.protocol.schema import Margins, StudyKind
from opaque_ros.study.store.participant import Participant, Status
from opaque_ros.study.store.privacy import pseudonymised
from opaque_ros.study.store.roster import Roster
from opaque_ros.trial.game_in_play import Move

_BUILT_IN = (
    "reward",
    "reward_scaled",
    "move_seconds",
    "correct_guess",
    "preference",
    "take_control",
    "judged_critical",
)
"""The names of measures that come from no question of the protocol's own."""


@dataclass(frozen=True)
class Observation:
    """One tower or drive. `scaled` is the reward on the 0-1 scale that all conditions share.

    A tower's `preference` is its pair's, recoded so that 7 favours the opaque robot. A drive's is
    its own rating.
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

    @property
    def correct_guess(self) -> float | None:
        """1 or 0, or None without both a guess and a type."""
        return float(self.guess == self.robot_type) if self.guess and self.robot_type else None


@dataclass(frozen=True)
class Fault:
    algorithm: str
    robot_type: str
    cause: str


@dataclass(frozen=True)
class Results:
    """Only complete participants are in `observations` and `trust`; `incomplete` says why each
    other one is not.

    Attributes:
        excluded: why the protocol's rules leave out each of some who are complete.
        warnings: what the reader should know of the data, such as a change during the study.
        takeovers_left_out: the towers of everyone who is left out in which a supervisor overruled
        the policy.
        measures: all that is analysed by the design alone, beside the analysis of a paper's `kind`
        of study.
        methods: paragraphs on how the study ran.
        hesitations: each time that the arm stood still in mid-move, with the game and the seconds.
    """

    kind: StudyKind | None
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
    excluded: dict[str, str] = field(default_factory=dict)
    sample: Sample | None = None
    methods: tuple[str, ...] = ()
    choices: tuple[Chosen, ...] = ()
    beliefs: tuple[Belief, ...] = ()
    conditions: tuple[MeasuredCondition, ...] = ()
    hesitations: tuple[tuple[Play, float], ...] = ()


def means(
    rows: Iterable[Observation], measure: Callable[[Observation], float | None]
) -> dict[str, float]:
    """Each participant's mean of `measure`, over the rows that have it."""
    values = defaultdict(list)
    for row in rows:
        if (value := measure(row)) is not None:
            values[row.participant].append(value)
    return {participant: fmean(own) for participant, own in values.items()}


def dataset_from_roster(roster: Roster) -> Results:
    roster = pseudonymised(roster)
    plan, everyone = roster.plan, roster.participants.values()
    standing = standings(roster)
    complete = [participant for participant in everyone if standing[participant.id].is_analysed]
    others = [participant for participant in everyone if not standing[participant.id].is_analysed]
    judgements = tuple(judgements_of(plan, complete))
    sample, answers = sample_of(roster, standing), Answers(plan, complete)
    faults = [
        (play, pause.cause.value) for participant in everyone for play, pause in participant.faults
    ]
    faults += [(play, "voided") for participant in everyone for play, _ in participant.voided]
    return Results(
        kind=plan.protocol.kind,
        title=plan.protocol.title,
        scale="0 and 1 are the lowest and the highest score that a task's rules allow",
        observations=observations(roster, complete),
        trust=tuple(trusting(judgements)),
        judgements=judgements,
        briefings=briefing_names(plan),
        incomplete={
            each.id: (
                f"{standing[each.id].status.value} after {len(each.done)} of {len(each.agenda)} "
                "steps"
            )
            for each in others
            if each.status is not Status.FINISHED
        },
        excluded={name: own.excluded for name, own in standing.items() if own.excluded},
        sample=sample,
        methods=study_methods(roster, sample, complete),
        measures=_own_measures(plan, complete, answers),
        choices=tuple(answers.chosen.values()),
        beliefs=tuple(answers.beliefs),
        faults=tuple(Fault(play.algorithm, play.robot_type, cause) for play, cause in faults),
        margins=plan.protocol.margins,
        simulated=roster.simulated,
        withdrawals=roster.withdrawals,
        chance=1 / max((len(plan.game(task).types) for task in plan.tables), default=2),
        warnings=(*roster.history(), *rewordings(complete), *_empty_groups(plan, complete)),
        conditions=plan.conditions,
        hesitations=tuple(
            (play, pause.seconds) for person in everyone for play, pause in person.hesitations
        ),
        takeovers_left_out=sum(
            any(move.takeover for move in done.moves)
            for each in others
            for _, _, done in each.plays()
        ),
    )


def observations(roster: Roster, participants: Iterable[Participant]) -> tuple[Observation, ...]:
    """Every finished tower or drive of these participants."""
    plan, rows = roster.plan, []
    scaled, is_papers = _scaler(plan), plan.protocol.kind is not StudyKind.CUSTOM
    ends = preference_ends(roster) if is_papers else ()
    alike = _remembering_steps_alike(plan)
    for participant in participants:
        for position, play, done in participant.plays():
            reward = done.reward
            rows.append(
                Observation(
                    participant.id,
                    play.number,
                    play.task,
                    play.algorithm,
                    play.robot_type,
                    reward,
                    scaled(play.variant, reward),
                    guess_after(participant, position)
                    if plan.protocol.kind is StudyKind.TOWERS
                    else "",
                    (
                        preference_after(
                            participant, position, ends, plan.protocol.kind is StudyKind.TOWERS
                        )
                        if is_papers
                        else None
                    ),
                    sum(move.takeover for move in done.moves),
                    alike(play, done.moves) if plan.protocol.kind is StudyKind.DRIVING else None,
                )
            )
    return tuple(rows)


def _own_measures(
    plan: Plan, participants: Sequence[Participant], answers: Answers
) -> tuple[Measure, ...]:
    """All that is analysed by the design alone. `answers` are those of the same participants."""
    of_games = (
        game_measures(plan, participants, _scaler(plan))
        if plan.protocol.kind is StudyKind.CUSTOM
        else []
    )
    return (*of_games, *answers.measures(_BUILT_IN))


def _remembering_steps_alike(plan: Plan) -> Callable[[Play, tuple[Move, ...]], int]:
    """Many drives have the same task, type and moves, and the count depends on nothing else."""
    counts: dict[tuple[str, str, tuple[Move, ...]], int] = {}

    def alike(play: Play, moves: tuple[Move, ...]) -> int:
        key = play.task, play.robot_type, moves
        if (count := counts.get(key)) is None:
            count = counts[key] = steps_alike(plan, play, moves)
        return count

    return alike


def _scaler(plan: Plan) -> Callable[[str, float], float]:
    """Puts a reward of one of the plan's games on the 0-1 scale."""
    scales = {variant: reward_scale(plan.game(variant)) for variant in plan.tables}

    def scaled(variant: str, reward: float) -> float:
        low, span = scales[variant]
        return (reward - low) / span

    return scaled


def _empty_groups(plan: Plan, participants: Iterable[Participant]) -> Iterator[str]:
    met = {level for each in participants for level in between_levels(each).items()}
    for factor in plan.design.between:
        if empty := [
            level for level in plan.design.factors[factor].levels if (factor, level) not in met
        ]:
            yield (
                f"Nobody who is analysed has {factor} {' or '.join(empty)}, so the tests are "
                "without that."
            )
