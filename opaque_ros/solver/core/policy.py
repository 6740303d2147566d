"""What every method returns: the optimal joint policy, and the questions that it can answer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from opaque_ros.games.beliefs import Belief
from opaque_ros.games.game import Bonus, Game
from opaque_ros.games.human_models import Bayesian
from opaque_ros.solver.core.arrays import Actions, Floats, Indices
from opaque_ros.solver.core.graph import StateGraph, StateSpace
from opaque_ros.solver.core.partitions import BestPartition
from opaque_ros.solver.core.ties import Tolerance
from opaque_ros.solver.situations import Decision

SpaceT = TypeVar("SpaceT", bound=StateSpace, covariant=True)
GraphT = TypeVar("GraphT", bound=StateGraph, covariant=True)

Answers: TypeAlias = NDArray[np.int8]
"""NO, YES or UNDECIDED for each start. A question is undecided if it is past a size limit."""
NO, YES, UNDECIDED = 0, 1, -1


class Baseline(NamedTuple):
    """A transparent baseline, which adds `weight` times a `bonus` to each step of Eq. 4."""

    bonus: Bonus
    weight: float

    @classmethod
    def of(cls, game: Game) -> "Baseline":
        """The game's own baseline."""
        return cls(game.bonus, game.transparency.weight)

    def distance_bonus(self, graph: StateGraph) -> Floats:
        """The weighted distances, by [first type's action, second type's action]."""
        distances: Floats = np.array(graph.game.distances)[np.ix_(*graph.type_actions)]
        return self.weight * distances


class NextNodes(NamedTuple):
    """The outcomes of one move at each of some nodes. `origin` is an index into those nodes."""

    origin: Indices
    node: Indices
    probability: Floats
    reward: Floats


class PlayResults(NamedTuple):
    """What comes of playing with the rational human, by [length, start].

    `bits_revealed` is NaN past a size limit.
    """

    expected_reward: Floats
    bits_revealed: Floats
    rationally_opaque: Answers


class RewardRange(NamedTuple):
    """The least and the greatest expected reward, over every way of breaking Eq. 4's ties."""

    low: float
    high: float


class Policy(ABC, Generic[SpaceT]):
    """Eq. 4-6, solved from every start of a `graph`, with or without a transparency bonus.

    Time is counted in `steps_left`. The end of a long game is a short game, so one policy answers
    for every length up to the game's own.

    Attributes:
        counted_types: the types whose final beliefs the verdicts compare. A Bayesian human never
            considers a type with prior 0.
        effort: roughly how many nanoseconds the policy has cost. It is counted and not timed, so
            that results which depend on a budget are the same on every machine.
    """

    def __init__(self, graph: SpaceT, baseline: Baseline | None) -> None:
        self.graph = graph
        self.game = graph.game
        self.bonus = baseline.bonus if baseline else None
        self.weight = baseline.weight if baseline else 0.0
        self.is_bayesian = isinstance(graph.learner, Bayesian)
        self.counted_types = [
            index
            for index, prior in enumerate(graph.beliefs[0].probabilities)
            if prior or not self.is_bayesian
        ]
        self.effort = 0
        bonuses = self.weight * np.append(self.game.distances, 1) if baseline else ()
        self.tolerance = Tolerance.of_one_step([*graph.reward_range, *bonuses])

    @abstractmethod
    def value(self, steps_left: int) -> Floats:
        """Eq. 4 at each start."""

    def error(self, steps: int) -> float:
        """How far the value or the expected reward may be below the exact ones. 0 if exact."""
        return 0.0

    def refined(self) -> "Policy[StateSpace]":
        """A policy with a smaller `error`, if the game asks for one and it can be afforded."""
        return self

    @abstractmethod
    def decisions(
        self, steps_left: int, state_indices: Sequence[int], beliefs: Sequence[Belief]
    ) -> list[Decision]:
        """Eq. 6 at some states and beliefs, with the actions by name. The graph has one prior."""

    @abstractmethod
    def play(self, lengths: Sequence[int]) -> PlayResults:
        """Play every type with the rational human, from each start, in a game of each length."""

    # Opacity (Section 4.1). `opaque` is `rationally_opaque` for a game of that length.

    @abstractmethod
    def exposable(self, steps: int, opaque: Answers) -> Answers:
        """For each start, whether some human policy ends at different beliefs for two types."""

    @abstractmethod
    def depends_on_ties(self, steps: int, opaque: Answers) -> Answers:
        """For each start, whether another optimal policy would reverse the verdict `opaque`."""

    def exposing_actions(self, steps: int) -> dict[int, list[int]]:
        """Two types, and the human's actions with each that expose them from the first start.

        It is empty if the method cannot give such a pair.
        """
        return {}


AnyPolicy: TypeAlias = Policy[StateSpace]


class SolvedPolicy(Policy[GraphT]):
    """An exact policy, with an action at every node of a graph, unless a subclass has its own.

    Attributes:
        starts: the node of each of the graph's starts.
    """

    def __init__(self, graph: GraphT, baseline: Baseline | None) -> None:
        super().__init__(graph, baseline)
        self.starts = graph.starts
        if baseline and baseline.bonus is Bonus.DISTANCE:
            self._distance_bonus = baseline.distance_bonus(graph)

    @abstractmethod
    def decide(self, steps_left: int, nodes: Indices) -> tuple[Actions, Actions]:
        """Eq. 6: the human's actions by [node], and the robot's by [type, node]."""

    def decisions(
        self, steps_left: int, state_indices: Sequence[int], beliefs: Sequence[Belief]
    ) -> list[Decision]:
        human, robot = self.decide(steps_left, self.locate(state_indices, beliefs))
        joint_actions = list(zip(human.tolist(), *robot.tolist(), strict=True))
        named = {joint: self._name_actions(*joint) for joint in set(joint_actions)}
        return [named[joint] for joint in joint_actions]

    def override(self, steps_left: int, best: BestPartition) -> None:
        """Use these constrained joint actions wherever they exist. For a Bayesian human only."""
        raise NotImplementedError

    # Where it leads.

    @abstractmethod
    def follow(self, nodes: Indices, human: Actions, robot: Actions, type_index: int) -> NextNodes:
        """Eq. 3 for one type, given actions from `decide`. Nothing follows a finished game."""

    @abstractmethod
    def reachable(self, steps_left: int, nodes: Indices) -> Indices:
        """Where any legal move leads, whether or not it is the policy's. There may be repeats."""

    # Nodes.

    def state_index(self, nodes: Indices) -> Indices:
        """Each node's state."""
        return np.asarray(self.graph.state_index[nodes])

    def beliefs(self, nodes: Indices) -> Floats:
        """The human's probabilities, by [type, node]."""
        return self.graph.belief[:, nodes]

    def locate(self, state_indices: Sequence[int], beliefs: Sequence[Belief]) -> Indices:
        """The nodes with these states and beliefs, in a graph with one prior."""
        return self.graph.locate(state_indices, beliefs)

    def _name_actions(self, human: int, *robot: int) -> Decision:
        robot_names = tuple(self.game.robot_actions[action] for action in robot)
        return Decision(self.game.human_actions[human], robot_names)
