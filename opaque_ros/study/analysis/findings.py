"""Runs the analysis that fits a study."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.study.analysis._anova import SUMS_OF_SQUARES
from opaque_ros.study.analysis._apa import opening, spoken
from opaque_ros.study.analysis._factorial import analyse_measure, merged, report_measure
from opaque_ros.study.analysis._long import Measure
from opaque_ros.study.analysis.drives import analyse_drives
from opaque_ros.study.analysis.report import Report
from opaque_ros.study.analysis.results import Results
from opaque_ros.study.analysis.towers import analyse_towers
from opaque_ros.study.analysis.trust import analyse_trust
from opaque_ros.study.design.protocol import Kind

_ANALYSES = {Kind.TOWERS: analyse_towers, Kind.DRIVING: analyse_drives, Kind.TRUST: analyse_trust}


@dataclass(frozen=True)
class Findings:
    """The same results three ways: as plain data, as sentences, and as a self-contained page.

    `write_files` puts the figures, tables and paragraphs for a paper in a folder.
    """

    numbers: dict[str, object]
    summary: tuple[str, ...]
    html: str
    write_files: Callable[[Path], None] | None = field(default=None, compare=False)


def analyse(results: Results) -> Findings:
    """Raises `InputError`, naming everyone who is incomplete, when nobody is complete."""
    names = {row.participant for row in results.observations} | {row.participant for row in results.trust}
    names |= {value.participant for measure in results.measures for value in measure.values} - set(results.incomplete)
    if not names:
        named = "; ".join(f"{name}: {why}" for name, why in results.incomplete.items())
        raise InputError(f"{results.title}: no participant is complete ({named[:500] or 'there is none'})")
    report = Report(results, len(names))
    about = {
        "study": results.kind.value if results.kind else "table",
        "simulated": results.simulated,
        "participants": len(names),
        "incomplete": results.incomplete,
        "warnings": list(results.warnings),
        "sums_of_squares": SUMS_OF_SQUARES,
    }
    if results.incomplete:
        report.table(("Participant", "Reason"), list(results.incomplete.items()), "left-out", "Left out of the tests.")
    own = _ANALYSES[results.kind](results, report) if results.kind else {}
    numbers = merged(about, own, *(_section(measure, report) for measure in results.measures))
    return Findings(numbers, tuple(report.summary), report.html(), report.write_files)


def _section(measure: Measure, report: Report) -> dict[str, dict[str, object]]:
    analysis = analyse_measure(measure)
    report.heading(opening(spoken(measure.name)))
    report_measure(analysis, report)
    report.summary += analysis.sentences()
    return analysis.plain()
