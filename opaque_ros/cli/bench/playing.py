"""What `demo` and `tabletop` share: which robots play, where the display is served, and the
report.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from opaque_ros.errors import InputError, choose
from opaque_ros.io.records import to_plain
from opaque_ros.io.resources import shipped_path
from opaque_ros.io.text import format_columns, wrap_paragraph
from opaque_ros.rig.checks import tower_game
from opaque_ros.solver import PolicyTable, load_table, solve
from opaque_ros.text import points
from opaque_ros.trial.earnings import compare_earnings, earnings_of, explain_earnings
from opaque_ros.web.screen import IDLE_SECONDS

if TYPE_CHECKING:
    from opaque_ros.nodes.clients.towers import PlayedTower

ALGORITHMS = ("opaque", "transparent")
_OVER_ALL_TYPES = (
    "Each tower above had one type of robot. The person does not know the type, so the paper "
    "compares robots by their average over all types. With the best partner, who knows the policy "
    "but not the type, they earn:"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    policy = parser.add_mutually_exclusive_group()
    policy.add_argument(
        "--algorithm", type=str.lower, choices=ALGORITHMS, help="play this shipped policy"
    )
    policy.add_argument(
        "--table", type=Path, metavar="FILE", help="play this table from `opaque solve`"
    )
    parser.add_argument(
        "--robot-type", metavar="NAME", help="confused or capable, in the shipped tables"
    )
    parser.add_argument(
        "--towers", type=int, metavar="N", help="with visitors: exit after N towers"
    )
    add_idle(parser)
    parser.add_argument(
        "--seed", type=int, help="makes hidden types and the simulated person's errors repeatable"
    )
    parser.add_argument(
        "--host", default="127.0.0.1", help="where to serve the display (default: %(default)s)"
    )
    parser.add_argument(
        "--port", type=int, default=0, help="the display's port (default: any free one)"
    )
    parser.add_argument("--json", action="store_true", help="print the towers as one JSON object")


def add_idle(parser: argparse.ArgumentParser) -> None:
    meaning = (
        "with nobody there, go back to the opening screen after this long; 0 never does (default: "
        "%(default)g)"
    )
    parser.add_argument("--idle", type=float, default=IDLE_SECONDS, metavar="SECONDS", help=meaning)


def say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def load_tables(arguments: argparse.Namespace) -> dict[Path, PolicyTable]:
    """The tower tables that the options leave in play."""
    algorithms = [arguments.algorithm] if arguments.algorithm else ALGORITHMS
    paths = (
        [arguments.table]
        if arguments.table
        else [shipped_path("policies", f"tower-{name}.json") for name in algorithms]
    )
    tables = {path: load_table(path) for path in paths}
    check_options(arguments, tables)
    return tables


def check_options(arguments: argparse.Namespace, tables: dict[Path, PolicyTable]) -> None:
    """Raise `InputError` unless these are towers that the options suit.

    `--robot-type` gets their spelling.
    """
    for path, table in tables.items():
        types = tower_game(table, path).types
        arguments.robot_type = arguments.robot_type and choose(
            arguments.robot_type, types, "robot type"
        )
    if arguments.towers is not None and arguments.towers < 1:
        raise InputError(f"--towers must be at least 1, not {arguments.towers}")
    if not arguments.idle >= 0:
        raise InputError(f"--idle must be 0 or more, not {arguments.idle:g}")


@contextmanager
def run_folder(parent: Path | None) -> Iterator[Path]:
    """A new numbered folder under `parent`, so that no run overwrites another; or one that is
    thrown away.
    """
    if parent is None:
        with tempfile.TemporaryDirectory(prefix="opaque-") as scratch:
            yield Path(scratch)
        return
    try:
        parent.mkdir(parents=True, exist_ok=True)
        numbers = [int(path.name[4:]) for path in parent.glob("run-*") if path.name[4:].isdecimal()]
        folder = parent / f"run-{max(numbers, default=0) + 1}"
        folder.mkdir()
    except OSError as error:
        raise InputError(f"{parent}: cannot be written: {error.strerror}") from error
    yield folder


def tower_record(table: PolicyTable, robot_type: str, tower: "PlayedTower") -> dict[str, object]:
    return {"algorithm": table.algorithm, "robot_type": robot_type, **to_plain(tower)}


def rival_of(tables: Sequence[PolicyTable]) -> PolicyTable | None:
    """For a lone table, the other algorithm's, where its game can be solved for that."""
    if len(tables) > 1:
        return None
    try:
        return solve(tables[0].game, transparent=not tables[0].transparent).table
    except InputError as error:
        say(f"There is no other algorithm to compare with: {error}")
        return None


def say_earnings(tables: Sequence[PolicyTable]) -> None:
    """One tower shows one type, and a lucky one can mislead.

    So end with every type, and the reason.
    """
    if rival := rival_of(tables):
        tables = [*tables, rival]
    game = tables[0].game
    types = (f"{name} ({prior:.0%})" for name, prior in zip(game.types, game.prior, strict=True))
    rows = [("robot", *types, "average")]
    for table in tables:
        earned = earnings_of(table)
        scores = (f"{sum(tower.gains):g}" for tower in earned.towers)
        rows.append(
            (f"{table.algorithm}, {earned.aim.value}", *scores, points(round(earned.average, 2)))
        )
    for part in (
        wrap_paragraph(_OVER_ALL_TYPES),
        format_columns(rows),
        wrap_paragraph(explain_earnings(compare_earnings(tables))),
    ):
        say(f"\n{part}")


def report(towers: list[dict[str, object]], arguments: argparse.Namespace) -> None:
    if arguments.json:
        print(json.dumps({"towers": towers}))
