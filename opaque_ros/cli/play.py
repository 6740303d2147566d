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

from opaque_ros._files import write_text
from opaque_ros._words import points
from opaque_ros.cli import _hosting, _playing, _trigger
from opaque_ros.cli._playing import say
from opaque_ros.errors import OpaqueError
from opaque_ros.rig.checks import tower_game
from opaque_ros.solver import PolicyTable
from opaque_ros.trial.remedies import Setting, remedy
from opaque_ros.trial.state import Phase
from opaque_ros.web.screen import Controls

if TYPE_CHECKING:
    from opaque_ros.nodes.clients.remote import Remote
    from opaque_ros.nodes.clients.scripted import PlayedTower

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
        "--algorithm", type=str.lower, choices=_playing.ALGORITHMS, help="default: each in turn"
    )
    policy.add_argument(
        "--table", type=Path, metavar="FILE", help="play this table from `opaque solve`"
    )
    parser.add_argument("--robot-type", metavar="NAME", help="default: each in turn")
    parser.add_argument(
        "--towers", type=int, metavar="N", help="default: 1, or no end with visitors"
    )
    _playing.add_idle(parser)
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
    _trigger.add_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    tables = _playing.load_tables(arguments)
    towers: list[_Record] = []
    with closing(_trigger.connect(arguments)) as remote:
        try:
            _await_rig(remote, has_arm=arguments.person != "visitors")
            say(f"Display: {remote.address}")
            for tower in _towers(remote, tables, arguments):
                towers.append(tower)
                if arguments.output:
                    write_text(arguments.output, json.dumps({"towers": towers}, indent=1) + "\n")
        except KeyboardInterrupt:
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # `ros2 launch` sends a second.
            if arguments.person == "real" and remote.trial.phase not in (
                Phase.IDLE,
                Phase.FINISHED,
            ):
                say(remote.trigger("stop")[1])
            raise
    _playing.report(towers, arguments)


def _await_rig(remote: "Remote", has_arm: bool) -> None:
    """An arm node plans to every place before it says a word, which takes MoveIt a while."""
    from opaque_ros.nodes.shell.messages import ARM_STATUS

    statuses: list[object] = []
    remote.node.subscribe(ARM_STATUS, statuses.append)
    say("Waiting for the rig's nodes.")
    remote.wait(
        "a running rig; is it launched, in this namespace?", lambda: remote.address, _START_UP
    )
    remote.wait("the arm node", lambda: statuses or not has_arm, _START_UP)


def _towers(
    remote: "Remote", tables: dict[Path, PolicyTable], arguments: argparse.Namespace
) -> Iterator[_Record]:
    from opaque_ros.nodes.clients.scripted import play_tower
    from opaque_ros.nodes.shell import messages

    if arguments.abandon:
        remote.request(messages.AbandonTower)
    if arguments.person == "visitors":
        yield from _hosting.host_visitors(remote, Controls.GUESS, tables, arguments)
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
            remote.wait("the simulator node", lambda: remote.truth, _START_UP)
            game = tower_game(table, path)
            blocks = [draw.choice(game.blocks).name for _ in range(game.steps)]
            tower = play_tower(remote, path, robot_type, blocks, draw.randrange(2**31), say)
        else:
            tower = _watch(remote, path, robot_type, tower_game(table, path).steps)
        say(
            f"  {points(tower.reward)}"
            + (f"; standing: {', '.join(tower.standing)}" if tower.standing else "")
        )
        yield _playing.tower_record(table, robot_type, tower)


def _watch(remote: "Remote", table: Path, robot_type: str, rounds: int) -> "PlayedTower":
    """Start a tower and tell how it goes.

    A person takes as long as they like, and pauses are the operator's.
    """
    from opaque_ros.nodes.clients.scripted import (
        describe_round,
        played_tower,
        rounds_scored,
        start_tower,
    )

    start_tower(remote, table, robot_type)
    say(
        "  Clear the tower's place, refill the supplies, and stack when the display asks. Ctrl-C "
        "stops the arm."
    )
    tower, told, pause = remote.trial.tower, 0, None
    while told < rounds:
        remote.within(0.1, lambda: False)
        if remote.trial.tower != tower or remote.trial.phase is Phase.IDLE:
            raise OpaqueError("the tower was abandoned")
        for number in range(told, told := rounds_scored(remote)):
            say(describe_round(remote, number))
        if pause != (pause := remote.pause) and pause:
            say(
                f"  paused: {pause.detail} {remedy(pause.cause, Setting.ARM).words} `opaque resume`"
                " does that."
            )
    return played_tower(remote)
