"""From a URDF to a rig: find the arm, measure its gripper, and search for a bench that it can use.

Larger blocks are tried before smaller ones, and a hand that points down before one that leans.
"""

import functools
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial.transform import Rotation

from opaque_ros.arm.errors import ArmError, PlanFailed
from opaque_ros.arm.job import extreme_jobs
from opaque_ros.arm.kinematics import Kinematics
from opaque_ros.arm.planning.embedded import CollisionChecker, EmbeddedPlanner
from opaque_ros.arm.route import plan_route
from opaque_ros.arm.steering import check_plane
from opaque_ros.errors import InputError
from opaque_ros.rig.arm_file import ArmModel
from opaque_ros.rig.geometry import Pose, rounded
from opaque_ros.rig.rig_file import USUAL_BLOCK_WIDTH, Rig
from opaque_ros.rig.urdf import load_urdf, require_names, xyz_rpy
from opaque_ros.rig_design.chain import find_chain
from opaque_ros.rig_design.hand import Hand
from opaque_ros.rig_design.layout import Workspace, find_postures, find_workspace, layouts
from opaque_ros.rig_design.trial_run import try_out

MIN_BLOCK_WIDTH = 0.012
"""Metres."""

_MIN_OPENING = 1.75
_MAX_CLOSED_GAP = 0.7
_MIN_REACH = 20
"""In block widths: the room for a block that was set down by hand, the gap that still lets the
gripper press, and the arm's reach."""
_REACH_RANGE = (0.2, 3.0)
"""Metres. An arm outside it was probably described in another unit."""
_BLOCK_SCALES = (1.0, 0.8, 0.6)
_PLANE_SCALES = (1.0, 0.8, 0.6, 0.45, 0.3)
_TILTS = (0, 15, 30, 40, 50, 60, 70)
"""Degrees."""
_POSTURES_TRIED = 4
_PLANS_TRIED = 12
"""For each tilt, of the benches that are within reach."""
_LIMIT_MARGIN = 0.08
"""Radians that every joint keeps from its limits, so that the poses can be corrected."""
_BRAKING = 5.0
"""In rad/s². A URDF has no such limit, and this one is gentle for most arms."""


@dataclass(frozen=True)
class Request:
    """The options of `opaque rig new`. Those that are left out are worked out."""

    urdf: str
    tool_frame: str
    base_frame: str | None = None
    gripper_joints: Sequence[str] = ()
    block_width: float | None = None
    xacro: dict[str, str] = field(default_factory=dict)
    package_path: tuple[str, ...] = ()


def design_rig(request: Request) -> Rig:
    """A rig on which the arm can plan every job, and has stacked a block in simulation.

    Raises:
        InputError: with the reason why there is none, or the option that must be given.
    """
    robot = load_urdf(request.urdf, request.xacro, request.package_path)
    frames = [frame for frame in (request.tool_frame, request.base_frame) if frame is not None]
    require_names(robot, "link", frames, request.urdf)
    try:
        chain = find_chain(robot, request.tool_frame, request.base_frame)
        hand = Hand(robot, chain.joints[-1], request.tool_frame, request.gripper_joints)

        def arm_for(width: float) -> ArmModel:
            gripper, grasp = hand.fitted_to(width)
            return ArmModel(
                urdf=request.urdf,
                xacro=request.xacro,
                package_path=request.package_path,
                joints=chain.joints,
                base_frame=chain.base_frame,
                tool_frame=request.tool_frame,
                posture=(0.0,) * len(chain.joints),
                braking=dict.fromkeys(chain.joints, _BRAKING),
                gripper=gripper,
                grasp=grasp,
            )

        widest = _widest_block(hand, request.block_width)
        space = find_workspace(arm_for(widest), chain.table_height)
        problems = {}
        for width in _block_widths(hand, widest, space, request.block_width):
            try:
                return _find_bench(arm_for(width), space, width)
            except (ArmError, InputError) as error:
                problems[width] = str(error).removeprefix(": ")  # The rig has no path yet.
        tried = " or ".join(f"{1000 * width:g}" for width in problems)
        reasons = "; or else, ".join(dict.fromkeys(problems.values()))
        raise InputError(f"no bench suits this arm, with blocks of {tried} mm: {reasons}")
    except InputError as error:
        raise InputError(f"{request.urdf}: {error}") from None


def _widest_block(hand: Hand, asked: float | None) -> float:
    """The widest block, up to the usual one or the one asked for, that the gripper can take."""
    millimetres = range(round(1000 * USUAL_BLOCK_WIDTH), round(1000 * MIN_BLOCK_WIDTH) - 1, -2)
    for width in [asked] if asked else [length / 1000 for length in millimetres]:
        narrowest, widest = hand.gap_range(width)
        if narrowest <= _MAX_CLOSED_GAP * width and widest >= _MIN_OPENING * width - 1e-6:
            return width
    raise InputError(
        f"the gripper's gap goes from {1000 * max(narrowest, 0):.0f} to {1000 * widest:.0f} mm, "
        f"which suits no block of {1000 * width:g} mm{'' if asked else ' or more'}: it must close "
        f"to {_MAX_CLOSED_GAP} and open to {_MIN_OPENING} times a block's width"
    )


def _block_widths(hand: Hand, widest: float, space: Workspace, asked: float | None) -> list[float]:
    if not _REACH_RANGE[0] <= space.reach <= _REACH_RANGE[1]:
        raise InputError(
            f"the arm reaches {space.reach:.3g} m, and a bench needs {_REACH_RANGE[0]:g} to "
            f"{_REACH_RANGE[1]:g} m. Are its lengths in metres?"
        )
    if asked:
        return [asked]
    largest = min(widest, space.reach / _MIN_REACH)
    even = (2 * math.floor(500 * scale * largest + 1e-6) / 1000 for scale in _BLOCK_SCALES)
    widths = dict.fromkeys(max(width, MIN_BLOCK_WIDTH) for width in even)
    gripped = [width for width in widths if hand.gap_range(width)[0] <= _MAX_CLOSED_GAP * width]
    return gripped or [widest]


def _find_bench(arm: ArmModel, space: Workspace, width: float) -> Rig:
    """The first layout that can be planned, once it has passed a trial run."""
    problem = PlanFailed(
        "the hand cannot reach both the table and the top of a tower, pointing down or leaning "
        f"by up to {_TILTS[-1]}° (check the joints' limits, and that the base's z axis is up)"
    )
    for tilt in _TILTS:
        for rig in itertools.islice(_reachable_benches(arm, space, width, tilt), _PLANS_TRIED):
            checker = CollisionChecker(rig.arm)
            planner = EmbeddedPlanner(rig, checker)
            try:
                for job in extreme_jobs(rig):
                    planner.plan(plan_route(rig, job, rig.home, holding=False).segments)
            except PlanFailed as error:
                problem = error
                continue
            rig = replace(rig, arm=replace(rig.arm, never_collide=tuple(checker.overlapping)))
            try_out(rig)
            return _with_plane(rig, planner)
    raise problem


def _with_plane(rig: Rig, planner: EmbeddedPlanner) -> Rig:
    """The rig with the largest plane that works. With none, it still serves for towers."""
    for factor in _PLANE_SCALES:
        with suppress(InputError):
            fitted = replace(rig, plane=rig.tool_plane.shrunk(factor)) if factor < 1 else rig
            check_plane(planner.plan, fitted)
            return fitted
    return rig


def _reachable_benches(arm: ArmModel, space: Workspace, width: float, tilt: float) -> Iterator[Rig]:
    leaning = replace(arm, grasp=replace(arm.grasp, tilt=tilt))
    postures = find_postures(leaning, space) + find_postures(_turned_over(leaning), space)
    postures.sort(key=lambda rated: rated[0])
    for _, posed in postures[:_POSTURES_TRIED]:
        benches = _within_reach(posed, layouts(posed, space, width))
        yield from itertools.islice(benches, _PLANS_TRIED // _POSTURES_TRIED)


def _turned_over(arm: ArmModel) -> ArmModel:
    """The same arm, holding blocks with its hand half a turn round."""
    turned = Rotation.from_euler("xyz", arm.grasp.rpy) * Rotation.from_euler("z", math.pi)
    transform = np.eye(4)
    transform[:3, :3] = turned.as_matrix()
    roll, pitch, yaw = (rounded(angle, 5) for angle in xyz_rpy(transform)[1])
    return replace(
        arm,
        grasp=replace(arm.grasp, rpy=(roll, pitch, yaw)),
        gripper=replace(arm.gripper, fixed_jaw=-arm.gripper.fixed_jaw),
    )


def _within_reach(arm: ArmModel, benches: Iterable[Rig]) -> Iterator[Rig]:
    """The benches on which the arm reaches every corner of its routes. Collisions are ignored."""
    kinematics = Kinematics(arm)

    @functools.cache
    def reaches(goal: Pose) -> bool:
        try:
            angles = kinematics.solve(goal)
        except PlanFailed:
            return False
        margins = np.minimum(angles - kinematics.lower, kinematics.upper - angles)
        return bool(margins.min() > _LIMIT_MARGIN)

    for rig in benches:
        # The last jobs have the highest towers, which rule out most benches.
        jobs = reversed(list(extreme_jobs(rig)))
        routes = (plan_route(rig, job, rig.home, holding=False) for job in jobs)
        if all(reaches(segment.goal) for route in routes for segment in route.segments[::-1]):
            yield rig
