"""Solving one game from its own start."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from opaque_ros.errors import InputError, choose
from opaque_ros.games import ChanceGame, Game
from opaque_ros.games.beliefs import Belief
from opaque_ros.solver import limits
from opaque_ros.solver.advice.curves import Curve, Curves, curves_of, timed_policy
from opaque_ros.solver.advice.recommendation import Advice, recommend, with_deadline
from opaque_ros.solver.advice.trade_off import TradeOff
from opaque_ros.solver.advice.weight_search import QUICK, THOROUGH, trade_offs
from opaque_ros.solver.core.arrays import Indices, sorted_unique
from opaque_ros.solver.core.graph import StateGraph
from opaque_ros.solver.core.policy import Plays, SolvedPolicy
from opaque_ros.solver.core.ties import lead
from opaque_ros.solver.methods import solve_from_start, solve_graph
from opaque_ros.solver.situations import Decision, Situation
from opaque_ros.solver.tables.table import PolicyTable
from opaque_ros.solver.timing import Timing
from opaque_ros.solver.verdicts import Verdicts, entropy, judge, round_bits, round_reward

_Human: TypeAlias = Callable[[int, Sequence[str]], str]
"""A human's action, given the step and the legal ones."""


@dataclass(frozen=True)
class Rollout:
    """One play of a game.

    `situations` runs from the start to the end, so it is one longer than the actions.
    """

    robot_type: str
    human_actions: tuple[str, ...]
    robot_actions: tuple[str, ...]
    situations: tuple[Situation, ...]
    reward: float

    @property
    def final_belief(self) -> tuple[float, ...]:
        """What the human believes at the end."""
        return self.situations[-1].belief


def solve(game: Game, *, transparent: bool = False, timing: Timing | None = None) -> "Solution":
    """Find the optimal policies (Eq. 4-6), or with `transparent` those of the transparent baseline.

    With a `timing`, find the best that meet it, for a Bayesian human in place of the game's own.

    Raises:
        InputError: for a game that means nothing, a timing that cannot be met, or a game past a
        size limit.
    """
    if timing and transparent:
        raise InputError("a policy has a timing or is the transparent baseline, and cannot be both")
    return Solution(timed_policy(game, timing) if timing else solve_from_start(game, transparent))


class Solution:
    """A solved game. Each answer is worked out when it is first asked for."""

    def __init__(self, policy: SolvedPolicy[StateGraph]) -> None:
        self._policy = policy
        self.game = policy.game
        self.transparent = policy.bonus is not None
        self.timing = policy.timing

    @cached_property
    def verdicts(self) -> Verdicts:
        """The value and the opacity of the start."""
        verdicts, _ = next(next(judge(self._policy, [self.game.steps], self._plays)).by_start())
        return (
            replace(verdicts, value=verdicts.expected_reward, optimal_policies=None)
            if self.timing
            else verdicts
        )

    @cached_property
    def advice(self) -> Advice:
        """Whether, and by which move, the robot should show its type.

        It is the game's, whichever policy this is.

        Raises:
            InputError: if the Eq. 4 policy is past a size limit.
        """
        (advice,) = recommend(
            self.optimal._policy,
            self._curves,
            {self.game.steps: self.optimal.verdicts.optimal_policies},
        )
        return with_deadline(advice, self._curves)

    @cached_property
    def hidden_for(self) -> Curve | None:
        """For k from 0 to `steps`, the most that a Bayesian team can expect if the types act alike
        for k moves.

        A point is None where no policy meets that, and the whole curve is None past a size limit.
        """
        return self._curves.whole(hides=True) if self._curves else None

    @cached_property
    def shown_by(self) -> Curve | None:
        """As `hidden_for`, if the human is certain of the type after k moves."""
        return self._curves.whole(hides=False) if self._curves else None

    @cached_property
    def optimal(self) -> "Solution":
        """The game's Eq. 4 solution, which this one is unless it is the baseline or has a
        timing.
        """
        return (
            Solution(solve_graph(self._policy.graph, False))
            if self.transparent or self.timing
            else self
        )

    @cached_property
    def bits_revealed(self) -> float | None:
        """The mutual information between the type and all that the rational human sees, or None
        past a size limit.
        """
        return round_bits(self._plays.bits_revealed.item())

    @property
    def most_bits(self) -> float:
        """The prior's entropy, which a policy that tells all types apart reveals."""
        return entropy(self.game.prior)

    @cached_property
    def price_of_transparency(self) -> float:
        """The optimal policy's expected reward less the transparent baseline's.

        It can be negative where the human is not Bayesian, because Eq. 4 then maximises by a
        mistaken belief.
        """
        baseline = self if self.transparent else Solution(solve_graph(self._policy.graph, True))
        rewards = self.optimal._plays.expected_reward.item(), baseline._plays.expected_reward.item()
        return lead(*rewards, noise=float(self._policy.tolerance.noise) * self.game.steps)

    def trade_off(self, *, thorough: bool = False) -> TradeOff:
        """The Eq. 4 policy beside the baseline over its weights.

        A `thorough` search gives a large game seconds more.

        Raises:
            InputError: if the Eq. 4 policy is past a size limit.
        """
        optimal = self.optimal
        verdicts, budget = [optimal.verdicts.optimal_policies], THOROUGH if thorough else QUICK
        return trade_offs(optimal._policy, optimal._plays, verdicts, [self.advice], budget)[0]

    @cached_property
    def exposure(self) -> tuple[Rollout, ...]:
        """Two types' rollouts under one human policy that end at different beliefs; none if fully
        opaque.

        The simplest such human is preferred: the rational one, then one who repeats a single action
        where it is legal. Off plain games no other is sought, and in a game of chance there is
        none, as no two plays would prove it.
        """
        game, policy = self.game, self._policy
        if self.verdicts.fully_opaque or isinstance(game, ChanceGame):
            return ()
        for human in (None, *map(_repeating, game.human_actions)):
            one, *others = (self._play(robot_type, human) for robot_type in policy.counted)
            for other in others:
                if other.final_belief != one.final_belief:
                    return one, other
        exposing = policy.exposing_moves(game.steps, 0).items()
        return tuple(
            self._play(place, _taking([game.human_actions[m] for m in moves]))
            for place, moves in exposing
        )

    @cached_property
    def table(self) -> PolicyTable:
        """The policy in every situation that play can reach.

        Raises:
            InputError: if there are too many.
        """
        self._check_rows()
        return PolicyTable(
            self.game, self.transparent, self.verdicts, self._decide, timing=self.timing
        )

    def rollout(
        self,
        robot_type: str,
        human_actions: Sequence[str] | None = None,
        *,
        seed: int | None = None,
    ) -> Rollout:
        """Play a type with the rational human, or with one who takes `human_actions` until the game
        is over.

        Each move turns out in its likeliest way or, with a `seed`, by chance.

        Raises:
            InputError: for an unknown type, an action that is unknown or not legal, or the wrong
            number of actions.
        """
        game, known = self.game, self.game.human_actions
        place = game.types.index(choose(robot_type, game.types, "robot type"))
        dice = None if seed is None else random.Random(seed)
        if human_actions is None:
            return self._play(place, None, dice)
        if len(human_actions) != game.steps:
            raise InputError(
                f"the game has {game.steps} steps, but {len(human_actions)} human actions are given"
            )
        return self._play(
            place,
            _taking([choose(action, known, "human action") for action in human_actions]),
            dice,
        )

    @cached_property
    def _curves(self) -> Curves | None:
        return curves_of(self._policy)

    @cached_property
    def _plays(self) -> Plays:
        return self._policy.play([self.game.steps])

    def _check_rows(self) -> None:
        """Count the table's rows with arrays, to refuse at once what would take many seconds to
        build.
        """
        policy, goes_on = self._policy, np.array(self.game.turns.goes_on)
        augmented, rows = policy.starts, 1
        for left in range(self.game.steps, 1, -1):
            augmented = sorted_unique(policy.reachable(left, augmented))
            rows += int(goes_on[policy.state(augmented)].sum())
            limits.ROWS.check(rows)

    def _play(
        self, robot_type: int, human: _Human | None, dice: random.Random | None = None
    ) -> Rollout:
        game, policy = self.game, self._policy
        trail, humans, robots, reward = [policy.starts], [], [], 0.0
        for step in range(game.steps):
            if not (legal := self._legal(trail[-1])):
                break
            chosen, robot = policy.decide(game.steps - step, trail[-1])
            humans.append(human(step, legal) if human else game.human_actions[chosen[0]])
            robots.append(game.robot_actions[robot[robot_type, 0]])
            taken = np.array([game.human_actions.index(humans[-1])], np.int8)
            ways = policy.follow(game.steps - step, trail[-1], taken, robot, robot_type)
            way = (
                dice.choices(range(len(ways.chance)), ways.chance.tolist())[0]
                if dice
                else int(ways.chance.argmax())
            )
            reward += ways.reward[way]
            trail.append(ways.augmented[way : way + 1])
        states, beliefs = (
            policy.state(np.concatenate(trail)),
            policy.beliefs(np.concatenate(trail)).T.tolist(),
        )
        reward += policy.graph.final_reward[states[-1]]
        situations = (
            Situation(t, policy.graph.states[s], tuple(beliefs[t]))
            for t, s in enumerate(states.tolist())
        )
        return Rollout(
            game.types[robot_type],
            tuple(humans),
            tuple(robots),
            tuple(situations),
            round_reward(float(reward)),
        )

    def _legal(self, augmented: Indices) -> Sequence[str]:
        """The human's legal actions, or none where the game is over."""
        if self.game.is_plain:
            return self.game.human_actions
        turn = self.game.turns.at(int(self._policy.state(augmented)[0]))
        return turn.human if turn else ()

    def _decide(self, situations: Sequence[Situation], beliefs: Sequence[Belief]) -> list[Decision]:
        game, policy = self.game, self._policy
        augmented = policy.locate(
            [policy.graph.places[situation.state] for situation in situations], beliefs
        )
        humans, robots = policy.decide(game.steps - situations[0].step, augmented)
        joint = list(zip(humans.tolist(), *robots.tolist(), strict=True))
        named = {
            (human, *robot): Decision(
                game.human_actions[human], tuple(game.robot_actions[action] for action in robot)
            )
            for human, *robot in set(joint)
        }
        return [named[each] for each in joint]


def _repeating(action: str) -> _Human:
    return lambda _, legal: action if action in legal else legal[0]


def _taking(actions: Sequence[str]) -> _Human:
    def human(step: int, legal: Sequence[str]) -> str:
        if actions[step] not in legal:
            raise InputError(
                f"at step {step} the human cannot take {actions[step]!r}, only {', '.join(legal)}"
            )
        return actions[step]

    return human
