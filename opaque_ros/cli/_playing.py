"""What `demo` and `tabletop` share: which robots play, where the display is served, and the report."""

import argparse
import json
import random
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from opaque_ros._files import shipped
from opaque_ros._records import to_plain
from opaque_ros.errors import InputError, choose
from opaque_ros.rig.fit import tower_game
from opaque_ros.solver import PolicyTable, load_table

if TYPE_CHECKING:
    from opaque_ros.nodes.clients.remote import Remote
    from opaque_ros.nodes.clients.scripted import PlayedTower
    from opaque_ros.web.screen import Controls

ALGORITHMS = ("opaque", "transparent")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    policy = parser.add_mutually_exclusive_group()
    policy.add_argument("--algorithm", type=str.lower, choices=ALGORITHMS, help="play only this shipped policy")
    policy.add_argument("--table", type=Path, metavar="FILE", help="play this table from `opaque solve`")
    parser.add_argument("--robot-type", metavar="NAME", help="confused or capable, in the shipped tables")
    parser.add_argument("--towers", type=int, metavar="N", help="with visitors: exit after N towers")
    parser.add_argument("--seed", type=int, help="makes hidden types and the simulated person's errors repeatable")
    parser.add_argument("--host", default="127.0.0.1", help="where to serve the display (default: %(default)s)")
    parser.add_argument("--port", type=int, default=0, help="the display's port (default: any free one)")
    parser.add_argument("--json", action="store_true", help="print the towers as one JSON object")


def say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def load_tables(arguments: argparse.Namespace) -> dict[Path, PolicyTable]:
    """The tower tables that the options leave in play."""
    algorithms = [arguments.algorithm] if arguments.algorithm else ALGORITHMS
    paths = [arguments.table] if arguments.table else [shipped("policies", f"tower-{name}.json") for name in algorithms]
    tables = {path: load_table(path) for path in paths}
    for path, table in tables.items():
        types = tower_game(table, path).types
        arguments.robot_type = arguments.robot_type and choose(arguments.robot_type, types, "robot type")
    if arguments.towers is not None and arguments.towers < 1:
        raise InputError(f"--towers must be at least 1, not {arguments.towers}")
    return tables


@contextmanager
def run_folder(parent: Path | None) -> Iterator[Path]:
    """A new numbered folder under `parent`, so that no run overwrites another; or one that is thrown away."""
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
    return {"algorithm": ALGORITHMS[table.transparent], "robot_type": robot_type, **to_plain(tower)}


def host_visitors(
    remote: "Remote", controls: "Controls", tables: dict[Path, PolicyTable], arguments: argparse.Namespace
) -> list[dict[str, object]]:
    """Play until Ctrl-C or `--towers`. Each type is drawn with its prior."""
    from opaque_ros.nodes.clients.visitors import Host, Robot

    games = {path: tower_game(table, path) for path, table in tables.items()}
    robots = [
        Robot(path, name, 1.0 if arguments.robot_type else prior)
        for path, game in games.items()
        for name, prior in zip(game.types, game.prior, strict=True)
        if arguments.robot_type in (None, name)
    ]
    say("Open it in a browser to play. Ctrl-C ends.")
    records = []
    with suppress(KeyboardInterrupt):
        for robot, tower in Host(remote, controls, say).towers(robots, random.Random(arguments.seed)):
            records.append(tower_record(tables[robot.table], robot.robot_type, tower))
            if len(records) == arguments.towers:
                remote.within(1.0, lambda: False)  # Lets the answer reach the page.
                break
    return records


def report(towers: list[dict[str, object]], arguments: argparse.Namespace) -> None:
    if arguments.json:
        print(json.dumps({"towers": towers}))
