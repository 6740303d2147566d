"""`opaque solve` and `opaque crossover` with `--people`."""

import argparse
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from opaque_ros.cli.games import options as options
from opaque_ros.cli.games.formatting import (
    format_start_and_prior,
    policy_table_json,
    setting_columns,
)
from opaque_ros.cli.printing import Record, announce_written, json_line, print_warnings
from opaque_ros.errors import InputError
from opaque_ros.games import reporting_user_errors
from opaque_ros.io.csv_writer import records_csv
from opaque_ros.io.files import write_text
from opaque_ros.io.records import to_plain
from opaque_ros.io.text import format_columns, wrap_paragraph
from opaque_ros.people.model import parameters_of
from opaque_ros.people.planning.advice import advise, advise_on_length, doubts, first_transparent
from opaque_ros.people.planning.best_policy import BestPolicy
from opaque_ros.people.planning.comparison import (
    BEST,
    OPAQUE,
    ROBOTS,
    TRANSPARENT,
    Outlook,
    bits_revealed,
    outlooks,
    robot_names,
)
from opaque_ros.people.population import Population, load_people
from opaque_ros.solver import PolicyTable

_NOT_WITH_PEOPLE = (
    "transparent",
    "figure",
    "curves",
    "trade_off",
    "list_weights",
    "hidden_for",
    "shown_by",
)
_MOST_STEPS_SHOWN = 6
_DIGITS_SHOWN = 7


def solve(arguments: argparse.Namespace) -> None:
    output = arguments.output or (
        None if arguments.json else options.default_output(arguments, "planned", ".json")
    )
    with _planned(arguments, None) as (policy, population):
        (outlook,) = outlooks(policy, population.resamples, [policy.game.steps])
        bits, warnings = bits_revealed(policy), print_warnings(*doubts(policy, population))
        table = (
            policy_table_json(lambda: policy.table, required=bool(arguments.output))
            if output
            else None
        )
    if output and table:
        write_text(output, table)
    if arguments.json:
        game = policy.game
        record = {
            **to_plain(outlook.verdicts),
            "bits_revealed": bits,
            **_comparison(outlook),
            "summary": advise(outlook, population),
            "warnings": warnings,
            **setting_columns(options.game_name(arguments), game.human, game.steps),
            "people": {"model": policy.people.name, "parameters": parameters_of(policy.people)},
            "types": game.types,
            "prior": game.prior,
            "start": game.start,
        }
        print(json_line(record), end="")
    else:
        facts = [
            ("steps", outlook.steps),
            ("bits revealed", "too large to solve" if bits is None else bits),
        ]
        blocks = [
            _headline(arguments, policy, population),
            format_columns(facts),
            _rewards(outlook),
        ]
        blocks += [_plan(policy.table)] if table else []
        print(wrap_paragraph(advise(outlook, population)), *blocks, sep="\n\n")
    if output and table:
        announce_written("the best robot's table", output)


def crossover(arguments: argparse.Namespace, output: Path | None, kind: str | None) -> None:
    with _planned(arguments, arguments.max_steps) as (policy, population):
        found = outlooks(policy, population.resamples, range(1, arguments.max_steps + 1))
        warnings = print_warnings(*doubts(policy, population))
    headline, summary = (
        _headline(arguments, policy, population),
        advise_on_length(found, population),
    )
    names = robot_names(found)
    rows = [_row(outlook, names) for outlook in found]
    lengths = [{**row, **_comparison(outlook)} for row, outlook in zip(rows, found, strict=True)]
    first = first_transparent(found)
    head = {"steps": first, "advised_steps": first, "summary": summary, "warnings": warnings}
    record = json_line({**head, "lengths": lengths})
    if output and kind in (".csv", ".json"):
        write_text(output, record if kind == ".json" else records_csv(rows))
    elif output:
        from opaque_ros.people.planning.figure import (
            draw_outlooks,
        )  # slow to load, and not needed for --json

        draw_outlooks(found, population.observed, headline, output)
    if arguments.json:
        print(record, end="")
    else:
        heading = (
            "steps",
            *names.values(),
            f"{names[TRANSPARENT]} less {names[OPAQUE]}",
            "best policies",
        )
        print(
            wrap_paragraph(summary),
            headline,
            format_columns([heading, *map(_line, found)]),
            sep="\n\n",
        )
    if output:
        announce_written("the report", output)


@contextmanager
def _planned(
    arguments: argparse.Namespace, steps: int | None
) -> Iterator[tuple[BestPolicy, Population]]:
    """Use the policy inside: a Python game's code, and that of a lab's own model, run until it is
    done with.
    """
    for option in (name for name in _NOT_WITH_PEOPLE if _is_given(getattr(arguments, name, None))):
        raise InputError(
            f"--{option.replace('_', '-')} does not go with --people, which compares all three "
            "robots"
        )
    if arguments.output and arguments.output.resolve() == arguments.people.resolve():
        raise InputError(f"{arguments.output}: this is the people's own file; write to another")
    population = load_people(arguments.people)
    with options.chosen_game(arguments) as game, reporting_user_errors(population.code):
        game = game if steps is None else game.replace(steps=steps)
        population = population.for_game(game, arguments.people)
        yield BestPolicy(game, population.people), population


def _is_given(option: object) -> bool:
    return option is not None and option is not False


def _headline(arguments: argparse.Namespace, policy: BestPolicy, population: Population) -> str:
    fitted = (
        f" fitted to {population.participants} {'simulated ' * population.simulated}participants"
    )
    people = f"{policy.people.name} people{fitted * bool(population.participants)}"
    return f"{options.game_name(arguments)}: {people}, {format_start_and_prior(policy.game)}"


def _comparison(outlook: Outlook) -> Record:
    keys = _as_keys(robot_names([outlook]))
    rewards = {
        keys[robot]: {"expected_reward": own.value, "interval": own.interval}
        for robot, own in outlook.rewards.items()
    }
    leads = {
        f"{keys[first]}_less_{keys[second]}": {
            **to_plain(lead),
            "settled": lead.interval and not lead.has_open_sign,
        }
        for (first, second), lead in outlook.leads.items()
    }
    return {"robots": dict.fromkeys(ROBOTS) | rewards, "leads": leads}


def _row(outlook: Outlook, names: Mapping[str, str]) -> Record:
    rewards = {name: estimate.value for name, estimate in outlook.rewards.items()}
    lead, keys = outlook.leads.get((TRANSPARENT, OPAQUE)), _as_keys(names)
    low, high = lead.interval if lead and lead.interval else (None, None)
    return {
        "steps": outlook.steps,
        **vars(outlook.verdicts),
        f"{keys[OPAQUE]}_reward": rewards.get(OPAQUE),
        f"{keys[TRANSPARENT]}_reward": rewards.get(TRANSPARENT),
        f"{keys[TRANSPARENT]}_lead": lead and lead.value,
        f"{keys[TRANSPARENT]}_lead_low": low,
        f"{keys[TRANSPARENT]}_lead_high": high,
    }


def _as_keys(names: Mapping[str, str]) -> dict[str, str]:
    """The robots' names as JSON and CSV spell them, such as eq_4."""
    return {robot: name.lower().replace(". ", "_") for robot, name in names.items()}


def _line(outlook: Outlook) -> list[object]:
    rewards = [
        _shown(outlook.rewards[name].value, outlook) if name in outlook.rewards else None
        for name in ROBOTS
    ]
    lead = outlook.leads.get((TRANSPARENT, OPAQUE))
    return [outlook.steps, *rewards, lead and f"{lead:.4g}", outlook.verdicts.optimal_policies]


def _rewards(outlook: Outlook) -> str:
    names = robot_names([outlook])
    rows = [
        (
            names[name],
            _shown(own.value, outlook),
            own.interval and "{:.4g} to {:.4g}".format(*own.interval),
        )
        for name, own in outlook.rewards.items()
    ]
    heading = "robot", "expected reward", "95% interval" * bool(outlook.rewards[BEST].interval)
    return format_columns([heading, *rows])


def _shown(reward: float, outlook: Outlook) -> str:
    """To as many decimals as the largest of the robots' rewards has room for."""
    largest = max(abs(each.value) for each in outlook.rewards.values()) or 1.0
    rounded = round(reward, _DIGITS_SHOWN - 1 - math.floor(math.log10(largest))) or 0.0
    return f"{rounded:.{_DIGITS_SHOWN}g}"


def _plan(table: PolicyTable) -> str:
    """What each type may do in the first steps."""
    game, rows = table.game, []
    for robot_type in game.types:
        layer, own = [table.start], list[str]()
        while layer and len(own) < _MOST_STEPS_SHOWN:
            actions = {situation: table.robot_action(situation, robot_type) for situation in layer}
            own.append(" or ".join(dict.fromkeys(actions.values())))
            arrivals = (
                table.after(situation, human, robot, outcome)
                for situation, robot in actions.items()
                for human in table.human_chances(situation)
                for outcome in table.outcomes(situation, human, robot, robot_type)
            )
            layer = [
                situation for situation in dict.fromkeys(arrivals) if not table.is_over(situation)
            ]
        rows.append((robot_type, ", ".join(own + ["..."] * bool(layer))))
    return f"The best robot's moves, step by step:\n{format_columns(rows)}"
