"""One step of Eq. 4-5 in any game.

This takes the expectation over each move's outcomes. The choice among the resulting Q-values is
then made by `core.backups` or `core.partitions`, just as in a plain game.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from opaque_ros.games.game import Bonus
from opaque_ros.solver import limits
from opaque_ros.solver.core.arrays import Actions, Floats
from opaque_ros.solver.core.backups import (
    ILLEGAL,
    LEAST_LEGAL,
    Backup,
    PairwiseBackup,
    SeparableBackup,
    as_game_actions,
)
from opaque_ros.solver.core.constrained import ConstrainedBackups, has_several_types
from opaque_ros.solver.core.partitions import (
    BestPartition,
    best_with_distance,
    membership_matrix,
    partition_effort,
    partition_search,
)
from opaque_ros.solver.core.policy import Baseline
from opaque_ros.solver.core.ties import Tolerance
from opaque_ros.solver.stochastic.graph import StochasticGraph

FULL_SET = -1
"""The index of the set of all types. Here the node's belief says which of them remain."""

_EFFORT_PER_EDGE = 12


class JointAction(NamedTuple):
    """A human action, and a robot action for each type."""

    human: int
    robot: tuple[int, ...]

    def as_arrays(self) -> tuple[Actions, Actions]:
        """The form that `SolvedPolicy.decide` gives, for a single node."""
        return np.array([self.human], np.int8), np.array(self.robot, np.int8)[:, None]


class StochasticBackups:
    """The best joint actions at a graph's nodes, given the values one step later.

    Q-values have a *row* for each type. If the human knows the policy, the types must be chosen for
    together, so there is a single row: the sum over the types, weighted by the belief.

    Raises:
        TooLarge: if backing up every step would pass a limit.
    """

    def __init__(
        self, graph: StochasticGraph, baseline: Baseline | None, tolerance: Tolerance
    ) -> None:
        self._graph = graph
        self._bonus = baseline.bonus if baseline else None
        self._tolerance = tolerance
        self._knows_policy = graph.learner.knows_policy
        self.effort = self._check_effort()

        reward = np.broadcast_to(graph.reward, graph.probability.shape)
        if baseline and baseline.bonus is Bonus.DISTANCE:
            self._distance_bonus = baseline.distance_bonus(graph)
        elif baseline:
            reward = reward + baseline.weight * self._bonus_by_edge()

        # These two are by [row, edge].
        self._probability = graph.probability
        self._weighted_reward = graph.probability * reward
        if self._knows_policy:
            belief = graph.belief[:, graph.origin]
            self._probability = (belief * self._probability).sum(axis=0, keepdims=True)
            self._weighted_reward = (belief * self._weighted_reward).sum(axis=0, keepdims=True)
            self._membership = membership_matrix(len(graph.type_actions))
        self._penalty = self._illegal_move_penalties()

    def best(self, steps_left: int, next_values: Floats) -> tuple[Floats, Actions, Actions]:
        """Eq. 4-5 at every node: the values, the human's actions, and each type's actions."""
        nodes = slice(0, self._graph.node_count(steps_left))
        if self._knows_policy:
            best = self._best_partition(steps_left, self._q_values(next_values, nodes)[0], nodes)
            return best.value[FULL_SET], best.human[FULL_SET].copy(), best.robot[:, FULL_SET].copy()
        backup = self._backup_by_type(steps_left, next_values, nodes)
        human, *robot = backup.first_best()
        return backup.value, human, as_game_actions(self._graph.type_actions, robot)

    def all_best(
        self, steps_left: int, next_values: Floats, node: int, pooled_types: Sequence[int]
    ) -> Iterator[JointAction]:
        """The best joint actions at a node. Those that split `pooled_types` may be left out."""
        if self._knows_policy:
            return self._all_best_partitions(steps_left, next_values, node, pooled_types)
        return self._all_best_by_type(steps_left, next_values, node)

    def set_q_values(self, next_values: Floats, nodes: slice) -> Floats:
        """By [robot action, set, human action, node]. The next values may be minus infinity."""
        return np.asarray(self._q_values(next_values, nodes, has_infinities=True)[0])

    def _q_values(self, next_values: Floats, nodes: slice, has_infinities: bool = False) -> Floats:
        """Eq. 4's expectation over outcomes, by [row, robot action, set, human action, node]."""
        graph = self._graph
        node_count = nodes.stop - nodes.start
        edges = slice(graph.first_edge[nodes.start], graph.first_edge[nodes.stop])
        probability = self._probability[:, edges]
        value_after = next_values[graph.successor[edges]]
        if has_infinities:
            value_after = np.where(probability > 0, value_after, 0)
        terms = self._weighted_reward[:, edges] + probability * value_after

        slots = graph.slot[edges] - nodes.start * graph.cell_count
        sums = np.array([np.bincount(slots, row, node_count * graph.cell_count) for row in terms])
        q_values = self._penalty.take(graph.state_index[nodes], axis=-1)
        q_values += sums.reshape(len(terms), node_count, graph.cell_count).swapaxes(1, 2)
        return q_values.reshape(len(terms), *graph.transitions.cell_shape, node_count)

    # A human who does not know the policy: no type's action changes another's Q-values.

    def _backup_by_type(self, steps_left: int, next_values: Floats, nodes: slice) -> Backup:
        tolerance = self._tolerance.times(steps_left)
        belief = self._graph.belief[:, nodes]
        rows = zip(self._q_values(next_values, nodes), self._graph.type_actions, strict=True)
        by_type = [q_values[actions, 0] for q_values, actions in rows]
        if self._bonus is not Bonus.DISTANCE:
            return SeparableBackup.from_each_type(by_type, belief, tolerance)
        # A belief of 0 must not make an illegal action look harmless.
        first, second = (
            np.where(q_values > ILLEGAL, q_values * probability, ILLEGAL)
            for q_values, probability in zip(by_type, belief, strict=True)
        )
        totals = first[:, None] + second + self._distance_bonus[..., None, None]
        return PairwiseBackup(totals, tolerance)

    def _all_best_by_type(
        self, steps_left: int, next_values: Floats, node: int
    ) -> Iterator[JointAction]:
        backup = self._backup_by_type(steps_left, next_values, slice(node, node + 1))
        for human, indices_by_type in backup.all_best():
            limits.TIES.check(math.prod(map(len, indices_by_type)))
            pairs = zip(self._graph.type_actions, indices_by_type, strict=True)
            choices = [[actions[index] for index in indices] for actions, indices in pairs]
            for robot in itertools.product(*choices):
                yield JointAction(human, robot)

    # A human who knows the policy: a joint action is a partition of the types.

    def _best_partition(self, steps_left: int, q_values: Floats, nodes: slice) -> BestPartition:
        graph = self._graph
        tolerance = self._tolerance.times(steps_left)
        set_probability = self._membership @ graph.belief[:, nodes]
        if self._bonus is Bonus.DISTANCE:
            return best_with_distance(
                q_values, graph.type_actions, self._distance_bonus, set_probability, tolerance
            )
        return partition_search(graph).best(q_values, set_probability, tolerance)

    def _all_best_partitions(
        self, steps_left: int, next_values: Floats, node: int, pooled_types: Sequence[int]
    ) -> Iterator[JointAction]:
        type_actions = self._graph.type_actions
        nodes = slice(node, node + 1)
        q_values = self._q_values(next_values, nodes)[0]
        value = self._best_partition(steps_left, q_values, nodes).value[FULL_SET]
        threshold = self._tolerance.times(steps_left).below(value)
        for robot in self._assignments(pooled_types):
            set_by_action = dict.fromkeys(robot, 0)
            for index, action in enumerate(robot):
                set_by_action[action] |= 1 << index
            totals = q_values[list(set_by_action), list(set_by_action.values()), :, 0].sum(axis=0)
            if self._bonus is Bonus.DISTANCE:
                pair = type_actions[0].index(robot[0]), type_actions[1].index(robot[1])
                totals += self._distance_bonus[pair]
            for human in np.flatnonzero(totals >= threshold).tolist():
                yield JointAction(human, robot)

    def _assignments(self, pooled_types: Sequence[int]) -> Iterator[tuple[int, ...]]:
        """Every way to give each type an action, with one action for all of `pooled_types`."""
        type_actions = self._graph.type_actions
        products = [type_actions]
        if pooled_types:
            products = []
            for shared in self._graph.game.shared_actions(pooled_types):
                choices = list(type_actions)
                for index in pooled_types:
                    choices[index] = [shared]
                products.append(choices)
        limits.TIES.check(sum(math.prod(map(len, choices)) for choices in products))
        for choices in products:
            yield from itertools.product(*choices)

    # Setting up.

    def _bonus_by_edge(self) -> Floats:
        """The legibility or the telling bonus, by [type, edge]."""
        graph = self._graph
        if self._bonus is Bonus.LEGIBILITY:
            return graph.belief[:, graph.successor]
        cells_per_action = math.prod(graph.transitions.cell_shape[1:])
        robot = graph.transitions.cell[graph.transition] // cells_per_action
        return np.asarray(np.array(graph.game.most_telling)[:, robot])

    def _illegal_move_penalties(self) -> Floats:
        """`ILLEGAL` or 0, by [row, cell, state]."""
        transitions = self._graph.transitions
        is_possible = transitions.probability > 0
        if self._knows_policy:
            is_possible = np.asarray(is_possible.any(axis=0, keepdims=True))
        state_count = len(self._graph.tabulated.states)
        penalty = np.full((len(is_possible), self._graph.cell_count, state_count), ILLEGAL)
        for row, possible in enumerate(is_possible):
            penalty[row, transitions.cell[possible], transitions.state[possible]] = 0
        if self._knows_policy:
            penalty.reshape(*transitions.cell_shape, -1)[:, 0] = 0  # An action given to no type.
        penalty[..., np.diff(transitions.first) == 0] = 0  # A state in which the game is over.
        return penalty

    def _check_effort(self) -> int:
        graph = self._graph
        type_count = len(graph.type_actions)
        rows = 1 if self._knows_policy else type_count
        node_counts = map(graph.node_count, range(1, graph.game.steps + 1))
        edges = sum(int(graph.first_edge[count]) for count in node_counts)
        terms = (edges + graph.situation_count * graph.cell_count) * rows
        limits.MOVES.check(len(graph.tabulated.states) * graph.cell_count * rows)
        limits.DECISIONS.check(graph.situation_count * type_count)
        limits.EXPECTATIONS.check(terms)
        choosing = partition_effort(graph, self._bonus) if self._knows_policy else 0
        return terms * _EFFORT_PER_EDGE + choosing


class StochasticConstrainedBackups(ConstrainedBackups[StochasticGraph]):
    """Values are by node, as in `StochasticPolicy`."""

    pooled_effort_share = 0.5

    def __init__(self, graph: StochasticGraph) -> None:
        super().__init__(graph)
        self._backups = StochasticBackups(graph, None, self.tolerance)
        self.effort = self._backups.effort
        self.final_values = graph.final_reward

    def pooled(self, steps_left: int, next_values: Floats) -> Floats:
        count = self.graph.node_count(steps_left)
        q_values = self._q_values(next_values, slice(0, count))
        by_node = q_values[:, self._believed_set[:count], :, np.arange(count)]
        return self._from_set_values(by_node.max(axis=(1, 2))[None], must_end_certain=False)

    def only_if_certain(self, values: Floats) -> Floats:
        is_unsure = has_several_types(self._believed_set[: len(values)])
        return np.where(is_unsure, -np.inf, values)

    def at_start(self, values: Floats) -> float:
        return float(values[self.graph.starts[0]])

    def _q_values(self, next_values: Floats, nodes: slice) -> Floats:
        return self._backups.set_q_values(next_values, nodes)

    def _from_set_values(self, set_values: Floats, must_end_certain: bool) -> Floats:
        values = set_values[FULL_SET]
        if_continuing = np.where(values > LEAST_LEGAL, values, -np.inf)
        if_over = self.final_values[: len(values)]
        if must_end_certain:
            if_over = self.only_if_certain(if_over)
        return np.where(self.graph.is_over[: len(values)], if_over, if_continuing)
