"""Which controllers are active.

An inactive controller keeps its topics and its action server, so only its manager can tell.
"""

import importlib.util
import math
import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.node import Node

from opaque_ros.nodes.common.node import LATCHED
from opaque_ros.rig.arm_file import ArmModel

HAS_CONTROLLER_MANAGER = importlib.util.find_spec("controller_manager_msgs") is not None
SIMULATED_STATES = "simulator/controllers"
"""The topic on which the simulator lists its built-in controllers, which have no manager."""
_QUERY_PERIOD = 0.25  # s


class ControllerStates:
    """The last known states of the arm's two controllers. Only the node's executor may call it."""

    def __init__(self, node: Node, arm: ArmModel) -> None:
        self._required = arm.controllers.base_names
        self._states: dict[str, str] = {}
        self._last_query = -math.inf
        self._manager: Any = None
        node.create_subscription(DiagnosticStatus, SIMULATED_STATES, self._on_simulated, LATCHED)
        if HAS_CONTROLLER_MANAGER:
            from controller_manager_msgs.srv import ListControllers

            service = f"{arm.controllers.manager}/list_controllers"
            self._manager = node.create_client(ListControllers, service)

    @property
    def known(self) -> bool:
        """Whether any states have been received."""
        return bool(self._states)

    def problem(self) -> str:
        """Which controller is not active, or "". Calling it keeps the states up to date."""
        self._query_manager()
        for name in self._required:
            if self._states.get(name, "active") != "active":
                remedy = f"Run `ros2 control set_controller_state {name} active`"
                return f"{name} is not active. {remedy}"
        return ""

    def _query_manager(self) -> None:
        manager = self._manager
        due = time.monotonic() >= self._last_query + _QUERY_PERIOD
        if manager is not None and due and manager.service_is_ready():
            self._last_query = time.monotonic()
            manager.call_async(manager.srv_type.Request()).add_done_callback(self._on_listing)

    def _on_listing(self, future: Any) -> None:
        controllers = future.result().controller
        self._states = {controller.name: controller.state for controller in controllers}

    def _on_simulated(self, status: DiagnosticStatus) -> None:
        self._states = {pair.key: pair.value for pair in status.values}
