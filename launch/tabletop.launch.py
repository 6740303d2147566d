"""Toy blocks and a camera, with no arm.

The screen asks for the robot's block, and someone places it.
"""

from launch import LaunchDescription
from opaque_ros.errors import InputError
from opaque_ros.nodes.bringup.launch_actions import (
    RigLaunch,
    argument,
    camera_arguments,
    describe,
    shared_arguments,
)
from opaque_ros.nodes.bringup.node_sets import tabletop_nodes


def generate_launch_description() -> LaunchDescription:
    arguments = [
        argument(
            "calibration",
            "",
            "A file from `opaque calibrate`. Without one, blocks are tapped in on the page.",
        ),
        argument(
            "camera", "0", "A webcam's number, a video file, or `topic` to read the image topic."
        ),
        argument(
            "table",
            "",
            "A table from `opaque solve`. Without one, each visitor meets either shipped policy.",
        ),
        argument("towers", "0", "Exit after this many towers; 0 goes on until Ctrl-C."),
    ]
    return describe([*arguments, *camera_arguments(), *shared_arguments()], _build)


def _build(bench: RigLaunch) -> list[object]:
    calibration, camera = bench.path("calibration"), bench.path("camera")
    if not calibration and camera != "0":
        raise InputError(f"camera:={camera} needs a calibration:=FILE")
    display = bench.display("guess" if calibration else "tap")
    nodes = tabletop_nodes(calibration, camera, bench.log(keep=False), display, bench.camera())
    options = [f"--table={bench.path('table')}"] if bench["table"] else []
    options += [f"--towers={bench['towers']}"] if bench.read(int, "towers") else []
    return [*bench.nodes(nodes), bench.command("play", "--person=visitors", *options)]
