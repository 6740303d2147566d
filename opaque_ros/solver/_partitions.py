"""One step of Eq. 4-5 for the Bayesian human, to whom a joint action is a partition of the remaining types.

A set of types is a bit mask. `worth` is indexed [robot action, set, human action, node], and is what that set of
types contributes by taking that action together, weighted by its share of the prior.
"""

import math
from dataclasses import dataclass

import numpy as np

from opaque_ros.games import Bonus
from opaque_ros.solver import _limits
from opaque_ros.solver._backups import Pairs
from opaque_ros.solver._graph import Floats, Indices, Mask, Nodes
from opaque_ros.solver._ties import Choices, Tolerance, first

_EFFORT_OF_A_COMPARISON = 15


@dataclass(frozen=True)
class Best:
    """The best joint actions, indexed [set, node]. `robot` is indexed by type first, and holds places in its list."""

    value: Floats
    human: Choices
    robot: list[Choices]
    can_split: Mask
    """Whether some best joint action gives two types of the set different actions."""


class Partitions:
    """Finds the best partition by offering one action after another to every subset of the types still unplaced.

    That is at most 3^types comparisons for each action, in place of actions^types in all. Each assignment has a
    serial number in tie-breaking order, which is a sum over types and so is minimised along the way.
    """

    def __init__(self, actions: list[list[int]]) -> None:
        self._counts = [len(own) for own in actions]
        self._digits = [math.prod(self._counts[place + 1 :]) for place in range(len(actions))]
        self._offers = [self._offer(actions, action) for action in range(max(map(max, actions)) + 1)]

    @staticmethod
    def comparisons(actions: list[list[int]]) -> list[int]:
        """For each action, how many pairs of a set and a subset able to take it there are."""
        return [math.prod(2 + (action in own) for own in actions) for action in range(max(map(max, actions)) + 1)]

    def best(self, worth: Floats, mass: Floats, tolerance: Tolerance) -> Best:
        _, sets, humans, nodes = worth.shape
        tolerance = tolerance.times(mass[:, None])
        value = np.full((sets, humans, nodes), -np.inf)
        value[0] = 0
        serial = np.zeros(value.shape, np.int64)
        split = np.zeros(value.shape, bool)
        for own, (whole, taking, starts, serials) in zip(worth, self._offers, strict=True):
            rest = whole ^ taking
            tried = value[rest] + own[taking]
            value = np.maximum.reduceat(tried, starts)
            ties = tried >= tolerance.below(value)[whole]
            serial = np.minimum.reduceat(np.where(ties, serial[rest] + serials[:, None, None], 2**62), starts)
            split = np.logical_or.reduceat(ties & (split[rest] | ((rest > 0) & (taking > 0))[:, None, None]), starts)
        best = value.max(axis=1)
        ties = value >= tolerance.below(best[:, None])
        human = first(ties.swapaxes(0, 1).reshape(humans, -1)).reshape(sets, nodes)
        chosen = np.take_along_axis(serial, human[:, None], axis=1)[:, 0]
        robot = [(chosen // d % count).astype(np.int8) for d, count in zip(self._digits, self._counts, strict=True)]
        return Best(best, human, robot, np.asarray((ties & split).any(axis=1)))

    def values(self, worth: Floats) -> Floats:
        """`best`'s values alone, at a fraction of the cost."""
        value = np.full(worth.shape[1:], -np.inf)
        value[0] = 0
        for own, (whole, taking, starts, _) in zip(worth, self._offers, strict=True):
            value = np.maximum.reduceat(value[whole ^ taking] + own[taking], starts)
        return np.asarray(value.max(axis=1))

    def _offer(self, actions: list[list[int]], action: int) -> tuple[Indices, Indices, Indices, Indices]:
        """Every set with every subset that can take `action`, sorted by set; where each set starts; the serials."""
        pairs = np.zeros((1, 3), np.int64)
        for place, own in enumerate(actions):
            roles = [(0, 0, 0), (1 << place, 0, 0)]
            if action in own:
                roles.append((1 << place, 1 << place, own.index(action) * self._digits[place]))
            pairs = (pairs[:, None] + roles).reshape(-1, 3)
        whole, taking, serials = pairs[pairs[:, 0].argsort()].T
        return whole, taking, whole.searchsorted(np.arange(1 << len(actions))), serials


def best_with_distance(
    worth: Floats, actions: list[list[int]], bonus: Floats, mass: Floats, tolerance: Tolerance
) -> Best:
    """As `Partitions.best` for two types, with a `bonus` [first's action, second's action] for acting apart."""
    one, other = worth[actions[0], 1][:, None], worth[actions[1], 2][None]
    apart = np.not_equal.outer(*actions)[..., None, None]
    totals = [0 * one, one, other, np.where(apart, one + other, worth[actions[1], 3])]
    backups = [
        Pairs(total + bonus[..., None, None] * mass[s], tolerance.times(mass[s])) for s, total in enumerate(totals)
    ]
    choices = np.array([backup.choice() for backup in backups]).swapaxes(0, 1)
    can_split = np.zeros(mass.shape, bool)
    can_split[3] = (backups[3].ties & apart).any(axis=(0, 1, 2))
    return Best(np.array([backup.value for backup in backups]), choices[0], list(choices[1:]), can_split)


def memberships(types: int) -> Floats:
    """1 where a set has a type and otherwise 0, by [set, type]."""
    return (np.arange(1 << types)[:, None] >> np.arange(types) & 1).astype(float)


def partitions_effort(graph: Nodes, bonus: Bonus | None) -> int:
    """What finding the best partition in every situation costs. Raises `TooLarge` past a limit."""
    humans, types, joint = len(graph.game.human_actions), len(graph.actions), math.prod(map(len, graph.actions))
    _limits.BAYESIAN_TYPES.check(types)
    _limits.JOINT_ACTIONS.check(joint)
    tried = [joint * 4] if bonus is Bonus.DISTANCE else Partitions.comparisons(graph.actions)
    _limits.MOVES.check(max(graph.size(1) * humans * max(*tried, len(tried) << types), sum(tried)))
    _limits.MOVES.check(graph.size(0) << types)
    _limits.DECISIONS.check(graph.situations * types << types)
    _limits.PARTITIONS.check(comparisons := graph.situations * humans * sum(tried))
    return comparisons * _EFFORT_OF_A_COMPARISON
