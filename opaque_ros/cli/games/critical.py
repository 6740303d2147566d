"""`opaque critical`: where a policy's choice matters most, as a list and as a briefing."""

import argparse
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from opaque_ros.cli.games import options as options
from opaque_ros.cli.games.formatting import setting_columns
from opaque_ros.cli.printing import announce_written, json_line
from opaque_ros.critical import (
    Briefing,
    Selection,
    brief,
    briefing_html,
    find_critical,
    load_briefing,
    save_briefing,
)
from opaque_ros.critical.selection import CriticalityMethod
from opaque_ros.critical.table_policy import TablePolicy
from opaque_ros.errors import InputError, choose
from opaque_ros.games import Game
from opaque_ros.games.files.loading import GAME_NAMES
from opaque_ros.io.files import read_text, write_text
from opaque_ros.io.text import format_columns
from opaque_ros.solver import load_table, solve

MAX_FILE_BYTES = 100_000_000

_GAME_OPTIONS = ("transparent", "steps", "human", "rate", "weight", "prior", "start")
_SELECTION_OPTIONS = ("method", "threshold", "top", "count", "temperature", "seed")


@dataclass(frozen=True)
class _Side:
    """One policy of the report: a type playing a table, or a briefing made earlier."""

    name: str
    policy: TablePolicy | Briefing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "GAME may also be a policy table, or a briefing saved as JSON."
    options.add_game(parser)
    parser.add_argument("--robot-type", metavar="NAME", help="the type to brief, such as capable")
    parser.add_argument(
        "--all", action="store_true", help="list every reachable state, unclustered"
    )
    parser.add_argument(
        "--output",
        type=Path,
        metavar="FILE",
        help="the page or, if named .json, the briefing's data",
    )
    options.add_setting(parser)
    options.add_start(parser)
    add = parser.add_argument_group("which states are critical").add_argument
    add(
        "--method",
        metavar="value|entropy",
        help="best Q less mean Q (the default), or a soft policy's entropy",
    )
    add(
        "--threshold",
        type=float,
        metavar="T",
        help="those with a value gap above T, or an entropy below T nats",
    )
    add(
        "--top",
        type=float,
        metavar="F",
        help="this fraction of them (default: 0.1, but at least the count)",
    )
    add(
        "--count",
        type=int,
        metavar="K",
        help="how many to show, one from each cluster (default: 10)",
    )
    add(
        "--temperature",
        type=float,
        metavar="T",
        help="of the soft policy, in units of reward (default: 1)",
    )
    add("--seed", type=int, metavar="N", help="for the clusters and the random states (default: 0)")
    add = parser.add_argument_group("a second policy, side by side").add_argument
    add("--beside", metavar="OTHER", help="another game, table or briefing")
    add("--beside-type", metavar="NAME", help="another robot type")
    add("--beside-transparent", action="store_true", help="the transparent baseline")


def run(arguments: argparse.Namespace) -> None:
    selection = Selection(**_given(arguments, _SELECTION_OPTIONS))
    has_two = bool(arguments.beside or arguments.beside_type or arguments.beside_transparent)
    as_data = bool(arguments.output and arguments.output.suffix.lower() == ".json")
    if has_two and as_data:
        raise InputError(
            f"{arguments.output}: a JSON briefing holds one policy; name an .html file to "
            "compare two"
        )
    sides = [_side(arguments), *([_side(_other(arguments))] if has_two else [])]
    if not any(isinstance(side.policy, TablePolicy) for side in sides):
        for option in _given(arguments, (*_SELECTION_OPTIONS, "all")):
            raise InputError(
                f"--{option} needs a game or a table, and {arguments.game} is a finished briefing"
            )
    output = arguments.output or (None if arguments.json else _default_output(arguments, sides))
    if output and as_data:
        save_briefing(_briefing(sides[0], selection), output)
    elif output:
        write_text(output, briefing_html(*(_briefing(side, selection) for side in sides)))
    if arguments.json:
        first, *others = (_record(side, selection, arguments.all) for side in sides)
        print(json_line({**first, "beside": others[0]} if others else first), end="")
    else:
        print("\n\n".join(_account(side, selection, arguments.all) for side in sides))
    if output:
        announce_written("the briefing", output)


def _given(arguments: argparse.Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    return {
        name: value
        for name in names
        if (value := getattr(arguments, name)) is not None and value is not False
    }


def _other(arguments: argparse.Namespace) -> argparse.Namespace:
    """The second policy is the first, but for what the `--beside` options change.

    A stored one is taken as it is.
    """
    changes = {
        "game": arguments.beside or arguments.game,
        "robot_type": arguments.beside_type or arguments.robot_type,
    }
    if arguments.beside and _stored_format(arguments.beside):
        changes |= dict.fromkeys(_GAME_OPTIONS)
    if arguments.beside_transparent:
        changes["transparent"] = True
    return argparse.Namespace(**{**vars(arguments), **changes})


def _stored_format(name: str) -> str | None:
    """Which of this package's JSON files a name is, if either.

    `load_game` reports a file that cannot be read.
    """
    if name in GAME_NAMES or not os.path.isfile(name):  # noqa: PTH113, as Path.is_file raises for an overlong name
        return None
    found = re.search(
        r'"format"\s*:\s*"opaque-(policy-table|briefing)"', read_text(Path(name), MAX_FILE_BYTES)
    )
    return found[1] if found else None


def _side(arguments: argparse.Namespace) -> _Side:
    name, stored = options.game_name(arguments), _stored_format(arguments.game)
    if stored is None:
        with options.chosen_game(arguments) as game:
            robot_type = _robot_type(arguments, game)
            return _Side(
                name, TablePolicy(solve(game, transparent=arguments.transparent).table, robot_type)
            )
    path = Path(arguments.game)
    for option in _given(arguments, _GAME_OPTIONS):
        raise InputError(
            f"{path} is already solved, so the option for {option!r} cannot change it; give its "
            "game"
        )
    if arguments.output and arguments.output.resolve() == path.resolve():
        raise InputError(f"{arguments.output}: this is the policy's own file; write to another")
    if stored == "briefing":
        return _Side(name, load_briefing(path))
    table = load_table(path)
    return _Side(name, TablePolicy(table, _robot_type(arguments, table.game)))


def _robot_type(arguments: argparse.Namespace, game: Game) -> str:
    if arguments.robot_type is None:
        raise InputError(
            f"say which type to brief with --robot-type; choose from {', '.join(game.types)}"
        )
    return choose(arguments.robot_type, game.types, "robot type")


def _default_output(arguments: argparse.Namespace, sides: list[_Side]) -> Path:
    words = []
    for side in sides:
        words += [] if side is sides[0] else ["beside", side.name]
        if isinstance(side.policy, TablePolicy):
            words += ["transparent"] * side.policy.table.transparent + [
                re.sub(r"\W+", "_", side.policy.robot_type)
            ]
    return options.default_output(arguments, "-".join([*words, "critical"]), ".html")


def _title(side: _Side) -> str:
    if isinstance(side.policy, Briefing):
        return side.policy.title
    baseline = " (transparent baseline)" if side.policy.table.transparent else ""
    return f"{side.name}{baseline}: the {side.policy.robot_type} robot"


def _briefing(side: _Side, selection: Selection) -> Briefing:
    if isinstance(side.policy, Briefing):
        return side.policy
    return brief(side.policy.table, side.policy.robot_type, title=_title(side), selection=selection)


def _record(side: _Side, selection: Selection, everything: bool) -> dict[str, Any]:
    """The states shown, most critical first, or every state in the order of play."""
    if isinstance(policy := side.policy, Briefing):
        keys = ("key", "caption", "action", "criticality")
        return {
            "title": policy.title,
            "states": [{key: getattr(e, key) for key in keys} for e in policy.critical],
        }
    game, situations = policy.table.game, policy.situations()
    findings = find_critical(policy.assess(situations), selection)
    critical = findings.critical
    return {
        **setting_columns(side.name, game.human, game.steps),
        "transparent": policy.table.transparent,
        "robot_type": policy.robot_type,
        "method": selection.method.value,
        "temperature": selection.temperature,
        "reachable": len(situations),
        "critical": critical.sum(),
        "states": [
            {
                "step": situations[row].step,
                "state": situations[row].state,
                "belief": situations[row].belief[game.ranking[-1]],
                "action": policy.action(situations[row]),
                "criticality": findings.criticality[row],
                "critical": critical[row],
                "entropy": findings.entropy[row],
                "beliefs": dict(zip(game.types, situations[row].belief, strict=True)),
                "human_action": policy.table.human_action(situations[row]),
                "q_values": policy.q_values(situations[row]),
                "memory": policy.table.memory_in_words(situations[row]),
            }
            for row in (range(len(situations)) if everything else findings.shown)
        ],
    }


def _account(side: _Side, selection: Selection, everything: bool) -> str:
    record = _record(side, selection, everything)
    heading, columns = _title(side), ["action", "criticality", "caption"]
    if isinstance(policy := side.policy, TablePolicy):
        game = policy.table.game
        columns = [
            "step",
            *["state"] * any(each["state"] is not None for each in record["states"]),
            "belief",
            "action",
            "criticality",
        ]
        columns += ["critical"] * everything
        heading += f"\nCritical states by {selection.method.value}"
        if selection.method is CriticalityMethod.ENTROPY:
            columns.append("entropy")
            heading += f" at temperature {selection.temperature:g}"
        heading += f": {record['critical']:,} of {record['reachable']:,}."
        columns += ["memory"] * any(each["memory"] for each in record["states"])
        if len(policy.actions) == 1:
            heading += " This type has one action, so it never has a choice."
        elif record["states"]:
            heading += f" The belief is in {game.types[game.ranking[-1]]}."
    rows = [[_printed(state[column]) for column in columns] for state in record["states"]]
    return f"{heading}\n\n{format_columns([columns, *rows])}" if rows else heading


def _printed(value: object) -> object:
    if isinstance(value, float):
        return np.format_float_positional(value, 9, trim="-")
    return bool(value) if isinstance(value, np.bool_) else value
