"""How many participants a within-subject comparison needs."""

import bisect

from opaque_ros.errors import InputError

MAX_PARTICIPANTS = 100_000


def check_power_and_alpha(power: float, alpha: float) -> None:
    if not 0 < alpha < power < 1:
        raise InputError(
            f"alpha and power must lie between 0 and 1, in that order; found {alpha:g} and "
            f"{power:g}"
        )


def participants_needed(effect: float, power: float = 0.8, alpha: float = 0.05) -> int:
    """The fewest for a two-sided paired t test to find `effect`, Cohen's d of the differences, with
    this power.

    Raises:
        InputError: for a value out of range, or an effect too small to study.
    """
    from statsmodels.stats.power import (
        TTestPower,
    )  # takes a second to load, which a simulation is spared

    check_power_and_alpha(power, alpha)
    if not 0 < abs(effect) <= 10:
        raise InputError(f"the effect size must be above 0 and at most 10, found {abs(effect):g}")

    def enough(count: int) -> bool:
        # SciPy gives NaN where the power is 1 to within rounding.
        return not TTestPower().power(abs(effect), count, alpha) < power

    count = bisect.bisect_left(range(MAX_PARTICIPANTS + 1), True, 2, key=enough)
    if count > MAX_PARTICIPANTS:
        raise InputError(
            f"an effect of {effect:g} needs more than {MAX_PARTICIPANTS:,} participants"
        )
    return count
