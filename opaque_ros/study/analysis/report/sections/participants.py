"""Who took part, in which conditions, and what went wrong in their sessions."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from opaque_ros.io.records import to_plain
from opaque_ros.study.analysis.data.dataset import Dataset
from opaque_ros.study.analysis.data.measure import GAME, PARTICIPANT, TAKEOVERS, Measure
from opaque_ros.study.analysis.data.sample import ANALYSED, Demographic
from opaque_ros.study.analysis.report import apa
from opaque_ros.study.analysis.report.builder import Report
from opaque_ros.study.analysis.report.sections.exploratory import add_t_test_table, compare_levels
from opaque_ros.study.analysis.stats.elementary import describe
from opaque_ros.study.design.conditions import MeasuredCondition
from opaque_ros.study.protocol.factors import POLICY, ROBOT_TYPE
from opaque_ros.study.protocol.names import capitalise, in_words
from opaque_ros.study.store.participant import Participant
from opaque_ros.text import counted


def report_head_count(report: Report, dataset: Dataset, count: int) -> None:
    """Say how many participants are analysed, and name the others in the summary."""
    complete = counted(count, "complete participant")
    report.finding(f"{complete}. None counts more than once in a test.")
    if dataset.sample and (planned := dataset.sample.roster.plan.protocol.sample):
        report.paper_paragraph("methods", f"The planned sample size was {planned.size:,}.")
    if dataset.sample and dataset.sample.roster.withdrawals:
        withdrawals = dataset.sample.roster.withdrawals
        report.paragraph(f"{withdrawals} more withdrew, and their data was erased.")
    if names := apa.name_some(dataset.incomplete):
        report.summary.append(f"Incomplete, and left out of the tests: {names}.")
    if names := apa.name_some(dataset.excluded):
        report.summary.append(f"Excluded by the protocol's rules: {names}.")


def report_participants(report: Report, dataset: Dataset) -> None:
    sample, left_out = dataset.sample, dataset.excluded | dataset.incomplete
    if sample or left_out:
        report.heading("Participants")
    if sample:
        totals = sample.totals
        categories = [*sorted(totals.keys() - {ANALYSED}), ANALYSED]
        groups = {group: counts for group, counts in sample.flow.items() if group} | {"all": totals}
        rows = [
            (in_words(group), counts.total(), *(counts[category] for category in categories))
            for group, counts in groups.items()
        ]
        header = ("Group", "Enrolled", *map(capitalise, categories))
        report.table(header, rows, "flow", "What became of each enrolment.")
        report.record(enrolments=totals)
    report.table(("Participant", "Reason"), left_out.items(), "left-out", "Left out of the tests.")
    if sample:
        _report_demographics(report, sample.demographics)


def _report_demographics(report: Report, demographics: Sequence[Demographic]) -> None:
    results, rows = {}, []
    for name, numbers, counts in demographics:
        results[name] = {"counts": counts}
        answers: list[tuple[str, int, Sequence[float | None]]] = []
        if numbers:
            sample = describe(numbers)
            results[name] |= to_plain(sample)
            answers.append(
                ("a number", sample.n, (sample.mean, sample.sd, min(numbers), max(numbers)))
            )
        answers += [(answer, count, [None] * 4) for answer, count in counts.items()]
        for answer, count, statistics in answers:
            percent = apa.number(100 * count / (len(numbers) + sum(counts.values())), 0)
            rows.append((in_words(name), answer, count, percent, *map(apa.number, statistics)))
    header = ("Question", "Answer", "n", "%", "M", "SD", "Least", "Most")
    report.table(header, rows, "demographics", "The participants who are analysed.")
    report.record(demographics=results)


def report_conditions(report: Report, conditions: Sequence[MeasuredCondition]) -> None:
    """Show how much each robot reveals about its type, whatever the protocol calls its policy."""
    if not conditions:
        return
    rows = []
    for policy, game, verdict, bits, reward in conditions:
        found = in_words(verdict.value) if verdict else "undecided"
        rows.append((policy, game, found, apa.number(bits, 3), apa.number(reward)))
    header = ("Policy", "Game", "Verdict", "Bits revealed", "Expected reward")
    caption = (
        "Each policy with the human that it expects: its verdict, the bits that its play reveals "
        "about its type under the game's prior, and the points that the team then earns."
    )
    report.heading("Conditions")
    report.table(header, rows, "verdicts", caption)
    keys = ("policy", "game", "verdict", "bits_revealed", "expected_reward")
    report.record(conditions=[dict(zip(keys, values, strict=True)) for values in conditions])


def report_incidents(report: Report, dataset: Dataset) -> None:
    """Count the incidents by condition, since more of them in one could confound the results."""
    participants = dataset.sample.enrolled if dataset.sample else []
    _report_faults(report, participants)
    _report_hesitations(report, participants)
    if "reward" in dataset.measures:
        _report_takeovers(report, dataset, dataset.measures["reward"])


def _report_faults(report: Report, participants: Sequence[Participant]) -> None:
    counts = Counter[tuple[str, str, str]]()
    for participant in participants:
        for play, pause in participant.faults:
            counts[play.algorithm, play.robot_type, pause.cause.value] += 1
        for play, _ in participant.voided:
            counts[play.algorithm, play.robot_type, "voided"] += 1
    rows = [(*fault, count) for fault, count in sorted(counts.items())]
    keys = ("algorithm", "robot_type", "cause", "count")
    report.record(faults=[dict(zip(keys, row, strict=True)) for row in rows])
    if rows:
        report.heading("Faults by condition")
        report.paragraph(
            "Pauses and voided towers of all participants, complete or not. A voided tower is in "
            "no test."
        )
        report.table(("Policy", "Robot type", "Cause", "Count"), rows, "table")


def _report_hesitations(report: Report, participants: Sequence[Participant]) -> None:
    durations = defaultdict(list)
    for participant in participants:
        for play, hesitation in participant.hesitations:
            others = tuple(pair for pair in play.levels if pair[0] not in (POLICY, ROBOT_TYPE))
            durations[play.algorithm, play.robot_type, others].append(hesitation.seconds)

    rows, results = [], []
    for (algorithm, robot_type, others), seconds in sorted(durations.items()):
        levels = [f"{in_words(factor)} {level}" for factor, level in others]
        condition = ", ".join([algorithm, robot_type, *levels])
        rows.append((condition, len(seconds), apa.number(sum(seconds), 1)))
        where = {"algorithm": algorithm, "robot_type": robot_type, "levels": dict(others)}
        results.append({**where, "count": len(seconds), "seconds": sum(seconds)})
    report.record(hesitations=results)
    if rows:
        count, total = sum(map(len, durations.values())), sum(map(sum, durations.values()))
        report.heading("Hesitations by condition")
        report.finding(f"The arm hesitated {counted(count, 'time')}, for {total:.1f} s in all.")
        report.paragraph(
            "It stood still in mid-move, in the participant's view. This counts everyone, analysed "
            "or not."
        )
        report.table(("Condition", "Count", "Seconds"), rows, "table")


def _report_takeovers(report: Report, dataset: Dataset, reward: Measure) -> None:
    """List the games in which a supervisor took over, and test the reward without them."""
    overruled = reward.rows[reward.rows[TAKEOVERS] > 0]
    total = sum(bool(game.outcome["takeovers"]) for game in dataset.games) or len(overruled)
    left_out_count = total - len(overruled)
    if not total:
        return
    report.heading("Takeovers")
    report.finding(
        f"A supervisor overruled the policy in {counted(len(overruled), 'tower')} of complete "
        f"participants, which are in the results above, and in {left_out_count} of incomplete or "
        f"excluded ones, which are not. The export has all {total}."
    )
    listed = overruled[[PARTICIPANT, GAME, POLICY, ROBOT_TYPE, TAKEOVERS]].to_numpy()
    rows = [
        (name, apa.number(game if game > 0 else None, 0), policy, robot_type, int(rounds))
        for name, game, policy, robot_type, rounds in listed
    ]
    header = ("Participant", "Tower", "Policy", "Robot type", "Rounds taken over")
    report.table(header, rows, "table")

    means, pairs = compare_levels(replace(reward, rows=reward.rows.drop(overruled.index)), POLICY)
    without = None
    if len(pairs) == 1:
        add_t_test_table(report, " − ".join(means), {"Points, without those towers": pairs[0].test})
        without = means | to_plain(pairs[0].test)
    counts = {"towers": len(overruled), "counts": "complete participants"}
    report.record(takeovers={**counts, "towers_of_everyone": total, "reward_without": without})
