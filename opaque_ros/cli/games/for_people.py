"""`opaque solve --people` and `opaque crossover --people`."""

import argparse
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from opaque_ros.cli.games import options
from opaque_ros.cli.games.formatting import (
    format_start_and_prior,
    policy_table_json,
    setting_columns,
)
from opaque_ros.cli.printing import Record, announce_written, json_line, print_warnings
from opaque_ros.errors import InputError
from opaque_ros.games.user_code import reporting_user_errors
from opaque_ros.io.csv_writer import records_csv
from opaque_ros.io.files import write_text
from opaque_ros.io.records import to_plain
from opaque_ros.people.model import parameters_of
from opaque_ros.people.planning.advice import (
    crossover_length,
    describe_comparison,
    describe_lengths,
    plan_warnings,
)
from opaque_ros.people.planning.best_policy import BestPolicy
from opaque_ros.people.planning.comparison import (
    BEST,
    OPAQUE,
    ROBOTS,
    TRANSPARENT,
    RobotComparison,
    bits_revealed,
    compare_robots,
    robot_names,
)
from opaque_ros.people.population import Population, load_people
from opaque_ros.solver import PolicyTable, Situation
from opaque_ros.text import format_columns, wrap_paragraph

_INCOMPATIBLE_OPTIONS = (
    "transparent",
    "figure",
    "curves",
    "trade_off",
    "list_weights",
    "hidden_for",
    "shown_by",
)
_MAX_STEPS_SHOWN = 6
_SIGNIFICANT_DIGITS = 7


def solve(arguments: argparse.Namespace) -> None:
    """Compare the three robots in one game, and write the best one's table."""
    output = arguments.output
    if not output and not arguments.json:
        output = options.default_output(arguments, "planned", ".json")
    table_json = None
    with _best_policy(arguments) as (policy, population):
        (comparison,) = compare_robots(policy, population.resamples, [policy.game.steps])
        bits = bits_revealed(policy)
        warnings = print_warnings(*plan_warnings(policy, population))
        if output:
            table_json = policy_table_json(lambda: policy.table, required=bool(arguments.output))
    if table_json:
        write_text(output, table_json)

    game, summary = policy.game, describe_comparison(comparison, population)
    if arguments.json:
        record = {
            **to_plain(comparison.verdicts),
            "bits_revealed": bits,
            **_robots_and_leads(comparison),
            "summary": summary,
            "warnings": warnings,
            **setting_columns(options.game_name(arguments), game.human, game.steps),
            "people": {"model": policy.people.name, "parameters": parameters_of(policy.people)},
            "types": game.types,
            "prior": game.prior,
            "start": game.start,
        }
        print(json_line(record), end="")
    else:
        revealed = "too large to solve" if bits is None else bits
        blocks = [
            wrap_paragraph(summary),
            _headline(arguments, policy, population),
            format_columns([("steps", game.steps), ("bits revealed", revealed)]),
            _reward_table(comparison),
        ]
        if table_json:
            blocks.append(_plan_table(policy.table))
        print(*blocks, sep="\n\n")
    if table_json:
        announce_written("the best robot's table", output)


def crossover(arguments: argparse.Namespace, output: Path | None, suffix: str | None) -> None:
    """Compare the three robots at each length, and write a report in the format of `suffix`."""
    with _best_policy(arguments, arguments.max_steps) as (policy, population):
        lengths = range(1, arguments.max_steps + 1)
        comparisons = compare_robots(policy, population.resamples, lengths)
        warnings = print_warnings(*plan_warnings(policy, population))
    headline = _headline(arguments, policy, population)
    summary = describe_lengths(comparisons, population)
    names = robot_names(comparisons)
    rows = [_csv_row(comparison, names) for comparison in comparisons]
    record = {
        "steps": crossover_length(comparisons),
        "advised_steps": crossover_length(comparisons),
        "summary": summary,
        "warnings": warnings,
        "lengths": [
            {**row, **_robots_and_leads(comparison)}
            for row, comparison in zip(rows, comparisons, strict=True)
        ],
    }
    if output and suffix == ".json":
        write_text(output, json_line(record))
    elif output and suffix == ".csv":
        write_text(output, records_csv(rows))
    elif output:
        from opaque_ros.people.planning import figure  # Matplotlib is slow to import.

        figure.draw_comparisons(comparisons, population.observed, headline, output)

    if arguments.json:
        print(json_line(record), end="")
    else:
        print(wrap_paragraph(summary), headline, _length_table(comparisons), sep="\n\n")
    if output:
        announce_written("the report", output)


@contextmanager
def _best_policy(
    arguments: argparse.Namespace, steps: int | None = None
) -> Iterator[tuple[BestPolicy, Population]]:
    """Yield the best policy. Use it inside the block, which reports errors in a user's code."""
    for option in _INCOMPATIBLE_OPTIONS:
        value = getattr(arguments, option, None)
        if value is not None and value is not False:
            flag = f"--{option.replace('_', '-')}"
            raise InputError(f"{flag} does not go with --people, which compares all three robots")
    if arguments.output and arguments.output.resolve() == arguments.people.resolve():
        raise InputError(f"{arguments.output}: this is the people's own file; write to another")
    population = load_people(arguments.people)
    with options.chosen_game(arguments) as game, reporting_user_errors(population.code):
        if steps is not None:
            game = game.replace(steps=steps)
        population = population.for_game(game, arguments.people)
        yield BestPolicy(game, population.people), population


def _robots_and_leads(comparison: RobotComparison) -> Record:
    keys = _record_keys(robot_names([comparison]))
    robots: dict[str, object] = dict.fromkeys(ROBOTS)
    for robot, reward in comparison.rewards.items():
        robots[keys[robot]] = {"expected_reward": reward.value, "interval": reward.interval}
    leads = {}
    for (first, second), lead in comparison.leads.items():
        settled = None if lead.interval is None else not lead.has_uncertain_sign
        leads[f"{keys[first]}_less_{keys[second]}"] = {**to_plain(lead), "settled": settled}
    return {"robots": robots, "leads": leads}


def _csv_row(comparison: RobotComparison, names: Mapping[str, str]) -> Record:
    keys, lead = _record_keys(names), comparison.transparent_lead
    rewards = {robot: reward.value for robot, reward in comparison.rewards.items()}
    low, high = lead.interval if lead and lead.interval else (None, None)
    return {
        "steps": comparison.steps,
        **vars(comparison.verdicts),
        f"{keys[OPAQUE]}_reward": rewards.get(OPAQUE),
        f"{keys[TRANSPARENT]}_reward": rewards.get(TRANSPARENT),
        f"{keys[TRANSPARENT]}_lead": lead.value if lead else None,
        f"{keys[TRANSPARENT]}_lead_low": low,
        f"{keys[TRANSPARENT]}_lead_high": high,
    }


def _record_keys(names: Mapping[str, str]) -> dict[str, str]:
    """Return the robots' names as JSON and CSV spell them, such as eq_4."""
    return {robot: name.lower().replace(". ", "_") for robot, name in names.items()}


def _headline(arguments: argparse.Namespace, policy: BestPolicy, population: Population) -> str:
    people = f"{policy.people.name} people"
    if population.participants:
        who = "simulated participants" if population.simulated else "participants"
        people += f" fitted to {population.participants} {who}"
    return f"{options.game_name(arguments)}: {people}, {format_start_and_prior(policy.game)}"


def _reward_table(comparison: RobotComparison) -> str:
    names = robot_names([comparison])
    has_intervals = comparison.rewards[BEST].interval is not None
    rows = [("robot", "expected reward", "95% interval" if has_intervals else "")]
    for robot, reward in comparison.rewards.items():
        interval = "{:.4g} to {:.4g}".format(*reward.interval) if reward.interval else ""
        rows.append((names[robot], _format_reward(comparison, robot), interval))
    return format_columns(rows)


def _length_table(comparisons: Sequence[RobotComparison]) -> str:
    names = robot_names(comparisons)
    lead_heading = f"{names[TRANSPARENT]} less {names[OPAQUE]}"
    rows: list[Sequence[object]] = [("steps", *names.values(), lead_heading, "best policies")]
    for comparison in comparisons:
        rewards = [_format_reward(comparison, robot) for robot in ROBOTS]
        lead = f"{comparison.transparent_lead:.4g}" if comparison.transparent_lead else ""
        rows.append((comparison.steps, *rewards, lead, comparison.verdicts.optimal_policies))
    return format_columns(rows)


def _format_reward(comparison: RobotComparison, robot: str) -> str:
    """Format a robot's reward, to as many decimals as the largest robot's reward has room for."""
    if robot not in comparison.rewards:
        return ""
    largest = max(abs(reward.value) for reward in comparison.rewards.values()) or 1.0
    decimals = _SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(largest))
    rounded = round(comparison.rewards[robot].value, decimals) + 0.0  # Never -0.0.
    return f"{rounded:.{_SIGNIFICANT_DIGITS}g}"


def _plan_table(table: PolicyTable) -> str:
    """List the actions that each robot type may take in the first steps."""
    rows = []
    for robot_type in table.game.types:
        situations = [table.start]
        steps: list[str] = []
        while situations and len(steps) < _MAX_STEPS_SHOWN:
            actions = [table.robot_action(situation, robot_type) for situation in situations]
            steps.append(" or ".join(dict.fromkeys(actions)))
            situations = _next_situations(table, situations, robot_type)
        if situations:
            steps.append("...")
        rows.append((robot_type, ", ".join(steps)))
    return f"The best robot's moves, step by step:\n{format_columns(rows)}"


def _next_situations(
    table: PolicyTable, situations: Sequence[Situation], robot_type: str
) -> list[Situation]:
    """Return the distinct situations, one step on, in which the game continues."""
    reached = []
    for situation in situations:
        robot = table.robot_action(situation, robot_type)
        for human in table.human_chances(situation):
            for successor in table.successors(situation, human, robot, robot_type):
                reached.append(successor.situation)
    return [situation for situation in dict.fromkeys(reached) if not table.is_over(situation)]
