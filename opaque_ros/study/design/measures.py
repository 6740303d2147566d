"""What a study measures, and in which conditions. Both follow from its plan, before any data."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from opaque_ros.study.design.agenda import agenda
from opaque_ros.study.design.factorial import Design
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.schedule import first_seats
from opaque_ros.study.design.steps import Form, Levels, Play
from opaque_ros.study.protocol.factors import POLICY, ROBOT_TYPE, Order, Purpose, When
from opaque_ros.study.protocol.markup import describe_anchors, plain_text
from opaque_ros.study.protocol.names import as_title, claim_name, natural_sort
from opaque_ros.study.protocol.questions import (
    DEFAULT_POINTS,
    ProbeKind,
    Question,
    RatingScale,
    ScoreMethod,
)
from opaque_ros.study.protocol.schema import Margins

# Factors that come from when a question is asked. The space keeps them apart from a protocol's.
WHEN_ASKED = "when asked"
ORDER_IN_PAIR = "order in pair"
MOVE_NUMBER = "move number"
STATE_CLASS = "state"
"""In a study of briefings: "critical" if either policy holds a state critical, else "ordinary"."""

PAIR_PREFERENCE = "preference_for_opaque"
MEASURED_FORMS = (Purpose.DEMOGRAPHICS, *When, Purpose.CLOSING)
"""The forms whose questions are the protocol's own, in the order in which they can come."""
BEFORE_ANY_GAME = (Purpose.DEMOGRAPHICS.value, When.START.value)

_RESERVED_NAMES = (
    "reward reward_scaled move_seconds correct_guess preference take_control judged_critical"
)
"""A question with one of these ids gets a number after it, whether or not the study has both."""


@dataclass(frozen=True)
class MeasureSpec:
    """A dependent variable.

    Attributes:
        name: Its name in hypotheses and in the export.
        title: What a report calls it.
        values: Whether each value is any number, a point of a rating scale, or 0 or 1.
        margin: The largest difference that counts as equivalent where no hypothesis gives one.
        neutral: The value that shows neither knowledge nor preference.
        source: The question or the scale that it comes from, unless it is built in.
        conditions: Every combination of levels in which it is taken.
        factors: The levels of each factor that varies over those.
    """

    name: str
    title: str
    description: str = ""
    values: Literal["number", "rating", "binary"] = "number"
    bounds: tuple[float, float] | None = None
    margin: float | None = None
    neutral: float | None = None
    source: str = ""
    conditions: tuple[Levels, ...] = ()
    factors: dict[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def times(self) -> list[str]:
        """The levels of `WHEN_ASKED` at which it is taken. A built-in measure has none."""
        times = {dict(levels).get(WHEN_ASKED) for levels in self.conditions}
        return [when.value for when in MEASURED_FORMS if when.value in times]


def built_in_measures(margins: Margins, chance: float) -> dict[str, MeasureSpec]:
    """The measures that no form defines. `chance` is that of guessing the robot's type."""
    share = functools.partial(MeasureSpec, values="binary", bounds=(0, 1))
    rating = functools.partial(
        MeasureSpec, values="rating", bounds=(1, 7), margin=margins.preference
    )
    scaled = "The reward from 0, the lowest score that a game's rules allow, to 1, the highest."
    guess = "The share of guesses that named the robot's true type."
    pair = "A pair's rating, from 1 for the transparent robot to 7 for the opaque."
    alike = "The steps at which both policies act alike, given a game's human moves and type."
    control = "The share of the {} query states in which the participant would take control."
    ordinary = control.format("ordinary")
    judged = (
        "The share of the query states that a participant called critical, before meeting "
        "either policy. An effect of the exposure is a difference that the groups began with."
    )
    specs = (
        MeasureSpec("reward", "Reward", "A game's points."),
        MeasureSpec("reward_scaled", "Scaled reward", scaled, bounds=(0, 1), margin=margins.reward),
        share("correct_guess", "Accuracy of guesses", guess, neutral=chance),
        rating(PAIR_PREFERENCE, "Preference for the opaque robot", pair, neutral=4),
        rating("preference", "Preference", "A drive's rating, from 1 to 7."),
        MeasureSpec("steps_alike", "Number of matching steps", alike),
        MeasureSpec("move_seconds", "Time per move", "The median seconds of a game's human moves."),
        share("take_control", "Rate of taking control", control.format("critical")),
        share("take_control_ordinary", "Rate of taking control in ordinary states", ordinary),
        share("judged_critical", "Share of states judged critical", judged),
    )
    return {spec.name: spec for spec in specs}


def measures_of(plan: Plan) -> dict[str, MeasureSpec]:
    """Every measure of a study by name: those that are built in, then questions, then scales."""
    design, titles = plan.design, plan.protocol.titles
    seat_of_group = first_seats(design)
    agendas = [agenda(plan, seat) for seat in seat_of_group.values()]
    chance = 1 / max((len(game.types) for game in plan.games), default=1)

    built_in = built_in_measures(plan.protocol.margins, chance)
    specs = [
        replace(built_in[name], conditions=tuple(conditions))
        for name, conditions in _built_in_conditions(plan, agendas, seat_of_group).items()
    ]
    taken = {*_RESERVED_NAMES.split(), *(spec.name for spec in specs)}
    for spec in _form_measures(plan, agendas, chance):
        name = claim_name(spec.name, taken)
        # A name such as trust1 tells a reader less than the question's wording does.
        is_cryptic = spec.title and any(map(str.isdigit, name))
        specs.append(replace(spec, name=name, title=spec.title if is_cryptic else as_title(name)))
    titled = (replace(spec, title=titles.get(spec.name, spec.title)) for spec in specs)
    return {spec.name: replace(spec, factors=_varying_factors(spec, design)) for spec in titled}


def analysed_measures(plan: Plan) -> dict[str, MeasureSpec]:
    """`measures_of` without the demographics that no hypothesis names."""
    hypotheses = plan.design.hypotheses.values()
    named = {name for stated in hypotheses for name in (stated.measure, *stated.covariates)}
    return {
        name: spec
        for name, spec in measures_of(plan).items()
        if name in named or spec.times != [Purpose.DEMOGRAPHICS.value]
    }


def form_levels(form: Form, games: Sequence[Play], design: Design) -> Levels:
    """The levels at which a form about these games is answered, with those of its timing."""
    levels = (*form.levels, (WHEN_ASKED, form.purpose.value))
    if form.after_move:
        return (*levels, (MOVE_NUMBER, str(form.after_move)))
    if form.purpose is When.AFTER_PAIR:
        (paired,) = design.ordered(Order.PAIRED)
        order = " then ".join(dict(play.levels).get(paired, "") for play in games)
        return (*levels, (ORDER_IN_PAIR, order))
    return levels


def true_type(form: Form, games: Iterable[Play]) -> str:
    """The type of the robots that a form is about. It is empty unless they have just one."""
    types = {play.robot_type for play in games}
    return types.pop() if len(types) == 1 else dict(form.levels).get(ROBOT_TYPE, "")


def _built_in_conditions(
    plan: Plan, agendas: Sequence[Sequence[Form | Play]], groups: Iterable[Levels]
) -> dict[str, Iterable[Levels]]:
    if plan.briefings:
        policies = plan.design.levels(POLICY)
        tests = [(*group, (POLICY, policy)) for group in groups for policy in policies]
        classes = [((STATE_CLASS, name),) for name in ("critical", "ordinary")]
        queries = [group + state_class for group in groups for state_class in classes]
        return {"take_control": tests, "take_control_ordinary": tests, "judged_critical": queries}
    plays = [step for steps in agendas for step in steps if isinstance(step, Play)]
    games = dict.fromkeys(play.levels for play in plays if not play.is_practice)
    conditions: dict[str, Iterable[Levels]] = {"reward": games, "reward_scaled": games}
    for purpose, form in plan.design.forms:
        if purpose is Purpose.GUESS:
            conditions["correct_guess"] = games
        elif purpose is Purpose.PREFERENCE and form.when is When.AFTER_PAIR:
            pairs = (tuple(pair for pair in levels if pair[0] != POLICY) for levels in games)
            conditions[PAIR_PREFERENCE] = dict.fromkeys(pairs)
        elif purpose is Purpose.PREFERENCE:
            conditions["preference"] = games
    if "steps_alike" in plan.design.layout.columns:
        conditions["steps_alike"] = games
    return conditions | {"move_seconds": games}


def _form_measures(
    plan: Plan, agendas: Sequence[Sequence[Form | Play]], chance: float
) -> Iterator[MeasureSpec]:
    """A scale that is asked under different sets of factors is a measure for each set."""
    conditions: dict[str, dict[frozenset[str], dict[Levels, None]]]
    conditions = defaultdict(lambda: defaultdict(dict))
    for steps in agendas:
        plays = {step.number: step for step in steps if isinstance(step, Play)}
        forms = (
            form for step in steps for form in (step.probes if isinstance(step, Play) else [step])
        )
        for form in (form for form in forms if form.purpose in MEASURED_FORMS):
            games = [plays[number] for number in form.about if number in plays]
            levels = form_levels(form, games, plan.design)
            for item in form.questions:
                if (item.part_of or item.is_scored) and (true_type(form, games) or not item.probe):
                    conditions[item.part_of or item.id][frozenset(dict(levels))][levels] = None

    protocol = plan.protocol
    specs = [
        *(_question_measure(item, protocol.margins, chance) for _, item in protocol.questions()),
        *(_scale_measure(name, scale, protocol.margins) for name, scale in protocol.scales.items()),
    ]
    # Demographics choose their names last, as they are measures only where a hypothesis says so.
    demographics = {question.id for question in protocol.demographics}
    for spec in sorted(specs, key=lambda spec: spec.name in demographics):
        for taken_in in map(tuple, conditions[spec.name].values()):
            suffix = f"_{dict(taken_in[0])[WHEN_ASKED]}" if len(conditions[spec.name]) > 1 else ""
            yield replace(spec, name=spec.name + suffix, source=spec.name, conditions=taken_in)


def _question_measure(question: Question, margins: Margins, chance: float) -> MeasureSpec:
    wording = f"“{plain_text(question.text)}”"
    spec = MeasureSpec(question.id, wording, bounds=question.bounds or (0, 1))
    reversal = ", turned round" if question.reversed else ""
    if question.probe:
        spec = replace(spec, values="binary") if question.probe is ProbeKind.GUESS else spec
        description = f"The chance given to the robot's true type, in answer to {wording}"
        return replace(spec, description=description, neutral=chance)
    if question.choices:
        description = f"The share of “{question.choices[0]}”, in answer to {wording}"
        return replace(spec, description=description, values="binary")
    if question.scale:
        description = f"{wording}, {describe_anchors(question)}{reversal}."
        return _with_margin(replace(spec, description=description, values="rating"), margins)
    return replace(spec, description=f"The answer to {wording}{reversal}")


def _scale_measure(name: str, scale: RatingScale, margins: Margins) -> MeasureSpec:
    items, (low, high) = scale.scored_items, scale.numbers or (1, scale.points)
    count = len(items) if scale.score is ScoreMethod.SUM else 1
    description = f"The {scale.score.value} of the scale's {len(items)} items. {scale.source}"
    spec = MeasureSpec(name, "", description.strip(), bounds=(count * low, count * high))
    return _with_margin(spec, margins)


def _with_margin(rating: MeasureSpec, margins: Margins) -> MeasureSpec:
    """The protocol's margin is for ratings from 1 to 7, and is in proportion for any others."""
    assert rating.bounds
    low, high = rating.bounds
    return replace(rating, margin=margins.preference * (high - low) / (DEFAULT_POINTS - 1))


def _varying_factors(spec: MeasureSpec, design: Design) -> dict[str, tuple[str, ...]]:
    met = defaultdict(set)
    for levels in spec.conditions:
        for factor, level in levels:
            met[factor].add(level)
    orders = {name: factor.levels for name, factor in design.factors.items()}
    orders = dict.fromkeys(design.layout.factors, ()) or orders
    orders[WHEN_ASKED] = tuple(spec.times)
    factors = {}
    for name in (*orders, *met):
        if len(met.get(name, ())) > 1:
            order = orders.get(name) or natural_sort(met[name])
            factors[name] = tuple(level for level in order if level in met[name])
    return factors
