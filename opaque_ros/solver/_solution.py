"""Solving one game from its own start."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from opaque_ros.errors import InputError, choose
from opaque_ros.games import Game, HumanModel, State
from opaque_ros.solver import _limits
from opaque_ros.solver._bayesian import BayesianPolicy
from opaque_ros.solver._beliefs import Mind
from opaque_ros.solver._graph import Graph, Indices, distinct
from opaque_ros.solver._observed import ObservedPolicy
from opaque_ros.solver._policy import Policy
from opaque_ros.solver._situation import Decision, Situation
from opaque_ros.solver._table import PolicyTable
from opaque_ros.solver._ties import RELATIVE
from opaque_ros.solver._verdicts import Verdicts, judge, play_rationally, tidy


@dataclass(frozen=True)
class Rollout:
    """One play of a game. `situations` runs from the start to the end, so it is one longer than the actions."""

    robot_type: str
    human_actions: tuple[str, ...]
    robot_actions: tuple[str, ...]
    situations: tuple[Situation, ...]
    reward: float

    @property
    def final_belief(self) -> tuple[float, ...]:
        """What the human believes at the end."""
        return self.situations[-1].belief


def find_policy(game: Game, states: Sequence[State], priors: Sequence[Sequence[float]], transparent: bool) -> Policy:
    """Solve Eq. 4-6 from each of `states` with each of `priors`."""
    method = BayesianPolicy if game.human.model is HumanModel.BAYESIAN else ObservedPolicy
    return method(Graph(game, states, priors), transparent)


def price_of_transparency(policy: Policy, lengths: Sequence[int]) -> list[float]:
    """What the baseline loses from the first start, at each length. `policy` may be either of the two compared."""
    other = type(policy)(policy.graph, policy.bonus is None)
    pair = (policy, other) if policy.bonus is None else (other, policy)
    optimal, baseline = (play_rationally(each, lengths)[0][:, 0] for each in pair)
    alike = np.isclose(optimal, baseline, rtol=RELATIVE, atol=0)
    return list(map(tidy, np.where(alike, 0, optimal - baseline).round(12).tolist()))


def solve(game: Game, *, transparent: bool = False) -> "Solution":
    """Find the optimal policies (Eq. 4-6), or with `transparent` those of the transparent baseline.

    Raises:
        InputError: for a game past a size limit, naming what to reduce.
    """
    return Solution(find_policy(game, [game.start], [[t.prior for t in game.robot_types]], transparent))


class Solution:
    """A solved game. Each answer is worked out when it is first asked for."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self.game = policy.game
        self.transparent = policy.bonus is not None

    @cached_property
    def verdicts(self) -> Verdicts:
        """The value and the opacity of the start."""
        return next(judge(self._policy, [self.game.steps]))[0]

    @cached_property
    def price_of_transparency(self) -> float:
        """The optimal policy's expected reward less the transparent baseline's.

        It can be negative where the human is not Bayesian, because Eq. 4 then maximises by a mistaken belief.
        """
        return price_of_transparency(self._policy, [self.game.steps])[0]

    @cached_property
    def exposure(self) -> tuple[Rollout, ...]:
        """Two types' rollouts under one human policy that end at different beliefs; none if fully opaque.

        The simplest such human is preferred: the rational one, then one who repeats a single action.
        """
        game, policy = self.game, self._policy
        if self.verdicts.fully_opaque:
            return ()
        for moves in (None, *([human] * game.steps for human in range(len(game.human_actions)))):
            one, *others = (self._play(robot_type, moves) for robot_type in policy.counted)
            for other in others:
                if other.final_belief != one.final_belief:
                    return one, other
        return tuple(self._play(*play) for play in policy.exposing_moves(game.steps, 0).items())

    @cached_property
    def table(self) -> PolicyTable:
        """The policy in every situation that play can reach.

        Raises:
            InputError: if there are too many.
        """
        self._check_rows()
        return PolicyTable(self.game, self.transparent, self.verdicts, self._decide)

    def rollout(self, robot_type: str, human_actions: Sequence[str] | None = None) -> Rollout:
        """Play a type with the rational human, or with one who takes `human_actions`.

        Raises:
            InputError: for an unknown type or action, or the wrong number of actions.
        """
        game, known = self.game, self.game.human_actions
        place = game.types.index(choose(robot_type, game.types, "robot type"))
        if human_actions is None:
            return self._play(place, None)
        if len(human_actions) != game.steps:
            raise InputError(f"the game has {game.steps} steps, but {len(human_actions)} human actions are given")
        return self._play(place, [known.index(choose(action, known, "human action")) for action in human_actions])

    def _check_rows(self) -> None:
        """Count the table's rows with arrays, to refuse at once what would take many seconds to build."""
        game, spots, rows = self.game, self._policy.starts, 1
        moves = np.indices((len(game.human_actions), len(game.robot_actions)), np.int8).reshape(2, -1)
        for left in range(game.steps, 1, -1):
            human, robot = np.tile(moves, len(spots))
            spots = distinct(self._policy.advance(left, spots.repeat(moves.shape[1]), human, robot))
            rows += len(spots)
            _limits.ROWS.check(rows)

    def _play(self, robot_type: int, moves: Sequence[int] | None) -> Rollout:
        game, rules, policy = self.game, self.game.rules, self._policy
        spots, humans, robots, reward = [policy.starts], [], [], 0.0
        for step in range(game.steps):
            human, robot = policy.decide(game.steps - step, spots[-1])
            human = human if moves is None else np.array([moves[step]], np.int8)
            humans.append(game.human_actions[human[0]])
            robots.append(game.robot_actions[robot[robot_type, 0]])
            reward += rules.reward[robot[robot_type, 0], human[0], self._state(spots[-1])]
            spots.append(policy.advance(game.steps - step, spots[-1], human, robot[robot_type]))
        reward += rules.final_reward[self._state(spots[-1])]
        situations = (Situation(t, rules.states[self._state(s)], policy.belief(int(s[0]))) for t, s in enumerate(spots))
        return Rollout(game.types[robot_type], tuple(humans), tuple(robots), tuple(situations), tidy(float(reward)))

    def _state(self, spot: Indices) -> int:
        return int(self._policy.graph.state[self._policy.node(spot)[0]])

    def _decide(self, situations: Sequence[Situation], minds: Sequence[Mind]) -> list[Decision]:
        game = self.game
        spots = self._policy.locate([game.rules.index[situation.state] for situation in situations], minds)
        humans, robots = self._policy.decide(game.steps - situations[0].step, spots)
        return [
            Decision(game.human_actions[human], tuple(game.robot_actions[action] for action in robot))
            for human, robot in zip(humans.tolist(), robots.T.tolist(), strict=True)
        ]
