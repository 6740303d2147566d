"""Eq. 4-6 for the Bayesian human, who knows the robot's policy."""

import math
from collections.abc import Sequence

import numpy as np

from opaque_ros.games import Bonus
from opaque_ros.solver import _limits
from opaque_ros.solver._beliefs import Mind, weighed
from opaque_ros.solver._graph import Floats, Graph, Indices, Mask
from opaque_ros.solver._partitions import Best, Partitions, best_with_distance
from opaque_ros.solver._policy import Policy
from opaque_ros.solver._ties import Choices


class BayesianPolicy(Policy):
    """A belief is the prior restricted to the set of types that have acted alike so far.

    So a node holds a state and a prior, and a spot is node × sets + set, with the set as a bit mask. Types that
    once act apart are never confused again, which makes every verdict a question of whether they ever split.
    """

    def __init__(self, graph: Graph, transparent: bool) -> None:
        super().__init__(graph, transparent)
        types = len(graph.actions)
        self._check_size()
        self._sets = 1 << types
        self._bits = 1 << np.arange(types)
        self.counted = np.flatnonzero(graph.belief[:, 0]).tolist()
        self._everyone = int(self._bits[self.counted].sum())
        self.starts = graph.starts * self._sets + self._everyone
        self._members = (np.arange(self._sets)[:, None] & self._bits > 0).astype(float)
        self._mass = self._members @ graph.belief
        self._partitions = Partitions(graph.actions)
        self._shared = sorted(set.intersection(*(set(graph.actions[place]) for place in self.counted)))
        self._values: dict[int, Floats] = {}
        self._decisions: dict[int, tuple[Choices, Choices]] = {}
        self._exposable = [np.zeros(graph.size(0), bool)]
        self._can_split = [np.zeros(graph.size(0), bool)]
        self._can_pool = [np.ones(graph.size(0), bool)]
        value = self._mass * self.game.rules.final_reward[graph.state]
        for left in range(1, self.game.steps + 1):
            value = self._step(left, value)

    def _step(self, left: int, later: Floats) -> Floats:
        """Eq. 4 times each set's share of the prior, indexed [set, node]."""
        graph, size = self.graph, self.graph.size(left)
        mass, weight = self._mass[:, :size], self.game.transparency.weight
        worth = later.take(graph.successor[..., :size], axis=1).swapaxes(0, 1)
        if graph.reward is not None:
            worth += graph.reward[:, None, :, :size] * mass[:, None]
        if self.bonus is Bonus.LEGIBILITY:
            worth += weight * (self._members @ graph.belief[:, :size] ** 2 / np.where(mass, mass, 1))[:, None]
        tolerance = self._tolerance.times(left)
        if self.bonus is Bonus.DISTANCE:
            bonus = weight * np.array(self.game.distances)
            best = best_with_distance(worth, graph.actions, bonus[np.ix_(*graph.actions)], mass, tolerance)
            pooled = worth[:, self._everyone] + bonus.diagonal()[:, None, None]
        else:
            best = self._partitions.best(worth, mass, tolerance)
            pooled = worth[:, self._everyone]
        robot = [np.array(own, np.int8)[places] for own, places in zip(graph.actions, best.robot, strict=True)]
        self._decisions[left] = best.human, np.array(robot)
        self._values[left] = best.value[self._everyone, graph.starts]
        pooling_ties = pooled[self._shared] >= tolerance.below(best.value[self._everyone])
        self._follow_splits(left, best, pooling_ties)
        return best.value

    def _follow_splits(self, left: int, best: Best, pooling_ties: Mask) -> None:
        """Extend by a step what can become of types that have not split yet."""
        successor = self.graph.successor[..., : self.graph.size(left)]
        robot = self._decisions[left][1][self.counted, self._everyone]
        onward = successor[robot[0], :, np.arange(robot.shape[1])]
        self._exposable.append((robot != robot[0]).any(axis=0) | self._exposable[-1][onward].any(axis=1))
        pooled = successor[self._shared]
        splits_later = (pooling_ties & self._can_split[-1][pooled]).any(axis=(0, 1))
        self._can_split.append(best.can_split[self._everyone] | splits_later)
        self._can_pool.append(np.asarray((pooling_ties & self._can_pool[-1][pooled]).any(axis=(0, 1))))

    def value(self, left: int) -> Floats:
        return self._values[left]

    def decide(self, left: int, spots: Indices) -> tuple[Choices, Choices]:
        human, robot = self._decisions[left]
        nodes, sets = np.divmod(spots, self._sets)
        return human[sets, nodes], robot[:, sets, nodes]

    def advance(self, left: int, spots: Indices, human: Choices, robot: Choices) -> Indices:
        nodes, sets = np.divmod(spots, self._sets)
        alike = sets & self._bits @ (self.decide(left, spots)[1] == robot)
        return np.asarray(self.graph.successor[robot, human, nodes] * self._sets + np.where(alike, alike, sets))

    def node(self, spots: Indices) -> Indices:
        return spots // self._sets

    def conviction(self, spots: Indices) -> Indices:
        return spots % self._sets

    def belief(self, spot: int) -> tuple[float, ...]:
        node, members = divmod(spot, self._sets)
        return weighed(self.graph.minds[self.graph.mind[node]], (members & self._bits > 0).tolist()).belief

    def locate(self, states: Sequence[int], minds: Sequence[Mind]) -> Indices:
        sets = np.array([list(map(bool, mind.odds)) for mind in minds]) @ self._bits
        return np.asarray(self.graph.locate(states, self.graph.minds[:1]) * self._sets + sets)

    def exposable(self, left: int) -> Mask:
        return self._exposable[left][self.graph.starts]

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

    def hangs_on_ties(self, left: int, opaque: Mask) -> Mask:
        return np.where(opaque, self._can_split[left][self.graph.starts], self._can_pool[left][self.graph.starts])

    def _check_size(self) -> None:
        graph, humans = self.graph, len(self.game.human_actions)
        types, joint = len(graph.actions), math.prod(map(len, graph.actions))
        _limits.BAYESIAN_TYPES.check(types)
        _limits.JOINT_ACTIONS.check(joint)
        tried = [joint * 4] if self.bonus is Bonus.DISTANCE else Partitions.comparisons(graph.actions)
        _limits.MOVES.check(max(graph.size(1) * humans * max(*tried, len(tried) << types), sum(tried)))
        _limits.MOVES.check(graph.size(0) << types)
        _limits.DECISIONS.check(graph.situations * types << types)
        _limits.PARTITIONS.check(graph.situations * humans * sum(tried))
