"""The power of a planned t test by the noncentral t distribution, and the sample that it needs."""

import bisect
import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import scipy  # It loads `scipy.stats` on first use, which takes half a second.
from numpy.typing import ArrayLike

from opaque_ros.errors import InputError
from opaque_ros.people.estimate import Estimate
from opaque_ros.study.analysis.stats.descriptives import FloatArray
from opaque_ros.study.design.factorial import Design
from opaque_ros.study.protocol.hypotheses import Expectation, Hypothesis

MAX_PARTICIPANTS = 100_000
_MAX_NONCENTRALITY = 1000.0
"""Power is 0 or 1 long before this."""
_Z_95 = 1.959964
_QUANTILES = (np.arange(199) + 0.5) / 199
"""Equally likely values stand for an uncertain effect, at these quantiles."""


def check_power_and_alpha(power: float, alpha: float) -> None:
    """Raise `InputError` unless 0 < alpha < power < 1."""
    if not 0 < alpha < power < 1:
        raise InputError(
            f"alpha and power must lie between 0 and 1, in that order; found {alpha:g} and "
            f"{power:g}"
        )


@dataclass(frozen=True)
class PlannedTest:
    """A t test of one mean, or of a contrast between equal groups.

    Attributes:
        alpha: The significance level, after any correction.
        spread: The estimate's standard error, times the root of the number of participants tested.
        groups: The number of groups that are compared, which is 1 within participants.
        share: The fraction of the study's participants who are in the test.
        margin: The largest effect that counts as equivalent.
    """

    expect: Expectation
    alpha: float
    spread: float = 1.0
    groups: int = 1
    share: float = 1.0
    margin: float = 0.0

    @classmethod
    def of(cls, hypothesis: Hypothesis, design: Design, alpha: float, sd: float) -> "PlannedTest":
        """Plan the test of a hypothesis in which participants' scores have this `sd` in a group."""
        between = {
            name: levels for name, levels in hypothesis.levels.items() if name in design.between
        }
        groups = math.prod(map(len, between.values()))
        share = groups / math.prod(len(design.levels(name)) for name in between)
        # A contrast adds or subtracts each group's mean, whose variance is sd² × groups / n.
        return cls(hypothesis.expect, alpha, sd * groups, groups, share, hypothesis.margin or 0)

    def power(self, effects: ArrayLike, participants: int) -> FloatArray:
        """Return the probability of supporting the hypothesis, for each true effect."""
        effect, tested = np.asarray(effects, np.float64), participants * self.share
        df = round(tested) - self.groups
        if df < 1:
            return np.zeros_like(effect)

        def one_sided(distance: FloatArray, alpha: float = self.alpha) -> FloatArray:
            noncentrality = distance * math.sqrt(tested) / self.spread
            noncentrality = np.clip(noncentrality, -_MAX_NONCENTRALITY, _MAX_NONCENTRALITY)
            critical_t = scipy.stats.t.isf(alpha, df)
            with np.errstate(all="ignore"):  # Far out in a tail, old SciPy warns or gives NaN.
                tail = scipy.stats.nct.sf(critical_t, df, noncentrality)
            return np.asarray(np.where(np.isnan(tail), noncentrality > critical_t, tail))

        match self.expect:
            case Expectation.GREATER:
                return one_sided(effect)
            case Expectation.LESS:
                return one_sided(-effect)
            case Expectation.DIFFERENT:
                return one_sided(effect, self.alpha / 2) + one_sided(-effect, self.alpha / 2)
            case Expectation.EQUIVALENT:
                # A lower bound, which is all but exact wherever the power is of use.
                both = one_sided(self.margin - effect) + one_sided(self.margin + effect) - 1
                return np.maximum(both, 0)

    def participants_needed(self, effects: ArrayLike, power: float) -> int | None:
        """Return the smallest sample with equal groups whose mean power over `effects` is enough.

        It is None past `MAX_PARTICIPANTS`.
        """
        step = max(round(self.groups / self.share), 1)
        sizes = range(step, MAX_PARTICIPANTS + 1, step)
        index = bisect.bisect_left(
            sizes, True, key=lambda n: self.power(effects, n).mean() >= power
        )
        return sizes[index] if index < len(sizes) else None


@dataclass(frozen=True)
class SampleSize:
    """What a test needs, when its effect is known only as a normal distribution.

    Attributes:
        effect: The mean of that distribution, and its middle 95%.
        on_average: The sample whose power, averaged over the distribution, is enough.
        fewest, most: The samples for the easiest and the hardest effect in that interval.
            Each of these three is None where no sample is enough.
        power_range: For each of some sample sizes, the power at that hardest and easiest effect.
    """

    effect: Estimate
    on_average: int | None
    fewest: int | None
    most: int | None
    power_range: Mapping[int, tuple[float, float]]

    @classmethod
    def of(
        cls, test: PlannedTest, mean: float, sd: float, power: float, sizes: tuple[int, ...]
    ) -> "SampleSize":
        low, high = mean - _Z_95 * sd, mean + _Z_95 * sd
        nearest_zero, farthest = min(max(0.0, low), high), max(low, high, key=abs)
        hardest, easiest = {
            Expectation.GREATER: (low, high),
            Expectation.LESS: (high, low),
            Expectation.DIFFERENT: (nearest_zero, farthest),
            Expectation.EQUIVALENT: (farthest, nearest_zero),
        }[test.expect]
        return cls(
            Estimate(mean, (low, high)),
            on_average=test.participants_needed(mean + sd * scipy.special.ndtri(_QUANTILES), power),
            fewest=test.participants_needed(easiest, power),
            most=test.participants_needed(hardest, power),
            power_range={
                size: (float(test.power(hardest, size)), float(test.power(easiest, size)))
                for size in sizes
            },
        )

    @property
    def needed(self) -> int | None:
        """The sample to plan for. There is none while the hypothesis may well be false."""
        return self.on_average if self.most else None
