"""Runs the analysis that fits a study."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from opaque_ros import __version__
from opaque_ros.errors import InputError
from opaque_ros.study.analysis.data.questionnaires import Answered, Scored
from opaque_ros.study.analysis.data.store import Results
from opaque_ros.study.analysis.report.apa import opening, spoken
from opaque_ros.study.analysis.report.builder import Report
from opaque_ros.study.analysis.report.sections.anova import analyse_measure, merged, report_measure
from opaque_ros.study.analysis.report.sections.beliefs import report_beliefs
from opaque_ros.study.analysis.report.sections.driving import analyse_drives
from opaque_ros.study.analysis.report.sections.methods import analysis_methods
from opaque_ros.study.analysis.report.sections.participants import (
    report_choices,
    report_conditions,
    report_reliability,
    report_sample,
)
from opaque_ros.study.analysis.report.sections.towers import analyse_towers, report_mishaps
from opaque_ros.study.analysis.report.sections.trust import analyse_trust
from opaque_ros.study.analysis.stats.anova import SUMS_OF_SQUARES
from opaque_ros.study.protocol.schema import StudyKind

_PAPERS = {
    StudyKind.TOWERS: analyse_towers,
    StudyKind.DRIVING: analyse_drives,
    StudyKind.TRUST: analyse_trust,
}


@dataclass(frozen=True)
class Findings:
    """The same results three ways: as plain data, as sentences, and as a self-contained page."""

    numbers: dict[str, object]
    summary: tuple[str, ...]
    _report: Report = field(compare=False)

    @property
    def html(self) -> str:
        return self._report.html()

    def write_files(self, folder: Path) -> None:
        """Put the figures, tables and paragraphs for a paper in a folder."""
        self._report.write_files(folder)


def analyze_dataset(results: Results) -> Findings:
    """Raises `InputError`, naming everyone who is incomplete, when nobody is complete."""
    names = {row.participant for row in results.observations} | {
        row.participant for row in results.trust
    }
    names |= {value.participant for measure in results.measures for value in measure.values} - set(
        results.incomplete
    )
    if not names:
        named = "; ".join(
            f"{name}: {why}" for name, why in (results.incomplete | results.excluded).items()
        )
        who = "who is not excluded " * bool(results.excluded)
        raise InputError(
            f"{results.title}: no participant {who}is complete ({named[:500] or 'there is none'})"
        )
    report = Report(results, len(names))
    about = {
        "study": results.kind.value if results.kind else "table",
        "simulated": results.simulated,
        "participants": len(names),
        "incomplete": results.incomplete,
        "excluded": results.excluded,
        "warnings": list(results.warnings),
        "sums_of_squares": SUMS_OF_SQUARES,
        "version": __version__,
    }
    numbers = merged(about, *_sections(results, report))
    return Findings(numbers, tuple(report.summary), report)


def _sections(results: Results, report: Report) -> Iterator[Mapping[str, object]]:
    """Adds each section to the report in turn, and yields its numbers."""
    report.heading("Methods")
    has_within = results.kind in _PAPERS or any(measure.within for measure in results.measures)
    for paragraph in (*results.methods, analysis_methods(results.kind, has_within=has_within)):
        report.for_paper("methods", paragraph)
    yield report_sample(results, report)
    yield report_conditions(results, report)
    if results.kind in _PAPERS:
        yield _PAPERS[results.kind](results, report)
    choices = {chosen.name: chosen for chosen in results.choices}
    for measure in results.measures:
        analysis = analyse_measure(measure)
        report.heading(opening(spoken(measure.name)))
        report_measure(analysis, report)
        report.summary.append("\n  ".join(analysis.sentences()))
        yield analysis.plain()
        if isinstance(measure, Scored):
            yield report_reliability(measure, report)
        elif isinstance(measure, Answered) and measure.question in choices:
            yield report_choices(choices.pop(measure.question), report)
    for chosen in choices.values():
        report.heading(opening(spoken(chosen.name)))
        yield report_choices(chosen, report)
    yield report_beliefs(results.beliefs, report)
    if results.kind is StudyKind.CUSTOM:
        yield report_mishaps(results, report)
    for condition in results.conditions:
        report.summary.append(
            f"In {condition.game}, the {condition.policy} policy {condition.in_words()}."
        )
