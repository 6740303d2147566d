"""An arm that is driven through `FollowJointTrajectory` and a gripper's action, as a lab's is.

MoveIt's plans are sent this way too. `MoveItPy.execute` forgets a stop that comes just before it,
and a signal does not end it.
"""

import math
from collections.abc import Callable

from opaque_ros.arm.control.arm import FINGERS_STUCK, Arm
from opaque_ros.arm.control.hardware import FINGER_MOVEMENT, GoalHardware, JointReading
from opaque_ros.arm.errors import ControllerLost, GraspFailed
from opaque_ros.arm.planning.planner import Planner
from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.rig.rig_file import Rig

_FINGER_DURATION = 3.0
"""Seconds that the fingers may take to open or close."""
_SETTLED_DURATION = 0.15
"""Seconds for which the expected width must last: two reports from a Franka Hand, at 15 Hz."""
_GIVE_UP_DURATION = 0.7
"""Seconds after their goal's end for which fingers at the wrong width may still start to move."""
_REGRASP_DEPTH = 0.002
"""Metres inside its present width to which a gripper is sent again, so that it closes."""


class ActionArm(Arm):
    """An `Arm` whose controllers report the end of each motion. The joints must confirm it."""

    _hardware: GoalHardware

    def __init__(self, rig: Rig, hardware: GoalHardware, planner: Planner) -> None:
        super().__init__(rig, hardware, planner)
        self._is_grip = rig.is_grip

    def grasp(self, width: float) -> None:
        gripper = self._gripper
        if self._model.controllers.gripper_controller or not gripper.force_controlled:
            self._move_fingers(width - gripper.squeeze, self._is_grip)
            return
        reached, aborted = self._move_fingers(width, self._is_grip)
        # A rotated block is wider, and a Franka Hand stops pressing when it ends over 5 mm from the
        # width asked for. So ask again, for the width that it found.
        if aborted and reached > width + gripper.tolerance and self._is_grip(reached):
            self._move_fingers(reached - _REGRASP_DEPTH, self._is_grip)

    def release(self) -> None:
        gripper = self._gripper
        width, _ = self._move_fingers(gripper.open_width, gripper.is_open)
        if not gripper.is_open(width):
            raise GraspFailed(
                f"the gripper did not open: its fingers are {1000 * width:.0f} mm apart"
            )

    def _start(self, motion: Trajectory) -> Callable[[], bool]:
        goal = self._hardware.follow(motion)

        def ended() -> bool:
            if goal.ended() and goal.failure and self._moving:  # A braked goal fails too.
                raise ControllerLost(f"the arm's controller gave up: {goal.failure}")
            return goal.ended()

        return ended

    def _move_fingers(
        self, width: float, is_expected: Callable[[float], bool]
    ) -> tuple[float, bool]:
        """Send the fingers to `width`. Returns where they settle, and whether the goal failed.

        Only the measured width can be trusted. Some grippers abort when they meet a block, and some
        when they do not. Robotiq's ends its goal while the fingers are still moving.
        """
        gripper = self._gripper
        with self._permission_to_send():
            goal = self._hardware.grip(gripper.position(width), gripper.effort)
        last_moved = last_active = self._hardware.read()

        def settled(reading: JointReading) -> bool:
            nonlocal last_moved, last_active
            measured = gripper.width(reading.finger)
            if math.isnan(measured):
                return False
            movement = abs(measured - gripper.width(last_moved.finger))
            if math.isnan(movement) or movement > FINGER_MOVEMENT:
                last_moved = last_active = reading
            if not goal.ended():
                last_active = reading
                return False
            if is_expected(measured):
                return reading.stamp >= last_moved.stamp + _SETTLED_DURATION
            return reading.stamp >= last_active.stamp + _GIVE_UP_DURATION

        final = self._wait(settled, FINGERS_STUCK, _FINGER_DURATION)
        return gripper.width(final.finger), bool(goal.failure)
