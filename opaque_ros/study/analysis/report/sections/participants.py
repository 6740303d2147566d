"""The sample and the conditions: participant flow, demographics, and what each robot reveals."""

from collections.abc import Iterator, Mapping, Sequence

from opaque_ros.io.records import to_plain
from opaque_ros.study.analysis.data.dataset import Dataset
from opaque_ros.study.analysis.data.sample import ANALYSED, Demographic, Sample
from opaque_ros.study.analysis.names import capitalise, in_words
from opaque_ros.study.analysis.report import apa
from opaque_ros.study.analysis.report.builder import Report
from opaque_ros.study.analysis.stats.descriptives import describe
from opaque_ros.study.design.conditions import MeasuredCondition
from opaque_ros.text import counted


def report_head_count(report: Report, dataset: Dataset, count: int) -> None:
    """Say how many participants are analysed, and name the others in the summary."""
    report.finding(
        f"{counted(count, 'complete participant')}. None counts more than once in a test."
    )
    if dataset.sample and dataset.sample.roster.withdrawals:
        withdrawals = dataset.sample.roster.withdrawals
        report.paragraph(f"{withdrawals} more withdrew, and their data was erased.")
    if dataset.incomplete:
        names = _with_reasons(dataset.incomplete)
        report.summary.append(f"Incomplete, and left out of the tests: {names}.")
    if dataset.excluded:
        names = _with_reasons(dataset.excluded)
        report.summary.append(f"Excluded by the protocol's rules: {names}.")


def report_participants(report: Report, dataset: Dataset) -> None:
    sample, left_out = dataset.sample, dataset.excluded | dataset.incomplete
    if sample or left_out:
        report.heading("Participants")
    if sample:
        _report_flow(report, sample)
    if left_out:
        header = ("Participant", "Reason")
        report.table(header, left_out.items(), name="left-out", caption="Left out of the tests.")
    if sample:
        _report_demographics(report, sample.demographics)


def report_conditions(report: Report, conditions: Sequence[MeasuredCondition]) -> None:
    """Show how much each robot reveals about its type, whatever the protocol calls its policy."""
    if not conditions:
        return
    rows, results = [], []
    for condition in conditions:
        verdict = condition.verdict.value if condition.verdict else None
        bits, reward = apa.number(condition.bits, 3), apa.number(condition.expected_reward)
        rows.append(
            (condition.policy, condition.game, in_words(verdict or "undecided"), bits, reward)
        )
        results.append(
            {
                "policy": condition.policy,
                "game": condition.game,
                "verdict": verdict,
                "bits_revealed": condition.bits,
                "expected_reward": condition.expected_reward,
            }
        )
    header = ("Policy", "Game", "Verdict", "Bits revealed", "Expected reward")
    caption = (
        "Each policy with the human that it expects: its verdict, the bits that its play reveals "
        "about its type under the game's prior, and the points that the team then earns."
    )
    report.heading("Conditions")
    report.table(header, rows, name="verdicts", caption=caption)
    report.record(conditions=results)


def _with_reasons(reasons: Mapping[str, str]) -> str:
    return "; ".join(f"{participant} ({reason})" for participant, reason in reasons.items())


def _report_flow(report: Report, sample: Sample) -> None:
    totals = sample.totals
    categories = [*sorted(totals.keys() - {ANALYSED}), ANALYSED]
    groups = {group: counts for group, counts in sample.flow.items() if group} | {"all": totals}
    rows = [
        (in_words(group), counts.total(), *(counts[category] for category in categories))
        for group, counts in groups.items()
    ]
    header = ("Group", "Enrolled", *map(capitalise, categories))
    report.table(header, rows, name="flow", caption="What became of each enrolment.")
    report.record(enrolments=totals)


def _report_demographics(report: Report, demographics: Sequence[Demographic]) -> None:
    results = {}
    for demographic in demographics:
        results[demographic.name] = {"counts": demographic.counts}
        if demographic.numbers:
            results[demographic.name] |= to_plain(describe(demographic.numbers))
    report.record(demographics=results)
    if demographics:
        header = ("Question", "Answer", "n", "%", "M", "SD", "Least", "Most")
        rows = [row for demographic in demographics for row in _demographic_rows(demographic)]
        caption = "The participants who are analysed."
        report.table(header, rows, name="demographics", caption=caption)


def _demographic_rows(demographic: Demographic) -> Iterator[tuple[object, ...]]:
    numbers = demographic.numbers
    total = len(numbers) + sum(demographic.counts.values())

    def row(answer: str, count: int, statistics: Sequence[float | None]) -> tuple[object, ...]:
        percent = apa.number(100 * count / total, 0)
        return in_words(demographic.name), answer, count, percent, *map(apa.number, statistics)

    if numbers:
        sample = describe(numbers)
        yield row("a number", sample.n, (sample.mean, sample.sd, min(numbers), max(numbers)))
    for answer, count in demographic.counts.items():
        yield row(answer, count, (None, None, None, None))
