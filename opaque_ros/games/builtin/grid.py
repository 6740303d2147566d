"""Games in which both players push one point around a box: the paper's reaching and driving
tasks.
"""

import itertools
import math
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from opaque_ros.errors import InputError, choose
from opaque_ros.games.checks import check_names, check_number, exact
from opaque_ros.games.exploration import Rules
from opaque_ros.games.game import Game
from opaque_ros.games.states import State

MAX_AXES = 6
MAX_STATES = 500_000
MAX_MOVES = 20_000_000

_TESTS = {
    "at": operator.eq,
    "min": operator.ge,
    "max": operator.le,
    "above": operator.gt,
    "below": operator.lt,
}


@dataclass(frozen=True)
class Axis:
    """A coordinate's range and spacing.

    Without a `step`, it is the widest that fits the moves and the start.
    """

    min: float
    max: float
    step: float | None = None

    def __post_init__(self) -> None:
        if check_number(self.min, "min") > check_number(self.max, "max"):
            raise InputError(f"min ({self.min:g}) is above max ({self.max:g})")
        if self.step is not None and check_number(self.step, "step") <= 0:
            raise InputError(f"step must be above 0, found {self.step:g}")


@dataclass(frozen=True)
class RewardRule:
    """Pays `value` plus `per` times each coordinate, in the states that meet every bound.

    All are keyed by axis.
    """

    value: float = 0.0
    per: Mapping[str, float] = field(default_factory=dict)
    at: Mapping[str, float] = field(default_factory=dict)
    min: Mapping[str, float] = field(default_factory=dict)
    max: Mapping[str, float] = field(default_factory=dict)
    above: Mapping[str, float] = field(default_factory=dict)
    below: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_number(self.value, "value")
        for key in ("per", *_TESTS):
            for axis, number in getattr(self, key).items():
                check_number(number, f"{key}.{axis}")


@dataclass(frozen=True, kw_only=True)
class GridGame(Game):
    """The next state is state + human's move + robot's move, clipped to the axes.

    A state is a tuple of floats.

    On arrival the team earns the first of `rewards` that applies, and at the end the first of
    `final_rewards`.
    """

    axes: Mapping[str, Axis]
    human_moves: Mapping[str, tuple[float, ...]]
    robot_moves: Mapping[str, tuple[float, ...]]
    rewards: tuple[RewardRule, ...] = ()
    final_rewards: tuple[RewardRule, ...] = ()
    human_actions: tuple[str, ...] = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "human_actions", tuple(self.human_moves))
        super().__post_init__()
        check_names(tuple(self.axes), "axes", MAX_AXES)
        for unknown in (name for name in self.robot_actions if name not in self.robot_moves):
            raise InputError(
                f"write the move {unknown!r} as {choose(unknown, self.robot_moves, 'robot move')!r}"
            )
        for rule, key in itertools.product((*self.rewards, *self.final_rewards), ("per", *_TESTS)):
            for axis in getattr(rule, key):
                choose(axis, self.axes, "axis")
        for what, vector in {"the start": self.start, **self._named_moves}.items():
            if len(vector) != len(self.axes):
                raise InputError(
                    f"{what} needs a number for each axis ({', '.join(self.axes)}), found "
                    f"{len(vector)}"
                )
            for number in vector:
                check_number(number, what)
        for (name, axis), number in zip(self.axes.items(), self.start, strict=True):
            if not exact(axis.min) <= exact(number) <= exact(axis.max):
                raise InputError(
                    f"the start has {name} = {number:g}, outside {axis.min:g} to {axis.max:g}"
                )
        object.__setattr__(self, "start", tuple(float(exact(number)) for number in self.start))
        states = math.prod(self._shape)
        if (
            states > MAX_STATES
            or states * len(self.human_actions) * len(self.robot_actions) > MAX_MOVES
        ):
            raise InputError(
                f"the grid is past the limit of {MAX_STATES:,} states and {MAX_MOVES:,} moves "
                "(states × human moves × robot moves); shorten the axes, widen their steps, or "
                "round the start and the moves"
            )

    def __init_subclass__(cls) -> None:
        for name in sorted({"move", "reward", "final_reward"} & vars(cls).keys()):
            raise InputError(
                f"a GridGame's {name} comes from its fields; subclass Game to write your own"
            )

    def move(self, state: State, human: str, robot: str) -> State:
        return self.rules.states[self.rules.arrival[self._place(state, human, robot)]]

    def reward(self, state: State, human: str, robot: str) -> float:
        return float(self.rules.reward[self._place(state, human, robot)])

    def final_reward(self, state: State) -> float:
        return float(self.rules.final_reward[self.rules.index[state]])

    def state_in_words(self, state: State) -> str:
        return ", ".join(
            f"{axis} = {number:g}" for axis, number in zip(self.axes, state, strict=True)
        )

    def distance(self, first: str, second: str) -> float:
        """The L1 distance between two moves."""
        pairs = zip(self.robot_moves[first], self.robot_moves[second], strict=True)
        return float(sum(abs(exact(one) - exact(other)) for one, other in pairs))

    def check_meaningful(self) -> None:
        super().check_meaningful()
        for key, rules in {"reward": self.rewards, "final_reward": self.final_rewards}.items():
            unpaid = np.ones(len(self.rules.states), bool)
            for place, rule in enumerate(rules):
                applies = _applies(rule, self._points)
                if not applies.any():
                    raise InputError(
                        f"{key}[{place}] is never paid, as no state meets its bounds "
                        f"({_bounds_in_words(rule)}): {self._axes_in_words()}; move the bounds "
                        "onto the grid, or delete the rule"
                    )
                if not (applies & unpaid).any():
                    raise InputError(
                        f"{key}[{place}] is never paid, as only the first rule that applies is, and"
                        " earlier ones apply wherever it does; list it before them, or delete it"
                    )
                unpaid &= ~applies

    @property
    def starts(self) -> Sequence[State]:
        return self.rules.states

    @cached_property
    def rules(self) -> Rules:
        cells = np.indices(self._shape).reshape(len(self.axes), -1)
        robot = self._in_cells([self.robot_moves[name] for name in self.robot_actions])
        human = self._in_cells(list(self.human_moves.values()))
        arrival = np.zeros((len(robot), len(human), cells.shape[1]), np.intp)
        for axis, size in enumerate(self._shape):
            push = np.clip(robot[:, None, axis] + human[:, axis], -size, size).astype(np.intp)
            arrival *= size
            arrival += np.clip(cells[axis] + push[..., None], 0, size - 1)
        reward, final = _paid(self.rewards, self._points), _paid(self.final_rewards, self._points)
        return Rules(
            list(itertools.product(*self._coordinates)), arrival, reward[arrival], final, len(final)
        )

    @cached_property
    def _coordinates(self) -> list[list[float]]:
        return list(map(_ticks, self.axes.values(), self._spacings, self._shape))

    @cached_property
    def _points(self) -> dict[str, NDArray[np.float64]]:
        """Every state's coordinate on each axis."""
        grids = np.meshgrid(*self._coordinates, indexing="ij")
        return {name: grid.ravel() for name, grid in zip(self.axes, grids, strict=True)}

    def _axes_in_words(self) -> str:
        return ", and ".join(
            f"{name} runs from {axis.min:g} to {axis.max:g} in steps of {float(spacing):g}"
            for (name, axis), spacing in zip(self.axes.items(), self._spacings, strict=True)
        )

    @property
    def _named_moves(self) -> dict[str, tuple[float, ...]]:
        players = {"human": self.human_moves, "robot": self.robot_moves}
        return {
            f"the {who} move {name!r}": move
            for who, moves in players.items()
            for name, move in moves.items()
        }

    @cached_property
    def _spacings(self) -> list[Fraction]:
        spacings = []
        for place, (name, axis) in enumerate(self.axes.items()):
            lengths = {what: exact(move[place]) for what, move in self._named_moves.items()}
            lengths[f"max ({axis.max:g})"] = exact(axis.max) - exact(axis.min)
            lengths[f"the start ({self.start[place]:g})"] = exact(self.start[place]) - exact(
                axis.min
            )
            unit = math.lcm(*(length.denominator for length in lengths.values()))
            widest = Fraction(
                math.gcd(*(int(length * unit) for length in lengths.values())) or 1, unit
            )
            spacings.append(widest if axis.step is None else exact(axis.step))
            for what in (what for what, length in lengths.items() if length % spacings[-1]):
                raise InputError(
                    f"{what} is off the grid: {name} runs from {axis.min:g} in steps of "
                    f"{axis.step:g}"
                )
        return spacings

    @cached_property
    def _shape(self) -> tuple[int, ...]:
        pairs = zip(self.axes.values(), self._spacings, strict=True)
        return tuple(
            int((exact(axis.max) - exact(axis.min)) / spacing) + 1 for axis, spacing in pairs
        )

    def _in_cells(self, moves: Sequence[tuple[float, ...]]) -> NDArray[np.float64]:
        return np.array(
            [
                [float(exact(x) / d) for x, d in zip(move, self._spacings, strict=True)]
                for move in moves
            ]
        )

    def _place(self, state: State, human: str, robot: str) -> tuple[int, int, int]:
        return (
            self.robot_actions.index(robot),
            self.human_actions.index(human),
            self.rules.index[state],
        )


def _ticks(axis: Axis, spacing: Fraction, size: int) -> list[float]:
    """Counted in whole units, so that each is rounded once."""
    unit = math.lcm(exact(axis.min).denominator, spacing.denominator)
    low, step = int(exact(axis.min) * unit), int(spacing * unit)
    return [(low + count * step) / unit for count in range(size)]


def _paid(
    rules: Sequence[RewardRule], points: Mapping[str, NDArray[np.float64]]
) -> NDArray[np.float64]:
    paid = np.zeros_like(next(iter(points.values())))
    for rule in reversed(rules):
        slope = sum(points[choose(axis, points, "axis")] * rate for axis, rate in rule.per.items())
        paid = np.where(_applies(rule, points), rule.value + slope, paid)
    return paid


def _applies(rule: RewardRule, points: Mapping[str, NDArray[np.float64]]) -> NDArray[np.bool_]:
    applies = np.ones_like(next(iter(points.values())), bool)
    for key, test in _TESTS.items():
        for axis, bound in getattr(rule, key).items():
            applies &= test(points[choose(axis, points, "axis")], float(exact(bound)))
    return applies


def _bounds_in_words(rule: RewardRule) -> str:
    return ", ".join(
        f"{axis} {key} {bound:.12g}" for key in _TESTS for axis, bound in getattr(rule, key).items()
    )
