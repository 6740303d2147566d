"""`opaque tabletop`: toy blocks and a webcam. The screen asks for the robot's block, and someone places it."""

import argparse
from pathlib import Path

from opaque_ros.cli import _hosting, _playing
from opaque_ros.errors import InputError
from opaque_ros.rig.fit import check_seen, tower_game
from opaque_ros.web.screen import Controls


def add_arguments(parser: argparse.ArgumentParser) -> None:
    eyes = parser.add_mutually_exclusive_group(required=True)
    eyes.add_argument("--calibration", type=Path, metavar="FILE", help="from `opaque calibrate`, for this camera")
    eyes.add_argument("--no-camera", action="store_true", help="tap the blocks in on the page")
    parser.add_argument("--camera", metavar="N|FILE", help="a webcam's number (default: 0), or a video file")
    parser.add_argument("--output", type=Path, metavar="DIR", help="keep the event log and the nodes' logs here")
    parser.add_argument("--save-unsure", type=Path, metavar="DIR", help="keep the frames round each unsure reading")
    _playing.add_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    tables = _playing.load_tables(arguments)
    if arguments.no_camera and arguments.camera:
        raise InputError("--camera needs --calibration, not --no-camera")
    if arguments.calibration:
        from opaque_ros.perception.calibration import load_calibration

        seen = load_calibration(arguments.calibration).names
        for path, table in tables.items():
            check_seen(tower_game(table, path), path, seen, arguments.calibration)

    from opaque_ros.nodes.starting.local import local_rig
    from opaque_ros.nodes.starting.table import tabletop_nodes

    controls = Controls.TAP if arguments.no_camera else Controls.GUESS
    display = {"host": arguments.host, "port": arguments.port, "controls": controls.value}
    saving = {"save_unsure": str(arguments.save_unsure or "")}
    with _playing.run_folder(arguments.output) as folder:
        nodes = tabletop_nodes(
            arguments.calibration, arguments.camera or "0", folder / "events.sqlite", display, saving
        )
        with local_rig(nodes, folder) as (remote, _):
            _playing.say(f"Display: {remote.address}")
            towers = _hosting.host_visitors(remote, controls, tables, arguments)
    _playing.report(towers, arguments)
