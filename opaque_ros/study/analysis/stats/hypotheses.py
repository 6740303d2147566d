"""Tests stated hypotheses, each as a contrast or an effect in the ANOVA's model of cell means."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd
from scipy import special

from opaque_ros.study.analysis.data.measure import PARTICIPANT, Measure
from opaque_ros.study.analysis.stats.anova import AnovaModel, NotEstimable, fit_model
from opaque_ros.study.analysis.stats.elementary import (
    ALPHA,
    FloatArray,
    Interval,
    confidence_interval,
    is_significant,
    noncentrality_interval,
)
from opaque_ros.study.analysis.stats.factorial import cell_means, holm
from opaque_ros.study.design.measures import BEFORE_ANY_GAME, WHEN_ASKED
from opaque_ros.study.protocol.hypotheses import Expectation, Hypothesis

_NONCENTRALITY_REACH = 8
"""How many times its estimate, and a little more, an F's noncentrality may be."""


@dataclass(frozen=True)
class HypothesisTest:
    """A t test, or an F test of more than two levels. The field names are keys of the JSON output.

    Attributes:
        n: the number of participants in the test.
        estimate: the first level minus the second, or the mean minus the value that it is tested
            against. For an F test it is partial η².
        interval: the estimate's two-sided interval, at the level `confidence`.
        t: of the two one-sided tests of equivalence, that of the weaker.
        df: for an F test those of the effect and its error, corrected by Greenhouse-Geisser.
        p: one-sided, unless the hypothesis expects just a difference.
        d: the estimate in standard deviations of the participants' scores.
        reason: why there is no test.
    """

    n: int
    estimate: float | None = None
    interval: Interval | None = None
    confidence: float = 1 - ALPHA
    t: float | None = None
    F: float | None = None
    df: int | tuple[float, float] | None = None
    p: float | None = None
    d: float | None = None
    reason: str = ""


class HypothesisResult(NamedTuple):
    """A test within its family, with the observed `means` that it compares, and the data's `sd`."""

    test: HypothesisTest
    p_holm: float | None = None
    supported: bool = False
    means: Sequence[tuple[dict[str, str], float]] = ()
    sd: float = 0.0


def evaluate_hypotheses(
    hypotheses: Mapping[str, Hypothesis], measures: Mapping[str, Measure]
) -> dict[str, HypothesisResult]:
    """Test a family of hypotheses. One that the data cannot test still counts towards its size."""
    results = []
    for hypothesis in hypotheses.values():
        try:
            results.append(_evaluate(hypothesis, measures))
        except NotEstimable as error:
            results.append(HypothesisResult(HypothesisTest(0, reason=str(error))))
    corrected = holm([result.test.p for result in results])
    return {
        name: result._replace(p_holm=p, supported=is_significant(p))
        for name, result, p in zip(hypotheses, results, corrected, strict=True)
    }


def _evaluate(hypothesis: Hypothesis, measures: Mapping[str, Measure]) -> HypothesisResult:
    for name in (hypothesis.measure, *hypothesis.covariates):
        if name not in measures:
            raise NotEstimable(f"there are no values of {name}")
    measure = measures[hypothesis.measure].where(hypothesis.levels).by(*hypothesis.compare)
    earlier = {
        name: measures[name].where({WHEN_ASKED: BEFORE_ANY_GAME}) for name in hypothesis.covariates
    }
    pretests = pd.DataFrame(
        {name: earlier[name].means_by(PARTICIPANT) for name in earlier}
    ).dropna()
    if hypothesis.covariates:
        measure = measure.where({PARTICIPANT: list(pretests.index)})
    for factor, levels in hypothesis.levels.items():
        if absent := set(levels).difference(measure.levels_of(factor)):
            raise NotEstimable(f"there are no values for {factor} {min(absent)}")
    cells = cell_means(measure)
    covariates = pretests.loc[cells.participants].to_numpy() if hypothesis.covariates else None
    test = hypothesis_test(hypothesis, cells.means, cells.between, covariates)
    samples = ((levels, cells.sample(levels)) for levels in cells.combinations(*hypothesis.compare))
    means = [(levels, float(sample.mean())) for levels, sample in samples if len(sample)]
    return HypothesisResult(test, means=means, sd=float(cells.means.std()))


def hypothesis_test(
    hypothesis: Hypothesis,
    means: FloatArray,
    between: Mapping[str, Sequence[str]],
    covariates: FloatArray | None = None,
) -> HypothesisTest:
    """Test a hypothesis on each participant's means of the values that it includes.

    Args:
        means: an axis of participants, then one for each within factor of `hypothesis.compare`.
            Factors and levels are in the hypothesis's order.
        between: for each of its between factors, every participant's level.
        covariates: a row for each participant.
    """
    within = {name: levels for name, levels in hypothesis.compare.items() if name not in between}
    try:
        for factor, levels in between.items():
            if absent := set(hypothesis.compare[factor]).difference(levels):
                raise NotEstimable(f"nobody has {factor} {min(absent)}")
        model = fit_model(means, within, between, covariates)
    except NotEstimable as error:
        return HypothesisTest(len(means), reason=str(error))
    return _f_test(hypothesis, model) if hypothesis.is_omnibus else _t_test(hypothesis, model)


def _t_test(hypothesis: Hypothesis, model: AnovaModel) -> HypothesisTest:
    estimate, sd, effective_n, df = model.contrast(hypothesis.compare)
    estimate -= hypothesis.against or 0
    count = len(model.residuals)
    if sd is None:
        reason = "no variance to test" if df else "there are too few participants"
        return HypothesisTest(count, estimate, df=df, reason=reason)

    standard_error = sd / effective_n**0.5
    t, confidence = estimate / standard_error, 1 - ALPHA
    match hypothesis.expect:
        case Expectation.GREATER:
            p = special.stdtr(df, -t)
        case Expectation.LESS:
            p = special.stdtr(df, t)
        case Expectation.DIFFERENT:
            p = 2 * special.stdtr(df, -abs(t))
        case Expectation.EQUIVALENT:
            # The weaker test is that against the nearer bound. Both are significant exactly when
            # the 90% interval lies within the bounds.
            assert hypothesis.margin
            side = 1 if estimate >= 0 else -1
            t, confidence = (estimate - side * hypothesis.margin) / standard_error, 1 - 2 * ALPHA
            p = special.stdtr(df, side * t)
    interval = confidence_interval(estimate, standard_error, df, confidence)
    cohens_d = estimate / sd
    return HypothesisTest(count, estimate, interval, confidence, t=t, df=df, p=float(p), d=cohens_d)


def _f_test(hypothesis: Hypothesis, model: AnovaModel) -> HypothesisTest:
    effect, count = model.effect(tuple(hypothesis.compare)), len(model.residuals)
    if effect.F is None or effect.epsilon is None:
        return HypothesisTest(count, reason=effect.reason)
    effect_df, error_df = (df * effect.epsilon for df in effect.df)

    f_ratio = effect.F
    low, high = noncentrality_interval(
        lambda noncentrality: special.ncfdtr(effect_df, error_df, noncentrality, f_ratio),
        estimate=f_ratio * effect_df,
        lowest=0,
        highest=_NONCENTRALITY_REACH * (f_ratio * effect_df + _NONCENTRALITY_REACH),
    )
    interval = low / (low + error_df), high / (high + error_df)
    size, df = effect.partial_eta_squared, (effect_df, error_df)
    return HypothesisTest(count, size, interval, F=f_ratio, df=df, p=effect.p_corrected)
