"""Eq. 4-6 for a human whose belief moves with the action seen: incremental, bounded-memory or likelihood."""

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from opaque_ros.games import Bonus
from opaque_ros.solver import _limits
from opaque_ros.solver._backups import Backup, Pairs, Rows, TypeByType
from opaque_ros.solver._beliefs import Mind
from opaque_ros.solver._endings import Endings, Option
from opaque_ros.solver._graph import Floats, Graph, Indices, Mask
from opaque_ros.solver._policy import Policy
from opaque_ros.solver._ties import Choices

_BLOCK_CELLS = 100_000


class _Outlook(NamedTuple):
    with_any_human: Endings
    with_any_optimum: Endings


class ObservedPolicy(Policy):
    """Backward induction over the graph's nodes, which are this policy's spots.

    Only the values are kept. Actions are read off them where they are asked for, which is usually at few nodes.
    """

    def __init__(self, graph: Graph, transparent: bool) -> None:
        super().__init__(graph, transparent)
        self.starts = graph.starts
        self.counted = list(range(len(graph.actions)))
        self._rows = [_as_slice(actions) for actions in graph.actions]
        self._actions = [np.array(own, np.int8) for own in graph.actions]
        counts = [len(actions) for actions in graph.actions]
        tried = len(self.game.human_actions) * (math.prod(counts) if self.bonus is Bonus.DISTANCE else sum(counts))
        _limits.DECISIONS.check(graph.situations * len(counts))
        _limits.COMPARISONS.check(graph.situations * tried)
        self._block_size = max(_BLOCK_CELLS // tried, 1)
        if self.bonus is Bonus.DISTANCE:
            distances = np.array(self.game.distances)[np.ix_(*graph.actions)]
            self._distance_bonus = self.game.transparency.weight * distances[..., None, None]
        self._values = [self.game.rules.final_reward[graph.state]]
        for left in range(1, self.game.steps + 1):
            blocks = self._blocks(graph.size(left))
            self._values.append(np.concatenate([self._backup(left, nodes).value for nodes in blocks]))

    def value(self, left: int) -> Floats:
        return self._values[left][self.starts]

    def decide(self, left: int, spots: Indices) -> tuple[Choices, Choices]:
        size = self.graph.size(left)
        few = len(spots) < size // 4
        runs = [spots[block] for block in self._blocks(len(spots))] if few else self._blocks(size)
        chosen = np.concatenate([self._choose(self._backup(left, nodes)) for nodes in runs], axis=1)
        chosen = chosen if few else chosen.take(spots, axis=1)
        return chosen[0], chosen[1:]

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
        return self._outlook.with_any_human.can_differ(left, self.starts)

    def exposing_moves(self, left: int, start: int) -> dict[int, list[int]]:
        return self._outlook.with_any_human.differing_moves(left, int(self.starts[start])) or {}

    def hangs_on_ties(self, left: int, opaque: Mask) -> Mask:
        hangs, endings = np.empty_like(opaque), self._outlook.with_any_optimum
        hangs[opaque] = endings.can_differ(left, self.starts[opaque])
        hangs[~opaque] = endings.can_agree(left, self.starts[~opaque])
        return hangs

    def _blocks(self, size: int) -> list[slice]:
        """Runs of nodes short enough for the work on one to stay in the processor's cache."""
        return [slice(begin, min(begin + self._block_size, size)) for begin in range(0, size, self._block_size)]

    def _backup(self, left: int, nodes: slice | Indices) -> Backup:
        """Eq. 4 and 5 at some nodes, given the values one step later."""
        graph, tolerance = self.graph, self._tolerance.times(left)
        successor, belief = graph.successor[..., nodes], graph.belief[:, nodes]
        worth = self._values[left - 1].take(successor, mode="wrap")
        if graph.reward is not None:
            worth += graph.reward[..., nodes]
        if self.bonus is None:
            return TypeByType(worth, self._rows, belief, tolerance)
        own = [worth[rows] for rows in self._rows]
        if self.bonus is Bonus.DISTANCE:
            total = (own[0] * belief[0])[:, None] + own[1] * belief[1]
            total += self._distance_bonus
            return Pairs(total, tolerance)
        # The belief after a move is the same whatever the human does, so the first human action stands for all.
        later = (graph.belief[place][successor[rows, :1]] for place, rows in enumerate(self._rows))
        own = [mine + self.game.transparency.weight * chance for mine, chance in zip(own, later, strict=True)]
        ends = itertools.accumulate(map(len, own), initial=0)
        return TypeByType(np.concatenate(own), [slice(*pair) for pair in itertools.pairwise(ends)], belief, tolerance)

    def _choose(self, backup: Backup) -> Choices:
        """Rows of the human's actions, then each type's."""
        human, *robot = backup.choice()
        return np.array([human, *(own.take(places) for own, places in zip(self._actions, robot, strict=True))])

    @cached_property
    def _outlook(self) -> _Outlook:
        graph, least = self.graph, self.game.ranking[0]
        # In this order the least capable type's ending is an extreme one, which is what the bounds can vouch for.
        rank = np.argsort([mind.odds[least] / sum(mind.odds) for mind in graph.minds]).argsort()[graph.mind]
        sizes = [graph.size(left) for left in range(1, self.game.steps + 1)]
        any_human = Endings(self._human_options, rank, len(self._rows), sizes)
        any_optimum = Endings(self._optimal_options, rank, len(self._rows), sizes)
        for left, size in enumerate(sizes, 1):
            for nodes in self._blocks(size):
                backup = self._backup(left, nodes)
                any_human.bound(left, nodes, self._human_moves(backup, nodes))
                any_optimum.bound(left, nodes, self._optimal_moves(backup, nodes))
        return _Outlook(any_human, any_optimum)

    def _human_moves(self, backup: Backup, nodes: slice) -> Iterator[tuple[Indices, None]]:
        _, humans, size = self.graph.successor.shape
        cells = np.arange(nodes.start, nodes.stop) + np.arange(humans)[:, None] * size
        for robot in self._choose(backup)[1:]:
            yield self.graph.successor.take(cells + robot.astype(np.intp) * (humans * size)), None

    def _optimal_moves(self, backup: Backup, nodes: slice) -> Iterator[tuple[Indices, Mask]]:
        successor, size = np.ascontiguousarray(self.graph.successor[..., nodes]), len(backup.value)
        for place, rows in enumerate(self._rows):
            yield successor[rows].reshape(-1, size), backup.optimal(place).reshape(-1, size)

    def _human_options(self, left: int, node: int) -> list[Option]:
        robot = self._choose(self._backup(left, slice(node, node + 1)))[1:, 0]
        return list(enumerate(self.graph.successor[robot, :, node].T[..., None].tolist()))

    def _optimal_options(self, left: int, node: int) -> list[Option]:
        arrivals = [self.graph.successor[rows, :, node] for rows in self._rows]
        return [
            (human, [own[actions, human].tolist() for own, actions in zip(arrivals, allowed, strict=True)])
            for human, allowed in self._backup(left, slice(node, node + 1)).boxes()
        ]


def _as_slice(rows: list[int]) -> Rows:
    """A slice takes rows without copying them, where they are consecutive."""
    return slice(rows[0], rows[-1] + 1) if rows == list(range(rows[0], rows[-1] + 1)) else rows
