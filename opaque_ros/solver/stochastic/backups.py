"""One step of Eq. 4-5 in any game.

Once the expectations are taken, the choice is made as in a plain one.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np

from opaque_ros.games import Bonus
from opaque_ros.solver import limits
from opaque_ros.solver.core.arrays import Actions, Floats
from opaque_ros.solver.core.backups import ILLEGAL, Backup, Pairs, TypeByType
from opaque_ros.solver.core.partitions import (
    Best,
    best_with_distance,
    memberships,
    partitions_effort,
    partitions_of,
)
from opaque_ros.solver.core.ties import Tolerance
from opaque_ros.solver.stochastic.graph import ChanceGraph

Joint: TypeAlias = tuple[int, tuple[int, ...]]
"""A human action, and a robot action for each type."""

_EFFORT_OF_AN_EDGE = 12


class ChanceBackups:
    """The best joint actions at a graph's nodes, given the values one step `later`.

    Raises:
        TooLarge: if taking every step would be.
    """

    def __init__(
        self, graph: ChanceGraph, bonus: Bonus | None, weight: float, tolerance: Tolerance
    ) -> None:
        self._graph, self._bonus, self._tolerance = graph, bonus, tolerance
        self._knows_policy = graph.observer.learner.knows_policy
        self.effort = self._checked_effort()
        if bonus is Bonus.DISTANCE:
            self._distance_bonus = weight * np.array(graph.game.distances)[np.ix_(*graph.actions)]
        gain = np.broadcast_to(graph.reward, graph.chance.shape)
        if bonus is Bonus.LEGIBILITY:
            gain = gain + weight * graph.belief[:, graph.successor]
        if bonus is Bonus.TELLING:
            action = graph.branches.cell[graph.branch] // math.prod(graph.branches.shape[1:])
            gain = gain + weight * np.array(graph.game.most_telling)[:, action]
        # Each row of these is a type's or, where the types must be chosen for together, their sum
        # by the belief.
        self._chance, self._gain = graph.chance, graph.chance * gain
        if self._knows_policy:
            belief = graph.belief[:, graph.origin]
            self._chance, self._gain = (
                (belief * each).sum(axis=0)[None] for each in (self._chance, self._gain)
            )
            self._partitions = partitions_of(graph)
            self._members = memberships(len(graph.actions))
        self._floor = self._floors()

    def best(self, left: int, later: Floats) -> tuple[Floats, Actions, Actions]:
        """The values, the human's actions and the robot's [type, node], at every node that
        matters.
        """
        graph, nodes = self._graph, slice(0, self._graph.size(left))
        if self._knows_policy:
            best = self._together(left, self._worth(later, nodes)[0], nodes)
            value, human, places = best.value[-1], best.human[-1], [own[-1] for own in best.robot]
        else:
            backup = self._apart(left, later, nodes)
            value, (human, *places) = backup.value, backup.choice()
        robot = [
            np.array(own, np.int8)[chosen]
            for own, chosen in zip(graph.actions, places, strict=True)
        ]
        return value, human.copy(), np.array(robot)

    def optimal(
        self, left: int, later: Floats, node: int, pooled: Sequence[int]
    ) -> Iterator[Joint]:
        """Every best joint action at a node, or at least those in which the `pooled` types all act
        alike.
        """
        actions, nodes = self._graph.actions, slice(node, node + 1)
        if not self._knows_policy:
            for human, allowed in self._apart(left, later, nodes).boxes():
                limits.TIES.check(math.prod(map(len, allowed)))
                named = (
                    [own[place] for place in places]
                    for own, places in zip(actions, allowed, strict=True)
                )
                yield from ((human, robot) for robot in itertools.product(*named))
            return
        worth = self._worth(later, nodes)[0]
        enough = self._tolerance.times(left).below(self._together(left, worth, nodes).value[-1])
        boxes = [actions]
        if pooled:
            shared = set.intersection(*(set(actions[place]) for place in pooled))
            boxes = [
                [[one] if place in pooled else own for place, own in enumerate(actions)]
                for one in sorted(shared)
            ]
        limits.TIES.check(sum(math.prod(map(len, box)) for box in boxes))
        for robot in itertools.chain.from_iterable(itertools.product(*box) for box in boxes):
            sets = {
                action: sum(1 << place for place, own in enumerate(robot) if own == action)
                for action in robot
            }
            total = worth[list(sets), list(sets.values()), :, 0].sum(axis=0)
            if self._bonus is Bonus.DISTANCE:
                total += self._distance_bonus[
                    actions[0].index(robot[0]), actions[1].index(robot[1])
                ]
            yield from ((human, robot) for human in np.flatnonzero(total >= enough).tolist())

    def legal_humans(self, node: int) -> list[int]:
        graph = self._graph
        slots = graph.slot[graph.first_edge[node] : graph.first_edge[node + 1]]
        return sorted(set((slots % graph.branches.shape[-1]).tolist()))

    def worth_of_sets(self, later: Floats, nodes: slice) -> Floats:
        """For a Bayesian human, by [robot action, set, human action, node].

        A `later` value may be minus infinity.
        """
        return np.asarray(self._worth(later, nodes, has_infinities=True)[0])

    def _worth(self, later: Floats, nodes: slice, has_infinities: bool = False) -> Floats:
        """Each cell's expected reward and later value, by [row, robot action, set, human action,
        node].
        """
        graph, count = self._graph, nodes.stop - nodes.start
        edges = slice(graph.first_edge[nodes.start], graph.first_edge[nodes.stop])
        slots = graph.slot[edges] - nodes.start * graph.cells
        chance, onward = self._chance[:, edges], later[graph.successor[edges]]
        if has_infinities:
            onward = np.where(chance > 0, onward, 0)
        terms = self._gain[:, edges] + chance * onward
        sums = np.array([np.bincount(slots, row, count * graph.cells) for row in terms], np.float64)
        worth = self._floor.take(graph.state[nodes], axis=-1)
        worth += sums.reshape(len(terms), count, graph.cells).swapaxes(1, 2)
        return worth.reshape(len(terms), *graph.branches.shape, count)

    def _together(self, left: int, worth: Floats, nodes: slice) -> Best:
        """For a human who knows the policy, a joint action is a partition of the types.

        The last set is all of them.
        """
        graph, tolerance = self._graph, self._tolerance.times(left)
        mass = self._members @ graph.belief[:, nodes]
        if self._bonus is Bonus.DISTANCE:
            return best_with_distance(worth, graph.actions, self._distance_bonus, mass, tolerance)
        return self._partitions.best(worth, mass, tolerance)

    def _apart(self, left: int, later: Floats, nodes: slice) -> Backup:
        """For a human who does not know the policy, no type's action changes what another's is
        worth.
        """
        graph, tolerance = self._graph, self._tolerance.times(left)
        belief = graph.belief[:, nodes]
        own = [
            worth[rows, 0]
            for worth, rows in zip(self._worth(later, nodes), graph.actions, strict=True)
        ]
        if self._bonus is not Bonus.DISTANCE:
            return TypeByType.of_each(own, belief, tolerance)
        # A belief of 0 must not make an illegal action look harmless.
        one, other = (
            np.where(mine > ILLEGAL, mine * b, ILLEGAL) for mine, b in zip(own, belief, strict=True)
        )
        return Pairs(one[:, None] + other + self._distance_bonus[..., None, None], tolerance)

    def _floors(self) -> Floats:
        """By [row, cell, state]: ILLEGAL, but 0 where a move is legal or is given to no type, or
        the game is over.
        """
        graph, branches = self._graph, self._graph.branches
        states = np.arange(len(graph.states)).repeat(np.diff(branches.first))
        possible = (
            branches.chance.sum(axis=0, keepdims=True) > 0
            if self._knows_policy
            else branches.chance > 0
        )
        floor = np.full((len(possible), graph.cells, len(graph.states)), ILLEGAL)
        for row, chosen in enumerate(possible):
            floor[row, branches.cell[chosen], states[chosen]] = 0
        if self._knows_policy:
            floor.reshape(*branches.shape, -1)[:, 0] = 0
        floor[..., np.diff(branches.first) == 0] = 0
        return floor

    def _checked_effort(self) -> int:
        graph, types = self._graph, len(self._graph.actions)
        rows = 1 if self._knows_policy else types
        edges = sum(
            int(graph.first_edge[graph.size(left)]) for left in range(1, graph.game.steps + 1)
        )
        work = (edges + graph.situations * graph.cells) * rows
        limits.MOVES.check(len(graph.states) * graph.cells * rows)
        limits.DECISIONS.check(graph.situations * types)
        limits.EXPECTATIONS.check(work)
        choosing = partitions_effort(graph, self._bonus) if self._knows_policy else 0
        return work * _EFFORT_OF_AN_EDGE + choosing
