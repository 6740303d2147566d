from dataclasses import replace

import numpy as np
import pytest

from opaque_ros.arm.control.hardware import JointReading
from opaque_ros.arm.kinematics import Kinematics
from opaque_ros.arm.teaching import PoseRefused, PoseTeacher

BEND_WRIST = np.array([0, 0, 0, 0, 0, 1.0, 0])


def reading_at(rig, tool):
    """The arm at rest, with its fingers a block's width apart."""
    angles = Kinematics(rig.arm).solve(tool)
    return JointReading(0.0, angles, np.zeros(7), rig.arm.gripper.position(rig.block_width), 0.0)


@pytest.fixture
def teacher(rig):
    return PoseTeacher(rig.arm, start=reading_at(rig, rig.home))


@pytest.fixture
def at_tower(rig):
    return reading_at(rig, rig.tower.raised(rig.blocks[0].height - rig.arm.grasp.depth))


def test_a_block_is_recorded_by_its_underside(rig, teacher, at_tower):
    pose = teacher.record([at_tower] * 2, rig, is_home=False)
    assert pose.position == pytest.approx(rig.tower.position, abs=1e-4)


def test_home_is_the_tools_pose_and_needs_no_block(rig, teacher):
    home = rig.home.raised(0.05)
    empty_handed = replace(reading_at(rig, home), finger=0.0)
    pose = teacher.record([empty_handed] * 2, rig, is_home=True)
    assert pose.position == pytest.approx(home.position, abs=1e-4)


def test_a_moving_arm_is_refused(rig, teacher, at_tower):
    moved = replace(at_tower, positions=at_tower.positions + 0.01 * BEND_WRIST)
    with pytest.raises(PoseRefused, match="the arm is moving"):
        teacher.record([moved, at_tower], rig, is_home=False)


def test_a_tilted_tool_is_refused(rig, teacher, at_tower):
    tilted = replace(at_tower, positions=at_tower.positions + np.radians(5) * BEND_WRIST)
    with pytest.raises(PoseRefused, match="5° off pointing straight down"):
        teacher.record([tilted] * 2, rig, is_home=False)


def test_readings_that_have_not_changed_since_the_last_pose_are_refused(rig, teacher, at_tower):
    teacher.record([at_tower] * 2, rig, is_home=False)
    with pytest.raises(PoseRefused, match="have not followed the arm"):
        teacher.record([at_tower] * 2, rig, is_home=False)
