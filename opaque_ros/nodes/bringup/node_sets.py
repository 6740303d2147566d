"""Which nodes make up each kind of rig, as a dictionary from a node's role to its parameters."""

import atexit
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

import yaml

from opaque_ros.errors import InputError
from opaque_ros.nodes.common.realtime import realtime_priority_allowed
from opaque_ros.nodes.control.latency import ORDINARY_LATENCY, safe_speed
from opaque_ros.nodes.sim.ros2_control_config import controller_parameters, under_ros2_control
from opaque_ros.rig.arm_file import ArmModel
from opaque_ros.rig.rig_file import Rig, load_rig

Parameters = Mapping[str, str | int | float | bool | tuple[str, ...]]
"""A node's ROS parameters. A tuple is no parameter, but words for its command line."""

NODE_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1"}
"""Small matrices gain nothing from BLAS threads, whose spinning would starve the other nodes."""
BAD_INPUT_EXIT_CODE = 2
DISPENSABLE = ("recorder",)
"""The nodes without which a session goes on, if they keep dying."""
_IN_THE_PICTURE = ("arm.urdf", "block_width", "blocks", "tower", "home", "obstacles")
"""A rig that shares these with the shipped simulation shares its calibration too."""

_MANAGER_TIMEOUT = "300"
"""Seconds for the controller manager to start. It waits for the simulator, which may be Gazebo."""


@dataclass(frozen=True)
class NodeProgram:
    """An executable in a ROS package.

    Attributes:
        one_shot: it does its job and exits.
        needs_priority: a stop passes through it, and it does not take real-time priority itself.
    """

    package: str
    executable: str
    one_shot: bool = False
    needs_priority: bool = False


ROS2_CONTROL_NODES = {
    "controller_manager": NodeProgram(
        "controller_manager", "ros2_control_node", needs_priority=True
    ),
    "spawner": NodeProgram("controller_manager", "spawner", one_shot=True),
}
"""By role. Every other role is one of this package's own nodes."""


def split_arguments(parameters: Parameters) -> tuple[list[str], Parameters]:
    """A node's command-line arguments, and its true ROS parameters."""
    arguments: list[str] = []
    ros_parameters = {}
    for name, value in parameters.items():
        if isinstance(value, tuple):
            arguments += value
        else:
            ros_parameters[name] = value
    return arguments, ros_parameters


def ros2_control_nodes(arm: ArmModel) -> dict[str, Parameters]:
    """The nodes that run real controllers for this arm, once its hardware is described."""
    controllers, parameters = controller_parameters(arm)
    file = _file_until_exit("controllers.yaml")
    file.write_text(yaml.safe_dump(parameters))
    options = ("--controller-manager-timeout", _MANAGER_TIMEOUT, "--param-file", str(file))
    return {
        "controller_manager": {"arguments": ("--ros-args", "--params-file", str(file), "--")},
        "spawner": {"arguments": (*controllers, *options)},
    }


def arm_nodes(
    rig: str,
    store: Path | str,
    arm: Parameters,
    camera: Parameters,
    display: Parameters,
    trial: Parameters,
) -> dict[str, Parameters]:
    """The five nodes that run beside the drivers of an arm and a camera."""
    return {
        "arm": {"rig": rig, **arm},
        "perception": {"rig": rig, **camera},
        "trial": {"rig": rig, "log": str(store), **trial},
        "scoring": {},
        "display": display,
    }


def simulated_nodes(
    rig: str,
    store: Path | str,
    simulator: Parameters,
    arm: Parameters,
    display: Parameters,
    trial: Parameters | None = None,
) -> dict[str, Parameters]:
    """The six nodes of a simulated bench, and ros2_control's if `simulator` asks for them.

    Raises:
        InputError: for ros2_control at any speed but real time, which its controllers keep.
    """
    drivers: dict[str, Parameters] = {}
    if simulator.get("controllers") == "ros2_control":
        speed = simulator.get("speed", 1.0)
        if speed != 1.0:
            raise InputError(
                f"ros2_control's controllers keep real time, so the speed must be 1, not {speed}"
            )
        model = under_ros2_control(load_rig(rig).arm)
        drivers = ros2_control_nodes(model)
        arm = {**arm, "gripper": model.controllers.gripper}
        if not realtime_priority_allowed():
            # Real controllers then stop a simulated arm no better than they would a real one.
            arm = {**arm, "max_tool_speed": safe_speed(ORDINARY_LATENCY)}
    drivers["simulator"] = {"rig": rig, **simulator}
    camera = {"compressed": True, "reliable": True}
    calibration = {"calibration": _simulated_calibration(load_rig(rig))}
    return drivers | arm_nodes(
        rig, store, arm, camera | calibration, display, {**calibration, **(trial or {})}
    )


def _simulated_calibration(rig: Rig) -> str:
    """The file with a calibration of the simulated camera over this rig."""
    shipped = load_rig("simulation")
    if all(attrgetter(key)(rig) == attrgetter(key)(shipped) for key in _IN_THE_PICTURE):
        return shipped.calibration
    from opaque_ros.perception.calibration.file import save_calibration
    from opaque_ros.sim.calibration import calibrate_simulation

    file = _file_until_exit("camera.yaml")
    save_calibration(calibrate_simulation(rig), file)
    return str(file)


def _file_until_exit(name: str) -> Path:
    """Where to write a file for the nodes, which is removed when this process ends."""
    folder = tempfile.TemporaryDirectory(prefix="opaque-")
    atexit.register(folder.cleanup)
    return Path(folder.name, name)


def tabletop_nodes(
    calibration: Path | str | None,
    camera: str,
    store: Path | str,
    display: Parameters,
    perception: Parameters | None = None,
) -> dict[str, Parameters]:
    """The nodes of a table with no arm. Without a `calibration` there is no camera either.

    Args:
        camera: a webcam's number, a video file, or "topic".
    """
    tabletop = {"rig": "none", "calibration": str(calibration or "")}
    nodes: dict[str, Parameters] = {
        "trial": {**tabletop, "log": str(store)},
        "scoring": {},
        "display": display,
    }
    if calibration:
        nodes["perception"] = {**tabletop, **_camera_source(camera), **(perception or {})}
    return nodes


def with_recorder(nodes: dict[str, Parameters], folder: Path | str | None) -> dict[str, Parameters]:
    """The same nodes, recorded into bags in `folder` if one is given."""
    if not folder:
        return nodes
    trial = {**nodes["trial"], "record": str(folder)}
    return nodes | {"trial": trial, "recorder": {"rig": trial["rig"]}}


def _camera_source(camera: str) -> Parameters:
    if camera == "topic":
        return {}
    return {"webcam": int(camera)} if camera.isdecimal() else {"video": camera}
