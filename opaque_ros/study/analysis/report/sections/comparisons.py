"""Exploratory t tests: between two policies, against a neutral value, and of the order of games."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from opaque_ros.io.records import to_plain
from opaque_ros.study.analysis.data.measure import GAME, PARTICIPANT, Measure
from opaque_ros.study.analysis.report import apa
from opaque_ros.study.analysis.report.builder import Report
from opaque_ros.study.analysis.stats.anova import NotEstimable
from opaque_ros.study.analysis.stats.cell_means import cell_means
from opaque_ros.study.analysis.stats.descriptives import is_significant
from opaque_ros.study.analysis.stats.post_hoc import bonferroni, contrast_test
from opaque_ros.study.analysis.stats.t_tests import TTest, one_sample_t_test
from opaque_ros.study.protocol.factors import POLICY, TASK

_HALF = "half of the games"


def report_comparisons(report: Report, measure: Measure, key: str) -> None:
    """Compare a measure's two policies or, if it is about both, its mean and its neutral value."""
    spec, tests = measure.spec, {}
    results: dict[str, Any] = {}
    if compared := compare_levels(measure, POLICY, spec.margin):
        means, overall = compared
        (first, first_mean), (second, second_mean) = means.items()
        tests[f"{first} − {second}"] = overall
        results = means | to_plain(overall)
        sentence = f"{first} {apa.number(first_mean)}, {second} {apa.number(second_mean)}"
        _add_finding(report, f"{spec.title}: {sentence}", overall)
        if TASK in measure.factors:
            _report_by_task(report, measure, key)

    if spec.neutral is not None and POLICY in measure.factors:
        results["against_chance"] = {}
        for policy in measure.levels_of(POLICY):
            means_with_policy = measure.where({POLICY: [policy]}).means_by(PARTICIPANT)
            test = one_sample_t_test(means_with_policy, against=spec.neutral)
            results["against_chance"][policy] = tests[f"{policy} − chance ({spec.neutral:.3g})"] = (
                test
            )
    elif spec.neutral is not None:
        sample = measure.means_by(PARTICIPANT)
        test = one_sample_t_test(sample, against=spec.neutral, margin=spec.margin)
        tests[f"mean − {spec.neutral:.3g}"] = test
        results = {"mean": float(sample.mean()), **to_plain(test)}
        sentence = f"{apa.number(sample.mean())}, against a neutral {spec.neutral:.3g}"
        _add_finding(report, f"{spec.title}: {sentence}", test)
    if tests:
        add_t_test_table(report, "Comparison", tests)
        report.record(overall={key: results})


def report_order_effects(report: Report, reward: Measure) -> None:
    """Compare the later half of a participant's games with a policy against the earlier half."""
    rows = reward.rows.dropna(subset=GAME)
    middle = rows.groupby([PARTICIPANT, POLICY], observed=True)[GAME].transform("median")
    rows = rows.assign(**{_HALF: np.where(rows[GAME] < middle, "earlier", "later")})
    halves = replace(reward, rows=rows[rows[GAME] != middle]).by(_HALF)
    tests = {}
    for policy in reward.levels_of(POLICY):
        with_policy = halves.where({POLICY: [policy], _HALF: ["later", "earlier"]})
        if compared := compare_levels(with_policy, _HALF):
            tests[policy] = compared[1]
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
) -> tuple[dict[str, float], TTest] | None:
    """Return the means at a factor's two levels, and the test of the first minus the second.

    The result is None unless the factor has two levels, and someone has the values to compare.
    As in the ANOVA, groups weigh equally.
    """
    if factor not in measure.factors or len(levels := measure.levels_of(factor)) != 2:
        return None
    try:
        cells = cell_means(measure.by(*dict.fromkeys((factor, *measure.between))))
        model = cells.fit()
    except NotEstimable:
        return None
    test = contrast_test(cells, model, {factor: {levels[0]: 1, levels[1]: -1}}, margin)
    return {level: float(cells.sample({factor: level}).mean()) for level in levels}, test


def add_t_test_table(report: Report, label: str, tests: Mapping[str, TTest]) -> None:
    """Add a row for each test, with the names in a column headed `label`."""
    rows = [(name, *apa.t_test_cells(test, decimals=3)) for name, test in tests.items()]
    caption = (
        "Two-sided t tests, uncorrected. The difference and Cohen's d each have a 95% confidence "
        "interval."
    )
    report.table((label, *apa.T_TEST_HEADER), rows, name="differences", caption=caption)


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
    report.summary.append(sentence)
    report.paper_paragraph("results", sentence)


def _report_by_task(report: Report, measure: Measure, key: str) -> None:
    tasks, rows, results = measure.levels_of(TASK), [], {}
    for task in tasks:
        if compared := compare_levels(measure.where({TASK: [task]}), POLICY):
            means, test = compared
            corrected_p = bonferroni(test.p, len(tasks))
            results[task] = means | to_plain(test) | {"p_bonferroni": corrected_p}
            p_values = apa.p_value(test.p), apa.p_value(corrected_p)
            cells = (apa.number(mean, 3) for mean in means.values())
            rows.append((task, *cells, apa.number(test.t), test.df, *p_values))
    header = ("Task", *measure.levels_of(POLICY), "t", "df", "p", "Bonferroni p")
    report.table(header, rows, name="scenes", caption="The policies' means in each task.")
    report.record(comparisons={key: results})
