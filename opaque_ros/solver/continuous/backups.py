"""One step of Eq. 4-5 at many points that share a belief.

Eq. 4 is a sum with one term for each *branch*: some types that take the same action, and so lead
the human to the same belief. Each branch has an array of terms, by [its action, human action,
point], already weighted by its probability. The backups differ in how branches may be combined.
"""

import functools
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from opaque_ros.games.continuous.grid import Numbers
from opaque_ros.solver.core.arrays import Floats

Terms: TypeAlias = Sequence[Numbers]


class Branch(NamedTuple):
    """Some types that act alike.

    Attributes:
        shares: the human's belief in each of the game's types, or 0 if it is not one of `types`.
        actions: those that all of them have, as ascending indices of the game's `robot_actions`.
        next_beliefs: the index of the belief after each action.
        bonus: what a transparent baseline adds to each action's term.
    """

    types: frozenset[int]
    shares: Floats
    actions: tuple[int, ...]
    next_beliefs: tuple[int, ...]
    bonus: Floats

    @property
    def probability(self) -> float:
        return float(self.shares.sum())


class BranchBackup(ABC):
    """The ways in which the types can act at one belief, with the robot `actions` that they use."""

    def __init__(self, branches: Sequence[Branch]) -> None:
        self.branches = branches
        self.actions = sorted({action for branch in branches for action in branch.actions})

    @abstractmethod
    def by_human(self, terms: Terms) -> Numbers:
        """Eq. 4's sum with the best robot actions, by [human action, point]."""

    @abstractmethod
    def by_move(self, terms: Terms) -> list[Numbers]:
        """The same if one branch must take one action, indexed like `terms`."""

    def value(self, terms: Terms) -> Numbers:
        """Eq. 4 at each point."""
        return np.asarray(self.by_human(terms).max(axis=0))

    def first_best(
        self, terms: Terms, type_actions: Sequence[Sequence[int]], tolerance: float
    ) -> tuple[int, list[int]]:
        """Eq. 5 at one point: the human's action and each type's. Ties go in listed order."""
        by_human = self.by_human(terms)[:, 0]
        good_enough = by_human.max() - tolerance
        human = int((by_human >= good_enough).argmax())
        terms = [term[:, [human]] for term in terms]

        robot = []
        for type_index, actions in enumerate(type_actions):
            # The type's actions are tried side by side, as if they were points.
            trials = []
            for branch, term in zip(self.branches, terms, strict=True):
                is_allowed = np.equal.outer(branch.actions, actions)
                is_allowed |= type_index not in branch.types
                trials.append(np.where(is_allowed[:, None], term, -np.inf))
            first = int((self.by_human(trials)[0] >= good_enough).argmax())
            terms = [trial[..., [first]] for trial in trials]
            robot.append(actions[first])
        return human, robot


class Independent(BranchBackup):
    """Each branch takes its own best action, as when the human sees only the action."""

    def by_human(self, terms: Terms) -> Numbers:
        return np.asarray(functools.reduce(np.add, (term.max(axis=0) for term in terms)))

    def by_move(self, terms: Terms) -> list[Numbers]:
        total = self.by_human(terms)
        return [term + (total - term.max(axis=0)) for term in terms]


class Paired(BranchBackup):
    """The distance bonus couples the first two branches. A third has both types acting alike.

    Args:
        bonus: by [first branch's action, second's]. It is minus infinity for a forbidden pair.
    """

    def __init__(self, branches: Sequence[Branch], bonus: Floats) -> None:
        super().__init__(branches)
        self._bonus = bonus[..., None, None]

    def by_human(self, terms: Terms) -> Numbers:
        first, second, *together = terms
        apart = first + self._best_reply(second, self._bonus)
        return np.asarray(np.concatenate([apart, *together]).max(axis=0))

    def by_move(self, terms: Terms) -> list[Numbers]:
        first, second, *together = terms
        return [
            first + self._best_reply(second, self._bonus),
            second + self._best_reply(first, self._bonus.swapaxes(0, 1)),
            *together,
        ]

    @staticmethod
    def _best_reply(term: Numbers, bonus: Floats) -> Numbers:
        return np.array([(term + row).max(axis=0) for row in bonus.astype(term.dtype)])


class Partitioned(BranchBackup):
    """The human knows the policy, so the types divide into branches that take different actions.

    This is the dynamic programme of `core.partitions`, for one set of types and only the branches
    that are allowed. That is several times faster over a whole grid.
    """

    def __init__(self, branches: Sequence[Branch], types: frozenset[int]) -> None:
        super().__init__(branches)
        self._types = types
        self._rows_by_action: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for index, branch in enumerate(branches):
            for row, action in enumerate(branch.actions):
                self._rows_by_action[action].append((index, row))

    @property
    def is_possible(self) -> bool:
        """Whether the branches can cover all the types."""
        terms = [np.zeros(len(branch.actions)) for branch in self.branches]
        return self._types in self._best_by_set(terms, len(self._types))

    def by_human(self, terms: Terms) -> Numbers:
        return self._best_by_set(terms, len(self._types))[self._types]

    def by_move(self, terms: Terms) -> list[Numbers]:
        # These have one more axis, for the action that the other types must leave alone.
        actions = np.arange(max(self._rows_by_action) + 1)
        without_action = [
            np.where(
                np.equal.outer(branch.actions, actions)[..., None, None], -np.inf, term[:, None]
            )
            if branch.types != self._types
            else term
            for branch, term in zip(self.branches, terms, strict=True)
        ]
        best = self._best_by_set(without_action, len(self._types) - 1)
        totals = []
        for branch, term in zip(self.branches, terms, strict=True):
            if others := self._types - branch.types:
                term = term + (best[others][list(branch.actions)] if others in best else -np.inf)
            totals.append(term)
        return totals

    def _best_by_set(self, terms: Terms, most_types: int) -> dict[frozenset[int], Numbers]:
        """The best sum for each set of up to `most_types`, giving out one action after another."""
        best: dict[frozenset[int], Numbers] = {}
        for rows in self._rows_by_action.values():
            before = list(best.items())
            for index, row in rows:
                taking, term = self.branches[index].types, terms[index][row]
                totals = [(taking, term)] if len(taking) <= most_types else []
                totals += [
                    (taking | served, term + value)
                    for served, value in before
                    if taking.isdisjoint(served) and len(taking) + len(served) <= most_types
                ]
                for types, total in totals:
                    best[types] = np.maximum(best[types], total) if types in best else total
        return best
