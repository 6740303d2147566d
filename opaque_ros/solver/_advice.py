"""The verdicts in plain words, for a designer."""

import itertools
from collections.abc import Sequence

from opaque_ros.solver._surveys import Crossover
from opaque_ros.solver._verdicts import OptimalPolicies, Verdicts

_DO = {
    OptimalPolicies.OPAQUE: "keep the robot opaque",
    OptimalPolicies.TRANSPARENT: "make the robot transparent",
    OptimalPolicies.EITHER: "choose freely, as an opaque and a transparent policy tie for best",
}
_WHY = {
    OptimalPolicies.OPAQUE: "Keep the robot opaque: every best policy hides its type from a rational partner.",
    OptimalPolicies.TRANSPARENT: "Make the robot transparent: every best policy reveals something of its type.",
    OptimalPolicies.EITHER: "Choose freely: an opaque and a transparent policy tie for best.",
}


def advise(verdicts: Verdicts, price: float | None, *, transparent: bool = False) -> str:
    """What to do about one game, given its verdicts and its price of transparency, if known."""
    if not verdicts.rationally_opaque:
        seen = "This policy leaves a rational partner with different beliefs about different types."
    elif verdicts.fully_opaque:
        seen = "Under this policy, nothing that the partner does tells the types apart."
    else:
        seen = "Under this policy, only a partner who strays from the best play can tell the types apart."
    opening = "This is the transparent baseline, which is paid to reveal its type."
    sentences = [opening if transparent else _WHY[verdicts.optimal_policies], seen]
    if price is not None:
        paid = "A bonus for revealing the type at every step"
        if price < 0:
            sentences.append(f"{paid} gains the team {-price:.4g} in expected reward, as this partner is not Bayesian.")
        else:
            sentences.append(f"{paid} costs the team {f'{price:.4g}' if price else 'nothing'} in expected reward.")
    return " ".join(sentences)


def advise_on_length(crossover: Crossover, planned: int | None = None) -> str:
    """What to do at each length of a game, and at the `planned` one if that is among them."""
    lengths, first = crossover.lengths, crossover.steps
    if first is None:
        sentences = [f"Transparency is never needed, up to {_spans([len(lengths)])}."]
    else:
        lapses = any(each.verdicts.optimal_policies is not OptimalPolicies.TRANSPARENT for each in lengths[first:])
        ending = ", but not in every longer game." if lapses else "."
        sentences = [f"Transparency is first needed at {_spans([first])}{ending}"]
    for kind in dict.fromkeys(length.verdicts.optimal_policies for length in lengths):
        steps = [length.steps for length in lengths if length.verdicts.optimal_policies is kind]
        sentences.append(f"For {_spans(steps)}, {_DO[kind]}.")
    if planned is not None and planned <= len(lengths):
        sentences.append(f"This game has {_spans([planned])}: {_DO[lengths[planned - 1].verdicts.optimal_policies]}.")
    return " ".join(sentences)


def _spans(steps: Sequence[int]) -> str:
    """Such as "1–4, 7 or 9–12 steps"."""
    runs = [[step for _, step in run] for _, run in itertools.groupby(enumerate(steps), lambda p: p[1] - p[0])]
    *most, last = (f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"{', '.join(most)}{' or ' if most else ''}{last} step{'' if list(steps) == [1] else 's'}"
