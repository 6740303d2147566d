"""The advice in plain words, for a designer.

Only numbers that hold however ties are broken are quoted, so the words do not depend on the order
of any list.
"""

import itertools
import math
from collections.abc import Sequence

from opaque_ros.solver.advice.recommendation import Advice, AdviceReason
from opaque_ros.solver.advice.sensitivity import AdviceMap
from opaque_ros.solver.advice.trade_off import BITS_ROUNDING, TradeOff
from opaque_ros.solver.core.ties import lead
from opaque_ros.solver.sweeps import Crossover, Length
from opaque_ros.solver.verdicts import OptimalPolicies, Verdicts

_DO = {
    OptimalPolicies.OPAQUE: "keep the robot opaque",
    OptimalPolicies.TRANSPARENT: "make the robot transparent",
    OptimalPolicies.EITHER: "neither is advised over the other",
    None: "the game is too large to advise on",
}
_EQ_4 = {
    OptimalPolicies.OPAQUE: "favours an opaque robot",
    OptimalPolicies.TRANSPARENT: "favours a transparent robot",
    OptimalPolicies.EITHER: "calls it a tie",
}
_NOT_BAYESIAN = "it weights the types by this partner's belief, which is not Bayesian"
_COUNTS_EVERYTHING = (
    "it goes by the partner's final belief alone, whatever gave the type away and when"
)


def advise(advice: Advice, verdict: OptimalPolicies | None) -> str:
    """The answer for one game, in two or three sentences.

    `verdict` is Eq. 4's `optimal_policies`.
    """
    sentences = _answer(advice)
    if advice.ties_matter and advice.eq_4_earns:
        low, high = advice.eq_4_earns
        sentences.append(
            f"Policies that tie in Eq. 4 earn from {_number(low, high)} to {_number(high, low)} "
            "with this partner, so the listed order of the moves can decide the expected reward, "
            "though not this advice."
        )
    elif advice.overrules(verdict):
        cause = _NOT_BAYESIAN if advice.best else _COUNTS_EVERYTHING
        sentences.append(f"Eq. 4's verdict is `{verdict}`, because {cause}.")
    return " ".join(sentences)


def advise_on_length(crossover: Crossover, planned: int | None = None) -> str:
    """What to do at each length of a game, and at the `planned` one if that is among them."""
    lengths, first = crossover.lengths, crossover.advised_steps
    sentences = _overruled(lengths)
    if first is not None:
        lapses = any(length.advice is not OptimalPolicies.TRANSPARENT for length in lengths[first:])
        ending = ", but not in every longer game." if lapses else "."
        sentences.append(f"Transparency is first needed at {format_lengths([first])}{ending}")
    elif all(length.advice for length in lengths):
        sentences.append(f"Transparency is never needed, up to {format_lengths([len(lengths)])}.")
    for kind in dict.fromkeys(length.advice for length in lengths):
        sentences.append(
            f"For {format_lengths([each.steps for each in lengths if each.advice is kind])}, {_DO[kind]}."
        )
    if planned is not None and planned <= len(lengths):
        sentences.append(
            f"This game has {format_lengths([planned])}: {_DO[lengths[planned - 1].advice]}."
        )
    if tied := [length.steps for length in lengths if length.trade_off.recommendation.ties_matter]:
        sentences.append(
            f"For {format_lengths(tied)}, a tie in Eq. 4 changes the expected reward, though not this "
            "advice."
        )
    return " ".join(sentences)


def advise_on_numbers(found: AdviceMap) -> str:
    """The game's own advice, and how far each number can move before that changes."""
    own = found.own
    where = " and ".join(f"{key} = {value:.6g}" for key, value in own.values.items())
    overruled = ", although Eq. 4 says otherwise" if own.trade_off.overrules_eq_4 else ""
    sentences = [f"This game has {where}: {_DO[own.trade_off.advice]}{overruled}."]
    for key, values in found.ranges.items():
        borders = sorted(
            (each for each in found.borders if each.key == key), key=lambda each: abs(each.distance)
        )
        for border in borders:
            side = "higher" if border.distance > 0 else "lower"
            away = f"{abs(border.distance):.4g} {side}" if border.distance else "the game's own"
            sentences.append(
                f"There is a border at {key} = {border.value:.6g}, which is {away}; across it, "
                f"{_DO[border.advice]}."
            )
        if not borders:
            sentences.append(
                f"There is no border along {key}, from {values[0]:g} to {values[-1]:g}."
            )
    if tied := sum(point.trade_off.recommendation.ties_matter for point in found.points):
        sentences.append(
            f"At {tied} of the points a tie in Eq. 4 changes the expected reward, though not the "
            "advice."
        )
    return " ".join(sentences)


def what_it_shows(verdicts: Verdicts, bits: float | None, policy: str) -> str:
    """What a partner can learn of the type under one `policy`, which is named in words."""
    if verdicts.rationally_opaque is None:
        return ""
    if not verdicts.rationally_opaque:
        return (
            f"Under {policy}, a rational partner is left with different beliefs about different "
            "types."
        )
    if bits and bits > BITS_ROUNDING:
        return (
            f"Under {policy}, this partner ends with the same belief about every type, "
            f"but overlooks {bits:.3g} bits of the type that an ideal observer would learn."
        )
    if verdicts.fully_opaque is None:
        return f"Under {policy}, a rational partner cannot tell the types apart."
    if verdicts.fully_opaque:
        return f"Under {policy}, nothing that the partner does tells the types apart."
    return f"Under {policy}, only a partner who strays from the best play can tell the types apart."


def weight_that_shows(trade_off: TradeOff) -> str:
    """What to type for a baseline that tells all types apart, as a clause."""
    if trade_off.least_weight is None:
        return (
            f"no weight {'' if trade_off.is_complete else 'that was tried '}tells all types apart"
        )
    return f"--weight {trade_off.least_weight:.7g} tells all types apart"


def format_lengths(steps: Sequence[int]) -> str:
    """Such as "1–4, 7 or 9–12 steps"."""
    runs = [
        [step for _, step in run]
        for _, run in itertools.groupby(enumerate(steps), lambda p: p[1] - p[0])
    ]
    *most, last = (f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return (
        f"{', '.join(most)}{' or ' if most else ''}{last} step{'' if list(steps) == [1] else 's'}"
    )


def _answer(advice: Advice) -> list[str]:
    """What to do, and why: a sentence each."""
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
    if advice.best:
        return _against_hiding(advice)
    if advice.reason is AdviceReason.HIDING_COSTS:
        assert advice.hidden is not None
        return [
            (
                "Make the robot transparent: it should start to show its type by move "
                f"{_move(advice)}."
            ),
            (
                f"The team then earns {_number(advice.ceiling, advice.hidden)}, against at most "
                f"{_number(advice.hidden, advice.ceiling)} if the robot hides it, and "
                f"{_waiting(advice)}."
            ),
        ]
    return _where_hiding_is_free(advice, advice.ceiling)


def _where_hiding_is_free(advice: Advice, ceiling: float) -> list[str]:
    partner = "" if advice.is_bayesian else " with a Bayesian partner"
    most = f"the most that it can{partner}, {ceiling:.6g}"
    if advice.reason is AdviceReason.CANNOT_HIDE:
        return [
            f"Hiding is not an option: by move {_move(advice)} the types cannot help acting apart.",
            f"With each doing what is best from then on, the team earns {most}.",
        ]
    if advice.reason is AdviceReason.NO_USE:
        return [
            (
                "The robot need not be made transparent: its types need to act apart only when "
                "knowing the type can no longer help the partner."
            ),
            f"Let each do what suits it from move {_move(advice)}, and the team earns {most}.",
        ]
    alike = (
        f"the team earns {most if advice.outcomes_tell else f'the most that it can, {ceiling:.6g}'}"
    )
    if advice.reason is AdviceReason.BOTH_FREE:
        return [
            f"Choose freely: with all types acting alike, {alike}.",
            (
                f"A robot that makes {'the' if advice.is_bayesian else 'a Bayesian'} partner "
                "certain of its type earns the same."
            ),
        ]
    opening = "Keep the robot opaque: with all types acting alike"
    if advice.outcomes_tell:
        opening = "Let all types act alike: whatever their results then give away"
    showing = "No robot can always make the partner certain of its type."
    if advice.reason is AdviceReason.SHOWING_RISKS:
        showing = "Showing the type would earn no more, even with a Bayesian partner."
    elif advice.showing_cost and math.isfinite(advice.showing_cost):
        showing = (
            f"Making the partner certain of the type costs at least {advice.showing_cost:.6g}."
        )
    return [f"{opening}, {alike}.", showing]


def _against_hiding(advice: Advice) -> list[str]:
    """For a partner who is not Bayesian, in a game where a Bayesian one gains from knowing the
    type.
    """
    assert (
        advice.best
        and advice.hidden is not None
        and advice.most_tried is not None
        and advice.ceiling is not None
    )
    sure, most, hidden = advice.best.earns.low, advice.most_tried, advice.hidden
    if advice.reason is AdviceReason.HIDING_COSTS:
        return [
            (
                "Make the robot transparent: with this partner the team can earn "
                f"{_number(sure, hidden)}, against at most {_number(hidden, sure)} if the robot "
                "hides its type."
            ),
            (
                f"It should start to show it by move {_move(advice)}: with a Bayesian partner, "
                f"{_waiting(advice)}."
            ),
        ]
    bayesian = (
        f"A Bayesian partner would earn {advice.ceiling:.6g} with a robot that shows its type by "
        "move "
    )
    bayesian += f"{_move(advice)}."
    if advice.reason is AdviceReason.HUMAN_GAINS_NOTHING:
        return [
            (
                f"Keep the robot opaque: with all types acting alike the team earns {hidden:.6g}, "
                "and with this partner neither Eq. 4 nor any baseline that was tried earns more."
            ),
            bayesian,
        ]
    earns = (
        f"{sure:.6g}"
        if f"{sure:.6g}" == f"{most:.6g}"
        else f"{sure:.6g} to {most:.6g}, as ties fall"
    )
    return [
        (
            "Transparency is not sure to pay with this partner: the best policy tried earns "
            f"{earns}, and a robot that hides its type up to {hidden:.6g}."
        ),
        bayesian,
    ]


def _move(advice: Advice) -> int:
    assert advice.deadline
    return advice.deadline.move


def _waiting(advice: Advice) -> str:
    assert advice.deadline
    return f"waiting one move longer costs {advice.deadline.cost:.4g}"


def _number(number: float, other: float) -> str:
    """Six digits, or as many more as set it apart from the `other`."""
    digits = next(
        (digits for digits in range(6, 15) if f"{number:.{digits}g}" != f"{other:.{digits}g}"), 6
    )
    return f"{number:.{digits}g}"


def _overruled(lengths: Sequence[Length]) -> list[str]:
    """Where the advice is not Eq. 4's verdict, and the most that following Eq. 4 surely loses
    there.
    """
    differing = [length for length in lengths if length.trade_off.overrules_eq_4]
    if not differing:
        return []
    clauses = [
        f"{_EQ_4[kind]} for {format_lengths(steps)}"
        for kind in OptimalPolicies
        if (steps := [length.steps for length in differing if length.eq_4_verdict is kind])
    ]
    sentences = [f"The advice differs from Eq. 4, which {', and '.join(clauses)}."]
    worst = max(differing, key=_loss)
    if loss := _loss(worst):
        return [
            *sentences,
            f"Following it loses {loss:.4g} at {format_lengths([worst.steps])}, because {_NOT_BAYESIAN}.",
        ]
    cause = (
        _NOT_BAYESIAN
        if any(length.trade_off.recommendation.best for length in differing)
        else _COUNTS_EVERYTHING
    )
    return [*sentences, f"That is because {cause}."]


def _loss(length: Length) -> float:
    """What even the luckiest Eq. 4 policy earns less than the advised one."""
    trade_off, advice = length.trade_off, length.trade_off.recommendation
    advised = advice.best.earns.low if advice.best else None
    if advice.kind is OptimalPolicies.OPAQUE and not advice.outcomes_tell:
        advised = advice.hidden
    if advised is None or advice.eq_4_earns is None:
        return 0.0
    return max(lead(advised, advice.eq_4_earns.high, trade_off.noise), 0.0)
