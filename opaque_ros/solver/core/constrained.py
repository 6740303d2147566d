"""One step of Eq. 4 for a Bayesian human, with some play forbidden.

A value of minus infinity means that no policy meets the constraint from there. Sets of types and
Q-values are as in `partitions`. Types are *pooled* when they all take the same action.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Generic

import numpy as np

from opaque_ros.solver.core.arrays import Floats, Indices, Mask, split_into_blocks
from opaque_ros.solver.core.backups import LEAST_LEGAL
from opaque_ros.solver.core.partitions import (
    BestPartition,
    membership_matrix,
    partition_effort,
    partition_search,
)
from opaque_ros.solver.core.policy import GraphT
from opaque_ros.solver.core.ties import Tolerance

_Q_VALUES_PER_BLOCK = 50_000


class ConstrainedBackups(ABC, Generic[GraphT]):
    """Each backup takes the `next_values`, and returns the values with `steps_left` to go.

    Attributes:
        final_values: the values with no steps left.
        effort: that of one backup at every step, as `SolvedPolicy` counts it.
        pooled_effort_share: the fraction of that which `pooled` backups cost.

    Raises:
        TooLarge: if the graph is too large for a Bayesian human.
    """

    final_values: Floats
    pooled_effort_share: float

    def __init__(self, graph: GraphT) -> None:
        self.graph = graph
        self.effort = partition_effort(graph, None)
        self.tolerance = Tolerance.of_one_step(graph.reward_range)
        self._search = partition_search(graph)
        type_count = len(graph.type_actions)
        self._set_probability = membership_matrix(type_count) @ graph.belief
        is_believed = np.array([[weight > 0 for weight in belief.odds] for belief in graph.beliefs])
        self._believed_set: Indices = (is_believed @ (1 << np.arange(type_count)))[
            graph.belief_index
        ]
        """The set of types that the human has not ruled out, at each node."""

    def best(
        self, steps_left: int, next_values: Floats, *, must_end_certain: bool = False
    ) -> Floats:
        """With any joint action. If `must_end_certain`, no early end may leave the human unsure."""
        blocks = [values.max(axis=1) for values in self._values_by_human(steps_left, next_values)]
        return self._from_set_values(np.concatenate(blocks, axis=1), must_end_certain)

    def with_worst_human(self, steps_left: int, next_values: Floats) -> Floats:
        """With the worst of the human's legal actions, and the robot's best response to it."""
        blocks = [
            np.where(values > LEAST_LEGAL, values, np.inf).min(axis=1)
            for values in self._values_by_human(steps_left, next_values)
        ]
        return self._from_set_values(np.concatenate(blocks, axis=1), must_end_certain=False)

    def choose(
        self, steps_left: int, next_values: Floats, *, pooled: bool
    ) -> tuple[BestPartition, Floats]:
        """The best joint actions and their values: pooled, or else with `must_end_certain`."""
        nodes = slice(0, self.graph.node_count(steps_left))
        q_values = self._q_values(next_values, nodes)
        q_values[q_values < LEAST_LEGAL] = -np.inf
        if pooled:
            believed = self._believed_set[nodes]
            believed_members = np.arange(len(self._set_probability))[:, None, None] & believed
            has_all_or_none = (believed_members == 0) | (believed_members == believed)
            q_values = np.where(has_all_or_none, q_values, -np.inf)
        tolerance = self.tolerance.times(steps_left)
        best = self._search.best(q_values, self._set_probability[:, nodes], tolerance)
        return best, self._from_set_values(best.value, must_end_certain=not pooled)

    @abstractmethod
    def pooled(self, steps_left: int, next_values: Floats) -> Floats:
        """With one action for all the types that the human has not ruled out."""

    @abstractmethod
    def only_if_certain(self, values: Floats) -> Floats:
        """The values, with minus infinity wherever the human is still unsure of the type."""

    @abstractmethod
    def at_start(self, values: Floats) -> float:
        """The value of the graph's start."""

    @abstractmethod
    def _q_values(self, next_values: Floats, nodes: slice) -> Floats:
        """By [robot action, set, human action, node]."""

    @abstractmethod
    def _from_set_values(self, set_values: Floats, must_end_certain: bool) -> Floats:
        """Values in the method's own layout, from those by [set, node]."""

    def _values_by_human(self, steps_left: int, next_values: Floats) -> Iterator[Floats]:
        """The best partition's value by [set, human action, node], a block of nodes at a time."""
        game = self.graph.game
        per_node = len(game.human_actions) * len(game.robot_actions) * len(self._set_probability)
        node_count = self.graph.node_count(steps_left)
        for nodes in split_into_blocks(node_count, _Q_VALUES_PER_BLOCK // per_node):
            yield self._search.values_by_human(self._q_values(next_values, nodes))


def has_several_types(sets: Indices) -> Mask:
    """Whether each bit mask has more than one bit set."""
    return np.asarray(sets & (sets - 1) > 0)
