"""Decides whether a designer should make the robot transparent.

Transparency is advised if hiding the type costs something while the human could still act on it.
The `Curves` say whether it does for a Bayesian human. Any other human must also really gain,
however Eq. 4's ties are broken. Nothing here depends on an order or a name.
"""

import enum
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from opaque_ros.errors import TooLarge
from opaque_ros.games.builtin.tower import TowerGame
from opaque_ros.games.game import Bonus, ChanceGame, Game
from opaque_ros.solver.advice.curves import ApproximateReward, Curves, Uncertain, error_of
from opaque_ros.solver.core.graph import StateGraph, StateSpace
from opaque_ros.solver.core.policy import AnyPolicy, Baseline, RewardRange, SolvedPolicy
from opaque_ros.solver.methods import is_deterministic, solve_graph, tie_ranges
from opaque_ros.solver.verdicts import OptimalPolicies

_RELATIVE_WEIGHTS = (10, 1, 0.1, 0.3, 0.03, 3, 0.5, 0.2, 0.05, 0.7, 0.15, 0.07, 0.04, 0.02)
"""The baselines to try, as multiples of the weight at which a bonus is as large as a reward.

The most useful come first, since a large game is tried at only the first few.
"""
_MAX_STOCHASTIC_WEIGHTS = 5
_MAX_APPROXIMATE_BASELINES = 6
_MAX_MOVES_FOR_BASELINES = 100_000_000


class AdviceReason(enum.Enum):
    """Why the advice is what it is."""

    NO_CHOICE = "no type ever has two actions"
    CANNOT_HIDE = "the types must act apart at some move, and waiting until then costs nothing"
    NO_USE = "the types need to act apart only once no choice of the human's matters"
    BOTH_FREE = "neither hiding nor showing costs anything"
    SHOWING_COSTS = "hiding is free, and making the human certain is costly or impossible"
    SHOWING_RISKS = "hiding is free, and showing is free for a Bayesian human but not for this one"
    HIDING_COSTS = "hiding costs something while the human could still act on the type"
    HUMAN_GAINS_NOTHING = "a Bayesian human would gain from transparency, but this one does not"
    GAIN_UNSURE = "a Bayesian human would gain from transparency, but this one might not"
    TOO_LARGE = "the game is past a size limit"
    UNCERTAIN = "the solver's error could overturn any advice"


_NO_SURE_GAIN = AdviceReason.HUMAN_GAINS_NOTHING, AdviceReason.GAIN_UNSURE


class Candidate(NamedTuple):
    """A policy that was tried with the game's own human: a `baseline`, or None for Eq. 4's."""

    rewards: RewardRange
    baseline: Baseline | None = None


class Deadline(NamedTuple):
    """The `move` by which the types must act apart to lose nothing, and the `cost` of waiting."""

    move: int
    cost: float


@dataclass(frozen=True)
class Advice:
    """What to do in a game of one length, and the numbers behind it. Any of them may be None.

    Attributes:
        ceiling: the optimum with a Bayesian human, which no team can beat.
        hidden_reward: the most that a robot earns if it hides its type while that could matter.
        showing_cost: the least cost of making a Bayesian human certain; infinite if impossible.
        deadline_is_exact: false if an earlier move may have a cost too, within the solver's error.
        outcomes_differ: whether the same action can turn out differently for two types.
        eq4_rewards: what the policies that tie in Eq. 4 earn, if the human is not Bayesian.
        ties_matter: whether those policies earn different amounts.
        best_candidate: of the policies tried with such a human, the one with the best worst case.
        highest_reward: the best case of any of those policies.
    """

    reason: AdviceReason
    steps: int
    is_bayesian: bool = True
    ceiling: float | None = None
    hidden_reward: float | None = None
    showing_cost: float | None = None
    deadline: Deadline | None = None
    deadline_is_exact: bool = True
    outcomes_differ: bool = False
    eq4_rewards: RewardRange | None = None
    ties_matter: bool = False
    best_candidate: Candidate | None = None
    highest_reward: float | None = None

    def __str__(self) -> str:
        return f"{self.kind.value}: {self.reason.value}" if self.kind else self.reason.value

    @property
    def kind(self) -> OptimalPolicies | None:
        """`opaque`, `transparent`, or `either` if neither is better. None if there is none."""
        match self.reason:
            case AdviceReason.TOO_LARGE | AdviceReason.UNCERTAIN:
                return None
            case AdviceReason.HIDING_COSTS:
                return OptimalPolicies.TRANSPARENT
            case (
                AdviceReason.SHOWING_COSTS
                | AdviceReason.SHOWING_RISKS
                | AdviceReason.HUMAN_GAINS_NOTHING
            ):
                return OptimalPolicies.OPAQUE
        return OptimalPolicies.EITHER

    def overrules(self, verdict: OptimalPolicies | None) -> bool:
        """Whether exactly one of this advice and Eq. 4's `verdict` calls for transparency."""
        if self.kind is None or verdict is None:
            return False
        return (self.kind is OptimalPolicies.TRANSPARENT) != (
            verdict is OptimalPolicies.TRANSPARENT
        )


def recommend(
    optimal: AnyPolicy,
    curves: Curves | None,
    verdicts: Mapping[int, OptimalPolicies | None],
) -> list[Advice]:
    """The advice at some lengths, given the Eq. 4 policy, its curves, and its `verdicts`."""
    game = optimal.game
    has_choice = _robot_has_choice(game)
    if curves is None:
        reason = AdviceReason.TOO_LARGE if has_choice else AdviceReason.NO_CHOICE
        return [Advice(reason, steps, optimal.is_bayesian) for steps in verdicts]

    if has_choice:
        outcomes_differ = _outcomes_differ_by_type(game)
        advice = [
            replace(_advise_if_certain(curves, steps), outcomes_differ=outcomes_differ)
            for steps in verdicts
        ]
    else:
        advice = [
            Advice(AdviceReason.NO_CHOICE, steps, ceiling=curves.ceiling(steps))
            for steps in verdicts
        ]
    return advice if optimal.is_bayesian else _adapt_to_human(advice, optimal, curves, verdicts)


def with_deadline(advice: Advice, curves: Curves | None) -> Advice:
    """Add the move by which the types should act apart, unless they never need to."""
    if curves is None or advice.reason in (AdviceReason.NO_CHOICE, AdviceReason.UNCERTAIN):
        return advice
    steps = advice.steps

    def may_be_free(value: float | None) -> bool:
        return curves.cost(value, steps) <= error_of(value)

    free_moves = curves.longest_hiding(steps, may_be_free)
    if free_moves == steps:
        return advice
    move = free_moves + 1
    if_waiting = curves.hidden_for(move, steps)
    cost = curves.cost(if_waiting, steps)
    if error_of(if_waiting):
        cost = ApproximateReward(cost, error_of(if_waiting))
    is_exact = not error_of(curves.hidden_for(free_moves, steps))
    return replace(advice, deadline=Deadline(move, cost), deadline_is_exact=is_exact)


def _advise_if_certain(curves: Curves, steps: int) -> Advice:
    try:
        return _advise_bayesian_human(curves, steps)
    except Uncertain as uncertain:
        # If hiding throughout is known to be free, it was the cost of showing that was left open.
        throughout = curves.hidden_for(steps, steps)
        hidden = throughout if curves.cost(throughout, steps) == 0 else uncertain.value
        return Advice(
            AdviceReason.UNCERTAIN, steps, ceiling=curves.ceiling(steps), hidden_reward=hidden
        )


def _advise_bayesian_human(curves: Curves, steps: int) -> Advice:
    ceiling = curves.ceiling(steps)

    def is_free(value: float | None) -> bool:
        return curves.is_free(value, steps)

    if is_free(curves.hidden_for(steps, steps)):
        shown = curves.shown_by(steps, steps)
        reason = AdviceReason.BOTH_FREE if is_free(shown) else AdviceReason.SHOWING_COSTS
        cost = curves.cost(shown, steps)
        return Advice(reason, steps, ceiling=ceiling, hidden_reward=ceiling, showing_cost=cost)

    # The last move never needs hiding, since the human cannot act on it.
    possible_moves = curves.longest_hiding(steps, lambda value: value is not None)
    hidden_longest = curves.hidden_for(min(possible_moves, steps - 1), steps)
    assert hidden_longest is not None
    if is_free(hidden_longest):
        reason = AdviceReason.CANNOT_HIDE if possible_moves < steps else AdviceReason.NO_USE
        return Advice(reason, steps, ceiling=ceiling, hidden_reward=ceiling)

    while_useful = curves.hidden_while_useful(steps)
    reason = AdviceReason.NO_USE if is_free(while_useful) else AdviceReason.HIDING_COSTS
    return Advice(reason, steps, ceiling=ceiling, hidden_reward=max(hidden_longest, while_useful))


def _adapt_to_human(
    bayesian_advice: Sequence[Advice],
    optimal: AnyPolicy,
    curves: Curves,
    verdicts: Mapping[int, OptimalPolicies | None],
) -> list[Advice]:
    """Where hiding would cost a Bayesian human, check that some policy beats it with this one."""
    eq4_rewards = tie_ranges(optimal, list(verdicts))
    contested = {
        advice.steps: Candidate(eq4_rewards[advice.steps])
        for advice in bayesian_advice
        if advice.reason is AdviceReason.HIDING_COSTS and advice.steps in eq4_rewards
    }
    hidden_rewards = {advice.steps: advice.hidden_reward for advice in bayesian_advice}
    candidates = _try_baselines(optimal, curves, contested, hidden_rewards)

    # An approximate policy cannot list its ties, so only a gain that it really makes is certain.
    knows_ties = isinstance(optimal, SolvedPolicy)
    adapted = []
    for advice in bayesian_advice:
        steps = advice.steps
        advice = replace(advice, is_bayesian=False)
        if knows_ties and (rewards := eq4_rewards.get(steps)):
            ties_matter = curves.difference(rewards.high, rewards.low, steps) != 0
            advice = replace(advice, eq4_rewards=rewards, ties_matter=ties_matter)
        if advice.reason is AdviceReason.BOTH_FREE and verdicts[steps] is OptimalPolicies.OPAQUE:
            advice = replace(advice, reason=AdviceReason.SHOWING_RISKS)
        if advice.reason is AdviceReason.HIDING_COSTS:
            advice = _compare_with_hiding(advice, curves, candidates.get(steps, []))
        may_hang_on_ties = advice.reason in _NO_SURE_GAIN or (
            advice.reason is AdviceReason.BOTH_FREE and verdicts[steps] is None
        )
        if may_hang_on_ties and not knows_ties:
            advice = replace(advice, reason=AdviceReason.UNCERTAIN)
        adapted.append(advice)
    return adapted


def _compare_with_hiding(advice: Advice, curves: Curves, candidates: Sequence[Candidate]) -> Advice:
    if not candidates:
        return replace(advice, reason=AdviceReason.TOO_LARGE)
    steps, hidden_reward = advice.steps, advice.hidden_reward
    assert hidden_reward is not None
    guaranteed = max(candidate.rewards.low for candidate in candidates)
    highest = max(candidate.rewards.high for candidate in candidates)
    best = next(
        candidate
        for candidate in candidates
        if curves.difference(guaranteed, candidate.rewards.low, steps) == 0
    )
    advice = replace(advice, best_candidate=best, highest_reward=highest)
    if curves.difference(guaranteed, hidden_reward, steps) > error_of(hidden_reward):
        return advice

    # If the types always act and fare alike, the belief changes nothing, so any human earns this.
    always_hidden = None if advice.outcomes_differ else curves.hidden_for(steps, steps)
    if always_hidden is not None and curves.difference(highest, always_hidden, steps) <= 0:
        return replace(advice, reason=AdviceReason.HUMAN_GAINS_NOTHING, hidden_reward=always_hidden)
    return replace(advice, reason=AdviceReason.GAIN_UNSURE)


def _try_baselines(
    optimal: AnyPolicy,
    curves: Curves,
    eq4: Mapping[int, Candidate],
    hidden_rewards: Mapping[int, float | None],
) -> dict[int, list[Candidate]]:
    """By length, Eq. 4's candidate and then baselines, until one is sure to reach the ceiling.

    Approximate policies are slow to find, so that search ends with the first that beats hiding.
    """

    def is_enough(reward: float, steps: int) -> bool:
        hidden = hidden_rewards[steps]
        if isinstance(hidden, ApproximateReward) and reward > hidden + hidden.error:
            return True
        return not curves.cost(reward, steps)

    candidates = {steps: [candidate] for steps, candidate in eq4.items()}
    for baseline in _baselines_to_try(optimal.graph):
        below_ceiling = [
            steps
            for steps, tried in candidates.items()
            if not is_enough(tried[-1].rewards.low, steps)
        ]
        if not below_ceiling:
            break
        try:
            policy = solve_graph(optimal.graph, baseline)
        except TooLarge:
            continue
        for steps, rewards in tie_ranges(policy, below_ceiling).items():
            candidates[steps].append(Candidate(rewards, baseline))
    return candidates


def _baselines_to_try(graph: StateSpace) -> list[Baseline]:
    game = graph.game
    largest_bonus = {Bonus.TELLING: 1.0, Bonus.LEGIBILITY: 1.0}
    # A tower's distance depends on the order of its blocks, and the advice must not.
    if len(game.types) == 2 and not isinstance(game, TowerGame):
        distances = (abs(distance) for row in game.distances for distance in row)
        largest_bonus[Bonus.DISTANCE] = max(distances) or 1.0

    low, high = graph.reward_range
    weights = _RELATIVE_WEIGHTS[: None if is_deterministic(graph) else _MAX_STOCHASTIC_WEIGHTS]
    baselines = [
        Baseline(bonus, float(f"{weight * (high - low) / size:.2g}"))
        for weight in weights
        for bonus, size in largest_bonus.items()
    ]
    moves = graph.situation_count * len(game.human_actions) * sum(map(len, graph.type_actions))
    if not isinstance(graph, StateGraph):
        del baselines[_MAX_APPROXIMATE_BASELINES:]
    return baselines[: math.ceil(_MAX_MOVES_FOR_BASELINES / moves)]


def _robot_has_choice(game: Game) -> bool:
    """Whether some type with a prior above 0 ever has two legal actions."""
    if game.is_plain:
        legal_actions = {tuple(robot_type.actions for robot_type in game.robot_types)}
    else:
        legal_actions = {turn.robot_actions for turn in game.tabulated.turns()}
    return any(
        len(actions) > 1 and prior
        for by_type in legal_actions
        for actions, prior in zip(by_type, game.prior, strict=True)
    )


def _outcomes_differ_by_type(game: Game) -> bool:
    if not isinstance(game, ChanceGame):
        return False
    possible_types = [index for index, prior in enumerate(game.prior) if prior]
    for turn in game.tabulated.turns():
        for (_, robot), transitions in turn.transitions.items():
            able_types = [index for index in possible_types if robot in turn.robot_actions[index]]
            for transition in transitions:
                if len({transition.probabilities[index] for index in able_types}) > 1:
                    return True
    return False
