"""The parameters with which `MoveItPy` plans for an arm."""

import re
from typing import Any
from xml.etree import ElementTree

import yaml

from opaque_ros.errors import InputError
from opaque_ros.io.files import read_text
from opaque_ros.io.yaml_reader import MAX_YAML_BYTES
from opaque_ros.rig.arm_file import ArmModel
from opaque_ros.rig.urdf import read_description, resolve, robot_description

_PILZ = "pilz_industrial_motion_planner"
# These only set how closely Pilz samples its line, which it does every 0.1 s. The path is timed
# afterwards.
_SAMPLING = {"max_trans_vel": 0.2, "max_trans_acc": 0.6, "max_trans_dec": -0.6, "max_rot_vel": 0.8}


def moveit_parameters(arm: ArmModel) -> dict[str, Any]:
    """Raises `InputError` or `MissingComponent`, naming the file that cannot be used."""
    # KDL steps from its seed, whereas some solvers that a config package may name answer
    # differently each time.
    solver = {
        "kinematics_solver": "kdl_kinematics_plugin/KDLKinematicsPlugin",
        "kinematics_solver_timeout": 0.02,
        "epsilon": 1e-7,
    }
    # Pilz's last sample can be microseconds after the one before, where rounding alone breaks an
    # acceleration limit.
    geometric = {
        f"joint_limits.{joint}.{key}": value
        for joint, limits in configured_limits(arm).items()
        for key, value in limits.items()
        if not re.search("celeration|jerk", key)
    }
    controller = {"type": "FollowJointTrajectory", "action_ns": "unused", "joints": arm.joints}
    return {
        "robot_description": robot_description(arm),
        "robot_description_semantic": _semantics(arm),
        "robot_description_kinematics": {arm.moveit.group: solver},
        "robot_description_planning": {"cartesian_limits": _SAMPLING, **geometric},
        "planning_pipelines": {"pipeline_names": [_PILZ]},
        _PILZ: {
            "planning_plugins": [f"{_PILZ}/CommandPlanner"],
            # Without it, LIN passes through walls and reports success.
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
        # Every plan is given its start and is executed elsewhere, so MoveIt needs neither the
        # joints nor a controller.
        "planning_scene_monitor_options": {"wait_for_initial_state_timeout": 0.0},
        "moveit_simple_controller_manager": {"controller_names": ["unused"], "unused": controller},
        "moveit_controller_manager": (
            "moveit_simple_controller_manager/MoveItSimpleControllerManager"
        ),
    }


def _semantics(arm: ArmModel) -> str:
    address = arm.moveit.address(arm.moveit.srdf)
    srdf = read_description(address, arm.xacro)
    groups = [group.attrib["name"] for group in srdf.findall("group")]
    if arm.moveit.group not in groups:
        raise InputError(
            f"{address}: there is no group {arm.moveit.group!r}; it has {', '.join(groups)}"
        )
    return ElementTree.tostring(srdf, encoding="unicode")


def configured_limits(arm: ArmModel) -> dict[str, dict[str, float]]:
    """The config package's limits for each joint, under MoveIt's keys."""
    if not arm.moveit.joint_limits:
        return {}
    path = resolve(arm.moveit.address(arm.moveit.joint_limits))
    try:
        joints = yaml.safe_load(read_text(path, MAX_YAML_BYTES))["joint_limits"]
        # MoveIt aborts the process on a whole number where it expects a double.
        return {
            joint: {
                key: value if isinstance(value, bool) else float(value)
                for key, value in values.items()
            }
            for joint, values in joints.items()
        }
    except (yaml.YAMLError, KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(
            f"{path}: expected MoveIt's `joint_limits`, with each joint's values ({error})"
        ) from error
