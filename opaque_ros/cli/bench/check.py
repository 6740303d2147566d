"""`opaque check`: runs the preflight, and prints each item's verdict and remedy. Nothing moves."""

import argparse
import json
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from opaque_ros.cli.bench import connection
from opaque_ros.cli.bench.camera_delay import measure_camera
from opaque_ros.cli.bench.playing import ALGORITHMS
from opaque_ros.cli.printing import say
from opaque_ros.errors import InputError, OpaqueError
from opaque_ros.io.records import to_plain
from opaque_ros.io.resources import shipped_path
from opaque_ros.rig.arm_file import ROS_NAME
from opaque_ros.rig.checks import bench_game
from opaque_ros.rig.rig_file import load_rig
from opaque_ros.solver import load_table

if TYPE_CHECKING:
    from opaque_ros.nodes.clients.preflight.findings import Finding


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rig", help="a rig file, or a shipped rig's name")
    parser.add_argument(
        "--table",
        type=Path,
        action="append",
        metavar="FILE",
        help="a table to be played (default: both shipped towers)",
    )
    parser.add_argument(
        "--planner", type=str.lower, choices=["moveit", "embedded"], default="moveit"
    )
    parser.add_argument(
        "--image", default="camera/image_raw", help="the camera's topic (default: %(default)s)"
    )
    parser.add_argument("--compressed", action="store_true", help="read IMAGE/compressed")
    parser.add_argument(
        "--reliable", action="store_true", help="subscribe reliably, if the camera allows it"
    )
    parser.add_argument(
        "--save-frame", type=Path, metavar="FILE", help="keep a picture, for `opaque calibrate`"
    )
    parser.add_argument(
        "--measure-delay",
        action="store_true",
        help="first flash this terminal at the camera, to find its true delay",
    )
    parser.add_argument(
        "--accept-lag",
        action="store_true",
        help="with --measure-delay: if only the timestamps lag, save that lag in the rig file",
    )
    parser.add_argument("--json", action="store_true", help="print the findings as one JSON object")
    connection.add_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    rig = load_rig(arguments.rig)
    shipped_tables = [shipped_path("policies", f"tower-{name}.json") for name in ALGORITHMS]
    games = {path: bench_game(load_table(path), path) for path in arguments.table or shipped_tables}
    if not ROS_NAME.fullmatch(arguments.image):
        raise InputError(f"--image {arguments.image!r} is not a ROS name")
    if arguments.accept_lag and not arguments.measure_delay:
        raise InputError(
            "--accept-lag needs --measure-delay: a lag is accepted only once the true delay is "
            "known"
        )

    from opaque_ros.nodes.clients.preflight.checklist import Preflight
    from opaque_ros.nodes.common.images import CameraTopic

    camera = CameraTopic(arguments.image, arguments.compressed, arguments.reliable)
    findings = []
    measured: dict[str, object] = {}
    with closing(connection.connect(arguments)) as client:
        if arguments.measure_delay:
            rig, measured["camera"] = measure_camera(client, camera, rig, arguments.accept_lag)
        preflight = Preflight(client, rig, games, arguments.planner, camera)
        if arguments.save_frame and preflight.save_frame(arguments.save_frame):
            say(f"Saved {arguments.save_frame}")
        for finding in preflight.findings():
            findings.append(finding)
            print(_line(finding), file=sys.stderr if arguments.json else sys.stdout, flush=True)

    failed = [finding.item for finding in findings if not finding.passed]
    if arguments.json:
        print(json.dumps({"ready": not failed, "findings": to_plain(findings), **measured}))
    if failed:
        raise OpaqueError(f"not ready: {', '.join(failed)}")


def _line(finding: "Finding") -> str:
    verdict = "ok"
    if not finding.passed:
        verdict = "FAIL"
    elif finding.warning:
        verdict = "warn"
    return f"{verdict:<5}{finding.item:<13} {finding.detail}"
