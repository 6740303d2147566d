"""The comparison that both the tower and the driving study make: opaque against transparent, within
participants.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean, median

from opaque_ros.io.records import to_plain
from opaque_ros.study.analysis.data.store import Observation, means
from opaque_ros.study.analysis.report.builder import Report
from opaque_ros.study.analysis.stats.t_tests import Difference, paired
from opaque_ros.study.protocol.schema import ALGORITHMS

Measure = Callable[[Observation], float | None]


@dataclass(frozen=True)
class Contrast:
    """`samples` holds each participant's mean by algorithm, and `test` is opaque minus
    transparent.
    """

    samples: dict[str, dict[str, float]]
    test: Difference

    def mean(self, algorithm: str) -> float:
        return fmean(self.samples[algorithm].values())

    def plain(self) -> dict[str, object]:
        return {**{name: self.mean(name) for name in ALGORITHMS}, **to_plain(self.test)}


def contrast(
    rows: Sequence[Observation], measure: Measure, margin: float | None = None
) -> Contrast | None:
    """None when nobody has the measure under both algorithms."""
    samples = {
        name: means((row for row in rows if row.algorithm == name), measure) for name in ALGORITHMS
    }
    test = paired(samples["opaque"], samples["transparent"], margin)
    return Contrast(samples, test) if test else None


def order_effects(rows: Sequence[Observation], report: Report) -> dict[str, object]:
    """Whether rewards changed from the earlier to the later half of each participant's games with
    an algorithm.
    """
    numbered = [row for row in rows if row.number]
    if not numbered:
        return {}
    played = defaultdict(list)
    for row in numbered:
        played[row.participant, row.algorithm].append(row.number or 0)
    middle = {key: median(numbers) for key, numbers in played.items()}

    def half(algorithm: str, side: int) -> dict[str, float]:
        own = (row for row in numbered if row.algorithm == algorithm)
        chosen = (
            row
            for row in own
            if side * ((row.number or 0) - middle[row.participant, algorithm]) > 0
        )
        return means(chosen, lambda row: row.scaled)

    tests = {name: paired(half(name, 1), half(name, -1)) for name in ALGORITHMS}
    if any(tests.values()):
        report.heading("Order effects")
        report.text(
            "Reward on the 0-1 scale: the later half of a participant's games with an algorithm, "
            "less the earlier."
        )
        report.differences("Algorithm", tests)
    return {name: to_plain(test) for name, test in tests.items() if test}
