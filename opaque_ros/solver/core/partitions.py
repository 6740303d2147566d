"""One step of Eq. 4-5, for a human who knows the robot's policy.

What such a human learns from an action depends on which other types were assigned it. So a joint
action is a partition of the types into sets that act alike. A set of types is a bit mask.

Here Q-values are indexed [robot action, set, human action, node]. Each is what that set contributes
to Eq. 4 by taking that action together, already weighted by its probability.
"""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from opaque_ros.games.game import Bonus
from opaque_ros.solver import limits
from opaque_ros.solver.core.arrays import Actions, Floats, Mask, first_true
from opaque_ros.solver.core.backups import PairwiseBackup, as_game_actions
from opaque_ros.solver.core.graph import StateGraph
from opaque_ros.solver.core.ties import Tolerance

_EFFORT_PER_COMPARISON = 10
_NOT_OPTIMAL = 2**62
"""A bit above every serial number. Setting it takes an assignment out of the running."""

# The four sets of two types.
_NEITHER, _FIRST, _SECOND, _BOTH = range(4)


class BestPartition(NamedTuple):
    """The best joint action for each set of remaining types.

    Attributes:
        value: Eq. 4, by [set, node].
        human: the human's action, by [set, node].
        robot: the robot's action, by [type, set, node].
        can_split: whether some best joint action gives two types of the set different actions.
    """

    value: Floats
    human: Actions
    robot: Actions
    can_split: Mask


def membership_matrix(type_count: int) -> Floats:
    """1 where a set contains a type and 0 where it does not, by [set, type]."""
    sets = np.arange(1 << type_count)
    return ((sets[:, None] >> np.arange(type_count)) & 1).astype(float)


class PartitionSearch:
    """Finds the best partition by dynamic programming over subsets.

    Actions are considered one after another. Each may be taken by any subset of the types, with the
    rest keeping their best assignment of the earlier actions. That is at most 3^types comparisons
    for each action, instead of actions^types in all.

    To break ties, each assignment has a serial number in listed order. It is a sum over the types,
    so it is minimised along the way.
    """

    def __init__(self, type_actions: Sequence[Sequence[int]]) -> None:
        self._type_actions = type_actions
        counts = [len(actions) for actions in type_actions]
        # A serial number has one digit for each type, in the base of that type's action count.
        self._digit_values = [math.prod(counts[index + 1 :]) for index in range(len(counts))]
        self._subsets_by_action = [
            _Subsets(type_actions, action, self._digit_values)
            for action in _all_actions(type_actions)
        ]

    def best(
        self, q_values: Floats, set_probability: Floats, tolerance: Tolerance
    ) -> BestPartition:
        """Eq. 4-5 for every set. `set_probability` is by [set, node]."""
        _, set_count, human_count, node_count = q_values.shape
        tolerance = tolerance.times(set_probability[:, None])

        # These are by [set, human action, node], for the actions considered so far.
        value = _initial_values(q_values)
        serial = np.zeros(value.shape, np.int64)
        can_split = np.zeros(value.shape, bool)
        for action_q_values, subsets in zip(q_values, self._subsets_by_action, strict=True):
            totals = subsets.totals(value, action_q_values)
            value = subsets.reduce(np.maximum, totals)
            is_best = totals >= tolerance.below(value).take(subsets.whole, axis=0)
            serials = serial.take(subsets.rest, axis=0) + subsets.serials
            serials |= np.multiply(~is_best, _NOT_OPTIMAL)
            serial = subsets.reduce(np.minimum, serials) & (_NOT_OPTIMAL - 1)
            splits = can_split.take(subsets.rest, axis=0) | subsets.is_split
            can_split = subsets.reduce(np.logical_or, is_best & splits)

        best_value = value.max(axis=1)
        is_best = value >= tolerance.below(best_value[:, None])
        human = first_true(is_best.swapaxes(0, 1).reshape(human_count, -1))
        human = human.reshape(set_count, node_count)
        best_serial = np.take_along_axis(serial, human[:, None], axis=1)[:, 0]
        digits = [
            (best_serial // digit_value % len(actions)).astype(np.int8)
            for digit_value, actions in zip(self._digit_values, self._type_actions, strict=True)
        ]
        return BestPartition(
            value=best_value,
            human=human,
            robot=as_game_actions(self._type_actions, digits),
            can_split=np.asarray((is_best & can_split).any(axis=1)),
        )

    def values_by_human(self, q_values: Floats) -> Floats:
        """Only the best partition's value, by [set, human action, node], at much less cost."""
        value = _initial_values(q_values)
        for action_q_values, subsets in zip(q_values, self._subsets_by_action, strict=True):
            value = subsets.reduce(np.maximum, subsets.totals(value, action_q_values))
        return value


def partition_search(graph: StateGraph) -> PartitionSearch:
    """The search for a graph's types. It is slow to build, so the latest one is kept."""
    return _cached_search(tuple(map(tuple, graph.type_actions)))


_cached_search = functools.lru_cache(maxsize=1)(PartitionSearch)


def best_with_distance(
    q_values: Floats,
    type_actions: list[list[int]],
    bonus: Floats,
    set_probability: Floats,
    tolerance: Tolerance,
) -> BestPartition:
    """`PartitionSearch.best` for two types, with a `bonus` by [first's action, second's action]."""
    first_actions, second_actions = type_actions
    first_alone = q_values[first_actions, _FIRST][:, None]
    second_alone = q_values[second_actions, _SECOND][None]
    act_apart = np.not_equal.outer(first_actions, second_actions)[..., None, None]
    totals_by_set = {
        _NEITHER: 0 * first_alone,
        _FIRST: first_alone,
        _SECOND: second_alone,
        _BOTH: np.where(act_apart, first_alone + second_alone, q_values[second_actions, _BOTH]),
    }
    backups = [
        PairwiseBackup(totals + bonus[..., None, None] * probability, tolerance.times(probability))
        for totals, probability in zip(totals_by_set.values(), set_probability, strict=True)
    ]
    human, *robot = np.array([backup.first_best() for backup in backups]).swapaxes(0, 1)
    can_split = np.zeros(set_probability.shape, bool)
    can_split[_BOTH] = (backups[_BOTH].is_best & act_apart).any(axis=(0, 1, 2))
    value = np.array([backup.value for backup in backups])
    return BestPartition(value, human, as_game_actions(type_actions, robot), can_split)


def comparisons_by_action(type_actions: Sequence[Sequence[int]]) -> list[int]:
    """For each action, the number of pairs of a set and a subset of it that can take the action."""
    return [
        math.prod(3 if action in actions else 2 for actions in type_actions)
        for action in _all_actions(type_actions)
    ]


def partition_effort(graph: StateGraph, bonus: Bonus | None) -> int:
    """The effort of finding the best partition in every situation, as `SolvedPolicy` counts it.

    Raises:
        TooLarge: if that would pass a limit.
    """
    human_count = len(graph.game.human_actions)
    type_count = len(graph.type_actions)
    limits.BAYESIAN_TYPES.check(type_count)
    set_count = 1 << type_count
    assignments = math.prod(map(len, graph.type_actions))
    limits.JOINT_ACTIONS.check(assignments)

    if bonus is Bonus.DISTANCE:
        comparisons = [assignments * set_count]
    else:
        comparisons = comparisons_by_action(graph.type_actions)
    largest_array = max(*comparisons, len(comparisons) * set_count)
    limits.MOVES.check(graph.node_count(1) * human_count * largest_array)
    limits.MOVES.check(sum(comparisons))
    limits.MOVES.check(graph.node_count(0) * set_count)
    limits.DECISIONS.check(graph.situation_count * type_count * set_count)
    total = graph.situation_count * human_count * sum(comparisons)
    limits.PARTITIONS.check(total)
    return total * _EFFORT_PER_COMPARISON


class _Subsets:
    """Every pair of a set of types and a subset of it that can take one action.

    Sets with equally many subsets form a block, laid out by [subset, set]. So finding the best
    subset of every set takes one reduction along memory for each block.

    Attributes:
        whole, taking, rest: for each pair, the set, the subset, and the set without the subset.
        serials: what the subset adds to an assignment's serial number by taking the action.
        is_split: whether neither the subset nor the rest is empty.
    """

    def __init__(
        self, type_actions: Sequence[Sequence[int]], action: int, digit_values: Sequence[int]
    ) -> None:
        # A row is (whole, taking, serial). Each type is absent, present, or takes the action.
        pairs = np.zeros((1, 3), np.int64)
        for index, actions in enumerate(type_actions):
            bit = 1 << index
            roles = [(0, 0, 0), (bit, 0, 0)]
            if action in actions:
                roles.append((bit, bit, actions.index(action) * digit_values[index]))
            pairs = (pairs[:, None] + roles).reshape(-1, 3)
        pairs = pairs[pairs[:, 0].argsort()]

        subset_counts = np.bincount(pairs[:, 0])
        first_rows = subset_counts.cumsum() - subset_counts
        self._set_count = len(subset_counts)
        self._blocks = [
            (np.flatnonzero(subset_counts == count), count)
            for count in sorted(set(subset_counts.tolist()))
        ]
        rows = [first_rows[sets] + np.arange(count)[:, None] for sets, count in self._blocks]
        self.whole, self.taking, serials = pairs[np.concatenate(rows, axis=None)].T.copy()
        self.rest = self.whole ^ self.taking
        self.serials = serials[:, None, None]
        self.is_split = ((self.rest > 0) & (self.taking > 0))[:, None, None]

    def totals(self, value: Floats, q_values: Floats) -> Floats:
        """For each pair, the rest's `value` so far plus the subset's Q-value for the action."""
        totals: Floats = value.take(self.rest, axis=0)
        totals += q_values.take(self.taking, axis=0)
        return totals

    def reduce(self, operation: np.ufunc, by_pair: NDArray[Any]) -> NDArray[Any]:
        """Reduce an array with a row for each pair to one with a row for each set."""
        row_shape = by_pair.shape[1:]
        by_set = np.empty((self._set_count, *row_shape), by_pair.dtype)
        begin = 0
        for sets, count in self._blocks:
            end = begin + count * len(sets)
            by_set[sets] = operation.reduce(
                by_pair[begin:end].reshape(count, len(sets), *row_shape)
            )
            begin = end
        return by_set


def _initial_values(q_values: Floats) -> Floats:
    """Before any action is considered, only the empty set has an assignment."""
    value = np.full(q_values.shape[1:], -np.inf)
    value[0] = 0
    return value


def _all_actions(type_actions: Sequence[Sequence[int]]) -> range:
    return range(max(map(max, type_actions)) + 1)
