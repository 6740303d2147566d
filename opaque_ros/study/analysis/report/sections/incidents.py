"""What went wrong at the bench: pauses, voided games, the arm's hesitations, and takeovers."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from opaque_ros.study.analysis.data.dataset import Dataset
from opaque_ros.study.analysis.data.games import game_measure
from opaque_ros.study.analysis.names import in_words
from opaque_ros.study.analysis.report import apa
from opaque_ros.study.analysis.report.builder import Report
from opaque_ros.study.analysis.report.sections.contrasts import (
    OPAQUE_MINUS_TRANSPARENT,
    add_t_test_table,
    compare_algorithms,
    contrast_numbers,
)
from opaque_ros.study.protocol.factors import POLICY, ROBOT_TYPE
from opaque_ros.study.store.participant import Participant
from opaque_ros.text import counted


def report_incidents(report: Report, dataset: Dataset) -> None:
    """Count the incidents by condition, since more of them in one could confound the results."""
    participants = dataset.sample.enrolled if dataset.sample else []
    _report_faults(report, participants)
    _report_hesitations(report, participants)
    _report_takeovers(report, dataset)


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
        report.table(("Algorithm", "Robot type", "Cause", "Count"), rows)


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
        results.append(
            {
                "algorithm": algorithm,
                "robot_type": robot_type,
                "levels": dict(others),
                "count": len(seconds),
                "seconds": sum(seconds),
            }
        )
    report.record(hesitations=results)
    if rows:
        count, total = sum(map(len, durations.values())), sum(map(sum, durations.values()))
        report.heading("Hesitations by condition")
        report.finding(f"The arm hesitated {counted(count, 'time')}, for {total:.1f} s in all.")
        report.paragraph(
            "It stood still in mid-move, in the participant's view. This counts everyone, analysed "
            "or not."
        )
        report.table(("Condition", "Count", "Seconds"), rows)


def _report_takeovers(report: Report, dataset: Dataset) -> None:
    """List the games in which a supervisor took over, and test the reward without them."""
    overruled = [game for game in dataset.games if game.takeovers]
    left_out_count = sum(bool(game.takeovers) for game in dataset.games_left_out)
    total = len(overruled) + left_out_count
    if not total:
        return
    report.heading("Takeovers")
    report.finding(
        f"A supervisor overruled the policy in {counted(len(overruled), 'tower')} of complete "
        f"participants, which are in the results above, and in {left_out_count} of incomplete or "
        f"excluded ones, which are not. The export has all {total}."
    )
    rows = [
        (game.participant, game.number, game.algorithm, game.robot_type, game.takeovers)
        for game in overruled
    ]
    report.table(("Participant", "Tower", "Algorithm", "Robot type", "Rounds taken over"), rows)

    other_games = [game for game in dataset.games if not game.takeovers]
    contrast = compare_algorithms(game_measure(other_games, "reward"))
    if contrast:
        tests = {"Points, without those towers": contrast.test}
        add_t_test_table(report, OPAQUE_MINUS_TRANSPARENT, tests)
    report.record(
        takeovers={
            "towers": len(overruled),
            "counts": "complete participants",
            "towers_of_everyone": total,
            "reward_without": contrast_numbers(contrast) if contrast else None,
        }
    )
