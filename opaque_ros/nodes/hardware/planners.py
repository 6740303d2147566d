"""The two ways to plan and drive an arm, by name. Each is imported only when it is chosen."""

import importlib.util

from rclpy.node import Node

from opaque_ros.arm.driven import DrivenArm
from opaque_ros.arm.planning import Planner
from opaque_ros.errors import MissingComponent, choose
from opaque_ros.nodes.hardware.topics import TopicHardware
from opaque_ros.rig import Rig


def make_planner(rig: Rig, name: str, namespace: str = "") -> Planner:
    if _is_embedded(name):
        from opaque_ros.arm.planner import LinePlanner

        return LinePlanner(rig)
    from opaque_ros.arm.moveit.planner import MoveItPlanner

    return MoveItPlanner(rig, namespace)


def connect_arm(node: Node, rig: Rig, planner: str) -> tuple[DrivenArm, TopicHardware]:
    """The arm, and the controllers that it drives through `node`. Nothing moves."""
    if _is_embedded(planner):
        from opaque_ros.arm.embedded import EmbeddedArm

        topics = TopicHardware(node, rig.arm)
        return EmbeddedArm(rig, topics), topics
    from opaque_ros.arm.moveit.arm import MoveItArm
    from opaque_ros.nodes.hardware.goals import ActionHardware

    actions = ActionHardware(node, rig.arm)
    return MoveItArm(rig, actions, make_planner(rig, planner, node.get_namespace())), actions


def _is_embedded(planner: str) -> bool:
    """Raises `MissingComponent` for MoveIt where it is not installed."""
    if choose(planner, ("embedded", "moveit"), "planner") == "embedded":
        return True
    for module in ("moveit", "control_msgs"):
        if importlib.util.find_spec(module) is None:
            raise MissingComponent(
                f"the MoveIt planner needs the module {module}, which comes with ROS 2 Jazzy. Install this package's "
                "dependencies with rosdep (docs/hardware.md), or choose the embedded planner"
            )
    return False
