"""Eq. 4-6 for a human whose belief moves with the action seen: incremental, bounded-memory or likelihood."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from opaque_ros.games import Bonus
from opaque_ros.games._listed import list_distances
from opaque_ros.solver import _limits
from opaque_ros.solver._backups import Backup, Pairs, TypeByType
from opaque_ros.solver._beliefs import Mind
from opaque_ros.solver._endings import Endings, Freedom, Option
from opaque_ros.solver._graph import Floats, Graph, Indices, Mask
from opaque_ros.solver._policy import Policy
from opaque_ros.solver._ties import Choices


class ObservedPolicy(Policy):
    """Backward induction over the graph's nodes, which are this policy's spots."""

    def __init__(self, graph: Graph, transparent: bool) -> None:
        super().__init__(graph, transparent)
        self.starts = graph.starts
        self.counted = list(range(len(graph.actions)))
        self.rows = [_as_slice(actions) for actions in graph.actions]
        self._check_size()
        if self.bonus is Bonus.DISTANCE:
            distances = np.array(list_distances(self.game))[np.ix_(*graph.actions)]
            self._distance_bonus = self.game.transparency.weight * distances[..., None, None]
        actions = [np.array(own, np.int8) for own in graph.actions]
        self._values = [self.game.rules.final_reward[graph.state]]
        self._decisions: dict[int, tuple[Choices, Choices]] = {}
        for left in range(1, self.game.steps + 1):
            backup = self.backup(left, slice(graph.size(left)))
            human, robot = backup.choice()
            self._values.append(backup.value)
            self._decisions[left] = human, np.array([own.take(c) for own, c in zip(actions, robot, strict=True)])

    def backup(self, left: int, nodes: slice) -> Backup:
        """Eq. 4 and 5 at some nodes, given the values one step later."""
        graph = self.graph
        successor, belief = graph.successor[..., nodes], graph.belief[:, nodes]
        worth = self._values[left - 1].take(successor)
        if graph.reward is not None:
            worth += graph.reward[..., nodes]
        own = [worth[rows] for rows in self.rows]
        if self.bonus is Bonus.DISTANCE:
            return Pairs((own[0] * belief[0])[:, None] + own[1] * belief[1] + self._distance_bonus, self._noise * left)
        if self.bonus is Bonus.LEGIBILITY:
            for place, rows in enumerate(self.rows):
                own[place] = own[place] + self.game.transparency.weight * graph.belief[place][successor[rows, :1]]
        return TypeByType(own, belief, self._noise * left)

    def value(self, left: int) -> Floats:
        return self._values[left][self.starts]

    def decide(self, left: int, spots: Indices | slice) -> tuple[Choices, Choices]:
        human, robot = self._decisions[left]
        return human[spots], robot[:, spots]

    def advance(self, left: int, spots: Indices, human: Choices, robot: Choices) -> Indices:
        return self.graph.successor[robot, human, spots]

    def node(self, spots: Indices) -> Indices:
        return spots

    def conviction(self, spots: Indices) -> Indices:
        return np.asarray(self.graph.mind[spots])

    def belief(self, spot: int) -> tuple[float, ...]:
        return tuple(self.graph.belief[:, spot].tolist())

    def locate(self, states: Sequence[int], minds: Sequence[Mind]) -> Indices:
        return self.graph.locate(states, minds)

    def exposable(self, left: int) -> Mask:
        return self._with_any_human.can_differ(left, self.starts)

    def exposing_moves(self, left: int, start: int) -> dict[int, list[int]]:
        return self._with_any_human.differing_moves(left, int(self.starts[start])) or {}

    def hangs_on_ties(self, left: int, opaque: Mask) -> Mask:
        hangs = np.empty_like(opaque)
        hangs[opaque] = self._with_any_optimum.can_differ(left, self.starts[opaque])
        hangs[~opaque] = self._with_any_optimum.can_agree(left, self.starts[~opaque])
        return hangs

    @cached_property
    def _with_any_human(self) -> Endings:
        return self._endings(_AnyHuman(self))

    @cached_property
    def _with_any_optimum(self) -> Endings:
        return self._endings(_AnyOptimum(self))

    def _endings(self, freedom: Freedom) -> Endings:
        # In this order the least capable type's ending is an extreme one, which is what the bounds can vouch for.
        minds, least = self.graph.minds, self.game.ranking[0]
        rank = np.argsort([mind.odds[least] / sum(mind.odds) for mind in minds]).argsort()
        return Endings(freedom, rank[self.graph.mind], len(self.counted), self.game.steps)

    def _check_size(self) -> None:
        counts = [len(actions) for actions in self.graph.actions]
        tried = len(self.game.human_actions) * (counts[0] * counts[1] if self.bonus is Bonus.DISTANCE else sum(counts))
        _limits.MOVES.check(self.graph.size(1) * tried // 2)
        _limits.DECISIONS.check(self.graph.situations * len(counts))
        _limits.COMPARISONS.check(self.graph.situations * tried)


@dataclass(frozen=True)
class _AnyHuman:
    policy: ObservedPolicy

    def moves(self, left: int) -> Iterator[tuple[Indices, None]]:
        successor = self.policy.graph.successor
        _, humans, nodes = successor.shape
        for robot in self.policy.decide(left, slice(None))[1]:
            chosen = robot * np.intp(humans * nodes) + np.arange(len(robot))
            yield successor.take(chosen + np.arange(humans)[:, None] * nodes), None

    def options(self, left: int, node: int) -> list[Option]:
        robot = self.policy.decide(left, slice(node, node + 1))[1][:, 0]
        return list(enumerate(self.policy.graph.successor[robot, :, node].T[..., None].tolist()))


@dataclass(frozen=True)
class _AnyOptimum:
    policy: ObservedPolicy

    def moves(self, left: int) -> Iterator[tuple[Indices, Mask]]:
        graph = self.policy.graph
        size = graph.size(left)
        backup = self.policy.backup(left, slice(size))
        for place, rows in enumerate(self.policy.rows):
            yield graph.successor[rows, :, :size].reshape(-1, size), backup.optimal(place).reshape(-1, size)

    def options(self, left: int, node: int) -> list[Option]:
        arrivals = [self.policy.graph.successor[rows, :, node] for rows in self.policy.rows]
        return [
            (human, [own[actions, human].tolist() for own, actions in zip(arrivals, allowed, strict=True)])
            for human, allowed in self.policy.backup(left, slice(node, node + 1)).boxes()
        ]


def _as_slice(rows: list[int]) -> slice | list[int]:
    """A slice takes rows without copying them, where they are consecutive."""
    return slice(rows[0], rows[-1] + 1) if rows == list(range(rows[0], rows[-1] + 1)) else rows
