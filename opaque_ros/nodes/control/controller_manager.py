"""Which controllers are active.

An inactive one keeps its topics and its action, so only its manager can say.
"""

import importlib.util
import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node

from opaque_ros.nodes.common.node import LATCHED
from opaque_ros.rig.arm_file import ArmModel

HAS_MANAGER = importlib.util.find_spec("controller_manager_msgs") is not None
SIMULATED_STATES = "simulator/controllers"
"""The simulator's own controllers have no manager.

It lists their states here, as a `DiagnosticStatus`.
"""
_ASKED_EVERY = 0.25


class ControllerStates:
    """Only the node's executor may call it."""

    def __init__(self, node: Node, arm: ArmModel) -> None:
        names = arm.controllers
        self._needed = [name.rpartition("/")[2] for name in (names.arm, gripper_name(arm))]
        self._states: dict[str, str] = {}
        self._asked = -_ASKED_EVERY
        self._manager: Any = None
        node.create_subscription(DiagnosticStatus, SIMULATED_STATES, self._hear_simulator, LATCHED)
        if HAS_MANAGER:
            from controller_manager_msgs.srv import ListControllers

            self._manager = node.create_client(ListControllers, f"{names.manager}/list_controllers")

    @property
    def known(self) -> bool:
        return bool(self._states)

    def trouble(self) -> str:
        """Which controller was last said not to be active, or nothing. Each call may ask again."""
        self._ask()
        for name in self._needed:
            if self._states.get(name, "active") != "active":
                return (
                    f"{name} is not active. Run `ros2 control set_controller_state {name} active`"
                )
        return ""

    def _ask(self) -> None:
        manager = self._manager
        if (
            manager is None
            or time.monotonic() < self._asked + _ASKED_EVERY
            or not manager.service_is_ready()
        ):
            return
        self._asked = time.monotonic()
        manager.call_async(manager.srv_type.Request()).add_done_callback(self._hear_manager)

    def _hear_manager(self, answer: Any) -> None:
        self._states = {
            controller.name: controller.state for controller in answer.result().controller
        }

    def _hear_simulator(self, status: DiagnosticStatus) -> None:
        self._states = {pair.key: pair.value for pair in status.values}


def gripper_name(arm: ArmModel) -> str:
    """The controller or the node that serves the gripper's action."""
    return arm.controllers.gripper.rpartition("/")[0]
