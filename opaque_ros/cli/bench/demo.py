"""`opaque demo`: the six nodes on this machine, building towers with a simulated person."""

import argparse
import re
from pathlib import Path
from typing import TYPE_CHECKING

from opaque_ros.cli.bench import hosting, playing
from opaque_ros.cli.bench.playing import say
from opaque_ros.errors import InputError, choose
from opaque_ros.rig.checks import check_fit, tower_game
from opaque_ros.rig.rig_file import load_rig
from opaque_ros.sim.restocking import Restocking
from opaque_ros.solver import PolicyTable
from opaque_ros.text import points
from opaque_ros.web.screen import Controls

if TYPE_CHECKING:
    from opaque_ros.nodes.clients.rig_client import RigClient

_DEFAULT_OUTPUT = Path("opaque-demo")
_SCRIPTED_SPEED = 2.0
_MAX_SPEED = 10.0
_RESUMES = 5
"""How often in a round the scripted demo goes on after a busy machine has paused it."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    person = parser.add_mutually_exclusive_group()
    person.add_argument(
        "--play", metavar="A,B,C", help="the person's blocks: play this one tower and exit"
    )
    person.add_argument(
        "--interactive", action="store_true", help="a visitor picks the blocks in the browser"
    )
    playing.add_arguments(parser)
    parser.add_argument(
        "--simulator", type=str.lower, choices=["mujoco", "gazebo"], default="mujoco"
    )
    parser.add_argument("--window", action="store_true", help="open Gazebo's window")
    parser.add_argument(
        "--planner", type=str.lower, choices=["embedded", "moveit"], default="embedded"
    )
    parser.add_argument(
        "--controllers",
        type=str.lower,
        choices=["simulated", "ros2_control"],
        default="simulated",
        help="the simulator's own, or real ones over the simulator as their hardware",
    )
    parser.add_argument(
        "--rig", default="simulation", help="a shipped rig or a rig file (default: %(default)s)"
    )
    parser.add_argument(
        "--restock-error",
        type=float,
        nargs=2,
        default=(Restocking.millimetres, Restocking.degrees),
        metavar=("MM", "DEGREES"),
        help=(
            "each supply block stands up to this far off its mark, as --seed draws it "
            f"(default: {Restocking.millimetres:g} {Restocking.degrees:g})"
        ),
    )
    parser.add_argument(
        "--speed",
        type=float,
        help="times real time (default: 2, or 1 with --interactive or ros2_control)",
    )
    parser.add_argument(
        "--output",
        type=Path,
        metavar="DIR",
        help=f"for pictures and logs (default: {_DEFAULT_OUTPUT})",
    )


def run(arguments: argparse.Namespace) -> None:
    rig = load_rig(arguments.rig)
    restocking = Restocking(*arguments.restock_error)
    tables = playing.load_tables(arguments)
    if arguments.play is not None:
        tables = dict([next(iter(tables.items()))])
    for path, table in tables.items():
        check_fit(tower_game(table, path), path, rig)
    scripts = {path: _script(path, table, arguments) for path, table in tables.items()}
    real_time = arguments.interactive or arguments.controllers == "ros2_control"
    usual = 1.0 if real_time else _SCRIPTED_SPEED
    speed = usual if arguments.speed is None else arguments.speed
    if not 0 < speed <= _MAX_SPEED:
        raise InputError(f"--speed must be above 0 and at most {_MAX_SPEED:g}, not {speed:g}")

    from opaque_ros.nodes.bringup.local import local_rig
    from opaque_ros.nodes.bringup.node_sets import simulated_nodes

    controls = Controls.PICK if arguments.interactive else Controls.NONE
    output = arguments.output or (None if arguments.json else _DEFAULT_OUTPUT)
    with playing.run_folder(output) as folder:
        nodes = simulated_nodes(
            rig.path,
            folder / hosting.STORE,
            simulator={
                "simulator": arguments.simulator,
                "speed": speed,
                "window": arguments.window,
                "controllers": arguments.controllers,
                "restock_mm": restocking.millimetres,
                "restock_degrees": restocking.degrees,
            },
            arm={"planner": arguments.planner},
            display={"host": arguments.host, "port": arguments.port, "controls": controls.value},
        )
        with local_rig(nodes, folder, say if arguments.interactive else None) as (
            client,
            processes,
        ):
            say(f"Display: {client.address}")
            say(
                f"To halt the arm: opaque stop --domain {processes.domain} --namespace "
                f"{processes.namespace}"
            )
            if arguments.interactive:
                towers = hosting.host_visitors(client, controls, tables, arguments, output)
            else:
                pictures = folder if output else None
                towers = [
                    _play(client, path, tables[path], *scripts[path], arguments, pictures)
                    for path in tables
                ]
    if not arguments.interactive and arguments.play is None:
        playing.say_earnings(list(tables.values()))
    playing.report(towers, arguments)


def _script(path: Path, table: PolicyTable, arguments: argparse.Namespace) -> tuple[str, list[str]]:
    """The robot's type and the person's blocks: those of `--play`, or else the rational human's."""
    game = tower_game(table, path)
    robot_type = arguments.robot_type or game.types[-1]
    if arguments.play is not None:
        names = [block.name for block in game.blocks]
        typed = re.split(r"[,;]" if re.search(r"[,;]", arguments.play) else r"\s+", arguments.play)
        blocks = [choose(name, names, "block") for name in typed if name.strip()]
        if len(blocks) != game.steps:
            raise InputError(
                f"--play {arguments.play!r} names {len(blocks)} blocks; this tower takes "
                f"{game.steps}"
            )
        return robot_type, blocks
    situation, blocks = table.start, []
    for _ in range(game.steps):
        blocks.append(table.human_action(situation))
        situation = table.after(situation, blocks[-1], table.robot_action(situation, robot_type))
    return robot_type, blocks


def _play(
    client: "RigClient",
    path: Path,
    table: PolicyTable,
    robot_type: str,
    blocks: list[str],
    arguments: argparse.Namespace,
    pictures: Path | None,
) -> dict[str, object]:
    from opaque_ros.nodes.clients.towers import play_tower
    from opaque_ros.nodes.common.messages import SavePortrait

    algorithm = table.algorithm
    say(f"{algorithm.capitalize()} tower, {robot_type} robot, simulated person:")
    tower = play_tower(client, path, robot_type, blocks, arguments.seed or 0, say, resumes=_RESUMES)
    record = playing.tower_record(table, robot_type, tower)
    say(f"  {points(tower.reward)}; standing: {', '.join(tower.standing)}")
    if pictures:
        record["picture"] = str(picture := pictures / f"{algorithm}-tower.png")
        client.request(SavePortrait, str(picture.absolute()))
        say(f"  picture: {picture}")
    return record
