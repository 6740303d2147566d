"""`opaque demo`: the six nodes on this machine, playing a game with a simulated arm."""

import argparse
import base64
import re
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from opaque_ros.cli.bench import playing
from opaque_ros.cli.bench.playing import host_visitors
from opaque_ros.cli.printing import say
from opaque_ros.errors import InputError, choose
from opaque_ros.games import TowerGame
from opaque_ros.io.files import write_text
from opaque_ros.rig.checks import check_fit
from opaque_ros.rig.rig_file import load_rig
from opaque_ros.sim.restocking import Restocking
from opaque_ros.solver import PolicyTable
from opaque_ros.trial.explanation import policy_name
from opaque_ros.trial.game_in_play import GameInPlay
from opaque_ros.web.screen import Controls

if TYPE_CHECKING:
    from opaque_ros.nodes.clients.rig_client import RigClient

_DEFAULT_OUTPUT = Path("opaque-demo")
_SCRIPTED_SPEED = 2.0  # Times real time.
_MAX_SPEED = 10.0
_RESUMES_PER_ROUND = 5
"""How often a scripted game goes on after a busy machine has paused it."""


class _Script(NamedTuple):
    """One game for the simulated person to play."""

    robot_type: str
    moves: list[str]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    person = parser.add_mutually_exclusive_group()
    person.add_argument(
        "--play", metavar="A,B,C", help="the person's blocks or moves: play this one game and exit"
    )
    person.add_argument("--interactive", action="store_true", help="a visitor plays in the browser")
    playing.add_playing_arguments(parser)
    playing.add_display_arguments(parser)
    playing.add_record_argument(parser)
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
        help="the simulator's built-in ones, or real ones with the simulator as their hardware",
    )
    parser.add_argument(
        "--rig", default="simulation", help="a shipped rig or a rig file (default: %(default)s)"
    )
    parser.add_argument(
        "--restock-error",
        type=float,
        nargs=2,
        metavar=("MM", "DEGREES"),
        help=(
            "each supply block stands up to this far off its mark, as --seed draws it "
            f"(default: {Restocking.millimetres:g} {Restocking.degrees:g} for 40 mm blocks)"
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
    error = arguments.restock_error
    restocking = Restocking(*error) if error else Restocking.usual(rig)
    if arguments.play is not None and not (arguments.table or playing.chosen_timings(arguments)):
        arguments.algorithm = arguments.algorithm or "opaque"
    tables = playing.load_tables(arguments)
    if arguments.play is not None:
        first = next(iter(tables))
        tables = {first: tables[first]}
    for path, table in tables.items():
        if isinstance(table.game, TowerGame):
            check_fit(table.game, arguments.game or path, rig)
    scripts = [_script(table, arguments) for table in tables.values()]
    simulator = {
        "simulator": arguments.simulator,
        "speed": _speed(arguments),
        "window": arguments.window,
        "controllers": arguments.controllers,
        "restock_mm": restocking.millimetres,
        "restock_degrees": restocking.degrees,
    }
    controls = Controls.PICK if arguments.interactive else Controls.NONE
    display = {"host": arguments.host, "port": arguments.port, "controls": controls.value}
    arm = {"planner": arguments.planner}
    output = arguments.output or (None if arguments.json else _DEFAULT_OUTPUT)
    on_restart = say if arguments.interactive else None

    # ROS is imported only once the options are known to be good.
    from opaque_ros.nodes.bringup.local import local_rig
    from opaque_ros.nodes.bringup.node_sets import simulated_nodes, with_recorder

    with playing.run_folder(output) as folder:
        if arguments.game:
            tables = playing.write_tables(tables, folder)
        nodes = simulated_nodes(rig.path, folder / playing.STORE, simulator, arm, display)
        nodes = with_recorder(nodes, arguments.record)
        with local_rig(nodes, folder, on_restart) as (client, processes):
            playing.report_recording(client)
            say(f"Display: {client.display_url}")
            address = f"--domain {processes.domain} --namespace {processes.namespace}"
            say(f"To halt the arm: opaque stop {address}")
            if arguments.interactive:
                records = host_visitors(client, controls, tables, arguments, output)
            else:
                pictures = folder if output else None
                seed = arguments.seed or 0
                records = [
                    _play(client, path, tables[path], script, seed, pictures)
                    for path, script in zip(tables, scripts, strict=True)
                ]
    if not arguments.interactive and arguments.play is None:
        playing.say_earnings(list(tables.values()))
    if arguments.json:
        print(playing.report_json(records, tables))


def _speed(arguments: argparse.Namespace) -> float:
    speed: float | None = arguments.speed
    if speed is None:
        real_time = arguments.interactive or arguments.controllers == "ros2_control"
        return 1.0 if real_time else _SCRIPTED_SPEED
    if not 0 < speed <= _MAX_SPEED:
        raise InputError(f"--speed must be above 0 and at most {_MAX_SPEED:g}, not {speed:g}")
    return speed


def _script(table: PolicyTable, arguments: argparse.Namespace) -> _Script:
    """The person plays the blocks or moves of `--play`, or else the table's rational ones."""
    robot_type = playing.demo_type(table, arguments)
    start = GameInPlay.begin(table, robot_type)
    played = start.rolled_out() if arguments.play is None else _as_typed(arguments.play, start)
    return _Script(robot_type, played.human_moves)


def _as_typed(text: str, game: GameInPlay) -> GameInPlay:
    """Play the names, which are separated by commas or semicolons, or else by spaces."""
    typed = re.split(r"[,;]", text) if re.search(r"[,;]", text) else text.split()
    rules = game.table.game
    what = "move" if rules.plane else "block"
    names = [choose(name, rules.human_actions, what) for name in typed if name.strip()]
    for name in names:
        if not game.over:
            game = game.after(name, game.proposed)
    takes = len(game.moves) if game.over else rules.steps
    if len(names) != takes:
        raise InputError(
            f"--play {text!r} names {len(names)} {what}s; this {playing.noun(game.table)} takes "
            f"{takes}"
        )
    return game


def _play(
    client: "RigClient",
    path: Path,
    table: PolicyTable,
    script: _Script,
    seed: int,
    pictures: Path | None,
) -> playing.GameRecord:
    from opaque_ros.nodes.clients.episodes import play_episode
    from opaque_ros.nodes.common.messages import SavePortrait

    (robot_type, moves), noun = script, playing.noun(table)
    say(f"{policy_name(table).capitalize()} {noun}, {robot_type} robot, simulated person:")
    result = play_episode(client, path, robot_type, moves, seed, say, resumes=_RESUMES_PER_ROUND)
    playing.say_result(result)
    record = playing.game_record(table, robot_type, result)
    if pictures:
        picture = pictures / f"{table.algorithm}-{noun}.png"
        client.request(SavePortrait, str(picture.absolute()))
        record["picture"] = str(picture)
        say(f"  picture: {picture}")
        if (plane := client.trial.plane) and plane.picture:
            drawing = pictures / f"{table.algorithm}-path.svg"
            _, _, encoded = plane.picture.partition(",")
            write_text(drawing, base64.b64decode(encoded).decode())
            say(f"  path: {drawing}")
    return record
