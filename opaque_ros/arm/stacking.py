"""Does a job with any `Arm`. The whole job is planned before its first move."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from opaque_ros.arm.driven import DrivenArm
from opaque_ros.arm.interface import Arm, GraspFailed, Leg, Plan, PlanFailed
from opaque_ros.arm.job import Job
from opaque_ros.arm.route import Route, plan_route, runs_of
from opaque_ros.errors import InputError
from opaque_ros.rig import Rig


def do_job(arm: Arm[Plan], rig: Rig, job: Job, show: Callable[[tuple[Leg, ...]], None] = lambda _: None) -> None:
    """Stack the job's block and go home, or only go home. `show` is given the route before it is planned.

    Raises:
        ArmError: with the cause. Nothing is tried twice.
    """
    gripper = rig.arm.gripper

    def holding() -> bool:
        return abs(arm.finger_width() - rig.block_width) <= gripper.tolerance

    held = holding()
    if held and not (job.resumed or job.park):
        raise GraspFailed("the gripper holds a block from an earlier job; open the gripper and take it away")
    route = plan_route(rig, job, arm.tool_pose(), held)
    show(route.legs)
    fetch, deliver, withdraw = _plan(arm, route)

    def move(plans: Sequence[Plan], carrying: bool) -> None:
        for plan in plans:
            arm.execute(plan)
            if carrying and not holding():
                raise GraspFailed(f"the {job.block} block slipped from the gripper")

    if not held and arm.finger_width() < gripper.open_width - gripper.tolerance:
        arm.release()
    if route.fetch:
        move(fetch, carrying=False)
        arm.grasp(rig.block_width)
        if not holding():
            width = arm.finger_width()
            arm.release()
            raise GraspFailed(
                f"the gripper missed the {job.block} block: it closed to {1000 * width:.0f} mm, and a block is "
                f"{1000 * rig.block_width:.0f} mm wide. Put the block back in its place in the supply"
            )
    if route.deliver:
        move(deliver, carrying=True)
        arm.release()
    move(withdraw, carrying=held and job.park)


def prepare(arm: DrivenArm, rig: Rig, job: Job) -> None:
    """Plan `job` ahead, so that the arm can set out on it at once. One that cannot be planned fails when it is due."""
    with suppress(PlanFailed):
        arm.motions(runs_of(plan_route(rig, job, rig.home, holding=False).legs), from_home=True)


def check_reach(plan: Callable[[Sequence[Leg]], object], rig: Rig, jobs: Iterable[Job] = ()) -> None:
    """Plan `jobs` from home; by default every supply block's, at the lowest and the highest that it can be stacked.

    Raises:
        InputError: naming the rig's file and the position that fails.
    """
    for job in jobs or extreme_jobs(rig):
        try:
            plan(plan_route(rig, job, rig.home, holding=False).legs)
        except PlanFailed as error:
            raise InputError(f"{rig.path}: {error}") from None


def every_job(rig: Rig, rounds: int) -> Iterator[Job]:
    """A job for each supply block that a tower of `rounds` can take, and for each height that the tower can have."""
    stocked = [block for block in rig.blocks if block.supply]
    kinds = {block.height: block.name for block in rig.blocks}.values()
    for number in range(rounds):
        for tower in itertools.combinations_with_replacement(kinds, 2 * number + 1):
            for block in stocked:
                yield Job(block.name, tower, (block.name,) * min(number, len(block.supply) - 1))


def _plan(arm: Arm[Plan], route: Route) -> list[list[Plan]]:
    """The plans that fetch, that deliver and that withdraw. An arm of another kind stops at every corner."""
    phases = (route.fetch, route.deliver, route.withdraw)
    if isinstance(arm, DrivenArm):
        counts, planned = [len(runs_of(legs)) for legs in phases], arm.motions(runs_of(route.legs))
    else:
        counts, planned = [len(legs) for legs in phases], arm.plan(route.legs)
    plans: Iterator[Any] = iter(planned)
    return [list(itertools.islice(plans, count)) for count in counts]


def extreme_jobs(rig: Rig) -> Iterator[Job]:
    """A job for each supply block: the first onto the lowest tower, and later ones onto their highest."""
    by_height = sorted(rig.blocks, key=lambda block: block.height)
    for block in rig.blocks:
        for slot in range(len(block.supply)):
            below = by_height[-1 if slot else 0].name
            yield Job(block.name, (below,) * (2 * slot + 1), (block.name,) * slot)
