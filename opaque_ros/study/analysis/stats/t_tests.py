"""The tests, on one value for each participant.

What cannot be computed, as with no variance, is None.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import optimize, special

from opaque_ros.study.analysis.stats.anova import Effect as Effect
from opaque_ros.study.analysis.stats.anova import anova, rounding_noise

ALPHA = 0.05
_NO_VARIANCE = 1e-22
"""Differences that should all be 0 have no size of their own to measure their rounding against."""


@dataclass(frozen=True)
class Difference:
    """A two-sided t test of a mean difference, with 95% intervals.

    `d` is Cohen's d of the differences (d_z).

    `equivalence_p` is that of the two one-sided tests that the difference lies within `margin` of
    0.
    """

    difference: float
    df: int
    t: float | None = None
    p: float | None = None
    interval: tuple[float, float] | None = None
    d: float | None = None
    d_interval: tuple[float, float] | None = None
    margin: float | None = None
    equivalence_p: float | None = None


@dataclass(frozen=True)
class Summary:
    """A sample's size, mean and standard deviation, and the mean's 95% interval."""

    n: int
    mean: float
    sd: float | None = None
    interval: tuple[float, float] | None = None

    @property
    def reach(self) -> float:
        """Half of the interval's width."""
        return self.interval[1] - self.mean if self.interval else 0.0


def describe(values: ArrayLike) -> Summary:
    sample = np.asarray(values, float)
    count, mean = len(sample), float(sample.mean())
    if count < 2:
        return Summary(count, mean)
    unit = (
        2.0 ** math.frexp(np.abs(sample).max())[1] / 2
    )  # The squares of huge values would overflow.
    sd = float((sample / unit).std(ddof=1)) * unit
    return Summary(count, mean, sd, _interval(mean, sd / math.sqrt(count), count - 1))


def difference(values: ArrayLike, margin: float | None = None) -> Difference:
    """Test whether the mean of each participant's difference is 0."""
    sample = np.asarray(values, float)
    count, mean = len(sample), float(sample.mean())
    squares = float(((sample - mean) ** 2).sum())
    if count < 2 or squares <= max(rounding_noise(sample), _NO_VARIANCE):
        return Difference(mean, count - 1, margin=margin)
    return t_test(mean, math.sqrt(squares / (count - 1)), count, count - 1, margin)


def paired(
    first: Mapping[str, float], second: Mapping[str, float], margin: float | None = None
) -> Difference | None:
    """`first` minus `second`, over the participants who are in both."""
    values = [first[name] - second[name] for name in first if name in second]
    return difference(values, margin) if values else None


def repeated_anova(cells: NDArray[np.float64], factors: Sequence[str]) -> dict[str, Effect]:
    """Every effect of the factors that vary.

    `cells` has an axis of participants, then one for each factor.
    """
    return {name: effect for name, effect in anova(cells, factors).items() if effect.df[0]}


def mixed_anova(
    groups: Sequence[NDArray[np.float64]], between: str, within: str
) -> dict[str, Effect]:
    """Type III effects of one factor between groups and one within.

    A group has a row a participant.
    """
    labels = [str(place) for place, group in enumerate(groups) for _ in group]
    inside, across, both = anova(np.concatenate(groups), [within], {between: labels}).values()
    return {between: across, within: inside, f"{between}:{within}": both}


def t_test(
    estimate: float, sd: float, count: float, df: int, margin: float | None = None
) -> Difference:
    """The test of an `estimate` that is as precise as a mean of `count` values whose standard
    deviation is `sd`.
    """
    root = math.sqrt(count)
    error = sd / root
    t = estimate / error
    return Difference(
        estimate,
        df,
        t,
        p=2 * float(special.stdtr(df, -abs(t))),
        interval=_interval(estimate, error, df),
        d=estimate / sd,
        d_interval=(
            _noncentrality(t, df, 1 - ALPHA / 2) / root,
            _noncentrality(t, df, ALPHA / 2) / root,
        ),
        margin=margin,
        equivalence_p=float(special.stdtr(df, (abs(estimate) - margin) / error))
        if margin
        else None,
    )


def _interval(estimate: float, error: float, df: int) -> tuple[float, float]:
    reach = error * float(special.stdtrit(df, 1 - ALPHA / 2))
    return estimate - reach, estimate + reach


def _noncentrality(t: float, df: int, tail: float) -> float:
    """The noncentrality under which a share `tail` of t values falls below `t`."""

    def excess(shift: float) -> float:
        # SciPy gives NaN far out in a tail.
        share = float(special.nctdtr(df, shift, t))
        return (float(shift < t) if math.isnan(share) else share) - tail

    reach = 6 + 4 * abs(t) / math.sqrt(df)
    return float(optimize.brentq(excess, t - reach, t + reach))
