"""Plays with visitors, for `demo`, `tabletop` and `play`: which robots they meet, and what the day
has seen so far.
"""

import argparse
import math
import random
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from opaque_ros.cli.bench.playing import rival_of, say, tower_record
from opaque_ros.errors import InputError
from opaque_ros.games import Game
from opaque_ros.io.files import write_text
from opaque_ros.rig.checks import tower_game
from opaque_ros.solver import PolicyTable
from opaque_ros.study.store.event_log import read_events
from opaque_ros.study.store.roster import Roster
from opaque_ros.trial.aims import Aim, aim_of
from opaque_ros.trial.ending import GuessResult
from opaque_ros.trial.events import Guessed
from opaque_ros.web.screen import Controls

if TYPE_CHECKING:
    from opaque_ros.nodes.clients.rig_client import RigClient

STORE = "events.sqlite"


def host_visitors(
    client: "RigClient",
    controls: Controls,
    tables: dict[Path, PolicyTable],
    arguments: argparse.Namespace,
    runs: Path | None = None,
) -> list[dict[str, object]]:
    """Play until Ctrl-C or `--towers`.

    Each type is drawn with its prior. The tally takes up today's under `runs`.
    """
    from opaque_ros.nodes.clients.visitor_host import RobotChoice, VisitorHost

    games = {path: tower_game(table, path) for path, table in tables.items()}
    robots = [
        RobotChoice(path, name, 1.0 if arguments.robot_type else prior)
        for path, game in games.items()
        for name, prior in zip(game.types, game.prior, strict=True)
        if arguments.robot_type in (None, name)
    ]
    earlier = list(results_under(runs, next(iter(games.values())))) if runs else []
    say("Open it in a browser to play. Ctrl-C ends.")
    records = []
    with suppress(KeyboardInterrupt), tempfile.TemporaryDirectory(prefix="opaque-") as scratch:
        tables = _with_rival(tables, Path(scratch))
        aims = {path: aim_of(table) for path, table in tables.items()}
        rivals = {path: other for path in tables for other in tables if aims[other] != aims[path]}
        if len(tables) > 1 and not rivals:
            say(_no_rival(*set(aims.values())))
        host = VisitorHost(
            client, controls, say, rivals=rivals, idle=arguments.idle or math.inf, earlier=earlier
        )
        for robot, tower in host.towers(
            robots, random.Random(arguments.seed), arguments.towers or math.inf
        ):
            records.append(tower_record(tables[robot.table], robot.robot_type, tower))
    return records


def results_under(runs: Path, game: Game) -> Iterator[GuessResult]:
    """The towers of `game` in the logs of earlier runs. A log that cannot be read is left out."""
    for store in sorted(runs.glob(f"run-*/{STORE}")):
        roster = Roster()
        with suppress(InputError):
            for record in read_events(store):
                roster.apply(record)
                if (
                    isinstance(record.event, Guessed)
                    and (tower := roster.trial.tower)
                    and tower.game == game
                ):
                    score, day = (
                        sum(move.gain for move in tower.in_play.moves),
                        date.fromtimestamp(record.time),
                    )
                    yield GuessResult.of(
                        tower.table, tower.setup.robot_type, tower.guess, score, day
                    )


def _with_rival(tables: dict[Path, PolicyTable], folder: Path) -> dict[Path, PolicyTable]:
    """A lone table is joined by the other algorithm's, written to `folder`."""
    if rival := rival_of(list(tables.values())):
        write_text(folder / "rival.json", rival.to_json())
        return tables | {folder / "rival.json": rival}
    return tables


def _no_rival(aim: Aim) -> str:
    remedy = (
        " To get one that shows it, raise the game's `transparency: {weight: ...}`."
        if aim is Aim.HIDES
        else ""
    )
    return (
        f"In this game both algorithms give a robot {aim.value}, so no second tower is "
        f"offered.{remedy}"
    )
