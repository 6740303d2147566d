"""The arm's controllers through their actions: `FollowJointTrajectory`, and either of Jazzy's two
for a gripper.
"""

import time
from collections.abc import Callable
from typing import Any

from action_msgs.msg import GoalStatus
from control_msgs.action import FollowJointTrajectory, GripperCommand, ParallelGripperCommand
from rclpy.action.client import ActionClient
from rclpy.node import Node

from opaque_ros.arm.errors import ControllerLost
from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.nodes.control.controller_link import command_message
from opaque_ros.nodes.control.topic_hardware import TopicHardware
from opaque_ros.rig.arm_file import ArmModel

_GRIPPER_ACTIONS = {
    f"control_msgs/action/{kind.__name__}_FeedbackMessage": kind
    for kind in (GripperCommand, ParallelGripperCommand)
}
"""By the type of the feedback that each one's server publishes."""


class ActionHardware(TopicHardware):
    """`GoalHardware` for the MoveIt arm.

    The gripper's action is whichever its server turns out to have.
    """

    def __init__(
        self, node: Node, arm: ArmModel, clock: Callable[[], float] = time.monotonic
    ) -> None:
        super().__init__(node, arm, clock)
        self._follower = _Action(node, FollowJointTrajectory, arm.controllers.action)
        self._fingers: _Action | None = None
        self._goal: _Goal | None = None

    def absence(self) -> str:
        return self.arm_absence() or super().absence()

    def arm_absence(self) -> str:
        return self._follower.absence()

    def follow(self, trajectory: Trajectory) -> "_Goal":
        request = FollowJointTrajectory.Goal(trajectory=command_message(trajectory))
        self.stops.expect(trajectory)
        return self._start(_Goal(self._follower, request, if_late=self.stops.apply_again))

    def grip(self, position: float, effort: float) -> "_Goal":
        if (fingers := self._fingers) is None:
            raise ControllerLost(
                f"no controller serves the action {self._model.controllers.gripper}"
            )
        request = fingers.kind.Goal()
        if fingers.kind is GripperCommand:
            request.command.position, request.command.max_effort = float(position), float(effort)
        else:
            request.command.name = list(self._model.gripper.joints[:1])
            request.command.position, request.command.effort = [float(position)], [float(effort)]
        return self._start(_Goal(fingers, request, if_late=lambda: None))

    def brake(self) -> None:
        """The goal is left to end with the brake.

        A cancel would race it, and step the arm backwards.
        """
        if self._goal:
            self._goal.wanted = False
        super().brake()

    @property
    def braking(self) -> bool:
        return super().braking or bool(self._goal and self._goal.in_flight)

    def _gripper_absence(self) -> str:
        if self._fingers is None:
            name = self._node.resolve_topic_name(self._model.controllers.gripper, only_expand=True)
            servers = self._node.get_publishers_info_by_topic(f"{name}/_action/feedback")
            if not servers:
                return f"no controller serves the action {name}"
            if (kind := _GRIPPER_ACTIONS.get(servers[0].topic_type)) is None:
                found = servers[0].topic_type.removesuffix("_FeedbackMessage")
                return (
                    f"{name} is a {found}, and only GripperCommand and ParallelGripperCommand can "
                    "be sent"
                )
            self._fingers = _Action(self._node, kind, name)
        return self._fingers.absence()

    def _start(self, goal: "_Goal") -> "_Goal":
        # rclpy's action client loses an answer that comes while another thread is still sending.
        self._goal = goal
        assert self._node.executor
        self._node.executor.create_task(goal.send)
        return goal


class _Action:
    def __init__(self, node: Node, kind: Any, name: str) -> None:
        self.kind = kind
        self.client = ActionClient(node, kind, name)
        self.name = node.resolve_topic_name(name, only_expand=True)

    def absence(self) -> str:
        return (
            "" if self.client.server_is_ready() else f"no controller serves the action {self.name}"
        )


class _Goal:
    """A brake can overtake the goal that it is meant for, so one that is accepted when unwanted
    calls `if_late`.
    """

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
            raise ControllerLost(
                f"the goal was rejected by {self._action.name}; is its controller active?"
            )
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
            self.failure = (
                getattr(answer.result, "error_string", "").rstrip(".") or f"the goal was {how}"
            )
        self._ended = True
