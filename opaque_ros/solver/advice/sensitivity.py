"""Where each advice holds as one or two of a game's numbers change, and the nearest borders."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from opaque_ros.errors import InputError, TooLarge
from opaque_ros.games.continuous.game import ContinuousGame
from opaque_ros.games.files.parameters import GameParameters
from opaque_ros.games.game import Game
from opaque_ros.solver import limits
from opaque_ros.solver.advice.curves import curves_of
from opaque_ros.solver.advice.recommendation import AdviceReason, recommend
from opaque_ros.solver.advice.trade_off import TradeOff
from opaque_ros.solver.advice.weight_search import BEST_ONLY, search_weights
from opaque_ros.solver.advice.wording import WHAT_TO_DO
from opaque_ros.solver.methods import solve_from_start
from opaque_ros.solver.verdicts import OptimalPolicies, judge_start

_BORDER_PRECISION = 1e-5
"""As a fraction of the range that is varied."""
_APPROXIMATE_BORDER_PRECISION = 5e-3

_Values: TypeAlias = Mapping[str, float]


class MapPoint(NamedTuple):
    """The trade-off with some parameters set to these `values`."""

    values: _Values
    trade_off: TradeOff


class Border(NamedTuple):
    """The nearest `value` of one parameter, on one side of the game's, at which the advice changes.

    Attributes:
        distance: `value` less the game's own value.
        advice: the advice beyond the border.
    """

    key: str
    value: float
    distance: float
    advice: OptimalPolicies | None


class AdviceMap(NamedTuple):
    """The advice over a grid of parameter values.

    Attributes:
        points: the grid over `ranges`, with the last parameter changing fastest.
        current: the game as it is.
    """

    ranges: Mapping[str, Sequence[float]]
    points: tuple[MapPoint, ...]
    current: MapPoint
    borders: tuple[Border, ...]

    def summary(self) -> str:
        """The game's own advice, and how far each parameter can move before that changes."""
        values, trade_off = self.current
        where = " and ".join(f"{key} = {value:.6g}" for key, value in values.items())
        caveat = ", although Eq. 4 says otherwise" if trade_off.overrules_eq4 else ""
        sentences = [f"This game has {where}: {WHAT_TO_DO[trade_off.advice]}{caveat}."]
        for key, tried in self.ranges.items():
            borders = [border for border in self.borders if border.key == key]
            borders.sort(key=lambda border: abs(border.distance))
            sentences += map(_describe_border, borders)
            if not borders:
                sentences.append(
                    f"There is no border along {key}, from {tried[0]:g} to {tried[-1]:g}."
                )
        if tied := sum(point.trade_off.recommendation.ties_matter for point in self.points):
            sentences.append(
                f"At {tied} of the points a tie in Eq. 4 changes the expected reward, "
                "though not the advice."
            )
        return " ".join(sentences)


def map_advice(
    parameters: GameParameters,
    ranges: Mapping[str, Sequence[float]],
    progress: Callable[[Sequence[_Values]], Iterable[_Values]] = iter,
) -> AdviceMap:
    """Solve the game at every combination of the values in `ranges`, which must ascend.

    Args:
        progress: wraps the loop over the grid, as `tqdm` does.

    Raises:
        InputError: naming the values, if they make the game invalid or too large.
    """
    limits.POINTS.check(math.prod(map(len, ranges.values())))
    mapper = _AdviceMapper(parameters, ranges)

    def combinations(axes: Iterable[Sequence[float]]) -> list[_Values]:
        return [dict(zip(ranges, values, strict=True)) for values in itertools.product(*axes)]

    # A mistake is likeliest at the ends, and should not wait for the middle to be solved.
    for corner in combinations((values[-1], values[0]) for values in ranges.values()):
        mapper.solve(corner)
    current = mapper.solve({key: parameters.values[key] for key in ranges})
    points = tuple(map(mapper.solve, progress(combinations(ranges.values()))))
    borders = tuple(border for key in ranges for border in mapper.borders(current, key))
    return AdviceMap(ranges, points, current, borders)


class _AdviceMapper:
    """Solves each point once, and searches between points for borders."""

    def __init__(self, parameters: GameParameters, ranges: Mapping[str, Sequence[float]]) -> None:
        self._parameters = parameters
        self._ranges = ranges
        self._points: dict[tuple[float, ...], MapPoint] = {}

    def solve(self, values: _Values) -> MapPoint:
        key = tuple(values.values())
        if key not in self._points:
            try:
                trade_off = _trade_off(self._parameters.game_with(values))
            except InputError as error:
                where = ", ".join(f"{name} = {value:g}" for name, value in values.items())
                located = type(error)(f"at {where}: {error}")
                # The traceback is how an error is traced to a line of a user's game.
                raise located.with_traceback(error.__traceback__) from None
            self._points[key] = MapPoint(values, trade_off)
        return self._points[key]

    def borders(self, current: MapPoint, key: str) -> Iterator[Border]:
        """Walk outwards from the game's own value of one parameter, to a border on each side."""
        here = current.values[key]
        below = [value for value in reversed(self._ranges[key]) if value < here]
        above = [value for value in self._ranges[key] if value > here]
        for outwards in (below, above):
            for near, far in itertools.pairwise([here, *outwards]):
                if border := self._border_between(current, key, near, far):
                    yield border
                    break

    def _border_between(
        self, current: MapPoint, key: str, near: float, far: float
    ) -> Border | None:
        """Bisect for the border, if the advice at `far` is not the game's own."""
        tried = self._ranges[key]
        is_integer = key in self._parameters.integers and all(value % 1 == 0 for value in tried)
        is_approximate = isinstance(self._parameters.game, ContinuousGame)
        fraction = _APPROXIMATE_BORDER_PRECISION if is_approximate else _BORDER_PRECISION
        precision = 1 if is_integer else fraction * (tried[-1] - tried[0])
        current_advice = current.trade_off.advice

        def trade_off_at(value: float) -> TradeOff | None:
            """None if the value makes no game, as with a goal between two points of a grid."""
            try:
                return self.solve({**current.values, key: value}).trade_off
            except InputError:
                return None

        def advice_at(value: float) -> OptimalPolicies | None:
            trade_off = trade_off_at(value)
            return trade_off.advice if trade_off else None

        def border_at(value: float, advice: OptimalPolicies | None) -> Border:
            distance = float(f"{value - current.values[key]:.12g}") + 0.0
            return Border(key, value, distance, advice)

        if advice_at(far) is current_advice:
            return None
        while abs(far - near) > precision:
            middle = (near + far) // 2 if is_integer else _simplest_between(near, far)
            if trade_off_at(middle) is None:
                return border_at(far, advice_at(far))
            if advice_at(middle) is current_advice:
                near = middle
            else:
                far = middle
        if is_integer:
            return border_at(far, advice_at(far))

        # A tie at a single value only separates two regions, whose advice may even be the same.
        past_far = far + math.copysign(precision, far - near)
        is_in_range = tried[0] <= past_far <= tried[-1]
        beyond = advice_at(past_far if is_in_range else far) or advice_at(far)
        simpler_end = min(far, near, key=lambda value: len(repr(value)))
        return None if beyond is current_advice else border_at(simpler_end, beyond)


def _trade_off(game: Game) -> TradeOff:
    optimal = solve_from_start(game)
    results = optimal.play([game.steps])
    (verdicts,) = judge_start(optimal, [game.steps], results)
    (advice,) = recommend(optimal, curves_of(optimal), {game.steps: verdicts.optimal_policies})
    if advice.reason is AdviceReason.TOO_LARGE:
        raise TooLarge(
            "the game is too large to advise on; reduce the steps, the states or the types"
        )
    (trade_off,) = search_weights(
        optimal, results, [verdicts.optimal_policies], [advice], BEST_ONLY
    )
    return trade_off


def _simplest_between(one: float, other: float) -> float:
    """The number with fewest digits in the middle half, so that a round border is found exactly."""
    middle = (one + other) / 2
    margin = abs(other - one) / 4
    decimals = -math.ceil(math.log10(margin)) - 1
    while abs(round(middle, decimals) - middle) > margin:
        decimals += 1
    return round(middle, decimals)


def _describe_border(border: Border) -> str:
    side = "higher" if border.distance > 0 else "lower"
    where = f"{abs(border.distance):.4g} {side}" if border.distance else "the game's own"
    return (
        f"There is a border at {border.key} = {border.value:.6g}, which is {where}; "
        f"across it, {WHAT_TO_DO[border.advice]}."
    )
