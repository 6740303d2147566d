"""The checks and size limits that every kind of game shares."""

import functools
import math
import numbers
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from opaque_ros.errors import InputError, TooLarge

MAX_STEPS = 1_000
MAX_TYPES = 64
MAX_ACTIONS = 127
MAX_REWARD = 1e100
MAX_LISTED_MOVES = 1_000_000
# Lets 0.33 stand for a third, and still refuses 0.5 beside 0.49.
ROUNDING_PER_CHANCE = 0.004
MAX_ROUNDING = 0.02


@functools.lru_cache(4096)
def exact(number: float) -> Fraction:
    """The fraction that a person meant by `number`: 1/10 for 0.1, and 3/10 for 1 - 0.7."""
    simple = Fraction(float(number)).limit_denominator(10**9)
    return simple if math.isclose(simple, number, rel_tol=1e-14) else Fraction(str(float(number)))


def complement(chance: float) -> float:
    """1 - chance, without the rounding that would make it a different fraction from the one
    meant.
    """
    return float(1 - exact(chance))


def check_names(names: Sequence[str], what: str, most: int) -> None:
    if isinstance(names, str):
        raise InputError(f"{what}: expected a list of names, found the text {names!r}")
    if not names:
        raise InputError(f"{what}: the list is empty; give at least one")
    if len(names) > most:
        raise InputError(f"{what}: {len(names):,} are past the limit of {most}; list fewer")
    for name in names:
        if not isinstance(name, str) or not name.strip() or not name.isprintable():
            raise InputError(f"{what}: a name must be one line of text, found {name!r}")
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"{what}: {name!r} is listed twice")


def check_probability(number: float, what: str) -> float:
    if not isinstance(number, numbers.Real) or not 0 <= number <= 1:
        raise InputError(f"{what} must be from 0 to 1, found {number!r}")
    return float(number)


def check_distribution(chances: Sequence[float], what: str) -> None:
    for chance in chances:
        check_probability(chance, f"each of {what}")
    if abs(sum(chances) - 1) > min(ROUNDING_PER_CHANCE * len(chances), MAX_ROUNDING):
        listed = " + ".join(f"{float(chance):g}" for chance in chances)
        raise InputError(f"{what} must sum to 1, but {listed} = {float(sum(chances)):g}")


def check_number(number: object, what: str) -> float:
    if not isinstance(number, numbers.Real) or not -MAX_REWARD <= float(number) <= MAX_REWARD:
        raise InputError(f"{what} must be a finite number within ±{MAX_REWARD:g}, found {number!r}")
    return float(number)


def check_move_count(count: int) -> None:
    if count > MAX_LISTED_MOVES:
        raise TooLarge(
            f"the game has over {MAX_LISTED_MOVES:,} moves (states × human actions × robot actions "
            "× outcomes), the limit for a Python game; reduce the steps, the states or the "
            "actions"
        )
