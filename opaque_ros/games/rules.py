"""The rules of a game: who can do what, what happens next (Eq. 1), and what the team earns."""

import numbers
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from opaque_ros.errors import InputError, choose
from opaque_ros.games.checks import (
    MAX_ACTIONS,
    MAX_STEPS,
    MAX_TYPES,
    check_distribution,
    check_names,
    check_probability,
)
from opaque_ros.games.drawing.plane import Plane, draw_plane
from opaque_ros.games.drawing.sketch import Locate, Sketch
from opaque_ros.games.states import State
from opaque_ros.games.user_code import check_signatures


@dataclass(frozen=True)
class RobotType:
    """A kind of robot that the human may be working with.

    Attributes:
        name: what reports and tables call it.
        prior: the probability, from 0 to 1, that the robot is of this type.
        actions: the actions that it can take, in tie-breaking order.
        likelihood: the probability of each action, as the `likelihood` human assumes it.
            By default all are equally likely.

    Raises:
        InputError: for a bad probability, or actions that are missing or repeated.
    """

    name: str
    prior: float
    actions: tuple[str, ...]
    likelihood: tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        check_probability(self.prior, f"the prior of type {self.name!r}")
        check_names(self.actions, f"the actions of type {self.name!r}", MAX_ACTIONS)
        if self.likelihood is None:
            return
        if len(self.likelihood) != len(self.actions):
            raise InputError(
                f"the likelihood of type {self.name!r} needs one probability for each action"
            )
        check_distribution(self.likelihood, f"the likelihoods of type {self.name!r}")


class Outcome(NamedTuple):
    """One way that a move can turn out. The human sees the state and the reward.

    Attributes:
        chance: its probability, from 0 to 1.
        state: the next state.
        reward: what the team earns for the move, in the game's own unit.
    """

    chance: float
    state: State
    reward: float


@dataclass(frozen=True, kw_only=True, repr=False)
class Rules(ABC):
    """The part of a `Game` that does not depend on what the human believes.

    Every method must depend on its arguments alone.

    Attributes:
        steps: the number of joint moves.
        start: the state before the first move.
        human_actions: the human's actions, in tie-breaking order.
        robot_types: the types that the robot may have.
    """

    steps: int
    start: State
    human_actions: tuple[str, ...]
    robot_types: tuple[RobotType, ...]

    def __post_init__(self) -> None:
        check_signatures(type(self))
        if not isinstance(self.steps, numbers.Integral) or not 1 <= self.steps <= MAX_STEPS:
            raise InputError(
                f"steps must be a whole number from 1 to {MAX_STEPS:,}, found {self.steps!r}"
            )
        check_names(self.human_actions, "the human's actions", MAX_ACTIONS)
        check_names(self.types, "types", MAX_TYPES)
        check_names(self.robot_actions, "the robot's actions", MAX_ACTIONS)
        check_distribution([robot_type.prior for robot_type in self.robot_types], "the priors")

    # What a game must define.

    @abstractmethod
    def move(self, state: State, human: str, robot: str) -> State:
        """The state after the human and the robot have taken these actions (Eq. 1)."""

    @abstractmethod
    def reward(self, state: State, human: str, robot: str) -> float:
        """What the team earns for taking these actions in `state`."""

    # What a game may define.

    def final_reward(self, state: State) -> float:
        """What the team earns for ending the game in `state`."""
        return 0.0

    def human_can(self, state: State) -> Sequence[str]:
        """The human's legal actions. A player who must wait has exactly one."""
        return self.human_actions

    def robot_can(self, state: State, robot_type: str) -> Sequence[str]:
        """The legal actions of a robot type, from among its `actions`."""
        return self.actions_of(robot_type)

    def over(self, state: State) -> bool:
        """Whether the game ends in `state`, even with steps left. It then pays `final_reward`."""
        return False

    def state_in_words(self, state: State) -> str:
        """The state as participants and briefings read it."""
        return "" if state is None else str(state)

    def draw(self, sketch: Sketch, state: State) -> Locate | None:
        """Draw the state for study pages and briefings. By default it draws `plane`, if any.

        A game whose state is a place may return the function from a state to its pixel. Pages
        then add the team's path.
        """
        return draw_plane(sketch, self.plane, state) if isinstance(self.plane, Plane) else None

    @cached_property
    def plane(self) -> Plane | None:
        """The plane in which the game is played, if its state is a point that players steer."""
        return None

    @property
    def starts(self) -> Sequence[State]:
        """The states that `classify` and `sweep` start from."""
        return (self.start,)

    # What follows from those.

    @cached_property
    def types(self) -> tuple[str, ...]:
        """The names of the robot types. Every belief is in this order."""
        return tuple(robot_type.name for robot_type in self.robot_types)

    @cached_property
    def robot_actions(self) -> tuple[str, ...]:
        """Every action that some type can take."""
        actions = (action for robot_type in self.robot_types for action in robot_type.actions)
        return tuple(dict.fromkeys(actions))

    @cached_property
    def type_actions(self) -> list[list[int]]:
        """Each type's actions in tie-breaking order, as indices of `robot_actions`."""
        return [list(map(self.robot_actions.index, robot.actions)) for robot in self.robot_types]

    def shared_actions(self, type_indices: Iterable[int]) -> list[int]:
        """The actions that all of these types can take, as ascending indices of `robot_actions`."""
        return sorted(set.intersection(*(set(self.type_actions[index]) for index in type_indices)))

    @property
    def is_plain(self) -> bool:
        """Whether the game is of the paper's kind: no chance, illegal actions or early endings."""
        methods = ("human_can", "robot_can", "over")
        return not any(is_overridden(self, Rules, method) for method in methods)

    @property
    def has_own_goals(self) -> bool:
        """Whether the rewards depend on the type and must be kept from the human until the end."""
        return False

    def final_reward_of(self, state: State, robot_type: str) -> float:
        """`final_reward` with one type, which differs only if the types have goals of their own."""
        return self.final_reward(state)

    def total_reward(self, moves: Iterable[tuple[State, str, str]], robot_type: str) -> float:
        """What a type earns in a whole plain game, given each move's (state, human, robot)."""
        total, state = 0.0, self.start
        for move in moves:
            ((_, state, reward),) = self.move_outcomes(*move, robot_type)
            total += reward
        return total + self.final_reward_of(state, robot_type)

    def type_index(self, robot_type: str) -> int:
        """A type's index in `types`. Raises `InputError` for an unknown name."""
        return self.types.index(choose(robot_type, self.types, "robot type"))

    def actions_of(self, robot_type: str) -> tuple[str, ...]:
        """The actions that a type can take. Raises `InputError` for an unknown name."""
        return self.robot_types[self.type_index(robot_type)].actions

    def move_outcomes(
        self, state: State, human: str, robot: str, robot_type: str
    ) -> Sequence[tuple[float, State, float]]:
        """A move as a list of (probability, next state, reward), with or without chance."""
        return [(1.0, self.move(state, human, robot), self.reward(state, human, robot))]


def is_overridden(game: Rules, base: type, method: str) -> bool:
    """Whether a game replaces a method of `base`. A mere field with that name does not count."""
    is_method = callable(getattr(game, method))
    return is_method and getattr(type(game), method) is not getattr(base, method)
