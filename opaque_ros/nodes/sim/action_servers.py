"""The simulator's `FollowJointTrajectory` and `GripperCommand` servers, which behave as a real
arm's do.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from control_msgs.action import FollowJointTrajectory, GripperCommand
from rclpy.action.server import ActionServer, CancelResponse, GoalResponse
from rclpy.node import Node

from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.errors import InputError
from opaque_ros.nodes.common.conversions import read_trajectory
from opaque_ros.sim.simulation import Simulation

_ARRIVED = 0.001
_FINGER_TIME = 0.3
_FINGERS_SETTLE = 0.1
_GRASP_EPSILON = 0.005
"""Franka's gripper aborts a grasp that ends further than this from the width asked for, and stops
pressing.
"""


@dataclass
class _Running:
    """`verdict` is whether the goal has succeeded, or None while it goes on."""

    handle: Any
    verdict: Callable[[], bool | None]


class _Server:
    """Runs one goal at a time; a new one aborts the last. A goal goes on when its client dies."""

    def __init__(
        self,
        node: Node,
        kind: Any,
        name: str,
        start: Callable[[Any], Callable[[], bool | None]],
        accepts: Callable[[Any], bool],
        halt: Callable[[], None],
    ) -> None:
        self._kind, self._start, self._halt = kind, start, halt
        self._running: _Running | None = None
        self._outcomes: dict[bytes, bool] = {}
        self._server = ActionServer(
            node,
            kind,
            name,
            execute_callback=self._result,
            goal_callback=lambda goal: (
                GoalResponse.ACCEPT if accepts(goal) else GoalResponse.REJECT
            ),
            handle_accepted_callback=self._begin,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
        )

    def update(self) -> None:
        if (running := self._running) is None:
            return
        if running.handle.is_cancel_requested:
            self._halt()
            self.end(succeeded=False)
        elif (verdict := running.verdict()) is not None:
            self.end(verdict)

    def end(self, succeeded: bool) -> None:
        running, self._running = self._running, None
        if running:
            # Executed only now: a callback that waited would be polled ahead of every cancel and
            # every brake.
            self._outcomes[bytes(running.handle.goal_id.uuid)] = succeeded
            running.handle.execute()

    def _begin(self, handle: Any) -> None:
        self.end(succeeded=False)
        self._running = _Running(handle, self._start(handle.request))

    def _result(self, handle: Any) -> Any:
        succeeded = self._outcomes.pop(bytes(handle.goal_id.uuid))
        (
            handle.succeed
            if succeeded
            else handle.canceled
            if handle.is_cancel_requested
            else handle.abort
        )()
        return self._kind.Result()


class SimulatedActions:
    """Call `update` after each step of the simulation."""

    def __init__(self, node: Node, simulation: Simulation) -> None:
        self._node, self._simulation, self._arm = node, simulation, simulation.scene.rig.arm
        names = self._arm.controllers
        self._servers = (
            _Server(
                node,
                FollowJointTrajectory,
                names.action,
                self._follow,
                self._can_follow,
                self._hold,
            ),
            _Server(
                node,
                GripperCommand,
                names.gripper,
                self._grip,
                lambda _: simulation.fingers.active,
                lambda: None,
            ),
        )

    def update(self) -> None:
        for server in self._servers:
            server.update()

    def _can_follow(self, goal: Any) -> bool:
        try:
            self._simulation.arm.check(
                read_trajectory(goal.trajectory), self._simulation.world.time
            )
        except InputError as error:
            self._node.get_logger().error(f"Goal rejected: {error}")
            return False
        return True

    def _follow(self, goal: Any) -> Callable[[], bool | None]:
        """A trajectory that comes on the topic takes the goal's place, and ends it."""
        controller = self._simulation.arm
        controller.follow(read_trajectory(goal.trajectory), self._simulation.world.time)
        return lambda: controller.active and not controller.failure if controller.ended else None

    def _hold(self) -> None:
        self._simulation.arm.hold(self._simulation.world.time)

    def _grip(self, goal: Any) -> Callable[[], bool | None]:
        gripper, controller, world = (
            self._arm.gripper,
            self._simulation.fingers,
            self._simulation.world,
        )

        def width() -> float:
            return gripper.width(world.joints()[0][len(self._arm.joints)])

        wanted = gripper.width(goal.command.position)
        by_force = gripper.force_controlled and not self._arm.controllers.gripper_controller
        pressing = by_force and wanted < width() - _ARRIVED
        target = np.full(len(gripper.joints), gripper.position(wanted - gripper.squeeze * pressing))
        controller.follow(Trajectory.to_rest(gripper.joints, target, _FINGER_TIME), world.time)
        end = controller.end + _FINGERS_SETTLE

        def verdict() -> bool | None:
            if world.time < end:
                return None
            reached = abs(width() - wanted) < _GRASP_EPSILON
            if pressing and not reached:
                present = world.joints()[0][len(self._arm.joints) :]
                controller.follow(
                    Trajectory.to_rest(gripper.joints, present, _FINGERS_SETTLE), world.time
                )
            return reached

        return verdict
