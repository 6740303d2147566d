"""Eq. 3 for any game: a move may be illegal, may turn out in several ways, and may end the game."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from opaque_ros.games import Game, Learner, Observation, State
from opaque_ros.games.beliefs import BuiltInLearner
from opaque_ros.games.observer import Observer
from opaque_ros.games.tabulated import Turn, Turns, explore_turns
from opaque_ros.solver import limits
from opaque_ros.solver.core.arrays import Floats, Indices, Mask, sorted_unique
from opaque_ros.solver.core.graph import StateGraph, extremes


class Branches:
    """Every outcome of every move of a game as flat arrays, by state and within it by cell.

    A cell is a robot action, the set of types to which the policy gave it, and a human action. The
    set is a bit mask. To a human who does not know the policy it makes no difference, so there is
    only set 0.

    Attributes:
        shape: that of one state's cells: [robot action, set, human action].
        first: where each state's branches begin, and where the last one's end.
        sight: a place in `sights`.
        chance: each type's, by [type, branch]. It is 0 for a type that is not in the set.
    """

    def __init__(self, game: Game, turns: Turns, observer: Observer) -> None:
        self._game, self._turns, self._observer = game, turns, observer
        self._bits = [1 << place for place in range(len(game.types))]
        if observer.learner.knows_policy:
            limits.BAYESIAN_TYPES.check(len(game.types))
        sets = 1 << len(game.types) if observer.learner.knows_policy else 1
        self.shape = len(game.robot_actions), sets, len(game.human_actions)
        self._sights: dict[Observation, int] = {}
        counts = map(self._count, filter(None, map(turns.at, range(len(turns.states)))))
        for count in itertools.accumulate(counts):
            limits.LISTED_BRANCHES.check(count)
        rows: list[tuple[float, ...]] = []
        first = [0]
        for place, state in enumerate(turns.states):
            if turn := turns.at(place):
                rows += self._rows(state, turn)
            first.append(len(rows))
        table = np.array(rows, np.float64).reshape(len(rows), 4 + len(game.types)).T
        self.first = np.array(first)
        self.cell, self.arrival, self.sight = table[:3].astype(np.intp)
        self.reward: Floats = table[3].copy()
        self.chance: Floats = table[4:].copy()
        self.sights = list(self._sights)

    def _count(self, turn: Turn) -> int:
        return sum(
            len(branches) << len(self._able(turn, robot))
            for (_, robot), branches in turn.branches.items()
        )

    def _able(self, turn: Turn, robot: str) -> list[int]:
        """The bits from which this action's sets are made."""
        if not self._observer.learner.knows_policy:
            return []
        return [bit for bit, own in zip(self._bits, turn.robot, strict=True) if robot in own]

    def _rows(self, state: State, turn: Turn) -> Iterator[tuple[float, ...]]:
        game, observer, (_, sets, humans) = self._game, self._observer, self.shape
        seen = observer.actions_seen(state, turn.robot)
        for row, robot in enumerate(game.robot_actions):
            for members in sorted(
                map(sum, itertools.product(*((0, bit) for bit in self._able(turn, robot))))
            ):
                assigned = tuple(bool(members & bit) or sets == 1 for bit in self._bits)
                for column, human in enumerate(game.human_actions):
                    for branch in turn.branches.get((human, robot), ()):
                        sight = observer.move_seen(
                            seen[robot], assigned, branch, self._turns.states[branch.arrival]
                        )
                        number = self._sights.setdefault(sight, len(self._sights))
                        chances = (
                            chance * member
                            for chance, member in zip(branch.chances, assigned, strict=True)
                        )
                        yield (
                            (row * sets + members) * humans + column,
                            branch.arrival,
                            number,
                            branch.reward,
                            *chances,
                        )


class ChanceGraph(StateGraph):
    """Any game's nodes. An edge is one branch from one node, and `successor` is indexed by edge.

    Attributes:
        first_edge: where each node's edges begin, and where the last one's end.
        origin, branch: each edge's node, and its place in `branches`.
        slot: node × a node's cells + the edge's cell. It never falls from one edge to the next.
    """

    def __init__(
        self,
        game: Game,
        starts: Sequence[State],
        priors: Sequence[Sequence[float]],
        learner: Learner | None = None,
    ) -> None:
        observer = Observer(game, learner or game.human.learner)
        turns = (
            game.turns
            if game.is_plain or list(starts) == [game.start]
            else explore_turns(game, starts)
        )
        self.branches = Branches(game, turns, observer)
        self.cells = int(np.prod(self.branches.shape))
        self._updates: dict[int, int] = {}
        self._edges = 0
        super().__init__(game, observer, turns, starts, priors)
        self.origin, self.branch = self._branches_from(self.state[: self.size(1)])
        self.first_edge = self.origin.searchsorted(np.arange(self.size(1) + 1))
        self.slot: Indices = self.origin * self.cells + self.branches.cell[self.branch]
        self.reward: Floats = self.branches.reward[self.branch]

    @cached_property
    def is_over(self) -> Mask:
        """For each node that play can reach with a move left, whether the game has ended there."""
        return np.asarray(np.diff(self.first_edge) == 0)

    @cached_property
    def chance(self) -> Floats:
        """By [type, edge].

        A game's own chances may miss 1 by a rounding, which here could decide a tie.
        """
        branches = self.branches
        states = np.arange(len(self.states)).repeat(np.diff(branches.first))
        slots = states * self.cells + branches.cell
        moves = sorted_unique(slots).searchsorted(slots)
        totals = np.array([np.bincount(moves, own)[moves] for own in branches.chance])
        return np.asarray((branches.chance / np.where(totals, totals, 1)).take(self.branch, axis=1))

    @cached_property
    def scores(self) -> list[float]:
        """For each belief, how capable it takes the robot to be, from 0 to 1."""
        ranking = self.game.ranking
        ranks = [ranking.index(place) / len(ranking) for place in range(len(ranking))]
        return [
            float(score) for score in np.array([belief.chances for belief in self.beliefs]) @ ranks
        ]

    @cached_property
    def reward_range(self) -> tuple[float, float]:
        return extremes(self.branches.reward, self.final_reward)

    def edges(self, nodes: Indices, cells: Indices) -> tuple[Indices, Indices]:
        """The edges of one cell at each node, and before them the place in `nodes` that each comes
        from.
        """
        slots = nodes * self.cells + cells
        return _runs(self.slot.searchsorted(slots), self.slot.searchsorted(slots, side="right"))

    def _branches_from(self, states: Indices) -> tuple[Indices, Indices]:
        return _runs(self.branches.first[states], self.branches.first[states + 1])

    def _expand(self, beliefs: Indices, states: Indices, known: int) -> tuple[Indices, Indices]:
        """Each distinct update is worked out once."""
        branches, sights = self.branches, len(self.branches.sights)
        self._edges += int((branches.first[states + 1] - branches.first[states]).sum())
        limits.EDGES.check(self._edges * len(self.actions))
        limits.MOVES.check(
            known * self.cells * (1 if self.observer.learner.knows_policy else len(self.actions))
        )
        origin, branch = self._branches_from(states)
        keys = beliefs[origin] * sights + branches.sight[branch]
        cases = sorted_unique(keys)
        new = [case for case in cases.tolist() if case not in self._updates]
        limit = (
            limits.UPDATES
            if isinstance(self.observer.learner, BuiltInLearner)
            else limits.OWN_UPDATES
        )
        limit.check(len(self._updates) + len(new))
        for case in new:
            belief, sight = divmod(case, sights)
            self._updates[case] = self._number(
                self.observer.after(self.beliefs[belief], branches.sights[sight])
            )
        learnt = np.array([self._updates[case] for case in cases.tolist()], np.intp)
        return learnt[cases.searchsorted(keys)], branches.arrival[branch]


def _runs(begins: Indices, ends: Indices) -> tuple[Indices, Indices]:
    """Every index from each begin up to its end, and before them the run that each is in."""
    lengths = ends - begins
    run = np.arange(len(lengths)).repeat(lengths)
    return run, np.arange(len(run)) + (ends - lengths.cumsum())[run]
