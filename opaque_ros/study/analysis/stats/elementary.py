"""Means, confidence intervals, correlation, reliability, and the t test with Cohen's d and TOST."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

FloatArray = NDArray[np.float64]
Interval = tuple[float, float]

ALPHA = 0.05
"""The significance level of every test. Confidence intervals are at 1 - ALPHA."""

_RELATIVE_ROUNDING = 1e-11
"""Variation below this share of a value is rounding, as in a number written with 12 digits."""
_MAX_ROUNDING = 1e-7
"""Variation above this is real however large the values are, as in timestamps."""
_FLOAT_ROUNDING = 2 * sys.float_info.epsilon
_BISECTIONS = 38
_MIN_SUM_OF_SQUARES = 1e-22
"""Differences that should all be 0 are too small for a relative tolerance to catch their error."""


@dataclass(frozen=True)
class Descriptives:
    """A sample's size, mean and standard deviation, and the mean's 95% confidence interval."""

    n: int
    mean: float
    sd: float | None = None
    interval: Interval | None = None

    @property
    def margin_of_error(self) -> float:
        """Half of the interval's width, or 0 for a single value."""
        return self.interval[1] - self.mean if self.interval else 0.0


def describe(values: ArrayLike) -> Descriptives:
    """Summarise one or more values."""
    sample = np.asarray(values, float)
    count, mean = len(sample), float(sample.mean())
    if count < 2:
        return Descriptives(count, mean)
    # Dividing by a power of two is exact, and keeps the squares of huge values from overflowing.
    _, exponent = math.frexp(np.abs(sample).max())
    unit = 2.0 ** (exponent - 1)
    sd = float((sample / unit).std(ddof=1)) * unit
    interval = confidence_interval(mean, sd / math.sqrt(count), count - 1)
    return Descriptives(count, mean, sd, interval)


def confidence_interval(
    estimate: float, standard_error: float, df: int, confidence: float = 1 - ALPHA
) -> Interval:
    """Return the two-sided interval from Student's t distribution."""
    margin = standard_error * float(special.stdtrit(df, (1 + confidence) / 2))
    return estimate - margin, estimate + margin


def is_significant(p: float | None) -> bool:
    return p is not None and p < ALPHA


def correlation(first: FloatArray, second: FloatArray) -> float | None:
    """Return Pearson's r, or None if either variable is constant."""
    if not (_varies(first) and _varies(second)):
        return None
    return float(np.corrcoef(first, second)[0, 1])


def cronbach_alpha(ratings: FloatArray) -> float | None:
    """Return Cronbach's α of `ratings`, which has a row per response and a column per item.

    It is None with fewer than two responses or items, or if all totals are equal.
    """
    items = ratings.shape[1]
    totals = ratings.sum(axis=1)
    if items < 2 or not _varies(totals):
        return None
    return float(items / (items - 1) * (1 - ratings.var(axis=0).sum() / totals.var()))


def rounding_noise(values: FloatArray) -> float:
    """Return the largest sum of squared deviations that rounding these values could produce.

    A sum of squares no larger than this counts as zero, so that no test is run on rounding error.
    """
    sizes = np.abs(values)
    written_error = np.minimum(_RELATIVE_ROUNDING * sizes, _MAX_ROUNDING)
    errors = np.maximum(written_error, _FLOAT_ROUNDING * sizes)
    return float((errors**2).sum())


def _varies(values: FloatArray) -> bool:
    return len(values) > 1 and len(values) * float(values.var()) > rounding_noise(values)


class Contrast(NamedTuple):
    """A weighted sum of means, whose standard error is `sd` / √`effective_n`.

    `sd` is None where the participants do not differ, or are too few to tell.
    """

    estimate: float
    sd: float | None
    effective_n: float
    df: int


@dataclass(frozen=True)
class TTest:
    """A two-sided t test of a mean difference. The field names are keys of the JSON output.

    Without variance or a second participant, there is only the `difference` and `df`.

    Attributes:
        interval: the difference's 95% confidence interval.
        d: Cohen's d. For paired data it is that of the differences (d_z).
        margin: the largest difference that counts as equivalent, if equivalence was tested.
        equivalence_p: the larger p of the two one-sided tests against ±`margin`.
    """

    difference: float
    df: int
    t: float | None = None
    p: float | None = None
    interval: Interval | None = None
    d: float | None = None
    d_interval: Interval | None = None
    margin: float | None = None
    equivalence_p: float | None = None


def one_sample_t_test(
    values: ArrayLike, *, against: float = 0, margin: float | None = None
) -> TTest:
    """Test whether the mean of one value per participant differs from `against`."""
    sample = np.asarray(values, float) - against
    count, mean = len(sample), float(sample.mean())
    sum_of_squares = float(((sample - mean) ** 2).sum())
    varies = count > 1 and sum_of_squares > max(rounding_noise(sample), _MIN_SUM_OF_SQUARES)
    sd = math.sqrt(sum_of_squares / (count - 1)) if varies else None
    return t_test(Contrast(mean, sd, count, count - 1), margin)


def t_test(contrast: Contrast, margin: float | None = None) -> TTest:
    """Test whether a contrast differs from 0 and, with a `margin`, whether it is equivalent."""
    estimate, sd, effective_n, df = contrast
    if sd is None:
        return TTest(estimate, df, margin=margin)
    root_n = math.sqrt(effective_n)
    standard_error = sd / root_n
    t = estimate / standard_error
    equivalence_p = None
    if margin:
        equivalence_p = float(special.stdtr(df, (abs(estimate) - margin) / standard_error))
    radius = 6 + 4 * abs(t) / math.sqrt(df)
    lowest, highest = noncentrality_interval(
        lambda noncentrality: special.nctdtr(df, noncentrality, t), t, t - radius, t + radius
    )
    return TTest(
        estimate,
        df,
        t,
        p=2 * float(special.stdtr(df, -abs(t))),
        interval=confidence_interval(estimate, standard_error, df),
        d=estimate / sd,
        d_interval=(lowest / root_n, highest / root_n),
        margin=margin,
        equivalence_p=equivalence_p,
    )


def noncentrality_interval(
    cdf: Callable[[float], float], estimate: float, lowest: float, highest: float
) -> Interval:
    """Return the 95% interval of a noncentrality parameter, by bisection between two bounds.

    Args:
        cdf: for a noncentrality, the probability of a statistic below the observed one.
    """

    def solve(probability: float) -> float:
        low, high = lowest, highest
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            below = cdf(middle)
            # SciPy gives NaN far out in a tail.
            is_too_low = middle < estimate if math.isnan(below) else below > probability
            low, high = (middle, high) if is_too_low else (low, middle)
        return low

    return solve(1 - ALPHA / 2), solve(ALPHA / 2)
