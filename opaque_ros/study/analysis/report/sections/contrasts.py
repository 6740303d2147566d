"""The paired comparisons of the opaque and the transparent robot, which several sections make."""

from collections.abc import Mapping, Sequence

from opaque_ros.io.records import to_plain
from opaque_ros.study.analysis.data.games import GameResult, reward_by_half
from opaque_ros.study.analysis.data.measure import Measure
from opaque_ros.study.analysis.report import apa
from opaque_ros.study.analysis.report.builder import Report
from opaque_ros.study.analysis.stats.t_tests import Contrast, TTest, paired_contrast
from opaque_ros.study.protocol.schema import ALGORITHMS

OPAQUE_MINUS_TRANSPARENT = "Opaque less transparent"


def compare_algorithms(measure: Measure, margin: float | None = None) -> Contrast | None:
    """Test opaque minus transparent. Return None if nobody has the measure under both."""
    return paired_contrast(measure, "algorithm", "opaque", "transparent", margin)


def contrast_numbers(contrast: Contrast) -> dict[str, object]:
    """Return both means and the test's fields, side by side."""
    return {**contrast.means, **to_plain(contrast.test)}


def add_t_test_table(report: Report, label: str, tests: Mapping[str, TTest]) -> None:
    """Add a row for each test, with the names in a column headed `label`."""
    rows = [(name, *apa.t_test_cells(test, decimals=3)) for name, test in tests.items()]
    caption = (
        "Two-sided t tests, uncorrected. The difference and Cohen's d each have a 95% confidence "
        "interval."
    )
    report.table((label, *apa.T_TEST_HEADER), rows, name="differences", caption=caption)


def report_order_effects(report: Report, games: Sequence[GameResult]) -> None:
    """Test whether the reward changed from a participant's earlier games to their later ones."""
    rewards = reward_by_half(games)
    tests = {}
    for algorithm in ALGORITHMS:
        change = paired_contrast(rewards.where("algorithm", algorithm), "half", "later", "earlier")
        if change:
            tests[algorithm] = change.test
    report.record(order=tests)
    if tests:
        report.heading("Order effects")
        report.paragraph(
            "Reward on the 0-1 scale: the later half of a participant's games with an algorithm, "
            "less the earlier."
        )
        add_t_test_table(report, "Algorithm", tests)
