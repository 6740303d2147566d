"""Builds the parameters of `MoveItPy` from an arm file, which need name no MoveIt files."""

import math
import re
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import yaml

from opaque_ros.errors import InputError
from opaque_ros.io.files import read_text
from opaque_ros.io.yaml_reader import MAX_YAML_BYTES
from opaque_ros.rig.arm_file import GRASP_FRAME, ArmModel
from opaque_ros.rig.collision_pairs import unchecked_pairs
from opaque_ros.rig.packages import resolve
from opaque_ros.rig.urdf import read_description, robot_description

_PILZ = "pilz_industrial_motion_planner"
_CARTESIAN_LIMITS = {
    "max_trans_vel": 0.2,
    "max_trans_acc": 0.6,
    "max_trans_dec": -0.6,
    "max_rot_vel": 0.8,
}
"""These only set how densely Pilz samples its line (every 0.1 s). The path is timed afterwards."""
_IK_SOLVER = {
    "kinematics_solver": "kdl_kinematics_plugin/KDLKinematicsPlugin",
    # Wall-clock seconds. A short one makes a busy computer refuse poses that are within reach.
    "kinematics_solver_timeout": 0.5,
    "epsilon": 1e-7,
}
"""KDL steps from its seed. Some solvers that a config package may name are not repeatable."""
_ENDLESS_RANGE = 2 * math.tau
"""Radians to either side within which MoveIt may plan a continuous joint."""
_ENDLESS_SPEED = 10.0
"""In rad/s, for a continuous joint whose URDF states no limit."""


def moveit_parameters(arm: ArmModel) -> dict[str, Any]:
    """The ROS parameters for planning with this arm.

    Raises:
        InputError: naming the file that cannot be used.
        MissingComponent: naming the package that is not installed.
    """
    limits = _limits_for_pilz(arm)
    robot = ElementTree.fromstring(robot_description(arm))
    _limit_continuous_joints(robot, arm)
    controller = {"type": "FollowJointTrajectory", "action_ns": "unused", "joints": arm.joints}
    return {
        "robot_description": ElementTree.tostring(robot, encoding="unicode"),
        "robot_description_semantic": _srdf(arm, robot.get("name", "")),
        "robot_description_kinematics": {arm.moveit.group: _IK_SOLVER},
        "robot_description_planning": {"cartesian_limits": _CARTESIAN_LIMITS, **limits},
        "planning_pipelines": {"pipeline_names": [_PILZ]},
        _PILZ: {
            "planning_plugins": [f"{_PILZ}/CommandPlanner"],
            # Without this adapter, LIN passes through walls and reports success.
            "response_adapters": ["default_planning_response_adapters/ValidateSolution"],
        },
        "plan_request_params": {
            "planning_pipeline": _PILZ,
            "planner_id": "LIN",
            "planning_attempts": 1,
            "planning_time": 5.0,
            "max_velocity_scaling_factor": 1.0,
            "max_acceleration_scaling_factor": 1.0,
        },
        # Every plan is given its start and is executed elsewhere, so MoveIt needs neither joint
        # states nor a real controller.
        "planning_scene_monitor_options": {"wait_for_initial_state_timeout": 0.0},
        "moveit_simple_controller_manager": {"controller_names": ["unused"], "unused": controller},
        "moveit_controller_manager": (
            "moveit_simple_controller_manager/MoveItSimpleControllerManager"
        ),
    }


def configured_limits(arm: ArmModel) -> dict[str, dict[str, float]]:
    """Each joint's limits in the MoveIt config package, under MoveIt's keys."""
    if not arm.moveit.joint_limits:
        return {}
    path = resolve(arm.moveit.address(arm.moveit.joint_limits), arm.package_path)
    try:
        joints = yaml.safe_load(read_text(path, MAX_YAML_BYTES))["joint_limits"]
        return {joint: _with_floats(limits) for joint, limits in joints.items()}
    except (yaml.YAMLError, KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(
            f"{path}: expected MoveIt's `joint_limits`, with each joint's values ({error})"
        ) from error


def _with_floats(limits: dict[str, Any]) -> dict[str, float]:
    """MoveIt aborts the process on an integer where it expects a double."""
    return {
        key: value if isinstance(value, bool) else float(value) for key, value in limits.items()
    }


def _limits_for_pilz(arm: ArmModel) -> dict[str, float]:
    """The configured limits as parameters, without those on acceleration, deceleration and jerk.

    Pilz's last sample can come microseconds after the one before, where rounding alone would break
    such a limit.
    """
    parameters = {}
    for joint, limits in configured_limits(arm).items():
        for key, value in limits.items():
            if not re.search("acceleration|deceleration|jerk", key):
                parameters[f"joint_limits.{joint}.{key}"] = value
    return parameters


def _limit_continuous_joints(robot: Element, arm: ArmModel) -> None:
    """MoveIt keeps a continuous joint within ±π, so it would find no line across that."""
    for joint in robot.findall("joint[@type='continuous']"):
        if joint.attrib["name"] in arm.joints:
            joint.set("type", "revolute")
            for soft_limits in joint.findall("safety_controller"):
                joint.remove(soft_limits)
            if (limit := joint.find("limit")) is None:
                limit = SubElement(joint, "limit", effort="0", velocity=str(_ENDLESS_SPEED))
            limit.attrib |= {"lower": str(-_ENDLESS_RANGE), "upper": str(_ENDLESS_RANGE)}


def _srdf(arm: ArmModel, robot_name: str) -> str:
    """The arm's own SRDF or a new one, with the pairs of links that neither planner checks."""
    if arm.moveit.srdf:
        srdf = _own_srdf(arm)
    else:
        srdf = Element("robot", name=robot_name)
        group = SubElement(srdf, "group", name=arm.moveit.group)
        SubElement(group, "chain", base_link=arm.base_frame, tip_link=GRASP_FRAME)
    for first, second in unchecked_pairs(arm):
        SubElement(srdf, "disable_collisions", link1=first, link2=second, reason="Never")
    return ElementTree.tostring(srdf, encoding="unicode")


def _own_srdf(arm: ArmModel) -> Element:
    address = arm.moveit.address(arm.moveit.srdf)
    srdf = read_description(address, arm.xacro, arm.package_path)
    groups = [group.get("name", "") for group in srdf.findall("group")]
    if arm.moveit.group not in groups:
        raise InputError(
            f"{address}: there is no group {arm.moveit.group!r}; it has {', '.join(groups)}"
        )
    return srdf
