from collections.abc import Sequence
from functools import cached_property

import numpy as np

from opaque_ros.games import Game, Learner, Observation, State
from opaque_ros.games.beliefs import BuiltInLearner
from opaque_ros.games.observer import Observer
from opaque_ros.solver import limits
from opaque_ros.solver.core.arrays import Floats, Indices, sorted_unique
from opaque_ros.solver.core.graph import StateGraph, extremes


class DeterministicGraph(StateGraph):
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
        limits.MOVES.check(known * arrival[..., 0].size)
        keys = beliefs * self._stride + self._contexts[states]
        cases = sorted_unique(keys)
        new = [case for case in cases.tolist() if case not in self._updates]
        if not isinstance(self.observer.learner, BuiltInLearner):
            limits.OWN_UPDATES.check((len(self._updates) + len(new)) * len(arrival))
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
