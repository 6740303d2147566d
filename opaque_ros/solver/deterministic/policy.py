"""Playing a policy in a plain game, where each type has exactly one rollout."""

import bisect
import math
from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from opaque_ros.solver import limits
from opaque_ros.solver.core.arrays import Actions, Floats, Indices
from opaque_ros.solver.core.policy import NextNodes, PlayResults, SolvedPolicy
from opaque_ros.solver.deterministic.graph import DeterministicGraph


class DeterministicPolicy(SolvedPolicy[DeterministicGraph]):
    """A policy whose every move has one outcome, which tells the human no more than the action."""

    @abstractmethod
    def advance(self, nodes: Indices, human: Actions, assigned: Actions, robot: Actions) -> Indices:
        """Eq. 3: the node that follows each of `nodes`.

        Args:
            assigned: the policy's action, by [type, node].
            robot: the action that the robot really takes, by [node].
        """

    @abstractmethod
    def belief_label(self, nodes: Indices) -> Indices:
        """Numbers that, among plays from one start, are equal exactly where the beliefs are."""

    def follow(self, nodes: Indices, human: Actions, robot: Actions, type_index: int) -> NextNodes:
        return NextNodes(
            origin=np.arange(len(nodes)),
            node=self.advance(nodes, human, robot, robot[type_index]),
            probability=np.ones(len(nodes)),
            reward=self._reward(nodes, human, robot[type_index]),
        )

    def reachable(self, steps_left: int, nodes: Indices) -> Indices:
        _, assigned = self.decide(steps_left, nodes)
        moves = np.indices(self.graph.successor.shape[:2], np.int8).reshape(2, -1)
        move_count = moves.shape[1]
        robot, human = np.tile(moves, len(nodes))
        return self.advance(nodes.repeat(move_count), human, assigned.repeat(move_count, 1), robot)

    def play(self, lengths: Sequence[int]) -> PlayResults:
        """All rollouts run together. Each joins in when the steps left come down to its length."""
        ascending = sorted(lengths)
        shape = len(lengths), len(self.counted_types), len(self.starts)
        limits.ROLLOUTS.check(math.prod(shape))
        limits.ROLLOUT_MOVES.check(sum(lengths) * math.prod(shape[1:]))

        # These are by [length, counted type, start].
        nodes = np.broadcast_to(self.starts, shape).copy()
        rewards = np.zeros(shape)
        groups = np.zeros(shape, np.int8)
        for steps_left in range(ascending[-1], 0, -1):
            playing = slice(bisect.bisect_left(ascending, steps_left), None)
            current = nodes[playing].ravel()
            human, assigned = self.decide(steps_left, current)
            robot = self._action_of_true_type(assigned.reshape(len(assigned), -1, *shape[1:]))
            if self.graph.reward is not None:
                rewards[playing] += self._reward(current, human, robot.ravel()).reshape(robot.shape)
            groups[playing] = _split_groups(groups[playing], robot)
            next_nodes = self.advance(current, human, assigned, robot.ravel())
            nodes[playing] = next_nodes.reshape(robot.shape)
        rewards += self.graph.tabulated.final_reward[self.state_index(nodes)]

        prior = self.graph.belief[:, self.graph.starts][self.counted_types]
        final_beliefs = self.belief_label(nodes)
        is_opaque = (final_beliefs == final_beliefs[:, :1]).all(axis=1)
        as_asked = np.searchsorted(ascending, lengths)
        return PlayResults(
            expected_reward=(rewards * prior).sum(axis=1)[as_asked],
            bits_revealed=_entropy_of_groups(groups, prior)[as_asked],
            rationally_opaque=np.asarray(is_opaque, np.int8)[as_asked],
        )

    def _action_of_true_type(self, assigned: Actions) -> Actions:
        """From every type's action in every rollout, that of the type which is playing it."""
        rows = [assigned[index, :, row] for row, index in enumerate(self.counted_types)]
        return np.stack(rows, axis=1)

    def _reward(self, nodes: Indices, human: Actions, robot: Actions) -> Floats:
        return np.asarray(self.graph.tabulated.reward[robot, human, self.state_index(nodes)])


def _split_groups(groups: NDArray[np.int8], robot: Actions) -> NDArray[np.int8]:
    """Refine the groups of types that have acted alike. A group is known by its first type."""
    refined = np.empty_like(groups)
    for row in reversed(range(groups.shape[1])):
        is_like_row = (groups == groups[:, row, None]) & (robot == robot[:, row, None])
        np.putmask(refined, is_like_row, row)
    return refined


def _entropy_of_groups(groups: NDArray[np.int8], prior: Floats) -> Floats:
    """The bits revealed. Without chance, an observer learns only which group the robot is in."""
    bits = np.zeros((groups.shape[0], groups.shape[2]))
    for group in range(len(prior)):
        probability = ((groups == group) * prior).sum(axis=1) / prior.sum(axis=0)
        bits -= probability * np.log2(np.where(probability, probability, 1))
    return bits
