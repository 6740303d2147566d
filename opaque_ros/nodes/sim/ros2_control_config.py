"""Generates, from an arm file, what puts real ros2_control controllers over the simulator."""

from dataclasses import replace
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import SubElement

import yaml

from opaque_ros.arm.trajectory import Floats
from opaque_ros.errors import InputError
from opaque_ros.io.files import read_text
from opaque_ros.io.yaml_reader import MAX_YAML_BYTES
from opaque_ros.rig.arm_file import ArmModel, ControllerNames
from opaque_ros.rig.packages import resolve
from opaque_ros.rig.urdf import robot_description
from opaque_ros.sim.controller import GOAL_TIME_TOLERANCE, PATH_TOLERANCE

COMMAND_TOPIC, STATE_TOPIC = "simulator/joint_commands", "simulator/joint_states"

_MANAGER = "controller_manager"
_UPDATE_RATE = 100  # Hz
_BROADCASTER = "joint_state_broadcaster/JointStateBroadcaster"
_TRAJECTORY_CONTROLLER = "joint_trajectory_controller/JointTrajectoryController"
_GRIPPER_CONTROLLER = "parallel_gripper_action_controller/GripperActionController"
_STALL_TIMEOUT = 0.1
"""Seconds for which fingers stand on a block before their goal ends."""
_TOPICS = ("joint_trajectory", "controller_state", "speed_scaling_input")
_ACTION_PARTS = ("send_goal", "cancel_goal", "get_result", "feedback", "status")

Settings = dict[str, Any]


def under_ros2_control(arm: ArmModel) -> ArmModel:
    """The arm, with a gripper controller in place of any gripper driver outside ros2_control."""
    if arm.controllers.gripper_controller:
        return arm
    return replace(arm, controllers=replace(arm.controllers, gripper=ControllerNames.gripper))


def controller_parameters(arm: ArmModel) -> tuple[list[str], Settings]:
    """The controllers to start, and their ROS parameter file, which holds in any namespace.

    A controller's section in the arm's own `ros2_control` file replaces the generated one.

    Raises:
        InputError: if that file is not a ROS parameter file.
    """
    arm = under_ros2_control(arm)
    names = arm.controllers
    arm_controller, gripper_controller = arm.controllers.base_names
    by_trajectory = names.gripper_takes_trajectories
    controllers = {
        "joint_state_broadcaster": _broadcaster(names.joint_states),
        arm_controller: _controller(_TRAJECTORY_CONTROLLER, names.action),
        gripper_controller: _controller(
            _TRAJECTORY_CONTROLLER if by_trajectory else _GRIPPER_CONTROLLER, names.gripper
        ),
    }
    if names.finger_states != names.joint_states:
        controllers["finger_state_broadcaster"] = _broadcaster(names.finger_states)
    nodes = {arm_controller: _arm_settings(arm), gripper_controller: _gripper_settings(arm)}
    nodes |= _own_settings(arm)
    own_manager = nodes.get(_MANAGER, {})
    nodes[_MANAGER] = {"update_rate": _UPDATE_RATE, **own_manager}
    for name, generated in controllers.items():
        nodes[_MANAGER][name] = generated | own_manager.get(name, {})
    file = {f"/**/{node}": {"ros__parameters": settings} for node, settings in nodes.items()}
    return list(controllers), file


def hardware_description(arm: ArmModel, start: Floats) -> str:
    """The arm's URDF with the simulator as its only hardware, and its joints at `start`."""
    robot = ElementTree.fromstring(robot_description(arm))
    for real_hardware in robot.findall("ros2_control"):  # It would connect to the lab's arm.
        robot.remove(real_hardware)
    system = SubElement(robot, "ros2_control", name="simulator", type="system")
    hardware = SubElement(system, "hardware")
    plugin = SubElement(hardware, "plugin")
    plugin.text = "joint_state_topic_hardware_interface/JointStateTopicSystem"
    parameters = {
        "joint_commands_topic": COMMAND_TOPIC,
        "joint_states_topic": STATE_TOPIC,
        "trigger_joint_command_threshold": "-1",  # Send every cycle's command, changed or not.
    }
    for name, value in parameters.items():
        SubElement(hardware, "param", name=name).text = value
    for name, position in zip((*arm.joints, *arm.gripper.joints), start, strict=True):
        joint = SubElement(system, "joint", name=name, mimic="false")
        SubElement(joint, "command_interface", name="position")
        for interface, initial in (("position", position), ("velocity", 0.0)):
            state = SubElement(joint, "state_interface", name=interface)
            SubElement(state, "param", name="initial_value").text = str(initial)
    return ElementTree.tostring(robot, encoding="unicode")


def _broadcaster(topic: str) -> Settings:
    return {"type": _BROADCASTER, "node_options_args": ["-r", f"joint_states:={topic}"]}


def _controller(plugin: str, action: str) -> Settings:
    """The manager's entry for the controller that serves `action`."""
    controller, _, action_name = action.rpartition("/")
    if "/" not in controller:
        return {"type": plugin}
    # The manager is in the rig's namespace, and the arm file puts this controller in another.
    arguments = []
    for name in (*_TOPICS, *(f"{action_name}/_action/{part}" for part in _ACTION_PARTS)):
        arguments += ["-r", f"~/{name}:={controller}/{name}"]
    return {"type": plugin, "node_options_args": arguments}


def _trajectory_settings(joints: tuple[str, ...]) -> Settings:
    return {
        "joints": list(joints),
        "command_interfaces": ["position"],
        "state_interfaces": ["position", "velocity"],
    }


def _arm_settings(arm: ArmModel) -> Settings:
    """Its tolerances are those of the simulator's built-in controller."""
    tolerances = {
        joint: {"trajectory": PATH_TOLERANCE, "goal": arm.tolerance} for joint in arm.joints
    }
    constraints = {"goal_time": GOAL_TIME_TOLERANCE, **tolerances}
    return _trajectory_settings(arm.joints) | {"constraints": constraints}


def _gripper_settings(arm: ArmModel) -> Settings:
    """Fingers that stop on a block have done their job, and must go on pressing."""
    if arm.controllers.gripper_takes_trajectories:
        return _trajectory_settings(arm.gripper.joints)
    return {"joint": arm.gripper.joints[0], "allow_stalling": True, "stall_timeout": _STALL_TIMEOUT}


def _own_settings(arm: ArmModel) -> dict[str, Settings]:
    """Each node's parameters in the arm's own file, by the node's name without its namespace."""
    if not arm.ros2_control:
        return {}
    path = resolve(arm.ros2_control, arm.package_path)
    try:
        nodes = yaml.safe_load(read_text(path, MAX_YAML_BYTES))
        return {
            node.rpartition("/")[2]: dict(section["ros__parameters"])
            for node, section in nodes.items()
        }
    except (yaml.YAMLError, KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(
            f"{path}: expected a ROS parameter file, with `ros__parameters` under each node's name"
        ) from error
