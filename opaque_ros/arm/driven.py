"""What both arms share: watching the joints through a motion, and a stop that nothing can slip past."""

import abc
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from opaque_ros.arm.interface import ControllerLost, Hardware, Joints, Leg, Stopped
from opaque_ros.arm.planning import Planner
from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.rig import Pose, Rig

AT_REST = 0.02
_FINGERS_AT_REST = 0.004
"""Metres of width a second."""
FINGERS_STUCK = "the gripper did not finish its move; is its driver running?"
_OFF_PATH = 0.3
_LATE = 3.0


class DrivenArm(abc.ABC):
    """An `Arm`, but for how its motions are sent."""

    def __init__(self, rig: Rig, hardware: Hardware, planner: Planner) -> None:
        self.planner = planner
        self._model, self._gripper = rig.arm, rig.arm.gripper
        self._hardware = hardware
        self._stopped = False
        self._lock = threading.Lock()

    def tool_pose(self) -> Pose:
        return self.planner.kinematics.tool_pose(self.planner.settled(self._at_rest().positions))

    def finger_width(self) -> float:
        return self._gripper.width(self._wait(self._fingers_still, "the fingers do not come to rest").finger)

    def plan(self, legs: Sequence[Leg]) -> list[Trajectory]:
        return self.planner.plan(legs, self._at_rest().positions)

    @abc.abstractmethod
    def execute(self, plan: Trajectory) -> None: ...

    @abc.abstractmethod
    def grasp(self, width: float) -> None: ...

    @abc.abstractmethod
    def release(self) -> None: ...

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            self._hardware.brake()

    def rearm(self) -> None:
        self._stopped = False

    @contextmanager
    def _sending(self) -> Iterator[None]:
        """Under the same lock as `stop`, so that no motion can follow the brake."""
        with self._lock:
            self._refuse_if_stopped()
            yield

    def _refuse_if_moved(self, plan: Trajectory) -> None:
        """A controller would jump to the plan's start, along a way that nothing has checked."""
        if np.abs(self._hardware.read().positions - plan.positions[0]).max() > 2 * self._model.tolerance:
            raise ControllerLost("the arm is not where its plan starts; was it moved?")

    def _follow(self, plan: Trajectory, done: Callable[[Joints], bool]) -> None:
        def on_path(joints: Joints) -> bool:
            if np.abs(plan.positions - joints.positions).max(axis=1).min() > _OFF_PATH:
                raise ControllerLost("the arm left its planned path")
            return done(joints)

        self._wait(
            on_path,
            "the joints did not go where they were sent; is the controller running?",
            float(plan.times[-1]),
            patient=True,
        )

    def _fingers_still(self, joints: Joints) -> bool:
        return abs(self._gripper.width(joints.finger_velocity) - self._gripper.width(0)) < _FINGERS_AT_REST

    def _at_rest(self) -> Joints:
        return self._wait(
            lambda joints: bool(np.abs(joints.velocities).max() < AT_REST), "the arm does not come to rest"
        )

    def _wait(
        self, done: Callable[[Joints], bool], failure: str, expected: float = 0.0, patient: bool = False
    ) -> Joints:
        """Give up when late by the hardware's clock and by the wall's: messages take real time in a fast simulation.

        A `patient` wait lasts while the joints move, since a pendant's speed slider can slow a controller.
        """
        joints = self._hardware.read()
        due, in_time = joints.stamp + expected, time.monotonic()
        while True:
            self._refuse_if_stopped()
            if done(joints):
                return joints
            if joints.stamp <= due or (patient and np.abs(joints.velocities).max() > AT_REST):
                due, in_time = max(due, joints.stamp), time.monotonic()
            if min(joints.stamp - due, time.monotonic() - in_time) > _LATE:
                raise ControllerLost(failure)
            joints = self._hardware.read()

    def _refuse_if_stopped(self) -> None:
        if self._stopped:
            raise Stopped("the arm was stopped")
