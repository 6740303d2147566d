"""One step of Eq. 4-5 for a human who learns from the action alone.

Arrays of worth are indexed [action, human action, node]; with nodes last, every operation runs
along memory.
"""

import functools
import itertools
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from opaque_ros.solver.core.arrays import Actions, Floats, Mask
from opaque_ros.solver.core.ties import FEW_ROWS, Tolerance, first, first_to_reach

ILLEGAL = -1e300
"""The worth of an illegal move. It is finite, so that a belief of 0 times it is still a number."""

Rows: TypeAlias = slice | list[int]
Box: TypeAlias = tuple[int, list[list[int]]]
"""A human action and some actions for each type, of which every combination is allowed."""


class Backup(Protocol):
    """The best joint actions at some nodes. A robot action is a place in its type's own list."""

    value: Floats
    by_human: Floats
    """The value of each [human action, node]."""

    def choice(self) -> list[Actions]:
        """The first best joint action: the human's, then each type's."""

    def optimal(self, robot_type: int) -> Mask:
        """Whether [action, human action, node] is part of a best joint action."""

    def boxes(self) -> list[Box]:
        """Every best joint action at the first node."""


class OwnRows:
    """Which rows of an array are each type's actions, and the quickest way to each type's best."""

    def __init__(self, rows: Sequence[Sequence[int]]) -> None:
        self.rows = [_as_slice(list(own)) for own in rows]
        self._plans: list[tuple[int | None, list[int]]] = []
        """For each type, an earlier one whose rows it has and whose best it can start from, and its
        other rows.
        """
        for place, own in enumerate(rows):
            within = (earlier for earlier in range(place) if set(rows[earlier]) <= set(own))
            base = max(within, key=lambda earlier: len(rows[earlier]), default=None)
            self._plans.append(
                (base, [row for row in own if base is None or row not in rows[base]])
            )

    def best(self, worth: Floats) -> Floats:
        """Each type's greatest worth.

        Over few rows, maxima of pairs take half the time of a reduction.
        """
        best = np.empty((len(self.rows), *worth.shape[1:]))
        for place, (base, rows) in enumerate(self._plans):
            own = best[place]
            if not 0 < len(rows) <= FEW_ROWS:
                np.maximum.reduce(worth[self.rows[place]], out=own)
                continue
            np.maximum(worth[rows[0]], worth[rows[-1]] if base is None else best[base], out=own)
            for row in rows[1:-1] if base is None else rows[1:]:
                np.maximum(own, worth[row], out=own)
        return best

    def first_best(self, worth: Floats, is_ruled_out: Mask, tolerance: Tolerance) -> list[Actions]:
        """Each type's first best action, as a place in its own list. `worth` is by [row, node]."""
        enough = _enough(self.best(worth), is_ruled_out, tolerance)
        return [
            first_to_reach(worth[rows], own) for rows, own in zip(self.rows, enough, strict=True)
        ]


class TypeByType:
    """Once the human's action is fixed, no type's action affects another's term, so each is
    maximised alone.
    """

    def __init__(self, worth: Floats, own: OwnRows, belief: Floats, tolerance: Tolerance) -> None:
        self._worth, self._own, self._belief, self._tolerance = worth, own, belief, tolerance
        self._best = own.best(worth)
        self.by_human: Floats = np.einsum("thn,tn->hn", self._best, belief)
        self.value: Floats = np.maximum.reduce(self.by_human)

    @classmethod
    def of_each(cls, own: Sequence[Floats], belief: Floats, tolerance: Tolerance) -> "TypeByType":
        """For types to which one action is not worth the same, so that each has an array of its
        `own`.
        """
        return cls(np.concatenate(own), _in_turn(tuple(map(len, own))), belief, tolerance)

    @cached_property
    def _human(self) -> Mask:
        return np.asarray(self.by_human >= self._tolerance.below(self.value))

    def choice(self) -> list[Actions]:
        human = first_to_reach(self.by_human, self._tolerance.below(self.value))
        return [
            human,
            *self._own.first_best(_gather(self._worth, human), self._belief == 0, self._tolerance),
        ]

    def optimal(self, robot_type: int) -> Mask:
        enough = _enough(self._best[robot_type], self._belief[robot_type] == 0, self._tolerance)
        optimal: Mask = self._worth[self._own.rows[robot_type]] >= enough
        optimal &= self._human
        return optimal

    def boxes(self) -> list[Box]:
        optimal = [self.optimal(robot_type)[..., 0] for robot_type in range(len(self._belief))]
        humans = np.flatnonzero(self._human[:, 0]).tolist()
        return [
            (human, [np.flatnonzero(own[:, human]).tolist() for own in optimal]) for human in humans
        ]


class Pairs:
    """The distance bonus ties two types' actions together, so every pair is tried.

    `total` is indexed [first type's action, second type's action, human action, node].
    """

    def __init__(self, total: Floats, tolerance: Tolerance) -> None:
        self._total = total
        self.by_human = total.max(axis=(0, 1))
        self.value: Floats = self.by_human.max(axis=0)
        self._enough = tolerance.below(self.value)

    @cached_property
    def ties(self) -> Mask:
        return self._total >= self._enough

    def choice(self) -> list[Actions]:
        human = first(self.by_human >= self._enough)
        pairs = _gather(self._total, human) >= self._enough
        one = first(np.asarray(pairs.any(axis=1)))
        return [human, one, first(_gather(pairs.swapaxes(0, 1), one))]

    def optimal(self, robot_type: int) -> Mask:
        return np.asarray(self.ties.any(axis=1 - robot_type))

    def boxes(self) -> list[Box]:
        return [
            (human, [[one], [other]])
            for one, other, human in np.argwhere(self.ties[..., 0]).tolist()
        ]


def _gather(array: NDArray[Any], rows: Actions) -> NDArray[Any]:
    """`array[..., rows[node], node]`. No index is out of range, and wrapping beats checking."""
    cells = np.multiply(rows, array.shape[-1], dtype=np.intp)
    cells += np.arange(len(rows))
    return array.reshape(*array.shape[:-2], -1).take(cells, axis=-1, mode="wrap")


def _enough(best: Floats, is_ruled_out: Mask, tolerance: Tolerance) -> Floats:
    """The least worth that ties with a type's best.

    Every legal action of a type with belief 0 ties.
    """
    enough = tolerance.below(best)
    np.copyto(enough, ILLEGAL / 2, where=is_ruled_out)
    return enough


@functools.lru_cache
def _in_turn(counts: tuple[int, ...]) -> OwnRows:
    return OwnRows(
        [range(*pair) for pair in itertools.pairwise(itertools.accumulate(counts, initial=0))]
    )


def _as_slice(rows: list[int]) -> Rows:
    """A slice takes rows without copying them, where they are consecutive."""
    return slice(rows[0], rows[-1] + 1) if rows == list(range(rows[0], rows[-1] + 1)) else rows
