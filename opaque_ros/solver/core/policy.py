"""What the ways of solving a game have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from opaque_ros.games import Bonus
from opaque_ros.games.beliefs import Bayesian, Belief
from opaque_ros.solver.core.arrays import Actions, Floats, Indices
from opaque_ros.solver.core.graph import StateGraph
from opaque_ros.solver.core.partitions import Best
from opaque_ros.solver.core.ties import Tolerance
from opaque_ros.solver.timing import Timing

N = TypeVar("N", bound=StateGraph, covariant=True)

Answers: TypeAlias = NDArray[np.int8]
NO, YES, UNDECIDED = 0, 1, -1


class Arrivals(NamedTuple):
    """Where moves from some augmented states can lead.

    `origin` is the place of the one that each comes from.
    """

    origin: Indices
    augmented: Indices
    chance: Floats
    reward: Floats


class Plays(NamedTuple):
    """What comes of playing with the rational human, by [length, start].

    Bits past a size limit are NaN.
    """

    expected_reward: Floats
    bits_revealed: Floats
    rationally_opaque: Answers


class SolvedPolicy(ABC, Generic[N]):
    """Eq. 4-6, solved from every start of a graph.

    The transparent baseline takes the game's bonus, or another.

    Time is counted in moves `left`. The last moves of a long game are a short game, so one policy
    answers for every length up to the game's own. Augmented states are known by number: that of
    their node, unless a subclass numbers them otherwise.

    Attributes:
        starts: the augmented state of each of the graph's starts.
        counted: the types whose final beliefs the verdicts compare.
        effort: roughly how many nanoseconds the policy has cost. It is counted, not timed, so no
        result varies.
        timing: the constraint that has overruled Eq. 5, if any. Such a policy answers only for the
        game's own length.
    """

    def __init__(
        self, graph: N, transparent: bool, weight: float | None = None, bonus: Bonus | None = None
    ) -> None:
        self.graph = graph
        self.game = graph.game
        self.bonus: Bonus | None = (bonus or self.game.bonus) if transparent else None
        self.weight = (
            (self.game.transparency.weight if weight is None else weight) if transparent else 0.0
        )
        self.is_bayesian = isinstance(graph.observer.learner, Bayesian)
        self.starts = graph.starts
        self.counted = [
            place
            for place, chance in enumerate(graph.belief[:, 0].tolist())
            if chance or not self.is_bayesian
        ]
        self.effort = 0
        self.timing: Timing | None = None
        bonuses = self.weight * np.append(self.game.distances, 1) if transparent else ()
        self.tolerance = Tolerance.of_one_step([*graph.reward_range, *bonuses])

    @abstractmethod
    def value(self, left: int) -> Floats:
        """Eq. 4 at each start."""

    @abstractmethod
    def decide(self, left: int, augmented: Indices) -> tuple[Actions, Actions]:
        """Eq. 6: the human's actions [augmented state] and the robot's [type, augmented state]."""

    @abstractmethod
    def follow(
        self, left: int, augmented: Indices, human: Actions, robot: Actions, robot_type: int
    ) -> Arrivals:
        """Eq. 3 for one type, where `robot` is as `decide` gave it.

        Nothing follows where the game is over.
        """

    @abstractmethod
    def reachable(self, left: int, augmented: Indices) -> Indices:
        """Where any legal move leads, whether or not it is the policy's, with repeats."""

    @abstractmethod
    def play(self, lengths: Sequence[int]) -> Plays:
        """Play every type with the rational human, from each start, in a game of each length."""

    @abstractmethod
    def exposable(self, left: int, opaque: Answers) -> Answers:
        """For each start, whether some human policy ends at different beliefs with different types.

        The rational human is one, wherever the policy is not rationally `opaque`.
        """

    @abstractmethod
    def hangs_on_ties(self, left: int, opaque: Answers) -> Answers:
        """For each start, whether another optimal policy would overturn the verdict `opaque`."""

    def overrule(self, left: int, best: Best) -> None:
        """Take these joint actions for a Bayesian human's, wherever they meet their constraint.

        Do so before play.
        """
        raise NotImplementedError

    def exposing_moves(self, left: int, start: int) -> dict[int, list[int]]:
        """For an exposable start of a plain game, two types and the human's actions with each that
        tell them apart.
        """
        return {}

    def state(self, augmented: Indices) -> Indices:
        """The states' places."""
        return np.asarray(self.graph.state[augmented])

    def beliefs(self, augmented: Indices) -> Floats:
        """The human's beliefs, by [type, augmented state]."""
        return self.graph.belief[:, augmented]

    def locate(self, states: Sequence[int], beliefs: Sequence[Belief]) -> Indices:
        """The augmented states with these states and beliefs, in a graph with one prior."""
        return self.graph.locate(states, beliefs)
