"""One step of Eq. 4-5 for a human who learns from the action alone.

Arrays of worth are indexed [action, human action, node]; with nodes last, every operation runs along memory.
"""

import itertools
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from opaque_ros.solver._graph import Floats, Mask
from opaque_ros.solver._ties import Choices, Tolerance, first

ILLEGAL = -1e300
"""The worth of an illegal move. It is finite, so that a belief of 0 times it is still a number."""

Rows: TypeAlias = slice | list[int]
Box: TypeAlias = tuple[int, list[list[int]]]
"""A human action and some actions for each type, of which every combination is allowed."""


class Backup(Protocol):
    """The best joint actions at some nodes. A robot action is a place in its type's own list."""

    value: Floats

    def choice(self) -> list[Choices]:
        """The first best joint action: the human's, then each type's."""

    def optimal(self, robot_type: int) -> Mask:
        """Whether [action, human action, node] is part of a best joint action."""

    def boxes(self) -> list[Box]:
        """Every best joint action at the first node."""


class TypeByType:
    """Once the human's action is fixed, no type's action affects another's term, so each is maximised alone.

    `rows` says which rows of `worth` are each type's actions.
    """

    def __init__(self, worth: Floats, rows: Sequence[Rows], belief: Floats, tolerance: Tolerance) -> None:
        self._worth, self._rows, self._belief, self._tolerance = worth, rows, belief, tolerance
        self._by_human = np.einsum("thn,tn->hn", self._best(worth), belief)
        self.value: Floats = np.maximum.reduce(self._by_human)

    @classmethod
    def of_each(cls, own: Sequence[Floats], belief: Floats, tolerance: Tolerance) -> "TypeByType":
        """For types to which one action is not worth the same, so that each has an array of its `own`."""
        ends = itertools.accumulate(map(len, own), initial=0)
        return cls(np.concatenate(own), [slice(*pair) for pair in itertools.pairwise(ends)], belief, tolerance)

    @cached_property
    def _human(self) -> Mask:
        return np.asarray(self._by_human >= self._tolerance.below(self.value))

    def choice(self) -> list[Choices]:
        human = first(self._human)
        worth = _gather(self._worth, human)
        enough = self._tolerance.below(self._best(worth))
        # Every legal action of a type with belief 0 ties.
        np.putmask(enough, self._belief == 0, ILLEGAL / 2)
        return [human, *(first(worth[rows] >= enough[place]) for place, rows in enumerate(self._rows))]

    def optimal(self, robot_type: int) -> Mask:
        own = self._worth[self._rows[robot_type]]
        enough = np.where(self._belief[robot_type] == 0, ILLEGAL / 2, self._tolerance.below(own.max(axis=0)))
        optimal: Mask = (own >= enough) & self._human
        return optimal

    def boxes(self) -> list[Box]:
        optimal = [self.optimal(robot_type)[..., 0] for robot_type in range(len(self._rows))]
        humans = np.flatnonzero(self._human[:, 0]).tolist()
        return [(human, [np.flatnonzero(own[:, human]).tolist() for own in optimal]) for human in humans]

    def _best(self, worth: Floats) -> Floats:
        best = np.empty((len(self._rows), *worth.shape[1:]))
        for place, rows in enumerate(self._rows):
            np.maximum.reduce(worth[rows], out=best[place])
        return best


class Pairs:
    """The distance bonus ties two types' actions together, so every pair is tried.

    `total` is indexed [first type's action, second type's action, human action, node].
    """

    def __init__(self, total: Floats, tolerance: Tolerance) -> None:
        self._total = total
        self._by_human = total.max(axis=(0, 1))
        self.value: Floats = self._by_human.max(axis=0)
        self._enough = tolerance.below(self.value)

    @cached_property
    def ties(self) -> Mask:
        return self._total >= self._enough

    def choice(self) -> list[Choices]:
        human = first(self._by_human >= self._enough)
        pairs = _gather(self._total, human) >= self._enough
        one = first(np.asarray(pairs.any(axis=1)))
        return [human, one, first(_gather(pairs.swapaxes(0, 1), one))]

    def optimal(self, robot_type: int) -> Mask:
        return np.asarray(self.ties.any(axis=1 - robot_type))

    def boxes(self) -> list[Box]:
        return [(human, [[one], [other]]) for one, other, human in np.argwhere(self.ties[..., 0]).tolist()]


def _gather(array: NDArray[Any], rows: Choices) -> NDArray[Any]:
    """`array[..., rows[node], node]`. No index is out of range, and wrapping is faster than checking."""
    cells = rows.astype(np.intp)
    cells *= len(rows)
    cells += np.arange(len(rows))
    return array.reshape(*array.shape[:-2], -1).take(cells, axis=-1, mode="wrap")
