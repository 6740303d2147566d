"""Lays out a job as straight segments of the tool's path: lift, traverse, lower.

Each segment carries its planning scene, because the blocks move during a job. Lengths are metres.
"""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass

from opaque_ros.arm.errors import PlanFailed
from opaque_ros.arm.job import Job
from opaque_ros.rig.geometry import Box, Pose
from opaque_ros.rig.rig_file import Rig

_DROP_HEIGHT = 0.002
"""How far above the tower a block is released. One that hangs askew must not be pressed down."""
_MAX_SLOPE = 0.25
"""The gradient of a traverse to or from a tall tower. It keeps half of the clearance."""
_RESTING_GAP = 0.002
"""Trimmed off the held block's underside, so that resting on a surface is not a collision."""
_HOP_HEIGHT = 0.003
"""How far a block rises while it is shifted over the tower."""
_SAME_POSITION = 0.002
_SAME_YAW = 1.0
"""Degrees."""


@dataclass(frozen=True)
class Segment:
    """One straight move of the tool, and the planning scene during it.

    Attributes:
        goal: the tool's pose at the end.
        obstacles: boxes in the base frame, by name.
        held: the block in the gripper, in the tool frame.
        finger_width: the gap between the fingers.
        purpose: completes the error message "the arm cannot …".
    """

    goal: Pose
    obstacles: dict[str, Box]
    held: Box | None
    finger_width: float
    purpose: str


@dataclass(frozen=True)
class Route:
    """A job's segments. The gripper closes after `fetch`, and opens after `deliver`."""

    fetch: tuple[Segment, ...] = ()
    deliver: tuple[Segment, ...] = ()
    withdraw: tuple[Segment, ...] = ()

    @property
    def segments(self) -> tuple[Segment, ...]:
        return self.fetch + self.deliver + self.withdraw


def plan_route(rig: Rig, job: Job, tool: Pose, holding: bool) -> Route:
    """The route for `job` from the pose `tool`, with or without the block already in the gripper.

    Raises:
        PlanFailed: when the block's supply is used up.
    """
    builder = _RouteBuilder(rig, job, tool)
    if job.park:
        # A block that is not in the gripper may be in its supply or on the tower, so avoid both.
        if holding:
            builder.attach_block()
        else:
            builder.place_block()
        return Route(withdraw=builder.go_home())

    fetch = () if holding else builder.go_home() + builder.go_to_supply()
    builder.attach_block()
    deliver = builder.go_to_tower()
    builder.place_block()
    return Route(fetch, deliver, builder.go_home())


def plan_hop(rig: Rig, job: Job, tool: Pose, goal: Pose) -> Route:
    """The route that shifts a block held over the tower from `tool` to `goal`, then goes home."""
    builder = _RouteBuilder(rig, job, tool)
    builder.attach_block()
    hop = builder.go_through(f"centre the {job.block} block", goal.raised(_HOP_HEIGHT), goal)
    builder.place_block()
    return Route(deliver=hop, withdraw=builder.go_home())


def group_into_motions(segments: Iterable[Segment]) -> list[tuple[Segment, ...]]:
    """Group consecutive segments that have the same purpose. Each group is one motion.

    The arm rests only between motions. No motion crosses its own path, so a brake can tell from a
    position alone how far along it the arm is.
    """
    groups = itertools.groupby(segments, lambda segment: segment.purpose)
    return [tuple(group) for _, group in groups]


class _RouteBuilder:
    """Makes segments, and keeps track of where the tool and the blocks will be after each."""

    def __init__(self, rig: Rig, job: Job, tool: Pose) -> None:
        self._rig, self._job, self._gripper = rig, job, rig.arm.gripper
        self._block = rig.block(job.block)
        taken = [rig.block(name).name for name in job.taken]
        self._slot = taken.count(self._block.name)
        if self._slot >= len(self._block.supply):
            raise PlanFailed(f"the supply of {job.block} blocks is used up")

        self._tool = rig.home if _same_pose(tool, rig.home) else tool
        self._held: Box | None = None
        self._destination = rig.top_of(job.tower)
        self._tower_top = self._destination.z
        self._overhang = self._block.height - rig.arm.grasp.depth
        """How far the held block reaches below the tool."""

        supplies = remaining_supplies(rig, taken)
        self._above_supplies = max(box.top for box in supplies.values()) + rig.limits.clearance
        self._obstacles = rig.obstacles | supplies
        if job.tower:
            leaning_width = rig.block_width * (1 + 2 * rig.limits.lean)
            height = self._tower_top - rig.tower.z
            self._obstacles["tower"] = Box.standing(rig.tower, leaning_width, height)

    def attach_block(self) -> None:
        """From now on the block is in the gripper, and not in its supply."""
        del self._obstacles[_supply_name(self._block.name, self._slot)]
        width, height = self._rig.block_width, self._block.height - _RESTING_GAP
        centre = (0.0, self._gripper.middle(width), height / 2 - self._rig.arm.grasp.depth)
        self._held = Box(centre, (width, width, height))

    def place_block(self) -> None:
        """From now on the block is on the tower."""
        width, height = self._rig.block_width, self._block.height
        self._obstacles["top block"] = Box.standing(self._destination, width, height)
        self._tower_top = self._destination.z + height
        self._held = None

    def go_to_supply(self) -> tuple[Segment, ...]:
        supply = self._block.supply[self._slot]
        grip = supply.raised(self._overhang)
        purpose = f"reach the {self._job.block} block at {supply}"
        astride = self._gripper.around(grip, self._gripper.open_width)
        descent = self.go_through(purpose, astride.at_height(self._above_supplies), astride)
        # A fixed jaw now comes up to the block, or the moving one would have to push it over.
        touching = self._gripper.around(grip, self._rig.block_width)
        return descent + self._slide(purpose, touching, _supply_name(self._block.name, self._slot))

    def go_to_tower(self) -> tuple[Segment, ...]:
        over_top = self._destination.raised(self._overhang + _DROP_HEIGHT)
        release = self._gripper.around(over_top, self._rig.block_width)
        lowest = max(self._above_supplies + self._overhang, self._tool.z)
        over_tower = release.at_height(max(release.z + self._rig.limits.clearance, lowest))
        lifted = _foot_of_slope(self._tool, over_tower, lowest)
        purpose = f"stack the {self._job.block} block at {self._destination}"
        return self.go_through(purpose, lifted, over_tower, release)

    def go_home(self) -> tuple[Segment, ...]:
        rig, home = self._rig, self._rig.home
        if _same_pose(self._tool, home):
            return ()
        purpose = f"go home to {home}"
        step_aside = () if self._held else self._let_go(purpose)
        overhang = self._overhang if self._held else 0.0
        height = max(self._tower_top + overhang + rig.limits.clearance, self._tool.z, home.z)
        lifted = self._tool.at_height(height)
        if lifted.horizontal_distance(rig.tower) < self._gripper.open_width:
            over_home = _foot_of_slope(home, lifted, home.z)
        else:
            over_home = home.at_height(height)
        return step_aside + self.go_through(purpose, lifted, over_home, home)

    def go_through(self, purpose: str, *goals: Pose) -> tuple[Segment, ...]:
        """A segment to each goal in turn, except where the tool is there already."""
        width = self._rig.block_width if self._held else self._gripper.open_width
        segments = []
        for goal in goals:
            if not _same_pose(self._tool, goal):
                segments.append(Segment(goal, dict(self._obstacles), self._held, width, purpose))
                self._tool = goal
        return tuple(segments)

    def _let_go(self, purpose: str) -> tuple[Segment, ...]:
        """Take a fixed jaw away from the block that it touches, if there is one."""
        if not self._gripper.fixed_jaw:
            return ()
        middle = self._gripper.held_at(self._tool, self._rig.block_width)
        for name, box in self._obstacles.items():
            if name not in self._rig.obstacles and box.covers(middle) and middle.z < box.top:
                # The jaw may have come only part of the way, so go by the block's own place.
                centred = middle.shifted(0, left=middle.leftward(box.centre))
                astride = self._gripper.around(centred, self._gripper.open_width)
                return self._slide(purpose, astride, name)
        return ()

    def _slide(self, purpose: str, goal: Pose, touched: str) -> tuple[Segment, ...]:
        """Go sideways to `goal`, with a jaw that may touch the block named `touched`."""
        segments = self.go_through(purpose, goal)
        for segment in segments:
            del segment.obstacles[touched]
        return segments


def remaining_supplies(rig: Rig, taken: list[str]) -> dict[str, Box]:
    """The blocks that stand in the supplies once those named in `taken` are gone."""
    boxes = {}
    for block in rig.blocks:
        for slot in range(taken.count(block.name), len(block.supply)):
            box = Box.standing(block.supply[slot], rig.block_width, block.height)
            boxes[_supply_name(block.name, slot)] = box
    return boxes


def _supply_name(block: str, slot: int) -> str:
    return f"{block} supply block {slot + 1}"


def _foot_of_slope(below: Pose, over_tower: Pose, lowest: float) -> Pose:
    """The pose above `below` that ends a traverse which slopes down from `over_tower`."""
    descent = _MAX_SLOPE * below.horizontal_distance(over_tower)
    return below.at_height(max(lowest, over_tower.z - descent))


def _same_pose(one: Pose, other: Pose) -> bool:
    same_position = math.dist(one.position, other.position) < _SAME_POSITION
    return same_position and abs(one.yaw_to(other)) < _SAME_YAW
