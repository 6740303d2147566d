"""The one table of nodes: which processes make up each kind of rig, and with what parameters."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.io.resources import shipped_path
from opaque_ros.nodes.common.realtime import realtime_priority_allowed
from opaque_ros.nodes.control.latency import WITHOUT_PRIORITY, safe_speed

Parameters = Mapping[str, str | int | float | bool]

_ARM, _HAND = "panda_arm_controller", "panda_hand_controller"
_CONTROLLERS = str(shipped_path("config", "ros2_control", "controllers.yaml"))
_START_UP = "300"
"""Seconds that the controller manager may take: it waits for the simulator, which may be Gazebo."""


@dataclass(frozen=True)
class ExternalNode:
    """A program of another package.

    One that `ends` does its job and exits. A stop passes through one that `brakes`.
    """

    package: str
    executable: str
    arguments: tuple[str, ...] = ()
    parameter_file: str = ""
    ends: bool = False
    brakes: bool = False


ROS2_CONTROL_NODES = {
    "controller_manager": ExternalNode(
        "controller_manager", "ros2_control_node", parameter_file=_CONTROLLERS, brakes=True
    ),
    "spawner": ExternalNode(
        "controller_manager",
        "spawner",
        (
            "joint_state_broadcaster",
            _ARM,
            _HAND,
            "--controller-manager-timeout",
            _START_UP,
            "--param-file",
            _CONTROLLERS,
        ),
        ends=True,
    ),
}
"""Every other role is a node of this package."""


def arm_nodes(
    rig: str,
    log: Path | str,
    arm: Parameters,
    camera: Parameters,
    display: Parameters,
    trial: Parameters,
) -> dict[str, Parameters]:
    """The five nodes that run beside an arm's drivers and a camera's."""
    return {
        "arm": {"rig": rig, **arm},
        "perception": {"rig": rig, **camera},
        "trial": {"rig": rig, "log": str(log), **trial},
        "scoring": {},
        "display": display,
    }


def simulated_nodes(
    rig: str,
    log: Path | str,
    simulator: Parameters,
    arm: Parameters,
    display: Parameters,
    trial: Parameters | None = None,
) -> dict[str, Parameters]:
    """The six nodes of a simulated bench, and ros2_control's where `simulator` asks for those
    `controllers`.

    Raises:
        InputError: for ros2_control at any speed but real time, which its controllers keep.
    """
    drivers: dict[str, Parameters] = {"simulator": {"rig": rig, **simulator}}
    if simulator.get("controllers") == "ros2_control":
        if (speed := simulator.get("speed", 1.0)) != 1.0:
            raise InputError(
                f"ros2_control's controllers keep real time, so the speed must be 1, not {speed}"
            )
        drivers = {role: {} for role in ROS2_CONTROL_NODES} | drivers
        arm = {**arm, "gripper": f"{_HAND}/gripper_cmd"}
        if (
            not realtime_priority_allowed()
        ):  # Real controllers then stop a simulated arm no better than a real one.
            arm = {**arm, "max_tool_speed": safe_speed(WITHOUT_PRIORITY)}
    return drivers | arm_nodes(
        rig, log, arm, {"compressed": True, "reliable": True}, display, trial or {}
    )


def tabletop_nodes(
    calibration: Path | str | None,
    camera: str,
    log: Path | str,
    display: Parameters,
    perception: Parameters | None = None,
) -> dict[str, Parameters]:
    """The nodes of a table with no arm.

    `camera` is a webcam's number, a video file, or `topic`. It is unused without `calibration`.
    """
    bench = {"rig": "none", "calibration": str(calibration or "")}
    nodes: dict[str, Parameters] = {
        "trial": {**bench, "log": str(log)},
        "scoring": {},
        "display": display,
    }
    if calibration:
        nodes["perception"] = {**bench, **_source(camera), **(perception or {})}
    return nodes


def _source(camera: str) -> Parameters:
    if camera == "topic":
        return {}
    return {"webcam": int(camera)} if camera.isdecimal() else {"video": camera}
