"""`opaque play`: plays games on a rig that is already running."""

import argparse
import itertools
import random
import signal
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from opaque_ros.cli.bench import connection, playing
from opaque_ros.cli.bench.playing import host_visitors
from opaque_ros.cli.printing import say
from opaque_ros.io.files import write_text
from opaque_ros.solver import PolicyTable
from opaque_ros.trial.explanation import policy_name
from opaque_ros.trial.game_in_play import GameInPlay
from opaque_ros.trial.state import Phase
from opaque_ros.web.screen import Controls

if TYPE_CHECKING:
    from opaque_ros.nodes.clients.rig_client import RigClient

_START_UP_TIMEOUT = 300.0
"""Seconds. An arm node plans to every place before it publishes, which takes MoveIt a while."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Without visitors it plays one game, or with --towers each policy and type in turn. "
        "A simulated person plays a --game once with each policy, as in `opaque demo`."
    )
    parser.add_argument(
        "--person",
        type=str.lower,
        choices=["real", "simulated", "visitors"],
        default="real",
        help=(
            "who plays: someone at the table (default), the simulator's person, or visitors who "
            "guess the type"
        ),
    )
    playing.add_playing_arguments(parser)
    parser.add_argument(
        "--abandon", action="store_true", help="first give up a game that was left unfinished"
    )
    parser.add_argument(
        "--output", type=Path, metavar="FILE", help="write the JSON here, after each game"
    )
    connection.add_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    tables = playing.load_tables(arguments)
    records: list[playing.GameRecord] = []
    with playing.run_folder(None) as scratch, closing(connection.connect(arguments)) as client:
        if arguments.game:
            tables = playing.write_tables(tables, scratch)
        try:
            _wait_for_rig(client, needs_arm=arguments.person != "visitors")
            say(f"Display: {client.display_url}")
            for record in _play_games(client, tables, arguments):
                records.append(record)
                if arguments.output:
                    write_text(
                        arguments.output, playing.report_json(records, tables, indent=1) + "\n"
                    )
        except KeyboardInterrupt:
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # `ros2 launch` sends a second.
            in_play = client.trial.phase not in (Phase.IDLE, Phase.FINISHED)
            if arguments.person == "real" and in_play:
                _, answer = client.trigger("stop")
                say(answer)
            raise
    if arguments.json:
        print(playing.report_json(records, tables))


def _wait_for_rig(client: "RigClient", needs_arm: bool) -> None:
    from opaque_ros.nodes.common.messages import ARM_STATUS

    statuses: list[object] = []
    client.node.subscribe(ARM_STATUS, statuses.append)
    say("Waiting for the rig's nodes.")
    what = "a running rig; is it launched, in this namespace?"
    client.wait(what, lambda: client.display_url, _START_UP_TIMEOUT)
    if needs_arm:
        client.wait("the arm node", lambda: statuses, _START_UP_TIMEOUT)


def _play_games(
    client: "RigClient", tables: playing.Tables, arguments: argparse.Namespace
) -> Iterator[playing.GameRecord]:
    from opaque_ros.nodes.clients.episodes import play_episode, watch_episode
    from opaque_ros.nodes.common.messages import AbandonGame

    if arguments.abandon:
        client.request(AbandonGame)
    if arguments.person == "visitors":
        yield from host_visitors(client, Controls.GUESS, tables, arguments)
        return
    is_demo = arguments.person == "simulated" and arguments.game and not arguments.towers
    if is_demo:
        robots = [(path, playing.demo_type(table, arguments)) for path, table in tables.items()]
    else:
        in_turn = itertools.cycle(_robots(tables, arguments.robot_type))
        robots = list(itertools.islice(in_turn, arguments.towers or 1))
    rng = random.Random(arguments.seed)
    for number, (path, robot_type) in enumerate(robots, 1):
        table = tables[path]
        noun = playing.noun(table).capitalize()
        say(f"{noun} {number}: {policy_name(table)}, {robot_type} robot")
        if arguments.person == "simulated":
            client.wait("the simulator node", lambda: client.truth, _START_UP_TIMEOUT)
            if is_demo:
                moves = GameInPlay.begin(table, robot_type).rolled_out().human_moves
            else:
                moves = random_moves(table, robot_type, rng)
            result = play_episode(client, path, robot_type, moves, rng.randrange(2**31), say)
        else:
            result = watch_episode(client, path, robot_type, say)
        playing.say_result(result)
        yield playing.game_record(table, robot_type, result)


def random_moves(table: PolicyTable, robot_type: str, rng: random.Random) -> list[str]:
    """A person's moves for one whole game, each drawn from those that are legal."""
    game = GameInPlay.begin(table, robot_type)
    while not game.over:
        game = game.after(rng.choice(game.human_actions), game.proposed)
    return game.human_moves


def _robots(tables: playing.Tables, only_type: str | None) -> Iterator[tuple[Path, str]]:
    """Each table's file with each of its robot types."""
    for path, table in tables.items():
        for robot_type in table.game.types:
            if only_type in (None, robot_type):
                yield path, robot_type
