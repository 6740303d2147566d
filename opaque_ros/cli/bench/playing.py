"""What `demo`, `tabletop` and `play` share: their options, tables, visitors and reports."""

import argparse
import json
import math
import random
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from opaque_ros.cli.printing import say
from opaque_ros.errors import InputError, choose
from opaque_ros.games import Game, load_game
from opaque_ros.games.user_code import reporting_user_errors
from opaque_ros.io.files import write_text
from opaque_ros.io.records import to_plain
from opaque_ros.io.resources import shipped_path
from opaque_ros.rig.checks import bench_game
from opaque_ros.solver import PolicyTable, Timing, load_table, solve
from opaque_ros.study.store.event_log import read_events
from opaque_ros.study.store.roster import Roster
from opaque_ros.text import format_columns, points, rounded_score, wrap_paragraph
from opaque_ros.trial.contrast import contrasting_tables, rival_of
from opaque_ros.trial.earnings import compare_earnings, earnings_of, explain_earnings
from opaque_ros.trial.ending import GuessResult
from opaque_ros.trial.events import Guessed
from opaque_ros.trial.explanation import Aim, aim_in_words, aim_of, policy_name
from opaque_ros.web.screen import IDLE_SECONDS, Controls

if TYPE_CHECKING:
    from opaque_ros.nodes.clients.episodes import GameResult
    from opaque_ros.nodes.clients.rig_client import RigClient

Tables = dict[Path, PolicyTable]
GameRecord = dict[str, object]

ALGORITHMS = ("opaque", "transparent")
STORE = "events.sqlite"
"""The store's name in a run's folder."""
_EARNINGS_INTRODUCTION = (
    "Each tower above had one type of robot. The person does not know the type, so the paper "
    "compares robots by their average over all types. With the best partner, who knows the policy "
    "but not the type, they earn:"
)
_PLANE_INTRODUCTION = (
    "Each game above had one type of robot. With the partner whom each policy expects, the types "
    "earn:"
)


def add_playing_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options that say which games are played."""
    parser.add_argument(
        "--game",
        help="solve and play this tower or game in a plane, such as reach (default: the tower)",
    )
    policy = parser.add_mutually_exclusive_group()
    policy.add_argument(
        "--algorithm", type=str.lower, choices=ALGORITHMS, help="play only this policy"
    )
    policy.add_argument(
        "--table", type=Path, metavar="FILE", help="play this table from `opaque solve`"
    )
    for option, aim in (
        ("--hidden-for", "hides its type for K moves"),
        ("--shown-by", "shows its type by move K"),
    ):
        parser.add_argument(
            option, type=int, metavar="K", help=f"play a robot of --game that {aim}"
        )
    parser.add_argument(
        "--robot-type", metavar="NAME", help="confused or capable, in the shipped tables"
    )
    parser.add_argument(
        "--towers", type=int, metavar="N", help="exit after N games (with visitors: no limit)"
    )
    parser.add_argument(
        "--idle",
        type=float,
        default=IDLE_SECONDS,
        metavar="SECONDS",
        help=(
            "with nobody there, go back to the opening screen after this long; 0 never does "
            "(default: %(default)g)"
        ),
    )
    parser.add_argument(
        "--seed", type=int, help="makes hidden types and the simulated person repeatable"
    )
    parser.add_argument("--json", action="store_true", help="print the games as one JSON object")


def add_display_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--host", default="127.0.0.1", help="where to serve the display (default: %(default)s)"
    )
    parser.add_argument(
        "--port", type=int, default=0, help="the display's port (default: any free one)"
    )


def add_record_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--record", type=Path, metavar="DIR", help="write a ROS 2 bag here, for `opaque replay`"
    )


def report_recording(client: "RigClient") -> None:
    """From now on, say where each bag is written, and why if it ends early."""
    from opaque_ros.nodes.common.messages import RECORDER_STATUS, RecorderStatus

    def report(status: RecorderStatus) -> None:
        if status.bag:
            say(status.problem or f"Recording to {status.bag}")

    client.node.subscribe(RECORDER_STATUS, report)


def load_tables(
    arguments: argparse.Namespace, playable: Callable[[PolicyTable, object], Game] = bench_game
) -> Tables:
    """The table of `--table`, or those of `--game` or the shipped tower that `--algorithm` allows.

    Those of `--game` have no files until `write_tables`. `playable` refuses a table's game.
    """
    if arguments.game and arguments.table:
        raise InputError("--game does not go with --table, which holds its own game")
    if chosen_timings(arguments) and (arguments.algorithm or not arguments.game):
        raise InputError("--hidden-for and --shown-by need --game, and replace --algorithm")
    if arguments.game:
        with reporting_user_errors(arguments.game):
            tables = solve_tables(load_game(arguments.game), arguments)
    elif arguments.table:
        tables = {arguments.table: load_table(arguments.table)}
    else:
        names = [arguments.algorithm] if arguments.algorithm else ALGORITHMS
        paths = [shipped_path("policies", f"tower-{name}.json") for name in names]
        tables = {path: load_table(path) for path in paths}
    for path, table in tables.items():
        playable(table, arguments.game or path)
    _check_options(arguments, tables)
    return tables


def solve_tables(game: Game, arguments: argparse.Namespace) -> Tables:
    """The game's tables, keyed by the file names that `write_tables` will give them."""
    if arguments.algorithm:
        tables = [solve(game, transparent=arguments.algorithm == "transparent").table]
    elif timings := chosen_timings(arguments):
        tables = [solve(game, timing=timing).table for timing in timings]
    else:
        tables = list(contrasting_tables(game))
    return {Path(f"{table.algorithm}.json"): table for table in tables}


def chosen_timings(arguments: argparse.Namespace) -> list[Timing]:
    given = {"hidden_for": arguments.hidden_for, "shown_by": arguments.shown_by}
    return [Timing(**{name: moves}) for name, moves in given.items() if moves is not None]


def write_tables(tables: Tables, folder: Path) -> Tables:
    """Write solved tables for the trial node, which reads them from files."""
    for name, table in tables.items():
        write_text(folder / name, table.to_json())
    return {folder / name: table for name, table in tables.items()}


def _check_options(arguments: argparse.Namespace, tables: Tables) -> None:
    """Raise `InputError` unless the options suit the tables. Respell `--robot-type` as they do."""
    for table in tables.values():
        if arguments.robot_type:
            arguments.robot_type = choose(arguments.robot_type, table.game.types, "robot type")
    if arguments.towers is not None and arguments.towers < 1:
        raise InputError(f"--towers must be at least 1, not {arguments.towers}")
    if not arguments.idle >= 0:  # NaN too.
        raise InputError(f"--idle must be 0 or more, not {arguments.idle:g}")


def solve_rival(tables: Sequence[PolicyTable]) -> PolicyTable | None:
    """For a single table, another of the same game to compare with, if there can be one."""
    if len(tables) > 1:
        return None
    try:
        return rival_of(tables[0])
    except InputError as error:
        say(f"There is no other algorithm to compare with: {error}")
        return None


@contextmanager
def run_folder(parent: Path | None) -> Iterator[Path]:
    """A new folder `run-N` under `parent`, or a temporary one if that is None."""
    if parent is None:
        with tempfile.TemporaryDirectory(prefix="opaque-") as scratch:
            yield Path(scratch)
        return
    try:
        parent.mkdir(parents=True, exist_ok=True)
        suffixes = [path.name.removeprefix("run-") for path in parent.glob("run-*")]
        last = max((int(suffix) for suffix in suffixes if suffix.isdecimal()), default=0)
        folder = parent / f"run-{last + 1}"
        folder.mkdir()
    except OSError as error:
        raise InputError(f"{parent}: cannot be written: {error.strerror}") from error
    yield folder


def demo_type(table: PolicyTable, arguments: argparse.Namespace) -> str:
    """The type that a simulated person meets, when each policy is shown once."""
    return str(arguments.robot_type or table.game.types[-1])


def noun(table: PolicyTable) -> str:
    return "game" if table.game.plane else "tower"


def game_record(table: PolicyTable, robot_type: str, result: "GameResult") -> GameRecord:
    return {"algorithm": table.algorithm, "robot_type": robot_type, **to_plain(result)}


def say_result(result: "GameResult") -> None:
    from opaque_ros.nodes.clients.episodes import TowerResult

    standing = result.standing if isinstance(result, TowerResult) else ()
    total = points(result.reward)
    say(f"  {total}; standing: {', '.join(standing)}" if standing else f"  {total}")


def say_earnings(tables: Sequence[PolicyTable]) -> None:
    """Print what each robot type earns, and why. One game shows one type, and can mislead."""
    if rival := solve_rival(tables):
        tables = [*tables, rival]
    game = tables[0].game
    types = [f"{name} ({prior:.0%})" for name, prior in zip(game.types, game.prior, strict=True)]
    rows = [("robot", *types, "average")]
    for table in tables:
        earnings = earnings_of(table)
        robot = f"{policy_name(table)}, {aim_in_words(table)}"
        scores = [f"{rounded_score(sum(played.gains)):g}" for played in earnings.playthroughs]
        rows.append((robot, *scores, points(round(earnings.average, 2))))
    introduction = _PLANE_INTRODUCTION if game.plane else _EARNINGS_INTRODUCTION
    say(f"\n{wrap_paragraph(introduction)}")
    say(f"\n{format_columns(rows)}")
    if not game.plane:
        say(f"\n{wrap_paragraph(explain_earnings(compare_earnings(tables)))}")


def report_json(records: list[GameRecord], tables: Tables, indent: int | None = None) -> str:
    """The records under the key `towers` or, for a game in a plane, `games`."""
    in_plane = any(table.game.plane for table in tables.values())
    return json.dumps({"games" if in_plane else "towers": records}, indent=indent)


def host_visitors(
    client: "RigClient",
    controls: Controls,
    tables: Tables,
    arguments: argparse.Namespace,
    output: Path | None = None,
) -> list[GameRecord]:
    """Play until Ctrl-C or `--towers`. The day's tally includes earlier runs under `output`."""
    from opaque_ros.nodes.clients.visitor_host import RobotChoice, VisitorHost

    games = {path: table.game for path, table in tables.items()}
    robots = []
    for path, game in games.items():
        if arguments.robot_type:
            robots.append(RobotChoice(path, arguments.robot_type))
        else:
            priors = zip(game.types, game.prior, strict=True)
            robots += [RobotChoice(path, name, prior) for name, prior in priors]
    earlier = list(earlier_results(output, list(games.values()))) if output else []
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
        for robot, result in host.games(arguments.towers or math.inf):
            records.append(game_record(tables[robot.table], robot.robot_type, result))
    return records


def earlier_results(output: Path, games: Sequence[Game]) -> Iterator[GuessResult]:
    """Each guess about these games in the runs under `output`. Unreadable stores are skipped."""
    for store in sorted(output.glob(f"run-*/{STORE}")):
        roster = Roster()
        with suppress(InputError):
            for stored in read_events(store):
                roster.apply(stored)
                episode = roster.trial.episode
                if isinstance(stored.event, Guessed) and episode and episode.game in games:
                    score = sum(episode.in_play.gains)
                    day = date.fromtimestamp(stored.time)
                    robot_type = episode.setup.robot_type
                    yield GuessResult.of(episode.table, robot_type, episode.guess, score, day)


def _pair_rivals(tables: Tables) -> dict[Path, Path]:
    """For each table, one whose robot behaves differently. It says so if there is none."""
    aims = {path: aim_of(table) for path, table in tables.items()}
    rivals = {path: other for path in tables for other in tables if aims[other] != aims[path]}
    if len(tables) > 1 and not rivals:
        table = next(iter(tables.values()))
        line = f"Both robots are {aim_in_words(table)}, so no second {noun(table)} is offered."
        if aim_of(table) is Aim.HIDES:
            line += " To get one that shows it, raise the game's `transparency: {weight: ...}`."
        say(line)
    return rivals
