"""`opaque play`: starts towers on a rig that is already running."""

import argparse
import itertools
import json
import random
import signal
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from opaque_ros.cli.bench import connection, hosting, playing
from opaque_ros.cli.bench.playing import say
from opaque_ros.errors import OpaqueError
from opaque_ros.io.files import write_text
from opaque_ros.rig.checks import tower_game
from opaque_ros.solver import PolicyTable
from opaque_ros.text import points
from opaque_ros.trial.remedies import Setting, remedy
from opaque_ros.trial.state import Phase
from opaque_ros.web.screen import Controls

if TYPE_CHECKING:
    from opaque_ros.nodes.clients.rig_client import RigClient
    from opaque_ros.nodes.clients.towers import PlayedTower

_START_UP = 300.0
_Record = dict[str, object]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--person",
        type=str.lower,
        choices=["real", "simulated", "visitors"],
        default="real",
        help=(
            "who stacks: someone at the table (default), the simulator's person, or visitors who "
            "guess the type"
        ),
    )
    policy = parser.add_mutually_exclusive_group()
    policy.add_argument(
        "--algorithm", type=str.lower, choices=playing.ALGORITHMS, help="default: each in turn"
    )
    policy.add_argument(
        "--table", type=Path, metavar="FILE", help="play this table from `opaque solve`"
    )
    parser.add_argument("--robot-type", metavar="NAME", help="default: each in turn")
    parser.add_argument(
        "--towers", type=int, metavar="N", help="default: 1, or no end with visitors"
    )
    playing.add_idle(parser)
    parser.add_argument(
        "--seed", type=int, help="makes hidden types and the simulated person repeatable"
    )
    parser.add_argument(
        "--abandon", action="store_true", help="first give up a tower that was left unfinished"
    )
    parser.add_argument("--json", action="store_true", help="print the towers as one JSON object")
    parser.add_argument(
        "--output", type=Path, metavar="FILE", help="write that object here, after each tower"
    )
    connection.add_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    tables = playing.load_tables(arguments)
    towers: list[_Record] = []
    with closing(connection.connect(arguments)) as client:
        try:
            _await_rig(client, has_arm=arguments.person != "visitors")
            say(f"Display: {client.address}")
            for tower in _towers(client, tables, arguments):
                towers.append(tower)
                if arguments.output:
                    write_text(arguments.output, json.dumps({"towers": towers}, indent=1) + "\n")
        except KeyboardInterrupt:
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # `ros2 launch` sends a second.
            if arguments.person == "real" and client.trial.phase not in (
                Phase.IDLE,
                Phase.FINISHED,
            ):
                say(client.trigger("stop")[1])
            raise
    playing.report(towers, arguments)


def _await_rig(client: "RigClient", has_arm: bool) -> None:
    """An arm node plans to every place before it says a word, which takes MoveIt a while."""
    from opaque_ros.nodes.common.messages import ARM_STATUS

    statuses: list[object] = []
    client.node.subscribe(ARM_STATUS, statuses.append)
    say("Waiting for the rig's nodes.")
    client.wait(
        "a running rig; is it launched, in this namespace?", lambda: client.address, _START_UP
    )
    client.wait("the arm node", lambda: statuses or not has_arm, _START_UP)


def _towers(
    client: "RigClient", tables: dict[Path, PolicyTable], arguments: argparse.Namespace
) -> Iterator[_Record]:
    from opaque_ros.nodes.clients.towers import play_tower
    from opaque_ros.nodes.common import messages

    if arguments.abandon:
        client.request(messages.AbandonTower)
    if arguments.person == "visitors":
        yield from hosting.host_visitors(client, Controls.GUESS, tables, arguments)
        return
    robots = [
        (path, name)
        for path, table in tables.items()
        for name in tower_game(table, path).types
        if arguments.robot_type in (None, name)
    ]
    draw = random.Random(arguments.seed)
    for number, (path, robot_type) in zip(
        range(arguments.towers or 1), itertools.cycle(robots), strict=False
    ):
        table = tables[path]
        say(f"Tower {number + 1}: {table.algorithm}, {robot_type} robot")
        if arguments.person == "simulated":
            client.wait("the simulator node", lambda: client.truth, _START_UP)
            game = tower_game(table, path)
            blocks = [draw.choice(game.blocks).name for _ in range(game.steps)]
            tower = play_tower(client, path, robot_type, blocks, draw.randrange(2**31), say)
        else:
            tower = _watch(client, path, robot_type, tower_game(table, path).steps)
        say(
            f"  {points(tower.reward)}"
            + (f"; standing: {', '.join(tower.standing)}" if tower.standing else "")
        )
        yield playing.tower_record(table, robot_type, tower)


def _watch(client: "RigClient", table: Path, robot_type: str, rounds: int) -> "PlayedTower":
    """Start a tower and tell how it goes.

    A person takes as long as they like, and pauses are the operator's.
    """
    from opaque_ros.nodes.clients.towers import (
        describe_round,
        played_tower,
        rounds_scored,
        start_tower,
    )

    start_tower(client, table, robot_type)
    say(
        "  Clear the tower's place, refill the supplies, and stack when the display asks. Ctrl-C "
        "stops the arm."
    )
    tower, told, pause = client.trial.tower, 0, None
    while told < rounds:
        client.within(0.1, lambda: False)
        if client.trial.tower != tower or client.trial.phase is Phase.IDLE:
            raise OpaqueError("the tower was abandoned")
        for number in range(told, told := rounds_scored(client)):
            say(describe_round(client, number))
        if pause != (pause := client.pause) and pause:
            say(
                f"  paused: {pause.detail} {remedy(pause.cause, Setting.ARM).words} `opaque resume`"
                " does that."
            )
    return played_tower(client)
