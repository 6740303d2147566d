"""The beliefs of a continuous game, and what Eq. 4 maximises at each of them."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from opaque_ros.games.beliefs import Belief, lowest_terms
from opaque_ros.games.continuous.game import ContinuousGame
from opaque_ros.games.game import Bonus
from opaque_ros.games.observer import Observer
from opaque_ros.solver import limits
from opaque_ros.solver.continuous.backups import (
    Branch,
    BranchBackup,
    Independent,
    Paired,
    Partitioned,
    Terms,
)
from opaque_ros.solver.core.policy import Baseline
from opaque_ros.solver.situations import Decision
from opaque_ros.solver.timing import Timing


class Constraint(NamedTuple):
    """A timing, counted from the end: the types hide, or show, until `free_steps` are left."""

    hides: bool
    free_steps: int

    @classmethod
    def of(cls, timing: Timing, steps: int) -> "Constraint":
        return cls(timing.hides, steps - timing.moves)


class BeliefGraph:
    """Every belief that play can reach, numbered from the prior. None depends on the state.

    Raises:
        TooLarge: if there are too many.
    """

    def __init__(self, game: ContinuousGame) -> None:
        self.game = game
        self.observer = Observer(game, game.human.learner)
        self.is_bayesian = self.observer.learner.knows_policy
        self.beliefs: list[Belief] = []
        self.index: dict[Belief, int] = {}
        self._add(self.observer.initial_belief(robot.prior for robot in game.robot_types))
        self._counts = [1]
        self._next_by_action: list[list[int]] = []
        if self.is_bayesian:
            limits.CONTINUOUS_TYPES.check(len(self.believed(0)))
            self._index_of_set = {types: self._add(self._given(types)) for types in self.subsets(0)}
            self._counts.append(len(self.beliefs))
        else:
            self._explore()

    def count(self, steps_left: int) -> int:
        """How many beliefs play can have reached with this many moves to go. They come first."""
        return self._counts[min(self.game.steps - steps_left, len(self._counts) - 1)]

    def believed(self, belief: int) -> frozenset[int]:
        """The types that are not ruled out."""
        return frozenset(index for index, odds in enumerate(self.beliefs[belief].odds) if odds)

    def subsets(self, belief: int) -> Iterator[frozenset[int]]:
        """Each set of types that are not ruled out, the smallest first."""
        believed = sorted(self.believed(belief))
        for size in range(1, len(believed) + 1):
            yield from map(frozenset, itertools.combinations(believed, size))

    def after(self, belief: int, action: int, takers: frozenset[int]) -> int:
        """Eq. 2 for an action that the policy gives to the types in `takers`."""
        if self.is_bayesian:
            return self._index_of_set.get(self.believed(belief) & takers, belief)
        return self._next_by_action[belief][action]

    def _given(self, types: frozenset[int]) -> Belief:
        odds = enumerate(self.beliefs[0].odds)
        return Belief(lowest_terms([weight if index in types else 0 for index, weight in odds]))

    def _explore(self) -> None:
        # Actions that look alike share an update.
        observations = [
            seen._replace(action="") for seen in self.observer.observe_actions(0).values()
        ]
        for _ in range(self.game.steps):
            for belief in self.beliefs[len(self._next_by_action) :]:
                updates = {
                    seen: self._add(self.observer.update(belief, seen))
                    for seen in dict.fromkeys(observations)
                }
                self._next_by_action.append([updates[seen] for seen in observations])
            self._counts.append(len(self.beliefs))

    def _add(self, belief: Belief) -> int:
        if belief not in self.index:
            self.index[belief] = len(self.beliefs)
            self.beliefs.append(belief)
            limits.CONTINUOUS_BELIEFS.check(len(self.beliefs))
        return self.index[belief]


class Bellman:
    """Eq. 4, with the bonus of a transparent `baseline` and under a `constraint`, if given.

    At a belief from which the constraint cannot be met, it is dropped.
    """

    def __init__(
        self,
        beliefs: BeliefGraph,
        baseline: Baseline | None = None,
        constraint: Constraint | None = None,
    ) -> None:
        self.beliefs = beliefs
        self.game = beliefs.game
        self.constraint = constraint
        self._bonus = baseline.bonus if baseline else None
        self._weight = baseline.weight if baseline else 0.0
        self._backup = functools.cache(self._build_backup)

    @property
    def has_bonus(self) -> bool:
        return self._bonus is not None

    def belief_count(self, steps_left: int) -> int:
        """How many beliefs need a value. While the types hide, only the prior does."""
        is_hiding = self.constraint and self.constraint.hides and self._moves_left(steps_left)
        return 1 if is_hiding else self.beliefs.count(steps_left)

    def is_possible(self, steps: int) -> bool:
        """Whether a game of this length can meet the constraint."""
        return self._can_meet(0, self._moves_left(steps))

    def backup(self, steps_left: int, belief: int) -> BranchBackup:
        backup = self._backup(belief, self._moves_left(steps_left)) or self._backup(belief, 0)
        assert backup
        return backup

    def decide(self, steps_left: int, belief: int, terms: Terms, tolerance: float) -> Decision:
        """Eq. 5 at one point, given its terms."""
        game, type_actions = self.game, self.game.type_actions
        human, robot = self.backup(steps_left, belief).first_best(terms, type_actions, tolerance)
        believed = self.beliefs.believed(belief)
        if self._bonus is Bonus.DISTANCE and self.beliefs.is_bayesian and len(believed) == 1:
            (known,) = believed
            robot[1 - known] = self._farthest(known, robot[known])[1]
        return Decision(game.human_actions[human], tuple(game.robot_actions[one] for one in robot))

    def bonus(self, type_index: int, assigned: Sequence[int], next_belief: int) -> float:
        """What the baseline adds to a type's move, when each type is `assigned` an action."""
        if self._bonus is Bonus.DISTANCE:
            return self._weight * self.game.distances[assigned[0]][assigned[1]]
        return self._own_bonus(type_index, assigned[type_index], next_belief)

    def _moves_left(self, steps_left: int) -> int:
        """Under the constraint. More than one for each type is as good as any number."""
        moves = steps_left - self.constraint.free_steps if self.constraint else 0
        return min(max(moves, 0), len(self.game.types))

    def _can_meet(self, belief: int, moves_left: int) -> bool:
        if moves_left:
            return self._backup(belief, moves_left) is not None
        must_be_certain = self.constraint and not self.constraint.hides
        return not must_be_certain or len(self.beliefs.believed(belief)) == 1

    def _build_backup(self, belief: int, moves_left: int) -> BranchBackup | None:
        """None if the constraint cannot be met."""
        beliefs = self.beliefs
        believed = beliefs.believed(belief)
        if not beliefs.is_bayesian:
            sets = [frozenset([index]) for index in range(len(self.game.types))]
        elif not moves_left:
            sets = list(beliefs.subsets(belief))
        elif self.constraint and self.constraint.hides:
            sets = [believed]
        else:
            sets = [
                types
                for types in beliefs.subsets(belief)
                if self._can_meet(beliefs.after(belief, 0, types), moves_left - 1)
            ]
        branches = [branch for types in sets if (branch := self._branch(belief, types)).actions]

        partitioned = Partitioned(branches, believed)
        if moves_left and not partitioned.is_possible:
            return None
        if len(branches) == 1:
            return Independent(branches)
        if self._bonus is Bonus.DISTANCE:
            first, second = branches[0].actions, branches[1].actions
            bonus = self._weight * np.array(self.game.distances)[np.ix_(first, second)]
            if beliefs.is_bayesian:
                bonus[np.equal.outer(first, second)] = -np.inf
            return Paired(branches, bonus)
        return partitioned if beliefs.is_bayesian else Independent(branches)

    def _branch(self, belief: int, types: frozenset[int]) -> Branch:
        beliefs = self.beliefs
        probabilities = enumerate(beliefs.beliefs[belief].probabilities)
        shares = np.array([share if index in types else 0.0 for index, share in probabilities])
        actions = self.game.shared_actions(types)
        next_beliefs = [beliefs.after(belief, action, types) for action in actions]

        def bonus(action: int, next_belief: int) -> float:
            is_only_type = beliefs.is_bayesian and beliefs.believed(belief) == types != {0, 1}
            if self._bonus is Bonus.DISTANCE and is_only_type:
                return self._weight * self._farthest(min(types), action)[0]
            return sum(shares[one] * self._own_bonus(one, action, next_belief) for one in types)

        bonuses = np.array(list(map(bonus, actions, next_beliefs)))
        return Branch(types, shares, tuple(actions), tuple(next_beliefs), bonuses)

    def _own_bonus(self, type_index: int, action: int, next_belief: int) -> float:
        """The bonuses that do not depend on another type's action."""
        if self._bonus is Bonus.LEGIBILITY:
            return self._weight * self.beliefs.beliefs[next_belief].probabilities[type_index]
        if self._bonus is Bonus.TELLING:
            return self._weight * self.game.most_telling[type_index][action]
        return 0.0

    def _farthest(self, type_index: int, action: int) -> tuple[float, int]:
        """The greatest distance from this type's action to one of the other's, and that one."""
        distances = np.array(self.game.distances)
        others = self.game.type_actions[1 - type_index]
        from_action = distances[others, action] if type_index else distances[action, others]
        return float(from_action.max()), others[from_action.argmax()]
