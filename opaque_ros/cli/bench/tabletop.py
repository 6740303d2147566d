"""`opaque tabletop`: toy blocks and a webcam.

The screen asks for the robot's block, and someone places it.
"""

import argparse
import shlex
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from opaque_ros.cli.bench import hosting, playing
from opaque_ros.cli.bench.playing import say
from opaque_ros.cli.bench.toy_games import save_game, toy_game, toy_game_in_words
from opaque_ros.errors import InputError
from opaque_ros.games import Game, load_game, reporting_user_errors
from opaque_ros.io.files import write_text
from opaque_ros.rig.checks import check_calibration, tower_game
from opaque_ros.solver import PolicyTable, solve
from opaque_ros.web.screen import Controls

if TYPE_CHECKING:
    from opaque_ros.perception.calibration.model import Calibration

_DEFAULT_OUTPUT = Path("opaque-tabletop")
_Tables = dict[Path, PolicyTable]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    eyes = parser.add_mutually_exclusive_group()
    eyes.add_argument(
        "--calibration", type=Path, metavar="FILE", help="for this camera (default: make one first)"
    )
    eyes.add_argument("--no-camera", action="store_true", help="tap the blocks in on the page")
    parser.add_argument(
        "--camera", metavar="N|FILE", help="a webcam's number (default: 0), or a video file"
    )
    parser.add_argument("--game", metavar="FILE", help="solve and play this tower game")
    parser.add_argument(
        "--output",
        type=Path,
        metavar="DIR",
        help=f"keep the logs here (default, when calibrating: {_DEFAULT_OUTPUT})",
    )
    parser.add_argument(
        "--save-unsure", type=Path, metavar="DIR", help="keep the frames round each unsure reading"
    )
    parser.add_argument(
        "--no-browser",
        action="store_true",
        help="print the calibration's address without opening it",
    )
    playing.add_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.no_camera and arguments.camera:
        raise InputError("--camera does not go with --no-camera")
    tables = _given_tables(arguments)
    calibration = None
    if arguments.calibration:
        from opaque_ros.perception.calibration.file import load_calibration

        calibration = load_calibration(arguments.calibration)
        _game_in_words(calibration, arguments.calibration, tables, arguments)

    # Before calibrating, so that a missing extra is told before any work is done.
    from opaque_ros.nodes.bringup.local import local_rig
    from opaque_ros.nodes.bringup.node_sets import tabletop_nodes

    calibrating = not (calibration or arguments.no_camera)
    output = arguments.output or (_DEFAULT_OUTPUT if calibrating and not arguments.json else None)
    controls = Controls.TAP if arguments.no_camera else Controls.GUESS
    camera = arguments.camera or "0"
    with playing.run_folder(output) as folder:
        if calibrating:
            arguments.calibration = folder / "calibration.yaml"
            calibration, arguments.port = _calibrate(camera, tables, arguments)
        if (
            calibration
            and not (arguments.table or arguments.game)
            and (calibrating or not _sees(calibration, tables))
        ):
            say(f"A game of {', '.join(calibration.names)}. {toy_game_in_words(calibration)}")
            arguments.game = folder / "game.yaml"
            save_game(game := toy_game(calibration), arguments.game)
            tables = _solved(game, arguments)
        if arguments.game:
            tables = _written(tables, folder)
        if calibrating and output:
            say(f"To play again without calibrating: {_command_again(arguments, output)}")
        display = {"host": arguments.host, "port": arguments.port, "controls": controls.value}
        saving = {"save_unsure": str(arguments.save_unsure or "")}
        nodes = tabletop_nodes(
            arguments.calibration, camera, folder / hosting.STORE, display, saving
        )
        with local_rig(nodes, folder, say) as (client, _):
            say(f"Display: {client.address}")
            towers = hosting.host_visitors(client, controls, tables, arguments, output)
    playing.report(towers, arguments)


def _given_tables(arguments: argparse.Namespace) -> _Tables:
    """Those of `--game` or `--table`, or else the shipped ones."""
    if not arguments.game:
        return playing.load_tables(arguments)
    if arguments.table:
        raise InputError("--game does not go with --table, which holds its own game")
    with reporting_user_errors(arguments.game):
        tables = _solved(load_game(arguments.game), arguments)
    playing.check_options(arguments, {Path(arguments.game): next(iter(tables.values()))})
    return tables


def _solved(game: Game, arguments: argparse.Namespace) -> _Tables:
    """By the names that their files are to have."""
    algorithms = [arguments.algorithm] if arguments.algorithm else playing.ALGORITHMS
    return {
        Path(f"{name}.json"): solve(game, transparent=name == "transparent").table
        for name in algorithms
    }


def _written(tables: _Tables, folder: Path) -> _Tables:
    for name, table in tables.items():
        write_text(folder / name, table.to_json())
    return {folder / name: table for name, table in tables.items()}


def _calibrate(
    camera: str, tables: _Tables, arguments: argparse.Namespace
) -> tuple["Calibration", int]:
    """The calibration, and its page's port.

    The display takes that over, so that the open page becomes the game.
    """
    from opaque_ros.cli.camera.browser import serve_until_saved
    from opaque_ros.perception.camera.capture import Viewfinder, parse_source
    from opaque_ros.web.calibration import CalibrationPage

    def game_in_words(calibration: "Calibration") -> str:
        return _game_in_words(calibration, "so far", tables, arguments)

    with closing(Viewfinder(parse_source(camera))) as preview:
        if preview.is_picture:
            raise InputError(
                f"--camera {camera}: a game needs a webcam or a video, and this is a single picture"
            )
        page = CalibrationPage(preview, arguments.calibration, game_in_words=game_in_words)
        calibration, url = serve_until_saved(
            page, arguments.port, arguments.no_browser, arguments.host
        )
    return calibration, urlsplit(url).port or 0


def _game_in_words(
    calibration: "Calibration", name: object, tables: _Tables, arguments: argparse.Namespace
) -> str:
    """What will be played with this calibration. Raises `InputError` when nothing can be."""
    if not (source := arguments.table or arguments.game):
        return toy_game_in_words(calibration)
    for table in tables.values():
        check_calibration(tower_game(table, source), source, calibration.names, name)
    return f"The camera knows every block of {source}."


def _sees(calibration: "Calibration", tables: _Tables) -> bool:
    seen = {name.casefold() for name in calibration.names}
    return all(
        name.casefold() in seen for table in tables.values() for name in table.game.human_actions
    )


def _command_again(arguments: argparse.Namespace, output: Path) -> str:
    given = {
        name: getattr(arguments, name) for name in ("calibration", "game", "table", "camera")
    } | {"output": output}
    words = (word for name, value in given.items() if value for word in (f"--{name}", str(value)))
    return shlex.join(["opaque", "tabletop", *words])
