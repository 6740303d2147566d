"""The advice in plain sentences, for a designer.

Only numbers that hold however ties are broken are quoted, so the words do not depend on the order
of any list.
"""

import math
from collections.abc import Sequence

from opaque_ros.solver.advice.curves import error_of
from opaque_ros.solver.advice.recommendation import Advice, AdviceReason
from opaque_ros.solver.advice.trade_off import BITS_TOLERANCE, TradeOff
from opaque_ros.solver.verdicts import OptimalPolicies, Verdicts
from opaque_ros.text import listed

WHAT_TO_DO = {
    OptimalPolicies.OPAQUE: "keep the robot opaque",
    OptimalPolicies.TRANSPARENT: "make the robot transparent",
    OptimalPolicies.EITHER: "neither is advised over the other",
    None: "no advice is given, as the solver's error could overturn it",
}

# Why Eq. 4's verdict can differ from the advice.
BELIEF_IS_MISTAKEN = "it weights the types by this partner's belief, which is not Bayesian"
IGNORES_TIMING = "it goes by the partner's final belief alone, whatever gave the type away and when"


def what_to_do(advice: Advice) -> str:
    """The advice as a clause."""
    if advice.reason is AdviceReason.TOO_LARGE:
        return "the game is too large to advise on"
    return WHAT_TO_DO[advice.kind]


def describe_advice(advice: Advice, verdict: OptimalPolicies | None) -> str:
    """The answer for one game, in two or three sentences. `verdict` is Eq. 4's."""
    sentences = _what_to_do_and_why(advice)
    if advice.ties_matter and advice.eq4_rewards:
        low, high = _distinguishable(*advice.eq4_rewards)
        sentences.append(
            f"Policies that tie in Eq. 4 earn from {low} to {high} with this partner, so the "
            "listed order of the moves can decide the expected reward, though not this advice."
        )
    elif advice.overrules(verdict):
        cause = BELIEF_IS_MISTAKEN if advice.best_candidate else IGNORES_TIMING
        sentences.append(f"Eq. 4's verdict is `{verdict}`, because {cause}.")
    return " ".join(sentences)


def describe_opacity(verdicts: Verdicts, bits: float | None, policy_name: str) -> str:
    """What a partner can learn of the type under one policy, in a sentence or not at all."""
    if verdicts.rationally_opaque is None:
        return ""
    if not verdicts.rationally_opaque:
        finding = "a rational partner is left with different beliefs about different types"
    elif bits and bits > BITS_TOLERANCE:
        finding = (
            "this partner ends with the same belief about every type, "
            f"but overlooks {bits:.3g} bits of the type that an ideal observer would learn"
        )
    elif verdicts.fully_opaque is None:
        finding = "a rational partner cannot tell the types apart"
    elif verdicts.fully_opaque:
        finding = "nothing that the partner does tells the types apart"
    else:
        finding = "only a partner who strays from the best play can tell the types apart"
    return f"Under {policy_name}, {finding}."


def describe_revealing_weight(trade_off: TradeOff) -> str:
    """A clause that says what to type for a baseline that tells all types apart."""
    if trade_off.least_weight is not None:
        return f"--weight {trade_off.least_weight:.7g} tells all types apart"
    if trade_off.is_complete:
        return "no weight tells all types apart"
    return "no weight that was tried tells all types apart"


def format_reward(reward: float, digits: int = 6) -> str:
    """To `digits` if it is exact. An estimate stops at the first digit that may be wrong."""
    if error := error_of(reward):
        decimals = min(max(-math.floor(math.log10(error)), 0), digits)
        return f"about {reward:.{decimals}f}"
    return f"{reward:.{digits}g}"


def format_lengths(lengths: Sequence[int]) -> str:
    """Ascending lengths of a game, such as "1–4, 7 or 9–12 steps"."""
    runs: list[list[int]] = []
    for steps in lengths:
        if runs and runs[-1][-1] == steps - 1:
            runs[-1].append(steps)
        else:
            runs.append([steps])
    ranges = [f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    numbers = listed(ranges, "or")
    return "1 step" if numbers == "1" else f"{numbers} steps"


def _what_to_do_and_why(advice: Advice) -> list[str]:
    if advice.reason is AdviceReason.NO_CHOICE:
        return [
            "There is nothing to choose: no type of robot ever has more than one action.",
            "Whatever the partner learns of its type, the task gives away.",
        ]
    if advice.reason is AdviceReason.TOO_LARGE or advice.ceiling is None:
        return [
            "This game is too large to advise on.",
            "For advice, reduce its steps, states or types.",
        ]
    if advice.reason is AdviceReason.UNCERTAIN:
        return _when_uncertain(advice, advice.ceiling)
    if advice.best_candidate:
        return _for_other_partner(advice, advice.best_candidate.rewards.low)
    if advice.reason is AdviceReason.HIDING_COSTS:
        assert advice.hidden_reward is not None
        ceiling, hidden = _distinguishable(advice.ceiling, advice.hidden_reward)
        return [
            f"Make the robot transparent: it should start to show its type by {_deadline(advice)}.",
            f"The team then earns {ceiling}, against at most {hidden} if the robot hides it, "
            f"and {_cost_of_waiting(advice)}.",
        ]
    return _when_hiding_is_free(advice)


def _when_uncertain(advice: Advice, ceiling: float) -> list[str]:
    withheld = "No advice is given, as the solver's error could overturn it."
    if advice.hidden_reward is None:
        return [withheld]
    if advice.best_candidate:
        best = (
            f"With this partner the best policy tried earns {advice.best_candidate.rewards.low:.6g}"
        )
    else:
        best = f"With a Bayesian partner the best policy found earns {format_reward(ceiling)}"
    hidden = "one that hides the type while that could matter earns "
    hidden += format_reward(advice.hidden_reward)
    if error := error_of(advice.hidden_reward):
        hidden += f", with an error of {error:.2g}"
    return [withheld, f"{best}, and {hidden}."]


def _when_hiding_is_free(advice: Advice) -> list[str]:
    assert advice.ceiling is not None
    ceiling = format_reward(advice.ceiling)
    earns_ceiling = f"the team earns the most that it can, {ceiling}"
    earns_if_bayesian = earns_ceiling
    if not advice.is_bayesian:
        earns_if_bayesian = (
            f"the team earns the most that it can with a Bayesian partner, {ceiling}"
        )
    if advice.reason is AdviceReason.CANNOT_HIDE:
        return [
            f"Hiding is not an option: by {_deadline(advice)} the types cannot help acting apart.",
            f"With each doing what is best from then on, {earns_if_bayesian}.",
        ]
    if advice.reason is AdviceReason.NO_USE:
        return [
            "The robot need not be made transparent: its types need to act apart only when "
            "knowing the type can no longer help the partner.",
            f"Let each do what suits it from {_deadline(advice)}, and {earns_if_bayesian}.",
        ]

    # If the types act and fare alike, there is nothing to learn, so any partner earns the ceiling.
    earns = earns_if_bayesian if advice.outcomes_differ else earns_ceiling
    if advice.reason is AdviceReason.BOTH_FREE:
        partner = "the partner" if advice.is_bayesian else "a Bayesian partner"
        return [
            f"Choose freely: with all types acting alike, {earns}.",
            f"A robot that makes {partner} certain of its type earns the same.",
        ]

    if advice.outcomes_differ:
        what_to_do = f"Let all types act alike: whatever their results then give away, {earns}."
    else:
        what_to_do = f"Keep the robot opaque: with all types acting alike, {earns}."
    if advice.reason is AdviceReason.SHOWING_RISKS:
        why = "Showing the type would earn no more, even with a Bayesian partner."
    elif advice.showing_cost and math.isfinite(advice.showing_cost):
        why = f"Making the partner certain of the type costs at least {advice.showing_cost:.6g}."
    else:
        why = "No robot can always make the partner certain of its type."
    return [what_to_do, why]


def _for_other_partner(advice: Advice, guaranteed: float) -> list[str]:
    """For a partner who is not Bayesian, in a game where a Bayesian one gains from the type."""
    hidden, ceiling = advice.hidden_reward, advice.ceiling
    assert hidden is not None and ceiling is not None
    if advice.reason is AdviceReason.HIDING_COSTS:
        more, less = _distinguishable(guaranteed, hidden)
        return [
            f"Make the robot transparent: with this partner the team can earn {more}, "
            f"against at most {less} if the robot hides its type.",
            f"It should start to show it by {_deadline(advice)}: with a Bayesian partner, "
            f"{_cost_of_waiting(advice)}.",
        ]
    if advice.reason is AdviceReason.HUMAN_GAINS_NOTHING:
        what_to_do = (
            f"Keep the robot opaque: with all types acting alike the team earns {hidden:.6g}, "
            "and with this partner neither Eq. 4 nor any baseline that was tried earns more."
        )
    else:
        low, high = f"{guaranteed:.6g}", f"{advice.highest_reward:.6g}"
        earns = low if low == high else f"{low} to {high}, as ties fall"
        what_to_do = (
            "Transparency is not sure to pay with this partner: the best policy tried earns "
            f"{earns}, and a robot that hides its type up to {hidden:.6g}."
        )
    return [
        what_to_do,
        f"A Bayesian partner would earn {format_reward(ceiling)} with a robot that shows its type "
        f"by {_deadline(advice)}.",
    ]


def _deadline(advice: Advice) -> str:
    assert advice.deadline
    return f"move {advice.deadline.move}" + ("" if advice.deadline_is_exact else " at the latest")


def _cost_of_waiting(advice: Advice) -> str:
    assert advice.deadline
    return f"waiting one move longer costs {format_reward(advice.deadline.cost, 4)}"


def _distinguishable(first: float, second: float) -> tuple[str, str]:
    """Two numbers to six digits, or to as many more as it takes to tell them apart."""
    if error_of(first) or error_of(second):
        return format_reward(first), format_reward(second)
    for digits in range(6, 15):
        texts = f"{first:.{digits}g}", f"{second:.{digits}g}"
        if texts[0] != texts[1]:
            return texts
    return f"{first:.6g}", f"{second:.6g}"
