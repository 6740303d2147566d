from dataclasses import replace

import numpy as np
import pytest

from opaque_ros.arm.errors import PlanFailed
from opaque_ros.arm.planning.embedded import CollisionChecker
from opaque_ros.arm.route import Segment
from opaque_ros.rig.arm_file import ArmModel, MoveItConfig
from opaque_ros.rig.collision_pairs import unchecked_pairs
from opaque_ros.rig.geometry import Box, Pose
from opaque_ros.rig.gripper import Gripper
from tests.support.urdfs import arm_urdf, link, linkage

UPRIGHT, FOLDED = np.zeros((1, 6)), np.array([[0, 0, 2.96, 0, -1.5, 0]])


def write_arm(folder, urdf):
    (folder / "arm.urdf").write_text(urdf)
    gripper = Gripper(("crank",), 0.08, 0.73, 0.0, effort=20, squeeze=0.01, tolerance=0.004)
    joints = tuple(f"joint{number}" for number in range(1, 7))
    return ArmModel(str(folder / "arm.urdf"), joints, "link0", "tool", (0.0,) * 6, gripper)


def scene(finger_width=0.08, **obstacles):
    return Segment(Pose(0, 0), obstacles, None, finger_width, "move")


def test_links_are_neighbours_across_one_that_has_no_shapes(tmp_path):
    solid = link("link4", ("0.04 0.04 0.15", "0 0 0.075"))
    pairs = unchecked_pairs(
        write_arm(tmp_path, arm_urdf(hand=linkage()).replace(solid, link("link4")))
    )
    assert {("link3", "link5"), ("left_pad", "right_pad"), ("link5", "palm")} <= set(pairs)
    assert ("link1", "link3") not in pairs


def test_a_pair_that_the_srdf_disables_may_touch(tmp_path):
    arm = write_arm(tmp_path, arm_urdf(hand=linkage()))
    with pytest.raises(PlanFailed, match="link2 would touch link4"):
        CollisionChecker(arm).check(scene(), FOLDED)
    srdf = tmp_path / "arm.srdf"
    srdf.write_text('<robot><disable_collisions link1="link4" link2="link2"/></robot>')
    CollisionChecker(replace(arm, moveit=MoveItConfig(srdf=str(srdf)))).check(scene(), FOLDED)


def test_a_finger_that_only_mimics_is_checked_where_it_really_is(tmp_path):
    checker = CollisionChecker(write_arm(tmp_path, arm_urdf(hand=linkage())))
    pin = Box((-0.045, 0, 1.07), (0.004, 0.004, 0.004))
    checker.check(scene(finger_width=0.02, pin=pin), UPRIGHT)
    with pytest.raises(PlanFailed, match="right_pad would touch the pin"):
        checker.check(scene(pin=pin), UPRIGHT)
