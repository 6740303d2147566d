"""The report's opening: each stated hypothesis, its test, and whether the data support it."""

from collections.abc import Mapping

from opaque_ros.io.records import to_plain
from opaque_ros.study.analysis.data.dataset import Dataset
from opaque_ros.study.analysis.report import apa
from opaque_ros.study.analysis.report.builder import Report
from opaque_ros.study.analysis.stats.elementary import ALPHA, is_significant
from opaque_ros.study.analysis.stats.hypotheses import HypothesisResult, evaluate_hypotheses
from opaque_ros.study.design.measures import MeasureSpec
from opaque_ros.study.protocol.factors import POLICY
from opaque_ros.study.protocol.hypotheses import Expectation, Hypothesis
from opaque_ros.study.protocol.names import as_title, in_sentence, in_words
from opaque_ros.text import counted

_PREDICATES = {
    Expectation.GREATER: ("is above {value:g}", "is higher {first} than {second}"),
    Expectation.LESS: ("is below {value:g}", "is lower {first} than {second}"),
    Expectation.DIFFERENT: ("differs from {value:g}", "is not the same {first} as {second}"),
    Expectation.EQUIVALENT: (
        "is within {margin} of {value:g}",
        "is the same {first} as {second}, to within {margin}",
    ),
}
"""What is expected of one mean, and of two."""
_MAX_MEANS_IN_TEXT = 6
_CAPTION = (
    "The confirmatory tests. Intervals are two-sided and uncorrected: 90% for equivalence, "
    "where t is that of the weaker test, and otherwise 95%. An F test's estimate is partial η²."
)


def report_hypotheses(report: Report, dataset: Dataset) -> None:
    results = evaluate_hypotheses(dataset.hypotheses, dataset.measures)
    report.record(hypotheses={})
    if not (results or dataset.sample):
        return
    report.heading("Hypotheses")
    if not results:
        report.finding("The protocol states no hypothesis, so every test is exploratory.")
        return
    origin = "The protocol's hypotheses could not change once anyone had enrolled."
    if not dataset.sample:
        origin = "These are the paper's hypotheses, as a table does not say what was planned."
    report.paragraph(f"{origin} {decision_rule(len(results))}")
    rows = []
    for name, (test, p_holm, supported, _, sd) in results.items():
        decimals = apa.decimals_for(sd)
        estimate = apa.number(test.estimate, decimals), *apa.number_pair(test.interval, decimals)
        df = apa.format_df(test.df) if isinstance(test.df, tuple) else test.df or ""
        statistic = apa.number(test.F if test.t is None else test.t), df
        p_values = apa.p_value(test.p), apa.p_value(p_holm)
        expected = as_title(name), dataset.hypotheses[name].expect.value
        verdict = "untested" if test.reason else "yes" if supported else "no"
        rows.append((*expected, test.n, *estimate, *statistic, *p_values, verdict))
    header = ("Hypothesis", "Expected", "n", "Estimate", "Low", "High", "t or F", "df", "p")
    report.table((*header, "Holm p", "Supported"), rows, "tests", _CAPTION)

    for name, result in results.items():
        hypothesis = dataset.hypotheses[name]
        prediction = describe_prediction(hypothesis, dataset.specs, dataset.policy_titles)
        verdict = f"{as_title(name)}: {'supported' if result.supported else 'not supported'}."
        if result.test.reason:
            verdict = f"{as_title(name)}: untested ({result.test.reason})."
        quoted = f"“{hypothesis.text.strip()}” " if hypothesis.text else ""
        evidence = _describe_evidence(hypothesis, result, dataset.policy_titles)
        sentence = f"{quoted}The prediction was that {prediction}. {evidence}".strip()
        report.summary.append(f"{verdict} {sentence}")
        report.paper_paragraph("results", sentence, lead=verdict)
        numbers = {
            "measure": hypothesis.measure,
            "expect": hypothesis.expect,
            "margin": hypothesis.margin,
            **to_plain(result.test),
            "p_holm": result.p_holm,
            "supported": result.supported,
            "means": [{"levels": levels, "mean": mean} for levels, mean in result.means],
            "sentence": report.summary[-1],
        }
        report.record(hypotheses={name: numbers})


def decision_rule(family_size: int) -> str:
    family = f"after Holm's correction over all {family_size}"
    rule = f"p < {apa.bounded(ALPHA)} {family if family_size > 1 else 'in its test'}"
    return f"A hypothesis counts as supported if {rule}."


def describe_prediction(
    hypothesis: Hypothesis, specs: Mapping[str, MeasureSpec], policy_titles: Mapping[str, str]
) -> str:
    """Such as "reward is higher with policy opaque than with policy transparent, at length 3"."""

    def level_name(factor: str, level: str) -> str:
        return f"{in_words(factor)} {_level_title(factor, level, policy_titles)}"

    subject = in_sentence(specs[hypothesis.measure].title)
    of_one_mean, of_two_means = _PREDICATES[hypothesis.expect]
    margin, factors = f"{hypothesis.margin or 0:g}", list(hypothesis.compare.items())
    if not factors:
        prediction = f"{subject} " + of_one_mean.format(value=hypothesis.against, margin=margin)
    elif hypothesis.is_omnibus:
        first, *others = (f"{in_words(name)} ({', '.join(levels)})" for name, levels in factors)
        prediction = f"{subject} depends on {first}"
        if others:
            prediction = f"the effect of {first} on {subject} depends on {apa.series(others)}"
    else:
        *inner, (last, levels) = factors
        for factor, pair in inner:
            difference = " minus ".join(level_name(factor, level) for level in pair)
            subject = f"the difference in {subject} ({difference})"
        first, second = (f"with {level_name(last, level)}" for level in levels)
        prediction = f"{subject} {of_two_means.format(first=first, second=second, margin=margin)}"
    if hypothesis.at:
        prediction += f", for {apa.series([level_name(*pair) for pair in hypothesis.at.items()])}"
    if hypothesis.covariates:
        titles = [in_sentence(specs[name].title) for name in hypothesis.covariates]
        prediction += f", adjusting for {apa.series(titles)} as measured before any game"
    return prediction


def name_of_test(hypothesis: Hypothesis) -> str:
    if hypothesis.is_omnibus:
        return "F test"
    if hypothesis.expect is Expectation.EQUIVALENT:
        return "two one-sided t tests"
    return f"{'two' if hypothesis.expect is Expectation.DIFFERENT else 'one'}-sided t test"


def _level_title(factor: str, level: str, policy_titles: Mapping[str, str]) -> str:
    return policy_titles.get(level, level) if factor == POLICY else level


def _describe_evidence(
    hypothesis: Hypothesis, result: HypothesisResult, policy_titles: Mapping[str, str]
) -> str:
    test, sentences = result.test, []
    decimals = apa.decimals_for(result.sd)
    means = []
    for levels, mean in result.means:
        cell = ", ".join(_level_title(*pair, policy_titles) for pair in levels.items())
        means.append(f"{apa.number(mean, decimals)} ({cell})".removesuffix(" ()"))
    if 0 < len(means) <= _MAX_MEANS_IN_TEXT:
        kind = "unadjusted mean" if hypothesis.covariates else "mean"
        subject = f"the {kind} was" if len(means) == 1 else f"the {kind}s were"
        sentences.append(f"Among {counted(test.n, 'participant')}, {subject} {apa.series(means)}.")
    if test.reason or test.estimate is None:
        return " ".join(sentences)

    if isinstance(test.df, tuple):
        low, high = (apa.bounded(bound) for bound in test.interval or ())
        estimate = f"Partial η² was {apa.bounded(test.estimate)}"
        statistic = f"F({apa.format_df(test.df)}) = {apa.number(test.F)}"
    else:
        low, high = apa.number_pair(test.interval, decimals)
        difference = "difference of differences" if len(hypothesis.compare) > 1 else "difference"
        estimate = f"The {difference} was {apa.number(test.estimate, decimals)}"
        statistic = f"t({test.df}) = {apa.number(test.t)}"
    effect_size = "" if test.d is None else f", d = {apa.number(test.d)}"
    sentences.append(
        f"{estimate}, {test.confidence:.0%} CI [{low}, {high}]{effect_size}; "
        f"{name_of_test(hypothesis)}, {statistic}, {apa.format_p(test.p)}, "
        f"Holm-corrected {apa.format_p(result.p_holm)}."
    )
    wrong_side = {Expectation.GREATER: test.estimate < 0, Expectation.LESS: test.estimate > 0}
    if wrong_side.get(hypothesis.expect):
        sentences.append("The estimate lies in the opposite direction.")
    elif is_significant(test.p) and not result.supported:
        sentences.append("It is significant only before the correction.")
    return " ".join(sentences)
