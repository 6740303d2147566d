"""Where each type may be after some moves of a game of chance, in exact fractions, and arithmetic
on that.
"""

import functools
import operator
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

Effect: TypeAlias = tuple[tuple[tuple[int, Fraction], ...], ...]
"""What a joint action does at a node: for each type, its next nodes and their chances."""


class Place(NamedTuple):
    """A type at a node or, if it is `settled`, bound for the final belief with that number."""

    robot_type: int
    number: int
    settled: bool = False


Spread: TypeAlias = dict[Place, Fraction]
"""Each type's chance of each node, or of each final belief once that can no longer change."""


class Prospect(NamedTuple):
    """The final beliefs that a type can reach from a node, as a bit mask, and the range of their
    mean score.
    """

    beliefs: int
    low: float
    high: float


Prospects: TypeAlias = list[dict[Place, Prospect]]
"""By moves left."""


def is_together(effect: Effect) -> bool:
    return all(own == effect[0] for own in effect[1:])


def mean(prospects: Iterable[tuple[Prospect, float]]) -> Prospect:
    """The prospect of meeting each of some with its chance."""
    beliefs, low, high = 0, 0.0, 0.0
    for each, chance in prospects:
        beliefs, low, high = (
            beliefs | each.beliefs,
            low + chance * each.low,
            high + chance * each.high,
        )
    return Prospect(beliefs, low, high)


def widest(prospects: Sequence[Prospect]) -> Prospect:
    """The prospect of choosing among some."""
    beliefs, lows, highs = zip(*prospects, strict=True)
    return Prospect(functools.reduce(operator.or_, beliefs), min(lows), max(highs))


def by_node(spread: Spread) -> dict[int, Spread]:
    parts: dict[int, Spread] = {}
    for place, mass in spread.items():
        if not place.settled:
            parts.setdefault(place.number, {})[place] = mass
    return parts


def less(spread: Spread, other: Spread, times: Fraction) -> Spread:
    difference = {
        place: spread.get(place, 0) - times * other.get(place, 0) for place in spread | other
    }
    return {place: mass for place, mass in difference.items() if mass}


def basis(spreads: Iterable[Spread]) -> list[Spread]:
    """By Gaussian elimination. At one node there are never more than there are types."""
    basis: list[Spread] = []
    for spread in spreads:
        for known in basis:
            pivot = next(iter(known))
            spread = less(spread, known, spread.get(pivot, 0) / known[pivot])
        if spread:
            basis.append(spread)
    return basis
