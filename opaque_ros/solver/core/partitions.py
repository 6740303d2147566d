"""One step of Eq. 4-5 for the Bayesian human, to whom a joint action is a partition of the
remaining types.

A set of types is a bit mask. `worth` is indexed [robot action, set, human action, node], and is
what that set of types contributes by taking that action together, weighted by its share of the
prior.
"""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from opaque_ros.games import Bonus
from opaque_ros.solver import limits
from opaque_ros.solver.core.arrays import Actions, Floats, Mask
from opaque_ros.solver.core.backups import Pairs
from opaque_ros.solver.core.graph import StateGraph
from opaque_ros.solver.core.ties import Tolerance, first

_EFFORT_OF_A_COMPARISON = 10
_NO_TIE = 2**62
"""A bit above every serial number."""


class Best(NamedTuple):
    """The best joint actions, indexed [set, node].

    `robot` is indexed by type first, and holds places in its list.
    """

    value: Floats
    human: Actions
    robot: list[Actions]
    can_split: Mask
    """Whether some best joint action gives two types of the set different actions."""

    def robot_actions(self, actions: Sequence[Sequence[int]]) -> Actions:
        """`robot` as one array, of places in the game's own list."""
        return np.array(
            [
                np.array(own, np.int8)[places]
                for own, places in zip(actions, self.robot, strict=True)
            ]
        )


class _Offer:
    """Every set of types (`whole`), with every subset of it that can take one action (`taking`) and
    the `rest`.

    The pairs lie in blocks of the sets that have equally many subsets, each block by [subset, set].
    So the best subset of every set is a few reductions along memory.
    """

    def __init__(
        self, actions: Sequence[Sequence[int]], action: int, digits: Sequence[int]
    ) -> None:
        pairs = np.zeros((1, 3), np.int64)
        for place, own in enumerate(actions):
            roles = [(0, 0, 0), (1 << place, 0, 0)]
            if action in own:
                roles.append((1 << place, 1 << place, own.index(action) * digits[place]))
            pairs = (pairs[:, None] + roles).reshape(-1, 3)
        by_set, subsets = pairs[:, 0].argsort(), np.bincount(pairs[:, 0])
        blocks = [
            (np.flatnonzero(subsets == count), count) for count in sorted(set(subsets.tolist()))
        ]
        firsts = subsets.cumsum() - subsets
        order = np.concatenate(
            [(firsts[sets] + np.arange(count)[:, None]).ravel() for sets, count in blocks]
        )
        self.whole, self.taking, serials = pairs[by_set[order]].T.copy()
        self.rest = self.whole ^ self.taking
        self.serials, self.splits = (
            serials[:, None, None],
            ((self.rest > 0) & (self.taking > 0))[:, None, None],
        )
        self._blocks, self._sets = blocks, len(subsets)

    def over_subsets(self, operation: np.ufunc, array: NDArray[Any]) -> NDArray[Any]:
        """Reduce an array with a row for each pair to one with a row for each set."""
        reduced, begin = np.empty((self._sets, *array.shape[1:]), array.dtype), 0
        for sets, count in self._blocks:
            block = array[begin : (begin := begin + count * len(sets))]
            reduced[sets] = operation.reduce(block.reshape(count, len(sets), *array.shape[1:]))
        return reduced

    def tried(self, value: Floats, worth: Floats) -> Floats:
        """For each pair, the rest's `value` so far and the `worth` of those who take the action."""
        total: Floats = value.take(self.rest, axis=0)
        total += worth.take(self.taking, axis=0)
        return total


class Partitions:
    """Finds the best partition by offering one action after another to every subset of the types
    still unplaced.

    That is at most 3^types comparisons for each action, in place of actions^types in all. Each
    assignment has a serial number in tie-breaking order, which is a sum over types and so is
    minimised along the way.
    """

    def __init__(self, actions: Sequence[Sequence[int]]) -> None:
        self._counts = [len(own) for own in actions]
        self._digits = [math.prod(self._counts[place + 1 :]) for place in range(len(actions))]
        self._offers = [
            _Offer(actions, action, self._digits) for action in range(max(map(max, actions)) + 1)
        ]

    @staticmethod
    def comparisons(actions: list[list[int]]) -> list[int]:
        """For each action, how many pairs of a set and a subset able to take it there are."""
        return [
            math.prod(2 + (action in own) for own in actions)
            for action in range(max(map(max, actions)) + 1)
        ]

    def best(self, worth: Floats, mass: Floats, tolerance: Tolerance) -> Best:
        _, sets, humans, nodes = worth.shape
        tolerance = tolerance.times(mass[:, None])
        value = np.full((sets, humans, nodes), -np.inf)
        value[0] = 0
        serial = np.zeros(value.shape, np.int64)
        split = np.zeros(value.shape, bool)
        for own, offer in zip(worth, self._offers, strict=True):
            tried = offer.tried(value, own)
            value = offer.over_subsets(np.maximum, tried)
            ties = tried >= tolerance.below(value).take(offer.whole, axis=0)
            serials = serial.take(offer.rest, axis=0) + offer.serials
            serials |= np.multiply(~ties, _NO_TIE)
            serial = offer.over_subsets(np.minimum, serials) & (_NO_TIE - 1)
            split = offer.over_subsets(
                np.logical_or, ties & (split.take(offer.rest, axis=0) | offer.splits)
            )
        best = value.max(axis=1)
        ties = value >= tolerance.below(best[:, None])
        human = first(ties.swapaxes(0, 1).reshape(humans, -1)).reshape(sets, nodes)
        chosen = np.take_along_axis(serial, human[:, None], axis=1)[:, 0]
        robot = [
            (chosen // d % count).astype(np.int8)
            for d, count in zip(self._digits, self._counts, strict=True)
        ]
        return Best(best, human, robot, np.asarray((ties & split).any(axis=1)))

    def values_by_human(self, worth: Floats) -> Floats:
        """The best partition's value alone, by [set, human action, node], at a fraction of the
        cost.
        """
        value = np.full(worth.shape[1:], -np.inf)
        value[0] = 0
        for own, offer in zip(worth, self._offers, strict=True):
            value = offer.over_subsets(np.maximum, offer.tried(value, own))
        return value


def partitions_of(graph: StateGraph) -> Partitions:
    """Every policy of one game shares them."""
    return _shared(tuple(map(tuple, graph.actions)))


_shared = functools.lru_cache(maxsize=1)(Partitions)


def best_with_distance(
    worth: Floats, actions: list[list[int]], bonus: Floats, mass: Floats, tolerance: Tolerance
) -> Best:
    """As `Partitions.best` for two types, with a `bonus` [first's action, second's action] for
    acting apart.
    """
    one, other = worth[actions[0], 1][:, None], worth[actions[1], 2][None]
    apart = np.not_equal.outer(*actions)[..., None, None]
    totals = [0 * one, one, other, np.where(apart, one + other, worth[actions[1], 3])]
    backups = [
        Pairs(total + bonus[..., None, None] * mass[s], tolerance.times(mass[s]))
        for s, total in enumerate(totals)
    ]
    choices = np.array([backup.choice() for backup in backups]).swapaxes(0, 1)
    can_split = np.zeros(mass.shape, bool)
    can_split[3] = (backups[3].ties & apart).any(axis=(0, 1, 2))
    return Best(
        np.array([backup.value for backup in backups]), choices[0], list(choices[1:]), can_split
    )


def memberships(types: int) -> Floats:
    """1 where a set has a type and otherwise 0, by [set, type]."""
    return (np.arange(1 << types)[:, None] >> np.arange(types) & 1).astype(float)


def partitions_effort(graph: StateGraph, bonus: Bonus | None) -> int:
    """What finding the best partition in every situation costs. Raises `TooLarge` past a limit."""
    humans, types, joint = (
        len(graph.game.human_actions),
        len(graph.actions),
        math.prod(map(len, graph.actions)),
    )
    limits.BAYESIAN_TYPES.check(types)
    limits.JOINT_ACTIONS.check(joint)
    tried = [joint * 4] if bonus is Bonus.DISTANCE else Partitions.comparisons(graph.actions)
    limits.MOVES.check(max(graph.size(1) * humans * max(*tried, len(tried) << types), sum(tried)))
    limits.MOVES.check(graph.size(0) << types)
    limits.DECISIONS.check(graph.situations * types << types)
    limits.PARTITIONS.check(comparisons := graph.situations * humans * sum(tried))
    return comparisons * _EFFORT_OF_A_COMPARISON
