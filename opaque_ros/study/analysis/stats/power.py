"""The sample size that a paired t test needs."""

import bisect
import math

import scipy  # It loads `scipy.stats` on first use, which takes half a second.

from opaque_ros.errors import InputError

MAX_PARTICIPANTS = 100_000
_MIN_PARTICIPANTS = 2
_MAX_EFFECT_SIZE = 10


def check_power_and_alpha(power: float, alpha: float) -> None:
    """Raise `InputError` unless 0 < alpha < power < 1."""
    if not 0 < alpha < power < 1:
        raise InputError(
            f"alpha and power must lie between 0 and 1, in that order; found {alpha:g} and "
            f"{power:g}"
        )


def participants_needed(effect: float, power: float = 0.8, alpha: float = 0.05) -> int:
    """Return the smallest sample in which a two-sided paired t test has the given power.

    Args:
        effect: Cohen's d of the paired differences. Its sign does not matter.

    Raises:
        InputError: for a value out of range, or an effect too small to study.
    """
    check_power_and_alpha(power, alpha)
    if not 0 < abs(effect) <= _MAX_EFFECT_SIZE:
        raise InputError(
            f"the effect size must be above 0 and at most {_MAX_EFFECT_SIZE}, found {abs(effect):g}"
        )

    def is_enough(count: int) -> bool:
        return _paired_t_test_power(abs(effect), count, alpha) >= power

    count = bisect.bisect_left(range(MAX_PARTICIPANTS + 1), True, _MIN_PARTICIPANTS, key=is_enough)
    if count > MAX_PARTICIPANTS:
        raise InputError(
            f"an effect of {effect:g} needs more than {MAX_PARTICIPANTS:,} participants"
        )
    return count


def _paired_t_test_power(effect: float, count: int, alpha: float) -> float:
    df, noncentrality = count - 1, effect * math.sqrt(count)
    critical_t = scipy.stats.t.isf(alpha / 2, df)
    # The lower tail is written as an upper one, since SciPy's `cdf` can give NaN where it is tiny.
    tails = scipy.stats.nct.sf(critical_t, df, [noncentrality, -noncentrality])
    return float(tails.sum())
