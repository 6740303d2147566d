"""The Bellman backup, one step of Eq. 4-5, for a human who does not know the robot's policy.

A node is an augmented state: the game's state and the human's belief. A Q-value is a move's reward
plus the value of the node that it leads to. Arrays of them are indexed [robot action, human action,
node]. With nodes last, every operation runs along memory.
"""

import functools
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from opaque_ros.solver.core.arrays import Actions, Floats, Mask, first_true, take_per_node
from opaque_ros.solver.core.ties import Tolerance

ILLEGAL = -1e300
"""The Q-value of an illegal move. It is finite, so that a belief of 0 times it is a number."""
LEAST_LEGAL = ILLEGAL / 2
"""A value above this involves no illegal move."""


class ActionProduct(NamedTuple):
    """A human action and some actions for each type, of which every combination is optimal."""

    human: int
    robot: list[list[int]]


class Backup(Protocol):
    """The best joint actions at some nodes. A robot action is an index in its type's own list."""

    value: Floats
    """Eq. 4 at each node."""

    def first_best(self) -> list[Actions]:
        """Eq. 5, with ties broken in listed order: the human's actions, then each type's."""

    def is_optimal(self, type_index: int) -> Mask:
        """Whether each [action of this type, human action, node] is part of a best joint action."""

    def all_best(self) -> list[ActionProduct]:
        """Every best joint action at the first node."""


class TypeRows:
    """Which rows of an array of Q-values are each type's actions."""

    def __init__(self, rows_by_type: Sequence[Sequence[int]]) -> None:
        self.rows = [as_slice(list(rows)) for rows in rows_by_type]
        # A capable type often has all the actions of an earlier one. Its maximum then starts from
        # that type's, and only its extra rows are compared.
        self._plans: list[tuple[int | None, list[int]]] = []
        for index, rows in enumerate(rows_by_type):
            subsets = [other for other in range(index) if set(rows_by_type[other]) < set(rows)]
            base = max(subsets, key=lambda other: len(rows_by_type[other]), default=None)
            covered = () if base is None else rows_by_type[base]
            self._plans.append((base, [row for row in rows if row not in covered]))

    def maxima(self, q_values: Floats) -> Floats:
        """Each type's greatest Q-value, with types in place of the first axis."""
        maxima = np.empty((len(self.rows), *q_values.shape[1:]))
        for maximum, (base, extra_rows) in zip(maxima, self._plans, strict=True):
            so_far = q_values[extra_rows[0]] if base is None else maxima[base]
            np.maximum(so_far, q_values[extra_rows[-1]], out=maximum)
            for row in extra_rows[1 if base is None else 0 : -1]:
                np.maximum(maximum, q_values[row], out=maximum)
        return maxima


class SeparableBackup:
    """Once the human's action is fixed, Eq. 4 has one term for each type, maximised on its own."""

    def __init__(
        self, q_values: Floats, type_rows: TypeRows, belief: Floats, tolerance: Tolerance
    ) -> None:
        self._q_values = q_values
        self._type_rows = type_rows
        self._belief = belief
        self._tolerance = tolerance
        self._type_maxima = type_rows.maxima(q_values)
        self._value_by_human: Floats = np.einsum("thn,tn->hn", self._type_maxima, belief)
        self.value: Floats = np.maximum.reduce(self._value_by_human)

    @classmethod
    def from_each_type(
        cls, q_values_by_type: Sequence[Floats], belief: Floats, tolerance: Tolerance
    ) -> "SeparableBackup":
        """For types to which the same action has different Q-values, so each has its own array."""
        type_rows = _consecutive_rows(tuple(map(len, q_values_by_type)))
        return cls(np.concatenate(q_values_by_type), type_rows, belief, tolerance)

    def first_best(self) -> list[Actions]:
        human = first_true(self._is_best_for_human)
        q_values = take_per_node(self._q_values, human)
        thresholds = self._tie_threshold(self._type_rows.maxima(q_values), self._belief)
        robot = [
            first_true(q_values[rows] >= threshold)
            for rows, threshold in zip(self._type_rows.rows, thresholds, strict=True)
        ]
        return [human, *robot]

    def is_optimal(self, type_index: int) -> Mask:
        threshold = self._tie_threshold(self._type_maxima[type_index], self._belief[type_index])
        is_optimal: Mask = self._q_values[self._type_rows.rows[type_index]] >= threshold
        is_optimal &= self._is_best_for_human
        return is_optimal

    def all_best(self) -> list[ActionProduct]:
        by_type = [self.is_optimal(index)[..., 0] for index in range(len(self._belief))]
        return [
            ActionProduct(human, [np.flatnonzero(mask[:, human]).tolist() for mask in by_type])
            for human in np.flatnonzero(self._is_best_for_human[:, 0]).tolist()
        ]

    @cached_property
    def _is_best_for_human(self) -> Mask:
        return np.asarray(self._value_by_human >= self._tolerance.below(self.value))

    def _tie_threshold(self, maximum: Floats, belief: Floats) -> Floats:
        """The least Q-value that ties with a maximum. At belief 0, every legal action ties."""
        threshold = self._tolerance.below(maximum)
        np.copyto(threshold, LEAST_LEGAL, where=belief == 0)
        return threshold


class PairwiseBackup:
    """The distance bonus couples the two types' actions, so every pair of them is tried.

    Args:
        totals: Eq. 4's sum, by [first type's action, second type's action, human action, node].
    """

    def __init__(self, totals: Floats, tolerance: Tolerance) -> None:
        self._totals = totals
        self._value_by_human = totals.max(axis=(0, 1))
        self.value: Floats = self._value_by_human.max(axis=0)
        self._threshold = tolerance.below(self.value)

    @cached_property
    def is_best(self) -> Mask:
        """Whether each joint action is optimal, indexed like `totals`."""
        return self._totals >= self._threshold

    def first_best(self) -> list[Actions]:
        human = first_true(self._value_by_human >= self._threshold)
        best_pairs = take_per_node(self._totals, human) >= self._threshold
        first = first_true(np.asarray(best_pairs.any(axis=1)))
        second = first_true(take_per_node(best_pairs.swapaxes(0, 1), first))
        return [human, first, second]

    def is_optimal(self, type_index: int) -> Mask:
        return np.asarray(self.is_best.any(axis=1 - type_index))

    def all_best(self) -> list[ActionProduct]:
        return [
            ActionProduct(human, [[first], [second]])
            for first, second, human in np.argwhere(self.is_best[..., 0]).tolist()
        ]


def as_game_actions(type_actions: Sequence[Sequence[int]], chosen: Sequence[Actions]) -> Actions:
    """Turn indices in each type's own list into indices of the game's `robot_actions`."""
    pairs = zip(type_actions, chosen, strict=True)
    return np.array([np.array(actions, np.int8).take(indices) for actions, indices in pairs])


@functools.lru_cache
def _consecutive_rows(counts: tuple[int, ...]) -> TypeRows:
    ends = np.cumsum(counts).tolist()
    return TypeRows([range(end - count, end) for count, end in zip(counts, ends, strict=True)])


def as_slice(rows: list[int]) -> slice | list[int]:
    """A slice if the rows are consecutive, since a slice takes them without copying."""
    first, last = rows[0], rows[-1]
    return slice(first, last + 1) if rows == list(range(first, last + 1)) else rows
