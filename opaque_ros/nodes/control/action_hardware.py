"""The arm's controllers, commanded through `FollowJointTrajectory` and the gripper's action."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus
from control_msgs.action import FollowJointTrajectory, GripperCommand, ParallelGripperCommand
from rclpy.action.client import ActionClient
from rclpy.node import Node

from opaque_ros.arm.errors import ControllerLost
from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.nodes.control.controller_link import command_message
from opaque_ros.nodes.control.topic_hardware import TopicHardware
from opaque_ros.rig.arm_file import ArmModel

_GRIPPER_ACTION_BY_FEEDBACK = {
    f"control_msgs/action/{action.__name__}_FeedbackMessage": action
    for action in (GripperCommand, ParallelGripperCommand, FollowJointTrajectory)
}
_FINGER_TRAVEL_TIME = 0.5
"""Seconds that a trajectory controller is given to open or close the fingers."""


class _Action:
    """An action client, with the action's type and full name."""

    def __init__(self, node: Node, action_type: Any, name: str) -> None:
        self.type = action_type
        self.client = ActionClient(node, action_type, name)
        self.name = node.resolve_topic_name(name, only_expand=True)

    def missing_server(self) -> str:
        return "" if self.client.server_is_ready() else _no_server(self.name)


class ActionGoal:
    """A `Goal` that is sent to an action server.

    A brake can overtake the goal that it is meant to stop. So if the server accepts a goal that has
    been `withdrawn`, `on_late_start` is called.
    """

    def __init__(self, action: _Action, request: Any, on_late_start: Callable[[], None]) -> None:
        self.failure = ""
        self.withdrawn = False
        self.awaiting_acceptance = False
        self._action = action
        self._request = request
        self._on_late_start = on_late_start
        self._rejected = self._ended = False

    def send(self) -> None:
        if not self.withdrawn:
            self.awaiting_acceptance = True
            self._action.client.send_goal_async(self._request).add_done_callback(self._on_response)

    def ended(self) -> bool:
        if self._rejected:
            raise ControllerLost(
                f"the goal was rejected by {self._action.name}; is its controller active?"
            )
        if not self._ended and (missing := self._action.missing_server()):
            raise ControllerLost(missing)
        return self._ended

    def _on_response(self, future: Any) -> None:
        handle = future.result()
        self._rejected = not handle.accepted
        if handle.accepted:
            handle.get_result_async().add_done_callback(self._on_result)
            if self.withdrawn:
                self._on_late_start()
        self.awaiting_acceptance = False

    def _on_result(self, future: Any) -> None:
        response = future.result()
        if response.status != GoalStatus.STATUS_SUCCEEDED:
            outcome = "cancelled" if response.status == GoalStatus.STATUS_CANCELED else "aborted"
            explanation = getattr(response.result, "error_string", "").rstrip(".")
            self.failure = explanation or f"the goal was {outcome}"
        self._ended = True


class ActionHardware(TopicHardware):
    """`GoalHardware` over ROS actions. The gripper's action type is found from its server."""

    def __init__(
        self, node: Node, arm: ArmModel, clock: Callable[[], float] = time.monotonic
    ) -> None:
        super().__init__(node, arm, clock)
        self._arm_action = _Action(node, FollowJointTrajectory, arm.controllers.action)
        self._gripper_action: _Action | None = None
        self._goal: ActionGoal | None = None

    def missing_controller(self) -> str:
        return self.missing_arm_server() or super().missing_controller()

    def missing_arm_server(self) -> str:
        """Why the arm's action cannot be reached, or ""."""
        return self._arm_action.missing_server()

    def follow(self, trajectory: Trajectory) -> ActionGoal:
        request = FollowJointTrajectory.Goal(trajectory=command_message(trajectory))
        self.arm_brake.expect(trajectory)
        return self._start(ActionGoal(self._arm_action, request, self.arm_brake.apply_again))

    def grip(self, position: float, effort: float) -> ActionGoal:
        action = self._gripper_action
        if action is None:
            raise ControllerLost(_no_server(self._arm.controllers.gripper))
        joints = self._arm.gripper.joints
        request = action.type.Goal()
        if action.type is FollowJointTrajectory:
            goal = np.array(self._arm.gripper.positions(position))
            request.trajectory = command_message(
                Trajectory.to_rest(joints, goal, _FINGER_TRAVEL_TIME)
            )
        elif action.type is GripperCommand:
            request.command.position = float(position)
            request.command.max_effort = float(effort)
        else:
            request.command.name = [joints[0]]
            request.command.position = [float(position)]
            request.command.effort = [float(effort)]
        self._joint_states.expect_finger_move()
        return self._start(ActionGoal(action, request, on_late_start=lambda: None))

    def brake(self) -> None:
        """Brake, and let that end the goal. A cancel would race it, and step the arm backwards."""
        if self._goal:
            self._goal.withdrawn = True
        super().brake()

    @property
    def braking(self) -> bool:
        return super().braking or bool(self._goal and self._goal.awaiting_acceptance)

    def _missing_gripper(self) -> str:
        if self._gripper_action is None:
            name = self._node.resolve_topic_name(self._arm.controllers.gripper, only_expand=True)
            servers = self._node.get_publishers_info_by_topic(f"{name}/_action/feedback")
            if not servers:
                return _no_server(name)
            feedback_type = servers[0].topic_type
            if feedback_type not in _GRIPPER_ACTION_BY_FEEDBACK:
                return (
                    f"{name} is a {feedback_type.removesuffix('_FeedbackMessage')}, and only "
                    "GripperCommand, ParallelGripperCommand and FollowJointTrajectory can be sent"
                )
            action_type = _GRIPPER_ACTION_BY_FEEDBACK[feedback_type]
            self._gripper_action = _Action(self._node, action_type, name)
        return self._gripper_action.missing_server()

    def _start(self, goal: ActionGoal) -> ActionGoal:
        self._goal = goal
        # On the executor's thread: rclpy loses a response that comes while another thread sends.
        assert self._node.executor
        self._node.executor.create_task(goal.send)
        return goal


def _no_server(action: str) -> str:
    return f"no controller serves the action {action}"
