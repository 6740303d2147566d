"""Checks on the names and numbers that define a game, and exact arithmetic on typed decimals."""

import functools
import math
import numbers
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from opaque_ros.errors import InputError

MAX_STEPS = 1_000
MAX_TYPES = 64
MAX_ACTIONS = 127
"""The solver stores an action's index in one signed byte."""
MAX_MAGNITUDE = 1e100

# How far typed probabilities may miss a sum of 1. Three times 0.33 passes; 0.5 + 0.49 does not.
_SLACK_PER_PROBABILITY = 0.004
_MAX_SLACK = 0.02


@functools.lru_cache(4096)
def exact(number: float) -> Fraction:
    """The fraction that a person meant by `number`: 1/10 for 0.1, and 3/10 for 1 - 0.7."""
    simple = Fraction(float(number)).limit_denominator(10**9)
    if math.isclose(simple, number, rel_tol=1e-14):
        return simple
    return Fraction(str(float(number)))


def complement(probability: float) -> float:
    """1 - probability, without rounding error: 0.3 for 0.7."""
    return float(1 - exact(probability))


def check_names(names: Sequence[str], what: str, limit: int) -> None:
    """Require 1 to `limit` distinct names, each one line of text. Errors call them `what`."""
    if isinstance(names, str):
        raise InputError(f"{what}: expected a list of names, found the text {names!r}")
    if not names:
        raise InputError(f"{what}: the list is empty; give at least one")
    if len(names) > limit:
        raise InputError(f"{what}: {len(names):,} are past the limit of {limit}; list fewer")
    for name in names:
        if not isinstance(name, str) or not name.strip() or not name.isprintable():
            raise InputError(f"{what}: a name must be one line of text, found {name!r}")
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"{what}: {name!r} is listed twice")


def check_probability(number: float, what: str) -> float:
    """Require a number from 0 to 1, and return it as a float."""
    if not isinstance(number, numbers.Real) or not 0 <= number <= 1:
        raise InputError(f"{what} must be from 0 to 1, found {number!r}")
    return float(number)


def check_distribution(probabilities: Sequence[float], what: str) -> None:
    """Require probabilities that sum to 1, allowing for decimals that a person has rounded."""
    for probability in probabilities:
        check_probability(probability, f"each of {what}")
    total = float(sum(probabilities))
    slack = min(_SLACK_PER_PROBABILITY * len(probabilities), _MAX_SLACK)
    if abs(total - 1) > slack:
        terms = " + ".join(f"{float(probability):g}" for probability in probabilities)
        raise InputError(f"{what} must sum to 1, but {terms} = {total:g}")


def check_number(number: object, what: str, limit: float = MAX_MAGNITUDE) -> float:
    """Require a finite number, and return it as a float."""
    if not isinstance(number, numbers.Real) or not abs(float(number)) <= limit:
        raise InputError(f"{what} must be a finite number within ±{limit:g}, found {number!r}")
    return float(number)
