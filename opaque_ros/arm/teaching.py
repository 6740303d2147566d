"""Turns the joint readings of a hand-guided arm into a rig's poses, for `opaque teach`."""

import numpy as np

from opaque_ros.arm.control.hardware import AT_REST, JointReading
from opaque_ros.arm.kinematics import Kinematics
from opaque_ros.arm.trajectory import unwrapped
from opaque_ros.errors import OpaqueError
from opaque_ros.rig.arm_file import ArmModel
from opaque_ros.rig.checks import missing_support
from opaque_ros.rig.geometry import Pose
from opaque_ros.rig.rig_file import Rig

_MAX_TILT = 3.0
"""Degrees off pointing straight down."""
_MAX_MOVEMENT = 0.003
"""Radians by which a joint may move while a pose is recorded."""


class PoseRefused(OpaqueError):
    """The pose cannot be recorded as the arm is now. The message says what to change."""


class PoseTeacher:
    """Records one pose after another. `start` is a reading from before the arm was guided."""

    def __init__(self, arm: ArmModel, start: JointReading) -> None:
        self._kinematics = Kinematics(arm)
        self._previous = start

    def record(self, readings: list[JointReading], rig: Rig, is_home: bool) -> Pose:
        """For home, the tool's pose. Otherwise the underside of the rig's first block, as held.

        Args:
            readings: from a short time during which the arm was left alone.

        Raises:
            PoseRefused: when the readings are frozen, the arm is moving or tilted, or the block is
                missing or in mid-air.
        """
        self._check_not_frozen(readings)
        positions = np.array([reading.positions for reading in readings])
        samples = unwrapped(positions, near=positions[-1])
        if np.ptp(samples, axis=0).max() > _MAX_MOVEMENT:
            raise PoseRefused("the arm is moving; let go of it first")
        if not is_home:
            _check_holding(rig, readings[-1])
        angles = samples.mean(axis=0)
        tilt = self._kinematics.tilt(angles)
        if tilt > _MAX_TILT:
            lean = rig.arm.grasp.tilt
            wanted = f"leaning back by {lean:g}°" if lean else "pointing straight down"
            raise PoseRefused(f"the tool is {tilt:.0f}° off {wanted}")
        tool = self._kinematics.tool_pose(angles)
        pose = tool if is_home else _supported_underside(rig, tool)
        self._previous = readings[-1]
        return pose

    def _check_not_frozen(self, readings: list[JointReading]) -> None:
        """Fake hardware at rest repeats itself too, so readings are frozen only if it has moved."""
        first, latest = readings[0], readings[-1]
        reports_speed = np.abs(latest.velocities).max() > AT_REST
        stuck_in_motion = reports_speed and np.array_equal(first.positions, latest.positions)
        if stuck_in_motion or np.array_equal(latest.positions, self._previous.positions):
            raise PoseRefused(
                "the joint states have not followed the arm here. Move it a little and try again. "
                "If this goes on, they are frozen, and any pose just recorded may be wrong: see "
                "`Habits` in docs/reference/drivers.md"
            )


def _check_holding(rig: Rig, reading: JointReading) -> None:
    if np.isnan(reading.finger):  # A gripper that reports only while it moves.
        return
    width = rig.arm.gripper.width(reading.finger)
    if abs(width - rig.block_width) > rig.arm.gripper.tolerance:
        raise PoseRefused(
            f"the fingers are {1000 * width:.0f} mm apart, and block_width is "
            f"{1000 * rig.block_width:g} mm"
        )


def _supported_underside(rig: Rig, tool: Pose) -> Pose:
    held = rig.arm.gripper.held_at(tool, rig.block_width)
    underside = held.raised(rig.arm.grasp.depth - rig.blocks[0].height)
    if problem := missing_support(rig, underside):
        raise PoseRefused(
            f"the block at {problem}. Set it down, or correct `obstacles` in {rig.path} and try "
            "again"
        )
    return underside
