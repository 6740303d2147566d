"""Eq. 3: the augmented states (state, belief) that play can reach, and the moves between them."""

from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from opaque_ros.games import Game, State
from opaque_ros.solver import _limits
from opaque_ros.solver._beliefs import Mind, Observer

Indices: TypeAlias = NDArray[np.intp]
Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]


class Graph:
    """Augmented states as numbered nodes, in the order in which play first reaches them.

    The starts come first: every state with every prior. Since the dynamics do not change with time, one graph
    serves every step, and the nodes that matter with `left` moves to go are always the first `size(left)`.

    Attributes:
        state, mind: each node's place in the game's states and in `minds`.
        successor: the next node, indexed [robot action, human action, node].
        belief: indexed [type, node].
        actions: each type's robot actions, in its own tie-breaking order.
    """

    def __init__(self, game: Game, states: Sequence[State], priors: Sequence[Sequence[float]]) -> None:
        self.game = game
        self.actions = [[game.robot_actions.index(action) for action in t.actions] for t in game.robot_types]
        self._observer = Observer(game)
        self._numbers: dict[Mind, int] = {}
        self.minds: list[Mind] = []
        self._updates: dict[int, list[int]] = {}
        self._stride = len(game.rules.states)
        minds = np.array([self._number(self._observer.mind(prior)) for prior in priors])
        places = np.array([game.rules.index[state] for state in states])
        start_keys = (places[:, None] + minds * self._stride).ravel()
        self._explore(distinct(start_keys))
        self.starts = self._nodes(start_keys)
        self.belief: Floats = np.array([mind.belief for mind in self.minds]).T.take(self.mind, axis=1)

    def size(self, left: int) -> int:
        """How many nodes play can have reached with `left` moves to go."""
        return self._sizes[min(self.game.steps - left, len(self._sizes) - 1)]

    @cached_property
    def situations(self) -> int:
        """How many pairs of a step and a node need a decision."""
        return sum(self.size(left) for left in range(1, self.game.steps + 1))

    @cached_property
    def reward(self) -> Floats | None:
        """Each move's reward, indexed like `successor`, or None in a game that pays only at the end."""
        rewards = self.game.rules.reward
        return rewards.take(self.state[: self.size(1)], axis=2) if rewards.any() else None

    def locate(self, states: Sequence[int], minds: Sequence[Mind]) -> Indices:
        """The nodes with these states (as places) and minds."""
        return self._nodes(np.array([self._numbers[mind] for mind in minds]) * self._stride + states)

    def _explore(self, frontier: Indices) -> None:
        """Breadth-first search over keys, mind × stride + state."""
        arrival = self.game.rules.arrival
        layers, known = [frontier], frontier
        moves: list[Indices] = []
        while len(frontier) and len(moves) < self.game.steps:
            _limits.MOVES.check(len(known) * arrival[..., 0].size)
            mind, state = np.divmod(frontier, self._stride)
            moves.append(arrival.take(state, axis=2) + self._learn(mind, state)[:, None] * self._stride)
            reached = distinct(moves[-1])
            frontier = reached[known.take(known.searchsorted(reached), mode="clip") != reached]
            known = np.insert(known, known.searchsorted(frontier), frontier)
            layers.append(frontier)
        keys = np.concatenate(layers)
        self._sorted_keys, self._order = known, keys.argsort()
        self._sizes: list[int] = np.cumsum([len(layer) for layer in layers]).tolist()
        self.mind, self.state = np.divmod(keys, self._stride)
        for place, layer in enumerate(moves):
            moves[place] = self._nodes(layer)
        self.successor: Indices = np.concatenate(moves, axis=2)

    def _nodes(self, keys: Indices) -> Indices:
        return self._order[self._sorted_keys.searchsorted(keys)]

    def _learn(self, minds: Indices, states: Indices) -> Indices:
        """The next mind, indexed [robot action, node]. Each distinct update is worked out once."""
        keys = minds * self._stride + self._observer.contexts[states]
        cases = distinct(keys)
        for case in cases.tolist():
            if case not in self._updates:
                mind, context = divmod(case, self._stride)
                self._updates[case] = list(map(self._number, self._observer.after(self.minds[mind], context)))
        return np.array([self._updates[case] for case in cases.tolist()]).T.take(cases.searchsorted(keys), axis=1)

    def _number(self, mind: Mind) -> int:
        number = self._numbers.setdefault(mind, len(self.minds))
        if number == len(self.minds):
            self.minds.append(mind)
            _limits.BELIEFS.check(len(self.minds))
        return number


def distinct(keys: Indices) -> Indices:
    """As `np.unique`, whose first call imports numpy.ma, which takes longer than solving most games."""
    ordered = np.sort(keys, axis=None)
    return ordered.compress(np.concatenate(([True], ordered[1:] != ordered[:-1])))
