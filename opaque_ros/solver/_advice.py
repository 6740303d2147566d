"""The verdicts and the trade-off in plain words, for a designer.

Advice follows what the team really earns. Eq. 4 maximises that only if the human is Bayesian, so where its verdict
differs, that is said first.
"""

import itertools
from collections.abc import Sequence

from opaque_ros.solver._sensitivity import AdviceMap
from opaque_ros.solver._surveys import Crossover, Length
from opaque_ros.solver._trade_off import BITS_ROUNDING, Performance, TradeOff
from opaque_ros.solver._verdicts import OptimalPolicies, Verdicts

_DO = {
    OptimalPolicies.OPAQUE: "keep the robot opaque",
    OptimalPolicies.TRANSPARENT: "make the robot transparent",
    OptimalPolicies.EITHER: "choose freely, as an opaque and a transparent policy tie for best",
    None: "the search could not settle whether a tie leaves a choice",
}
_WHY = {
    OptimalPolicies.OPAQUE: "Keep the robot opaque: every best policy hides its type from a rational partner.",
    OptimalPolicies.TRANSPARENT: "Make the robot transparent: every best policy reveals something of its type.",
    OptimalPolicies.EITHER: "Choose freely: an opaque and a transparent policy tie for best.",
    None: "The search could not settle whether an opaque and a transparent policy tie for best.",
}
_OPENING = {
    OptimalPolicies.OPAQUE: "Keep the robot opaque",
    OptimalPolicies.TRANSPARENT: "Make the robot transparent",
    OptimalPolicies.EITHER: "Choose freely",
}
_EQ_4 = {
    OptimalPolicies.OPAQUE: "favours an opaque robot",
    OptimalPolicies.TRANSPARENT: "favours a transparent robot",
    OptimalPolicies.EITHER: "calls it a tie",
}
_CAUSE = "Eq. 4 weights the types by this partner's belief, which is not Bayesian."
_TOO_LARGE = "The game is too large to try every weight of the baseline, so another might earn more."


def advise(
    verdicts: Verdicts, price: float | None, *, transparent: bool = False, trade_off: TradeOff | None = None
) -> str:
    """What to do about one game, given its verdicts and, if known, its price of transparency and its trade-off."""
    if trade_off:
        sentences = [*_by_reward(trade_off), *_ceiling(trade_off)]
    elif price is not None and price < 0 and not transparent:
        sentences = [f"Use the transparent baseline, which earns more than the Eq. 4 policy. {_CAUSE}"]
    else:
        sentences = [] if transparent else [_WHY[verdicts.optimal_policies]]
    if transparent:
        opening = "This is the transparent baseline, which is paid to reveal its type."
        return " ".join([opening, *_seen(verdicts, "this policy"), *_price(price), *sentences])
    return " ".join(
        [*sentences, *_seen(verdicts, "the Eq. 4 policy"), *_overlooked(verdicts, trade_off), *_price(price)]
    )


def advise_on_length(crossover: Crossover, planned: int | None = None) -> str:
    """What to do at each length of a game, and at the `planned` one if that is among them."""
    lengths, first = crossover.lengths, crossover.advised_steps
    sentences = _overruled(lengths)
    if first is None:
        sentences.append(f"Transparency is never needed, up to {spans([len(lengths)])}.")
    else:
        lapses = any(each.advice is not OptimalPolicies.TRANSPARENT for each in lengths[first:])
        ending = ", but not in every longer game." if lapses else "."
        sentences.append(f"Transparency is first needed at {spans([first])}{ending}")
    for kind in dict.fromkeys(length.advice for length in lengths):
        sentences.append(f"For {spans([each.steps for each in lengths if each.advice is kind])}, {_DO[kind]}.")
    if planned is not None and planned <= len(lengths):
        sentences.append(f"This game has {spans([planned])}: {_DO[lengths[planned - 1].advice]}.")
    if not all(each.trade_off.is_settled for each in lengths if each.trade_off):
        sentences.append(_TOO_LARGE)
    return " ".join(sentences)


def advise_on_numbers(found: AdviceMap) -> str:
    """The game's own advice, and how far each number can move before that changes."""
    own = found.own
    where = " and ".join(f"{key} = {value:.6g}" for key, value in own.values.items())
    overruled = ", although Eq. 4 says otherwise" * own.trade_off.overrules_eq_4
    sentences = [f"This game has {where}: {_DO[own.trade_off.advice]}{overruled}."]
    for key, values in found.ranges.items():
        borders = sorted((each for each in found.borders if each.key == key), key=lambda each: abs(each.distance))
        for border in borders:
            side = "higher" if border.distance > 0 else "lower"
            away = f"{abs(border.distance):.4g} {side}" if border.distance else "the game's own"
            sentences.append(
                f"There is a border at {key} = {border.value:.6g}, which is {away}; across it, {_DO[border.advice]}."
            )
        if not borders:
            sentences.append(f"There is no border along {key}, from {values[0]:g} to {values[-1]:g}.")
    if not all(point.trade_off.is_settled for point in found.points):
        sentences.append(_TOO_LARGE)
    return " ".join(sentences)


def baseline_warning(trade_off: TradeOff | None) -> str | None:
    """What to tell a designer whose transparent baseline does not tell all types apart."""
    if trade_off is None or (baseline := trade_off.baseline) is None:
        return None
    if baseline.bits_revealed is None or baseline.tells_types_apart:
        return None
    least = trade_off.least_weight
    if baseline.bits_revealed <= BITS_ROUNDING:
        fault = "reveals nothing"
    else:
        fault = (
            f"does not tell all types apart: it reveals {baseline.bits_revealed:.4g} of {trade_off.most_bits:.4g} bits"
        )
    tried = f"{len(trade_off.baselines)} tried"
    if least is None:
        remedy = "no weight" if trade_off.is_complete else f"the game is large, and no weight of the {tried}"
        remedy += " tells all types apart"
    else:
        among = "" if trade_off.is_complete else f" of the {tried}"
        remedy = f"the least weight{among} that tells all types apart is {least:.7g}"
    return f"at weight {baseline.weight:.7g} the transparent baseline {fault}; {remedy}"


def _by_reward(trade_off: TradeOff) -> list[str]:
    advice, verdict, best = trade_off.advice, trade_off.optimal_policies, trade_off.best
    opaque, transparent = trade_off.best_opaque, trade_off.best_transparent
    if verdict and trade_off.overrules_eq_4:
        opening = f"{_OPENING[advice]}, although Eq. 4 {_EQ_4[verdict]}"
    elif best is not trade_off.optimal:
        opening = f"{_OPENING[advice]}, but not by the Eq. 4 policy"
    elif verdict:
        return [_WHY[verdict], *_unsettled(trade_off)]
    else:
        return [f"{_OPENING[advice]}, as the Eq. 4 policy is.", _WHY[None], *_unsettled(trade_off)]
    rival = trade_off.optimal if best is not trade_off.optimal else transparent if best is opaque else opaque
    against = f", against {rival.expected_reward:.6g} for {_named(rival)}" if rival else ""
    figures = f"{_named(best)} earns {best.expected_reward:.6g} in expected reward{against}"
    return [f"{opening}: {figures}.", _CAUSE, *_unsettled(trade_off)]


def _named(policy: Performance) -> str:
    return f"the transparent baseline at weight {policy.weight:.7g}" if policy.weight else "the Eq. 4 policy"


def _unsettled(trade_off: TradeOff) -> list[str]:
    if trade_off.is_settled:
        return []
    return [f"The game is large, so the baseline was tried at only {len(trade_off.baselines)} of its weights."]


def _ceiling(trade_off: TradeOff) -> list[str]:
    if trade_off.ceiling is None or trade_off.is_bayesian:
        return []
    return [f"No team can earn more than {trade_off.ceiling:.6g}, the optimum with a Bayesian partner."]


def _seen(verdicts: Verdicts, policy: str) -> list[str]:
    if verdicts.rationally_opaque is None:
        return []
    if not verdicts.rationally_opaque:
        return [f"Under {policy}, a rational partner is left with different beliefs about different types."]
    if verdicts.fully_opaque is None:
        return [f"Under {policy}, a rational partner cannot tell the types apart."]
    if verdicts.fully_opaque:
        return [f"Under {policy}, nothing that the partner does tells the types apart."]
    return [f"Under {policy}, only a partner who strays from the best play can tell the types apart."]


def _overlooked(verdicts: Verdicts, trade_off: TradeOff | None) -> list[str]:
    """A policy can be opaque only because the modelled partner ignores a clue, such as a dropped part."""
    bits = (trade_off and trade_off.optimal.bits_revealed) or 0.0
    if not verdicts.rationally_opaque or bits <= BITS_ROUNDING:
        return []
    return [f"That holds for this partner alone: an ideal observer would learn {bits:.3g} bits of the type."]


def _price(price: float | None) -> list[str]:
    if price is None:
        return []
    effect = f"gains the team {-price:.4g}" if price < 0 else f"costs the team {f'{price:.4g}' if price else 'nothing'}"
    return [f"The game's own bonus for revealing the type {effect} in expected reward."]


def _overruled(lengths: Sequence[Length]) -> list[str]:
    """Where the advice is not Eq. 4's verdict, and the most that following Eq. 4 loses there."""
    differing = [each for each in lengths if each.eq_4_verdict not in (None, each.advice)]
    if not differing:
        return []
    clauses = [
        f"{_EQ_4[kind]} for {spans(steps)}"
        for kind in OptimalPolicies
        if (steps := [each.steps for each in differing if each.eq_4_verdict is kind])
    ]
    worst = max(differing, key=_loss)
    loss = f" Following it loses up to {_loss(worst):.4g}, at {spans([worst.steps])}." if _loss(worst) else ""
    return [f"The expected rewards disagree with Eq. 4, which {', and '.join(clauses)}.{loss} {_CAUSE}"]


def _loss(length: Length) -> float:
    if trade_off := length.trade_off:
        return trade_off.lead(trade_off.best, trade_off.optimal)
    return -length.price_of_transparency


def spans(steps: Sequence[int]) -> str:
    """Such as "1–4, 7 or 9–12 steps"."""
    runs = [[step for _, step in run] for _, run in itertools.groupby(enumerate(steps), lambda p: p[1] - p[0])]
    *most, last = (f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"{', '.join(most)}{' or ' if most else ''}{last} step{'' if list(steps) == [1] else 's'}"
