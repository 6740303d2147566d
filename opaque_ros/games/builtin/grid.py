"""Games in which both players push one point around a box: the paper's reaching and driving."""

import itertools
import math
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from opaque_ros.errors import InputError, choose
from opaque_ros.games.checks import check_names, check_number, exact
from opaque_ros.games.drawing.grid import GridMap, Orientation, draw_grid, orientation_of
from opaque_ros.games.drawing.plane import Goal, Plane
from opaque_ros.games.drawing.sketch import Locate, Sketch
from opaque_ros.games.exploration import CONTINUOUS_REMEDY
from opaque_ros.games.game import Game
from opaque_ros.games.states import State
from opaque_ros.games.tabulated import DenseGame

MAX_AXES = 6
MAX_STATES = 500_000
MAX_MOVES = 20_000_000

_COMPARISONS = {
    "at": operator.eq,
    "min": operator.ge,
    "max": operator.le,
    "above": operator.gt,
    "below": operator.lt,
}
"""The fields of a `RewardRule` that bound a coordinate."""

_Coordinates: TypeAlias = Mapping[str, NDArray[np.float64]]
"""For each axis, the coordinate of every state."""


@dataclass(frozen=True)
class Axis:
    """A coordinate's range and spacing.

    Without a `step`, the spacing is the widest that fits the moves and the start.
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
    """Pays `value`, plus `per` times each coordinate, in the states that meet all its bounds.

    Every mapping is keyed by axis.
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
        for key in ("per", *_COMPARISONS):
            for axis, number in getattr(self, key).items():
                check_number(number, f"{key}.{axis}")

    @property
    def bounds(self) -> list[tuple[str, str, float]]:
        """Each bound as (axis, comparison, number), such as ("x", "above", 2.5)."""
        return [
            (axis, comparison, number)
            for comparison in _COMPARISONS
            for axis, number in getattr(self, comparison).items()
        ]


@dataclass(frozen=True, kw_only=True, repr=False)
class GridGame(Game):
    """The next state is the state plus both players' moves, clipped to the axes.

    A state is a tuple of floats, one for each axis.

    Attributes:
        human_moves, robot_moves: the displacement of each action.
        rewards: on arriving in a state, the team earns the first of these that applies.
        final_rewards: the same, for the state in which the game ends.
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
        self._check_names()
        self._check_vectors()
        object.__setattr__(self, "start", tuple(float(exact(number)) for number in self.start))
        state_count = math.prod(self._shape)
        move_count = state_count * len(self.human_actions) * len(self.robot_actions)
        if state_count > MAX_STATES or move_count > MAX_MOVES:
            raise InputError(
                f"the grid is past the limit of {MAX_STATES:,} states and {MAX_MOVES:,} moves "
                "(states × human moves × robot moves); shorten the axes, widen their steps, "
                f"round the start and the moves, {CONTINUOUS_REMEDY}"
            )

    def __init_subclass__(cls) -> None:
        for name in ("final_reward", "move", "reward"):
            if name in vars(cls):
                raise InputError(
                    f"a GridGame's {name} comes from its fields; subclass Game to write your own"
                )

    def move(self, state: State, human: str, robot: str) -> State:
        return self.tabulated.states[self.tabulated.next_index[self._cell(state, human, robot)]]

    def reward(self, state: State, human: str, robot: str) -> float:
        return float(self.tabulated.reward[self._cell(state, human, robot)])

    def final_reward(self, state: State) -> float:
        return float(self.tabulated.final_reward[self.tabulated.index[state]])

    def state_in_words(self, state: State) -> str:
        pairs = zip(self.axes, state, strict=True)
        return ", ".join(f"{axis} = {number:g}" for axis, number in pairs)

    def draw(self, sketch: Sketch, state: State) -> Locate | None:
        return draw_grid(sketch, self._map, state)

    @cached_property
    def plane(self) -> Plane | None:
        """A grid that is drawn as a chart of two axes has one. Goals are where it pays to end."""
        if len(self.axes) != 2 or self._map.orientation != Orientation(across=0, up=1):
            return None
        x, y = ((axis.min, axis.max) for axis in self.axes.values())
        finals = zip(self.tabulated.states, self.tabulated.final_reward.tolist(), strict=True)
        goals = tuple(Goal("", state, value) for state, value in finals if value > 0)
        human, robot = (
            {name: (move[0], move[1]) for name, move in moves.items()}
            for moves in (self.human_moves, self.robot_moves)
        )
        return Plane(x, y, goals, human, robot)

    def distance(self, first: str, second: str) -> float:
        """The L1 distance between two moves."""
        pairs = zip(self.robot_moves[first], self.robot_moves[second], strict=True)
        return float(sum(abs(exact(one) - exact(other)) for one, other in pairs))

    @property
    def starts(self) -> Sequence[State]:
        return self.tabulated.states

    @cached_property
    def arrival_rewards(self) -> NDArray[np.float64]:
        """The reward for arriving in each state of `tabulated`."""
        return self._rewards_by_state(self.rewards)

    @cached_property
    def tabulated(self) -> DenseGame:
        """The whole grid, computed with arrays instead of being explored move by move."""
        cells = np.indices(self._shape).reshape(len(self.axes), -1)
        robot_moves = self._in_cells([self.robot_moves[name] for name in self.robot_actions])
        human_moves = self._in_cells(list(self.human_moves.values()))
        next_index = np.zeros((len(robot_moves), len(human_moves), cells.shape[1]), np.intp)
        for axis, size in enumerate(self._shape):
            push = robot_moves[:, None, axis] + human_moves[:, axis]
            push = np.clip(push, -size, size).astype(np.intp)
            next_index *= size
            next_index += np.clip(cells[axis] + push[..., None], 0, size - 1)
        states = list(itertools.product(*self._ticks))
        return DenseGame(
            self,
            states,
            self._rewards_by_state(self.final_rewards),
            next_index=next_index,
            reward=self.arrival_rewards[next_index],
            playable=len(states),
        )

    def check_meaningful(self) -> None:
        super().check_meaningful()
        self._check_all_paid("reward", self.rewards)
        self._check_all_paid("final_reward", self.final_rewards)

    # Checks.

    def _check_names(self) -> None:
        check_names(tuple(self.axes), "axes", MAX_AXES)
        for action in self.robot_actions:
            spelling = choose(action, self.robot_moves, "robot move")
            if spelling != action:
                raise InputError(f"write the move {action!r} as {spelling!r}")
        for rule in (*self.rewards, *self.final_rewards):
            for axis in (*rule.per, *(axis for axis, _, _ in rule.bounds)):
                choose(axis, self.axes, "axis")

    def _check_vectors(self) -> None:
        for what, vector in {"the start": self.start, **self._labelled_moves}.items():
            if len(vector) != len(self.axes):
                raise InputError(
                    f"{what} needs a number for each axis ({', '.join(self.axes)}), "
                    f"found {len(vector)}"
                )
            for number in vector:
                check_number(number, what)
        for (name, axis), number in zip(self.axes.items(), self.start, strict=True):
            if not exact(axis.min) <= exact(number) <= exact(axis.max):
                raise InputError(
                    f"the start has {name} = {number:g}, outside {axis.min:g} to {axis.max:g}"
                )

    def _check_all_paid(self, key: str, rules: Sequence[RewardRule]) -> None:
        """Refuse a rule that no state would pay, since it is almost surely a mistake."""
        unpaid = np.ones(math.prod(self._shape), bool)
        for index, rule in enumerate(rules):
            applies = self._applies(rule)
            if not applies.any():
                bounds = ", ".join(f"{axis} {test} {x:.12g}" for axis, test, x in rule.bounds)
                raise InputError(
                    f"{key}[{index}] is never paid, as no state meets its bounds ({bounds}): "
                    f"{self._axes_in_words()}; move the bounds onto the grid, or delete the rule"
                )
            if not (applies & unpaid).any():
                raise InputError(
                    f"{key}[{index}] is never paid, as only the first rule that applies is, and "
                    "earlier ones apply wherever it does; list it before them, or delete it"
                )
            unpaid &= ~applies

    def _axes_in_words(self) -> str:
        return ", and ".join(
            f"{name} runs from {axis.min:g} to {axis.max:g} in steps of {float(spacing):g}"
            for (name, axis), spacing in zip(self.axes.items(), self._spacings, strict=True)
        )

    @property
    def _labelled_moves(self) -> dict[str, tuple[float, ...]]:
        """Every move, under the name that an error gives it."""
        human = {f"the human move {name!r}": move for name, move in self.human_moves.items()}
        robot = {f"the robot move {name!r}": move for name, move in self.robot_moves.items()}
        return human | robot

    # Geometry. It is in exact fractions, so that 0.1 + 0.2 lands on the state 0.3.

    @cached_property
    def _spacings(self) -> list[Fraction]:
        return [self._spacing(index, *named) for index, named in enumerate(self.axes.items())]

    def _spacing(self, index: int, name: str, axis: Axis) -> Fraction:
        """An axis's step, of which its length, the start and every move must be multiples."""
        start = self.start[index]
        lengths = {what: exact(move[index]) for what, move in self._labelled_moves.items()}
        lengths[f"max ({axis.max:g})"] = exact(axis.max) - exact(axis.min)
        lengths[f"the start ({start:g})"] = exact(start) - exact(axis.min)
        if axis.step is None:
            denominator = math.lcm(*(length.denominator for length in lengths.values()))
            numerator = math.gcd(*(int(length * denominator) for length in lengths.values()))
            return Fraction(numerator or 1, denominator)
        for what, length in lengths.items():
            if length % exact(axis.step):
                raise InputError(
                    f"{what} is off the grid: {name} runs from {axis.min:g} "
                    f"in steps of {axis.step:g}"
                )
        return exact(axis.step)

    @cached_property
    def _shape(self) -> tuple[int, ...]:
        return tuple(
            int((exact(axis.max) - exact(axis.min)) / spacing) + 1
            for axis, spacing in zip(self.axes.values(), self._spacings, strict=True)
        )

    @cached_property
    def _ticks(self) -> list[list[float]]:
        """The values along each axis. They are counted in integers, so each is rounded once."""
        ticks = []
        for axis, spacing, size in zip(
            self.axes.values(), self._spacings, self._shape, strict=True
        ):
            denominator = math.lcm(exact(axis.min).denominator, spacing.denominator)
            first = int(exact(axis.min) * denominator)
            step = int(spacing * denominator)
            ticks.append([(first + count * step) / denominator for count in range(size)])
        return ticks

    @cached_property
    def _coordinates(self) -> _Coordinates:
        grids = np.meshgrid(*self._ticks, indexing="ij")
        return {name: grid.ravel() for name, grid in zip(self.axes, grids, strict=True)}

    def _in_cells(self, moves: Sequence[tuple[float, ...]]) -> NDArray[np.float64]:
        """Moves as numbers of grid cells, by [move, axis]."""
        lengths = np.array([[exact(length) for length in move] for move in moves])
        return np.asarray(lengths / self._spacings, np.float64)

    def _cell(self, state: State, human: str, robot: str) -> tuple[int, int, int]:
        """Where a move is in the arrays of `tabulated`."""
        state_index = self.tabulated.index[state]
        return self.robot_actions.index(robot), self.human_actions.index(human), state_index

    @cached_property
    def _map(self) -> GridMap:
        rewards = np.stack([self.arrival_rewards, self.tabulated.final_reward], axis=-1)
        return GridMap(
            ticks=dict(zip(self.axes, self._ticks, strict=True)),
            rewards=rewards.reshape(*self._shape, -1),
            orientation=orientation_of(self.human_moves, len(self.axes)),
            is_road=list(self.axes) == ["x", "y"] and "forward" in self.robot_moves,
        )

    # Rewards.

    def _rewards_by_state(self, rules: Sequence[RewardRule]) -> NDArray[np.float64]:
        rewards = np.zeros(math.prod(self._shape))
        for rule in reversed(rules):
            linear_part = sum(self._along(axis) * slope for axis, slope in rule.per.items())
            rewards = np.where(self._applies(rule), rule.value + linear_part, rewards)
        return rewards

    def _applies(self, rule: RewardRule) -> NDArray[np.bool_]:
        applies = np.ones(math.prod(self._shape), bool)
        for axis, comparison, bound in rule.bounds:
            applies &= _COMPARISONS[comparison](self._along(axis), float(exact(bound)))
        return applies

    def _along(self, axis: str) -> NDArray[np.float64]:
        return self._coordinates[choose(axis, self.axes, "axis")]
