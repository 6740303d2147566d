"""Eq. 4-6 in a plain game, for a human whose belief moves with the action seen."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from opaque_ros.games import Bonus
from opaque_ros.solver import _limits
from opaque_ros.solver._backups import Backup, Pairs, Rows, TypeByType
from opaque_ros.solver._certain import CertainPolicy
from opaque_ros.solver._endings import Endings, Option
from opaque_ros.solver._graph import Floats, Graph, Indices, Mask
from opaque_ros.solver._policy import NO, YES, Answers
from opaque_ros.solver._ties import Choices

_BLOCK_CELLS = 100_000
_KEPT_CELLS = 1_000_000
_EFFORT_OF_A_COMPARISON = 2


class _Outlook(NamedTuple):
    any_optimum: Endings
    any_human: Endings
    with_any_human: bool
    """Whether those have been bounded too."""


class ObservedPolicy(CertainPolicy):
    """Backward induction over the graph's nodes.

    A small game keeps each step's backup, and reads all of a step's actions off it when one is asked for. A large one
    keeps only the values, and backs up again at the nodes asked for, which are usually few.
    """

    def __init__(self, graph: Graph, transparent: bool, weight: float | None = None) -> None:
        super().__init__(graph, transparent, weight)
        self._rows = [_as_slice(actions) for actions in graph.actions]
        self._actions = [np.array(own, np.int8) for own in graph.actions]
        counts = [len(actions) for actions in graph.actions]
        tried = len(self.game.human_actions) * (math.prod(counts) if self.bonus is Bonus.DISTANCE else sum(counts))
        _limits.DECISIONS.check(graph.situations * len(counts))
        _limits.COMPARISONS.check(graph.situations * tried)
        self.effort = graph.situations * tried * _EFFORT_OF_A_COMPARISON
        self._block_size = max(_BLOCK_CELLS // tried, 1)
        if self.bonus is Bonus.DISTANCE:
            distances = np.array(self.game.distances)[np.ix_(*graph.actions)]
            self._distance_bonus = self.weight * distances[..., None, None]
        self._values = [graph.final_reward[graph.state]]
        self._kept: dict[int, Backup] = {}
        self._decisions: dict[int, Choices] = {}
        self._outlook: _Outlook | None = None
        is_small = graph.size(1) <= self._block_size and graph.situations * tried <= _KEPT_CELLS
        for left in range(1, self.game.steps + 1):
            if is_small:
                self._kept[left] = self._backup(left, slice(0, graph.size(left)))
                self._values.append(self._kept[left].value)
            else:
                blocks = self._blocks(graph.size(left))
                self._values.append(np.concatenate([self._backup(left, nodes).value for nodes in blocks]))

    def value(self, left: int) -> Floats:
        return self._values[left][self.starts]

    def decide(self, left: int, augmented: Indices) -> tuple[Choices, Choices]:
        size = self.graph.size(left)
        if left in self._kept:
            chosen = self._kept_decisions(left).take(augmented, axis=1, mode="wrap")
        elif len(augmented) < size // 4:
            runs = [augmented[block] for block in self._blocks(len(augmented))]
            chosen = np.concatenate([self._choose(self._backup(left, nodes)) for nodes in runs], axis=1)
        else:
            everywhere = [self._choose(self._backup(left, nodes)) for nodes in self._blocks(size)]
            chosen = np.concatenate(everywhere, axis=1).take(augmented, axis=1)
        return chosen[0], chosen[1:]

    def advance(self, left: int, augmented: Indices, human: Choices, robot: Choices) -> Indices:
        _, humans, size = self.graph.successor.shape
        return self.graph.successor.take((robot.astype(np.intp) * humans + human) * size + augmented)

    def belief_number(self, augmented: Indices) -> Indices:
        return np.asarray(self.graph.belief_number[augmented])

    def exposable(self, left: int, opaque: Answers) -> Answers:
        exposable, hidden = np.full_like(opaque, YES), opaque == YES
        if hidden.any():
            exposable[hidden] = self._endings(with_any_human=True).any_human.can_differ(left, self.starts[hidden])
        return exposable

    def exposing_moves(self, left: int, start: int) -> dict[int, list[int]]:
        return self._endings(with_any_human=True).any_human.differing_moves(left, int(self.starts[start])) or {}

    def hangs_on_ties(self, left: int, opaque: Answers) -> Answers:
        hangs, endings = np.empty_like(opaque), self._endings(with_any_human=False).any_optimum
        hangs[opaque == YES] = endings.can_differ(left, self.starts[opaque == YES])
        hangs[opaque == NO] = endings.can_agree(left, self.starts[opaque == NO])
        return hangs

    def _kept_decisions(self, left: int) -> Choices:
        if left not in self._decisions:
            self._decisions[left] = self._choose(self._kept[left])
        return self._decisions[left]

    def _blocks(self, size: int) -> list[slice]:
        """Runs of nodes short enough for the work on one to stay in the processor's cache."""
        return [slice(begin, min(begin + self._block_size, size)) for begin in range(0, size, self._block_size)]

    def _backup(self, left: int, nodes: slice | Indices) -> Backup:
        """Eq. 4 and 5 at some nodes, given the values one step later."""
        graph, tolerance = self.graph, self.tolerance.times(left)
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
        own = [mine + self.weight * chance for mine, chance in zip(own, later, strict=True)]
        return TypeByType.of_each(own, belief, tolerance)

    def _choose(self, backup: Backup) -> Choices:
        """Rows of the human's actions, then each type's."""
        human, *robot = backup.choice()
        return np.array([human, *(own.take(places) for own, places in zip(self._actions, robot, strict=True))])

    def _endings(self, with_any_human: bool) -> _Outlook:
        """Bound every optimal policy's endings and, if asked, any human's. One pass serves both."""
        if self._outlook and (self._outlook.with_any_human or not with_any_human):
            return self._outlook
        graph, least = self.graph, self.game.ranking[0]
        # In this order the least capable type's ending is an extreme one, which is what the bounds can vouch for.
        rank = np.argsort([belief.chances[least] for belief in graph.beliefs]).argsort()[graph.belief_number]
        sizes = [graph.size(left) for left in range(1, self.game.steps + 1)]
        any_human = Endings(self._human_options, rank, len(self._rows), sizes)
        any_optimum = Endings(self._optimal_options, rank, len(self._rows), sizes)
        for left, size in enumerate(sizes, 1):
            for nodes in self._blocks(size):
                backup = self._kept.get(left) or self._backup(left, nodes)
                any_optimum.bound(left, nodes, self._optimal_moves(backup, nodes))
                if with_any_human:
                    chosen = self._kept_decisions(left) if left in self._kept else self._choose(backup)
                    any_human.bound(left, nodes, self._human_moves(chosen, nodes))
        self._outlook = _Outlook(any_optimum, any_human, with_any_human)
        return self._outlook

    def _human_moves(self, chosen: Choices, nodes: slice) -> Iterator[tuple[Indices, None]]:
        _, humans, size = self.graph.successor.shape
        cells = np.arange(nodes.start, nodes.stop) + np.arange(humans)[:, None] * size
        for robot in chosen[1:]:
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
