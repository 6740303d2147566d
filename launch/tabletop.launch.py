"""Toy blocks and a camera, with no arm. The screen asks someone to place the robot's block."""

from launch import LaunchDescription
from opaque_ros.errors import InputError
from opaque_ros.nodes.bringup.launch_actions import (
    RigLaunch,
    argument,
    camera_arguments,
    launch_description,
    shared_arguments,
)
from opaque_ros.nodes.bringup.node_sets import tabletop_nodes


def generate_launch_description() -> LaunchDescription:
    arguments = [
        argument("calibration", "", "From `opaque calibrate`. Without one, blocks are tapped in."),
        argument("camera", "0", "A webcam's number, a video file, or `topic` for the image topic."),
        argument("table", "", "From `opaque solve`. Without one, either shipped policy is drawn."),
        argument("towers", "0", "Exit after this many towers; 0 goes on until Ctrl-C."),
    ]
    return launch_description([*arguments, *camera_arguments(), *shared_arguments()], _build)


def _build(launch: RigLaunch) -> list[object]:
    calibration, camera = launch.path("calibration"), launch.path("camera")
    if not calibration and camera != "0":
        raise InputError(f"camera:={camera} needs a calibration:=FILE")
    nodes = tabletop_nodes(
        calibration,
        camera,
        launch.store(keep=False),
        display=launch.display_parameters("guess" if calibration else "tap"),
        perception=launch.camera_parameters(),
    )
    options = ["--person=visitors"]
    if launch["table"]:
        options.append(f"--table={launch.path('table')}")
    if launch.parse(int, "towers"):
        options.append(f"--towers={launch['towers']}")
    return [*launch.nodes(nodes), launch.command("play", *options)]
