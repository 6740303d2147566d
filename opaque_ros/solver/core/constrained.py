"""One step of Eq. 4 for a Bayesian human, where some play is forbidden.

A value of minus infinity means that no policy meets the constraint from there. As in `_partitions`,
a set of types is a bit mask, and `worth` is indexed [robot action, set, human action, node].
"""

from abc import ABC, abstractmethod
from typing import cast

import numpy as np

from opaque_ros.solver.core.arrays import Floats, Indices, Mask
from opaque_ros.solver.core.backups import ILLEGAL
from opaque_ros.solver.core.graph import StateGraph
from opaque_ros.solver.core.partitions import Best, memberships, partitions_effort, partitions_of
from opaque_ros.solver.core.ties import Tolerance
from opaque_ros.solver.deterministic.bayesian import worth_of_sets
from opaque_ros.solver.deterministic.graph import DeterministicGraph

_BLOCK_CELLS = 50_000
"""Few enough for the work on them to stay in the processor's cache."""


class ConstrainedBackups(ABC):
    """Each backup takes the values one step `later`, and gives those with `left` moves to go.

    Attributes:
        final: the values with no move left.
        effort: that of one backup at every step, as `Policy.effort` counts it.
        pooling_share: the part of that which a `pooled` backup costs.
    """

    final: Floats
    pooling_share: float

    def __init__(self, graph: StateGraph) -> None:
        self.graph = graph
        self.effort = partitions_effort(graph, None)
        self.tolerance = Tolerance.of_one_step(graph.reward_range)
        self._partitions = partitions_of(graph)
        self._mass = memberships(len(graph.actions)) @ graph.belief
        bits = 1 << np.arange(len(graph.actions))
        believed = np.array([[weight > 0 for weight in belief.odds] for belief in graph.beliefs])
        self._believed: Indices = (believed @ bits)[graph.belief_number]
        """The set of types that each node's belief has not ruled out."""

    def best(self, left: int, later: Floats, *, must_end_certain: bool = False) -> Floats:
        """With any joint action.

        A game that `must_end_certain` may not end early with the human in doubt.
        """
        values = [self._by_human(later, nodes).max(axis=1) for nodes in self._blocks(left)]
        return self._as_values(np.concatenate(values, axis=1), must_end_certain)

    def with_worst_human(self, left: int, later: Floats) -> Floats:
        """With the worst of the human's legal actions, and the robot's best beside it."""
        blocks = (self._by_human(later, nodes) for nodes in self._blocks(left))
        values = [
            np.where(by_human > ILLEGAL / 2, by_human, np.inf).min(axis=1) for by_human in blocks
        ]
        return self._as_values(np.concatenate(values, axis=1), False)

    def choose(self, left: int, later: Floats, *, pooled: bool) -> tuple[Best, Floats]:
        """The first best joint actions and their values: `pooled` ones, or else those of a game
        that ends certain.
        """
        nodes = slice(0, self.graph.size(left))
        worth = self._worth(later, nodes)
        worth[worth < ILLEGAL / 2] = -np.inf
        if pooled:
            believed = self._believed[nodes]
            taking = np.arange(len(self._mass))[:, None, None] & believed
            worth = np.where((taking == 0) | (taking == believed), worth, -np.inf)
        best = self._partitions.best(worth, self._mass[:, nodes], self.tolerance.times(left))
        return best, self._as_values(best.value, not pooled)

    @abstractmethod
    def pooled(self, left: int, later: Floats) -> Floats:
        """With one action for all the types that are not ruled out."""

    @abstractmethod
    def if_certain(self, values: Floats) -> Floats:
        """The values, with minus infinity wherever the human is still in doubt."""

    @abstractmethod
    def at_start(self, values: Floats) -> float:
        """The start's value."""

    @abstractmethod
    def _worth(self, later: Floats, nodes: slice) -> Floats: ...

    @abstractmethod
    def _as_values(self, by_set: Floats, must_end_certain: bool) -> Floats:
        """The values that follow from what each [set, node] can earn."""

    def _by_human(self, later: Floats, nodes: slice) -> Floats:
        return self._partitions.values_by_human(self._worth(later, nodes))

    def _blocks(self, left: int) -> list[slice]:
        game, size = self.graph.game, self.graph.size(left)
        length = max(
            _BLOCK_CELLS // (len(game.human_actions) * len(game.robot_actions) * len(self._mass)), 1
        )
        return [slice(begin, min(begin + length, size)) for begin in range(0, size, length)]


def constrained_backups(graph: StateGraph) -> ConstrainedBackups:
    """Those of a graph that was built for a Bayesian human. Raises `TooLarge` past a limit."""
    return _Plain(graph) if isinstance(graph, DeterministicGraph) else _WithChance(graph)


class _Plain(ConstrainedBackups):
    """Values are indexed [set, node], and weighted by the set's share of the prior, as in
    `BayesianPolicy`.
    """

    graph: DeterministicGraph

    def __init__(self, graph: DeterministicGraph) -> None:
        super().__init__(graph)
        self.final = self._mass * graph.final_reward[graph.state]
        self.pooling_share = 1 / len(self._mass)
        self._everyone = int(self._believed[0])
        counted = [
            set(own) for place, own in enumerate(graph.actions) if self._everyone >> place & 1
        ]
        self._shared = sorted(set.intersection(*counted))

    def pooled(self, left: int, later: Floats) -> Floats:
        """Without chance, types that act alike stay one set.

        So only its value is found, and every set is given it.
        """
        graph, size = self.graph, self.graph.size(left)
        worth = later[self._everyone].take(graph.successor[self._shared, :, :size])
        if graph.reward is not None:
            worth += graph.reward[self._shared, :, :size] * self._mass[self._everyone, :size]
        return np.broadcast_to(worth.max(axis=(0, 1), initial=-np.inf), (len(self._mass), size))

    def if_certain(self, values: Floats) -> Floats:
        return np.where(_has_several(np.arange(len(values)))[:, None], -np.inf, values)

    def at_start(self, values: Floats) -> float:
        return float(values[self._everyone, self.graph.starts[0]])

    def _worth(self, later: Floats, nodes: slice) -> Floats:
        return worth_of_sets(self.graph, self._mass, later, nodes)

    def _as_values(self, by_set: Floats, must_end_certain: bool) -> Floats:
        return by_set


class _WithChance(ConstrainedBackups):
    """Values are indexed by node, as in `ChancePolicy`."""

    pooling_share = 0.5

    def __init__(self, nodes: StateGraph) -> None:
        from opaque_ros.solver.stochastic.backups import (
            ChanceBackups,
        )  # only when needed, for a quick start
        from opaque_ros.solver.stochastic.graph import ChanceGraph

        super().__init__(nodes)
        graph = cast(ChanceGraph, nodes)
        self._backups = ChanceBackups(graph, None, 0.0, self.tolerance)
        self._is_over = graph.is_over
        self.effort = self._backups.effort
        self.final = graph.final_reward[graph.state]

    def pooled(self, left: int, later: Floats) -> Floats:
        size = self.graph.size(left)
        worth = self._worth(later, slice(0, size))[:, self._believed[:size], :, np.arange(size)]
        return self._as_values(worth.max(axis=(1, 2))[None], False)

    def if_certain(self, values: Floats) -> Floats:
        return np.where(_has_several(self._believed[: len(values)]), -np.inf, values)

    def at_start(self, values: Floats) -> float:
        return float(values[self.graph.starts[0]])

    def _worth(self, later: Floats, nodes: slice) -> Floats:
        return self._backups.worth_of_sets(later, nodes)

    def _as_values(self, by_set: Floats, must_end_certain: bool) -> Floats:
        of_all_types = by_set[-1]
        final = self.final[: len(of_all_types)]
        going_on = np.where(of_all_types > ILLEGAL / 2, of_all_types, -np.inf)
        return np.where(
            self._is_over[: len(final)],
            self.if_certain(final) if must_end_certain else final,
            going_on,
        )


def _has_several(sets: Indices) -> Mask:
    return np.asarray(sets & (sets - 1) > 0)
