"""Eq. 3: the augmented states (state, belief) that play can reach, and the moves between them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from opaque_ros.games import Game, Learner, Observation, Rules, State
from opaque_ros.games._learners import Belief, BuiltInLearner
from opaque_ros.games._turns import Turns
from opaque_ros.solver import _limits
from opaque_ros.solver._observer import Observer

Indices: TypeAlias = NDArray[np.intp]
Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]

_DENSE = 2
"""Keys that span no more than this many times their number are quicker to tabulate than to sort and
search.
"""


class Nodes(ABC):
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
        self._explore(distinct(start_keys))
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
            reached = distinct(moves[-1])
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
            _limits.BELIEFS.check(len(self.beliefs))
        return number


class Graph(Nodes):
    """A plain game's nodes, where `successor` is indexed [robot action, human action, node].

    The Bayesian human learns only by comparing the action with the policy, so here that belief
    stays as it is.
    """

    def __init__(
        self,
        game: Game,
        starts: Sequence[State],
        priors: Sequence[Sequence[float]],
        learner: Learner | None = None,
    ) -> None:
        observer, rules = Observer(game, learner or game.human.learner), game.rules
        own = [robot_type.actions for robot_type in game.robot_types]
        sights: dict[tuple[Observation, ...], int] = {}
        self._contexts = np.zeros(len(rules.states), np.intp)
        """A number for each state. The human learns alike in states that share one."""
        for place, state in enumerate(
            rules.states[: rules.playable if observer.tells_states_apart else 1]
        ):
            self._contexts[place] = sights.setdefault(
                tuple(observer.actions_seen(state, own).values()), len(sights)
            )
        self._sights = list(sights)
        self._updates: dict[int, list[int]] = {}
        super().__init__(game, observer, rules, starts, priors)

    @cached_property
    def reward(self) -> Floats | None:
        """Each move's reward, indexed like `successor`, or None in a game that pays only at the
        end.
        """
        rewards = self.game.rules.reward
        return rewards.take(self.state[: self.size(1)], axis=2) if rewards.any() else None

    @cached_property
    def reward_range(self) -> tuple[float, float]:
        return extremes(self.game.rules.reward, self.final_reward)

    def _expand(self, beliefs: Indices, states: Indices, known: int) -> tuple[Indices, Indices]:
        """Each distinct update is worked out once."""
        arrival = self.game.rules.arrival
        _limits.MOVES.check(known * arrival[..., 0].size)
        keys = beliefs * self._stride + self._contexts[states]
        cases = distinct(keys)
        new = [case for case in cases.tolist() if case not in self._updates]
        if not isinstance(self.observer.learner, BuiltInLearner):
            _limits.OWN_UPDATES.check((len(self._updates) + len(new)) * len(arrival))
        for case in new:
            self._updates[case] = self._learn(*divmod(case, self._stride))
        learnt = np.array([self._updates[case] for case in cases.tolist()]).T.take(
            cases.searchsorted(keys), axis=1
        )
        return learnt[:, None], arrival.take(states, axis=2)

    def _learn(self, belief: int, context: int) -> list[int]:
        """The next belief after each robot action."""
        sights = self._sights[context]
        if self.observer.learner.knows_policy:
            return [belief] * len(sights)
        return [self._number(self.observer.after(self.beliefs[belief], seen)) for seen in sights]


def extremes(*arrays: Floats) -> tuple[float, float]:
    return min(float(each.min(initial=0)) for each in arrays), max(
        float(each.max(initial=0)) for each in arrays
    )


def distinct(keys: Indices) -> Indices:
    """As `np.unique`, whose first call imports numpy.ma, which takes longer than solving most
    games.
    """
    if keys.size and keys.max() < _DENSE * keys.size:
        return np.flatnonzero(np.bincount(keys.ravel()))
    ordered = np.sort(keys, axis=None)
    return (
        ordered.compress(np.concatenate(([True], ordered[1:] != ordered[:-1])))
        if len(ordered)
        else ordered
    )
