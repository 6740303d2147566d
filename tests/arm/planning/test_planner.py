from dataclasses import replace

import numpy as np
import pytest

from opaque_ros.arm.errors import PlanFailed
from opaque_ros.arm.job import Job
from opaque_ros.arm.pick_and_place import check_reach
from opaque_ros.arm.planning.embedded import CollisionChecker, EmbeddedPlanner
from opaque_ros.arm.route import group_into_motions, plan_route
from opaque_ros.errors import InputError
from opaque_ros.rig.geometry import Box
from opaque_ros.rig.rig_file import load_rig
from tests.support.arms import segments_of

JOBS = [
    Job("red", ("red",), ()),
    Job("yellow", ("green",), ()),
    Job("green", ("blue", "green", "red"), ("green",)),
    Job("blue", ("red", "yellow", "blue"), ("yellow",)),
    Job("red", ("red", "green", "red", "green", "red"), ("green", "green")),
    Job("red", ("blue",) * 5, ("blue", "blue")),
    Job("yellow", ("blue", "yellow") * 2 + ("blue",), ("yellow", "yellow")),
]


@pytest.fixture(scope="module")
def planner(rig):
    return EmbeddedPlanner(rig)


def sideways_drift(path, end):
    """Metres by which `path` leaves the vertical, within 10 mm of height from one of its ends."""
    level = np.abs(path[:, 2] - end[2]) < 0.01
    near = path[level & (np.linalg.norm(path - end, axis=1) < 0.05)]
    return np.abs(near[:, :2] - end[:2]).max()


@pytest.mark.slow
@pytest.mark.parametrize("job", JOBS)
def test_every_segment_is_a_straight_line_from_rest_to_rest_under_the_speed_limit(
    rig, planner, job
):
    segments = segments_of(rig, job)
    for segment, trajectory in zip(segments, planner.plan(segments), strict=True):
        tool = planner.kinematics.tool_path(trajectory.positions)
        steps = np.linalg.norm(np.diff(tool, axis=0), axis=1)
        assert (steps / np.diff(trajectory.times)).max() <= rig.limits.tool_speed
        assert steps.sum() == pytest.approx(np.linalg.norm(tool[-1] - tool[0]), abs=1e-4)
        assert tool[-1] == pytest.approx(segment.goal.position, abs=1e-5)
        assert not trajectory.velocities[[0, -1]].any()
    assert segments[-1].goal == rig.home


@pytest.mark.slow
@pytest.mark.parametrize("job", JOBS)
def test_a_blended_job_rests_only_to_grip_and_keeps_every_limit_and_clearance(rig, planner, job):
    groups = group_into_motions(segments_of(rig, job))
    motions = planner.plan_motions(groups)
    assert len(motions) == 3
    assert sum(motion.duration for motion in motions) < 8.0
    for group, motion in zip(groups, motions, strict=True):
        tool = planner.kinematics.tool_path(motion.positions)
        speeds = np.linalg.norm(np.diff(tool, axis=0), axis=1) / np.diff(motion.times)
        assert speeds.max() <= rig.limits.tool_speed
        assert speeds[8:-8].min() > 0.02
        assert tool[-1] == pytest.approx(group[-1].goal.position, abs=1e-5)
        CollisionChecker(rig.arm).check(group[-1], motion.positions)
    carried = planner.kinematics.tool_path(motions[1].positions)
    assert sideways_drift(carried, carried[0]) < 1e-3, "the block is lifted vertically"
    assert sideways_drift(carried, carried[-1]) < 2e-4, "the block is set down vertically"


def test_no_tool_limit_takes_a_joint_past_its_makers_limit(rig):
    hasty = replace(rig, limits=replace(rig.limits, tool_speed=0.5, tool_acceleration=20.0))
    limits = [rig.arm.braking[joint] for joint in rig.arm.joints]
    groups = group_into_motions(segments_of(hasty, Job("blue", ("blue",) * 5, ())))
    for motion in EmbeddedPlanner(hasty).plan_motions(groups):
        assert (motion.peak_accelerations() <= limits).all()


def test_a_wide_blend_gives_way_to_an_obstacle_inside_its_corner(rig, planner):
    job = Job("red", ("blue",) * 5, ())
    deliver = plan_route(rig, job, rig.home, holding=False).deliver
    start = planner.plan(plan_route(rig, job, rig.home, holding=False).fetch)[-1].positions[-1]
    (free,) = planner.plan_motions([deliver], start)
    inside = min(
        planner.kinematics.tool_path(free.positions), key=lambda point: abs(point[2] - 0.27)
    )
    post = Box((inside[0] + 0.04, inside[1] - 0.035, 0.13), (0.004, 0.004, 0.26))
    crowded = [
        replace(segment, obstacles=segment.obstacles | {"post": post}) for segment in deliver
    ]
    (careful,) = planner.plan_motions([crowded], start)
    CollisionChecker(rig.arm).check(crowded[0], careful.positions)
    assert careful.duration > free.duration


def test_sensor_noise_at_home_does_not_change_the_path(rig, planner):
    segments = segments_of(rig, Job("red", ("blue",), ()))
    noisy = planner.kinematics.solve(rig.home) + np.random.default_rng(0).normal(0, 3e-4, 7)
    for one, other in zip(planner.plan(segments), planner.plan(segments, noisy), strict=True):
        assert np.array_equal(one.positions, other.positions)
        assert np.array_equal(one.times, other.times)


@pytest.mark.parametrize(
    ("wall", "touching"),
    [
        (Box((0.48, 0.1, 0.2), (0.01, 0.2, 0.4)), "panda_.* would touch the wall"),
        (Box((0.55, 0.0, 0.065), (0.01, 0.01, 0.004)), "the held block would touch the wall"),
    ],
)
def test_an_obstacle_in_the_way_of_the_arm_or_its_block_is_refused(rig, planner, wall, touching):
    walled = replace(rig, obstacles=rig.obstacles | {"wall": wall})
    with pytest.raises(PlanFailed, match=touching):
        planner.plan(segments_of(walled, Job("red", ("blue",), ())))


def test_an_unreachable_supply_is_named_with_its_file(edited_rig):
    far = load_rig(edited_rig("{x: 0.21, y: 0.39}", "{x: 0.21, y: 1.4}"))
    with pytest.raises(InputError, match=r"lab.yaml: .*red block at \(x 0.21, y 1.4.*out of reach"):
        check_reach(EmbeddedPlanner(far).plan, far)
