"""A measure's exploratory results: its ANOVA, in sentences, a figure and tables, and t tests."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from opaque_ros.io.records import to_plain
from opaque_ros.study.analysis.data.measure import GAME, PARTICIPANT, Measure
from opaque_ros.study.analysis.report import apa
from opaque_ros.study.analysis.report.builder import Report
from opaque_ros.study.analysis.report.plots import choose_layout, plot_cell_means
from opaque_ros.study.analysis.stats.anova import NotEstimable
from opaque_ros.study.analysis.stats.elementary import (
    TTest,
    describe,
    is_significant,
    one_sample_t_test,
)
from opaque_ros.study.analysis.stats.factorial import (
    CellMeans,
    FactorialAnalysis,
    PairwiseComparison,
    cell_means,
    focal_factor,
    pairwise_comparisons,
)
from opaque_ros.study.protocol.factors import POLICY, TASK
from opaque_ros.study.protocol.names import as_title, capitalise, in_sentence, in_words
from opaque_ros.study.protocol.reading import Layout

_MAX_LEVELS_IN_TEXT = 4
"""The means and comparisons of a factor with more levels are only in the tables."""
_MAX_NULL_INTERACTIONS_IN_TEXT = 2
"""More interactions than this that are not significant share one sentence."""
_MAX_PARTICIPANTS_NAMED = 10
_CELLS_CAPTION = (
    "Each cell's participants, mean and standard deviation, and the mean's 95% confidence interval."
)
_ANOVA_CAPTION = (
    "ANOVA with Type III sums of squares (SS), Greenhouse-Geisser's ε, and partial and "
    "generalized η²."
)
_COMPARISONS_CAPTION = (
    "Comparisons of marginal means, with uncorrected 95% confidence intervals for the difference "
    "and Cohen's d. Holm's correction is over a factor's pairs and, where they are taken at "
    "another factor's levels, over those."
)
_HALF = "half of the games"


def report_anova(report: Report, analysis: FactorialAnalysis, layout: Layout) -> list[str]:
    """Add a measure's results under the current heading, and return their sentences."""
    measure, cells = analysis.measure, analysis.cells
    _record(report, analysis, layout)
    sentences = _results_sentences(analysis)
    report.paper_paragraph("results", " ".join(sentences))
    if cells is None:
        return sentences

    if cells.left_out:
        names = apa.name_some(cells.left_out, _MAX_PARTICIPANTS_NAMED)
        report.paragraph(f"Left out of this measure: {names}.")
    if analysis.effects:
        roles, title = choose_layout(cells, focal_factor(measure)), measure.spec.title
        caption = f"Mean {in_sentence(title)} with 95% confidence intervals"
        if not_shown := [in_words(factor) for factor in cells.levels if factor not in roles]:
            caption += f", averaged over {apa.series(not_shown)}"
        caption += ". Any faint dot is a participant."
        report.figure(lambda figure: plot_cell_means(figure, cells, roles, title), "means", caption)
    _add_tables(report, analysis, cells)
    return sentences


def _add_tables(report: Report, analysis: FactorialAnalysis, cells: CellMeans) -> None:
    decimals = _decimals(cells)
    rows: list[tuple[object, ...]] = []
    for levels, sample in cells.described():
        mean, sd = apa.number(sample.mean, decimals), apa.number(sample.sd, decimals)
        rows.append(
            (*levels.values(), sample.n, mean, sd, *apa.number_pair(sample.interval, decimals))
        )
    header = (*map(as_title, cells.levels), "n", "M", "SD", "Low", "High")
    report.table(header, rows, "cells", _CELLS_CAPTION)

    rows = [
        (
            in_words(term),
            *apa.number_pair(effect.sums_of_squares, decimals),
            *effect.df,
            apa.number(effect.F),
            apa.p_value(effect.p),
            apa.number(effect.epsilon),
            apa.p_value(effect.p_corrected),
            apa.bounded(effect.partial_eta_squared, 3),
            apa.bounded(effect.generalized_eta_squared, 3),
        )
        for term, effect in analysis.effects.items()
    ]
    header = ("Effect", "SS", "Error SS", "df", "Error df", "F", "p", "ε", "Corrected p")
    report.table((*header, "Partial η²", "Gen. η²"), rows, "anova", _ANOVA_CAPTION)

    rows = [
        (
            f"{in_words(pair.factor)}: {pair.first} − {pair.second}",
            "".join(f"{in_words(factor)}: {level}" for factor, level in pair.at.items()),
            *apa.t_test_cells(pair.test, decimals),
            apa.p_value(pair.p_holm),
        )
        for pair in analysis.comparisons
    ]
    header = ("Comparison", "At", *apa.T_TEST_HEADER, "Holm p")
    report.table(header, rows, "comparisons", _COMPARISONS_CAPTION)


def _record(report: Report, analysis: FactorialAnalysis, layout: Layout) -> None:
    """Record each kind of result under its key and then the measure's, if there is any."""
    described = analysis.cells.described() if analysis.cells else []
    results = {
        "anova": layout.keyed(analysis.effects),
        "cells": [{"levels": layout.keyed(cell), **to_plain(one)} for cell, one in described],
        "pairwise": [_pair_record(pair, layout) for pair in analysis.comparisons],
        "left_out": analysis.cells and analysis.cells.left_out,
        "not_estimable": analysis.reason,
    }
    for key, result in results.items():
        report.record(**{key: {layout.key(analysis.measure.spec.name): result} if result else {}})


def _pair_record(pair: PairwiseComparison, layout: Layout) -> dict[str, object]:
    """Return a comparison as the JSON output has it."""
    compared = {"factor": layout.key(pair.factor), "first": pair.first, "second": pair.second}
    return {**compared, "at": layout.keyed(pair.at), "p_holm": pair.p_holm, **to_plain(pair.test)}


def _decimals(cells: CellMeans) -> int:
    return apa.decimals_for(float(cells.means.std()))


def _results_sentences(analysis: FactorialAnalysis) -> list[str]:
    """Return a measure's results as sentences in APA style."""
    title, cells, effects = analysis.measure.spec.title, analysis.cells, analysis.effects
    untested = defaultdict(list)
    for term, effect in effects.items():
        untested[effect.reason].append(in_words(term))
    if cells and not (effects or analysis.reason):
        return [f"{title}: {apa.format_mean(describe(cells.sample({})), _decimals(cells))}."]
    if not (cells and untested.pop("", None)):
        reason = analysis.reason or next(iter(untested))
        return [f"There is no ANOVA of {in_sentence(title)}: {reason}."]

    shape = " × ".join(f"{len(cells.levels[name])} ({in_words(name)})" for name in cells.levels)
    if len(cells.levels) == 1:
        shape = f"one-way ({in_words(*cells.levels)})"
    design = "repeated-measures ANOVA" if cells.within else "between-participants ANOVA"
    if cells.within and cells.between:
        between = apa.series([in_words(factor) for factor in cells.between])
        design = f"mixed ANOVA, with {between} between participants"
    return [
        f"{title} was analysed in a {shape} {design} (N = {len(cells.participants)}).",
        *_tested_effect_sentences(analysis, cells),
        *(f"There is no test of {apa.series(untested[why], 'or')}: {why}." for why in untested),
    ]


def _tested_effect_sentences(analysis: FactorialAnalysis, cells: CellMeans) -> Iterator[str]:
    tested = {term: effect for term, effect in analysis.effects.items() if not effect.reason}
    null_interactions = {
        term: effect.p_corrected or 0
        for term, effect in tested.items()
        if term not in cells.levels and not is_significant(effect.p_corrected)
    }
    are_pooled = len(null_interactions) > _MAX_NULL_INTERACTIONS_IN_TEXT
    for term, effect in tested.items():
        if are_pooled and term in null_interactions:
            continue
        name = in_words(term)
        subject = f"effect of {name}" if term in cells.levels else f"{name} interaction"
        if is_significant(effect.p_corrected):
            yield f"The {subject} was significant, {apa.format_f_test(effect)}."
            yield from _follow_up_sentences(analysis, cells, term)
        else:
            yield f"The {subject} was not significant, {apa.format_f_test(effect)}."
    if are_pooled:
        smallest_p = apa.format_p(min(null_interactions.values()))
        yield (
            f"The remaining {len(null_interactions)} interactions were not significant (the "
            f"smallest {smallest_p})."
        )


def _follow_up_sentences(analysis: FactorialAnalysis, cells: CellMeans, term: str) -> Iterator[str]:
    """Describe a significant effect by its means and its significant comparisons."""
    is_main_effect = term in cells.levels
    factors = {term} if is_main_effect else set(term.split(":"))
    if any(len(cells.levels.get(factor, ())) > _MAX_LEVELS_IN_TEXT for factor in factors):
        return
    decimals = _decimals(cells)
    if is_main_effect:
        means = [
            f"{level} ({apa.format_mean(describe(cells.sample({term: level})), decimals)})"
            for level in cells.levels[term]
        ]
        yield f"The levels of {in_words(term)} were {apa.series(means)}."

    family = [pair for pair in analysis.comparisons if {pair.factor, *pair.at} == factors]
    correction = " (Holm-corrected p)" if len(family) > 1 else ""
    for pair in family:
        if is_significant(pair.p_holm):
            where = "".join(f"For {in_words(name)} {level}, " for name, level in pair.at.items())
            direction = "higher" if pair.test.difference > 0 else "lower"
            yield capitalise(
                f"{where}{in_sentence(analysis.measure.spec.title)} was {direction} with "
                f"{in_words(pair.factor)} {pair.first} than with {pair.second}, "
                f"{apa.format_t_test(pair.test, pair.p_holm, decimals)}{correction}."
            )


def report_comparisons(report: Report, measure: Measure, layout: Layout) -> None:
    """Compare two policies, test the focal factor's levels for equivalence, and test for chance."""
    spec, key = measure.spec, layout.key(measure.spec.name)
    results: dict[str, Any] = {}
    tests = {}
    focal = focal_factor(measure) if measure.factors else ""
    means, pairs = compare_levels(measure, focal, spec.margin)
    if spec.margin and pairs:
        tests = {f"{pair.first} − {pair.second}": pair.test for pair in pairs}
        report.record(equivalence={key: [_pair_record(pair, layout) for pair in pairs]})
    if len(pairs) == 1 and pairs[0].factor == POLICY:
        test = tests[" − ".join(means)] = pairs[0].test
        results = means | to_plain(test)
        sentence = ", ".join(f"{policy} {apa.number(mean)}" for policy, mean in means.items())
        _add_finding(report, f"{spec.title}: {sentence}", test)
        if TASK in measure.factors:
            _report_by_task(report, measure, key)

    if spec.neutral is not None and POLICY in measure.factors:
        results["against_chance"] = {}
        for policy in measure.levels_of(POLICY):
            sample = measure.where({POLICY: [policy]}).means_by(PARTICIPANT)
            test = results["against_chance"][policy] = one_sample_t_test(
                sample, against=spec.neutral
            )
            tests[f"{policy} − chance ({spec.neutral:.3g})"] = test
    elif spec.neutral is not None:
        sample = measure.means_by(PARTICIPANT)
        test = one_sample_t_test(sample, against=spec.neutral, margin=spec.margin)
        tests[f"mean − {spec.neutral:.3g}"] = test
        results = {"mean": float(sample.mean()), **to_plain(test)}
        sentence = f"{apa.number(sample.mean())}, against a neutral {spec.neutral:.3g}"
        _add_finding(report, f"{spec.title}: {sentence}", test)
    add_t_test_table(report, "Comparison", tests)
    if results:
        report.record(overall={key: results})


def _report_by_task(report: Report, measure: Measure, key: str) -> None:
    tasks, rows, results = measure.levels_of(TASK), [], {}
    for task in tasks:
        means, pairs = compare_levels(measure.where({TASK: [task]}), POLICY)
        for test in (pair.test for pair in pairs):
            corrected_p = test.p and min(1.0, test.p * len(tasks))
            results[task] = means | to_plain(test) | {"p_bonferroni": corrected_p}
            p_values = apa.p_value(test.p), apa.p_value(corrected_p)
            cells = (apa.number(mean, 3) for mean in means.values())
            rows.append((task, *cells, apa.number(test.t), test.df, *p_values))
    header = ("Task", *measure.levels_of(POLICY), "t", "df", "p", "Bonferroni p")
    report.table(header, rows, "scenes", "The policies' means in each task.")
    report.record(comparisons={key: results})


def report_order_effects(report: Report, reward: Measure) -> None:
    """Compare the later half of a participant's games with a policy against the earlier half."""
    rows = reward.rows.dropna(subset=GAME)
    middle = rows.groupby([PARTICIPANT, POLICY], observed=True)[GAME].transform("median")
    rows = rows.assign(**{_HALF: np.where(rows[GAME] < middle, "earlier", "later")})
    halves = replace(reward, rows=rows[rows[GAME] != middle]).by(_HALF)
    tests = {}
    for policy in reward.levels_of(POLICY):
        with_policy = halves.where({POLICY: [policy], _HALF: ["later", "earlier"]})
        if pairs := compare_levels(with_policy, _HALF)[1]:
            tests[policy] = pairs[0].test
    report.record(order=tests)
    if tests:
        report.heading("Order effects")
        report.paragraph(
            "Scaled reward: the later half of a participant's games with a policy, minus the "
            "earlier half. A middle game is in neither."
        )
        add_t_test_table(report, "Policy", tests)


def compare_levels(
    measure: Measure, factor: str, margin: float | None = None
) -> tuple[dict[str, float], list[PairwiseComparison]]:
    """Return the means at a factor's levels and a test of each pair, if there are any to compare.

    As in the ANOVA, groups weigh equally.
    """
    with suppress(NotEstimable):
        if factor in measure.factors:
            cells = cell_means(measure.by(*dict.fromkeys((factor, *measure.between))))
            means = {
                level: float(cells.sample({factor: level}).mean()) for level in cells.levels[factor]
            }
            return means, pairwise_comparisons(cells, factor, margin=margin)
    return {}, []


def add_t_test_table(report: Report, label: str, tests: Mapping[str, TTest]) -> None:
    """Add a row for each test, with the names in a column headed `label`."""
    caption = (
        "Two-sided t tests, uncorrected. The difference and Cohen's d each have a 95% confidence "
        "interval."
    )
    header = [label, *apa.T_TEST_HEADER]
    if margin := max((test.margin or 0 for test in tests.values()), default=0):
        header.append("Equivalence p")
        caption += f" Equivalence is within ±{margin:.3g}, by two one-sided tests."
    rows = [
        (name, *apa.t_test_cells(test, 3), apa.p_value(test.equivalence_p))[: len(header)]
        for name, test in tests.items()
    ]
    report.table(header, rows, "differences", caption)


def _add_finding(report: Report, means: str, test: TTest) -> None:
    if test.t is None:
        report.finding(f"{means}; no variance to test.")
        return
    sentence = f"{means}; {apa.format_t_test(test, test.p)}."
    if test.margin:
        verdict = "are" if is_significant(test.equivalence_p) else "are not shown to be"
        sentence += (
            f" The two {verdict} equivalent within ±{test.margin:.3g} (two one-sided tests, "
            f"{apa.format_p(test.equivalence_p)})."
        )
    report.result(sentence)
