"""Eq. 4-6 for the Bayesian human in a plain game. This human knows the robot's policy."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from opaque_ros.games import Bonus
from opaque_ros.games.beliefs import Belief, weighed
from opaque_ros.solver.core.arrays import Actions, Floats, Indices, Mask
from opaque_ros.solver.core.partitions import (
    Best,
    best_with_distance,
    memberships,
    partitions_effort,
    partitions_of,
)
from opaque_ros.solver.core.policy import Answers
from opaque_ros.solver.deterministic.graph import DeterministicGraph
from opaque_ros.solver.deterministic.policy import CertainPolicy


class BayesianPolicy(CertainPolicy):
    """A belief is the prior restricted to the set of types that have acted alike so far.

    So a node holds a state and a prior, and an augmented state is node × sets + set, with the set
    as a bit mask. Types that once act apart are never confused again, which makes every verdict a
    question of whether they ever split.
    """

    def __init__(
        self,
        graph: DeterministicGraph,
        transparent: bool,
        weight: float | None = None,
        bonus: Bonus | None = None,
    ) -> None:
        super().__init__(graph, transparent, weight, bonus)
        types = len(graph.actions)
        self.effort = partitions_effort(graph, self.bonus)
        self._sets = 1 << types
        self._bits = 1 << np.arange(types)
        self._everyone = int(self._bits[self.counted].sum())
        self.starts = graph.starts * self._sets + self._everyone
        self._members = memberships(types)
        self._mass = self._members @ graph.belief
        self._partitions = partitions_of(graph)
        self._shared = sorted(
            set.intersection(*(set(graph.actions[place]) for place in self.counted))
        )
        self._values: dict[int, Floats] = {}
        self._decisions: dict[int, tuple[Actions, Actions]] = {}
        self._can_split = [np.zeros(graph.size(0), bool)]
        self._can_pool = [np.ones(graph.size(0), bool)]
        value = self._mass * graph.final_reward[graph.state]
        for left in range(1, self.game.steps + 1):
            value = self._step(left, value)

    def _step(self, left: int, later: Floats) -> Floats:
        """Eq. 4 times each set's share of the prior, indexed [set, node]."""
        graph, size = self.graph, self.graph.size(left)
        mass, weight = self._mass[:, :size], self.weight
        worth = worth_of_sets(graph, mass, later, slice(0, size))
        if self.bonus is Bonus.LEGIBILITY:
            worth += (
                weight
                * (self._members @ graph.belief[:, :size] ** 2 / np.where(mass, mass, 1))[:, None]
            )
        if self.bonus is Bonus.TELLING:
            by_type = np.transpose(self.game.most_telling)[..., None] * graph.belief[:, :size]
            worth += weight * (self._members @ by_type)[:, :, None]
        tolerance = self.tolerance.times(left)
        if self.bonus is Bonus.DISTANCE:
            bonus = weight * np.array(self.game.distances)
            best = best_with_distance(
                worth, graph.actions, bonus[np.ix_(*graph.actions)], mass, tolerance
            )
            pooled = worth[:, self._everyone] + bonus.diagonal()[:, None, None]
        else:
            best = self._partitions.best(worth, mass, tolerance)
            pooled = worth[:, self._everyone]
        self._decisions[left] = best.human, best.robot_actions(graph.actions)
        self._values[left] = best.value[self._everyone, graph.starts]
        pooling_ties = pooled[self._shared] >= tolerance.below(best.value[self._everyone])
        self._follow_splits(left, best, pooling_ties)
        return best.value

    def _follow_splits(self, left: int, best: Best, pooling_ties: Mask) -> None:
        """Extend by a step what can become of types that have not split yet."""
        pooled = self.graph.successor[self._shared, :, : self.graph.size(left)]
        splits_later = (pooling_ties & self._can_split[-1][pooled]).any(axis=(0, 1))
        self._can_split.append(best.can_split[self._everyone] | splits_later)
        self._can_pool.append(
            np.asarray((pooling_ties & self._can_pool[-1][pooled]).any(axis=(0, 1)))
        )

    @cached_property
    def _exposable(self) -> list[Mask]:
        """By moves left and then node, whether some human can lead types that have not split yet to
        split.
        """
        exposable = [np.zeros(self.graph.size(0), bool)]
        for left in range(1, self.game.steps + 1):
            robot = self._decisions[left][1][self.counted, self._everyone]
            onward = self.graph.successor[robot[0], :, np.arange(robot.shape[1])]
            exposable.append((robot != robot[0]).any(axis=0) | exposable[-1][onward].any(axis=1))
        return exposable

    def overrule(self, left: int, best: Best) -> None:
        (human, robot), is_met = self._decisions[left], np.isfinite(best.value)
        self._decisions[left] = (
            np.where(is_met, best.human, human),
            np.where(is_met, best.robot_actions(self.graph.actions), robot),
        )

    def value(self, left: int) -> Floats:
        return self._values[left]

    def decide(self, left: int, augmented: Indices) -> tuple[Actions, Actions]:
        human, robot = self._decisions[left]
        nodes, sets = np.divmod(augmented, self._sets)
        return human[sets, nodes], robot[:, sets, nodes]

    def advance(self, left: int, augmented: Indices, human: Actions, robot: Actions) -> Indices:
        nodes, sets = np.divmod(augmented, self._sets)
        alike = sets & self._bits @ (self.decide(left, augmented)[1] == robot)
        return np.asarray(
            self.graph.successor[robot, human, nodes] * self._sets + np.where(alike, alike, sets)
        )

    def state(self, augmented: Indices) -> Indices:
        return np.asarray(self.graph.state[augmented // self._sets])

    def belief_number(self, augmented: Indices) -> Indices:
        return augmented % self._sets

    def beliefs(self, augmented: Indices) -> Floats:
        nodes, sets = np.divmod(augmented, self._sets)
        cases = list(zip(self.graph.belief_number[nodes].tolist(), sets.tolist(), strict=True))
        known = {
            case: weighed(self.graph.beliefs[case[0]], (case[1] & self._bits > 0).tolist())
            for case in set(cases)
        }
        return np.array([known[case].chances for case in cases]).T

    def locate(self, states: Sequence[int], beliefs: Sequence[Belief]) -> Indices:
        sets = np.array([list(map(bool, belief.odds)) for belief in beliefs]) @ self._bits
        return np.asarray(self.graph.locate(states, self.graph.beliefs[:1]) * self._sets + sets)

    def exposable(self, left: int, opaque: Answers) -> Answers:
        return self._exposable[left][self.graph.starts].astype(np.int8)

    def exposing_moves(self, left: int, start: int) -> dict[int, list[int]]:
        node = self.graph.starts[start]
        moves: list[int] = []
        while True:
            robot = self._decisions[left][1][:, self._everyone, node]
            for other in self.counted:
                if robot[other] != robot[self.counted[0]]:
                    return dict.fromkeys((self.counted[0], other), moves + [0] * left)
            left -= 1
            onward = self.graph.successor[robot[self.counted[0]], :, node]
            moves.append(int(self._exposable[left][onward].argmax()))
            node = onward[moves[-1]]

    def hangs_on_ties(self, left: int, opaque: Answers) -> Answers:
        starts = self.graph.starts
        return np.where(opaque, self._can_split[left][starts], self._can_pool[left][starts]).astype(
            np.int8
        )


def worth_of_sets(graph: DeterministicGraph, mass: Floats, later: Floats, nodes: slice) -> Floats:
    """By [robot action, set, human action, node]."""
    worth = later.take(graph.successor[..., nodes], axis=1, mode="wrap").swapaxes(0, 1)
    if graph.reward is not None:
        worth += graph.reward[:, None, :, nodes] * mass[:, None, nodes]
    return worth
