"""Eq. 3: the augmented states (state, belief) that play can reach, and the moves between them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from opaque_ros.games import Game, Rules, State
from opaque_ros.games.beliefs import Belief
from opaque_ros.games.observer import Observer
from opaque_ros.games.tabulated import Turns
from opaque_ros.solver import limits
from opaque_ros.solver.core.arrays import _DENSE, Floats, Indices, sorted_unique


class StateGraph(ABC):
    """Augmented states as numbered nodes, in the order in which play first reaches them.

    The starts come first: every state with every prior. Since the dynamics do not change with time,
    one graph serves every step, and the nodes that matter with `left` moves to go are always the
    first `size(left)`.

    Attributes:
        state, belief_number: each node's place in `states` and in `beliefs`.
        belief: indexed [type, node].
        successor: the node that each move leads to. The moves of one node lie together on the last
        axis.
        actions: each type's robot actions, in its own tie-breaking order.
    """

    def __init__(
        self,
        game: Game,
        observer: Observer,
        of: Rules | Turns,
        starts: Sequence[State],
        priors: Sequence[Sequence[float]],
    ) -> None:
        self.game, self.observer = game, observer
        self.states, self.final_reward = of.states, of.final_reward
        self.places: Mapping[State, int] = of.index
        self.actions = [
            [game.robot_actions.index(action) for action in t.actions] for t in game.robot_types
        ]
        self.beliefs: list[Belief] = []
        self._numbers: dict[Belief, int] = {}
        self._stride = len(self.states)
        beliefs = np.array([self._number(observer.first_belief(prior)) for prior in priors])
        places = np.array([self.places[state] for state in starts])
        start_keys = (places[:, None] + beliefs * self._stride).ravel()
        self._explore(sorted_unique(start_keys))
        self.starts = self._nodes(start_keys)
        self.belief: Floats = np.array([each.chances for each in self.beliefs]).T.take(
            self.belief_number, axis=1
        )

    def size(self, left: int) -> int:
        """How many nodes play can have reached with `left` moves to go."""
        return self._sizes[min(self.game.steps - left, len(self._sizes) - 1)]

    @cached_property
    def situations(self) -> int:
        """How many pairs of a step and a node need a decision."""
        return sum(self.size(left) for left in range(1, self.game.steps + 1))

    @property
    @abstractmethod
    def reward_range(self) -> tuple[float, float]:
        """The least and the greatest of 0 and all rewards, the final ones included."""

    def locate(self, states: Sequence[int], beliefs: Sequence[Belief]) -> Indices:
        """The nodes with these states (as places) and beliefs."""
        return self._nodes(
            np.array([self._numbers[belief] for belief in beliefs]) * self._stride + states
        )

    @abstractmethod
    def _expand(self, beliefs: Indices, states: Indices, known: int) -> tuple[Indices, Indices]:
        """The belief and the state after each move from some nodes, when so many nodes are `known`
        in all.
        """

    def _explore(self, frontier: Indices) -> None:
        """Breadth-first search over keys, belief × stride + state."""
        layers, known = [frontier], frontier
        moves: list[Indices] = []
        while len(frontier) and len(moves) < self.game.steps:
            beliefs, states = self._expand(*np.divmod(frontier, self._stride), len(known))
            moves.append(states + beliefs * self._stride)
            reached = sorted_unique(moves[-1])
            frontier = reached[known.take(known.searchsorted(reached), mode="clip") != reached]
            known = np.insert(known, known.searchsorted(frontier), frontier)
            layers.append(frontier)
        keys = np.concatenate(layers)
        self._sorted_keys, self._order = known, keys.argsort()
        self._sizes: list[int] = np.cumsum([len(layer) for layer in layers]).tolist()
        self.belief_number, self.state = np.divmod(keys, self._stride)
        for place, layer in enumerate(moves):
            moves[place] = self._nodes(layer)
        self.successor: Indices = np.concatenate(moves, axis=-1)

    def _nodes(self, keys: Indices) -> Indices:
        if self._sorted_keys[-1] >= _DENSE * keys.size:
            return self._order[self._sorted_keys.searchsorted(keys)]
        by_key = np.empty(self._sorted_keys[-1] + 1, np.intp)
        by_key[self._sorted_keys] = self._order
        return by_key.take(keys)

    def _number(self, belief: Belief) -> int:
        number = self._numbers.setdefault(belief, len(self.beliefs))
        if number == len(self.beliefs):
            self.beliefs.append(belief)
            limits.BELIEFS.check(len(self.beliefs))
        return number


def extremes(*arrays: Floats) -> tuple[float, float]:
    return min(float(each.min(initial=0)) for each in arrays), max(
        float(each.max(initial=0)) for each in arrays
    )
