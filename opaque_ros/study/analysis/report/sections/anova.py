"""One measure's part of a report, for any design: its cells, its ANOVA, its comparisons, and all
that in words.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from opaque_ros.io.records import to_plain
from opaque_ros.study.analysis.report import apa
from opaque_ros.study.analysis.report.builder import Report
from opaque_ros.study.analysis.report.figures import draw_cells, roles
from opaque_ros.study.analysis.stats.anova import Effect, NotEstimable
from opaque_ros.study.analysis.stats.cell_means import Cells, Measure
from opaque_ros.study.analysis.stats.post_hoc import Comparison, compare
from opaque_ros.study.analysis.stats.t_tests import Summary, describe

_MOST_LEVELS_TOLD = 4
"""The sentences give the means and comparisons of a factor with up to this many levels.

Tables have the rest.
"""
_MOST_QUIET_TOLD = 2
"""More interactions than this that are not significant share one sentence."""
_MOST_NAMED = 10


@dataclass(frozen=True)
class Analysis:
    """Where the design cannot be estimated, there is only the `reason`, and any `cells` that have
    participants.
    """

    measure: Measure
    cells: Cells | None = None
    effects: dict[str, Effect] = field(default_factory=dict)
    comparisons: tuple[Comparison, ...] = ()
    reason: str = ""

    def summaries(self) -> list[tuple[dict[str, str], Summary]]:
        if self.cells is None:
            return []
        samples = (
            (cell, self.cells.sample(cell)) for cell in self.cells.each(list(self.cells.levels))
        )
        return [(cell, describe(sample)) for cell, sample in samples if len(sample)]

    @property
    def places(self) -> int:
        return apa.places_for(float(self.cells.means.std()) if self.cells else 0)

    def plain(self) -> dict[str, dict[str, object]]:
        """Each part under its key and then the measure's name, so that those of several measures
        can be merged.
        """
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
        name = apa.spoken(self.measure.name)
        if self.cells is None or self.reason:
            return [f"There is no ANOVA of {name}: {self.reason}."]
        if not self.effects:
            return [
                f"{apa.opening(name)}: "
                f"{apa.mean_clause(describe(self.cells.sample({})), self.places)}."
            ]
        if all(effect.reason for effect in self.effects.values()):
            return [f"There is no ANOVA of {name}: {next(iter(self.effects.values())).reason}."]
        opening = (
            f"{apa.opening(name)} was analysed in a {_design(self.cells)} (N = "
            f"{len(self.cells.participants)})."
        )
        return [opening, *self._tested(self.cells), *self._untested()]

    def _tested(self, cells: Cells) -> Iterator[str]:
        tested = {term: effect for term, effect in self.effects.items() if not effect.reason}
        quiet = {
            term: effect.p_corrected or 0
            for term, effect in tested.items()
            if term not in cells.levels and not apa.is_significant(effect.p_corrected)
        }
        untold = quiet if len(quiet) > _MOST_QUIET_TOLD else {}
        for term, effect in tested.items():
            if term not in untold:
                yield _effect_sentence(term, effect, is_interaction=term not in cells.levels)
            if apa.is_significant(effect.p_corrected):
                yield from self._following(cells, term)
        if untold:
            least = apa.p_clause(min(untold.values()))
            yield (
                f"The remaining {len(untold)} interactions were not significant (the smallest "
                f"{least})."
            )

    def _untested(self) -> Iterator[str]:
        for reason in dict.fromkeys(
            effect.reason for effect in self.effects.values() if effect.reason
        ):
            terms = [
                apa.spoken(term) for term, effect in self.effects.items() if effect.reason == reason
            ]
            yield f"There is no test of {apa.listed(terms, 'or')}: {reason}."

    def _following(self, cells: Cells, term: str) -> Iterator[str]:
        """What lies behind a significant effect: its means, and its significant comparisons."""
        factors = {term} if term in cells.levels else set(term.split(":"))
        if any(len(cells.levels.get(factor, ())) > _MOST_LEVELS_TOLD for factor in factors):
            return
        if term in cells.levels:
            samples = {level: describe(cells.sample({term: level})) for level in cells.levels[term]}
            means = [
                f"{level} ({apa.mean_clause(each, self.places)})" for level, each in samples.items()
            ]
            yield f"The levels of {apa.spoken(term)} were {apa.listed(means)}."
        family = [each for each in self.comparisons if {each.factor, *each.at} == factors]
        for each in family:
            if apa.is_significant(each.p_holm):
                yield f"{self._compared(each)}{' (Holm-corrected p)' * (len(family) > 1)}."

    def _compared(self, comparison: Comparison) -> str:
        test, name = comparison.test, apa.spoken(self.measure.name)
        where = "".join(
            f"For {apa.spoken(factor)} {level}, " for factor, level in comparison.at.items()
        )
        side = "higher" if test.difference > 0 else "lower"
        pair = (
            f"with {apa.spoken(comparison.factor)} {comparison.first} than with {comparison.second}"
        )
        size = apa.number(test.difference, self.places).text
        clause = apa.t_clause(test, comparison.p_holm, self.places)
        return apa.opening(f"{where}{name} was {side} {pair}, difference = {size}, {clause}")


def analyse_measure(measure: Measure) -> Analysis:
    try:
        cells = measure.cells
    except NotEstimable as error:
        return Analysis(measure, reason=str(error))
    try:
        model = cells.model()
    except NotEstimable as error:
        return Analysis(measure, cells, reason=str(error))
    effects = model.effects()
    families = [(factor, "") for factor in cells.levels]
    for pair in itertools.combinations(cells.levels, 2):
        factor, by = sorted(pair, key=lambda each: each != _focus(measure))
        if factor == _focus(measure) or apa.is_significant(effects[":".join(pair)].p_corrected):
            families.append((factor, by))
    comparisons = (each for factor, by in families for each in compare(cells, model, factor, by))
    return Analysis(measure, cells, effects, tuple(comparisons))


def merged(*found: Mapping[str, Any]) -> dict[str, Any]:
    """Results side by side.

    Where two have the same key, such as `anova`, each has its own measures under it.
    """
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
        named = [
            f"{name} ({why})" for name, why in itertools.islice(cells.left_out.items(), _MOST_NAMED)
        ]
        more = f"; and {len(cells.left_out) - _MOST_NAMED} more" * (
            len(cells.left_out) > _MOST_NAMED
        )
        report.text(f"Left out of this measure: {'; '.join(named)}{more}.")
    if drawn and analysis.effects:
        _draw(cells, analysis.measure, report)
    rows = [
        (
            *cell.values(),
            each.n,
            apa.number(each.mean, places),
            apa.number(each.sd, places),
            *apa.ends(each.interval, places),
        )
        for cell, each in analysis.summaries()
    ]
    factors = [apa.opening(apa.spoken(factor)) for factor in cells.levels]
    caption = (
        "Each cell's participants, mean and standard deviation, and the mean's 95% confidence "
        "interval."
    )
    report.table((*factors, "n", "M", "SD", "Low", "High"), rows, "cells", caption)
    if analysis.effects:
        report.anova(analysis.effects, places)
    if analysis.comparisons:
        _tabulate(analysis.comparisons, places, report)


def _draw(cells: Cells, measure: Measure, report: Report) -> None:
    name, shown = measure.name, roles(cells, _focus(measure))
    hidden = [apa.spoken(factor) for factor in cells.levels if factor not in shown]
    averaged = f", averaged over {apa.listed(hidden)}" * bool(hidden)
    caption = (
        f"Mean {apa.spoken(name)} with 95% confidence intervals{averaged}. Any faint dot is a "
        "participant."
    )
    with report.figure(
        len(cells.levels[shown[-1]]) if shown[-1] else 1, caption, "means"
    ) as panels:
        draw_cells(panels, cells, shown, apa.opening(apa.spoken(name)))


def _tabulate(comparisons: Sequence[Comparison], places: int, report: Report) -> None:
    rows = [
        (
            f"{apa.spoken(each.factor)}: {each.first} − {each.second}",
            "".join(f"{apa.spoken(factor)}: {level}" for factor, level in each.at.items()),
            *apa.difference_cells(each.test, places),
            apa.p_value(each.p_holm),
        )
        for each in comparisons
    ]
    caption = (
        "Comparisons of marginal means, with uncorrected 95% confidence intervals for the "
        "difference and Cohen's d. Holm's correction is over a factor's pairs and, where they are "
        "taken at another factor's levels, over those."
    )
    report.table(
        ("Comparison", "At", *apa.DIFFERENCE_HEADINGS, "Holm p"), rows, "comparisons", caption
    )


def _focus(measure: Measure) -> str:
    factors = measure.within + measure.between
    return measure.focus if measure.focus in factors else factors[0]


def _plain_comparison(comparison: Comparison) -> dict[str, object]:
    plain: dict[str, object] = to_plain(comparison)
    return {
        key: value for key, value in (plain | to_plain(comparison.test)).items() if key != "test"
    }


def _design(cells: Cells) -> str:
    sizes = " × ".join(
        f"{len(levels)} ({apa.spoken(factor)})" for factor, levels in cells.levels.items()
    )
    if len(cells.levels) == 1:
        sizes = f"one-way ({apa.spoken(*cells.levels)})"
    if cells.within and cells.between:
        between = apa.listed([apa.spoken(factor) for factor in cells.between])
        return f"{sizes} mixed ANOVA, with {between} between participants"
    return f"{sizes} {'repeated-measures' if cells.within else 'between-participants'} ANOVA"


def _effect_sentence(term: str, effect: Effect, is_interaction: bool) -> str:
    subject = (
        f"{apa.spoken(term)} interaction" if is_interaction else f"effect of {apa.spoken(term)}"
    )
    verdict = "significant" if apa.is_significant(effect.p_corrected) else "not significant"
    return f"The {subject} was {verdict}, {apa.f_clause(effect)}."
