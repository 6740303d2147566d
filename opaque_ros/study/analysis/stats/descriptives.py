"""Means, confidence intervals, correlation and a scale's reliability."""

import math
import sys
from dataclasses import dataclass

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

    @property
    def standard_error(self) -> float:
        """The standard error of the mean, or 0 for a single value."""
        return (self.sd or 0) / math.sqrt(self.n)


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
    return Descriptives(
        count, mean, sd, confidence_interval(mean, sd / math.sqrt(count), count - 1)
    )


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
