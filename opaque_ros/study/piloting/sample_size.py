"""The power of a planned t or F test by its noncentral distribution, and the sample it needs."""

import bisect
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy  # It loads `scipy.stats` on first use, which takes half a second.
from numpy.typing import ArrayLike

from opaque_ros.errors import InputError
from opaque_ros.people.estimate import Estimate
from opaque_ros.study.analysis.stats.elementary import FloatArray
from opaque_ros.study.analysis.stats.hypotheses import HypothesisTest
from opaque_ros.study.design.factorial import Design
from opaque_ros.study.protocol.hypotheses import Expectation, Hypothesis

MAX_PARTICIPANTS = 100_000
_MAX_NONCENTRALITY = 1000.0
"""Power is 0 or 1 long before this."""
_MIN_NONCENTRALITY = 1e-9
"""SciPy's noncentral F is wrong at exactly 0."""
_MIN_ERROR_DF = 4
"""With no more than this, F has no variance."""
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
    """A t test of one mean or of a contrast between equal groups, or an F test of several.

    Attributes:
        alpha: The significance level, after any correction.
        spread: The estimate's standard error, times the root of the number of participants tested.
        groups: The number of groups that are compared, which is 1 within participants.
        share: The fraction of the study's participants who are in the test.
        margin: The largest effect that counts as equivalent.
        f_df: An F test's degrees of freedom: the effect's, and the error's for each participant.
            Its effect is the root of the noncentrality for each participant, and has no `spread`.
    """

    expect: Expectation
    alpha: float
    spread: float = 1.0
    groups: int = 1
    share: float = 1.0
    margin: float = 0.0
    f_df: tuple[float, float] | None = None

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
        if self.f_df:
            dfs = self.f_df[0], self.f_df[1] * df
            noncentrality = np.clip(effect**2 * tested, _MIN_NONCENTRALITY, _MAX_NONCENTRALITY)
            critical_f = scipy.stats.f.isf(self.alpha, *dfs)
            return np.asarray(scipy.stats.ncf.sf(critical_f, *dfs, noncentrality))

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
        # The radius of the 95% region of all the test's contrasts. For one, it is 1.96 sd.
        radius = sd * math.sqrt(scipy.special.chdtri(test.f_df[0] if test.f_df else 1, 0.05))
        low, high = mean - radius, mean + radius
        nearest_zero, farthest = min(max(0.0, low), high), max(low, high, key=abs)
        hardest, easiest = {
            Expectation.GREATER: (low, high),
            Expectation.LESS: (high, low),
            Expectation.DIFFERENT: (nearest_zero, farthest),
            Expectation.EQUIVALENT: (farthest, nearest_zero),
        }[test.expect]
        return cls(
            Estimate(mean, (max(low, 0.0) if test.f_df else low, high)),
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


def effect_of(
    planned: PlannedTest, results: Sequence[HypothesisTest], truths_vary: bool
) -> tuple[PlannedTest, float, float] | None:
    """Return the test with its noise, and its effect's mean and sd, from simulated studies.

    Their estimates vary by sampling error, which each test reports, and by the fit's own
    uncertainty, which is therefore the rest. This is a random-effects meta-analysis. There is no
    result if the studies have no variance to test.
    """

    def pooled(estimates: FloatArray, sampling_variance: float) -> tuple[float, float]:
        total = sampling_variance
        if truths_vary and len(estimates) > 1:
            total = max(float(estimates.var(ddof=1)), sampling_variance)
        # The simulation's own error counts as uncertainty too.
        return float(estimates.mean()), total - sampling_variance + total / len(estimates)

    count = results[0].n
    if errors := [_standard_error(result) for result in results if result.t is not None]:
        sampling_variance = float(np.square(errors).sum()) / len(results)
        mean, variance = pooled(
            np.array([one.estimate or 0.0 for one in results]), sampling_variance
        )
        return (
            replace(planned, spread=math.sqrt(sampling_variance * count)),
            mean,
            math.sqrt(variance),
        )

    rows = [(result.F, *result.df) for result in results if isinstance(result.df, tuple)]
    f_ratio, df, error_df = np.array(rows).reshape(-1, 3).T
    if not rows or error_df.mean() <= _MIN_ERROR_DF:
        return None
    # The mean of a noncentral F gives an estimate of λ without bias, and its variance the error.
    estimates = df * (f_ratio * (1 - 2 / error_df) - 1)
    k, m, noncentrality = float(df.mean()), float(error_df.mean()), max(estimates.mean(), 0)
    sampling_variance = 2 * ((k + noncentrality) ** 2 + (k + 2 * noncentrality) * (m - 2)) / (m - 4)
    mean, variance = pooled(estimates, sampling_variance)
    # λ is the squared length of k contrasts, each of which is uncertain by the same s. So its mean
    # is length² + k s², and its variance is 4 length² s² + 2 k s⁴.
    squared = math.sqrt(max(max(mean, 0) ** 2 - k * variance / 2, 0))
    s_squared = (math.sqrt(squared**2 + k * variance / 2) - squared) / k
    planned = replace(planned, f_df=(k, m / (count - planned.groups)))
    return planned, math.sqrt(squared / count), math.sqrt(s_squared / count)


def _standard_error(test: HypothesisTest) -> float:
    """Recover it from a t test's interval."""
    low, high = test.interval or (0, 0)
    return float((high - low) / 2 / scipy.special.stdtrit(test.df, (1 + test.confidence) / 2))
