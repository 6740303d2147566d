"""Eq. 4-6 in a plain game, for a human whose belief moves with the action seen."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from opaque_ros.games import Bonus
from opaque_ros.solver import limits
from opaque_ros.solver.core.arrays import Actions, Floats, Indices, Mask
from opaque_ros.solver.core.backups import Backup, OwnRows, Pairs, TypeByType
from opaque_ros.solver.core.policy import NO, YES, Answers
from opaque_ros.solver.core.ties import first_to_reach
from opaque_ros.solver.deterministic.final_beliefs import Endings, Option
from opaque_ros.solver.deterministic.graph import DeterministicGraph
from opaque_ros.solver.deterministic.policy import CertainPolicy

_BLOCK_CELLS = 100_000
_MOST_CELLS_IF_SMALL = 1_000_000
_EFFORT_OF_A_COMPARISON = 2


class _Outlook(NamedTuple):
    any_optimum: Endings
    any_human: Endings
    with_any_human: bool
    """Whether those have been bounded too."""


class ActionOnlyPolicy(CertainPolicy):
    """Backward induction over the graph's nodes.

    The pass finds the values. Actions are read off them when asked for: in a small game all at
    once, and in a large one only at the nodes asked about, which are usually few.
    """

    def __init__(
        self,
        graph: DeterministicGraph,
        transparent: bool,
        weight: float | None = None,
        bonus: Bonus | None = None,
    ) -> None:
        super().__init__(graph, transparent, weight, bonus)
        self._own = OwnRows(graph.actions)
        self._rows = self._own.rows
        listed = enumerate(graph.actions, 1)
        self._renumbered = [
            (row, np.array(own, np.int8)) for row, own in listed if own != list(range(len(own)))
        ]
        counts = [len(actions) for actions in graph.actions]
        tried = len(self.game.human_actions) * (
            math.prod(counts) if self.bonus is Bonus.DISTANCE else sum(counts)
        )
        limits.DECISIONS.check(graph.situations * len(counts))
        limits.COMPARISONS.check(graph.situations * tried)
        self.effort = graph.situations * tried * _EFFORT_OF_A_COMPARISON
        self._block_size = max(_BLOCK_CELLS // tried, 1)
        if self.bonus is Bonus.DISTANCE:
            distances = np.array(self.game.distances)[np.ix_(*graph.actions)]
            self._distance_bonus = self.weight * distances[..., None, None]
        self._outlook: _Outlook | None = None
        cells = graph.size(1) * tried
        self._is_small = cells <= _BLOCK_CELLS and cells * self.game.steps <= _MOST_CELLS_IF_SMALL
        self._values = [graph.final_reward[graph.state]]
        if self._is_small:
            self._pass_whole()
        else:
            self._pass_in_blocks()

    def _pass_whole(self) -> None:
        """Keep what finding the actions will need, in arrays that have every node at every step."""
        graph, steps = self.graph, self.game.steps
        self._every_value = np.zeros((steps + 1, graph.size(0)))
        self._every_value[0] = self._values[0]
        self._values = list(self._every_value)
        self._by_human = np.empty((len(self.game.human_actions), steps, graph.size(1)))
        nodes = slice(0, graph.size(1))
        for left in range(1, steps + 1):
            backup = self._backup(left, nodes)
            self._values[left][nodes], self._by_human[:, left - 1] = backup.value, backup.by_human

    def _pass_in_blocks(self) -> None:
        for left in range(1, self.game.steps + 1):
            blocks = self._blocks(self.graph.size(left))
            self._values.append(
                np.concatenate([self._backup(left, nodes).value for nodes in blocks])
            )

    def value(self, left: int) -> Floats:
        return self._values[left][self.starts]

    def decide(self, left: int, augmented: Indices) -> tuple[Actions, Actions]:
        size = self.graph.size(left)
        if self._is_small:
            chosen = self._every_decision[left - 1].take(augmented, axis=1, mode="wrap")
        elif len(augmented) < size // 4:
            runs = [augmented[block] for block in self._blocks(len(augmented))]
            chosen = np.concatenate(
                [self._choose(self._backup(left, nodes)) for nodes in runs], axis=1
            )
        else:
            everywhere = [self._choose(self._backup(left, nodes)) for nodes in self._blocks(size)]
            chosen = np.concatenate(everywhere, axis=1).take(augmented, axis=1)
        return chosen[0], chosen[1:]

    def optimal_moves(self, left: int, nodes: Indices) -> Mask:
        """Whether each [type, robot action, human action, node] is part of a best joint action."""
        is_optimal = np.zeros((len(self._rows), *self.graph.successor.shape[:2], len(nodes)), bool)
        for block in self._blocks(len(nodes)):
            backup = self._backup(left, nodes[block])
            for place, rows in enumerate(self._rows):
                is_optimal[place][rows, :, block] = backup.optimal(place)
        return is_optimal

    def advance(self, left: int, augmented: Indices, human: Actions, robot: Actions) -> Indices:
        _, humans, size = self.graph.successor.shape
        moves: Indices = (robot.astype(np.intp) * humans + human) * size + augmented
        return self.graph.successor.take(moves)

    def belief_number(self, augmented: Indices) -> Indices:
        return np.asarray(self.graph.belief_number[augmented])

    def exposable(self, left: int, opaque: Answers) -> Answers:
        exposable, hidden = np.full_like(opaque, YES), opaque == YES
        if hidden.any():
            exposable[hidden] = self._endings(with_any_human=True).any_human.can_differ(
                left, self.starts[hidden]
            )
        return exposable

    def exposing_moves(self, left: int, start: int) -> dict[int, list[int]]:
        return (
            self._endings(with_any_human=True).any_human.differing_moves(
                left, int(self.starts[start])
            )
            or {}
        )

    def hangs_on_ties(self, left: int, opaque: Answers) -> Answers:
        hangs, endings = np.empty_like(opaque), self._endings(with_any_human=False).any_optimum
        hangs[opaque == YES] = endings.can_differ(left, self.starts[opaque == YES])
        hangs[opaque == NO] = endings.can_agree(left, self.starts[opaque == NO])
        return hangs

    @cached_property
    def _every_decision(self) -> Actions:
        """Eq. 5 by [moves left less one, player, node].

        In one go, as a small step's cost is mostly numpy's calls.
        """
        graph, steps, size = self.graph, self.game.steps, self.graph.size(1)
        if self.bonus is not None:
            return np.array(
                [self._choose(self._backup(left, slice(0, size))) for left in range(1, steps + 1)]
            )
        tolerance, values = (
            self.tolerance.times(np.arange(1, steps + 1)[:, None]),
            self._every_value,
        )
        human = first_to_reach(self._by_human, tolerance.below(values[1:, :size]))
        # Only the moves with the human's best action need a second look.
        moves = np.multiply(human, size, dtype=np.intp)
        moves += np.arange(size)
        one_step_later = np.arange(steps)[:, None] * values.shape[1]
        worth = np.empty((len(graph.successor), steps, size))
        for action, successor in enumerate(graph.successor):
            arrivals = successor.take(moves, mode="wrap")
            arrivals += one_step_later
            values.take(arrivals, mode="wrap", out=worth[action])
            if graph.reward is not None:
                worth[action] += graph.reward[action].take(moves, mode="wrap")
        places = self._own.first_best(worth, graph.belief[:, None, :size] == 0, tolerance)
        return self._as_actions(human, *places).swapaxes(0, 1)

    def _blocks(self, size: int) -> list[slice]:
        """Runs of nodes short enough for the work on one to stay in the processor's cache."""
        return [
            slice(begin, min(begin + self._block_size, size))
            for begin in range(0, size, self._block_size)
        ]

    def _backup(self, left: int, nodes: slice | Indices) -> Backup:
        """Eq. 4 and 5 at some nodes, given the values one step later."""
        graph, tolerance = self.graph, self.tolerance.times(left)
        successor, belief = graph.successor[..., nodes], graph.belief[:, nodes]
        worth = self._values[left - 1].take(successor, mode="wrap")
        if graph.reward is not None:
            worth += graph.reward[..., nodes]
        if self.bonus is None:
            return TypeByType(worth, self._own, belief, tolerance)
        own = [worth[rows] for rows in self._rows]
        if self.bonus is Bonus.DISTANCE:
            total = (own[0] * belief[0])[:, None] + own[1] * belief[1]
            total += self._distance_bonus
            return Pairs(total, tolerance)
        if self.bonus is Bonus.TELLING:
            telling = np.array(self.game.most_telling)[..., None, None]
            bonuses = [telling[place][rows] for place, rows in enumerate(self._rows)]
        else:
            # The belief after a move is the same whatever the human does, so the first human action
            # stands for all.
            bonuses = [
                graph.belief[place][successor[rows, :1]] for place, rows in enumerate(self._rows)
            ]
        own = [mine + self.weight * bonus for mine, bonus in zip(own, bonuses, strict=True)]
        return TypeByType.of_each(own, belief, tolerance)

    def _choose(self, backup: Backup) -> Actions:
        return self._as_actions(*backup.choice())

    def _as_actions(self, human: Actions, *places: Actions) -> Actions:
        """Rows of the human's actions, then each type's, from their places in the types' own
        lists.
        """
        chosen = np.array([human, *places])
        for row, own in self._renumbered:
            chosen[row] = own.take(chosen[row])
        return chosen

    def _endings(self, with_any_human: bool) -> _Outlook:
        """Bound every optimal policy's endings and, if asked, any human's. One pass serves both."""
        if self._outlook and (self._outlook.with_any_human or not with_any_human):
            return self._outlook
        graph, least = self.graph, self.game.ranking[0]
        # In this order the least capable type's ending is an extreme one, which is what the bounds
        # can vouch for.
        rank = np.argsort([belief.chances[least] for belief in graph.beliefs]).argsort()[
            graph.belief_number
        ]
        sizes = [graph.size(left) for left in range(1, self.game.steps + 1)]
        any_human = Endings(self._human_options, rank, len(self._rows), sizes)
        any_optimum = Endings(self._optimal_options, rank, len(self._rows), sizes)
        for left, size in enumerate(sizes, 1):
            for nodes in self._blocks(size):
                backup = self._backup(left, nodes)
                any_optimum.bound(left, nodes, self._optimal_moves(backup, nodes))
                if with_any_human:
                    chosen = (
                        self._every_decision[left - 1, :, nodes]
                        if self._is_small
                        else self._choose(backup)
                    )
                    any_human.bound(left, nodes, self._human_moves(chosen, nodes))
        self._outlook = _Outlook(any_optimum, any_human, with_any_human)
        return self._outlook

    def _human_moves(self, chosen: Actions, nodes: slice) -> Iterator[tuple[Indices, None]]:
        _, humans, size = self.graph.successor.shape
        cells = np.arange(nodes.start, nodes.stop) + np.arange(humans)[:, None] * size
        for robot in np.multiply(chosen[1:], humans * size, dtype=np.intp):
            yield self.graph.successor.take(cells + robot, mode="wrap"), None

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
            (
                human,
                [
                    own[actions, human].tolist()
                    for own, actions in zip(arrivals, allowed, strict=True)
                ],
            )
            for human, allowed in self._backup(left, slice(node, node + 1)).boxes()
        ]
