"""Eq. 4-6 in a plain game, for the Bayesian human, who knows the robot's policy."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from opaque_ros.games.beliefs import Belief
from opaque_ros.games.game import Bonus
from opaque_ros.solver.core.arrays import Actions, Floats, Indices, Mask
from opaque_ros.solver.core.constrained import ConstrainedBackups, has_several_types
from opaque_ros.solver.core.partitions import (
    BestPartition,
    best_with_distance,
    membership_matrix,
    partition_effort,
    partition_search,
)
from opaque_ros.solver.core.policy import Answers, Baseline
from opaque_ros.solver.deterministic.graph import DeterministicGraph
from opaque_ros.solver.deterministic.policy import DeterministicPolicy


class BayesianPolicy(DeterministicPolicy):
    """Backward induction over the graph's nodes and the sets of types.

    By Eq. 2, this human's belief is the prior restricted to the set of types that have acted alike
    so far. The graph's node holds a state and a prior, so this policy's node is the number
    `graph node × number of sets + set`, with the set as a bit mask.

    Types that have once acted apart are never confused again. So every verdict comes down to
    whether the types ever *split*, or stay *pooled* to the end.
    """

    def __init__(self, graph: DeterministicGraph, baseline: Baseline | None = None) -> None:
        super().__init__(graph, baseline)
        self.effort = partition_effort(graph, self.bonus)
        type_count = len(self.game.types)
        self._set_count = 1 << type_count
        self._type_bits = 1 << np.arange(type_count)
        self._full_set = int(self._type_bits[self.counted_types].sum())
        self._membership = membership_matrix(type_count)
        self._set_probability = self._membership @ graph.belief
        self._shared_actions = graph.game.shared_actions(self.counted_types)
        self.starts = graph.starts * self._set_count + self._full_set

        self._start_values: dict[int, Floats] = {}
        self._decisions: dict[int, tuple[Actions, Actions]] = {}
        # By steps left and graph node: whether some optimal policy splits the types, or pools them.
        self._can_split = [np.zeros(graph.node_count(0), bool)]
        self._can_pool = [np.ones(graph.node_count(0), bool)]
        values = self._set_probability * graph.final_reward
        for steps_left in range(1, self.game.steps + 1):
            values = self._backup(steps_left, values)

    def _backup(self, steps_left: int, next_values: Floats) -> Floats:
        """Eq. 4 times each set's probability, by [set, graph node]."""
        graph = self.graph
        nodes = slice(0, graph.node_count(steps_left))
        set_probability = self._set_probability[:, nodes]
        tolerance = self.tolerance.times(steps_left)
        q_values = graph.set_q_values(set_probability, next_values, nodes)
        if self.bonus is Bonus.LEGIBILITY:
            # A type of prior p in a set of probability P earns the bonus p / P, with weight p.
            squares = self._membership @ graph.belief[:, nodes] ** 2
            legibility = squares / np.where(set_probability, set_probability, 1)
            q_values += self.weight * legibility[:, None]
        if self.bonus is Bonus.TELLING:
            by_type = np.transpose(self.game.most_telling)[..., None] * graph.belief[:, nodes]
            q_values += self.weight * (self._membership @ by_type)[:, :, None]

        pooled_values = q_values[self._shared_actions, self._full_set]
        if self.bonus is Bonus.DISTANCE:
            best = best_with_distance(
                q_values, graph.type_actions, self._distance_bonus, set_probability, tolerance
            )
            self_distance = np.diagonal(self.game.distances)[self._shared_actions]
            pooled_values = pooled_values + self.weight * self_distance[:, None, None]
        else:
            best = partition_search(graph).best(q_values, set_probability, tolerance)

        self._decisions[steps_left] = best.human, best.robot
        self._start_values[steps_left] = best.value[self._full_set, graph.starts]
        is_pooling_optimal = pooled_values >= tolerance.below(best.value[self._full_set])
        self._track_splits(nodes, best.can_split[self._full_set], is_pooling_optimal)
        return best.value

    def _track_splits(self, nodes: slice, can_split_now: Mask, is_pooling_optimal: Mask) -> None:
        """Extend `_can_split` and `_can_pool` by one step."""
        successor = self.graph.successor[self._shared_actions, :, nodes]
        can_split_later = (is_pooling_optimal & self._can_split[-1][successor]).any(axis=(0, 1))
        can_pool = (is_pooling_optimal & self._can_pool[-1][successor]).any(axis=(0, 1))
        self._can_split.append(can_split_now | can_split_later)
        self._can_pool.append(np.asarray(can_pool))

    def value(self, steps_left: int) -> Floats:
        return self._start_values[steps_left]

    def decide(self, steps_left: int, nodes: Indices) -> tuple[Actions, Actions]:
        human, robot = self._decisions[steps_left]
        graph_nodes, sets = np.divmod(nodes, self._set_count)
        return human[sets, graph_nodes], robot[:, sets, graph_nodes]

    def override(self, steps_left: int, best: BestPartition) -> None:
        human, robot = self._decisions[steps_left]
        is_feasible = np.isfinite(best.value)
        self._decisions[steps_left] = (
            np.where(is_feasible, best.human, human),
            np.where(is_feasible, best.robot, robot),
        )

    def advance(self, nodes: Indices, human: Actions, assigned: Actions, robot: Actions) -> Indices:
        graph_nodes, sets = np.divmod(nodes, self._set_count)
        consistent = sets & (self._type_bits @ (assigned == robot))
        next_sets = np.where(consistent, consistent, sets)  # If no type fits, the belief stays.
        next_graph_nodes = self.graph.successor[robot, human, graph_nodes]
        return np.asarray(next_graph_nodes * self._set_count + next_sets)

    # Opacity.

    def exposable(self, steps: int, opaque: Answers) -> Answers:
        return self._human_can_split[steps][self.graph.starts].astype(np.int8)

    def exposing_actions(self, steps: int) -> dict[int, list[int]]:
        first_type = self.counted_types[0]
        node = self.graph.starts[0]
        actions: list[int] = []
        for steps_left in range(steps, 0, -1):
            robot = self._decisions[steps_left][1][:, self._full_set, node]
            for other_type in self.counted_types:
                if robot[other_type] != robot[first_type]:
                    # They split now, so the human's remaining actions do not matter.
                    return dict.fromkeys((first_type, other_type), actions + [0] * steps_left)
            successors = self.graph.successor[robot[first_type], :, node]
            actions.append(int(self._human_can_split[steps_left - 1][successors].argmax()))
            node = successors[actions[-1]]
        return {}

    def depends_on_ties(self, steps: int, opaque: Answers) -> Answers:
        can_split = self._can_split[steps][self.graph.starts]
        can_pool = self._can_pool[steps][self.graph.starts]
        return np.where(opaque, can_split, can_pool).astype(np.int8)

    @cached_property
    def _human_can_split(self) -> list[Mask]:
        """By steps left and graph node, whether some human can lead pooled types to split."""
        can_split = [np.zeros(self.graph.node_count(0), bool)]
        for steps_left in range(1, self.game.steps + 1):
            robot = self._decisions[steps_left][1][self.counted_types, self._full_set]
            splits_now = (robot != robot[0]).any(axis=0)
            successors = self.graph.successor[robot[0], :, np.arange(robot.shape[1])]
            can_split.append(splits_now | can_split[-1][successors].any(axis=1))
        return can_split

    # Nodes.

    def state_index(self, nodes: Indices) -> Indices:
        return np.asarray(self.graph.state_index[nodes // self._set_count])

    def belief_label(self, nodes: Indices) -> Indices:
        return nodes % self._set_count

    def beliefs(self, nodes: Indices) -> Floats:
        graph_nodes, sets = np.divmod(nodes, self._set_count)
        in_set = self.graph.belief[:, graph_nodes] * self._membership[sets].T
        return np.asarray(in_set / in_set.sum(axis=0))

    def locate(self, state_indices: Sequence[int], beliefs: Sequence[Belief]) -> Indices:
        is_believed = np.array([[weight > 0 for weight in belief.odds] for belief in beliefs])
        graph_nodes = self.graph.locate(state_indices, self.graph.beliefs[:1])
        return np.asarray(graph_nodes * self._set_count + is_believed @ self._type_bits)


class DeterministicConstrainedBackups(ConstrainedBackups[DeterministicGraph]):
    """Values are by [set, node] and weighted by the set's probability, as in `BayesianPolicy`."""

    def __init__(self, graph: DeterministicGraph) -> None:
        super().__init__(graph)
        self.final_values = self._set_probability * graph.final_reward
        self.pooled_effort_share = 1 / len(self._set_probability)
        self._full_set = int(self._believed_set[0])
        self._shared_actions = graph.game.shared_actions(
            np.flatnonzero(graph.belief[:, 0]).tolist()
        )

    def pooled(self, steps_left: int, next_values: Floats) -> Floats:
        # Without chance, pooled types stay one set. Only its value is found; every set gets it.
        graph = self.graph
        node_count = graph.node_count(steps_left)
        moves = self._shared_actions, slice(None), slice(0, node_count)
        q_values = next_values[self._full_set].take(graph.successor[moves])
        if graph.reward is not None:
            q_values += graph.reward[moves] * self._set_probability[self._full_set, :node_count]
        values = q_values.max(axis=(0, 1), initial=-np.inf)
        return np.broadcast_to(values, (len(self._set_probability), node_count))

    def only_if_certain(self, values: Floats) -> Floats:
        is_unsure = has_several_types(np.arange(len(values)))
        return np.where(is_unsure[:, None], -np.inf, values)

    def at_start(self, values: Floats) -> float:
        return float(values[self._full_set, self.graph.starts[0]])

    def _q_values(self, next_values: Floats, nodes: slice) -> Floats:
        return self.graph.set_q_values(self._set_probability, next_values, nodes)

    def _from_set_values(self, set_values: Floats, must_end_certain: bool) -> Floats:
        return set_values  # A plain game never ends early.
