"""`opaque critical`: lists the states where a policy's choice matters most, and briefs on them."""

import argparse
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from opaque_ros.cli.games import options
from opaque_ros.cli.games.formatting import setting_columns
from opaque_ros.cli.printing import announce_written, json_line
from opaque_ros.critical.briefing import Briefing, load_briefing, save_briefing
from opaque_ros.critical.page import briefing_html
from opaque_ros.critical.selection import CriticalityMethod, Selection, find_critical
from opaque_ros.critical.table_policy import TablePolicy, brief
from opaque_ros.errors import InputError, choose
from opaque_ros.games import Game
from opaque_ros.games.files.loading import GAME_NAMES
from opaque_ros.games.user_code import reporting_user_errors
from opaque_ros.io.files import read_text, write_text
from opaque_ros.solver import load_table, solve
from opaque_ros.text import format_columns

_MAX_FILE_BYTES = 100_000_000
_DECIMALS = 9
_FORMAT_KEY = re.compile(r'"format"\s*:\s*"opaque-(policy-table|briefing)"')
_GAME_OPTIONS = ("transparent", "steps", "human", "rate", "weight", "prior", "start")
_SELECTION_OPTIONS = ("method", "threshold", "top", "count", "temperature", "seed")


@dataclass(frozen=True)
class _SolvedSubject:
    """A robot type playing a policy table, whose critical states are yet to be found."""

    name: str
    policy: TablePolicy
    selection: Selection
    list_all: bool

    @property
    def title(self) -> str:
        baseline = " (transparent baseline)" if self.policy.table.transparent else ""
        return f"{self.name}{baseline}: the {self.policy.robot_type} robot"

    @property
    def filename_words(self) -> list[str]:
        robot_type = re.sub(r"\W+", "_", self.policy.robot_type)
        return ["transparent", robot_type] if self.policy.table.transparent else [robot_type]

    def briefing(self) -> Briefing:
        table, robot_type = self.policy.table, self.policy.robot_type
        return brief(table, robot_type, title=self.title, selection=self.selection)

    def record(self) -> dict[str, Any]:
        """Return the states shown, most critical first, or all states in the order of play."""
        policy, table, game = self.policy, self.policy.table, self.policy.table.game
        situations = policy.situations()
        found = find_critical(policy.assess(situations), self.selection)
        is_critical = found.critical.tolist()
        states = []
        for row in range(len(situations)) if self.list_all else found.shown:
            situation = situations[row]
            states.append(
                {
                    "step": situation.step,
                    "state": situation.state,
                    "belief": situation.belief[game.ranking[-1]],
                    "action": policy.action(situation),
                    "criticality": found.criticality[row],
                    "critical": is_critical[row],
                    "entropy": found.entropy[row],
                    "beliefs": dict(zip(game.types, situation.belief, strict=True)),
                    "human_action": table.human_action(situation),
                    "q_values": policy.q_values(situation),
                    "memory": table.memory_in_words(situation),
                }
            )
        return {
            **setting_columns(self.name, game.human, game.steps),
            "transparent": table.transparent,
            "robot_type": policy.robot_type,
            "method": self.selection.method.value,
            "temperature": self.selection.temperature,
            "reachable": len(situations),
            "sampled": not table.is_complete,
            "critical": sum(is_critical),
            "states": states,
        }

    def text(self) -> str:
        record, game = self.record(), self.policy.table.game
        states = record["states"]
        by_entropy = self.selection.method is CriticalityMethod.ENTROPY
        method = self.selection.method.value
        if by_entropy:
            method += f" at temperature {self.selection.temperature:g}"
        summary = f"Critical states by {method}: {record['critical']:,} of {record['reachable']:,}"
        summary += ", sampled from simulated plays." if record["sampled"] else "."
        if len(self.policy.actions) == 1:
            summary += " This type has one action, so it never has a choice."
        elif states:
            summary += f" The belief is in {game.types[game.ranking[-1]]}."
        is_shown = {
            "step": True,
            "state": any(state["state"] is not None for state in states),
            "belief": True,
            "action": True,
            "criticality": True,
            "critical": self.list_all,
            "entropy": by_entropy,
            "memory": any(state["memory"] for state in states),
        }
        columns = [column for column, shown in is_shown.items() if shown]
        return _listing(f"{self.title}\n{summary}", columns, states)


@dataclass(frozen=True)
class _SavedSubject:
    """A briefing that was made earlier."""

    name: str
    saved: Briefing
    filename_words: Sequence[str] = ()

    def briefing(self) -> Briefing:
        return self.saved

    def record(self) -> dict[str, Any]:
        keys = ("key", "caption", "action", "criticality")
        states = [{key: getattr(state, key) for key in keys} for state in self.saved.critical]
        return {"title": self.saved.title, "states": states}

    def text(self) -> str:
        columns = ("action", "criticality", "caption")
        return _listing(self.saved.title, columns, self.record()["states"])


_Subject = _SolvedSubject | _SavedSubject


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "GAME may also be a policy table, or a briefing saved as JSON."
    options.add_game(parser)
    add = parser.add_argument
    add("--robot-type", metavar="NAME", help="the type to brief, such as capable")
    add("--all", action="store_true", help="list every reachable state, unclustered")
    add("--output", type=Path, metavar="FILE", help="the page or, if named .json, the briefing")
    options.add_setting(parser)
    options.add_start(parser)

    add = parser.add_argument_group("which states are critical").add_argument
    add(
        "--method",
        metavar="value|entropy",
        help="the best Q minus the mean Q (the default), or a softmax policy's entropy",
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
    add("--count", type=int, metavar="K", help="how many to show, one per cluster (default: 10)")
    add(
        "--temperature",
        type=float,
        metavar="T",
        help="of the softmax policy, in units of reward (default: 1)",
    )
    add("--seed", type=int, metavar="N", help="for the clusters and the random states (default: 0)")

    add = parser.add_argument_group("a second policy, side by side").add_argument
    add("--beside", metavar="OTHER", help="another game, table or briefing")
    add("--beside-type", metavar="NAME", help="another robot type")
    add("--beside-transparent", action="store_true", help="the transparent baseline")


def run(arguments: argparse.Namespace) -> None:
    # A Python game's code runs while it is drawn and played, as well as while it is solved.
    with reporting_user_errors(arguments.game), reporting_user_errors(arguments.beside or ""):
        printed, output = _assess(arguments)
    print(printed, end="")
    if output:
        announce_written("the briefing", output)


def _assess(arguments: argparse.Namespace) -> tuple[str, Path | None]:
    """Write the briefing, if one is due. Return the text to print, and the briefing's path."""
    selection = Selection(**_given_options(arguments, _SELECTION_OPTIONS))
    output = arguments.output
    has_second = bool(arguments.beside or arguments.beside_type or arguments.beside_transparent)
    saves_json = bool(output and output.suffix.lower() == ".json")
    if has_second and saves_json:
        raise InputError(
            f"{output}: a JSON briefing holds one policy; name an .html file to compare two"
        )
    subjects = [_load_subject(arguments, selection)]
    if has_second:
        subjects.append(_load_subject(_second_policy_arguments(arguments), selection))
    selecting = list(_given_options(arguments, (*_SELECTION_OPTIONS, "all")))
    if selecting and all(isinstance(subject, _SavedSubject) for subject in subjects):
        raise InputError(
            f"--{selecting[0]} needs a game or a table, and {arguments.game} is a finished briefing"
        )

    if not output and not arguments.json:
        output = _default_output(arguments, subjects)
    if saves_json:
        save_briefing(subjects[0].briefing(), output)
    elif output:
        write_text(output, briefing_html(*(subject.briefing() for subject in subjects)))

    if arguments.json:
        record = subjects[0].record()
        if has_second:
            record["beside"] = subjects[1].record()
        return json_line(record), output
    return "\n\n".join(subject.text() for subject in subjects) + "\n", output


def _given_options(arguments: argparse.Namespace, names: Sequence[str]) -> dict[str, Any]:
    values = {name: getattr(arguments, name) for name in names}
    return {
        name: value for name, value in values.items() if value is not None and value is not False
    }


def _second_policy_arguments(arguments: argparse.Namespace) -> argparse.Namespace:
    """Return the first policy's options as `--beside…` changes them. A file is taken as it is."""
    changes = {
        "game": arguments.beside or arguments.game,
        "robot_type": arguments.beside_type or arguments.robot_type,
    }
    if arguments.beside and _file_format(arguments.beside):
        changes |= dict.fromkeys(_GAME_OPTIONS)
    if arguments.beside_transparent:
        changes["transparent"] = True
    return argparse.Namespace(**{**vars(arguments), **changes})


def _file_format(name: str) -> str | None:
    """Return "policy-table" or "briefing" for such a file, and None for anything else."""
    if name in GAME_NAMES or not os.path.isfile(name):  # noqa: PTH113 (Path raises on long names)
        return None
    match = _FORMAT_KEY.search(read_text(Path(name), _MAX_FILE_BYTES))
    return match[1] if match else None


def _load_subject(arguments: argparse.Namespace, selection: Selection) -> _Subject:
    name, file_format = options.game_name(arguments), _file_format(arguments.game)
    if file_format is None:
        with options.chosen_game(arguments) as game:
            robot_type = _robot_type(arguments, game)
            table = solve(game, transparent=arguments.transparent).table
            return _SolvedSubject(name, TablePolicy(table, robot_type), selection, arguments.all)

    path = Path(arguments.game)
    game_options = list(_given_options(arguments, _GAME_OPTIONS))
    if game_options:
        raise InputError(
            f"{path} is already solved, so --{game_options[0]} cannot change it; give its game"
        )
    if arguments.output and arguments.output.resolve() == path.resolve():
        raise InputError(f"{arguments.output}: this is the policy's own file; write to another")
    if file_format == "briefing":
        return _SavedSubject(name, load_briefing(path))
    table = load_table(path)
    policy = TablePolicy(table, _robot_type(arguments, table.game))
    return _SolvedSubject(name, policy, selection, arguments.all)


def _robot_type(arguments: argparse.Namespace, game: Game) -> str:
    if arguments.robot_type is None:
        raise InputError(
            f"say which type to brief with --robot-type; choose from {', '.join(game.types)}"
        )
    return choose(arguments.robot_type, game.types, "robot type")


def _default_output(arguments: argparse.Namespace, subjects: Sequence[_Subject]) -> Path:
    words = list(subjects[0].filename_words)
    for second in subjects[1:]:
        words += ["beside", second.name, *second.filename_words]
    return options.default_output(arguments, "-".join([*words, "critical"]), ".html")


def _listing(heading: str, columns: Sequence[str], states: Sequence[dict[str, Any]]) -> str:
    if not states:
        return heading
    rows = [[_format_cell(state[column]) for column in columns] for state in states]
    return f"{heading}\n\n{format_columns([columns, *rows])}"


def _format_cell(value: object) -> object:
    if isinstance(value, float):
        return np.format_float_positional(value, _DECIMALS, trim="-")
    if isinstance(value, tuple):
        return tuple(round(part, _DECIMALS) if isinstance(part, float) else part for part in value)
    return value
