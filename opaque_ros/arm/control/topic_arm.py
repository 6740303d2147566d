"""An arm whose controllers take trajectories on topics. It needs no `control_msgs`."""

import math
from collections.abc import Callable

import numpy as np

from opaque_ros.arm.control.arm import FINGERS_STUCK, Arm
from opaque_ros.arm.control.hardware import Hardware, JointReading
from opaque_ros.arm.planning.embedded import EmbeddedPlanner
from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.rig.rig_file import Rig

_FINGER_DURATION = 0.3
"""Seconds that the fingers are given to open or close."""


class TopicArm(Arm):
    """An `Arm` with the embedded planner. The joints alone tell it when a motion has ended."""

    def __init__(self, rig: Rig, hardware: Hardware) -> None:
        super().__init__(rig, hardware, EmbeddedPlanner(rig))

    def grasp(self, width: float) -> None:
        self._move_fingers(width - self._gripper.squeeze)

    def release(self) -> None:
        self._move_fingers(self._gripper.open_width)

    def _start(self, motion: Trajectory) -> Callable[[], bool]:
        self._hardware.send(motion)
        return lambda: True

    def _move_fingers(self, width: float) -> None:
        gripper = self._gripper
        start = self._hardware.read()
        start_width = gripper.width(start.finger)
        already_there = math.isnan(start_width) or abs(start_width - width) < 2 * gripper.squeeze
        goal = np.array(gripper.positions(gripper.position(width)))
        with self._permission_to_send():
            self._hardware.send(Trajectory.to_rest(gripper.joints, goal, _FINGER_DURATION))

        def settled(reading: JointReading) -> bool:
            played_out = reading.stamp >= start.stamp + _FINGER_DURATION
            moved = abs(gripper.width(reading.finger) - start_width) > gripper.tolerance
            return played_out and (already_there or moved) and self._fingers_at_rest(reading)

        self._wait(settled, FINGERS_STUCK, _FINGER_DURATION)
