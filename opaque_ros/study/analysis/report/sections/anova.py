"""One measure's results, for any design: sentences, a figure, cell means, ANOVA and comparisons."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from opaque_ros.io.records import to_plain
from opaque_ros.study.analysis.data.measure import Measure
from opaque_ros.study.analysis.report import apa
from opaque_ros.study.analysis.report.builder import Report
from opaque_ros.study.analysis.report.plots import choose_layout, plot_cell_means
from opaque_ros.study.analysis.stats.anova import AnovaEffect
from opaque_ros.study.analysis.stats.cell_means import CellMeans
from opaque_ros.study.analysis.stats.descriptives import describe, is_significant
from opaque_ros.study.analysis.stats.factorial import (
    FactorialAnalysis,
    focal_factor,
)
from opaque_ros.study.analysis.stats.post_hoc import PairwiseComparison
from opaque_ros.study.protocol.names import as_title, capitalise, in_sentence, in_words
from opaque_ros.study.protocol.presets import Layout

_MAX_LEVELS_IN_TEXT = 4
"""The means and comparisons of a factor with more levels are only in the tables."""
_MAX_NULL_INTERACTIONS_IN_TEXT = 2
"""More interactions than this that are not significant share one sentence."""
_MAX_PARTICIPANTS_NAMED = 10


def report_anova(report: Report, analysis: FactorialAnalysis, layout: Layout) -> list[str]:
    """Add a measure's results under the current heading, and return their sentences."""
    measure, cells = analysis.measure, analysis.cells
    _record(report, analysis, layout)
    sentences = _results_sentences(analysis)
    report.paper_paragraph("results", " ".join(sentences))
    if cells is None:
        return sentences

    if cells.left_out:
        report.paragraph(_left_out_sentence(cells.left_out))
    if analysis.effects:
        _add_figure(report, measure, cells)
    _add_cell_table(report, analysis, cells)
    if analysis.effects:
        _add_anova_table(report, analysis.effects, _decimals(cells))
    if analysis.comparisons:
        _add_comparison_table(report, analysis.comparisons, _decimals(cells))
    return sentences


def _results_sentences(analysis: FactorialAnalysis) -> list[str]:
    """Return a measure's results as sentences in APA style."""
    title, cells, effects = analysis.measure.spec.title, analysis.cells, analysis.effects
    if cells is None or analysis.reason:
        return [f"There is no ANOVA of {in_sentence(title)}: {analysis.reason}."]
    if not effects:
        mean = apa.format_mean(describe(cells.sample({})), _decimals(cells))
        return [f"{title}: {mean}."]
    reasons = [effect.reason for effect in effects.values()]
    if all(reasons):
        return [f"There is no ANOVA of {in_sentence(title)}: {reasons[0]}."]
    design = f"{_design_name(cells)} (N = {len(cells.participants)})"
    return [
        f"{title} was analysed in a {design}.",
        *_tested_effect_sentences(analysis, cells),
        *_untested_effect_sentences(effects),
    ]


def _record(report: Report, analysis: FactorialAnalysis, layout: Layout) -> None:
    """Record each kind of result under its key and then the measure's, if there is any."""

    def by_key(levels: Mapping[str, str]) -> dict[str, str]:
        return {layout.key(factor): level for factor, level in levels.items()}

    results = {
        "anova": {layout.key(term): effect for term, effect in analysis.effects.items()},
        "cells": [
            {"levels": by_key(cell), **to_plain(sample)} for cell, sample in analysis.descriptives()
        ],
        "pairwise": [
            {
                "factor": layout.key(pair.factor),
                "first": pair.first,
                "second": pair.second,
                "at": by_key(pair.at),
                "p_holm": pair.p_holm,
                **to_plain(pair.test),
            }
            for pair in analysis.comparisons
        ],
        "left_out": analysis.cells and analysis.cells.left_out,
        "not_estimable": analysis.reason,
    }
    for key, result in results.items():
        report.record(**{key: {layout.key(analysis.measure.spec.name): result} if result else {}})


def _decimals(cells: CellMeans) -> int:
    return apa.decimals_for(float(cells.means.std()))


# Sentences.


def _design_name(cells: CellMeans) -> str:
    """Such as "2 (policy) × 3 (length) repeated-measures ANOVA"."""
    if len(cells.levels) == 1:
        shape = f"one-way ({in_words(*cells.levels)})"
    else:
        shape = " × ".join(
            f"{len(levels)} ({in_words(factor)})" for factor, levels in cells.levels.items()
        )
    if not cells.between:
        return f"{shape} repeated-measures ANOVA"
    if not cells.within:
        return f"{shape} between-participants ANOVA"
    between = apa.series([in_words(factor) for factor in cells.between])
    return f"{shape} mixed ANOVA, with {between} between participants"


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


def _untested_effect_sentences(effects: Mapping[str, AnovaEffect]) -> Iterator[str]:
    terms_by_reason = defaultdict(list)
    for term, effect in effects.items():
        if effect.reason:
            terms_by_reason[effect.reason].append(in_words(term))
    for reason, terms in terms_by_reason.items():
        yield f"There is no test of {apa.series(terms, 'or')}: {reason}."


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


def _left_out_sentence(left_out: Mapping[str, str]) -> str:
    first_few = itertools.islice(left_out.items(), _MAX_PARTICIPANTS_NAMED)
    entries = [f"{participant} ({gaps})" for participant, gaps in first_few]
    if len(left_out) > len(entries):
        entries.append(f"and {len(left_out) - len(entries)} more")
    return f"Left out of this measure: {'; '.join(entries)}."


# The figure and the tables.


def _add_figure(report: Report, measure: Measure, cells: CellMeans) -> None:
    layout = choose_layout(cells, focal_factor(measure))
    caption = f"Mean {in_sentence(measure.spec.title)} with 95% confidence intervals"
    if not_shown := [in_words(factor) for factor in cells.levels if factor not in layout]:
        caption += f", averaged over {apa.series(not_shown)}"
    report.figure(
        len(cells.combinations(layout.panel)),
        lambda panels: plot_cell_means(panels, cells, layout, measure.spec.title),
        name="means",
        caption=f"{caption}. Any faint dot is a participant.",
    )


def _add_cell_table(report: Report, analysis: FactorialAnalysis, cells: CellMeans) -> None:
    decimals = _decimals(cells)
    rows = [
        (
            *levels.values(),
            sample.n,
            apa.number(sample.mean, decimals),
            apa.number(sample.sd, decimals),
            *apa.number_pair(sample.interval, decimals),
        )
        for levels, sample in analysis.descriptives()
    ]
    header = (*map(as_title, cells.levels), "n", "M", "SD", "Low", "High")
    caption = (
        "Each cell's participants, mean and standard deviation, and the mean's 95% confidence "
        "interval."
    )
    report.table(header, rows, name="cells", caption=caption)


def _add_anova_table(report: Report, effects: Mapping[str, AnovaEffect], decimals: int) -> None:
    header = ("Effect", "SS", "Error SS", "df", "Error df", "F", "p")
    correction_header = ("ε", "Corrected p", "Partial η²", "Gen. η²")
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
        for term, effect in effects.items()
    ]
    caption = (
        "ANOVA with Type III sums of squares (SS), Greenhouse-Geisser's ε, and partial and "
        "generalized η²."
    )
    report.table(header + correction_header, rows, name="anova", caption=caption)


def _add_comparison_table(
    report: Report, comparisons: Sequence[PairwiseComparison], decimals: int
) -> None:
    rows = [
        (
            f"{in_words(pair.factor)}: {pair.first} − {pair.second}",
            "".join(f"{in_words(factor)}: {level}" for factor, level in pair.at.items()),
            *apa.t_test_cells(pair.test, decimals),
            apa.p_value(pair.p_holm),
        )
        for pair in comparisons
    ]
    header = ("Comparison", "At", *apa.T_TEST_HEADER, "Holm p")
    caption = (
        "Comparisons of marginal means, with uncorrected 95% confidence intervals for the "
        "difference and Cohen's d. Holm's correction is over a factor's pairs and, where they are "
        "taken at another factor's levels, over those."
    )
    report.table(header, rows, name="comparisons", caption=caption)
