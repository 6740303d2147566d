"""The t test, with Cohen's d and a test of equivalence (TOST)."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from opaque_ros.study.analysis.stats.descriptives import (
    ALPHA,
    Interval,
    confidence_interval,
    rounding_noise,
)

_BISECTIONS = 38
_MIN_SUM_OF_SQUARES = 1e-22
"""Differences that should all be 0 are too small for a relative tolerance to catch their error."""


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
    df = count - 1
    sum_of_squares = float(((sample - mean) ** 2).sum())
    if not df or sum_of_squares <= max(rounding_noise(sample), _MIN_SUM_OF_SQUARES):
        return TTest(mean, df, margin=margin)
    return t_test(mean, math.sqrt(sum_of_squares / df), count, df, margin)


def t_test(
    estimate: float, sd: float, effective_n: float, df: int, margin: float | None = None
) -> TTest:
    """Test an estimate whose standard error is `sd` / √`effective_n`."""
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
