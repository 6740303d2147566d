"""One step of Eq. 4-5 for a human who learns from the action alone.

Arrays of worth are indexed [action, human action, node]; with nodes last, every operation runs along memory.
"""

from collections.abc import Sequence
from typing import Protocol, TypeAlias

import numpy as np

from opaque_ros.solver._graph import Floats, Mask
from opaque_ros.solver._ties import Choices, first, threshold

Box: TypeAlias = tuple[int, list[list[int]]]
"""A human action and some actions for each type, of which every combination is allowed."""


class Backup(Protocol):
    """The best joint actions at some nodes. A robot action is a place in its type's own list."""

    value: Floats

    def choice(self) -> tuple[Choices, list[Choices]]:
        """The first best joint action: the human's, then each type's."""

    def optimal(self, robot_type: int) -> Mask:
        """Whether [action, human action, node] is part of a best joint action."""

    def boxes(self) -> list[Box]:
        """Every best joint action at the first node."""


class TypeByType:
    """Once the human's action is fixed, no type's action affects another's term, so each is maximised alone."""

    def __init__(self, worth: Sequence[Floats], belief: Floats, noise: float) -> None:
        self._worth, self._belief, self._noise = worth, belief, noise
        self._best = [own.max(axis=0) for own in worth]
        total = self._best[0] * belief[0]
        for best, chance in zip(self._best[1:], belief[1:], strict=True):
            total += best * chance
        self.value: Floats = total.max(axis=0)
        self._human: Mask = total >= threshold(self.value, noise)

    def choice(self) -> tuple[Choices, list[Choices]]:
        human = first(self._human)
        chosen = human * np.intp(len(human)) + np.arange(len(human))
        robot = []
        for worth, best, chance in zip(self._worth, self._best, self._belief, strict=True):
            ties = worth.reshape(len(worth), -1).take(chosen, axis=1) >= threshold(best.take(chosen), self._noise)
            robot.append(first(ties) * (chance > 0))
        return human, robot

    def optimal(self, robot_type: int) -> Mask:
        ties = self._worth[robot_type] >= threshold(self._best[robot_type], self._noise)
        optimal: Mask = (ties | (self._belief[robot_type] == 0)) & self._human
        return optimal

    def boxes(self) -> list[Box]:
        optimal = [self.optimal(robot_type)[..., 0] for robot_type in range(len(self._worth))]
        humans = np.flatnonzero(self._human[:, 0]).tolist()
        return [(human, [np.flatnonzero(own[:, human]).tolist() for own in optimal]) for human in humans]


class Pairs:
    """The distance bonus ties two types' actions together, so every pair is tried.

    `total` is indexed [first type's action, second type's action, human action, node].
    """

    def __init__(self, total: Floats, noise: float | Floats) -> None:
        self.value: Floats = total.max(axis=(0, 1, 2))
        self.ties: Mask = total >= threshold(self.value, noise)

    def choice(self) -> tuple[Choices, list[Choices]]:
        nodes = np.arange(len(self.value))
        human = first(np.asarray(self.ties.any(axis=(0, 1))))
        pairs = self.ties[:, :, human, nodes]
        one = first(np.asarray(pairs.any(axis=1)))
        return human, [one, first(pairs[one, :, nodes].T)]

    def optimal(self, robot_type: int) -> Mask:
        return np.asarray(self.ties.any(axis=1 - robot_type))

    def boxes(self) -> list[Box]:
        return [(human, [[one], [other]]) for one, other, human in np.argwhere(self.ties[..., 0]).tolist()]
