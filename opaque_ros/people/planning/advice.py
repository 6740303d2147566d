"""Words a comparison of robots for a designer, with warnings of where it extrapolates."""

from collections import defaultdict
from collections.abc import Sequence

from opaque_ros.people.estimate import Estimate
from opaque_ros.people.planning.best_policy import BestPolicy
from opaque_ros.people.planning.comparison import (
    BEST,
    OPAQUE,
    ROBOTS,
    TRANSPARENT,
    RobotComparison,
    extrapolation_probabilities,
    robot_names,
)
from opaque_ros.people.population import Population, describe_situations
from opaque_ros.solver.advice.wording import format_lengths
from opaque_ros.solver.verdicts import OptimalPolicies

_BEST_POLICIES = {
    OptimalPolicies.OPAQUE: "every best policy hides the robot's type",
    OptimalPolicies.TRANSPARENT: "every best policy reveals something of the robot's type",
    OptimalPolicies.EITHER: (
        "a policy that hides the robot's type ties for best with one that does not"
    ),
    None: "",
}


def describe_comparison(comparison: RobotComparison, population: Population) -> str:
    """Say which robot earns more, and whether the data settle that."""
    names = robot_names([comparison])
    sentences = [f"With these people, {_BEST_POLICIES[comparison.verdicts.optimal_policies]}."]
    best_is_tied = any(BEST in pair and _is_tie(lead) for pair, lead in comparison.leads.items())
    for (first, second), lead in comparison.leads.items():
        # If the best robot ties with another, its lead over the third would repeat that one's.
        is_repetition = best_is_tied and first == BEST and not _is_tie(lead)
        if not is_repetition:
            sentences.append(_describe_lead(names[first], names[second], lead))
    for robot in ROBOTS:
        if robot not in comparison.rewards:
            sentences.append(f"The {names[robot]} robot is too large to solve.")
    return _join(*sentences, _explain_missing_intervals(population))


def describe_lengths(comparisons: Sequence[RobotComparison], population: Population) -> str:
    """Say at which lengths of the game the best robot hides its type, and at which it does not."""
    lengths_by_verdict = defaultdict(list)
    for comparison in comparisons:
        lengths_by_verdict[comparison.verdicts.optimal_policies].append(comparison.steps)
    verdicts = [
        f"For {format_lengths(lengths)}, {_BEST_POLICIES[verdict]}."
        for verdict, lengths in lengths_by_verdict.items()
    ]
    return _join(
        describe_crossover(comparisons),
        *verdicts,
        describe_unsettled_lengths(comparisons),
        _explain_missing_intervals(population),
    )


def crossover_length(comparisons: Sequence[RobotComparison]) -> int | None:
    """Return the shortest game in which every best policy reveals something, if there is one."""
    for comparison in comparisons:
        if comparison.verdicts.optimal_policies is OptimalPolicies.TRANSPARENT:
            return comparison.steps
    return None


def describe_crossover(comparisons: Sequence[RobotComparison]) -> str:
    """Say from what length the best robot reveals something, by its actions or their outcomes."""
    steps = crossover_length(comparisons)
    if steps is None:
        longest = format_lengths([comparisons[-1].steps])
        return f"With these people, the best robot never has to reveal anything, up to {longest}."
    shortest = format_lengths([steps])
    return f"With these people, the best robot first has to reveal something at {shortest}."


def describe_unsettled_lengths(comparisons: Sequence[RobotComparison]) -> str:
    """Say at which lengths the opaque and transparent robots' order is uncertain, or return ""."""
    lengths = [
        comparison.steps
        for comparison in comparisons
        if comparison.transparent_lead and comparison.transparent_lead.has_uncertain_sign
    ]
    if not lengths:
        return ""
    names = robot_names(comparisons)
    robots = f"the {names[OPAQUE]} and {names[TRANSPARENT]} robots"
    return f"For {format_lengths(lengths)}, the data do not settle the order of {robots}."


def pilot_warnings(population: Population, steps: int) -> list[str]:
    """Return warnings of what the pilot cannot show about games of up to `steps`."""
    warnings = []
    if population.simulated:
        warnings.append("these people were fitted to simulated participants")
    if population.observed and steps > population.observed.steps:
        longest = format_lengths([population.observed.steps])
        warnings.append(
            f"nobody was observed in a game of more than {longest}, "
            "so longer ones are extrapolation"
        )
    return warnings


def plan_warnings(policy: BestPolicy, population: Population) -> list[str]:
    """Return the pilot's warnings, and one if the plan leads where nobody was observed."""
    steps = policy.game.steps
    warnings = pilot_warnings(population, steps)
    if population.observed is None:
        return warnings
    unobserved = extrapolation_probabilities(policy, population.observed, steps)
    if unobserved:
        warnings.append(
            f"in {100 * sum(unobserved.values()):.3g}% of games of {format_lengths([steps])}, "
            "the plan leads where nobody was observed, so what people do there is extrapolation: "
            f"{describe_situations(list(unobserved))}"
        )
    return warnings


def _explain_missing_intervals(population: Population) -> str:
    if population.resamples:
        return ""
    if population.too_few_for_intervals:
        return (
            f"The pilot had only {population.participants} participants, too few for intervals, "
            "so it does not settle the robots' order."
        )
    return "The file has no resamples, so its numbers are taken as certain."


def _is_tie(lead: Estimate) -> bool:
    return lead.value == 0 and not lead.has_uncertain_sign


def _describe_lead(first: str, second: str, lead: Estimate) -> str:
    if _is_tie(lead):
        return f"The {first} robot earns the same as the {second} one."
    if lead.value < 0:
        first, second, lead = second, first, -lead
    claim = f"The {first} robot earns {lead.value:.3g} more than the {second} one"
    if lead.interval is None:
        return f"{claim}."
    low, high = lead.interval
    caveat = ", so the data do not settle their order" if lead.has_uncertain_sign else ""
    return f"{claim} (95% interval {low:.3g} to {high:.3g}{caveat})."


def _join(*sentences: str) -> str:
    return " ".join(sentence for sentence in sentences if sentence)
