"""An outlook in plain words, for a designer."""

from collections.abc import Sequence

from opaque_ros.games import State
from opaque_ros.people.estimate import Estimate
from opaque_ros.people.planning.best_policy import BestPolicy
from opaque_ros.people.planning.comparison import (
    BEST,
    OPAQUE,
    ROBOTS,
    TRANSPARENT,
    Outlook,
    robot_names,
    unobserved,
)
from opaque_ros.people.population import Population
from opaque_ros.solver import OptimalPolicies
from opaque_ros.solver.advice.wording import format_lengths

_SITUATIONS_NAMED = 4
_BEST_POLICIES = {
    OptimalPolicies.OPAQUE: "every best policy hides the robot's type",
    OptimalPolicies.TRANSPARENT: "every best policy reveals something of the robot's type",
    OptimalPolicies.EITHER: (
        "a policy that hides the robot's type ties for best with one that does not"
    ),
    None: "",
}


def advise(outlook: Outlook, population: Population) -> str:
    """Which robot earns more, and whether the data settle that."""
    names = robot_names([outlook])
    sentences = [f"With these people, {_BEST_POLICIES[outlook.verdicts.optimal_policies]}."]
    # Where the best robot ties with another, its other leads are that one's over again.
    ties = [pair for pair, lead in outlook.leads.items() if BEST in pair and _is_tie(lead)]
    told = [pair for pair in outlook.leads if not ties or BEST not in pair or pair in ties]
    sentences += [
        _compared(names[first], names[second], outlook.leads[first, second])
        for first, second in told
    ]
    sentences += [
        f"The {names[robot]} robot is too large to solve."
        for robot in ROBOTS
        if robot not in outlook.rewards
    ]
    return " ".join([*sentences, *_without_intervals(population)])


def first_transparent(outlooks: Sequence[Outlook]) -> int | None:
    """The shortest game in which every best policy reveals something."""
    needing = (
        each.steps
        for each in outlooks
        if each.verdicts.optimal_policies is OptimalPolicies.TRANSPARENT
    )
    return next(needing, None)


def unsettled_lengths(outlooks: Sequence[Outlook]) -> list[int]:
    """Those at which the data do not settle the order of the opaque and transparent robots."""
    return [
        each.steps
        for each in outlooks
        if (lead := each.leads.get((TRANSPARENT, OPAQUE))) and lead.has_open_sign
    ]


def first_to_reveal(outlooks: Sequence[Outlook]) -> str:
    """From what length the best robot reveals something, whether by its choices or by how they turn
    out.
    """
    if first := first_transparent(outlooks):
        return f"With these people, the best robot first has to reveal something at {format_lengths([first])}."
    return (
        "With these people, the best robot never has to reveal anything, up to "
        f"{format_lengths([outlooks[-1].steps])}."
    )


def unsettled_order(outlooks: Sequence[Outlook]) -> str:
    """A sentence on the lengths at which the data leave two robots' order open, or nothing."""
    names, lengths = robot_names(outlooks), unsettled_lengths(outlooks)
    robots = f"the {names[OPAQUE]} and {names[TRANSPARENT]} robots"
    return (
        f"For {format_lengths(lengths)}, the data do not settle the order of {robots}."
        if lengths
        else ""
    )


def advise_on_length(outlooks: Sequence[Outlook], population: Population) -> str:
    """As `advise`, for each length of a game."""
    sentences = [first_to_reveal(outlooks)]
    for kind in dict.fromkeys(each.verdicts.optimal_policies for each in outlooks):
        lengths = [each.steps for each in outlooks if each.verdicts.optimal_policies is kind]
        sentences.append(f"For {format_lengths(lengths)}, {_BEST_POLICIES[kind]}.")
    return " ".join(
        filter(None, [*sentences, unsettled_order(outlooks), *_without_intervals(population)])
    )


def doubts_of_pilot(population: Population, steps: int) -> list[str]:
    """Warnings of what the pilot cannot show about games of up to `steps`."""
    warnings = ["these people were fitted to simulated participants"] * population.simulated
    if population.observed and steps > population.observed.steps:
        longest = format_lengths([population.observed.steps])
        warnings.append(
            f"nobody was observed in a game of more than {longest}, so longer ones are "
            "extrapolation"
        )
    return warnings


def doubts(policy: BestPolicy, population: Population) -> list[str]:
    """Warnings of where the plan for the whole game rests on no observation."""
    steps, observed = policy.game.steps, population.observed
    warnings = doubts_of_pilot(population, steps)
    if observed and (strays := unobserved(policy, observed, steps)):
        warnings.append(
            f"in {100 * sum(strays.values()):.3g}% of games of {format_lengths([steps])}, the plan leads "
            "where nobody was observed, so what people do there is extrapolation: "
            f"{situations_in_words(list(strays))}"
        )
    return warnings


def situations_in_words(situations: Sequence[tuple[State, str]]) -> str:
    """Such as "after the robot's green or blue". Each is a state and the robot's last action."""
    named = [
        robot if state is None else f"{robot} into state {state}" for state, robot in situations
    ]
    more = f", or in {len(named) - _SITUATIONS_NAMED:,} more situations" * (
        len(named) > _SITUATIONS_NAMED
    )
    return f"after the robot's {' or '.join(named[:_SITUATIONS_NAMED])}{more}"


def _without_intervals(population: Population) -> list[str]:
    if population.resamples:
        return []
    if population.too_few_for_intervals:
        pilot = f"The pilot had only {population.participants} participants"
        return [f"{pilot}, too few for intervals, so it does not settle the robots' order."]
    return ["The file has no resamples, so its numbers are taken as certain."]


def _is_tie(lead: Estimate) -> bool:
    return lead.value == 0 and not lead.has_open_sign


def _compared(first: str, second: str, lead: Estimate) -> str:
    if _is_tie(lead):
        return f"The {first} robot earns the same as the {second} one."
    if lead.value < 0:
        first, second = second, first
        lead = Estimate(-lead.value, lead.interval and (-lead.interval[1], -lead.interval[0]))
    doubt = ", so the data do not settle their order" * lead.has_open_sign
    span = (
        f" (95% interval {lead.interval[0]:.3g} to {lead.interval[1]:.3g}{doubt})"
        if lead.interval
        else ""
    )
    return f"The {first} robot earns {lead.value:.3g} more than the {second} one{span}."
