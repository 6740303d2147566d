"""The two ways to plan and drive an arm, by name. Each is imported only when it is chosen."""

import importlib.util
import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node

from opaque_ros.arm.control.arm import Arm
from opaque_ros.arm.planning.planner import Planner
from opaque_ros.errors import MissingComponent, choose
from opaque_ros.nodes.control.controller_link import HAS_ACTIONS
from opaque_ros.nodes.control.topic_hardware import TopicHardware
from opaque_ros.rig.rig_file import Rig


def make_planner(rig: Rig, name: str, namespace: str = "") -> Planner:
    if _is_embedded(name):
        from opaque_ros.arm.planning.embedded import EmbeddedPlanner

        return EmbeddedPlanner(rig)
    from opaque_ros.arm.moveit.planner import MoveItPlanner

    return MoveItPlanner(rig, namespace)


def connect_arm(
    node: Node, rig: Rig, planner: str, clock: Callable[[], float] = time.monotonic
) -> tuple[Arm, TopicHardware]:
    """The arm, and the controllers that it drives through `node`. Nothing moves."""
    hardware: Any = connect_hardware(node, rig, planner, clock)
    if type(hardware) is TopicHardware:
        from opaque_ros.arm.control.topic_arm import TopicArm

        return TopicArm(rig, hardware), hardware
    from opaque_ros.arm.control.action_arm import ActionArm

    return ActionArm(rig, hardware, make_planner(rig, planner, node.get_namespace())), hardware


def connect_hardware(
    node: Node, rig: Rig, planner: str, clock: Callable[[], float] = time.monotonic
) -> TopicHardware:
    """The controllers as that planner reaches them.

    The embedded one uses actions only for a ros2_control gripper.
    """
    if _is_embedded(planner) and not (HAS_ACTIONS and rig.arm.controllers.gripper_controller):
        return TopicHardware(node, rig.arm, clock)
    from opaque_ros.nodes.control.action_hardware import ActionHardware

    return ActionHardware(node, rig.arm, clock)


def _is_embedded(planner: str) -> bool:
    """Raises `MissingComponent` for MoveIt where it is not installed."""
    if choose(planner, ("embedded", "moveit"), "planner") == "embedded":
        return True
    for module in ("moveit", "control_msgs"):
        if importlib.util.find_spec(module) is None:
            raise MissingComponent(
                f"the MoveIt planner needs the module {module}, which comes with ROS 2 Jazzy. "
                "Install this package's dependencies with rosdep (docs/hardware.md), or choose "
                "the embedded planner"
            )
    return False
