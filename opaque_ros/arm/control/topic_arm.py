"""The embedded arm: its own planner, over any controller that follows joint trajectories."""

import numpy as np

from opaque_ros.arm.control.arm import FINGERS_STUCK, Arm
from opaque_ros.arm.control.hardware import Hardware, JointReading
from opaque_ros.arm.planning.embedded import EmbeddedPlanner
from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.rig.rig_file import Rig

_FINGER_TIME = 0.3


class TopicArm(Arm):
    """An `Arm` that needs neither MoveIt nor actions.

    It tells from the joints alone when a motion has ended.
    """

    def __init__(self, rig: Rig, hardware: Hardware) -> None:
        super().__init__(rig, hardware, EmbeddedPlanner(rig))

    def grasp(self, width: float) -> None:
        self._move_fingers(width - self._gripper.squeeze)

    def release(self) -> None:
        self._move_fingers(self._gripper.open_width)

    def _move_fingers(self, width: float) -> None:
        gripper = self._gripper
        start = self._hardware.read()
        before, end = gripper.width(start.finger), start.stamp + _FINGER_TIME
        already = abs(before - width) < 2 * gripper.squeeze
        goal = np.full(len(gripper.joints), gripper.position(width))
        with self._sending():
            self._hardware.send(Trajectory.to_rest(gripper.joints, goal, _FINGER_TIME))

        def fingers_done(joints: JointReading) -> bool:
            moved = abs(gripper.width(joints.finger) - before) > gripper.tolerance
            return joints.stamp >= end and (already or moved) and self._fingers_still(joints)

        self._wait(fingers_done, FINGERS_STUCK, _FINGER_TIME)
