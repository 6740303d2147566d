"""Collects a report's text, tables and figures."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from opaque_ros.study.analysis.data.store import Results
from opaque_ros.study.analysis.report import apa, figures
from opaque_ros.study.analysis.report.figures import bars as bars
from opaque_ros.study.analysis.report.html import report_html
from opaque_ros.study.analysis.report.paper_files import RESERVED_NAMES, write_paper_files
from opaque_ros.study.analysis.report.parts import (
    Heading,
    NumberCell,
    Paragraph,
    Part,
    Table,
    free_name,
)
from opaque_ros.study.analysis.report.plots import COLOURS as COLOURS
from opaque_ros.study.analysis.stats.t_tests import ALPHA, Difference, Effect

_SIMULATED = "SIMULATED participants: this is a rehearsal, and shows nothing about people."
_LONGEST_NAME = 60


class Report:
    """`summary` keeps the findings as plain sentences, for a terminal. `prose` has the paragraphs
    for a paper.
    """

    def __init__(self, results: Results, count: int) -> None:
        self.summary: list[str] = [_SIMULATED] * results.simulated
        self.prose: dict[str, list[str]] = {"methods": [], "results": []}
        self._results = results
        self._parts: list[Part] = [
            Paragraph(text, warning=True) for text in (*self.summary, *results.warnings)
        ]
        self._section = ""
        self._names = set(RESERVED_NAMES)
        self.finding(
            f"{count} complete participant{'s' * (count != 1)}. None counts more than once in a "
            "test."
        )
        if results.withdrawals:
            self.text(f"{results.withdrawals} more withdrew, and their data was erased.")
        if results.incomplete:
            named = "; ".join(f"{name} ({why})" for name, why in results.incomplete.items())
            self.summary.append(f"Incomplete, and left out of the tests: {named}.")
        if results.excluded:
            named = "; ".join(f"{name} ({why})" for name, why in results.excluded.items())
            self.summary.append(f"Excluded by the protocol's rules: {named}.")

    def heading(self, text: str) -> None:
        self._section = text
        self._parts.append(Heading(text))

    def text(self, text: str) -> None:
        self._parts.append(Paragraph(text))

    def finding(self, text: str) -> None:
        self.summary.append(text)
        self.text(text)

    def for_paper(self, section: str, text: str) -> None:
        """A paragraph of the paper's `methods` or `results`."""
        self.prose[section].append(text)
        self.text(text)

    def table(
        self,
        header: Sequence[str],
        rows: Sequence[Sequence[object]],
        name: str = "",
        caption: str = "",
    ) -> None:
        """Its files are called after the heading above it, and `name`."""
        cells = [[_cell(value) for value in row] for row in rows]
        self._parts.append(
            Table(self._file_name(name or "table"), caption or f"{self._section}.", header, cells)
        )

    def differences(self, label: str, tests: Mapping[str, Difference | None]) -> None:
        rows = [(name, *apa.difference_cells(test, 3)) for name, test in tests.items() if test]
        caption = (
            "Two-sided t tests, uncorrected. The difference and Cohen's d each have a 95% "
            "confidence interval."
        )
        self.table((label, *apa.DIFFERENCE_HEADINGS), rows, "differences", caption)

    def anova(self, effects: Mapping[str, Effect], places: int = 2) -> None:
        """`places` is the number of decimals in a sum of squares."""
        header = (
            "Effect",
            "SS",
            "Error SS",
            "df",
            "Error df",
            "F",
            "p",
            "ε",
            "Corrected p",
            "Partial η²",
            "Gen. η²",
        )
        rows = [
            (
                apa.spoken(name),
                *apa.ends(effect.sums_of_squares, places),
                *effect.df,
                apa.number(effect.F),
                apa.p_value(effect.p),
                apa.number(effect.epsilon),
                apa.p_value(effect.p_corrected),
                apa.bounded(effect.partial_eta_squared, 3),
                apa.bounded(effect.generalized_eta_squared, 3),
            )
            for name, effect in effects.items()
        ]
        caption = (
            "ANOVA with Type III sums of squares (SS), Greenhouse-Geisser's ε, and partial and "
            "generalized η²."
        )
        self.table(header, rows, "anova", caption)

    @contextmanager
    def figure(self, panels: int, caption: str, name: str = "figure") -> Iterator[list[Any]]:
        """Yield a row of axes to draw on."""
        with figures.figure_style():
            figure = figures.row_of_panels(panels)
            yield list(figure.axes)
            if self._results.simulated:
                figure.suptitle("Simulated participants", color="#a33", fontsize=9)
            self._parts.append(figures.to_picture(figure, self._file_name(name), caption))

    def html(self) -> str:
        return report_html(self._results.title, self._parts, self._results.simulated)

    def write_files(self, folder: Path) -> None:
        """Figures as PDF and PNG, tables as LaTeX and CSV, the paper's paragraphs, and the whole
        report as LaTeX.
        """
        notice = [_SIMULATED] * self._results.simulated
        texts = {
            name: "\n\n".join(notice + paragraphs)
            for name, paragraphs in self.prose.items()
            if paragraphs
        }
        write_paper_files(folder, self._results.title, self._parts, texts)

    def _file_name(self, name: str) -> str:
        """Plain enough for LaTeX and for every file system, and not yet taken."""
        words = unicodedata.normalize("NFKD", f"{self._section[:_LONGEST_NAME]} {name}".casefold())
        stem = "-".join(re.findall("[a-z0-9]+", words.encode("ascii", "ignore").decode()))
        return free_name("simulated-" * self._results.simulated + stem, self._names, "-")


def p_text(p: float | None) -> str:
    return "no test" if p is None else apa.p_clause(p)


def t_text(test: Difference) -> str:
    return (
        "no variance to test"
        if test.t is None
        else f"t({test.df}) = {test.t:.3f}, {p_text(test.p)}"
    )


def f_text(effect: Effect) -> str:
    if effect.F is None:
        return effect.reason or "no variance to test"
    return f"F({effect.df[0]}, {effect.df[1]}) = {effect.F:.3f}, {p_text(effect.p)}"


def equivalence_text(test: Difference, unit: str) -> str:
    shown = test.equivalence_p is not None and test.equivalence_p < ALPHA
    verdict = "are about equal" if shown else "are not shown to be about equal"
    return (
        f"Within ±{test.margin:g} {unit}, the two {verdict} (two one-sided tests, "
        f"{p_text(test.equivalence_p)})."
    )


def _cell(value: object) -> str | NumberCell:
    if isinstance(value, NumberCell):
        return value
    return NumberCell(value, str(value)) if isinstance(value, int) else str(value)
