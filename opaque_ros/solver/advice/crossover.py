"""The verdicts and the advice at every length of a game, and where transparency starts to pay."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from opaque_ros.games.continuous.game import ContinuousGame
from opaque_ros.games.game import Game
from opaque_ros.solver.advice.curves import curves_of
from opaque_ros.solver.advice.recommendation import AdviceReason, recommend
from opaque_ros.solver.advice.trade_off import TradeOff
from opaque_ros.solver.advice.weight_search import THOROUGH, search_weights
from opaque_ros.solver.advice.wording import (
    BELIEF_IS_MISTAKEN,
    IGNORES_TIMING,
    format_lengths,
    what_to_do,
)
from opaque_ros.solver.core.policy import Baseline
from opaque_ros.solver.core.ties import reward_difference
from opaque_ros.solver.methods import solve_from_start, solve_graph
from opaque_ros.solver.verdicts import OptimalPolicies, Verdicts, judge_start, round_bits

_WHAT_EQ4_SAYS = {
    OptimalPolicies.OPAQUE: "favours an opaque robot",
    OptimalPolicies.TRANSPARENT: "favours a transparent robot",
    OptimalPolicies.EITHER: "calls it a tie",
}


@dataclass(frozen=True)
class LengthResult:
    """The results of a game that is shortened or extended to `steps` moves."""

    steps: int
    verdicts: Verdicts
    price_of_transparency: float
    bits_revealed: float | None
    trade_off: TradeOff

    @property
    def advice(self) -> OptimalPolicies | None:
        """`opaque`, `transparent` or `either`. None if there is no advice."""
        return self.trade_off.advice


@dataclass(frozen=True)
class Crossover:
    """A game's results at each length, from one move up."""

    lengths: tuple[LengthResult, ...]
    is_approximate: bool = False

    def __repr__(self) -> str:
        heading = f"Crossover(steps={self.steps}, advised_steps={self.advised_steps})"
        return f"{heading}\n{textwrap.fill(self.summary(), width=88)}"

    @property
    def steps(self) -> int | None:
        """The shortest game in which every optimal policy is transparent. A longer may not be.

        It is None too if the solver's error leaves the verdict of a shorter game open.
        """
        for length in self.lengths:
            verdicts = length.verdicts
            is_open = verdicts.optimal_policies is None and not verdicts.rationally_opaque
            if is_open and self.is_approximate:
                return None
            if verdicts.optimal_policies is OptimalPolicies.TRANSPARENT:
                return length.steps
        return None

    @property
    def advised_steps(self) -> int | None:
        """The same for the advice to make the robot transparent."""
        for length in self.lengths:
            if length.trade_off.recommendation.reason is AdviceReason.UNCERTAIN:
                return None
            if length.advice is OptimalPolicies.TRANSPARENT:
                return length.steps
        return None

    def summary(self, planned_steps: int | None = None) -> str:
        """What to do at each length, and at `planned_steps` if that is one of them."""
        lengths = self.lengths
        sentences = _explain_differences_from_eq4(lengths)

        first = self.advised_steps
        if first is not None:
            stays = {length.advice for length in lengths[first:]} <= {
                OptimalPolicies.TRANSPARENT,
                None,
            }
            caveat = "" if stays else ", but not in every longer game"
            sentences.append(f"Transparency is first needed at {format_lengths([first])}{caveat}.")
        elif all(length.advice for length in lengths):
            sentences.append(
                f"Transparency is never needed, up to {format_lengths([len(lengths)])}."
            )

        clauses = {length.steps: what_to_do(length.trade_off.recommendation) for length in lengths}
        for clause in dict.fromkeys(clauses.values()):
            alike = [steps for steps in clauses if clauses[steps] == clause]
            sentences.append(f"For {format_lengths(alike)}, {clause}.")
        if planned_steps is not None and planned_steps in clauses:
            planned = format_lengths([planned_steps])
            sentences.append(f"This game has {planned}: {clauses[planned_steps]}.")

        tied = [length.steps for length in lengths if length.trade_off.recommendation.ties_matter]
        if tied:
            sentences.append(
                f"For {format_lengths(tied)}, a tie in Eq. 4 changes the expected reward, "
                "though not this advice."
            )
        return " ".join(sentences)


def crossover(game: Game, max_steps: int = 30, *, transparent: bool = False) -> Crossover:
    """Solve a game at every length from 1 to `max_steps` moves, with one backward pass.

    Args:
        transparent: report the baseline's verdicts and bits in place of the Eq. 4 policy's. The
            advice is the same either way.

    Raises:
        InputError: for a game whose solution would be meaningless, or that is too large.
    """
    lengths = range(1, max_steps + 1)
    optimal = solve_from_start(game.replace(steps=max_steps))
    baseline = solve_graph(optimal.graph, Baseline.of(game))
    results = optimal.play(lengths)
    verdicts = judge_start(optimal, lengths, results)

    eq4_verdicts = [at_length.optimal_policies for at_length in verdicts]
    advice = recommend(optimal, curves_of(optimal), dict(zip(lengths, eq4_verdicts, strict=True)))
    trade_offs = search_weights(optimal, results, eq4_verdicts, advice, THOROUGH, baseline)
    if transparent:
        results = baseline.play(lengths)
        verdicts = judge_start(baseline, lengths, results)

    by_length = [
        LengthResult(
            steps=steps,
            verdicts=verdicts[row],
            price_of_transparency=trade_offs[row].price_of_transparency or 0.0,
            bits_revealed=round_bits(results.bits_revealed.item(row, 0)),
            trade_off=trade_offs[row],
        )
        for row, steps in enumerate(lengths)
    ]
    return Crossover(tuple(by_length), is_approximate=isinstance(game, ContinuousGame))


def _explain_differences_from_eq4(lengths: Sequence[LengthResult]) -> list[str]:
    """Where the advice is not Eq. 4's verdict, and the most that following Eq. 4 must lose."""
    differing = [length for length in lengths if length.trade_off.overrules_eq4]
    if not differing:
        return []
    clauses = []
    for verdict, words in _WHAT_EQ4_SAYS.items():
        steps = [
            length.steps for length in differing if length.trade_off.optimal_policies is verdict
        ]
        if steps:
            clauses.append(f"{words} for {format_lengths(steps)}")
    where = f"The advice differs from Eq. 4, which {', and '.join(clauses)}."

    worst = max(differing, key=_loss_from_eq4)
    if loss := _loss_from_eq4(worst):
        at_length = format_lengths([worst.steps])
        return [
            where,
            f"Following it loses {loss:.4g} at {at_length}, because {BELIEF_IS_MISTAKEN}.",
        ]
    is_about_belief = any(length.trade_off.recommendation.best_candidate for length in differing)
    return [where, f"That is because {BELIEF_IS_MISTAKEN if is_about_belief else IGNORES_TIMING}."]


def _loss_from_eq4(length: LengthResult) -> float:
    """How much less than the advised policy even the best of Eq. 4's tied policies earns."""
    advice = length.trade_off.recommendation
    advised_reward = advice.best_candidate.rewards.low if advice.best_candidate else None
    if advice.kind is OptimalPolicies.OPAQUE and not advice.outcomes_differ:
        advised_reward = advice.hidden_reward
    if advised_reward is None or advice.eq4_rewards is None:
        return 0.0
    loss = reward_difference(advised_reward, advice.eq4_rewards.high, length.trade_off.noise)
    return max(loss, 0.0)
