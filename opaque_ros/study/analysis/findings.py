"""Runs the analysis that fits a study."""

from dataclasses import dataclass

from opaque_ros.errors import InputError
from opaque_ros.study.analysis.drives import analyse_drives
from opaque_ros.study.analysis.report import Report
from opaque_ros.study.analysis.results import Results
from opaque_ros.study.analysis.towers import analyse_towers
from opaque_ros.study.analysis.trust import analyse_trust
from opaque_ros.study.design.protocol import Kind

_ANALYSES = {Kind.TOWERS: analyse_towers, Kind.DRIVING: analyse_drives, Kind.TRUST: analyse_trust}


@dataclass(frozen=True)
class Findings:
    """The same results three ways: as plain data, as sentences, and as a self-contained page."""

    numbers: dict[str, object]
    summary: tuple[str, ...]
    html: str


def analyse(results: Results) -> Findings:
    """Raises `InputError`, naming everyone who is incomplete, when nobody is complete."""
    names = {row.participant for row in results.observations} | {row.participant for row in results.trust}
    if not names:
        named = "; ".join(f"{name}: {why}" for name, why in results.incomplete.items())
        raise InputError(f"{results.title}: no participant is complete ({named[:500] or 'there is none'})")
    report = Report(results, len(names))
    numbers = {
        "study": results.kind.value,
        "simulated": results.simulated,
        "participants": len(names),
        "incomplete": results.incomplete,
        "warnings": list(results.warnings),
        **_ANALYSES[results.kind](results, report),
    }
    return Findings(numbers, tuple(report.summary), report.html())
