"""The arm's controllers through their actions: `FollowJointTrajectory` and `GripperCommand`."""

import time
from collections.abc import Callable
from typing import Any

from action_msgs.msg import GoalStatus
from control_msgs.action import FollowJointTrajectory, GripperCommand
from rclpy.action.client import ActionClient
from rclpy.node import Node

from opaque_ros.arm.interface import ControllerLost
from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.nodes.hardware.topics import SETTLING, TopicHardware
from opaque_ros.nodes.shell.conversions import trajectory_message
from opaque_ros.rig import ArmModel


class ActionHardware(TopicHardware):
    """`GoalHardware` for the MoveIt arm."""

    def __init__(self, node: Node, arm: ArmModel) -> None:
        super().__init__(node, arm)
        self._follower = _Action(node, FollowJointTrajectory, arm.controllers.action)
        self._fingers = _Action(node, GripperCommand, arm.controllers.gripper)
        self._goal: _Goal | None = None

    def absence(self) -> str:
        return self._follower.absence() or self._fingers.absence() or super().absence()

    def follow(self, trajectory: Trajectory) -> "_Goal":
        request = FollowJointTrajectory.Goal(trajectory=trajectory_message(trajectory))
        return self._start(_Goal(self._follower, request, if_late=self.brake))

    def grip(self, position: float, effort: float) -> "_Goal":
        request = GripperCommand.Goal()
        request.command.position, request.command.max_effort = float(position), float(effort)
        return self._start(_Goal(self._fingers, request, if_late=lambda: None))

    def brake(self) -> None:
        """The cancel stops the arm. The braking trajectory follows once it should have, in case it has not."""
        if self._goal:
            self._goal.wanted = False
        if not self._brake_due:
            self._settled_at, self._brake_due = time.monotonic() + SETTLING, True
        self._cancel_goals()

    @property
    def braking(self) -> bool:
        return super().braking or bool(self._goal and self._goal.in_flight)

    def _start(self, goal: "_Goal") -> "_Goal":
        # rclpy's action client loses an answer that comes while another thread is still sending.
        self._goal, self._brake_due = goal, False
        assert self._node.executor
        self._node.executor.create_task(goal.send)
        return goal


class _Action:
    def __init__(self, node: Node, kind: Any, name: str) -> None:
        self.client = ActionClient(node, kind, name)
        self.name = node.resolve_topic_name(name, only_expand=True)

    def absence(self) -> str:
        return "" if self.client.server_is_ready() else f"no controller serves the action {self.name}"


class _Goal:
    """A cancel can overtake the goal that it is meant for, so one that is accepted when unwanted calls `if_late`."""

    def __init__(self, action: _Action, request: Any, if_late: Callable[[], None]) -> None:
        self.wanted, self.in_flight, self.failure = True, False, ""
        self._action, self._request, self._if_late = action, request, if_late
        self._rejected = self._ended = False

    def send(self) -> None:
        if self.wanted:
            self.in_flight = True
            self._action.client.send_goal_async(self._request).add_done_callback(self._answered)

    def ended(self) -> bool:
        if self._rejected:
            raise ControllerLost(f"the goal was rejected by {self._action.name}; is its controller active?")
        if not self._ended and (absence := self._action.absence()):
            raise ControllerLost(absence)
        return self._ended

    def _answered(self, future: Any) -> None:
        handle = future.result()
        self._rejected = not handle.accepted
        if handle.accepted:
            handle.get_result_async().add_done_callback(self._finished)
            if not self.wanted:
                self._if_late()
        self.in_flight = False

    def _finished(self, future: Any) -> None:
        answer = future.result()
        if answer.status != GoalStatus.STATUS_SUCCEEDED:
            how = "cancelled" if answer.status == GoalStatus.STATUS_CANCELED else "aborted"
            self.failure = getattr(answer.result, "error_string", "").rstrip(".") or f"the goal was {how}"
        self._ended = True
