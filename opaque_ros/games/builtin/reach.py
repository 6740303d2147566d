"""Shared control over a table: a person and a robot steer one point, and their headings blend."""

import dataclasses
import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

import numpy as np

from opaque_ros.errors import InputError, choose
from opaque_ros.games.checks import MAX_ACTIONS, check_names, check_number, check_probability
from opaque_ros.games.continuous.game import MAX_MAGNITUDE, ContinuousGame
from opaque_ros.games.continuous.grid import Numbers
from opaque_ros.games.drawing.plane import Goal, Plane

MAX_GOALS = 64
_HEADING_SLACK_DEGREES = 0.5
"""How far a typed heading may be from the game's, so that 51 can stand for 360 / 7."""
_UNIT_VECTOR_DECIMALS = 15

_Vectors: TypeAlias = Mapping[str, tuple[float, ...]]


@dataclass(frozen=True)
class ReachGoal:
    """Ending the game `at` this place earns `value`, less `falloff` for each unit of distance."""

    at: tuple[float, float]
    value: float
    falloff: float

    def __post_init__(self) -> None:
        check_number(self.value, "value", MAX_MAGNITUDE)
        if check_number(self.falloff, "falloff", MAX_MAGNITUDE) < 0:
            raise InputError(f"falloff must not be negative, found {self.falloff:g}")


@dataclass(frozen=True)
class Guess:
    """Pays after each move for how well the position alone tells the robot's goal.

    As in Dragan, Lee and Srinivasa's legibility, a goal's probability grows exponentially with the
    progress towards it. That guess gets a quadratic score, which is 0 if all goals look alike.

    Attributes:
        reward: what a certain and correct guess earns.
        sharpness: the log odds that a goal gains for each unit of progress.
    """

    reward: float
    sharpness: float

    def __post_init__(self) -> None:
        for name, number in vars(self).items():
            if check_number(number, name, MAX_MAGNITUDE) < 0:
                raise InputError(f"{name} must not be negative, found {number:g}")


@dataclass(frozen=True, kw_only=True, repr=False)
class ReachGame(ContinuousGame):
    """Each player picks a heading. After the last move, the team earns its best goal's reward.

    An action is named by its degrees, anticlockwise from +x.

    Attributes:
        speed: the length of a move in which both players agree.
        share: the human's part of each move, from 0 to 1.
        headings: how many evenly spaced headings there are.
        paying_goals: each goal by name, with what it pays.
        own_goals: for some types, the name of the only goal that pays.
        guess: a reward for each move. It needs a goal for every type.
    """

    speed: float
    share: float
    headings: int
    paying_goals: Mapping[str, ReachGoal]
    own_goals: Mapping[str, str] = field(default_factory=dict)
    guess: Guess | None = None
    human_moves: _Vectors = field(init=False)
    robot_moves: _Vectors = field(init=False)
    goals: _Vectors = field(init=False)

    def __post_init__(self) -> None:
        if check_number(self.speed, "speed", MAX_MAGNITUDE) <= 0:
            raise InputError(f"speed must be above 0, found {self.speed:g}")
        share = check_probability(self.share, "share")
        object.__setattr__(self, "human_moves", self._moves(self.speed * share))
        object.__setattr__(self, "robot_moves", self._moves(self.speed * (1 - share)))
        goals = {name: goal.at for name, goal in self.paying_goals.items()}
        object.__setattr__(self, "goals", goals)
        box = {choose(name, "xy", "axis in bounds"): bounds for name, bounds in self.box.items()}
        if len(box) != 2:
            raise InputError(f"bounds: give both x and y, found {', '.join(box) or 'neither'}")
        object.__setattr__(self, "box", dict(sorted(box.items())))
        check_names(tuple(self.goals), "goals", MAX_GOALS)
        super().__post_init__()

        own_goals = {
            choose(name, self.types, "robot type"): choose(goal, self.goals, f"goal of {name}")
            for name, goal in self.own_goals.items()
        }
        object.__setattr__(self, "own_goals", own_goals)
        if self.guess and (len(own_goals) < len(self.types) or len(set(own_goals.values())) < 2):
            raise InputError("guess: give each type a `goal`, and not the same one to all")

    def final_rewards(self, states: Numbers, robot_type: str) -> Numbers:
        names = [self.own_goals[robot_type]] if robot_type in self.own_goals else self.goals
        best = np.full(len(states), -np.inf)
        for goal in (self.paying_goals[name] for name in names):
            np.maximum(best, goal.value - goal.falloff * _distances(states, goal), out=best)
        return best

    def rewards(
        self, arrivals: Numbers, human: Numbers, robot: Numbers, robot_type: str
    ) -> Numbers:
        if self.guess is None:
            return np.zeros(len(arrivals))
        names = list(dict.fromkeys(self.own_goals.values()))
        goals = [self.paying_goals[name] for name in names]
        progress = np.array(
            [math.dist(self.start, goal.at) - _distances(arrivals, goal) for goal in goals]
        )
        odds = np.exp(self.guess.sharpness * (progress - progress.max(axis=0)))
        doubt = 1 - odds[names.index(self.own_goals[robot_type])] / odds.sum(axis=0)
        doubt_at_start = 1 - 1 / len(goals)
        return np.asarray(self.guess.reward * (1 - (doubt / doubt_at_start) ** 2))

    @cached_property
    def plane(self) -> Plane:
        """A goal's value is shown only if it pays with every type."""
        plane = super().plane
        assert plane
        goals = tuple(
            Goal(name, goal.at, None if self.own_goals else goal.value)
            for name, goal in self.paying_goals.items()
        )
        return dataclasses.replace(plane, goals=goals)

    @property
    def pays_each_step(self) -> bool:
        return self.guess is not None or type(self).rewards is not ReachGame.rewards

    @property
    def max_total_reward(self) -> float:
        if type(self) is not ReachGame:
            return math.inf  # A subclass may pay more.
        for_guesses = self.steps * self.guess.reward if self.guess else 0.0
        return max(goal.value for goal in self.paying_goals.values()) + for_guesses

    def _moves(self, length: float) -> _Vectors:
        moves = {}
        for index, name in enumerate(heading_names(self.headings)):
            angle = math.tau * index / self.headings
            unit = (round(part(angle), _UNIT_VECTOR_DECIMALS) for part in (math.cos, math.sin))
            moves[name] = tuple(length * part + 0.0 for part in unit)
        return moves


def heading_names(count: int) -> tuple[str, ...]:
    """The actions of a game with this many headings."""
    if not isinstance(count, numbers.Integral) or not 1 <= count <= MAX_ACTIONS:
        raise InputError(f"headings must be a whole number from 1 to {MAX_ACTIONS}, found {count}")
    return tuple(f"{360 * index / count:g}" for index in range(count))


def heading_name(degrees: float, count: int) -> str:
    """The action that a typed heading means. Raises `InputError` if the game has none there."""
    names = heading_names(count)
    spacing = 360 / count
    nearest = round(degrees / spacing)
    if abs(degrees - nearest * spacing) > _HEADING_SLACK_DEGREES:
        raise InputError(f"unknown heading {degrees:g}; choose from {', '.join(names)}")
    return names[nearest % count]


def _distances(states: Numbers, goal: ReachGoal) -> Numbers:
    across, up = states[:, 0] - goal.at[0], states[:, 1] - goal.at[1]
    return np.asarray(np.sqrt(across * across + up * up))  # np.hypot takes five times as long.
