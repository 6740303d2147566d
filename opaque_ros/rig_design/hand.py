"""Measures a gripper from its URDF's shapes: where it points, how it closes, and its gap.

Sliding fingers, a linkage and a hinged jaw are all measured alike. The drive is stepped through
its range, and the gap is the free distance between the two jaws' shapes near their tips.
Lengths are metres.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from opaque_ros.errors import InputError
from opaque_ros.rig.geometry import rounded
from opaque_ros.rig.gripper import Grasp, Gripper
from opaque_ros.rig.links import (
    is_moving,
    joint_axis,
    joint_range,
    joints_by_name,
    joints_from_root,
    link_poses,
    mimics,
)
from opaque_ros.rig.shapes import points_between, transformed, triangles_of
from opaque_ros.rig.urdf import Floats, link_of, links_beyond, xyz_rpy

# In block widths.
_GRIP_DEPTH = 0.375
"""From a block's top down to the grasp frame."""
_TIP_LENGTH = 0.2
"""From there to the fingertips."""
_OPENING = 2.0
"""As far as the gripper is opened, if it can."""
_SQUEEZE = 0.25
_TOLERANCE = 0.1

_EFFORT = 20.0
"""Newtons."""
_STEPS = 32
"""Positions at which the gap is measured."""
_GAPS_KEPT = 8
_STRAIGHT = 0.0002
"""Within this of a straight line, the gap needs no table."""
_MIN_TRAVEL = 0.002
"""Of a fingertip along the closing axis, for it to count as a jaw."""
_MAX_SWING = math.radians(60)
"""How far a jaw is taken to swing from zero, where its limits are merely those of its servo."""
_ALONG_WRIST = math.cos(math.radians(45))
"""A hand that points this nearly along the wrist's axis is taken to point exactly along it."""
_Z = np.array([0.0, 0.0, 1.0])


class _Opening(NamedTuple):
    """The jaws at one position, in the hand's axes: y closes, and z points out.

    `low` and `high` are the y of the two faces, `tip` the z of the shorter jaw's end, and `middle`
    the x of the faces' middle.
    """

    position: float
    low: float
    high: float
    tip: float
    middle: float

    @property
    def gap(self) -> float:
        return self.high - self.low


class Hand:
    """The gripper beyond the joint `wrist`.

    Args:
        driven: the joints that its driver commands. By default, all that mimic no other.

    Raises:
        InputError: when there is no gripper, it has no shapes, or its joints must be named.
    """

    def __init__(self, robot: Element, wrist: str, tool_frame: str, driven: Sequence[str]) -> None:
        self._robot, self._tool_frame = robot, tool_frame
        self._joints = joints_by_name(robot)
        links = links_beyond(robot, wrist)
        self._triangles = {
            link.attrib["name"]: triangles_of(link.findall("collision"))
            for link in robot.findall("link")
            if link.attrib["name"] in links
        }
        self._driven = _driven_joints(robot, links, driven)
        self._range = _drive_range(self._joints[self._driven[0]])
        self._followers: dict[str, tuple[float, float]] = {}
        self._fingers = self._find_fingers()
        self._axes = np.eye(4)
        """From the tool frame to the hand's axes, in which all shapes are measured."""
        self._axes[:3, :3] = self._find_axes(self._joints[wrist])
        if len(self._driven) == 2:
            self._couple_second_finger()
        self._low_jaw, self._high_jaw, self._fixed_jaw = self._find_jaws()
        self._stroke = functools.cache(self._measure_stroke)

    def gap_range(self, block_width: float) -> tuple[float, float]:
        """How far it closes and opens, round the top of a block of this width."""
        stroke = self._stroke(block_width)
        return stroke[0].gap, stroke[-1].gap

    def fitted_to(self, block_width: float) -> tuple[Gripper, Grasp]:
        """The arm file's sections for blocks of this width, which must fit between the jaws."""
        stroke = self._stroke(block_width)
        gaps = [opening.gap for opening in stroke]

        def at_gap(gap: float) -> _Opening:
            return _Opening(*(float(np.interp(gap, gaps, row)) for row in np.transpose(stroke)))

        first, held = stroke[0], at_gap(block_width)
        widest = at_gap(min(_OPENING * block_width, math.floor(1000 * gaps[-1]) / 1000))
        # Some jaws stop short of each other. The first step's slope says where they would meet.
        slope = (stroke[1].position - first.position) / (gaps[1] - gaps[0])
        closed = first.position - slope * gaps[0]
        widths = np.linspace(max(gaps[0], 0), widest.gap, _GAPS_KEPT + 2)[1:-1]
        table = [(rounded(at_gap(width).position, 5), rounded(width)) for width in widths.tolist()]
        line = widest.gap / (widest.position - closed)
        straight = all(abs(line * (at - closed) - width) < _STRAIGHT for at, width in table)
        gripper = Gripper(
            joints=self._driven,
            open_width=rounded(widest.gap),
            open_position=rounded(widest.position, 5),
            closed_position=rounded(closed, 5),
            effort=_EFFORT,
            squeeze=rounded(_SQUEEZE * block_width),
            tolerance=rounded(_TOLERANCE * block_width),
            gaps=() if straight else tuple(table),
            followers={name: rule for name, rule in self._followers.items() if rule != (1, 0)},
            fixed_jaw=self._fixed_jaw,
        )
        across = {-1: held.low, 0: (held.low + held.high) / 2, 1: held.high}[self._fixed_jaw]
        between = np.eye(4)
        between[:3, 3] = held.middle, across, held.tip - _TIP_LENGTH * block_width
        (x, y, z), (roll, pitch, yaw) = (
            [rounded(value, 5) for value in part] for part in xyz_rpy(self._axes.T @ between)
        )
        return gripper, Grasp((x, y, z), (roll, pitch, yaw), depth=_GRIP_DEPTH * block_width)

    # The mechanism

    def _find_fingers(self) -> list[list[str]]:
        """The links of each branch that the drive moves, if it has any shapes."""
        coupled = [name for name, tie in mimics(self._robot).items() if tie.source in self._driven]
        fingers: list[list[str]] = []
        for joint in joints_from_root(self._robot):
            name, link = joint.attrib["name"], link_of(joint, "child")
            moves = name in (*self._driven, *coupled) and link in self._triangles
            if moves and not any(link in finger for finger in fingers):
                fingers.append(links_beyond(self._robot, name))
        solid = [finger for finger in fingers if any(self._triangles[link].size for link in finger)]
        if not solid:
            raise InputError(
                f"the gripper's links {', '.join(finger[0] for finger in fingers)} have no "
                "<collision> or <visual> shapes, so its gap cannot be measured"
            )
        return solid

    def _poses(self, position: float) -> dict[str, Floats]:
        """Each link's transform in the hand's axes, with the drive at `position`."""
        positions = {name: scale * position + at for name, (scale, at) in self._followers.items()}
        poses = link_poses(self._robot, {self._driven[0]: position, **positions}, self._tool_frame)
        return {link: self._axes @ poses[link] for link in self._triangles}

    def _shapes(self, links: Sequence[str], poses: dict[str, Floats]) -> Floats:
        shapes = [transformed(poses[link], self._triangles[link]) for link in links]
        return np.concatenate([np.empty((0, 3, 3)), *shapes])

    def _find_axes(self, wrist: Element) -> Floats:
        """The rows x, y and z of the hand, in the tool frame."""
        stroke = [self._poses(position) for position in np.linspace(*self._range, 3)]
        links = [link for finger in self._fingers for link in finger]
        first = next(j for j in self._joints.values() if link_of(j, "child") == links[0])
        frame, palm = stroke[0][links[0]], stroke[0][link_of(wrist, "child")]
        axis = frame[:3, :3] @ joint_axis(first)

        def across_axis(vectors: Floats) -> Floats:
            return vectors - np.outer(vectors @ axis, axis)

        def to_fingertips(poses: dict[str, Floats]) -> Floats:
            outward = across_axis(self._shapes(links, poses).reshape(-1, 3) - palm[:3, 3])
            lengths = np.linalg.norm(outward, axis=1)
            return np.asarray(outward[lengths.argmax()] / lengths.max())

        [out] = across_axis(np.array([palm[:3, :3] @ joint_axis(wrist)]))
        rough = max(map(to_fingertips, stroke), key=lambda direction: abs(direction @ out))
        if abs(out @ rough) < _ALONG_WRIST:
            mount = across_axis(stroke[0][link_of(first, "parent")][:3, :3].T)
            out = mount[np.abs(mount @ rough).argmax()]
        out = out * np.sign(out @ rough) / np.linalg.norm(out)
        closing = axis if first.get("type") == "prismatic" else np.cross(out, axis)
        return np.array([np.cross(closing, out), closing, out])

    def _tip_y(self, links: Sequence[str], position: float) -> float:
        """Where along the closing axis the corner is that lies furthest out at mid-stroke."""
        middle = self._shapes(links, self._poses(sum(self._range) / 2)).reshape(-1, 3)
        corners = self._shapes(links, self._poses(position)).reshape(-1, 3)
        return float(corners[middle[:, 2].argmax(), 1])

    def _travel(self, links: Sequence[str]) -> float:
        lower, upper = self._range
        return self._tip_y(links, upper) - self._tip_y(links, lower)

    def _couple_second_finger(self) -> None:
        """Move a finger with a drive of its own through its range, opposite to the first."""
        name = self._driven[1]
        (lower, upper), ends = self._range, _drive_range(self._joints[name])
        for start, end in (ends, ends[::-1]):
            multiplier = (end - start) / (upper - lower)
            self._followers = {name: (rounded(multiplier), rounded(start - multiplier * lower, 5))}
            travels = [self._travel(finger) for finger in self._fingers]
            if min(travels) < -_MIN_TRAVEL and max(travels) > _MIN_TRAVEL:
                return
        raise InputError(
            f"{' and '.join(self._driven)} do not move two fingers toward each other; name the "
            "joint that closes the gripper with --gripper-joint"
        )

    def _find_jaws(self) -> tuple[list[str], list[str], int]:
        """The links on the low and the high side of the closing axis, and `Gripper.fixed_jaw`."""
        travels = [(self._travel(finger), finger) for finger in self._fingers]
        jaws = [
            [link for travel, finger in travels if way * travel > _MIN_TRAVEL for link in finger]
            for way in (-1, 1)
        ]
        moving = {link for finger in self._fingers for link in finger}
        palm = [link for link in self._triangles if link not in moving]
        has_palm = any(self._triangles[link].size for link in palm)
        if not all(jaws) and not (any(jaws) and has_palm):
            raise InputError(
                f"{self._driven[0]} opens no gap between two jaws. A gripper needs two fingers "
                "that close on each other, or one that closes on a fixed jaw, each with its shapes"
            )
        middle = sum(self._range) / 2
        low, high = sorted((jaw or palm for jaw in jaws), key=lambda jaw: self._tip_y(jaw, middle))
        return low, high, (high is palm) - (low is palm)

    # The gap

    def _measure_stroke(self, block_width: float) -> list[_Opening]:
        """Openings from closed to the widest, with rising gaps."""
        reach = (_GRIP_DEPTH + _TIP_LENGTH) * block_width
        positions = np.linspace(*self._range, _STEPS + 1).tolist()
        openings = [self._opening(position, reach) for position in positions]
        # A hinged jaw may swing back so far that its tip is no longer opposite the other's.
        furthest = max(opening.tip for opening in openings)
        openings = [opening for opening in openings if opening.tip > furthest - block_width]
        if openings[0].gap > openings[-1].gap:
            openings.reverse()
        stroke = openings[:1]
        for opening in openings[1:]:
            if opening.gap <= 0:
                stroke = [opening]
            elif opening.gap > stroke[-1].gap + _STRAIGHT / 10:
                stroke.append(opening)
        return stroke

    def _opening(self, position: float, reach: float) -> _Opening:
        """The free space for a block that goes `reach` deep between the jaws."""
        poses = self._poses(position)
        jaws = [self._shapes(links, poses) for links in (self._low_jaw, self._high_jaw)]
        tip = min(jaw[..., 2].max() for jaw in jaws)
        low, high = (points_between(jaw, _Z, tip - reach, math.inf) for jaw in jaws)
        # Of two jaws, the narrower says where a block is held.
        narrower = min(low[:, 0], high[:, 0], key=np.ptp)
        middle = (narrower.min() + narrower.max()) / 2
        return _Opening(position, low[:, 1].max(), high[:, 1].min(), tip, middle)


def _drive_range(joint: Element) -> tuple[float, float]:
    """The positions between which a jaw is measured. No jaw swings through half a turn."""
    lower, upper = joint_range(joint)
    if not -math.inf < lower < upper:
        name = joint.attrib["name"]
        raise InputError(f"the gripper's joint {name} needs a lower and a higher upper <limit>")
    if upper - lower < math.pi:
        return lower, upper
    rest = float(np.clip(0, lower, upper))
    return max(lower, rest - _MAX_SWING), min(upper, rest + _MAX_SWING)


def _driven_joints(robot: Element, links: list[str], named: Sequence[str]) -> tuple[str, ...]:
    coupled, joints = mimics(robot), joints_by_name(robot)
    free = [
        name
        for name, joint in joints.items()
        if link_of(joint, "parent") in links and is_moving(joint) and name not in coupled
    ]
    if not free:
        raise InputError(
            f"no joint moves beyond {links[0]}, so the arm has no gripper that can open. Add one "
            "to the URDF: docs/guides/your-arm.md shows how. If that link is itself a jaw, give "
            "the link that carries it as --tool-frame"
        )
    for name in named:
        if name not in free:
            raise InputError(f"--gripper-joint {name} is not one of {', '.join(free)}")
    # An endless joint beside the fingers' own is a motor's shaft, which the URDF ties to nothing.
    limited = [name for name in free if joints[name].get("type") != "continuous"]
    driven = tuple(dict.fromkeys(named or limited or free))
    if len(driven) > 2:
        raise InputError(
            f"the hand has {len(driven)} drives: {', '.join(driven)}. Name the one or two that "
            "close it on a block, each with --gripper-joint"
        )
    return driven
