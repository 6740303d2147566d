"""A game whose state is a point in a box: option (b) of the paper's Section 4.2."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from opaque_ros.errors import InputError, choose
from opaque_ros.games.beliefs import BuiltInLearner
from opaque_ros.games.checks import check_names, check_number
from opaque_ros.games.continuous.grid import Grid, Numbers
from opaque_ros.games.continuous.visited import VisitedStates
from opaque_ros.games.drawing.plane import Goal, Plane
from opaque_ros.games.game import Game
from opaque_ros.games.rules import is_overridden
from opaque_ros.games.states import State, format_state
from opaque_ros.games.user_code import check_deterministic

MAX_AXES = 4
MAX_MAGNITUDE = 1e15
"""Of a coordinate or a reward. Values are approximated in single precision."""

_STATE_DIGITS = 13
"""States are rounded to this many digits of the box, so that 0.1 + 0.2 lands on 0.3."""
_INVERSION_ROUNDS = 8
_PROBE_COUNT = 500
_MAX_CACHED_STATES = 4096
"""A study's games pass through the same states again and again."""
_UNSUPPORTED_METHODS = ("human_can", "robot_can", "over", "likelihood")
_VECTORISED_METHODS = {
    "move": "next_states",
    "reward": "rewards",
    "final_reward": "final_rewards",
}


class Moves(NamedTuple):
    """Every joint move from some points.

    Attributes:
        arrivals: the next states, by [axis, robot action, human action, point].
        rewards: by [type, robot action, human action, point]. None if only the end pays.
    """

    arrivals: Numbers
    rewards: Numbers | None


@dataclass(frozen=True, kw_only=True, repr=False)
class ContinuousGame(Game):
    """The state is a point in a box of up to four axes, and each action is a vector.

    To write one, subclass this and define `final_rewards`, `rewards` or both, and `next_states`
    unless the two actions are simply added to the state. These methods take many moves at once.
    Each argument is an array with a row for each move, and each answer must have one too.

    Rewards may depend on the robot's type, which then has a goal of its own. The human does not
    see them, and learns from the robot's actions alone.

    Attributes:
        box: each axis's name, with its least and greatest value.
        human_moves, robot_moves: the vector of each action.
        goals: places to mark in figures and pages, on the first two axes. They change no reward.
        tolerance: the solver refines its answer until its error is this small, if it can.
    """

    box: Mapping[str, tuple[float, float]]
    human_moves: Mapping[str, tuple[float, ...]]
    robot_moves: Mapping[str, tuple[float, ...]]
    goals: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    tolerance: float = 0.01
    human_actions: tuple[str, ...] = field(init=False)

    def __post_init__(self) -> None:
        for name in ("box", "human_moves", "robot_moves", "goals"):
            if not isinstance(mapping := getattr(self, name), Mapping):
                raise InputError(f"`{name}` must be a dictionary by name, found {mapping!r}")
        object.__setattr__(self, "human_actions", tuple(self.human_moves))
        super().__post_init__()
        object.__setattr__(self, "box", _checked_box(self.box))
        _check_moves(self.human_moves, "human")
        _check_moves(self.robot_moves, "robot")
        for action in self.robot_actions:
            spelling = choose(action, self.robot_moves, "robot move")
            if spelling != action:
                raise InputError(f"write the move {action!r} as {spelling!r}")
        for name, goal in self.goals.items():
            _checked_point(goal, list(self.box)[:2], f"the goal {name!r}")
        object.__setattr__(self, "start", _checked_point(self.start, list(self.box), "the start"))
        for (name, (low, high)), number in zip(self.box.items(), self.start, strict=True):
            if not low <= number <= high:
                raise InputError(f"the start has {name} = {number:g}, outside {low:g} to {high:g}")
        if check_number(self.tolerance, "the tolerance") <= 0:
            raise InputError(f"the tolerance must be above 0, found {self.tolerance:g}")
        if self.max_total_reward != math.inf:
            check_number(self.max_total_reward, "`max_total_reward`")

    def __init_subclass__(cls) -> None:
        for name, vectorised in _VECTORISED_METHODS.items():
            if name in vars(cls):
                raise InputError(f"a ContinuousGame defines `{vectorised}` in place of `{name}`")
        for name in _UNSUPPORTED_METHODS:
            if name in vars(cls):
                raise InputError(
                    f"a ContinuousGame cannot define `{name}`: its actions, their likelihoods "
                    "and its length are the same in every state"
                )

    # What a continuous game may define.

    def next_states(self, states: Numbers, human: Numbers, robot: Numbers) -> Numbers:
        """Where each move leads (Eq. 1). The result is then clipped to the box."""
        if not states.shape == human.shape == robot.shape:
            raise InputError(
                f"each move needs a number for each axis ({', '.join(self.box)}), "
                "unless the game defines `next_states`"
            )
        return np.asarray(states + human + robot)

    def rewards(
        self, arrivals: Numbers, human: Numbers, robot: Numbers, robot_type: str
    ) -> Numbers:
        """What the team earns for each move, given the state that it arrives in."""
        return np.zeros(len(arrivals))

    def final_rewards(self, states: Numbers, robot_type: str) -> Numbers:
        """What the team earns for ending the game in each state."""
        return np.zeros(len(states))

    @property
    def max_total_reward(self) -> float:
        """A total that no play can exceed. Stating one can only make the solver's error smaller."""
        return math.inf

    def distance(self, first: str, second: str) -> float:
        """The L1 distance between two moves."""
        return float(np.abs(np.subtract(self.robot_moves[first], self.robot_moves[second])).sum())

    def state_in_words(self, state: State) -> str:
        pairs = zip(self.box, state, strict=True)
        return ", ".join(f"{axis} = {number:.3g}" for axis, number in pairs)

    @cached_property
    def plane(self) -> Plane | None:
        """The first two axes. Actions have directions if they are all vectors of two numbers."""
        if len(self.box) < 2:
            return None
        x, y, *_ = self.box.values()
        goals = tuple(Goal(name, (at[0], at[1])) for name, at in self.goals.items())
        human, robot = (
            {name: (move[0], move[1]) for name, move in moves.items() if len(move) == 2}
            for moves in (self.human_moves, self.robot_moves)
        )
        return Plane(x, y, goals, human, robot)

    # Many moves at once, with the answers checked. Points are by [axis, ...].

    @cached_property
    def corners(self) -> Grid:
        """The box, as the coarsest grid over it."""
        low, high = zip(*self.box.values(), strict=True)
        return Grid(low, high, (2,) * len(low))

    @property
    def pays_each_step(self) -> bool:
        """Whether `rewards` can be anything but 0."""
        return is_overridden(self, ContinuousGame, "rewards")

    def moves_from(self, points: Numbers, robot_actions: Sequence[str] = ()) -> Moves:
        """Every joint move from each point, or only those with some `robot_actions`."""
        robot_actions = robot_actions or self.robot_actions
        states, human, robot = self.with_every_move(points, robot_actions)
        arrivals = np.ascontiguousarray(self.unclipped_arrivals(states, human, robot).T)
        arrivals = self.clipped(arrivals.round(self._decimals))

        shape = -1, len(robot_actions), len(self.human_actions), points.shape[1]
        if not self.pays_each_step:
            return Moves(arrivals.reshape(shape), None)
        rewards = self._by_type("rewards", arrivals.T, human, robot)
        return Moves(arrivals.reshape(shape), rewards.reshape(shape))

    def states_before(self, points: Numbers, robot_actions: Sequence[str]) -> Numbers:
        """States from which a joint move with one of these actions leads to one of the points.

        The dynamics are inverted by fixed-point iteration. That is exact at once if a move adds a
        vector to the state, and may fail if the state has a strong effect on where it leads.
        """
        targets, human, robot = (rows.T for rows in self.with_every_move(points, robot_actions))
        states = targets
        for _ in range(_INVERSION_ROUNDS):
            misses = targets - self.unclipped_arrivals(states.T, human.T, robot.T).T
            if np.abs(misses).max() <= 10.0**-self._decimals:
                break
            states = states + misses
            is_inside = (self.clipped(states) == states).all(axis=0)
            states, targets, human, robot = (
                vectors.compress(is_inside, axis=1) for vectors in (states, targets, human, robot)
            )
            if not states.size:
                break
        return states

    def unclipped_arrivals(self, states: Numbers, human: Numbers, robot: Numbers) -> Numbers:
        """`next_states`, which has a row for each move."""
        human.flags.writeable = robot.flags.writeable = False  # They are used again.
        answer = self.next_states(states.copy(order="K"), human, robot)
        return _checked(answer, states.shape, "next_states", states)

    def clipped(self, points: Numbers) -> Numbers:
        """The nearest points in the box."""
        low, high = np.expand_dims([self.corners.low, self.corners.high], axis=2)
        return points.reshape(len(points), -1).clip(low, high).reshape(points.shape)

    def final_rewards_at(self, points: Numbers) -> Numbers:
        """`final_rewards` by [type, ...]."""
        states = points.reshape(len(points), -1).T
        return self._by_type("final_rewards", states).reshape(-1, *points.shape[1:])

    def with_every_move(
        self, points: Numbers, robot_actions: Sequence[str]
    ) -> tuple[Numbers, Numbers, Numbers]:
        """Rows of states, human actions and robot actions: one for each [robot, human, point]."""
        shape = len(robot_actions), len(self.human_actions), points.shape[1]
        human = np.array(list(self.human_moves.values()), float).T
        robot = np.array([self.robot_moves[action] for action in robot_actions], float).T

        def as_rows(vectors: Numbers) -> Numbers:
            columns = np.empty((len(vectors), *shape))
            columns[...] = vectors
            return columns.reshape(len(vectors), -1).T

        states = as_rows(points[:, None, None])
        return states, as_rows(human[:, None, :, None]), as_rows(robot[..., None, None])

    def _by_type(self, method: str, states: Numbers, *actions: Numbers) -> Numbers:
        rows = states, *actions
        for array in rows:
            array.flags.writeable = False  # They are used again, for the next type.
        answers = (getattr(self, method)(*rows, robot_type) for robot_type in self.types)
        return np.array([_checked(answer, (len(states),), method, states) for answer in answers])

    # One move at a time. Where no type is named, a reward is the mean under the prior.

    def step(self, state: State, human: str, robot: str) -> tuple[State, Sequence[float]]:
        """A move's next state, and its reward with each type."""
        arrivals, rewards = self._moves_from_state(state)
        move = slice(None), self.robot_actions.index(robot), self.human_actions.index(human), 0
        by_type = [0.0] * len(self.types) if rewards is None else rewards[move].tolist()
        return tuple((arrivals[move] + 0.0).tolist()), by_type  # Adding 0.0 turns -0.0 to 0.0.

    def final_reward_by_type(self, state: State) -> Sequence[float]:
        """The final reward in a state, with each type."""
        return list(self.final_rewards_at(np.array(state, float)).tolist())

    def move(self, state: State, human: str, robot: str) -> State:
        return self.step(state, human, robot)[0]

    def reward(self, state: State, human: str, robot: str) -> float:
        return self._mean(self.step(state, human, robot)[1])

    def final_reward(self, state: State) -> float:
        return self._mean(self.final_reward_by_type(state))

    def final_reward_of(self, state: State, robot_type: str) -> float:
        return self.final_reward_by_type(state)[self.type_index(robot_type)]

    def move_outcomes(
        self, state: State, human: str, robot: str, robot_type: str
    ) -> Sequence[tuple[float, State, float]]:
        arrival, rewards = self.step(state, human, robot)
        return [(1.0, arrival, rewards[self.type_index(robot_type)])]

    @cached_property
    def has_own_goals(self) -> bool:
        points = self.probes
        if np.ptp(self.final_rewards_at(points), axis=0).any():
            return True
        rewards = self.moves_from(points).rewards
        return rewards is not None and bool(np.ptp(rewards, axis=0).any())

    @cached_property
    def reward_bounds(self) -> tuple[float, float]:
        """The totals if every move, and the end, paid the least or the most that it does anywhere.

        Only the `probes` and the corners are tried, so a play may pass them slightly.
        """
        points = np.hstack([self.probes, self.corners.points])
        finals, rewards = self.final_rewards_at(points), self.moves_from(points).rewards
        least, most = (0, 0) if rewards is None else (rewards.min(), rewards.max())
        return float(finals.min() + self.steps * least), float(finals.max() + self.steps * most)

    @cached_property
    def probes(self) -> Numbers:
        """Points at which to try the game's methods: its start, its goals, and all over the box."""
        goals = [(*goal, *self.start[len(goal) :]) for goal in self.goals.values()]
        marked = np.clip([self.start, *goals], self.corners.low, self.corners.high).T
        return np.hstack([marked, self.corners.scattered(_PROBE_COUNT)])

    @cached_property
    def tabulated(self) -> VisitedStates:
        return VisitedStates(self)

    def check_meaningful(self) -> None:
        super().check_meaningful()
        if not isinstance(self.human.learner, BuiltInLearner):
            raise InputError(
                f"a continuous game needs a built-in human model, not {self.human.name}: "
                "bayesian, likelihood, incremental or bounded-memory"
            )

        def play(state: State) -> object:
            arrivals, rewards = self.moves_from(np.transpose([state]))
            return arrivals.tolist(), np.asarray(rewards).tolist(), self.final_reward_by_type(state)

        check_deterministic(self, play, [self.start], calls_per_state=1, repeats=1)

    @cached_property
    def _decimals(self) -> int:
        """To which states are rounded."""
        largest = np.abs([self.corners.low, self.corners.high]).max()
        return _STATE_DIGITS - math.ceil(math.log10(largest))

    @cached_property
    def _moves_from_state(self) -> Callable[[State], Moves]:
        @functools.lru_cache(_MAX_CACHED_STATES)
        def moves(state: State) -> Moves:
            return self.moves_from(np.array(state, float)[:, None])

        return moves

    def _mean(self, by_type: Sequence[float]) -> float:
        return by_type[0] if len(set(by_type)) == 1 else float(np.dot(self.prior, by_type))


def _checked_point(point: object, axes: Sequence[str], what: str) -> tuple[float, ...]:
    numbers = _as_numbers(point, what)
    if len(numbers) != len(axes):
        raise InputError(
            f"{what} needs a number for each axis ({', '.join(axes)}), found {len(numbers)}"
        )
    return numbers


def _checked_box(box: Mapping[str, tuple[float, float]]) -> dict[str, tuple[float, ...]]:
    """Require one to four axes, each with a least and a greater value."""
    check_names(tuple(box), "the axes", MAX_AXES)
    checked = {name: _as_numbers(bounds, f"the bounds of {name}") for name, bounds in box.items()}
    for name, numbers in checked.items():
        if len(numbers) != 2 or not numbers[0] < numbers[1]:
            raise InputError(
                f"the bounds of {name} must be a least value and then a greater one, "
                f"found {list(numbers)}"
            )
    return checked


def _check_moves(moves: Mapping[str, tuple[float, ...]], player: str) -> None:
    vectors = [_as_numbers(move, f"the {player} move {name!r}") for name, move in moves.items()]
    lengths = sorted(set(map(len, vectors)))
    if 0 in lengths:
        raise InputError(f"each of the {player}'s moves needs at least one number")
    if len(lengths) > 1:
        raise InputError(f"the {player}'s moves must be equally long, found lengths {lengths}")


def _as_numbers(vector: object, what: str) -> tuple[float, ...]:
    if not isinstance(vector, tuple | list | np.ndarray):
        raise InputError(f"{what} must be a list of numbers, found {vector!r}")
    return tuple(check_number(number, what, MAX_MAGNITUDE) for number in vector)


def _checked(answer: object, shape: tuple[int, ...], method: str, states: Numbers) -> Numbers:
    """What a vectorised method returned for these `states`, as floats."""
    try:
        array = np.asarray(answer)
    except ValueError:
        array = np.asarray(answer, object)  # Its rows are not equally long.
    if array.shape != shape or array.dtype.kind not in "biuf":
        found = f"the shape {array.shape}" if array.shape else repr(answer)
        raise InputError(
            f"`{method}` must return numbers with a row for each row that it is given, "
            f"here of shape {shape}, but returned {found}"
        )
    array = array.astype(float, copy=False)
    if not -MAX_MAGNITUDE <= array.min() <= array.max() <= MAX_MAGNITUDE:
        first = tuple(np.argwhere(~(np.abs(array) <= MAX_MAGNITUDE))[0])
        state = format_state(tuple(states[first[0]].tolist()))
        check_number(float(array[first]), f"`{method}` in the state {state}", MAX_MAGNITUDE)
    return array
