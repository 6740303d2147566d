"""Eq. 4-6 in a plain game, for a human whose belief depends only on the action seen."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from opaque_ros.games.game import Bonus
from opaque_ros.solver import limits
from opaque_ros.solver.core.arrays import Actions, Floats, Indices, Mask, split_into_blocks
from opaque_ros.solver.core.backups import (
    Backup,
    PairwiseBackup,
    SeparableBackup,
    TypeRows,
    as_game_actions,
)
from opaque_ros.solver.core.policy import NO, YES, Answers, Baseline
from opaque_ros.solver.deterministic.final_beliefs import FinalBeliefs, JointMove
from opaque_ros.solver.deterministic.graph import DeterministicGraph
from opaque_ros.solver.deterministic.policy import DeterministicPolicy

_COMPARISONS_PER_BLOCK = 100_000
_EFFORT_PER_COMPARISON = 2


class ActionOnlyPolicy(DeterministicPolicy):
    """Backward induction over the graph's nodes.

    The pass keeps only the values. Actions are read off them on demand, since most questions need
    them at few nodes.
    """

    def __init__(self, graph: DeterministicGraph, baseline: Baseline | None = None) -> None:
        super().__init__(graph, baseline)
        self._type_rows = TypeRows(graph.type_actions)
        self._decisions: dict[int, Actions] = {}
        """Every node's joint actions, at the steps where most of them have been asked for."""
        self._under_any_optimum: FinalBeliefs | None = None
        self._under_any_human: FinalBeliefs | None = None

        action_counts = [len(actions) for actions in graph.type_actions]
        combine = math.prod if self.bonus is Bonus.DISTANCE else sum
        comparisons_per_node = len(self.game.human_actions) * combine(action_counts)
        limits.DECISIONS.check(graph.situation_count * len(action_counts))
        limits.COMPARISONS.check(graph.situation_count * comparisons_per_node)
        self.effort = graph.situation_count * comparisons_per_node * _EFFORT_PER_COMPARISON
        self._block_size = _COMPARISONS_PER_BLOCK // comparisons_per_node

        self._values = [graph.final_reward]
        for steps_left in range(1, self.game.steps + 1):
            blocks = self._blocks(graph.node_count(steps_left))
            values = [self._backup(steps_left, nodes).value for nodes in blocks]
            self._values.append(np.concatenate(values))

    def _backup(self, steps_left: int, nodes: slice | Indices) -> Backup:
        """Eq. 4-5 at some nodes, given the values one step later."""
        graph = self.graph
        tolerance = self.tolerance.times(steps_left)
        successor = graph.successor[..., nodes]
        belief = graph.belief[:, nodes]
        q_values = self._values[steps_left - 1].take(successor, mode="wrap")
        if graph.reward is not None:
            q_values += graph.reward[..., nodes]
        if self.bonus is None:
            return SeparableBackup(q_values, self._type_rows, belief, tolerance)

        by_type = [q_values[rows] for rows in self._type_rows.rows]
        if self.bonus is Bonus.DISTANCE:
            totals = (by_type[0] * belief[0])[:, None] + by_type[1] * belief[1]
            totals += self._distance_bonus[..., None, None]
            return PairwiseBackup(totals, tolerance)
        for index, rows in enumerate(self._type_rows.rows):
            if self.bonus is Bonus.TELLING:
                bonus = np.array(self.game.most_telling[index])[rows, None, None]
            else:
                # The next belief is the same whatever the human does, so one action stands for all.
                bonus = graph.belief[index][successor[rows, :1]]
            by_type[index] = by_type[index] + self.weight * bonus
        return SeparableBackup.from_each_type(by_type, belief, tolerance)

    def value(self, steps_left: int) -> Floats:
        return self._values[steps_left][self.starts]

    def decide(self, steps_left: int, nodes: Indices) -> tuple[Actions, Actions]:
        node_count = self.graph.node_count(steps_left)
        # Gathering scattered nodes is about four times as slow per node as slicing all of them.
        if steps_left not in self._decisions and len(nodes) >= node_count // 4:
            self._decisions[steps_left] = self._decide_blocks(steps_left, self._blocks(node_count))
        if steps_left in self._decisions:
            joint_actions = self._decisions[steps_left].take(nodes, axis=1)
        else:
            blocks = [nodes[block] for block in self._blocks(len(nodes))]
            joint_actions = self._decide_blocks(steps_left, blocks)
        return joint_actions[0], joint_actions[1:]

    def optimal_moves(self, steps_left: int, nodes: Indices) -> Mask:
        """Whether each [type, robot action, human action, node] is part of a best joint action."""
        shape = len(self.game.types), *self.graph.successor.shape[:2], len(nodes)
        is_optimal = np.zeros(shape, bool)
        for block in self._blocks(len(nodes)):
            backup = self._backup(steps_left, nodes[block])
            for index, rows in enumerate(self._type_rows.rows):
                is_optimal[index][rows, :, block] = backup.is_optimal(index)
        return is_optimal

    def advance(self, nodes: Indices, human: Actions, assigned: Actions, robot: Actions) -> Indices:
        _, human_count, node_count = self.graph.successor.shape
        cells: Indices = (robot.astype(np.intp) * human_count + human) * node_count + nodes
        return self.graph.successor.take(cells)

    def belief_label(self, nodes: Indices) -> Indices:
        return np.asarray(self.graph.belief_index[nodes])

    def _blocks(self, size: int) -> list[slice]:
        return split_into_blocks(size, self._block_size)

    def _decide_blocks(self, steps_left: int, blocks: Sequence[slice | Indices]) -> Actions:
        backups = (self._backup(steps_left, nodes) for nodes in blocks)
        return np.concatenate([self._joint_actions(backup) for backup in backups], axis=1)

    def _joint_actions(self, backup: Backup) -> Actions:
        """The first best joint actions: a row for the human, and then one for each type."""
        human, *robot = backup.first_best()
        return np.array([human, *as_game_actions(self.graph.type_actions, robot)])

    # Opacity.

    def exposable(self, steps: int, opaque: Answers) -> Answers:
        exposable = np.full_like(opaque, YES)
        is_opaque = opaque == YES
        if is_opaque.any():
            exposable[is_opaque] = self._any_human().can_differ(steps, self.starts[is_opaque])
        return exposable

    def exposing_actions(self, steps: int) -> dict[int, list[int]]:
        return self._any_human().differing_actions(steps, int(self.starts[0])) or {}

    def depends_on_ties(self, steps: int, opaque: Answers) -> Answers:
        final_beliefs = self._under_any_optimum or self._bound_final_beliefs(for_any_human=False)
        answers = np.empty_like(opaque)
        answers[opaque == YES] = final_beliefs.can_differ(steps, self.starts[opaque == YES])
        answers[opaque == NO] = final_beliefs.can_agree(steps, self.starts[opaque == NO])
        return answers

    def _any_human(self) -> FinalBeliefs:
        return self._under_any_human or self._bound_final_beliefs(for_any_human=True)

    def _bound_final_beliefs(self, *, for_any_human: bool) -> FinalBeliefs:
        """The final beliefs under any human, or under any optimal policy.

        The second are always kept too, since most of the cost is the backups that both need.
        """
        graph = self.graph
        # In this order the least capable type ends at an extreme, where the bounds are tight.
        least_capable = self.game.ranking[0]
        order = np.argsort([belief.probabilities[least_capable] for belief in graph.beliefs])
        belief_rank = order.argsort()[graph.belief_index]

        any_optimum = FinalBeliefs(graph, belief_rank, self._moves_of_any_optimum)
        any_human = FinalBeliefs(graph, belief_rank, self._moves_of_any_human)
        for steps_left in range(1, self.game.steps + 1):
            for nodes in self._blocks(graph.node_count(steps_left)):
                backup = self._backup(steps_left, nodes)
                any_optimum.bound(steps_left, nodes, self._successors_of_optima(backup, nodes))
                if for_any_human:
                    known = self._decisions.get(steps_left)
                    robot = (self._joint_actions(backup) if known is None else known[:, nodes])[1:]
                    any_human.bound(steps_left, nodes, self._successors_of_humans(robot, nodes))
        self._under_any_optimum = any_optimum
        if not for_any_human:
            return any_optimum
        self._under_any_human = any_human
        return any_human

    def _successors_of_optima(self, backup: Backup, nodes: slice) -> Iterator[tuple[Indices, Mask]]:
        """For each type, its successors by [move, node], and which of those moves are optimal."""
        successor = np.ascontiguousarray(self.graph.successor[..., nodes])
        shape = -1, len(backup.value)
        for index, rows in enumerate(self._type_rows.rows):
            yield successor[rows].reshape(shape), backup.is_optimal(index).reshape(shape)

    def _successors_of_humans(self, robot: Actions, nodes: slice) -> Iterator[tuple[Indices, None]]:
        """For each type that takes its `robot` action, its successors by [human action, node]."""
        _, human_count, node_count = self.graph.successor.shape
        cells = np.arange(nodes.start, nodes.stop) + np.arange(human_count)[:, None] * node_count
        for offset in np.multiply(robot, human_count * node_count, dtype=np.intp):
            yield self.graph.successor.take(cells + offset, mode="wrap"), None

    def _moves_of_any_optimum(self, steps_left: int, node: int) -> list[JointMove]:
        successors = [self.graph.successor[rows, :, node] for rows in self._type_rows.rows]
        moves = []
        for human, robot in self._backup(steps_left, slice(node, node + 1)).all_best():
            pairs = zip(successors, robot, strict=True)
            next_nodes = [successor[actions, human].tolist() for successor, actions in pairs]
            moves.append(JointMove(human, next_nodes))
        return moves

    def _moves_of_any_human(self, steps_left: int, node: int) -> list[JointMove]:
        robot = self._joint_actions(self._backup(steps_left, slice(node, node + 1)))[1:, 0]
        by_human = self.graph.successor[robot, :, node].T[..., None].tolist()
        return [JointMove(human, next_nodes) for human, next_nodes in enumerate(by_human)]
