"""The embedded arm: its own planner, over any controller that follows joint trajectories."""

import threading
from collections.abc import Callable, Sequence

import numpy as np

from opaque_ros.arm.interface import ControllerLost, Hardware, Joints, Leg, Stopped
from opaque_ros.arm.planner import LinePlanner
from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.rig import Pose, Rig

_FINGER_TIME = 0.3
_ARRIVED = 0.001
_AT_REST = 0.02
_FINGERS_AT_REST = 0.002
_OFF_PATH = 0.3
_LATE = 3.0


class EmbeddedArm:
    """An `Arm` that needs no MoveIt."""

    def __init__(self, rig: Rig, hardware: Hardware) -> None:
        self._gripper = rig.arm.gripper
        self._hardware = hardware
        self._planner = LinePlanner(rig)
        self._stopped = False
        self._sending = threading.Lock()

    def tool_pose(self) -> Pose:
        return self._planner.kinematics.tool_pose(self._at_rest().positions)

    def finger_width(self) -> float:
        return 2 * self._wait(lambda joints: abs(joints.finger_velocity) < _FINGERS_AT_REST).finger

    def plan(self, legs: Sequence[Leg]) -> list[Trajectory]:
        return self._planner.plan(legs, self._at_rest().positions)

    def execute(self, plan: Trajectory) -> None:
        def arrived(joints: Joints) -> bool:
            if np.abs(plan.positions - joints.positions).max(axis=1).min() > _OFF_PATH:
                raise ControllerLost("the arm left its planned path")
            return bool(np.abs(joints.positions - plan.positions[-1]).max() < _ARRIVED)

        self._follow(plan, arrived)

    def grasp(self, width: float) -> None:
        self._move_fingers(width - self._gripper.squeeze)

    def release(self) -> None:
        self._move_fingers(self._gripper.open_width)

    def stop(self) -> None:
        # Under the lock, so that no trajectory can follow the brake.
        with self._sending:
            self._stopped = True
            self._hardware.brake()

    def rearm(self) -> None:
        self._stopped = False

    def _move_fingers(self, width: float) -> None:
        goal = np.full(len(self._gripper.joints), width / 2)
        closing = Trajectory.to_rest(self._gripper.joints, goal, _FINGER_TIME)
        before = self._hardware.read().finger
        already = abs(before - width / 2) < self._gripper.squeeze

        def settled(joints: Joints) -> bool:
            moved = abs(joints.finger - before) > self._gripper.tolerance / 2
            return (already or moved) and abs(joints.finger_velocity) < _FINGERS_AT_REST

        self._follow(closing, settled)

    def _follow(self, trajectory: Trajectory, done: Callable[[Joints], bool]) -> None:
        start = self._hardware.read().stamp
        with self._sending:
            self._refuse_if_stopped()
            self._hardware.send(trajectory)
        duration = float(trajectory.times[-1])
        self._wait(lambda joints: done(joints) and joints.stamp >= start + duration, duration)

    def _at_rest(self) -> Joints:
        return self._wait(lambda joints: bool(np.abs(joints.velocities).max() < _AT_REST))

    def _wait(self, done: Callable[[Joints], bool], expected: float = 0.0) -> Joints:
        joints = self._hardware.read()
        deadline = joints.stamp + expected + _LATE
        while True:
            self._refuse_if_stopped()
            if done(joints):
                return joints
            if joints.stamp > deadline:
                raise ControllerLost("the joints did not go where they were sent; is the controller running?")
            joints = self._hardware.read()

    def _refuse_if_stopped(self) -> None:
        if self._stopped:
            raise Stopped("the arm was stopped")
