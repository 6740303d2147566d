import math

import pytest

from opaque_ros.arm.job import Job
from opaque_ros.arm.kinematics import Kinematics
from opaque_ros.arm.planning.embedded import EmbeddedPlanner
from opaque_ros.arm.route import plan_route
from opaque_ros.rig.checks import check_supported
from opaque_ros.rig.rig_file import load_rig
from tests.support import command_line
from tests.support.urdfs import (
    FIVE_JOINTS,
    PALM,
    SEVEN_JOINTS,
    SIX_JOINTS,
    arm_urdf,
    hinged,
    joint,
    link,
    linkage,
    sliding,
)

opaque = command_line.opaque

NEW = ("rig", "new", "lab/bench.yaml", "--urdf", "lab/my arm.urdf", "--tool-frame", "tool")
SIX = arm_urdf()
THUMB = link("thumb") + joint("thumb", "revolute", "palm", "thumb", limits=(0, 1))


def write_urdf(opaque, text):
    (opaque.folder / "lab").mkdir()
    (opaque.folder / "lab" / "my arm.urdf").write_text(text)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("urdf", "width"),
    [
        (arm_urdf(SEVEN_JOINTS, linkage(), tool_rpy="0.3 1.57 2"), 0.04),
        (arm_urdf(FIVE_JOINTS, hinged(), base_yaw=1), 0.03),
    ],
    ids=["seven joints and a linkage", "five joints and a hinged jaw"],
)
def test_an_arm_of_primitives_gets_a_bench_that_can_be_moved_and_used(opaque, urdf, width):
    write_urdf(opaque, urdf)
    assert "opaque demo --rig lab/bench.yaml" in opaque.text(*NEW)
    (opaque.folder / "lab").rename(opaque.folder / "moved")

    rig = load_rig("moved/bench.yaml")
    check_supported(rig)
    assert (rig.block_width, rig.arm.base_frame) == (width, "link0")
    assert [len(block.supply) for block in rig.blocks] == [3, 3, 3, 3]
    route = plan_route(rig, Job("yellow", ("blue",) * 5, ("yellow",) * 2), rig.home, holding=False)
    motions = EmbeddedPlanner(rig).plan(route.fetch + route.deliver)
    kinematics, released = Kinematics(rig.arm), motions[-1].positions[-1]
    block = rig.arm.gripper.held_at(kinematics.tool_pose(released), width)
    assert block.horizontal_distance(rig.tower) < 5e-4 and kinematics.tilt(released) < 0.5
    assert math.remainder(block.yaw - rig.tower.yaw, 360) == pytest.approx(0, abs=1)


@pytest.mark.parametrize(
    ("urdf", "options", "reason"),
    [
        ("", (), "this is not XML"),
        ("<sdf/>", (), "a URDF starts with <robot>"),
        (SIX, ("--tool-frame", "tcp"), "there is no link 'tcp'; it has world, link0"),
        (SIX, ("--tool-frame", "left"), "If it is a finger's, give --tool-frame palm"),
        (SIX, ("--base-frame", "left"), "--base-frame left does not carry"),
        (SIX, ("--block-width", "40"), "--block-width is in metres"),
        (SIX, ("--block-width", "0.06"), "from 0 to 80 mm, which suits no block of 60 mm"),
        (arm_urdf(SIX_JOINTS[:4]), (), "4 joints carry tool"),
        (arm_urdf(SIX_JOINTS + SIX_JOINTS[:3]), (), "such as --base-frame link2"),
        (arm_urdf(bend=0), (), "joint2 cannot move"),
        (arm_urdf(hand=PALM), (), "no gripper that can open"),
        (arm_urdf(hand=PALM + THUMB), (), "thumb have no <collision> or <visual> shapes"),
        (arm_urdf(hand=sliding(coupled=False) + THUMB), (), "each with --gripper-joint"),
        (arm_urdf(hand=sliding(stroke=0.005)), (), "from 0 to 10 mm, which suits no block"),
        (arm_urdf([(axis, 100 * length) for axis, length in SIX_JOINTS]), (), "in metres?"),
        (SIX.replace('"0 0 0.35"', '"0,0,0.35"'), (), "joint 'joint3': <origin> needs 3 numbers"),
        (SIX.replace('<link name="tool"></link>', ""), (), "its child 'tool' is not one of"),
        (SIX.replace('mimic joint="slide"', 'mimic joint="other"'), (), "in a circle"),
        (SIX.replace('box size="0.04 0.04 0.35"', 'mesh filename="a.stl"'), (), "a.stl: No such"),
        (
            SIX.replace('box size="0.04 0.04 0.35"', 'mesh filename="package://absent/a.stl"'),
            (),
            "--package-path",
        ),
        (
            '<robot xmlns:xacro="http://ros.org/wiki/xacro"><xacro:if value="$(arg n)"/></robot>',
            (),
            "--xacro NAME=VALUE",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 60 else "",
)
def test_a_description_that_cannot_do_the_job_gets_the_reason(opaque, urdf, options, reason):
    write_urdf(opaque, urdf)
    assert reason in opaque.refusal(*NEW, *options)


@pytest.mark.slow
def test_an_arm_too_stiff_to_reach_the_table_is_told_so(opaque):
    write_urdf(opaque, arm_urdf(bend=0.2))
    assert "cannot reach both the table and the top" in opaque.refusal(
        *NEW, "--block-width", "0.04"
    )


def test_an_arm_file_of_the_users_is_not_replaced(opaque):
    write_urdf(opaque, SIX)
    (opaque.folder / "lab" / "bench-arm.yaml").write_text("mine")
    assert "bench-arm.yaml exists" in opaque.refusal(*NEW)
