"""An outlook in plain words, for a designer."""

from collections.abc import Sequence

from opaque_ros.games import State
from opaque_ros.people._estimate import Estimate
from opaque_ros.people._file import Population
from opaque_ros.people._outlook import BEST, OPAQUE, ROBOTS, TRANSPARENT, Outlook, unobserved
from opaque_ros.people._planning import BestPolicy
from opaque_ros.solver import OptimalPolicies
from opaque_ros.solver._advice import spans

_SITUATIONS_NAMED = 4
_BEST_POLICIES = {
    OptimalPolicies.OPAQUE: "every best policy hides the robot's type",
    OptimalPolicies.TRANSPARENT: "every best policy reveals something of the robot's type",
    OptimalPolicies.EITHER: "a policy that hides the robot's type ties for best with one that does not",
    None: "",
}
_CERTAIN = "The file has no resamples, so its numbers are taken as certain."


def advise(outlook: Outlook) -> str:
    """Which robot earns more, and whether the data settle that."""
    sentences = [f"With these people, {_BEST_POLICIES[outlook.verdicts.optimal_policies]}."]
    # Where the best robot ties with another, its other leads are that one's over again.
    ties = [pair for pair, lead in outlook.leads.items() if BEST in pair and _is_tie(lead)]
    told = [pair for pair in outlook.leads if not ties or BEST not in pair or pair in ties]
    sentences += [_compared(*pair, outlook.leads[pair]) for pair in told]
    sentences += [f"The {name} robot is too large to solve." for name in ROBOTS if name not in outlook.rewards]
    return " ".join(sentences if outlook.rewards[BEST].interval else [*sentences, _CERTAIN])


def first_transparent(outlooks: Sequence[Outlook]) -> int | None:
    """The shortest game in which every best policy reveals something."""
    needing = (each.steps for each in outlooks if each.verdicts.optimal_policies is OptimalPolicies.TRANSPARENT)
    return next(needing, None)


def unsettled_lengths(outlooks: Sequence[Outlook]) -> list[int]:
    """Those at which the data do not settle the order of the opaque and transparent robots."""
    return [each.steps for each in outlooks if (lead := each.leads.get((TRANSPARENT, OPAQUE))) and lead.has_open_sign]


def advise_on_length(outlooks: Sequence[Outlook]) -> str:
    """The same, for each length of a game."""
    first = first_transparent(outlooks)
    need = f"first needed at {spans([first])}" if first else f"never needed, up to {spans([outlooks[-1].steps])}"
    sentences = [f"With these people, transparency is {need}."]
    for kind in dict.fromkeys(each.verdicts.optimal_policies for each in outlooks):
        lengths = [each.steps for each in outlooks if each.verdicts.optimal_policies is kind]
        sentences.append(f"For {spans(lengths)}, {_BEST_POLICIES[kind]}.")
    if unsettled := unsettled_lengths(outlooks):
        sentences.append(
            f"For {spans(unsettled)}, the data do not settle the order of the opaque and transparent robots."
        )
    return " ".join(sentences if outlooks[0].rewards[BEST].interval else [*sentences, _CERTAIN])


def doubts_of_pilot(population: Population, steps: int) -> list[str]:
    """Warnings of what the pilot cannot show about games of up to `steps`."""
    warnings = ["these people were fitted to simulated participants"] * population.simulated
    if population.observed and steps > population.observed.steps:
        longest = spans([population.observed.steps])
        warnings.append(f"nobody was observed in a game of more than {longest}, so longer ones are extrapolation")
    return warnings


def doubts(policy: BestPolicy, population: Population) -> list[str]:
    """Warnings of where the plan for the whole game rests on no observation."""
    steps, observed = policy.game.steps, population.observed
    warnings = doubts_of_pilot(population, steps)
    if observed and (strays := unobserved(policy, observed, steps)):
        warnings.append(
            f"in {100 * sum(strays.values()):.3g}% of games of {spans([steps])}, the plan leads where nobody was "
            f"observed, so what people do there is extrapolation: {situations_in_words(list(strays))}"
        )
    return warnings


def situations_in_words(situations: Sequence[tuple[State, str]]) -> str:
    """Such as "after the robot's green or blue". Each is a state and the robot's last action."""
    named = [robot if state is None else f"{robot} into state {state}" for state, robot in situations]
    more = f", or in {len(named) - _SITUATIONS_NAMED:,} more situations" * (len(named) > _SITUATIONS_NAMED)
    return f"after the robot's {' or '.join(named[:_SITUATIONS_NAMED])}{more}"


def _is_tie(lead: Estimate) -> bool:
    return lead.value == 0 and not lead.has_open_sign


def _compared(first: str, second: str, lead: Estimate) -> str:
    if _is_tie(lead):
        return f"The {first} robot earns the same as the {second} one."
    if lead.value < 0:
        first, second = second, first
        lead = Estimate(-lead.value, lead.interval and (-lead.interval[1], -lead.interval[0]))
    doubt = ", so the data do not settle their order" * lead.has_open_sign
    span = f" (95% interval {lead.interval[0]:.3g} to {lead.interval[1]:.3g}{doubt})" if lead.interval else ""
    return f"The {first} robot earns {lead.value:.3g} more than the {second} one{span}."
