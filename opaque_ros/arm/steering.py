"""Does one job of a game in a plane: takes the tool to a point of the rig's plane, or home."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from opaque_ros.arm.control.arm import Arm
from opaque_ros.arm.errors import GraspFailed, PlanFailed
from opaque_ros.arm.job import Job
from opaque_ros.arm.route import Segment, remaining_supplies
from opaque_ros.errors import InputError
from opaque_ros.rig.geometry import Pose
from opaque_ros.rig.rig_file import Rig
from opaque_ros.rig.tool_plane import CORNERS, Point

_IN_PLANE = 0.01
"""Metres above or below the plane within which the tool goes straight to its next point."""
_ARRIVED = 0.0005
"""Metres from its goal within which the tool stays still, as when two moves cancel out."""
_SWEEP_SPACING = 0.02
"""Metres between the lines along which the plane is checked. Any hand is wider than that."""


def steer(
    arm: Arm, rig: Rig, job: Job, show: Callable[[tuple[Segment, ...]], None] = lambda _: None
) -> None:
    """Take the tool to the job's point or, with `park`, home. The arguments are `do_job`'s.

    Raises:
        ArmError: with the cause. Nothing is retried.
    """
    assert job.point is not None
    tool = arm.tool_pose()
    if job.park:  # Every game begins with this, so that its moves need not wait for the fingers.
        _open_empty_gripper(arm, rig)
        segments = _by_way_of_home_height(rig, tool, rig.home, f"go home to {rig.home}")
    else:
        segments = route_to(rig, tool, job.point)
    if segments:
        (motion,) = arm.plan_motions([segments])
        show(segments)
        arm.execute(motion)


def route_to(rig: Rig, tool: Pose, point: Point) -> tuple[Segment, ...]:
    """A straight line if the `tool` is in the plane. From elsewhere, it comes down from above."""
    goal = _tool_pose_at(rig, point)
    purpose = f"move in the plane to {goal}"
    if abs(tool.z - goal.z) < _IN_PLANE:
        return _through(rig, tool, [goal], purpose)
    return _by_way_of_home_height(rig, tool, goal, purpose)


def check_plane(plan: Callable[[Sequence[Segment]], object], rig: Rig) -> None:
    """Check that `plan` takes the tool from home to each corner, and across the whole plane.

    Raises:
        InputError: naming the rig's file, and what is out of reach or in the way.
    """
    plane = rig.tool_plane
    lines = np.linspace(-0.5, 0.5, math.ceil(plane.size / _SWEEP_SPACING) + 1).tolist()
    sweep: list[Point] = []
    for index, away in enumerate(lines):
        side = 0.5 if index % 2 else -0.5
        sweep += [(side, away), (-side, away)]
    try:
        for points in (*([corner] for corner in CORNERS), sweep):
            segments: tuple[Segment, ...] = ()
            for point in points:
                segments += route_to(rig, segments[-1].goal if segments else rig.home, point)
            plan(segments)
    except PlanFailed as error:
        raise InputError(
            f"{rig.path}: {error}. The plane is a square of {plane.size:.3g} m around "
            f"{plane.centre}; give the rig a `plane` that is smaller or elsewhere"
        ) from None


def _open_empty_gripper(arm: Arm, rig: Rig) -> None:
    width = arm.finger_width()
    if rig.is_grip(width):
        raise GraspFailed("the gripper holds a block; open the gripper and take it away")
    if not rig.arm.gripper.is_open(width):
        arm.release()


def _tool_pose_at(rig: Rig, point: Point) -> Pose:
    return replace(rig.tool_plane.pose_at(point), yaw=rig.tower.yaw)


def _by_way_of_home_height(rig: Rig, tool: Pose, goal: Pose, purpose: str) -> tuple[Segment, ...]:
    """Lift, traverse and lower."""
    height = max(tool.z, rig.home.z, goal.z)
    return _through(rig, tool, [tool.at_height(height), goal.at_height(height), goal], purpose)


def _through(rig: Rig, tool: Pose, goals: list[Pose], purpose: str) -> tuple[Segment, ...]:
    """A segment to each goal in turn. The supplies may be full, and the tower's place is empty."""
    obstacles = rig.obstacles | remaining_supplies(rig, taken=[])
    segments = []
    for goal in goals:
        if math.dist(tool.position, goal.position) > _ARRIVED:
            segments.append(Segment(goal, obstacles, None, rig.arm.gripper.open_width, purpose))
            tool = goal
    return tuple(segments)
