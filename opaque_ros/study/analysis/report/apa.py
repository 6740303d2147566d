"""Formats numbers and test results in APA style."""

import math
from collections.abc import Mapping, Sequence

from opaque_ros.study.analysis.report.parts import NumberCell
from opaque_ros.study.analysis.stats.anova import AnovaEffect
from opaque_ros.study.analysis.stats.elementary import ALPHA, Descriptives, TTest, is_significant
from opaque_ros.text import listed

T_TEST_HEADER = ("Difference", "Low", "High", "t", "df", "p", "d", "d low", "d high")

_DECIMALS = 2
_SMALLEST_P = 0.001
_MAX_DIGITS = 15
"""A number that needs more digits before or after its point is written with an exponent."""


def decimals_for(sd: float) -> int:
    """Return the decimals that show three digits of a standard deviation, and at least two."""
    return max(_DECIMALS, 2 - math.floor(math.log10(sd))) if sd > 0 else _DECIMALS


def number(value: float | None, decimals: int = _DECIMALS) -> NumberCell:
    if value is None:
        return NumberCell(None, "")
    if decimals > _MAX_DIGITS or abs(value) >= 10 ** (_MAX_DIGITS + 1):
        return NumberCell(value, f"{value:.3e}")
    rounded = round(value, decimals) + 0  # Adding 0 turns -0.0 into 0.0.
    return NumberCell(value, f"{rounded:.{decimals}f}")


def bounded(value: float | None, decimals: int = _DECIMALS) -> NumberCell:
    """Format a statistic that cannot exceed 1, and so has no leading zero."""
    text = number(value, decimals).text
    if text.startswith(("0.", "-0.")):
        text = text.replace("0.", ".", 1)
    return NumberCell(value, text)


def number_pair(
    pair: tuple[float, float] | None, decimals: int = _DECIMALS
) -> tuple[NumberCell, NumberCell]:
    """Format two numbers, such as the ends of an interval, or leave both cells empty."""
    first, second = pair or (None, None)
    return number(first, decimals), number(second, decimals)


def p_value(p: float | None) -> NumberCell:
    if p is None:
        return number(None)
    if p < _SMALLEST_P:
        return NumberCell(p, "< .001")
    if p > 1 - _SMALLEST_P:
        return NumberCell(p, "> .999")
    if is_significant(p) and round(p, 3) == ALPHA:  # Rounded, it would read as not significant.
        return NumberCell(p, f"< {bounded(ALPHA, 3)}")
    return bounded(p, 3)


def t_test_cells(test: TTest, decimals: int) -> tuple[NumberCell | int, ...]:
    """Return the cells that go under `T_TEST_HEADER`."""
    return (
        number(test.difference, decimals),
        *number_pair(test.interval, decimals),
        number(test.t),
        test.df,
        p_value(test.p),
        number(test.d),
        *number_pair(test.d_interval),
    )


def format_p(p: float | None) -> str:
    """Such as "p = .031" or "p < .001"."""
    if p is None:
        return "no test"
    text = p_value(p).text
    return f"p {text}" if text.startswith(("<", ">")) else f"p = {text}"


def format_mean(sample: Descriptives, decimals: int = _DECIMALS) -> str:
    """Such as "M = 4.20, SD = 1.05"."""
    mean = f"M = {number(sample.mean, decimals)}"
    return mean if sample.sd is None else f"{mean}, SD = {number(sample.sd, decimals)}"


def format_df(dfs: Sequence[float]) -> str:
    """Such as "1.62, 16.20" or "2, 20"."""
    return ", ".join(f"{df:.2f}".removesuffix(".00") for df in dfs)


def format_f_test(effect: AnovaEffect) -> str:
    """Such as "F(1.62, 16.20) = 9.17, p = .013, partial η² = .48", with corrected df and p."""
    corrected_df = format_df([df * (effect.epsilon or 1) for df in effect.df])
    size = bounded(effect.partial_eta_squared).text
    effect_size = "partial η² < .01" if size == ".00" else f"partial η² = {size}"
    statistic = f"F({corrected_df}) = {number(effect.F)}"
    return f"{statistic}, {format_p(effect.p_corrected)}, {effect_size}"


def format_t_test(test: TTest, p: float | None, decimals: int = _DECIMALS) -> str:
    """Such as "difference = 0.50, 95% CI [0.10, 0.90], t(12) = 2.72, p = .019, d = 0.76"."""
    low, high = number_pair(test.interval, decimals)
    estimate = f"difference = {number(test.difference, decimals)}, 95% CI [{low}, {high}]"
    return f"{estimate}, t({test.df}) = {number(test.t)}, {format_p(p)}, d = {number(test.d)}"


def name_some(reasons: Mapping[str, str], most: int | None = None, joint: str = "; ") -> str:
    """Such as "P1 (dropped out); P2 (declined); and 3 more"."""
    named = [f"{name} ({reason})" for name, reason in reasons.items()][:most]
    rest = [f"and {len(reasons) - len(named)} more"] if len(reasons) > len(named) else []
    return joint.join(named + rest)


def series(items: Sequence[str], conjunction: str = "and") -> str:
    """Such as "a, b, and c", with the serial comma that APA style requires."""
    return listed(items, conjunction, serial_comma=True)
