"""The kinematics against MuJoCo's, on the Panda and on a six-joint UR5."""

from dataclasses import replace

import numpy as np
import pytest

from opaque_ros.arm.kinematics import Kinematics
from opaque_ros.errors import InputError
from opaque_ros.rig.geometry import Pose
from opaque_ros.rig.mujoco_arm import arm_spec, mujoco

UR_JOINTS = ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")


@pytest.fixture(params=["panda", "ur5"])
def arm(request, rig):
    joints = tuple(f"{name}_joint" for name in UR_JOINTS)
    ur5 = {
        "urdf": "package://example-robot-data/robots/ur_description/urdf/ur5_robot.urdf",
        "joints": joints,
        "base_frame": "base_link",
        "tool_frame": "tool0",
        "posture": (0, -1.57, 1.57, -1.57, -1.57, -1.57),
        "gripper": replace(rig.arm.gripper, joints=joints[-1:]),
    }
    return rig.arm if request.param == "panda" else replace(rig.arm, **ur5)


def test_the_tool_is_where_mujoco_puts_it(arm):
    kinematics, model = Kinematics(arm), arm_spec(arm).compile()
    data = mujoco.MjData(model)
    for angles in np.random.default_rng(0).uniform(-3, 3, (20, len(arm.joints))):
        data.qpos[: len(angles)] = angles
        mujoco.mj_kinematics(model, data)
        tool, frame = data.body(arm.tool_frame), kinematics.tool_frame(angles)
        assert frame[:3, 3] == pytest.approx(tool.xpos, abs=1e-8)
        assert frame[:3, :3].ravel() == pytest.approx(tool.xmat, abs=1e-8)


def test_a_solved_pose_is_reached_pointing_down(arm):
    kinematics = Kinematics(arm)
    low, high = (0.3, -0.3, 0.05, -60), (0.55, 0.3, 0.35, 60)
    for x, y, z, yaw in np.random.default_rng(1).uniform(low, high, (10, 4)):
        angles = kinematics.solve(Pose(x, y, z, yaw))
        reached = kinematics.tool_pose(angles)
        assert (*reached.position, reached.yaw) == pytest.approx((x, y, z, yaw), abs=1e-4)
        assert kinematics.tilt(angles) < 0.01


def test_joints_in_the_wrong_order_are_refused(rig):
    with pytest.raises(InputError, match="in order; between them lie: panda_joint1, panda_joint2"):
        Kinematics(replace(rig.arm, joints=rig.arm.joints[::-1]))


def test_a_prismatic_joint_between_base_and_tool_is_refused(rig):
    with pytest.raises(InputError, match=r"must list the revolute joints .* panda_finger_joint1"):
        Kinematics(replace(rig.arm, tool_frame="panda_leftfinger"))
