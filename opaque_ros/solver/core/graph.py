"""Eq. 3 as a graph: the augmented states (state, belief) that play can reach."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from opaque_ros.games.beliefs import Belief
from opaque_ros.games.game import Game
from opaque_ros.games.observer import Observer
from opaque_ros.games.states import State
from opaque_ros.solver import limits
from opaque_ros.solver.core.arrays import Floats, Indices, Mask, are_dense, sorted_unique


class StateSpace(ABC):
    """The augmented states that a method solves over.

    Attributes:
        beliefs: those that play can reach, starting with a prior.
        type_actions: each type's actions in tie-breaking order, as indices of `robot_actions`.
    """

    def __init__(self, game: Game, observer: Observer) -> None:
        self.game = game
        self.observer = observer
        self.learner = observer.learner
        self.type_actions = game.type_actions
        self.beliefs: list[Belief] = []

    @cached_property
    @abstractmethod
    def situation_count(self) -> int:
        """How many pairs of a step and an augmented state need a decision."""

    @cached_property
    @abstractmethod
    def reward_range(self) -> tuple[float, float]:
        """The least and the greatest of 0 and all rewards, including the final ones."""


class StateGraph(StateSpace):
    """Augmented states as numbered nodes, in the order in which play first reaches them.

    The dynamics do not change with time, so one graph serves every step. The nodes that matter at
    a step are always the first `node_count(steps_left)`.

    Attributes:
        starts: the node of each starting state with each prior, the prior changing fastest.
        state_index: each node's index in `tabulated.states`.
        belief_index: each node's index in `beliefs`.
        belief: the human's probabilities, by [type, node].
        successor: the node that each move leads to. Subclasses say how it is indexed.
    """

    def __init__(
        self,
        game: Game,
        observer: Observer,
        starts: Sequence[State],
        priors: Sequence[Sequence[float]],
    ) -> None:
        super().__init__(game, observer)
        self.tabulated = observer.tabulated
        self._belief_indices: dict[Belief, int] = {}

        start_beliefs = np.array([self._index_of(observer.initial_belief(p)) for p in priors])
        start_states = np.array([self.tabulated.index[state] for state in starts])
        start_keys = self._keys(start_beliefs, start_states[:, None]).ravel()
        self._explore(sorted_unique(start_keys))
        self.starts = self._nodes(start_keys)
        probabilities = np.array([belief.probabilities for belief in self.beliefs])
        self.belief: Floats = probabilities.T.take(self.belief_index, axis=1)

    def node_count(self, steps_left: int) -> int:
        """How many nodes play can have reached with this many moves to go."""
        moves_made = self.game.steps - steps_left
        return self._node_counts[min(moves_made, len(self._node_counts) - 1)]

    @cached_property
    def situation_count(self) -> int:
        return sum(map(self.node_count, range(1, self.game.steps + 1)))

    @cached_property
    def final_reward(self) -> Floats:
        """The reward for ending the game at each node."""
        return np.asarray(self.tabulated.final_reward[self.state_index])

    @cached_property
    def reward_range(self) -> tuple[float, float]:
        rewards = self._move_rewards, self.tabulated.final_reward
        low = min(array.min(initial=0) for array in rewards)
        high = max(array.max(initial=0) for array in rewards)
        return float(low), float(high)

    def locate(self, state_indices: Sequence[int], beliefs: Sequence[Belief]) -> Indices:
        """The nodes that have these states and beliefs."""
        belief_indices = np.array([self._belief_indices[belief] for belief in beliefs])
        return self._nodes(self._keys(belief_indices, np.asarray(state_indices)))

    @property
    @abstractmethod
    def _move_rewards(self) -> Floats:
        """The reward of every move of the game, in any shape."""

    @abstractmethod
    def _expand(
        self, beliefs: Indices, states: Indices, node_count: int
    ) -> tuple[Indices, Indices]:
        """The belief and the state after each move from some nodes, of `node_count` so far."""

    def _explore(self, frontier: Indices) -> None:
        """Breadth-first search. Until it ends, a node is known by its key."""
        known = frontier
        layers = [frontier]
        moves: list[Indices] = []
        while len(frontier) and len(moves) < self.game.steps:
            moves.append(self._keys(*self._expand(*self._split_keys(frontier), len(known))))
            reached = sorted_unique(moves[-1])
            is_new: Mask = known.take(known.searchsorted(reached), mode="clip") != reached
            frontier = reached[is_new]
            known = np.insert(known, known.searchsorted(frontier), frontier)
            layers.append(frontier)

        keys = np.concatenate(layers)
        self._sorted_keys = known
        self._nodes_in_key_order = keys.argsort()
        self._node_counts: list[int] = np.cumsum([len(layer) for layer in layers]).tolist()
        self.belief_index, self.state_index = self._split_keys(keys)
        for step, next_keys in enumerate(moves):
            moves[step] = self._nodes(next_keys)  # In place, as these are the largest arrays.
        self.successor: Indices = np.concatenate(moves, axis=-1)

    def _keys(self, beliefs: Indices, states: Indices) -> Indices:
        """One integer for each pair of a belief's and a state's index."""
        return states + beliefs * len(self.tabulated.states)

    def _split_keys(self, keys: Indices) -> tuple[Indices, Indices]:
        return np.divmod(keys, len(self.tabulated.states))

    def _nodes(self, keys: Indices) -> Indices:
        largest = self._sorted_keys[-1]
        if not are_dense(keys, largest):
            return self._nodes_in_key_order[self._sorted_keys.searchsorted(keys)]
        node_by_key = np.empty(largest + 1, np.intp)
        node_by_key[self._sorted_keys] = self._nodes_in_key_order
        return node_by_key.take(keys)

    def _index_of(self, belief: Belief) -> int:
        index = self._belief_indices.setdefault(belief, len(self.beliefs))
        if index == len(self.beliefs):
            self.beliefs.append(belief)
            limits.BELIEFS.check(len(self.beliefs))
        return index
