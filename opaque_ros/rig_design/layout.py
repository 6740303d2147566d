"""Arranges a bench round an arm: the tower ahead of it, and the supplies in a fan to its left.

Every block faces away from the base, since that is the only yaw that five joints can hold at a
tilt. Each colour's supply runs outward, so the hand never reaches over a block of that colour.
Lengths are metres, or block widths where a name says so.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from opaque_ros.arm.kinematics import Kinematics, pointing_down
from opaque_ros.arm.trajectory import Floats, joint_distance
from opaque_ros.errors import InputError
from opaque_ros.games.builtin.tower import Size
from opaque_ros.rig.arm_file import GRASP_FRAME, ArmModel
from opaque_ros.rig.geometry import Box, Pose, rounded
from opaque_ros.rig.links import hand_links, link_poses
from opaque_ros.rig.rig_file import Limits, Rig, RigBlock, load_rig
from opaque_ros.rig.shapes import link_triangles, points_between
from opaque_ros.rig.urdf import read_urdf

_REACH_RANGE = (0.2, 3.0)
_TOWER_DISTANCES = (0.55, 0.5, 0.6, 0.45, 0.65, 0.4, 0.7, 0.35, 0.75)
"""Fractions of the arm's reach, in the order in which they are tried."""
_SUPPLY_SHIFTS = (0, 1, 2, 4)
"""How many of their own spacings the supplies may end further out than the tower."""
_MAX_TOWER_DISTANCE = 0.8
_SAMPLES = 600
"""Random postures from which the arm's reach and heading are estimated."""
_ALL_ROUND = 1.9 * math.pi
"""Radians of range with which a first joint can face any way."""
_ONE_SIDED = 0.25
"""How far those postures must agree on a direction, from 0 to 1, for the arm to have a front."""
_MIDDLE_DISTANCES, _MIDDLE_HEIGHT = (0.5, 0.7), 0.15
"""Fractions of the reach at which the middle of a bench is taken to be."""
_MIDDLE_BEARING = 40
"""Degrees."""
_RESTARTS = 16
_SAME_POSTURE = 0.3
"""Radians."""

_HEIGHTS = {Size.SMALL: 1.0, Size.LARGE: 1.5}
"""In block widths, as are the next five."""
_BLOCK_ROOM = 0.9
"""From a block's mark to its furthest corner, when it was set down by hand."""
_MIN_SPACING = 1.75
_CAMERA_DISTANCE = 18.0
"""From the tower, to its right."""
_CLEAR_OF_TOWER = 2.5
"""How far beside the tower that camera must see every supply block."""
_HOME_HEIGHT = 6.0
_MAX_FAN = 150
"""Degrees from the tower to the last supply."""
_PERSON_DISTANCE = 0.15
_PERSON_SIZE = (0.6, 1.3, 1.0)
_TABLE_THICKNESS = 0.04
_TABLE_GAP = 0.001
"""Between the table's box and what stands on it."""


@dataclass(frozen=True)
class Workspace:
    """Where an arm works.

    Attributes:
        centre: on the table under its first joint, and facing the way that the arm does.
        reach: from there to the furthest grasp, horizontally.
    """

    centre: Pose
    reach: float

    def place(self, distance: float, bearing: float, left: float = 0.0) -> Pose:
        """A pose that faces away from the centre, `bearing` degrees to the left."""
        pose = replace(self.centre, yaw=self.centre.yaw + bearing).shifted(distance, left)
        return Pose(rounded(pose.x), rounded(pose.y), pose.z, math.remainder(pose.yaw, 360))


def find_workspace(arm: ArmModel, table_height: float) -> Workspace:
    """An arm faces +x, unless its first joint cannot turn all round and is centred elsewhere.

    Raises:
        InputError: when the arm is too small or too large to be in metres.
    """
    kinematics = Kinematics(arm)
    postures = kinematics.random_postures(_SAMPLES)
    x, y, _ = kinematics.joint_frames(postures[0])[0, :3, 3].tolist()
    postures[:, 0] = _mid_range(kinematics)[0]
    tools = np.array([kinematics.tool_frame(angles) for angles in postures])
    outward = tools[:, 0, 3] - x + 1j * (tools[:, 1, 3] - y)
    working = (tools[:, 2, 2] < 0) & (tools[:, 2, 3] > table_height)
    side = outward[working].sum() / (np.abs(outward[working]).sum() or 1)
    turns_round = kinematics.upper[0] - kinematics.lower[0] > _ALL_ROUND
    faces = 0 if turns_round or abs(side) < _ONE_SIDED else round(np.angle(side, deg=True) / 90)
    centre = Pose(rounded(x), rounded(y), rounded(table_height), 90.0 * faces)
    reach = float(np.abs(outward).max())
    if not _REACH_RANGE[0] <= reach <= _REACH_RANGE[1]:
        raise InputError(
            f"the arm reaches {reach:.3g} m, and a bench needs {_REACH_RANGE[0]:g} to "
            f"{_REACH_RANGE[1]:g} m. Are its lengths in metres?"
        )
    return Workspace(centre, reach)


def find_postures(arm: ArmModel, space: Workspace) -> list[tuple[float, ArmModel]]:
    """The arm in each posture that reaches the middle of the bench, and how awkward that is.

    A good one has its elbow up, its wrist tucked in and its joints far from their limits.
    """
    kinematics = Kinematics(arm)
    middle = _mid_range(kinematics)
    places = (space.place(share * space.reach, _MIDDLE_BEARING) for share in _MIDDLE_DISTANCES)
    goals = [pointing_down(place.raised(_MIDDLE_HEIGHT * space.reach)) for place in places]
    solutions = (_distinct_solutions(kinematics, goal) for goal in goals)
    found = next(filter(None, solutions), [])

    def awkwardness(angles: Floats) -> float:
        joints = (kinematics.joint_frames(angles)[:, :3, 3] - space.centre.position) / space.reach
        spread = np.linalg.norm(joints[:, :2], axis=1).sum()
        return float(spread / 2 - joints[:, 2].sum() + np.linalg.norm(angles - middle) / 10)

    return [
        (awkwardness(angles), replace(arm, posture=tuple(rounded(q, 2) for q in angles.tolist())))
        for angles in found
    ]


def layouts(arm: ArmModel, space: Workspace, width: float) -> Iterator[Rig]:
    """Benches for blocks of this width, the likeliest first. None is known to be within reach."""
    beside, ahead, hand_ahead = _room_for_hand(arm, width)
    step = max(_MIN_SPACING * width, ahead + _BLOCK_ROOM * width)
    left = 0.0
    if not arm.chooses_yaw:  # The blocks must lie in the plane in which the arm bends.
        tool = Kinematics(arm).tool_pose(np.array(arm.posture))
        left = -arm.gripper.held_at(tool, width).leftward(space.centre.position)
    kinds = load_rig("simulation").blocks
    rounds = len(kinds[0].supply)
    distances = (min(share * space.reach, _MAX_TOWER_DISTANCE) for share in _TOWER_DISTANCES)
    for distance in dict.fromkeys(round(distance, 2) for distance in distances):
        for outermost in (distance + steps * step for steps in _SUPPLY_SHIFTS):
            radii = [outermost - step * slot for slot in reversed(range(rounds))]
            apart = math.ceil(math.degrees(math.atan2(beside + _BLOCK_ROOM * width, radii[0])))
            first = _first_bearing(distance, radii, width, beside)
            if first + apart * (len(kinds) - 1) > _MAX_FAN:
                continue
            blocks = tuple(
                RigBlock(
                    kind.name,
                    kind.size,
                    rounded(_HEIGHTS[kind.size] * width),
                    tuple(space.place(radius, first + apart * index, left) for radius in radii),
                )
                for index, kind in enumerate(kinds)
            )
            tower = space.place(distance, 0, left)
            over_supplies = space.place(radii[0], first + apart, left).raised(_HOME_HEIGHT * width)
            home = arm.gripper.around(over_supplies, width)
            obstacles = _obstacles(space, tower, max(_PERSON_DISTANCE, hand_ahead + width))
            limits = Limits(clearance=width)
            yield Rig(arm, "camera.yaml", width, blocks, tower, home, obstacles, limits)


def _distinct_solutions(kinematics: Kinematics, goal: Floats) -> list[Floats]:
    """The ways to reach a transform, each with its joints as near mid-range as they can be."""
    middle = _mid_range(kinematics)
    found: list[Floats] = []
    for seed in kinematics.random_postures(_RESTARTS):
        angles = kinematics.solve_near(goal, (seed + middle) / 2)
        if angles is None:
            continue
        angles -= math.tau * np.round((angles - middle) / math.tau)
        centred = kinematics.solve_near(goal, middle, guess=angles)
        angles = angles if centred is None else centred
        if all(joint_distance(angles, other) > _SAME_POSTURE for other in found):
            found.append(angles)
    return found


def _mid_range(kinematics: Kinematics) -> Floats:
    """The middle of each joint's range, and 0 for one with no limits."""
    limits = np.nan_to_num([kinematics.lower, kinematics.upper], posinf=0, neginf=0)
    return np.asarray(limits.mean(axis=0))


def _room_for_hand(arm: ArmModel, width: float) -> tuple[float, float, float]:
    """How far the open hand reaches from the middle of a block that it is about to grip.

    Returns:
        Sideways and ahead among the neighbouring blocks, and ahead at any height.
    """
    robot, gripper = read_urdf(arm), arm.gripper
    opened = gripper.positions(gripper.open_position)
    poses = link_poses(robot, dict(zip(gripper.joints, opened, strict=True)), GRASP_FRAME)
    hand = link_triangles(robot, poses, hand_links(robot, arm))
    tallest_top = arm.grasp.depth + width * (_HEIGHTS[Size.LARGE] - _HEIGHTS[Size.SMALL])
    low = points_between(hand, np.array([0.0, 0.0, 1.0]), -tallest_top, math.inf)
    beside = max(
        np.abs(low[:, 1] - gripper.middle(gap)).max() for gap in (width, gripper.open_width)
    )
    return float(beside), float(low[:, 0].max()), float(hand[..., 0].max())


def _first_bearing(tower: float, radii: list[float], width: float, beside: float) -> int:
    """The least bearing of a supply that is clear of the tower, for the hand and in the picture."""
    camera = _CAMERA_DISTANCE * width

    def is_clear(radius: float, bearing: int) -> bool:
        ahead, left = Pose(0, 0, yaw=bearing).shifted(radius).position[:2]
        in_picture = (tower - ahead) * camera / (camera + left)
        return in_picture > _CLEAR_OF_TOWER * width and left > 2 * beside + width

    clear = (turn for turn in range(_MAX_FAN) if all(is_clear(radius, turn) for radius in radii))
    return next(clear, _MAX_FAN)


def _obstacles(space: Workspace, tower: Pose, to_person: float) -> dict[str, Box]:
    side = round(2 * space.reach, 1)
    table = space.centre.raised(-_TABLE_GAP - _TABLE_THICKNESS / 2)
    seat = tower.shifted(to_person + _PERSON_SIZE[0] / 2).raised(_PERSON_SIZE[2] / 2)
    return {
        "table": Box(table.position, (side, side, _TABLE_THICKNESS)),
        "person": Box(seat.position, _PERSON_SIZE, tower.yaw),
    }
