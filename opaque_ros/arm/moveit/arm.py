"""Sends MoveIt's plans to `FollowJointTrajectory` and `GripperCommand`.

`MoveItPy.execute` is not used: it forgets a stop that comes before it, and a signal does not end it.
"""

import numpy as np

from opaque_ros.arm.driven import FINGERS_STUCK, DrivenArm
from opaque_ros.arm.interface import ControllerLost, GoalHardware, GraspFailed, Joints
from opaque_ros.arm.planning import Planner
from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.rig import Rig

_FINGER_TIME = 3.0
_FINGER_REPORT = 0.2
"""Seconds in which a gripper reports its width again. Franka's does so at 15 Hz, and always with zero speed."""


class MoveItArm(DrivenArm):
    """An `Arm` whose controllers say when each motion has ended. The joints must agree."""

    _hardware: GoalHardware

    def __init__(self, rig: Rig, hardware: GoalHardware, planner: Planner) -> None:
        super().__init__(rig, hardware, planner)

    def execute(self, plan: Trajectory) -> None:
        self._refuse_if_moved(plan)
        with self._sending():
            goal = self._hardware.follow(plan)

        def arrived(joints: Joints) -> bool:
            if not goal.ended():
                return False
            if goal.failure:
                self._refuse_if_stopped()
                raise ControllerLost(f"the arm's controller gave up: {goal.failure}")
            return bool(np.abs(joints.positions - plan.positions[-1]).max() < self._model.tolerance)

        self._follow(plan, arrived)

    def grasp(self, width: float) -> None:
        self._move_fingers(width if self._gripper.force_controlled else width - self._gripper.squeeze)

    def release(self) -> None:
        self._move_fingers(self._gripper.open_width)
        if (width := self.finger_width()) < self._gripper.open_width - self._gripper.tolerance:
            raise GraspFailed(f"the gripper did not open: its fingers are {1000 * width:.0f} mm apart")

    def _move_fingers(self, width: float) -> None:
        """Only the width that follows counts: some grippers abort when they meet a block, and some when they do not."""
        with self._sending():
            goal = self._hardware.grip(self._gripper.position(width), self._gripper.effort)
        ended = self._wait(lambda _: goal.ended(), FINGERS_STUCK, _FINGER_TIME).stamp
        self._wait(lambda joints: joints.stamp >= ended + _FINGER_REPORT, FINGERS_STUCK)
