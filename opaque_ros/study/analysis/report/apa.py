"""Numbers and tests as the APA's style writes them."""

import math
from collections.abc import Sequence

from opaque_ros.study.analysis.report.parts import NumberCell
from opaque_ros.study.analysis.stats.anova import Effect
from opaque_ros.study.analysis.stats.t_tests import ALPHA, Difference, Summary

DIFFERENCE_HEADINGS = ("Difference", "Low", "High", "t", "df", "p", "d", "d low", "d high")
_LEAST_P = 0.001
_PLACES = 2
_MOST_DIGITS = 15
"""A number that needs more before or after its point is written with an exponent."""


def places_for(spread: float) -> int:
    """Decimal places that show three digits of a measure's standard deviation, and at least two."""
    return max(_PLACES, 2 - math.floor(math.log10(spread))) if spread > 0 else _PLACES


def number(value: float | None, places: int = _PLACES) -> NumberCell:
    if value is not None and (places > _MOST_DIGITS or abs(value) >= 10 ** (_MOST_DIGITS + 1)):
        return NumberCell(value, f"{value:.3e}")
    # Adding 0 turns -0.0 into 0.0.
    return NumberCell(value, "" if value is None else f"{round(value, places) + 0:.{places}f}")


def bounded(value: float | None, places: int = _PLACES) -> NumberCell:
    """A statistic that cannot exceed 1, and so has no leading zero."""
    text = number(value, places).text
    return NumberCell(
        value, text.replace("0.", ".", 1) if text.lstrip("-").startswith("0.") else text
    )


def p_value(p: float | None) -> NumberCell:
    if p is not None and p < _LEAST_P:
        return NumberCell(p, "< .001")
    if (
        p is not None and round(p, 3) == ALPHA and p < ALPHA
    ):  # Rounded, it would read as not significant.
        return NumberCell(p, f"< {bounded(ALPHA, 3).text}")
    return NumberCell(p, "> .999") if p is not None and p > 1 - _LEAST_P else bounded(p, 3)


def ends(
    interval: tuple[float, float] | None, places: int = _PLACES
) -> tuple[NumberCell, NumberCell]:
    low, high = interval or (None, None)
    return number(low, places), number(high, places)


def difference_cells(test: Difference, places: int) -> tuple[object, ...]:
    return (
        number(test.difference, places),
        *ends(test.interval, places),
        number(test.t),
        test.df,
        p_value(test.p),
        number(test.d),
        *ends(test.d_interval),
    )


def p_clause(p: float | None) -> str:
    text = p_value(p).text
    return f"p {text}" if text.startswith(("<", ">")) else f"p = {text}"


def mean_clause(summary: Summary, places: int = _PLACES) -> str:
    spread = f", SD = {number(summary.sd, places).text}" * (summary.sd is not None)
    return f"M = {number(summary.mean, places).text}{spread}"


def f_clause(effect: Effect) -> str:
    """With the Greenhouse-Geisser correction, which changes only a within effect of several degrees
    of freedom.
    """
    corrected = (f"{df * (effect.epsilon or 1):.2f}".removesuffix(".00") for df in effect.df)
    size = f"= {bounded(effect.partial_eta_squared).text}".replace("= .00", "< .01")
    return (
        f"F({', '.join(corrected)}) = {number(effect.F).text}, {p_clause(effect.p_corrected)}, "
        f"partial η² {size}"
    )


def t_clause(test: Difference, p: float | None, places: int) -> str:
    low, high = ends(test.interval, places)
    statistic = f"t({test.df}) = {number(test.t).text}"
    return (
        f"95% CI [{low.text}, {high.text}], {statistic}, {p_clause(p)}, d = {number(test.d).text}"
    )


def is_significant(p: float | None) -> bool:
    return p is not None and p < ALPHA


def listed(items: Sequence[str], joint: str = "and") -> str:
    """As in "a, b, and c"."""
    if len(items) <= 2:
        return f" {joint} ".join(items)
    return f"{', '.join(items[:-1])}, {joint} {items[-1]}"


def spoken(name: str) -> str:
    """A column's, a factor's or an effect's name in a sentence."""
    return name.replace("_", " ").replace(":", " × ")


def opening(text: str) -> str:
    """With a capital first, and any others kept."""
    return text[:1].upper() + text[1:]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
