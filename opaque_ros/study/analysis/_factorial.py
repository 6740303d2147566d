"""One measure's part of a report, for any design: its cells, its ANOVA, its comparisons, and all that in words."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from opaque_ros._records import to_plain
from opaque_ros.study.analysis import _apa
from opaque_ros.study.analysis._anova import Effect, Inestimable
from opaque_ros.study.analysis._comparisons import Comparison, compare
from opaque_ros.study.analysis._figures import draw_cells, roles
from opaque_ros.study.analysis._long import Cells, Measure
from opaque_ros.study.analysis.inference import Summary, describe
from opaque_ros.study.analysis.report import Report

_MOST_LEVELS_TOLD = 4
"""The sentences give the means and comparisons of a factor with up to this many levels. Tables have the rest."""
_MOST_NAMED = 10


@dataclass(frozen=True)
class Analysis:
    """Where the design cannot be estimated, there is only the `reason`, and any `cells` that have participants."""

    measure: Measure
    cells: Cells | None = None
    effects: dict[str, Effect] = field(default_factory=dict)
    comparisons: tuple[Comparison, ...] = ()
    reason: str = ""

    def summaries(self) -> list[tuple[dict[str, str], Summary]]:
        if self.cells is None:
            return []
        samples = ((cell, self.cells.sample(cell)) for cell in self.cells.each(list(self.cells.levels)))
        return [(cell, describe(sample)) for cell, sample in samples if len(sample)]

    @property
    def places(self) -> int:
        return _apa.places_for(float(self.cells.means.std()) if self.cells else 0)

    def plain(self) -> dict[str, dict[str, object]]:
        """Each part under its key and then the measure's name, so that those of several measures can be merged."""
        parts = {
            "anova": to_plain(self.effects),
            "cells": [{"levels": cell, **to_plain(summary)} for cell, summary in self.summaries()],
            "pairwise": [_plain_comparison(each) for each in self.comparisons],
            "left_out": self.cells and self.cells.left_out,
            "not_estimable": self.reason,
        }
        return {key: {self.measure.name: part} if part else {} for key, part in parts.items()}

    def sentences(self) -> list[str]:
        """The results in APA style."""
        name = _apa.spoken(self.measure.name)
        if self.cells is None or self.reason:
            return [f"There is no ANOVA of {name}: {self.reason}."]
        if not self.effects:
            return [f"{_apa.opening(name)}: {_mean_clause(describe(self.cells.sample({})), self.places)}."]
        told = [f"{_apa.opening(name)} was analysed in a {_design(self.cells)} (N = {len(self.cells.participants)})."]
        for term, effect in self.effects.items():
            if effect.F is not None:
                told.append(_effect_sentence(term, effect, is_interaction=term not in self.cells.levels))
            if term in self.cells.levels and _apa.is_significant(effect.p_corrected):
                told += self._levels_sentences(self.cells, term)
        for reason in dict.fromkeys(effect.reason for effect in self.effects.values() if effect.reason):
            terms = [_apa.spoken(term) for term, effect in self.effects.items() if effect.reason == reason]
            told.append(f"There is no test of {_apa.listed(terms, 'or')}: {reason}.")
        return told

    def _levels_sentences(self, cells: Cells, factor: str) -> Iterator[str]:
        levels = cells.levels[factor]
        if len(levels) > _MOST_LEVELS_TOLD:
            return
        means = [f"{level} ({_mean_clause(describe(cells.sample({factor: level})), self.places)})" for level in levels]
        yield f"Its levels were {_apa.listed(means)}."
        for each in self.comparisons:
            if each.factor == factor and not each.at and _apa.is_significant(each.p_holm):
                gap = _apa.number(each.test.difference, self.places).text
                clause = _apa.t_clause(each.test, each.p_holm, self.places)
                corrected = " (Holm-corrected)" * (len(levels) > 2)
                yield f"The difference of {each.first} less {each.second} was {gap}, {clause}{corrected}."


def analyse_measure(measure: Measure) -> Analysis:
    try:
        cells = measure.cells
    except Inestimable as error:
        return Analysis(measure, reason=str(error))
    try:
        model = cells.model()
    except Inestimable as error:
        return Analysis(measure, cells, reason=str(error))
    factors = list(cells.levels)
    families = [(factor, "") for factor in factors] + list(itertools.product(factors[:1], factors[1:]))
    comparisons = (each for factor, by in families for each in compare(cells, model, factor, by))
    return Analysis(measure, cells, model.effects(), tuple(comparisons))


def merged(*found: Mapping[str, Any]) -> dict[str, Any]:
    """Results side by side. Where two have the same key, such as `anova`, each has its own measures under it."""
    whole: dict[str, Any] = {}
    for key, part in (item for each in found for item in each.items()):
        whole[key] = whole[key] | part if key in whole else part
    return whole


def report_measure(analysis: Analysis, report: Report, *, drawn: bool = True) -> None:
    """Add the sentences, the figure and the tables under the present heading."""
    cells, places = analysis.cells, analysis.places
    if analysis.measure.meaning:
        report.text(analysis.measure.meaning)
    report.for_paper("results", " ".join(analysis.sentences()))
    if cells is None:
        return
    if cells.left_out:
        named = [f"{name} ({why})" for name, why in itertools.islice(cells.left_out.items(), _MOST_NAMED)]
        more = f"; and {len(cells.left_out) - _MOST_NAMED} more" * (len(cells.left_out) > _MOST_NAMED)
        report.text(f"Left out of this measure: {'; '.join(named)}{more}.")
    if drawn and analysis.effects:
        _draw(cells, analysis.measure.name, report)
    rows = [
        (
            *cell.values(),
            each.n,
            _apa.number(each.mean, places),
            _apa.number(each.sd, places),
            *_apa.ends(each.interval, places),
        )
        for cell, each in analysis.summaries()
    ]
    factors = [_apa.opening(_apa.spoken(factor)) for factor in cells.levels]
    caption = "Each cell's participants, mean and standard deviation, and the mean's 95% confidence interval."
    report.table((*factors, "n", "M", "SD", "Low", "High"), rows, "cells", caption)
    if analysis.effects:
        report.anova(analysis.effects, places)
    if analysis.comparisons:
        _tabulate(analysis.comparisons, places, report)


def _draw(cells: Cells, name: str, report: Report) -> None:
    shown = roles(cells)
    hidden = [_apa.spoken(factor) for factor in cells.levels if factor not in shown]
    averaged = f", averaged over {_apa.listed(hidden)}" * bool(hidden)
    caption = f"Mean {_apa.spoken(name)} with 95% confidence intervals{averaged}. Any faint dot is a participant."
    with report.figure(len(cells.levels[shown[-1]]) if shown[-1] else 1, caption, "means") as panels:
        draw_cells(panels, cells, _apa.opening(_apa.spoken(name)))


def _tabulate(comparisons: Sequence[Comparison], places: int, report: Report) -> None:
    rows = [
        (
            f"{_apa.spoken(each.factor)}: {each.first} − {each.second}",
            "".join(f"{_apa.spoken(factor)}: {level}" for factor, level in each.at.items()),
            *_apa.difference_cells(each.test, places),
            _apa.p_value(each.p_holm),
        )
        for each in comparisons
    ]
    caption = (
        "Comparisons of marginal means, with uncorrected 95% confidence intervals for the difference and Cohen's d. "
        "Holm's correction is over a factor's pairs and, where they are taken at another factor's levels, over those."
    )
    report.table(("Comparison", "At", *_apa.DIFFERENCE_HEADINGS, "Holm p"), rows, "comparisons", caption)


def _plain_comparison(comparison: Comparison) -> dict[str, object]:
    plain: dict[str, object] = to_plain(comparison)
    return {key: value for key, value in (plain | to_plain(comparison.test)).items() if key != "test"}


def _design(cells: Cells) -> str:
    sizes = " × ".join(f"{len(levels)} ({_apa.spoken(factor)})" for factor, levels in cells.levels.items())
    if len(cells.levels) == 1:
        sizes = f"one-way ({_apa.spoken(*cells.levels)})"
    if cells.within and cells.between:
        between = _apa.listed([_apa.spoken(factor) for factor in cells.between])
        return f"{sizes} mixed ANOVA, with {between} between participants"
    return f"{sizes} {'repeated-measures' if cells.within else 'between-participants'} ANOVA"


def _effect_sentence(term: str, effect: Effect, is_interaction: bool) -> str:
    subject = f"{_apa.spoken(term)} interaction" if is_interaction else f"effect of {_apa.spoken(term)}"
    verdict = "significant" if _apa.is_significant(effect.p_corrected) else "not significant"
    return f"The {subject} was {verdict}, {_apa.f_clause(effect)}."


def _mean_clause(summary: Summary, places: int) -> str:
    spread = f", SD = {_apa.number(summary.sd, places).text}" * (summary.sd is not None)
    return f"M = {_apa.number(summary.mean, places).text}{spread}"
