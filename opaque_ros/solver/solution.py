"""`solve`, and everything that can be asked of a solved game."""

import contextlib
import dataclasses
import random
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from opaque_ros.errors import InputError, TooLarge, choose
from opaque_ros.games.beliefs import Belief
from opaque_ros.games.game import ChanceGame, Game
from opaque_ros.games.tabulated import Transition
from opaque_ros.solver import limits
from opaque_ros.solver.advice.curves import Curve, Curves, curves_of, error_of, solve_with_timing
from opaque_ros.solver.advice.recommendation import Advice, recommend, with_deadline
from opaque_ros.solver.advice.trade_off import TradeOff
from opaque_ros.solver.advice.weight_search import QUICK, THOROUGH, search_weights
from opaque_ros.solver.advice.wording import describe_advice
from opaque_ros.solver.continuous.policy import ContinuousPolicy, ValueMap
from opaque_ros.solver.core.arrays import sorted_unique
from opaque_ros.solver.core.graph import StateGraph
from opaque_ros.solver.core.policy import AnyPolicy, Baseline, PlayResults, SolvedPolicy
from opaque_ros.solver.core.ties import reward_difference
from opaque_ros.solver.methods import solve_from_start, solve_graph
from opaque_ros.solver.situations import AugmentedDynamics, Decision, Situation
from opaque_ros.solver.tables.table import PolicyTable
from opaque_ros.solver.timing import Timing
from opaque_ros.solver.verdicts import Verdicts, entropy, judge_start, round_bits, round_reward

_HumanPolicy: TypeAlias = Callable[[int, Sequence[str]], str]
"""A human's action, given the step and the legal actions."""


def solve(game: Game, *, transparent: bool = False, timing: Timing | None = None) -> "Solution":
    """Find the optimal policies of the human and of each robot type (Eq. 4-6).

    Args:
        game: the game, which is solved from its own start and prior.
        transparent: solve the transparent baseline, which adds the game's bonus to each reward.
        timing: find the best policies that hide or show the type at this time. They are for a
            Bayesian human, whatever the game's own.

    Raises:
        InputError: for a game whose solution would be meaningless, a timing that cannot be met, or
            a game past a size limit.
    """
    if not isinstance(game, Game):
        raise InputError(f"solve needs a Game, not {game!r}; load_game gives one by name or file")
    if timing is None:
        return Solution(solve_from_start(game, transparent).refined())
    if transparent:
        raise InputError("a policy cannot both have a timing and be the transparent baseline")
    return Solution(solve_with_timing(game, timing).refined(), timing)


@dataclass(frozen=True)
class Rollout:
    """One play of a game. `situations` includes the end, so it is one longer than the actions."""

    robot_type: str
    human_actions: tuple[str, ...]
    robot_actions: tuple[str, ...]
    situations: tuple[Situation, ...]
    reward: float

    def __repr__(self) -> str:
        final_belief = ", ".join(f"{probability:.4g}" for probability in self.final_belief)
        return (
            f"Rollout of the {self.robot_type} robot: reward {self.reward:g}, "
            f"final belief ({final_belief})\n"
            f"  human: {', '.join(self.human_actions)}\n"
            f"  robot: {', '.join(self.robot_actions)}"
        )

    @property
    def final_belief(self) -> tuple[float, ...]:
        """What the human believes at the end."""
        return self.situations[-1].belief


class Solution:
    """A solved game, as `solve` returns it. Each answer is computed when it is first asked for.

    Rewards are in the game's own unit. An answer that is past a size limit is None, or raises
    `TooLarge` where its docstring says so.

    Attributes:
        game: the game that was solved.
        transparent: whether this is the transparent baseline.
        timing: the constraint that the policy meets, if any.
    """

    def __init__(self, policy: AnyPolicy, timing: Timing | None = None) -> None:
        self._policy = policy
        self.game = policy.game
        self.transparent = policy.bonus is not None
        self.timing = timing

    def __repr__(self) -> str:
        policy = "transparent baseline" if self.transparent else self.timing or "Eq. 4 policy"
        lines = [f"Solution ({policy}) of {str(self.game).splitlines()[0]}"]
        facts = {**vars(self.verdicts), "bits_revealed": self.bits_revealed}
        for name, fact in facts.items():
            shown = f"{fact:.7g}" if isinstance(fact, float) else fact
            lines.append(f"  {name:<18} {shown}")
        with contextlib.suppress(TooLarge):
            lines.append(textwrap.fill(self.summary, width=88))
        return "\n".join(lines)

    # What this policy does.

    @cached_property
    def verdicts(self) -> Verdicts:
        """The value and the opacity of the start."""
        (verdicts,) = judge_start(self._policy, [self.game.steps], self._results)
        if self.timing:
            # The values and the ties are those of the unconstrained optimum, and do not apply.
            reward = verdicts.expected_reward
            return dataclasses.replace(verdicts, value=reward, optimal_policies=None)
        return verdicts

    @property
    def error(self) -> float:
        """A cautious estimate of how far the value or the expected reward is below the exact."""
        return self._policy.error(self.game.steps)

    @cached_property
    def bits_revealed(self) -> float | None:
        """The mutual information between the type and all that the rational human sees."""
        return round_bits(self._results.bits_revealed.item())

    @property
    def most_bits(self) -> float:
        """The prior's entropy, which is what a policy reveals if it tells all types apart."""
        return entropy(self.game.prior)

    @cached_property
    def table(self) -> PolicyTable:
        """The policy in every situation that play can reach. Raises `TooLarge` for too many."""
        policy = self._policy
        if isinstance(policy, SolvedPolicy):
            self._check_row_count(policy)
        return PolicyTable(
            self.game,
            self.transparent,
            self.verdicts,
            self._decide,
            timing=self.timing,
            look_ahead=policy.look_ahead if isinstance(policy, ContinuousPolicy) else None,
        )

    def value_map(self) -> ValueMap:
        """A continuous game's value all over its box. Any other game raises `InputError`."""
        if not isinstance(self._policy, ContinuousPolicy):
            raise InputError("only a continuous game has a map of its value")
        return self._policy.value_map()

    def rollout(
        self,
        robot_type: str,
        human_actions: Sequence[str] | None = None,
        *,
        seed: int | None = None,
    ) -> Rollout:
        """Play one type through the game.

        Args:
            human_actions: an action for each step. By default the human is rational.
            seed: draw each outcome at random. By default each move has its likeliest outcome.

        Raises:
            InputError: for an unknown type, an unknown or illegal action, or the wrong number.
        """
        game = self.game
        type_index = game.type_index(robot_type)
        rng = None if seed is None else random.Random(seed)
        if human_actions is None:
            return self._play(type_index, None, rng)
        if len(human_actions) != game.steps:
            raise InputError(
                f"the game has {game.steps} steps, but {len(human_actions)} human actions are given"
            )
        actions = [choose(action, game.human_actions, "human action") for action in human_actions]
        return self._play(type_index, _scripted_human(actions), rng)

    @cached_property
    def exposure(self) -> tuple[Rollout, ...]:
        """Two types' rollouts, under one human policy, that end at different beliefs.

        The simplest such human is preferred: the rational one, and then one who repeats an action.
        Others are sought only in plain games. The result is empty if the policy is fully opaque,
        and in a game of chance, where no two plays would prove anything.
        """
        game = self.game
        if self.verdicts.fully_opaque or isinstance(game, ChanceGame):
            return ()
        for human in (None, *map(_repeating_human, game.human_actions)):
            first, *others = (self._play(index, human) for index in self._policy.counted_types)
            for other in others:
                if other.final_belief != first.final_belief:
                    return first, other
        rollouts = []
        for type_index, actions in self._policy.exposing_actions(game.steps).items():
            human = _scripted_human([game.human_actions[action] for action in actions])
            rollouts.append(self._play(type_index, human))
        return tuple(rollouts)

    # What the game's designer should do. These are the same whichever policy this is.

    @cached_property
    def optimal(self) -> "Solution":
        """The game's Eq. 4 solution. It is this one, unless this is a baseline or has a timing."""
        if self.transparent or self.timing:
            return Solution(solve_graph(self._policy.graph))
        return self

    @cached_property
    def advice(self) -> Advice:
        """Whether, and by which move, the robot should show its type.

        Raises:
            TooLarge: if the Eq. 4 policy is past a size limit.
        """
        verdict_by_length = {self.game.steps: self.optimal.verdicts.optimal_policies}
        (advice,) = recommend(self.optimal._policy, self._curves, verdict_by_length)
        return with_deadline(advice, self._curves)

    @property
    def summary(self) -> str:
        """The `advice` in two or three sentences. It raises what that does."""
        return describe_advice(self.advice, self.optimal.verdicts.optimal_policies)

    @cached_property
    def hidden_for(self) -> Curve | None:
        """For k from 0 to `steps`, the best reward with a Bayesian human if types pool for k moves.

        A point is None where no policy meets that constraint.
        """
        return self._curves.whole_curve(hides=True) if self._curves else None

    @cached_property
    def shown_by(self) -> Curve | None:
        """Like `hidden_for`, if the human must be certain of the type after k moves."""
        return self._curves.whole_curve(hides=False) if self._curves else None

    @property
    def curve_error(self) -> float:
        """Like `error`, for the points of both curves."""
        points = *(self.hidden_for or ()), *(self.shown_by or ())
        # A point between two that are within the error of each other is not solved.
        return 2 * max(map(error_of, points), default=0.0)

    @cached_property
    def price_of_transparency(self) -> float:
        """The Eq. 4 policy's expected reward less the transparent baseline's.

        It can be negative if the human is not Bayesian, since Eq. 4 then uses a mistaken belief.

        Raises:
            TooLarge: if either policy is past a size limit.
        """
        baseline = self
        if not self.transparent:
            baseline = Solution(solve_graph(self._policy.graph, Baseline.of(self.game)))
        return reward_difference(
            self.optimal._results.expected_reward.item(),
            baseline._results.expected_reward.item(),
            noise=float(self._policy.tolerance.noise) * self.game.steps,
        )

    def trade_off(self, *, thorough: bool = False) -> TradeOff:
        """The Eq. 4 policy beside the baseline at each weight that changes it.

        Args:
            thorough: allow a large game several more seconds of search.

        Raises:
            TooLarge: if the Eq. 4 policy is past a size limit.
        """
        optimal = self.optimal
        (trade_off,) = search_weights(
            optimal._policy,
            optimal._results,
            verdicts=[optimal.verdicts.optimal_policies],
            advice=[self.advice],
            budget=THOROUGH if thorough else QUICK,
        )
        return trade_off

    @cached_property
    def _curves(self) -> Curves | None:
        return curves_of(self._policy)

    @cached_property
    def _results(self) -> PlayResults:
        return self._policy.play([self.game.steps])

    @cached_property
    def _dynamics(self) -> AugmentedDynamics:
        return AugmentedDynamics(self.game)

    def _decide(self, situations: Sequence[Situation], beliefs: Sequence[Belief]) -> list[Decision]:
        states = [self.game.tabulated.index[situation.state] for situation in situations]
        return self._policy.decisions(self.game.steps - situations[0].step, states, beliefs)

    def _check_row_count(self, policy: SolvedPolicy[StateGraph]) -> None:
        """Count the table's rows with arrays, to refuse at once what would take long to build."""
        has_moves = np.array(self.game.tabulated.has_moves)
        nodes = policy.starts
        rows = 1
        for steps_left in range(self.game.steps, 1, -1):
            nodes = sorted_unique(policy.reachable(steps_left, nodes))
            rows += int(has_moves[policy.state_index(nodes)].sum())
            limits.ROWS.check(rows)

    def _play(
        self, type_index: int, human_policy: _HumanPolicy | None, rng: random.Random | None = None
    ) -> Rollout:
        """Play one type with the given human, or with the rational one."""
        game, tabulated = self.game, self.game.tabulated
        state = tabulated.index[game.start]
        belief = self._dynamics.initial_belief
        situations = [Situation(0, tabulated.states[state], belief.probabilities)]
        human_actions, robot_actions = [], []
        reward = 0.0
        for step in range(game.steps):
            if not tabulated.has_moves[state]:
                break
            turn = tabulated.turn(state)
            (decision,) = self._policy.decisions(game.steps - step, [state], [belief])
            human = human_policy(step, turn.human_actions) if human_policy else decision.human
            robot = decision.robot[type_index]
            transition = _pick_transition(turn.transitions[human, robot], type_index, rng)
            belief = self._dynamics.next_belief(state, belief, decision.robot, robot, transition)
            state = transition.next_index
            reward += transition.reward
            human_actions.append(human)
            robot_actions.append(robot)
            situations.append(Situation(step + 1, tabulated.states[state], belief.probabilities))
        reward += float(tabulated.final_reward[state])
        if game.has_own_goals:
            states = (situation.state for situation in situations)
            moves = zip(states, human_actions, robot_actions, strict=False)
            reward = game.total_reward(moves, game.types[type_index])
        return Rollout(
            robot_type=game.types[type_index],
            human_actions=tuple(human_actions),
            robot_actions=tuple(robot_actions),
            situations=tuple(situations),
            reward=round_reward(reward),
        )


def _pick_transition(
    transitions: Sequence[Transition], type_index: int, rng: random.Random | None
) -> Transition:
    """A random transition for one type or, without an `rng`, its likeliest."""
    weights = [transition.probabilities[type_index] for transition in transitions]
    if rng is None:
        return transitions[weights.index(max(weights))]
    return rng.choices(transitions, weights)[0]


def _repeating_human(action: str) -> _HumanPolicy:
    return lambda _, legal: action if action in legal else legal[0]


def _scripted_human(actions: Sequence[str]) -> _HumanPolicy:
    def choose_action(step: int, legal: Sequence[str]) -> str:
        if actions[step] not in legal:
            raise InputError(
                f"at step {step} the human cannot take {actions[step]!r}, only {', '.join(legal)}"
            )
        return actions[step]

    return choose_action
