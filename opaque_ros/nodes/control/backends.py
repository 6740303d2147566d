"""Builds the planner and the hardware that a name, "embedded" or "moveit", stands for.

Each is imported only when it is chosen, since an installation may have just one of them.
"""

import importlib.util
import time
from collections.abc import Callable

from rclpy.node import Node

from opaque_ros.arm.control.action_arm import ActionArm
from opaque_ros.arm.control.arm import Arm
from opaque_ros.arm.planning.planner import Planner
from opaque_ros.errors import MissingComponent, choose
from opaque_ros.nodes.control.controller_link import HAS_CONTROL_MSGS
from opaque_ros.nodes.control.topic_hardware import TopicHardware
from opaque_ros.rig.rig_file import Rig


def make_planner(rig: Rig, name: str, namespace: str = "") -> Planner:
    """The named planner. Raises `MissingComponent` if it is not installed."""
    if _is_embedded(name):
        from opaque_ros.arm.planning.embedded import EmbeddedPlanner

        return EmbeddedPlanner(rig)
    from opaque_ros.arm.moveit.planner import MoveItPlanner

    return MoveItPlanner(rig, namespace)


def connect_hardware(node: Node, rig: Rig, planner: str) -> TopicHardware:
    """The arm's controllers, reached as the arm node would reach them with this planner."""
    if not _uses_actions(rig, planner):
        return TopicHardware(node, rig.arm)
    from opaque_ros.nodes.control.action_hardware import ActionHardware

    return ActionHardware(node, rig.arm)


def connect_arm(
    node: Node, rig: Rig, planner: str, clock: Callable[[], float] = time.monotonic
) -> tuple[Arm, TopicHardware]:
    """The arm, and the hardware that it drives through `node`. Nothing moves."""
    if not _uses_actions(rig, planner):
        from opaque_ros.arm.control.topic_arm import TopicArm

        topics = TopicHardware(node, rig.arm, clock)
        return TopicArm(rig, topics), topics
    from opaque_ros.nodes.control.action_hardware import ActionHardware

    actions = ActionHardware(node, rig.arm, clock)
    return ActionArm(rig, actions, make_planner(rig, planner, node.get_namespace())), actions


def _uses_actions(rig: Rig, planner: str) -> bool:
    """With the embedded planner, only a ros2_control gripper calls for actions."""
    if not _is_embedded(planner):
        return True
    return HAS_CONTROL_MSGS and bool(rig.arm.controllers.gripper_controller)


def _is_embedded(planner: str) -> bool:
    if choose(planner, ("embedded", "moveit"), "planner") == "embedded":
        return True
    for module in ("moveit", "control_msgs"):
        if importlib.util.find_spec(module) is None:
            raise MissingComponent(
                f"the MoveIt planner needs the module {module}, which comes with ROS 2 Jazzy. "
                "Install this package's dependencies with rosdep (docs/guides/your-arm.md), or "
                "choose the embedded planner"
            )
    return False
