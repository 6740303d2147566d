"""Eq. 4-6 for any game and any human, with an expectation over each type's outcomes."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np

from opaque_ros.errors import TooLarge
from opaque_ros.games.checks import exact
from opaque_ros.solver import limits
from opaque_ros.solver.core.arrays import Actions, Floats, Indices, Mask
from opaque_ros.solver.core.backups import LEAST_LEGAL
from opaque_ros.solver.core.partitions import BestPartition
from opaque_ros.solver.core.policy import (
    NO,
    UNDECIDED,
    YES,
    Answers,
    Baseline,
    NextNodes,
    PlayResults,
    SolvedPolicy,
)
from opaque_ros.solver.stochastic.backups import FULL_SET, JointAction, StochasticBackups
from opaque_ros.solver.stochastic.final_beliefs import MEAN_TOLERANCE, FinalBeliefDistributions
from opaque_ros.solver.stochastic.graph import StochasticGraph
from opaque_ros.solver.stochastic.information import Histories
from opaque_ros.solver.stochastic.occupancy import Effect

_EFFORT_PER_HISTORY = 600
_EFFORT_PER_TRIAL = 10_000


class StochasticPolicy(SolvedPolicy[StochasticGraph]):
    """Backward induction over the graph's edges. Verdicts compare distributions of beliefs."""

    def __init__(self, graph: StochasticGraph, baseline: Baseline | None = None) -> None:
        super().__init__(graph, baseline)
        self._backups = StochasticBackups(graph, baseline, self.tolerance)
        self.effort = self._backups.effort
        self._values = [graph.final_reward]
        self._decisions: dict[int, tuple[Actions, Actions]] = {}
        for steps_left in range(1, self.game.steps + 1):
            values, human, robot = self._backups.best(steps_left, self._values[-1])
            nodes = slice(0, len(values))
            self._values.append(np.where(graph.is_over[nodes], graph.final_reward[nodes], values))
            self._decisions[steps_left] = human, robot

        self._effect = functools.cache(self._compute_effect)
        self._as_solved = self._distributions_under(self._solved_action)
        self._under_any_human = self._distributions_under(self._actions_of_any_human)
        self._under_any_optimum = self._distributions_under(self.optimal_actions)

    def value(self, steps_left: int) -> Floats:
        return self._values[steps_left][self.starts]

    def decide(self, steps_left: int, nodes: Indices) -> tuple[Actions, Actions]:
        human, robot = self._decisions[steps_left]
        return human[nodes], robot[:, nodes]

    def optimal_actions(
        self, steps_left: int, node: int, pooled: bool = False
    ) -> Iterator[JointAction]:
        """Every best joint action at a node. If `pooled`, those that split may be left out."""
        pooled_types = self.counted_types if pooled else []
        return self._backups.all_best(steps_left, self._values[steps_left - 1], node, pooled_types)

    def override(self, steps_left: int, best: BestPartition) -> None:
        human, robot = self._decisions[steps_left]
        is_feasible = best.value[FULL_SET] > LEAST_LEGAL
        self._decisions[steps_left] = (
            np.where(is_feasible, best.human[FULL_SET], human),
            np.where(is_feasible, best.robot[:, FULL_SET], robot),
        )

    # Where it leads.

    def follow(self, nodes: Indices, human: Actions, robot: Actions, type_index: int) -> NextNodes:
        graph = self.graph
        origin, edges = self._edges_taken(nodes, human, robot, type_index)
        probability = graph.probability[type_index, edges]
        return NextNodes(origin, graph.successor[edges], probability, graph.reward[edges])

    def reachable(self, steps_left: int, nodes: Indices) -> Indices:
        _, assigned = self.decide(steps_left, nodes)
        robot_count, _, human_count = self.graph.transitions.cell_shape
        edges = [
            self.graph.edges(nodes, self._cells(human, assigned, robot))[1]
            for human, robot in itertools.product(range(human_count), range(robot_count))
        ]
        return self.graph.successor[np.concatenate(edges)]

    def play(self, lengths: Sequence[int]) -> PlayResults:
        limits.ROLLOUTS.check(len(lengths) * len(self.game.types) * len(self.starts))
        rewards = np.array([self._expectations[steps][0] for steps in lengths])
        fingerprints = np.array([self._expectations[steps][1] for steps in lengths])
        may_be_opaque = np.ptp(fingerprints[:, self.counted_types], axis=1) <= MEAN_TOLERANCE
        opaque = np.full(may_be_opaque.shape, NO, np.int8)
        for row, steps in enumerate(lengths):
            self._answer(self._as_solved.always_equal, steps, may_be_opaque[row], opaque[row])
        prior = self.graph.belief[:, self.starts]
        return PlayResults(
            expected_reward=(rewards * prior).sum(axis=1),
            bits_revealed=np.array([self._bits_revealed(steps) for steps in lengths]),
            rationally_opaque=opaque,
        )

    def _cells(self, human: Actions | int, assigned: Actions, robot: Actions | int) -> Indices:
        """The cell of one move at each node, where the policy has `assigned` by [type, node]."""
        _, set_count, human_count = self.graph.transitions.cell_shape
        type_sets = np.zeros(assigned.shape[1], np.intp)
        if self.graph.learner.knows_policy:
            type_sets = (1 << np.arange(len(assigned))) @ (assigned == robot)
        return np.asarray(
            (np.asarray(robot, np.intp) * set_count + type_sets) * human_count + human
        )

    def _edges_taken(
        self, nodes: Indices, human: Actions, robot: Actions, type_index: int
    ) -> tuple[Indices, Indices]:
        """The edges that one type can take, as (index into `nodes`, edge)."""
        origin, edges = self.graph.edges(nodes, self._cells(human, robot, robot[type_index]))
        is_possible = self.graph.probability[type_index, edges] > 0
        return origin[is_possible], edges[is_possible]

    @cached_property
    def _expectations(self) -> list[tuple[Floats, Floats]]:
        """By steps left, the expected reward and final belief's fingerprint, by [type, start].

        A fingerprint is an arbitrary number from 0 to 1 for each belief. Types with different mean
        fingerprints have different distributions of final beliefs, which saves most exact checks.
        """
        graph = self.graph
        shape = len(self.game.types), len(graph.state_index)
        final_rewards = np.broadcast_to(graph.final_reward, shape)
        final_fingerprints = np.broadcast_to(np.sin(graph.belief_index + 1.0) ** 2, shape)

        rewards, fingerprints = final_rewards, final_fingerprints
        by_steps_left = [(rewards[:, self.starts], fingerprints[:, self.starts])]
        for steps_left in range(1, self.game.steps + 1):
            count = graph.node_count(steps_left)
            next_rewards, next_fingerprints = rewards, fingerprints
            rewards = final_rewards[:, :count] * graph.is_over[:count]
            fingerprints = final_fingerprints[:, :count] * graph.is_over[:count]
            for index in range(len(self.game.types)):
                step = self.follow(np.arange(count), *self._decisions[steps_left], index)
                reward = step.reward + next_rewards[index, step.node]
                fingerprint = next_fingerprints[index, step.node]
                rewards[index] += np.bincount(step.origin, step.probability * reward, count)
                fingerprints[index] += np.bincount(
                    step.origin, step.probability * fingerprint, count
                )
            by_steps_left.append((rewards[:, self.starts], fingerprints[:, self.starts]))
        return by_steps_left

    def _bits_revealed(self, steps: int) -> Floats:
        histories = Histories(self.graph)
        try:
            for steps_left in range(steps, 0, -1):
                if not len(histories.nodes):
                    break
                human, robot = self.decide(steps_left, histories.nodes)
                edges_by_type = [
                    self._edges_taken(histories.nodes, human, robot, index)
                    for index in range(len(self.game.types))
                ]
                histories.extend(edges_by_type)
        except TooLarge:
            return np.full(len(self.starts), np.nan)
        finally:
            self.effort += histories.count * _EFFORT_PER_HISTORY
        return histories.mutual_information()

    # Opacity.

    def exposable(self, steps: int, opaque: Answers) -> Answers:
        fully_opaque = opaque.copy()
        self._answer(self._under_any_human.always_equal, steps, opaque != NO, fully_opaque)
        return _negate(fully_opaque)

    def depends_on_ties(self, steps: int, opaque: Answers) -> Answers:
        all_opaque, some_opaque = opaque.copy(), opaque.copy()
        self._answer(self._under_any_optimum.always_equal, steps, opaque == YES, all_opaque)
        self._answer(self._under_any_optimum.ever_equal, steps, opaque == NO, some_opaque)
        return np.where(opaque == YES, _negate(all_opaque), some_opaque)

    def _answer(
        self, question: Callable[[int, int], bool], steps: int, where: Mask, answers: Answers
    ) -> None:
        """Ask a question at some starts, and write the results into `answers`."""
        for index in np.flatnonzero(where):
            try:
                answers[index] = question(steps, int(self.starts[index]))
            except TooLarge:
                answers[index] = UNDECIDED

    def _distributions_under(
        self, allowed_actions: Callable[[int, int, bool], Iterable[JointAction]]
    ) -> FinalBeliefDistributions:
        """The final beliefs under every policy that keeps to the `allowed_actions`."""
        type_count = len(self.counted_types)

        def effects(steps_left: int, node: int, pooled: bool) -> list[Effect]:
            if self.graph.is_over[node]:
                stay = ((node, Fraction(1)),)
                return [(stay,) * type_count]
            actions = allowed_actions(steps_left, node, pooled)
            return list(dict.fromkeys(self._effect(node, action) for action in actions))

        def add_effort(trials: int) -> None:
            self.effort += trials * _EFFORT_PER_TRIAL

        return FinalBeliefDistributions(self.graph, type_count, effects, add_effort)

    def _solved_action(self, steps_left: int, node: int, pooled: bool) -> list[JointAction]:
        human, robot = self._decisions[steps_left]
        return [JointAction(int(human[node]), tuple(robot[:, node].tolist()))]

    def _actions_of_any_human(self, steps_left: int, node: int, pooled: bool) -> list[JointAction]:
        robot = tuple(self._decisions[steps_left][1][:, node].tolist())
        return [JointAction(human, robot) for human in self.graph.legal_human_actions(node)]

    def _compute_effect(self, node: int, action: JointAction) -> Effect:
        graph = self.graph
        effect = []
        for index in self.counted_types:
            _, edges = self._edges_taken(np.array([node]), *action.as_arrays(), index)
            as_given = graph.transitions.probability[index, graph.transition[edges]]
            weights = [exact(probability) for probability in as_given.tolist()]
            by_node: dict[int, Fraction] = {}
            for next_node, weight in zip(graph.successor[edges].tolist(), weights, strict=True):
                by_node[next_node] = by_node.get(next_node, 0) + weight / sum(weights)
            effect.append(tuple(sorted(by_node.items())))
        return tuple(effect)


def _negate(answers: Answers) -> Answers:
    return np.where(answers == UNDECIDED, UNDECIDED, YES - answers).astype(np.int8)
