"""The measured gaps, against what each gripper's dimensions give by hand."""

import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from opaque_ros.rig.urdf import load_urdf
from opaque_ros.rig_design.hand import Hand
from tests.support.urdfs import arm_urdf, hinged, joint, link, linkage, pincer, sliding


@pytest.fixture
def measure(tmp_path):
    def measured(hand, width=0.03, tool_rpy="0 0 0"):
        (tmp_path / "arm.urdf").write_text(arm_urdf(hand=hand, tool_rpy=tool_rpy))
        robot = load_urdf(str(tmp_path / "arm.urdf"), {})
        return Hand(robot, "joint6", "tool", driven=()).fitted_to(width)

    return measured


@pytest.mark.parametrize("seed", range(3))
def test_the_grasp_is_between_the_fingertips_however_the_tool_frame_is_turned(measure, seed):
    tool = Rotation.random(random_state=seed)
    gripper, grasp = measure(sliding(), tool_rpy=" ".join(map(str, tool.as_euler("xyz"))))
    _, closing, out = (tool * Rotation.from_euler("xyz", grasp.rpy)).as_matrix().T
    assert np.r_[abs(closing), out] == pytest.approx([1, 0, 0, 0, 0, 1], abs=1e-4)
    assert tool.apply(grasp.xyz) == pytest.approx([0, 0, 0.09 - 0.05 - 0.006], abs=1e-4)
    assert (gripper.joints, gripper.gaps, gripper.fixed_jaw) == (("slide",), (), 0)
    assert gripper.position(0.03) == pytest.approx(0.015, abs=1e-5)


def test_a_finger_with_a_drive_of_its_own_moves_opposite_to_the_first(measure):
    gripper, _ = measure(sliding(coupled=False))
    assert gripper.joints == ("slide", "other")
    assert gripper.positions(gripper.position(0.03)) == pytest.approx([0.015, -0.015], abs=1e-5)


def test_a_linkages_gap_follows_its_cranks_and_no_straight_line(measure):
    gripper, _ = measure(linkage(), width=0.04)
    for angle in np.linspace(0, gripper.open_position, 12):
        assert gripper.width(angle) == pytest.approx(0.12 * math.sin(angle), abs=2e-4)
        assert gripper.position(gripper.width(angle)) == pytest.approx(angle)


def test_a_hinged_jaw_holds_the_block_against_the_fixed_one(measure):
    gripper, grasp = measure(hinged(), width=0.02)
    assert grasp.xyz[0] == pytest.approx(-0.015)
    closing = Rotation.from_euler("xyz", grasp.rpy).apply([0, 1, 0])
    assert gripper.middle(0.02) * closing[0] == pytest.approx(0.01)
    assert gripper.width(-0.1) == pytest.approx(0.03 - 0.09 * math.sin(0.1), abs=2e-4)


def test_a_motors_endless_shaft_is_not_taken_for_a_finger(measure):
    horn = link("horn", ("0.05 0.01 0.004", "0 0 0"))
    shaft = joint("shaft", "continuous", "palm", "horn", "0 0 0.03")
    assert measure(horn + shaft + sliding()) == measure(sliding())


@pytest.mark.parametrize("turn", [math.pi, 2 * math.pi])
@pytest.mark.parametrize(
    ("hand", "own_limits"),
    [
        (hinged, (-0.33, 1.2)),
        (pincer, (0, 1)),
        (lambda limits: pincer(limits, side=-1), (-1, 0)),
    ],
    ids=["one jaw", "two jaws", "two that open below zero"],
)
def test_jaws_with_their_servos_whole_range_as_limits_measure_the_same(
    measure, hand, own_limits, turn
):
    expected, expected_grasp = measure(hand(own_limits), width=0.02)
    gripper, grasp = measure(hand((-turn, turn)), width=0.02)
    for width in (0.01, 0.02, 0.035):
        assert gripper.position(width) == pytest.approx(expected.position(width), abs=0.003)
    assert grasp.xyz == pytest.approx(expected_grasp.xyz, abs=2e-4)
