"""Does a job with any `OldArm`. The whole job is planned before its first move."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from opaque_ros.arm.centring import Look, centre_block
from opaque_ros.arm.control.arm import Arm
from opaque_ros.arm.control.hardware import OldArm, Plan
from opaque_ros.arm.errors import GraspFailed, PlanFailed, require_finite
from opaque_ros.arm.job import Job, extreme_jobs
from opaque_ros.arm.route import Route, Segment, group_into_motions, plan_hop, plan_route
from opaque_ros.errors import InputError
from opaque_ros.rig.geometry import Pose
from opaque_ros.rig.rig_file import Rig

_FLAT = 0.001
"""Metres beyond a block's width within which the fingers lie on its faces."""


def do_job(
    arm: OldArm[Plan],
    rig: Rig,
    job: Job,
    show: Callable[[tuple[Segment, ...]], None] = lambda _: None,
    look: Look = lambda: None,
) -> None:
    """Stack the job's block and go home, or only go home.

    Args:
        show: is given the route before it is planned.
        look: the camera's view of the block on the tower. Without it the block is set down as it
        was gripped.

    Raises:
        ArmError: with the cause. Nothing is tried twice.
    """
    gripper = rig.arm.gripper
    width = _finger_width(arm)
    held = rig.is_grip(width)
    if held and not (job.resumed or job.park):
        raise GraspFailed(
            "the gripper holds a block from an earlier job; open the gripper and take it away"
        )
    route = plan_route(rig, job, arm.tool_pose(), held)
    show(route.segments)
    fetch, deliver, withdraw = _plan(arm, route)

    if not held and width < gripper.open_width - gripper.tolerance:
        arm.release()
    if route.fetch:
        _move(arm, fetch)
        _pick_up(arm, rig, job)
    if route.deliver:
        _carry(arm, rig, job, deliver)
        withdraw = _centre(arm, rig, job, route.deliver[-1].goal, look) or withdraw
        arm.release()
    if held and job.park:
        _carry(arm, rig, job, withdraw)
    else:
        _move(arm, withdraw)


def _finger_width(arm: OldArm[Plan]) -> float:
    width = arm.finger_width()
    require_finite("width", ["the fingers"], [width], "the gripper")
    return width


def _move(arm: OldArm[Plan], plans: Sequence[Plan]) -> None:
    for plan in plans:
        arm.execute(plan)


def _pick_up(arm: OldArm[Plan], rig: Rig, job: Job) -> None:
    """Grip the block twice.

    The first grip pushes it to the middle of the fingers, and may catch it tipped. Lifted like
    that, a turned block would swing round. Let go, it stands flat, and both fingers then meet it at
    once.
    """
    _grip(arm, rig, job)
    arm.release()
    _grip(arm, rig, job)


def _grip(arm: OldArm[Plan], rig: Rig, job: Job) -> None:
    arm.grasp(rig.block_width)
    if not rig.is_grip(width := _finger_width(arm)):
        arm.release()
        raise GraspFailed(
            f"the gripper missed the {job.block} block: it closed to {1000 * width:.0f} mm, and a "
            f"block is {1000 * rig.block_width:.0f} mm wide. Put the block back in its place in "
            "the supply"
        )


def _carry(arm: OldArm[Plan], rig: Rig, job: Job, plans: Sequence[Plan]) -> None:
    for plan in plans:
        arm.execute(plan)
        if not rig.is_grip(_finger_width(arm)):
            raise GraspFailed(f"the {job.block} block slipped from the gripper")


def _centre(arm: OldArm[Plan], rig: Rig, job: Job, planned: Pose, look: Look) -> list[Plan]:
    """Centre the held block on the tower.

    Returns the plans that lead home from there, or none if it was not moved.
    """
    tool = planned
    withdraw: list[Plan] = []

    def hop_to(goal: Pose) -> None:
        nonlocal tool, withdraw
        _, hop, withdraw = _plan(arm, plan_hop(rig, job, tool, goal))
        tool = goal
        _carry(arm, rig, job, hop)

    jammed = _finger_width(arm) > rig.block_width + _FLAT
    try:
        centre_block(rig, planned, jammed, look, hop_to)
    except PlanFailed:  # There is no room for the correction, so the block stays as it was gripped.
        if tool != planned:
            hop_to(planned)
    return withdraw


def plan_ahead(arm: Arm, rig: Rig, job: Job) -> None:
    """Plan `job` ahead, so that the arm can set out on it at once.

    One that cannot be planned fails when it is due.
    """
    with suppress(PlanFailed):
        arm.plan_motions(
            group_into_motions(plan_route(rig, job, rig.home, holding=False).segments),
            from_home=True,
        )


def check_reach(
    plan: Callable[[Sequence[Segment]], object], rig: Rig, jobs: Iterable[Job] = ()
) -> None:
    """Plan `jobs` from home; by default every supply block's, at the lowest and the highest that it
    can be stacked.

    Raises:
        InputError: naming the rig's file and the position that fails.
    """
    for job in jobs or extreme_jobs(rig):
        try:
            plan(plan_route(rig, job, rig.home, holding=False).segments)
        except PlanFailed as error:
            raise InputError(f"{rig.path}: {error}") from None


def _plan(arm: OldArm[Plan], route: Route) -> list[list[Plan]]:
    """The plans that fetch, that deliver and that withdraw.

    An arm of another kind stops at every corner.
    """
    phases = (route.fetch, route.deliver, route.withdraw)
    if isinstance(arm, Arm):
        counts, planned = (
            [len(group_into_motions(segments)) for segments in phases],
            arm.plan_motions(group_into_motions(route.segments)),
        )
    else:
        counts, planned = [len(segments) for segments in phases], arm.plan(route.segments)
    plans: Iterator[Any] = iter(planned)
    return [list(itertools.islice(plans, count)) for count in counts]
