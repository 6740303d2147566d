"""`opaque tabletop`: toy blocks and a webcam, with no arm. Someone places the robot's blocks."""

import argparse
import shlex
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from opaque_ros.cli.bench import playing
from opaque_ros.cli.bench.playing import Tables, host_visitors
from opaque_ros.cli.printing import say
from opaque_ros.errors import InputError
from opaque_ros.rig.checks import check_calibration, tower_game
from opaque_ros.trial.toy_game import describe_toy_game, save_toy_game, toy_game
from opaque_ros.web.screen import Controls

if TYPE_CHECKING:
    from opaque_ros.perception.calibration.model import Calibration

_DEFAULT_OUTPUT = Path("opaque-tabletop")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    camera = parser.add_mutually_exclusive_group()
    camera.add_argument(
        "--calibration", type=Path, metavar="FILE", help="for this camera (default: make one first)"
    )
    camera.add_argument("--no-camera", action="store_true", help="tap the blocks in on the page")
    parser.add_argument(
        "--camera", metavar="N|FILE", help="a webcam's number (default: 0), or a video file"
    )
    parser.add_argument(
        "--output",
        type=Path,
        metavar="DIR",
        help=f"keep the logs here (default, when calibrating: {_DEFAULT_OUTPUT})",
    )
    parser.add_argument(
        "--no-browser",
        action="store_true",
        help="print the calibration's address without opening it",
    )
    playing.add_playing_arguments(parser)
    playing.add_display_arguments(parser)
    playing.add_record_argument(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.no_camera and arguments.camera:
        raise InputError("--camera does not go with --no-camera")
    tables = playing.load_tables(arguments, tower_game)
    calibration_file, game_file, port = arguments.calibration, arguments.game, arguments.port
    calibration = None
    if calibration_file:
        from opaque_ros.perception.calibration.file import load_calibration

        calibration = load_calibration(calibration_file)
        _check_and_describe_game(calibration, calibration_file, tables, arguments)

    # Imported before calibrating, so that a missing extra is reported before any work is done.
    from opaque_ros.nodes.bringup.local import local_rig
    from opaque_ros.nodes.bringup.node_sets import tabletop_nodes, with_recorder

    calibrating = not (calibration or arguments.no_camera)
    output = arguments.output or (_DEFAULT_OUTPUT if calibrating and not arguments.json else None)
    controls = Controls.TAP if arguments.no_camera else Controls.GUESS
    camera = arguments.camera or "0"
    with playing.run_folder(output) as folder:
        if calibrating:
            calibration_file = folder / "calibration.yaml"
            # The display takes over the calibration page's port, so the open page becomes the game.
            calibration, port = _calibrate(camera, calibration_file, tables, arguments)
        game_given = arguments.table or arguments.game
        if calibration and not game_given and (calibrating or not _knows_all(calibration, tables)):
            say(f"A game of {', '.join(calibration.names)}. {describe_toy_game(calibration)}")
            game, game_file = toy_game(calibration), folder / "game.yaml"
            save_toy_game(game, game_file)
            tables = playing.solve_tables(game, arguments)
        if game_file:
            tables = playing.write_tables(tables, folder)
        if calibrating and output:
            again = _command_line(
                calibration=calibration_file,
                game=game_file,
                table=arguments.table,
                camera=arguments.camera,
                output=output,
            )
            say(f"To play again without calibrating: {again}")
        nodes = tabletop_nodes(
            calibration_file,
            camera,
            folder / playing.STORE,
            display={"host": arguments.host, "port": port, "controls": controls.value},
        )
        nodes = with_recorder(nodes, arguments.record)
        with local_rig(nodes, folder, on_restart=say) as (client, _):
            playing.report_recording(client)
            say(f"Display: {client.display_url}")
            towers = host_visitors(client, controls, tables, arguments, output)
    if arguments.json:
        print(playing.report_json(towers, tables))


def _calibrate(
    camera: str, path: Path, tables: Tables, arguments: argparse.Namespace
) -> tuple["Calibration", int]:
    """Calibrate in the browser, and return the calibration and its page's port."""
    from opaque_ros.cli.camera.browser import serve_until_saved
    from opaque_ros.perception.camera.capture import Viewfinder, parse_source
    from opaque_ros.web.calibration import CalibrationPage

    def describe_game(calibration: "Calibration") -> str:
        return _check_and_describe_game(calibration, "so far", tables, arguments)

    with closing(Viewfinder(parse_source(camera))) as viewfinder:
        if viewfinder.is_picture:
            raise InputError(
                f"--camera {camera}: a game needs a webcam or a video, and this is a single picture"
            )
        page = CalibrationPage(viewfinder, path, game_in_words=describe_game)
        calibration, url = serve_until_saved(
            page, arguments.port, arguments.no_browser, arguments.host
        )
    return calibration, urlsplit(url).port or 0


def _check_and_describe_game(
    calibration: "Calibration", name: object, tables: Tables, arguments: argparse.Namespace
) -> str:
    """Say what will be played with this calibration. Raises `InputError` if nothing can be."""
    source = arguments.table or arguments.game
    if not source:
        return describe_toy_game(calibration)
    for table in tables.values():
        check_calibration(tower_game(table, source), source, calibration.names, name)
    return f"The camera knows every block of {source}."


def _knows_all(calibration: "Calibration", tables: Tables) -> bool:
    """Whether the camera knows every block of the tables."""
    known = {name.casefold() for name in calibration.names}
    needed = {name.casefold() for table in tables.values() for name in table.game.human_actions}
    return needed <= known


def _command_line(**options: object) -> str:
    words = ["opaque", "tabletop"]
    for name, value in options.items():
        if value:
            words += [f"--{name}", str(value)]
    return shlex.join(words)
