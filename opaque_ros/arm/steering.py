"""Takes the tool to a point of the rig's plane, or home, and checks that plane beforehand."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from opaque_ros.arm.control.arm import Arm
from opaque_ros.arm.errors import GraspFailed, PlanFailed
from opaque_ros.arm.job import Job
from opaque_ros.arm.person_zone import PersonZone
from opaque_ros.arm.route import Segment, remaining_supplies
from opaque_ros.arm.trajectory import Floats, Trajectory
from opaque_ros.errors import InputError
from opaque_ros.rig.geometry import Pose
from opaque_ros.rig.rig_file import Rig
from opaque_ros.rig.shapes import arm_points
from opaque_ros.rig.tool_plane import CORNERS, Point

_Plan = Callable[[Sequence[Segment]], list[Trajectory]]
_Show = Callable[[tuple[Segment, ...]], None]

_IN_PLANE = 0.01
"""Metres above or below the plane within which the tool goes straight to its next point."""
_ARRIVED = 0.0005
"""Metres from its goal within which the tool stays still, as when two moves cancel out."""
_SWEEP_SPACING = 0.02
"""Metres between the lines along which the plane is checked. Any hand is wider than that."""
_MAX_SEAT_ANGLE = 45.0
"""Degrees by which the plane may be turned from the person."""
_REACH, _HAND_STEP = 1.5, 0.005
"""Metres from the tool over which a reaching hand is followed, and between its positions."""


def steer(arm: Arm, rig: Rig, job: Job, show: _Show = lambda _: None) -> None:
    """Take the tool to the job's point or, with `park`, home. The arguments are `do_job`'s.

    Raises:
        ArmError: with the cause. Nothing is retried.
    """
    if job.park:  # Every game begins with this, so that its moves need not wait for the fingers.
        _open_empty_gripper(arm, rig)
    move_tool(arm, rig, job, show)


def move_tool(arm: Arm, rig: Rig, job: Job, show: _Show = lambda _: None) -> None:
    """As `steer`, but with the gripper left alone."""
    assert job.point is not None
    tool = arm.tool_pose()
    if job.park:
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


def check_plane(plan: _Plan, rig: Rig, zone: PersonZone | None = None) -> None:
    """Check that `plan` takes the tool from home to each corner, and across the whole plane.

    With the camera's person `zone`, also check that the hand guard works there.

    Raises:
        InputError: naming the rig's file, what is wrong, and what to change.
    """
    plane = rig.tool_plane
    if abs(math.remainder(plane.centre.yaw - rig.toward_person, 360)) > _MAX_SEAT_ANGLE:
        raise InputError(
            f"{rig.path}: the plane has the person sit at a yaw of {plane.centre.yaw:g}, but the "
            f"obstacle `person` lies at {rig.toward_person:.0f}; correct one of them"
        )
    try:
        ways_down = [plan(_route_through(rig, [corner])) for corner in CORNERS]
        plan(_route_through(rig, _sweep(plane.size)))
    except PlanFailed as error:
        raise _refusal(rig, str(error)) from None
    if zone is None:
        return
    for corner, way_down in zip(CORNERS, ways_down, strict=True):
        place = plane.pose_at(corner)
        shapes = (arm_points(rig.arm, segment.positions[-1]) for segment in way_down)
        if any(zone.holds_any(rig, points) for points in shapes):
            problem = f"at {place}, the arm would be in the camera's person zone, and stop itself"
            raise _refusal(rig, problem, "calibrate with a zone that lies further from it")
        if not zone.holds_any(rig, _hand_path(place)):
            problem = f"a hand could reach the tool at {place} without entering the person zone"
            raise _refusal(rig, problem, "calibrate with a zone that covers the way there")


def _refusal(rig: Rig, problem: str, other_remedy: str = "") -> InputError:
    remedy = "give the rig a `plane` that is smaller or elsewhere"
    if other_remedy:
        remedy += f", or {other_remedy}"
    return InputError(f"{rig.path}: {problem}. The plane is {rig.tool_plane}; {remedy}")


def _sweep(size: float) -> Iterator[Point]:
    """Back and forth across a square of this size."""
    lines = np.linspace(-0.5, 0.5, math.ceil(size / _SWEEP_SPACING) + 1).tolist()
    for index, away in enumerate(lines):
        side = 0.5 if index % 2 else -0.5
        yield from [(side, away), (-side, away)]


def _route_through(rig: Rig, points: Iterable[Point]) -> tuple[Segment, ...]:
    """From home to each of the points in turn."""
    segments: tuple[Segment, ...] = ()
    for point in points:
        segments += route_to(rig, segments[-1].goal if segments else rig.home, point)
    return segments


def _hand_path(place: Pose) -> Floats:
    """Points on the level line along which the person would reach for a place in the plane."""
    return np.array([place.shifted(ahead).position for ahead in np.arange(0, _REACH, _HAND_STEP)])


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
