"""Eq. 3 in a plain game, where each move leads to exactly one node."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from opaque_ros.games.beliefs import BuiltInLearner, Learner, Observation
from opaque_ros.games.game import Game
from opaque_ros.games.observer import Observer
from opaque_ros.games.states import State
from opaque_ros.games.tabulated import DenseGame
from opaque_ros.solver import limits
from opaque_ros.solver.core.arrays import Floats, Indices, sorted_unique
from opaque_ros.solver.core.graph import StateGraph


class DeterministicGraph(StateGraph):
    """A plain game's nodes. `successor` is indexed [robot action, human action, node].

    What a Bayesian human learns depends on the policy, which is not known yet. So for that human
    the graph keeps the prior at every node, and `BayesianPolicy` tracks the rest.
    """

    tabulated: DenseGame

    def __init__(
        self,
        game: Game,
        learner: Learner,
        starts: Sequence[State],
        priors: Sequence[Sequence[float]],
    ) -> None:
        observer = Observer(game, learner)
        tabulated = game.tabulated
        assert isinstance(tabulated, DenseGame)
        # States in which every action looks the same share a context, and so share belief updates.
        contexts: dict[tuple[Observation, ...], int] = {}
        self._context_of_state = np.zeros(len(tabulated.states), np.intp)
        for index in range(tabulated.playable if observer.depends_on_state else 1):
            observations = tuple(observer.observe_actions(index).values())
            self._context_of_state[index] = contexts.setdefault(observations, len(contexts))
        self._contexts = list(contexts)
        self._updates: dict[int, list[int]] = {}
        super().__init__(game, observer, starts, priors)

    @cached_property
    def reward(self) -> Floats | None:
        """Each move's reward, indexed like `successor`. None if the game pays only at the end."""
        if not self.tabulated.reward.any():
            return None
        return self.tabulated.reward.take(self.state_index[: self.node_count(1)], axis=2)

    def set_q_values(self, set_probability: Floats, next_values: Floats, nodes: slice) -> Floats:
        """Q-values by [robot action, set, human action, node], from arrays by [set, node]."""
        q_values = next_values.take(self.successor[..., nodes], axis=1, mode="wrap").swapaxes(0, 1)
        if self.reward is not None:
            q_values += self.reward[:, None, :, nodes] * set_probability[:, None, nodes]
        return q_values

    @property
    def _move_rewards(self) -> Floats:
        return self.tabulated.reward

    def _expand(
        self, beliefs: Indices, states: Indices, node_count: int
    ) -> tuple[Indices, Indices]:
        next_index = self.tabulated.next_index
        robot_count, human_count, _ = next_index.shape
        limits.MOVES.check(node_count * robot_count * human_count)

        # A case is a belief in a context. Each distinct one is computed once.
        context_count = len(self._contexts)
        node_cases = beliefs * context_count + self._context_of_state[states]
        cases = sorted_unique(node_cases)
        new_cases = [case for case in cases.tolist() if case not in self._updates]
        if not isinstance(self.learner, BuiltInLearner):
            limits.USER_MODEL_UPDATES.check((len(self._updates) + len(new_cases)) * robot_count)
        for case in new_cases:
            self._updates[case] = self._next_beliefs(*divmod(case, context_count))

        by_case = np.array([self._updates[case] for case in cases.tolist()]).T
        next_beliefs = by_case.take(cases.searchsorted(node_cases), axis=1)
        return next_beliefs[:, None], next_index.take(states, axis=2)

    def _next_beliefs(self, belief_index: int, context: int) -> list[int]:
        """The index of the belief after each robot action."""
        observations = self._contexts[context]
        if self.learner.knows_policy:
            return [belief_index] * len(observations)
        belief = self.beliefs[belief_index]
        return [self._index_of(self.observer.update(belief, seen)) for seen in observations]
