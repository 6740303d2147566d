"""Playing with visitors, for `demo`, `tabletop` and `play`."""

import argparse
import math
import random
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from opaque_ros.cli.bench.playing import STORE, Tables, TowerRecord, solve_rival, tower_record
from opaque_ros.cli.printing import say
from opaque_ros.errors import InputError
from opaque_ros.games import Game
from opaque_ros.io.files import write_text
from opaque_ros.rig.checks import tower_game
from opaque_ros.study.store.event_log import read_events
from opaque_ros.study.store.roster import Roster
from opaque_ros.trial.aims import Aim, aim_of
from opaque_ros.trial.ending import GuessResult
from opaque_ros.trial.events import Guessed
from opaque_ros.web.screen import Controls

if TYPE_CHECKING:
    from opaque_ros.nodes.clients.rig_client import RigClient


def host_visitors(
    client: "RigClient",
    controls: Controls,
    tables: Tables,
    arguments: argparse.Namespace,
    output: Path | None = None,
) -> list[TowerRecord]:
    """Play until Ctrl-C or `--towers`. The day's tally includes earlier runs under `output`."""
    from opaque_ros.nodes.clients.visitor_host import RobotChoice, VisitorHost

    games = {path: tower_game(table, path) for path, table in tables.items()}
    robots = []
    for path, game in games.items():
        if arguments.robot_type:
            robots.append(RobotChoice(path, arguments.robot_type))
        else:
            priors = zip(game.types, game.prior, strict=True)
            robots += [RobotChoice(path, name, prior) for name, prior in priors]
    earlier = list(earlier_results(output, next(iter(games.values())))) if output else []
    say("Open it in a browser to play. Ctrl-C ends.")
    records = []
    with suppress(KeyboardInterrupt), tempfile.TemporaryDirectory(prefix="opaque-") as scratch:
        if rival := solve_rival(list(tables.values())):
            rival_path = Path(scratch, "rival.json")  # The trial node reads tables from files.
            write_text(rival_path, rival.to_json())
            tables = tables | {rival_path: rival}
        host = VisitorHost(
            client,
            controls,
            robots,
            random.Random(arguments.seed),
            say,
            rivals=_pair_rivals(tables),
            idle_timeout=arguments.idle or math.inf,
            earlier_results=earlier,
        )
        for robot, tower in host.towers(arguments.towers or math.inf):
            records.append(tower_record(tables[robot.table], robot.robot_type, tower))
    return records


def earlier_results(output: Path, game: Game) -> Iterator[GuessResult]:
    """The guessed towers of `game` in the runs under `output`. Unreadable stores are skipped."""
    for store in sorted(output.glob(f"run-*/{STORE}")):
        roster = Roster()
        with suppress(InputError):
            for stored in read_events(store):
                roster.apply(stored)
                tower = roster.trial.tower
                if isinstance(stored.event, Guessed) and tower and tower.game == game:
                    score = sum(move.gain for move in tower.in_play.moves)
                    day = date.fromtimestamp(stored.time)
                    robot_type = tower.setup.robot_type
                    yield GuessResult.of(tower.table, robot_type, tower.guess, score, day)


def _pair_rivals(tables: Tables) -> dict[Path, Path]:
    """For each table, one whose robot behaves differently. It says so if there is none."""
    aims = {path: aim_of(table) for path, table in tables.items()}
    rivals = {path: other for path in tables for other in tables if aims[other] != aims[path]}
    if len(tables) > 1 and not rivals:
        (aim,) = set(aims.values())
        line = (
            f"In this game both algorithms give a robot {aim.value}, so no second tower is offered."
        )
        if aim is Aim.HIDES:
            line += " To get one that shows it, raise the game's `transparency: {weight: ...}`."
        say(line)
    return rivals
