"""Refuse a hypothesis that the design cannot test, while nobody has yet enrolled."""

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import replace

from opaque_ros.errors import InputError, choose
from opaque_ros.study.design.measures import (
    BEFORE_ANY_GAME,
    WHEN_ASKED,
    MeasureSpec,
    measures_of,
)
from opaque_ros.study.design.plan import Plan
from opaque_ros.study.design.schedule import count_groups
from opaque_ros.study.protocol.hypotheses import Hypothesis
from opaque_ros.study.protocol.schema import Protocol, at_key
from opaque_ros.text import listed

_MAX_HYPOTHESES = 100

_Measures = Mapping[str, MeasureSpec]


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
        titles = {_measure(key, measures).name: text for key, text in protocol.titles.items()}
    return replace(protocol, hypotheses=hypotheses, titles=titles)


def _checked(hypothesis: Hypothesis, measures: _Measures, plan: Plan) -> Hypothesis:
    with at_key("measure"):
        measure = _measure(hypothesis.measure, measures)
    with at_key("interaction" if hypothesis.interaction else "compare"):
        compare = _compared_levels(hypothesis, measure, plan)
    with at_key("at"):
        at = {}
        for spelling, level in hypothesis.at.items():
            factor = _factor(spelling, measure, plan)
            at[factor] = choose(level, measure.factors[factor], f"level of {factor}")
        _check_distinct([*compare, *at])
    with at_key("covariates"):
        covariates = tuple(_covariate(name, measures) for name in hypothesis.covariates)
        _check_distinct(covariates)
    checked = replace(
        hypothesis,
        measure=measure.name,
        compare=compare,
        interaction=(),
        at=at,
        covariates=covariates,
    )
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
    _check_distinct(factors)
    if len(hypothesis.interaction) == 1:
        raise InputError(f"name at least two of {', '.join(measure.factors)}")
    compare = {}
    for spelling, factor in zip(spellings, factors, strict=True):
        possible = measure.factors[factor]
        given = hypothesis.compare.get(spelling, possible)
        compare[factor] = tuple(choose(level, possible, f"level of {factor}") for level in given)
        _check_distinct(compare[factor])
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


def _check_distinct(names: Iterable[str]) -> None:
    for first, second in itertools.combinations(names, 2):
        if first == second:
            raise InputError(f"{first!r} is named twice")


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
