"""Does one job: fetch the block, stack it, and go home.

The whole job is planned before its first move, so a job that cannot be planned moves nothing.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from opaque_ros.arm.centring import Look, centre_block
from opaque_ros.arm.control.arm import Arm
from opaque_ros.arm.errors import GraspFailed, PlanFailed, require_finite
from opaque_ros.arm.job import Job, extreme_jobs
from opaque_ros.arm.route import Route, Segment, group_into_motions, plan_hop, plan_route
from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.errors import InputError
from opaque_ros.rig.geometry import Pose
from opaque_ros.rig.rig_file import Rig

_FLUSH_TOLERANCE = 0.001
"""Metres beyond a block's width within which the fingers lie flat on its faces."""


class _Motions(NamedTuple):
    """The trajectories for each part of a `Route`."""

    fetch: list[Trajectory]
    deliver: list[Trajectory]
    withdraw: list[Trajectory]


def do_job(
    arm: Arm,
    rig: Rig,
    job: Job,
    show: Callable[[tuple[Segment, ...]], None] = lambda _: None,
    look: Look = lambda: None,
) -> None:
    """Stack the job's block and go home, or only go home.

    Args:
        show: receives the route before it is planned, for display.
        look: measures the held block over the tower. Without it, the block is set down as gripped.

    Raises:
        ArmError: with the cause. Nothing is retried.
    """
    width = arm.finger_width()
    if not math.isfinite(width):
        _make_gripper_report(arm, rig, job)
        width = _finger_width(arm)
    holding = rig.is_grip(width)
    if holding and not (job.resumed or job.park):
        raise GraspFailed(
            "the gripper holds a block from an earlier job; open the gripper and take it away"
        )
    route = plan_route(rig, job, arm.tool_pose(), holding)
    show(route.segments)
    fetch, deliver, withdraw = _plan(arm, route)

    if not holding and not rig.arm.gripper.is_open(width):
        arm.release()
    if route.fetch:
        _move(arm, fetch)
        _pick_up(arm, rig, job)
    if route.deliver:
        _carry(arm, rig, job, deliver)
        withdraw = _centre(arm, rig, job, route.deliver[-1].goal, look) or withdraw
        arm.release()
    if holding and job.park:
        _carry(arm, rig, job, withdraw)
    else:
        _move(arm, withdraw)


def plan_ahead(arm: Arm, rig: Rig, job: Job) -> None:
    """Plan `job` from home and cache the plan, so that the arm can start it at once.

    A failure is ignored here. It is raised if the job is ever done.
    """
    with suppress(PlanFailed):
        route = plan_route(rig, job, rig.home, holding=False)
        arm.plan_motions(group_into_motions(route.segments), from_home=True)


def check_reach(
    plan: Callable[[Sequence[Segment]], object], rig: Rig, jobs: Iterable[Job] = ()
) -> None:
    """Check that `plan` succeeds from home for each of `jobs`, by default the `extreme_jobs`.

    Raises:
        InputError: naming the rig's file and the pose that fails.
    """
    for job in jobs or extreme_jobs(rig):
        try:
            plan(plan_route(rig, job, rig.home, holding=False).segments)
        except PlanFailed as error:
            raise InputError(f"{rig.path}: {error}") from None


def _make_gripper_report(arm: Arm, rig: Rig, job: Job) -> None:
    """Some grippers report only while they move. Closing one drops nothing that it holds."""
    if job.resumed or job.park:  # The fingers may be part of the way down a block.
        raise GraspFailed(
            "the gripper has not reported whether it holds a block; hold any block, and run "
            "`ros2 service call /open_gripper std_srvs/srv/Trigger`"
        )
    arm.grasp(rig.block_width)


def _plan(arm: Arm, route: Route) -> _Motions:
    motions = iter(arm.plan_motions(group_into_motions(route.segments)))

    def take(segments: Sequence[Segment]) -> list[Trajectory]:
        return list(itertools.islice(motions, len(group_into_motions(segments))))

    return _Motions(take(route.fetch), take(route.deliver), take(route.withdraw))


def _move(arm: Arm, motions: Sequence[Trajectory]) -> None:
    for motion in motions:
        arm.execute(motion)


def _carry(arm: Arm, rig: Rig, job: Job, motions: Sequence[Trajectory]) -> None:
    """Move, and check after each motion that the block is still held."""
    for motion in motions:
        arm.execute(motion)
        if not rig.is_grip(_finger_width(arm)):
            raise GraspFailed(f"the {job.block} block slipped from the gripper")


def _pick_up(arm: Arm, rig: Rig, job: Job) -> None:
    """Grip the block twice.

    The first grip pushes the block to the middle of the fingers, and may catch it tipped. Lifted
    like that, it could swing round. Released, it stands flat, and both fingers then meet it at
    once.
    """
    _grip(arm, rig, job)
    arm.release()
    _grip(arm, rig, job)


def _grip(arm: Arm, rig: Rig, job: Job) -> None:
    arm.grasp(rig.block_width)
    width = _finger_width(arm)
    if not rig.is_grip(width):
        arm.release()
        raise GraspFailed(
            f"the gripper missed the {job.block} block: it closed to {1000 * width:.0f} mm, and a "
            f"block is {1000 * rig.block_width:.0f} mm wide. Put the block back in its place in "
            "the supply"
        )


def _centre(arm: Arm, rig: Rig, job: Job, planned: Pose, look: Look) -> list[Trajectory]:
    """Centre the held block on the tower. If the tool moved, return the new motions to home."""
    tool = planned
    withdraw: list[Trajectory] = []

    def hop_to(goal: Pose) -> None:
        nonlocal tool, withdraw
        motions = _plan(arm, plan_hop(rig, job, tool, goal))
        tool, withdraw = goal, motions.withdraw
        _carry(arm, rig, job, motions.deliver)

    gripper, width = rig.arm.gripper, rig.block_width
    jammed = rig.arm.chooses_yaw and _finger_width(arm) > width + _FLUSH_TOLERANCE
    try:
        block = gripper.held_at(planned, width)
        centre_block(rig, block, jammed, look, lambda goal: hop_to(gripper.around(goal, width)))
    except PlanFailed:  # There is no room for the correction, so the block stays as it was gripped.
        if tool != planned:
            hop_to(planned)
    return withdraw


def _finger_width(arm: Arm) -> float:
    width = arm.finger_width()
    require_finite("width", ["the fingers"], [width], "the gripper")
    return width
