"""Real MoveIt's plans. MuJoCo's collision checks are the second opinion."""

import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from opaque_ros.arm.errors import PlanFailed
from opaque_ros.arm.job import Job
from opaque_ros.arm.moveit.config import configured_limits, moveit_parameters
from opaque_ros.arm.planning.embedded import CollisionChecker
from opaque_ros.arm.route import group_into_motions, plan_hop, plan_route
from opaque_ros.errors import InputError, OpaqueError
from opaque_ros.nodes.clients.preflight.arm_checks import check_plans
from opaque_ros.rig.arm_file import MoveItConfig
from opaque_ros.rig.geometry import Box, Pose
from opaque_ros.rig.rig_file import load_rig
from opaque_ros.rig.urdf import add_fixed_link, read_description
from tests.support.arms import segments_of, with_continuous_base
from tests.support.patient_rig import needs

pytestmark = [needs("moveit"), pytest.mark.slow]

JOBS = [
    Job("red", ("blue",), ()),
    Job("yellow", ("blue", "yellow") * 2 + ("blue",), ("yellow",) * 2),
]


@pytest.fixture(scope="module")
def planner(rig):
    from opaque_ros.arm.moveit.planner import MoveItPlanner

    return MoveItPlanner(rig)


def assert_within_moveits_limits(rig, trajectory):
    limits = configured_limits(rig.arm)
    allowed = [limits[joint]["max_acceleration"] for joint in rig.arm.joints]
    assert (trajectory.peak_accelerations() <= allowed).all()


@pytest.mark.parametrize("job", JOBS)
def test_every_segment_is_straight_free_and_within_the_limits(rig, planner, job):
    segments, checker = segments_of(rig, job), CollisionChecker(rig.arm)
    for segment, trajectory in zip(segments, planner.plan(segments), strict=True):
        tool = planner.kinematics.tool_path(trajectory.positions)
        steps = np.linalg.norm(np.diff(tool, axis=0), axis=1)
        assert (steps / np.diff(trajectory.times)).max() <= rig.limits.tool_speed
        assert steps.sum() == pytest.approx(np.linalg.norm(tool[-1] - tool[0]), abs=1e-4)
        assert tool[-1] == pytest.approx(segment.goal.position, abs=1e-5)
        assert_within_moveits_limits(rig, trajectory)
        checker.check(segment, trajectory.positions)


@pytest.mark.parametrize("job", JOBS)
def test_blended_motions_are_free_within_the_limits_and_quicker(rig, planner, job):
    segments = segments_of(rig, job)
    groups = group_into_motions(segments)
    motions = planner.plan_motions(groups)
    for group, motion in zip(groups, motions, strict=True):
        assert_within_moveits_limits(rig, motion)
        CollisionChecker(rig.arm).check(group[-1], motion.positions)
    unblended = sum(trajectory.duration for trajectory in planner.plan(segments))
    assert sum(motion.duration for motion in motions) < unblended - 1


@pytest.mark.parametrize(("shift", "turn"), [(0.001, 0), (0, 20), (-0.009, -15)])
def test_a_held_block_is_shifted_and_turned_over_the_tower(rig, planner, shift, turn):
    route = plan_route(rig, JOBS[1], rig.home, holding=False)
    start = planner.plan(route.fetch + route.deliver)[-1].positions[-1]
    tool = route.deliver[-1].goal
    goal = replace(tool, x=tool.x + shift, yaw=turn)
    groups = group_into_motions(plan_hop(rig, JOBS[1], tool, goal).segments)
    hop, _ = planner.plan_motions(groups, start)
    reached = planner.kinematics.tool_pose(hop.positions[-1])
    assert (*reached.position, reached.yaw) == pytest.approx((*goal.position, turn), abs=1e-4)
    CollisionChecker(rig.arm).check(groups[0][0], hop.positions)


def test_a_job_ends_in_the_posture_that_it_began_in_and_repeats(rig, planner):
    first = planner.plan(segments_of(rig, JOBS[0]))
    after_another = planner.plan(segments_of(rig, JOBS[1]))[-1].positions[-1]
    assert after_another == pytest.approx(first[0].positions[0], abs=1e-6)
    again = planner.plan(segments_of(rig, JOBS[0]), after_another + 3e-4)
    for one, other in zip(first, again, strict=True):
        assert one.times == pytest.approx(other.times, abs=1e-4)
        assert one.positions == pytest.approx(other.positions, abs=1e-5)


@pytest.mark.parametrize(
    ("name", "box", "touching"),
    [
        ("wall", Box((0.48, 0.1, 0.2), (0.002, 0.2, 0.4)), "the arm would touch the wall"),
        ("pin", Box((0.55, 0.0, 0.065), (0.01, 0.01, 0.004)), "the held block would touch the pin"),
        ("person", Box((0.87, 0.0, 0.5), (0.6, 1.3, 1.0)), "the arm would touch the person"),
    ],
)
def test_an_obstacle_across_the_path_is_refused_by_name(rig, planner, name, box, touching):
    with pytest.raises(PlanFailed, match=touching):
        planner.plan(segments_of(replace(rig, obstacles=rig.obstacles | {name: box}), JOBS[0]))


@pytest.mark.parametrize(
    ("goal", "name"), [((0.55, 0.0, 0.03), "tower"), ((0.28, 0.41, 0.02), "green supply block")]
)
def test_the_tower_and_the_supplies_are_in_the_scene(rig, planner, goal, name):
    carrying = plan_route(rig, JOBS[0], rig.home, holding=False).deliver[0]
    with pytest.raises(PlanFailed, match=f"would touch the {name}"):
        planner.plan([replace(carrying, goal=Pose(*goal))])


def test_lines_cross_the_wrap_of_a_continuous_joint_under_a_generated_srdf(rig, tmp_path):
    rig = with_continuous_base(replace(rig, arm=replace(rig.arm, moveit=MoveItConfig())), tmp_path)
    assert "jobs plan" in check_plans(rig, "moveit", rounds=1, angles=None)


def test_an_arm_on_a_turned_pedestal_plans_in_its_base_frame(rig, tmp_path):
    robot = read_description(rig.arm.urdf, {})
    pedestal = np.array([[0, -1, 0, 0.3], [1, 0, 0, -0.2], [0, 0, 1, 0.8], [0, 0, 0, 1.0]])
    add_fixed_link(robot, "floor", parent="floor", child=rig.arm.base_frame, at=pedestal)
    ElementTree.ElementTree(robot).write(tmp_path / "arm.urdf")
    arm = replace(rig.arm, urdf=str(tmp_path / "arm.urdf"), moveit=MoveItConfig())
    assert "jobs plan" in check_plans(replace(rig, arm=arm), "moveit", rounds=1, angles=None)


@pytest.mark.parametrize("name", ["ur5", "so101"])
def test_an_arm_with_no_moveit_files_is_refused_a_path_through_a_wall(name):
    rig = load_rig(name)
    wall = Box(rig.tower.raised(0.2).position, (0.002, 0.1, 0.4))
    with pytest.raises(OpaqueError, match="would touch the wall"):
        check_plans(replace(rig, obstacles=rig.obstacles | {"wall": wall}), "moveit", 1, None)


def test_an_unknown_group_is_refused_with_the_choices(rig):
    with pytest.raises(InputError, match="no group 'arm'; it has panda_arm"):
        moveit_parameters(replace(rig.arm, moveit=replace(rig.arm.moveit, group="arm")))


def test_a_process_with_a_planner_exits_cleanly_and_without_a_severe_warning():
    program = [
        "from opaque_ros.arm.moveit.planner import MoveItPlanner",
        "from opaque_ros.rig.rig_file import load_rig",
        "MoveItPlanner(load_rig('simulation'))",
    ]
    ended = subprocess.run(
        [sys.executable, "-c", "\n".join(program)], capture_output=True, text=True, timeout=300
    )
    assert (ended.returncode, "SEVERE" in ended.stderr) == (0, False)
