"""Sends MoveIt's plans to `FollowJointTrajectory` and a gripper's action.

`MoveItPy.execute` is not used: it forgets a stop that comes before it, and a signal does not end
it.
"""

from collections.abc import Callable

from opaque_ros.arm.control.arm import FINGERS_STUCK, Arm
from opaque_ros.arm.control.hardware import GoalHardware, JointReading
from opaque_ros.arm.errors import ControllerLost, GraspFailed
from opaque_ros.arm.planning.planner import Planner
from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.rig.rig_file import Rig

_FINGER_TIME = 3.0
_FINGER_STIR = 0.0005
"""Metres by which the width changes when the fingers are moving.

Franka's and Robotiq's always report zero speed.
"""
_TWO_REPORTS = 0.15
"""Seconds in which a gripper reports its width twice. Franka's does so at 15 Hz."""
_GIVEN_UP = 0.7
"""Seconds after its goal at which fingers that stand at the wrong width will not move again."""
_INSIDE = 0.002
"""Metres inside its present width to which a gripper is sent, so that it closes rather than
opens.
"""


class ActionArm(Arm):
    """An `Arm` whose controllers say when each motion has ended. The joints must agree."""

    _hardware: GoalHardware

    def __init__(self, rig: Rig, hardware: GoalHardware, planner: Planner) -> None:
        super().__init__(rig, hardware, planner)
        self._is_grip = rig.is_grip

    def grasp(self, width: float) -> None:
        presses = self._gripper.force_controlled and not self._model.controllers.gripper_controller
        reached, aborted = self._move_fingers(
            width if presses else width - self._gripper.squeeze, self._is_grip
        )
        # A turned block is wider, and a Franka Hand stops pressing when it ends over 5 mm from the
        # width asked for.
        if (
            presses
            and aborted
            and reached > width + self._gripper.tolerance
            and self._is_grip(reached)
        ):
            self._move_fingers(reached - _INSIDE, self._is_grip)

    def release(self) -> None:
        def is_open(width: float) -> bool:
            return width >= self._gripper.open_width - self._gripper.tolerance

        width, _ = self._move_fingers(self._gripper.open_width, is_open)
        if not is_open(width):
            raise GraspFailed(
                f"the gripper did not open: its fingers are {1000 * width:.0f} mm apart"
            )

    def _start(self, motion: Trajectory) -> Callable[[], bool]:
        goal = self._hardware.follow(motion)

        def ended() -> bool:
            if goal.ended() and goal.failure and self._moving:
                raise ControllerLost(f"the arm's controller gave up: {goal.failure}")
            return goal.ended()

        return ended

    def _move_fingers(
        self, width: float, is_expected: Callable[[float], bool]
    ) -> tuple[float, bool]:
        """Send the fingers to `width`.

        Returns the width at which they stay, and whether the goal was aborted.

        The width counts. Some grippers abort when they meet a block, some when they do not, and
        Robotiq's ends its goal while the fingers are still on their way.
        """
        gripper = self._gripper
        with self._sending():
            goal = self._hardware.grip(gripper.position(width), gripper.effort)
        stirred = busy = self._hardware.read()

        def fingers_done(joints: JointReading) -> bool:
            nonlocal stirred, busy
            if abs(gripper.width(joints.finger) - gripper.width(stirred.finger)) > _FINGER_STIR:
                stirred = busy = joints
            if not goal.ended():
                busy = joints
                return False
            if is_expected(gripper.width(joints.finger)):
                return joints.stamp >= stirred.stamp + _TWO_REPORTS
            return joints.stamp >= busy.stamp + _GIVEN_UP

        return gripper.width(self._wait(fingers_done, FINGERS_STUCK, _FINGER_TIME).finger), bool(
            goal.failure
        )
