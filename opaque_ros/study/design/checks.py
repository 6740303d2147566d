"""Find the mistakes that show only once a protocol's parts and games are put together."""

import difflib
import itertools
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from opaque_ros.critical import Briefing
from opaque_ros.errors import InputError, choose
from opaque_ros.games import ContinuousGame, Game
from opaque_ros.games.builtin.grid import GridGame
from opaque_ros.games.drawing.listed import drawn_labels
from opaque_ros.study.design.factorial import Design
from opaque_ros.study.design.measures import BEFORE_ANY_GAME, WHEN_ASKED, MeasureSpec, measures_of
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.policies import practice_road
from opaque_ros.study.design.schedule import count_groups
from opaque_ros.study.protocol.factors import GAME_FACTORS, TASK, FormSpec, Order, When
from opaque_ros.study.protocol.hypotheses import Hypothesis
from opaque_ros.study.protocol.names import at_key, check_distinct, respelt
from opaque_ros.study.protocol.questions import DEFAULT_POINTS, ProbeKind, Question
from opaque_ros.study.protocol.schema import Protocol
from opaque_ros.study.protocol.words import placeholders_in
from opaque_ros.text import listed

_MAX_GAMES = 2000
_MAX_GROUPS = 120
_MAX_SUGGESTED_STATES = 500
_MIN_TYPO_SIMILARITY = 0.8
"""A word in braces that is this similar to a factor's name is taken for a misspelling of it."""
_SHOWN_BEFORE_ENROLMENT = ("title", "texts.consent", "texts.declined")
_EXPORT_COLUMNS = (
    "participant",
    "status",
    "seat",
    "algorithm",
    "reward",
    "round",
    "question",
    "answer",
    "simulated",
    "form",
)
"""A factor or a scale gets a column beside these, so it cannot have one of their names."""
_MAX_HYPOTHESES = 100

_Measures = Mapping[str, MeasureSpec]


def check_design(protocol: Protocol, design: Design, games: Sequence[Game]) -> None:
    """Raise `InputError`, naming the key, for the first mistake that is found."""
    _check_size(design)
    _check_all_is_used(protocol, design)
    _check_names_are_distinct(protocol)
    for key, question in protocol.questions():
        with at_key(key):
            _check_question(question, games)
    for index, spec in enumerate(protocol.forms):
        with at_key(f"forms[{index}]"):
            _check_form(spec, design, games)
    for key, text in protocol.participant_texts():
        with at_key(key):
            for name in placeholders_in(text):
                _check_placeholder(name, _fillable_factors(key, protocol, design), protocol, design)


def with_checked_names(
    protocol: Protocol, games: Sequence[Game], briefings: Sequence[Briefing]
) -> Protocol:
    """The protocol with the keys of `names` spelt as its games spell them.

    Raises:
        InputError: For a key that names nothing that a participant could see.
    """
    if not protocol.names:
        return protocol
    games = [*games, practice_road(1).game]
    known: list[str] = []
    for game in games:
        known += [*game.human_actions, *game.robot_actions, *game.types]
        if isinstance(game, GridGame):
            known += game.axes
        if isinstance(game, ContinuousGame):
            known += [*game.box, *game.goals]
    known += [*protocol.tasks, *protocol.policies]
    known += [task.scene for task in protocol.tasks.values()]
    for briefing in briefings:
        for state in (*briefing.critical, *briefing.random, *briefing.rollout):
            known += [state.action, state.caption]
    for game in games:
        if not isinstance(game, GridGame | ContinuousGame):
            states = [game.state_in_words(state) for state in game.tabulated.states]
            known += [state for state in states if state in protocol.names]
            known += states[:_MAX_SUGGESTED_STATES]
            known += drawn_labels(game)
    choices = dict.fromkeys(filter(None, known))
    names = respelt(protocol.names, lambda key: choose(key, choices, "key of names"))
    return replace(protocol, names=names)


def _check_size(design: Design) -> None:
    games = design.repeats * math.prod(len(design.levels(name)) for name in design.within)
    for name in design.ordered(Order.PAIRED):
        games *= 2 * (len(design.levels(name)) - 1)  # Each level meets each other in both orders.
    if games > _MAX_GAMES:
        raise InputError(
            f"factors: each participant would play {games:,} games, and the limit is {_MAX_GAMES:,}"
        )
    groups = count_groups(design)
    if groups > _MAX_GROUPS:
        raise InputError(
            f"factors: there would be {groups:,} groups, and the limit is {_MAX_GROUPS}"
        )


def _check_all_is_used(protocol: Protocol, design: Design) -> None:
    """A definition that reaches no participant is nearly always a slip, and would show too late."""
    used_factors: set[str] = set(GAME_FACTORS)
    used_scales: set[str] = set()
    for _, text in protocol.participant_texts():
        used_factors.update(placeholders_in(text))
    for _, spec in design.forms:
        used_factors.update(spec.only)
        used_scales.update(spec.scales)
    for name in protocol.factors:
        if name not in used_factors:
            raise InputError(
                f"factors.{name}: it changes nothing; write {{{name}}} where its text should stand"
            )
    for name in protocol.scales:
        if name not in used_scales:
            raise InputError(f"scales.{name}: no form asks it; list it under a form's `scales`")
    has_attention_check = any(question.expect for _, question in protocol.questions())
    if protocol.exclude.failed_checks and not has_attention_check:
        raise InputError(
            "exclude.failed_checks: there is no attention check; give a question its `expect`"
        )


def _check_names_are_distinct(protocol: Protocol) -> None:
    """The export and the report know a factor, a scale and a question by its name alone."""
    clashes = dict.fromkeys((*_EXPORT_COLUMNS, *GAME_FACTORS), "the export has a column")
    for key, question in protocol.questions():
        clashes[question.id.lower()] = f"{key} is a question"
    text_factors = [name for name in protocol.factors if name not in GAME_FACTORS]
    for key, names in (("factors", text_factors), ("scales", protocol.scales)):
        for name in names:
            if clash := clashes.get(name.lower()):
                raise InputError(f"{key}.{name}: {clash} of that name; choose another")
            clashes[name.lower()] = f"{key} has one"


def _check_question(question: Question, games: Sequence[Game]) -> None:
    if not question.id.strip():
        raise InputError("id: give the question a name")
    has_scale_keys = question.points != DEFAULT_POINTS or question.numbers or question.labels
    if has_scale_keys and not question.scale:
        raise InputError("points, numbers and labels belong to a `scale`, which gives its two ends")
    if question.labels and len(question.labels) != question.points:
        raise InputError(
            f"labels: expected one for each of the {question.points} points, "
            f"found {len(question.labels)}"
        )
    if question.reversed and not (question.scale or question.between):
        raise InputError("only a scale or a number can be reversed")
    if question.between and question.between[0] > question.between[1]:
        raise InputError("between: give the lower bound first")
    if question.part_of:
        raise InputError("part_of: list the question among that scale's items instead")
    if question.expect and (question.correct or question.probe):
        raise InputError("an attention check has `expect`, and neither correct nor probe")
    if question.expect and question.between:
        with at_key("expect"):
            question.read(question.expect)
    if question.probe and question.choices:
        raise InputError(
            "a probe's choices are the game's types; to show other words for them, use `names`"
        )
    if question.probe and not games:
        raise InputError("probe: this study has no games, and so no robot types")
    type_counts = {len(game.types) for game in games}
    if question.probe is ProbeKind.SLIDER and type_counts != {2}:
        raise InputError(
            f"probe: a slider runs between two types, and there are {max(type_counts)}; "
            "use shares or guess"
        )


def _check_form(spec: FormSpec, design: Design, games: Sequence[Game]) -> None:
    has_one_task = TASK in design.constant_at(spec.when)
    types_are_known = has_one_task or len({game.types for game in games}) == 1
    if any(question.probe for question in spec.questions) and not types_are_known:
        raise InputError(
            f"a probe at {spec.when.value} is about no one task, and the tasks' types differ"
        )
    if spec.when is not When.BETWEEN_MOVES:
        return
    if any(question.correct for question in spec.questions):
        raise InputError(
            "a wrong answer cannot end the study in mid-game; "
            "make it an attention check, with `expect`"
        )
    longest = max(game.steps for game in games)
    for move in spec.after_moves or (1,):
        if not 1 <= move < longest:
            raise InputError(
                f"after_moves: move {move} has no move after it, as the longest game has "
                f"{longest}; they count from 1, and after the last comes `when: after_game`"
            )


def _fillable_factors(key: str, protocol: Protocol, design: Design) -> list[str]:
    """The factors that have a single level wherever the text under `key` is shown."""
    is_answer_label = key.endswith("]")
    if key in _SHOWN_BEFORE_ENROLMENT or key.startswith("factors.") or is_answer_label:
        return []
    section, name = re.split(r"[.\[\]]", key)[:2]
    if section == "forms":
        times = [protocol.forms[int(name)].when]
    elif section == "scales":
        times = [spec.when for _, spec in design.forms if name in spec.scales]
    else:
        times = [{"tasks": When.BEFORE_GAME, "asking": When.AFTER_PAIR}.get(section, When.START)]
    return [
        name
        for name in design.all_factors
        if all(name in design.constant_at(when) for when in times)
    ]


def _check_placeholder(name: str, fillable: list[str], protocol: Protocol, design: Design) -> None:
    if name in fillable:
        return
    if name in design.all_factors:
        offered = ", ".join(f"{{{factor}}}" for factor in fillable) or "none"
        raise InputError(f"{{{name}}} has no one level here; the factors that have are {offered}")
    similar = difflib.get_close_matches(name.lower(), protocol.factors, 1, _MIN_TYPO_SIMILARITY)
    if similar:
        raise InputError(f"unknown factor {{{name}}} (did you mean {{{similar[0]}}}?)")


# Hypotheses that the design cannot test are refused while nobody has yet enrolled.


def with_checked_hypotheses(plan: Plan) -> Protocol:
    """The protocol with its hypotheses written out, and every name spelt as the design spells it.

    Raises:
        InputError: Naming the key and the choices.
    """
    protocol, stated = plan.protocol, plan.design.hypotheses
    if len(stated) > _MAX_HYPOTHESES:
        raise InputError(f"hypotheses: found {len(stated):,}, and the limit is {_MAX_HYPOTHESES}")
    if protocol.sample and protocol.sample.size < (groups := count_groups(plan.design)):
        raise InputError(f"sample.size: {protocol.sample.size} cannot fill {groups} groups")
    measures = measures_of(plan) if stated or protocol.titles else {}
    hypotheses = {}
    for name, hypothesis in stated.items():
        with at_key(f"hypotheses.{name}"):
            hypotheses[name] = _checked(hypothesis, measures, plan)
    with at_key("titles"):
        titles = respelt(protocol.titles, lambda key: _measure(key, measures).name)
    return replace(protocol, hypotheses=hypotheses, titles=titles)


def _checked(hypothesis: Hypothesis, measures: _Measures, plan: Plan) -> Hypothesis:
    with at_key("measure"):
        measure = _measure(hypothesis.measure, measures)
    with at_key("interaction" if hypothesis.interaction else "compare"):
        compare = _compared_levels(hypothesis, measure, plan)
    with at_key("at"):
        at = respelt(hypothesis.at, lambda key: _factor(key, measure, plan))
        at = {name: choose(at[name], measure.factors[name], f"level of {name}") for name in at}
        check_distinct([*compare, *at])
    with at_key("covariates"):
        covariates = tuple(_covariate(name, measures) for name in hypothesis.covariates)
        check_distinct(covariates)
    written_out = replace(hypothesis, compare=compare, interaction=())
    checked = replace(written_out, measure=measure.name, at=at, covariates=covariates)
    _check_times(checked, measure)
    _check_is_measured(checked, measure)
    _check_range(checked, measure)
    return checked


def _measure(name: str, measures: _Measures) -> MeasureSpec:
    """A question is also known by its id, where a built-in name gave its measure a number."""
    from_source = [spec for spec in measures.values() if spec.source == name]
    if name not in measures and len(from_source) == 1:
        return from_source[0]
    return measures[choose(name, measures, "measure")]


def _factor(spelling: str, measure: MeasureSpec, plan: Plan) -> str:
    known = {name.replace(" ", "_"): name for name in measure.factors}
    if not known or (spelling in plan.design.all_factors and spelling not in known):
        choices = f"choose from {', '.join(known)}" if known else "it can only be `against` a value"
        raise InputError(
            f"{measure.name} is not measured separately at several levels of {spelling}; {choices}"
        )
    return known[choose(spelling.replace(" ", "_"), known, f"factor of {measure.name}")]


def _compared_levels(
    hypothesis: Hypothesis, measure: MeasureSpec, plan: Plan
) -> dict[str, tuple[str, ...]]:
    spellings = hypothesis.interaction or tuple(hypothesis.compare)
    factors = [_factor(spelling, measure, plan) for spelling in spellings]
    check_distinct(factors)
    if len(hypothesis.interaction) == 1:
        raise InputError(f"name at least two of {', '.join(measure.factors)}")
    compare = {}
    for spelling, factor in zip(spellings, factors, strict=True):
        possible = measure.factors[factor]
        given = hypothesis.compare.get(spelling, possible)
        compare[factor] = tuple(choose(level, possible, f"level of {factor}") for level in given)
        check_distinct(compare[factor])
        if len(given) < 2:
            raise InputError(f"{factor}: name at least two of {', '.join(possible)}")
    return compare


def _covariate(name: str, measures: _Measures) -> str:
    """What is measured later may be an effect of the conditions, so adjusting for it misleads."""
    pretests = {
        key: spec for key, spec in measures.items() if set(spec.times) & set(BEFORE_ANY_GAME)
    }
    rule = "a covariate is a number from `demographics`, or from a form with `when: start`"
    if not pretests:
        raise InputError(f"{rule}, and there is none")
    with at_key(rule):
        return _measure(name, pretests).name


def _check_times(hypothesis: Hypothesis, measure: MeasureSpec) -> None:
    """A pre-test must neither be averaged into the outcome, nor be adjusted for itself."""
    remedy = f"; give `at: {{when_asked: {measure.times[-1]}}}`" if len(measure.times) > 1 else ""
    times = hypothesis.levels.get(WHEN_ASKED, measure.times)
    if measure.name in hypothesis.covariates and set(times) & set(BEFORE_ANY_GAME):
        raise InputError(f"covariates: the pre-test of {measure.name} is in the outcome{remedy}")
    if remedy and WHEN_ASKED not in hypothesis.levels:
        raise InputError(
            f"measure: {measure.name} is asked at {listed(measure.times)}, which must not be "
            f"averaged{remedy}, or compare when_asked"
        )


def _check_is_measured(hypothesis: Hypothesis, measure: MeasureSpec) -> None:
    """A form's `only`, or games that differ in their types or lengths, can leave a cell empty."""
    factors = hypothesis.levels
    measured = {tuple(dict(levels)[name] for name in factors) for levels in measure.conditions}
    for cell in itertools.product(*factors.values()):
        if cell not in measured:
            choices = "; ".join(", ".join(levels) for levels in sorted(measured))
            raise InputError(
                f"{measure.name} is never measured at {', '.join(factors)} = {', '.join(cell)}; "
                f"choose among {choices}"
            )


def _check_range(hypothesis: Hypothesis, measure: MeasureSpec) -> None:
    if measure.bounds is None:
        return
    low, high = measure.bounds
    scale = f"{measure.name} runs from {low:g} to {high:g}"
    if hypothesis.against is not None and not low <= hypothesis.against <= high:
        raise InputError(f"against: {scale}, found {hypothesis.against:g}")
    if hypothesis.margin and hypothesis.margin >= high - low:
        raise InputError(f"margin: {scale}, so {hypothesis.margin:g} rules out nothing")
