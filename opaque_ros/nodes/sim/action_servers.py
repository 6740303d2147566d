"""The simulator's `FollowJointTrajectory` and `GripperCommand` servers, with real ones' habits."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from control_msgs.action import FollowJointTrajectory, GripperCommand
from rclpy.action.server import ActionServer, CancelResponse, GoalResponse
from rclpy.node import Node

from opaque_ros.arm.trajectory import Floats, Trajectory
from opaque_ros.errors import InputError
from opaque_ros.nodes.common.trajectories import read_trajectory
from opaque_ros.sim.controller import TrajectoryController
from opaque_ros.sim.simulation import Simulation

_MIN_CLOSING = 0.001
"""Metres by which the fingers must close, for a goal to be a grasp."""
_FINGER_TRAVEL_TIME = 0.3  # s
_FINGER_SETTLING_TIME = 0.1  # s
_GRASP_TOLERANCE = 0.005
"""Metres from the requested width beyond which Franka's gripper aborts and stops pressing."""

_Outcome = Callable[[], bool | None]
"""Returns whether a goal has succeeded, or None while it is running."""


@dataclass
class _RunningGoal:
    handle: Any
    outcome: _Outcome


class _SingleGoalServer:
    """Runs one goal at a time: a new goal aborts the last. A goal outlives its client."""

    def __init__(
        self,
        node: Node,
        action_type: Any,
        name: str,
        accepts: Callable[[Any], bool],
        start: Callable[[Any], _Outcome],
        on_cancel: Callable[[], None],
    ) -> None:
        self._action_type = action_type
        self._accepts = accepts
        self._start = start
        self._on_cancel = on_cancel
        self._running: _RunningGoal | None = None
        self._succeeded: dict[bytes, bool] = {}
        self._server = ActionServer(
            node,
            action_type,
            name,
            execute_callback=self._report_result,
            goal_callback=self._on_goal,
            handle_accepted_callback=self._on_accepted,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    def update(self) -> None:
        if self._running is None:
            return
        if self._running.handle.is_cancel_requested:
            self._on_cancel()
            self._end(succeeded=False)
        elif (succeeded := self._running.outcome()) is not None:
            self._end(succeeded)

    def _on_goal(self, goal: Any) -> GoalResponse:
        return GoalResponse.ACCEPT if self._accepts(goal) else GoalResponse.REJECT

    def _on_accepted(self, handle: Any) -> None:
        self._end(succeeded=False)
        self._running = _RunningGoal(handle, self._start(handle.request))

    def _end(self, succeeded: bool) -> None:
        running, self._running = self._running, None
        if running:
            self._succeeded[bytes(running.handle.goal_id.uuid)] = succeeded
            # Only now: an execute callback that waited would be polled ahead of every brake.
            running.handle.execute()

    def _report_result(self, handle: Any) -> Any:
        if self._succeeded.pop(bytes(handle.goal_id.uuid)):
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        return self._action_type.Result()


class SimulatedActions:
    """The arm's and the gripper's action servers. Call `update` after each simulation step."""

    def __init__(self, node: Node, simulation: Simulation) -> None:
        self._node = node
        self._simulation = simulation
        self._arm = simulation.scene.rig.arm
        names = self._arm.controllers
        self._arm_server = self._trajectory_server(names.action, simulation.arm)
        if names.gripper_takes_trajectories:
            self._gripper_server = self._trajectory_server(names.gripper, simulation.fingers)
        else:
            self._gripper_server = _SingleGoalServer(
                node,
                GripperCommand,
                names.gripper,
                accepts=lambda _: simulation.fingers.active,
                start=self._grip,
                on_cancel=lambda: None,
            )

    def update(self) -> None:
        self._arm_server.update()
        self._gripper_server.update()

    def _trajectory_server(self, name: str, controller: TrajectoryController) -> _SingleGoalServer:
        return _SingleGoalServer(
            self._node,
            FollowJointTrajectory,
            name,
            accepts=partial(self._can_follow, controller),
            start=partial(self._follow, controller),
            on_cancel=lambda: controller.hold(self._simulation.world.time),
        )

    def _can_follow(self, controller: TrajectoryController, goal: Any) -> bool:
        try:
            trajectory = read_trajectory(goal.trajectory)
            controller.check(trajectory, self._simulation.world.time)
        except InputError as error:
            self._node.get_logger().error(f"Goal rejected: {error}")
            return False
        return True

    def _follow(self, controller: TrajectoryController, goal: Any) -> _Outcome:
        """A trajectory that comes on the topic replaces the goal's, and the goal ends with it."""
        controller.follow(read_trajectory(goal.trajectory), self._simulation.world.time)

        def outcome() -> bool | None:
            if controller is self._simulation.fingers:  # They have no tolerances to meet.
                return True if self._simulation.world.time >= controller.end else None
            if not controller.ended:
                return None
            return controller.active and not controller.failure

        return outcome

    def _grip(self, goal: Any) -> _Outcome:
        gripper = self._arm.gripper
        requested = gripper.width(goal.command.position)
        by_force = gripper.force_controlled and not self._arm.controllers.gripper_controller
        squeezing = by_force and requested < self._finger_width() - _MIN_CLOSING
        width = requested - gripper.squeeze if squeezing else requested
        target = np.array(gripper.positions(gripper.position(width)))
        self._move_fingers(target, _FINGER_TRAVEL_TIME)
        end = self._simulation.fingers.end + _FINGER_SETTLING_TIME

        def outcome() -> bool | None:
            if self._simulation.world.time < end:
                return None
            reached = abs(self._finger_width() - requested) < _GRASP_TOLERANCE
            if squeezing and not reached:
                self._move_fingers(self._finger_positions(), _FINGER_SETTLING_TIME)
            return reached

        return outcome

    def _finger_positions(self) -> Floats:
        positions, _ = self._simulation.world.joints()
        return positions[len(self._arm.joints) :]

    def _finger_width(self) -> float:
        return self._arm.gripper.width(self._finger_positions()[0])

    def _move_fingers(self, target: Floats, seconds: float) -> None:
        trajectory = Trajectory.to_rest(self._arm.gripper.joints, target, seconds)
        self._simulation.fingers.follow(trajectory, self._simulation.world.time)
