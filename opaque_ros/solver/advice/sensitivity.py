"""Where each advice holds as one or two of a game's numbers change, and how near the game is to a
border.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from opaque_ros.errors import InputError
from opaque_ros.games import Game
from opaque_ros.games.files.parameters import GameParameters
from opaque_ros.solver import limits
from opaque_ros.solver.advice.curves import curves_of
from opaque_ros.solver.advice.recommendation import recommend
from opaque_ros.solver.advice.trade_off import TradeOff
from opaque_ros.solver.advice.weight_search import BEST_ALONE, trade_offs
from opaque_ros.solver.methods import solve_from_start
from opaque_ros.solver.verdicts import OptimalPolicies, judge

_BORDER_PRECISION = 1e-5
"""Of the range that is varied."""


class Point(NamedTuple):
    """The trade-off with some numbers at these `values`."""

    values: Mapping[str, float]
    trade_off: TradeOff


class Border(NamedTuple):
    """The nearest `value` of one number, on one side of the game's own, beyond which the advice is
    another.
    """

    key: str
    value: float
    distance: float
    """From the game's own value: negative below it."""
    advice: OptimalPolicies | None


class AdviceMap(NamedTuple):
    """The `points` of a grid over `ranges`, the last key changing fastest; the game's `own`; and
    its `borders`.
    """

    ranges: Mapping[str, Sequence[float]]
    points: tuple[Point, ...]
    own: Point
    borders: tuple[Border, ...]


Progress = Callable[[Sequence[Mapping[str, float]]], Iterable[Mapping[str, float]]]


def map_advice(
    numbers: GameParameters, ranges: Mapping[str, Sequence[float]], progress: Progress = iter
) -> AdviceMap:
    """Solve the game at every combination of the `ranges`' values, which rise.

    `progress` may wrap that loop.

    Raises:
        InputError: naming the values, for a game that they make illegal or too large.
    """
    limits.POINTS.check(math.prod(map(len, ranges.values())))
    survey = _Survey(numbers)
    # A mistake is likeliest at the ends, and should not wait for the middle to be solved.
    for corner in itertools.product(*((values[-1], values[0]) for values in ranges.values())):
        survey.at(dict(zip(ranges, corner, strict=True)))
    own = survey.at({key: numbers.own[key] for key in ranges})
    grid = [
        dict(zip(ranges, values, strict=True)) for values in itertools.product(*ranges.values())
    ]
    points = tuple(map(survey.at, progress(grid)))
    borders = (
        border for key, values in ranges.items() for border in survey.borders(own, key, values)
    )
    return AdviceMap(ranges, points, own, tuple(borders))


class _Survey:
    def __init__(self, numbers: GameParameters) -> None:
        self._numbers = numbers
        self._points: dict[tuple[float, ...], Point] = {}

    def at(self, values: Mapping[str, float]) -> Point:
        if (key := tuple(values.values())) not in self._points:
            try:
                self._points[key] = Point(values, _trade_off(self._numbers.at(values)))
            except InputError as error:
                where = ", ".join(f"{name} = {value:g}" for name, value in values.items())
                raise type(error)(f"at {where}: {error}").with_traceback(
                    error.__traceback__
                ) from None
        return self._points[key]

    def borders(self, own: Point, key: str, values: Sequence[float]) -> Iterator[Border]:
        """Walk outwards along one number from the game's own values, to the first border on each
        side.
        """
        here = own.values[key]
        for outwards in (
            [x for x in reversed(values) if x < here],
            [x for x in values if x > here],
        ):
            found = (
                self._border(own, key, values, *step)
                for step in itertools.pairwise([here, *outwards])
            )
            yield from itertools.islice(filter(None, found), 1)

    def _border(
        self, own: Point, key: str, values: Sequence[float], same: float, other: float
    ) -> Border | None:
        """The border between two values, if the further has other advice than the game's own."""
        is_whole = key in self._numbers.whole and all(float(value).is_integer() for value in values)
        precision = 1 if is_whole else _BORDER_PRECISION * (values[-1] - values[0])

        def advice(value: float) -> OptimalPolicies | None:
            """None where the value makes no game, as for a goal that falls between two points of a
            grid.
            """
            try:
                return self.at({**own.values, key: value}).trade_off.advice
            except InputError:
                return None

        if advice(other) is own.trade_off.advice:
            return None
        while abs(other - same) > precision:
            middle = (same + other) // 2 if is_whole else _plainest_between(same, other)
            if advice(middle) is None:
                return Border(key, other, _distance(other, own.values[key]), advice(other))
            same, other = (
                (middle, other) if advice(middle) is own.trade_off.advice else (same, middle)
            )
        value = other if is_whole else min(other, same, key=lambda end: len(repr(end)))
        # A tie at one value alone is only the way from one advice to the next, which may even be
        # the same.
        step = 0 if is_whole else math.copysign(precision, other - same)
        beyond = advice(
            other + step if values[0] <= other + step <= values[-1] else other
        ) or advice(other)
        distance = _distance(value, own.values[key])
        return None if beyond is own.trade_off.advice else Border(key, value, distance, beyond)


def _distance(value: float, own: float) -> float:
    return float(f"{value - own:.12g}") + 0.0


def _trade_off(game: Game) -> TradeOff:
    optimal, lengths = solve_from_start(game, False), [game.steps]
    plays = optimal.play(lengths)
    verdicts, _ = next(next(judge(optimal, lengths, plays)).by_start())
    advice = recommend(optimal, curves_of(optimal), {game.steps: verdicts.optimal_policies})
    if advice[0].kind is None:
        raise limits.TooLarge(
            "the game is too large to advise on; reduce the steps, the states or the types"
        )
    return trade_offs(optimal, plays, [verdicts.optimal_policies], advice, BEST_ALONE)[0]


def _plainest_between(one: float, other: float) -> float:
    """The number with the fewest digits in the middle half, so that a border at a round number is
    found exactly.
    """
    middle, reach = (one + other) / 2, abs(other - one) / 4
    places = -math.ceil(math.log10(reach)) - 1
    return next(
        each for more in range(4) if abs((each := round(middle, places + more)) - middle) <= reach
    )
