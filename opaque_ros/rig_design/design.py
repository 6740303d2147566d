"""From a URDF to a rig: find the arm, measure its gripper, and search for a bench that it can use.

Larger blocks are tried before smaller ones, and a hand that points down before one that leans.
"""

import functools
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.transform import Rotation

from opaque_ros.arm.errors import ArmError, PlanFailed
from opaque_ros.arm.job import extreme_jobs
from opaque_ros.arm.kinematics import Kinematics
from opaque_ros.arm.planning.embedded import CollisionChecker, EmbeddedPlanner
from opaque_ros.arm.route import plan_route
from opaque_ros.arm.steering import check_plane
from opaque_ros.errors import InputError
from opaque_ros.rig.arm_file import DEFAULT_BRAKING_LIMIT, ArmModel
from opaque_ros.rig.geometry import Pose, rounded
from opaque_ros.rig.rig_file import Rig
from opaque_ros.rig.shapes import triangles_of
from opaque_ros.rig.urdf import load_urdf, require_names, xyz_rpy
from opaque_ros.rig_design.chain import Chain, find_chain
from opaque_ros.rig_design.hand import Hand
from opaque_ros.rig_design.layout import Workspace, find_postures, find_workspace, layouts
from opaque_ros.rig_design.trial_run import try_out

_BLOCK_MILLIMETRES = (*range(40, 10, -2), *range(42, 72, 2))
"""The widths of blocks, in the order of preference."""
_MIN_OPENING = 1.75
_MAX_CLOSED_GAP = 0.7
_MIN_REACH = 20
"""In block widths: the room for a block that was set down by hand, the gap that still lets the
gripper press, and the arm's reach."""
_BLOCK_SCALES = (1.0, 0.8, 0.6)
_PLANE_SCALES = (1.0, 0.8, 0.6, 0.45, 0.3)
_TILTS = (0, 15, 30, 40, 50, 60, 70)
"""Degrees."""
_POSTURES_TRIED = 4
_BENCHES_TRIED = 3
"""For each posture at each tilt, of those within reach."""
_MAX_PLANNED, _MAX_TRIAL_RUNS = 40, 2
"""Benches for each width of block. They bound the time that a refusal takes."""
_LIMIT_MARGIN = 0.08
"""Radians that every joint keeps from its limits, so that the poses can be corrected."""


@dataclass(frozen=True)
class Request:
    """The options of `opaque rig new`. Those that are left out are worked out."""

    urdf: str
    tool_frame: str
    base_frame: str | None = None
    gripper_joints: Sequence[str] = ()
    block_width: float | None = None
    table_height: float | None = None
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
        return _design(robot, request)
    except InputError as error:
        raise InputError(f"{request.urdf}: {error}") from None


def _design(robot: Element, request: Request) -> Rig:
    triangles_of(robot.findall("link/collision"))  # A missing mesh is refused before the search.
    chain = find_chain(robot, request.tool_frame, request.base_frame)
    hand = Hand(robot, chain.joints[-1], request.tool_frame, request.gripper_joints)
    first = _first_block_width(hand, request.block_width)
    table = chain.table_height if request.table_height is None else request.table_height
    space = find_workspace(_arm(request, chain, hand, first), table)
    problems = {}
    for width in [first] if request.block_width else _block_widths(hand, first, space):
        try:
            return _find_bench(_arm(request, chain, hand, width), space, width)
        except (ArmError, InputError) as error:
            problems[width] = str(error).removeprefix(": ")  # The rig has no path to name yet.
    tried = " or ".join(f"{1000 * width:g}" for width in problems)
    reason = next(iter(problems.values()))
    raise InputError(f"no bench suits this arm, with blocks of {tried} mm: {reason}")


def _arm(request: Request, chain: Chain, hand: Hand, block_width: float) -> ArmModel:
    """The arm with its gripper fitted to the blocks. Its posture and tilt are yet to be found."""
    gripper, grasp = hand.fitted_to(block_width)
    return ArmModel(
        urdf=request.urdf,
        xacro=request.xacro,
        package_path=request.package_path,
        joints=chain.joints,
        base_frame=chain.base_frame,
        tool_frame=request.tool_frame,
        posture=(0.0,) * len(chain.joints),
        braking=dict.fromkeys(chain.joints, DEFAULT_BRAKING_LIMIT),
        gripper=gripper,
        grasp=grasp,
    )


def _first_block_width(hand: Hand, asked: float | None) -> float:
    """The width asked for, or the one nearest the usual that the gripper can take."""
    for width in [asked] if asked else [length / 1000 for length in _BLOCK_MILLIMETRES]:
        if _suits(hand, width):
            return width
    smallest, largest = min(_BLOCK_MILLIMETRES), max(_BLOCK_MILLIMETRES)
    blocks = f"{1000 * asked:g}" if asked else f"{smallest} to {largest}"
    closed, opened = (1000 * max(gap, 0) for gap in hand.gap_range(asked or smallest / 1000))
    raise InputError(
        f"the gripper's gap goes from {closed:.0f} to {opened:.0f} mm, which suits no block of "
        f"{blocks} mm: it must close to {_MAX_CLOSED_GAP} and open to {_MIN_OPENING} times a "
        "block's width"
    )


def _suits(hand: Hand, width: float) -> bool:
    closed, opened = hand.gap_range(width)
    return closed <= _MAX_CLOSED_GAP * width and round(opened - _MIN_OPENING * width, 6) >= 0


def _block_widths(hand: Hand, first: float, space: Workspace) -> Iterator[float]:
    """A few widths to try, from the largest that suits both the gripper and the arm's reach."""
    largest = min(first, space.reach / _MIN_REACH)
    even = (2 * math.floor(round(500 * scale * largest, 6)) for scale in _BLOCK_SCALES)
    widths = [max(length, min(_BLOCK_MILLIMETRES)) / 1000 for length in even]
    if not _suits(hand, widths[0]):  # The gripper cannot close on what the reach asks for.
        widths = [first]
    return (width for width in dict.fromkeys(widths) if _suits(hand, width))


def _find_bench(arm: ArmModel, space: Workspace, width: float) -> Rig:
    """The first layout that can be planned, and that passes a trial run."""
    problems: list[ArmError | InputError] = []
    trial_runs = 0
    benches = (rig for tilt in _TILTS for rig in _reachable_benches(arm, space, width, tilt))
    for rig in itertools.islice(benches, _MAX_PLANNED):
        try:
            checker = CollisionChecker(rig.arm)
            planner = EmbeddedPlanner(rig, checker)
            for job in extreme_jobs(rig):
                planner.plan(plan_route(rig, job, rig.home, holding=False).segments)
            trial_runs += 1
            try_out(rig)
            checked = replace(rig.arm, never_collide=tuple(checker.overlapping))
            return _with_plane(replace(rig, arm=checked), planner)
        except (ArmError, InputError) as error:
            problems.append(error)
            if trial_runs == _MAX_TRIAL_RUNS:
                raise
    if problems:
        raise problems[0]
    raise PlanFailed(
        "the hand cannot reach both the table and the top of a tower, pointing down or leaning by "
        f"up to {_TILTS[-1]}°. Check the joints' limits. If the table is not at z "
        f"{space.centre.z:g} in {arm.base_frame}, give --table-height"
    )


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
        yield from itertools.islice(benches, _BENCHES_TRIED)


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
