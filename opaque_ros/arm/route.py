import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass

from opaque_ros.arm.errors import PlanFailed
from opaque_ros.arm.job import Job
from opaque_ros.rig.geometry import Box, Pose
from opaque_ros.rig.rig_file import Rig


@dataclass(frozen=True)
class Segment:
    """One straight move of the tool, and the planning scene while it lasts.

    `held` is the block in the fingers, in the tool's frame. `purpose` completes "the arm cannot
    ...".
    """

    goal: Pose
    obstacles: dict[str, Box]
    held: Box | None
    finger_width: float
    purpose: str


GRIP_DEPTH = 0.015
"""How far below a block's top the tool's frame grips it."""
_DROP = 0.002
"""How far above the tower a block is let go.

One that hangs askew in the fingers must not be pressed onto it.
"""
_SLOPE = 0.25
"""How steeply a traverse may climb toward the tower, or sink away from it.

That keeps half of the clearance.
"""
_RESTING_GAP = 0.002
"""Taken off the held block's underside, so that resting on something is no collision."""
_SAME_PLACE = 0.002
_HOP = 0.003
"""How far a block rises while it is shifted over the tower."""


@dataclass(frozen=True)
class Route:
    """The fingers close after `fetch` and open after `deliver`."""

    fetch: tuple[Segment, ...] = ()
    deliver: tuple[Segment, ...] = ()
    withdraw: tuple[Segment, ...] = ()

    @property
    def segments(self) -> tuple[Segment, ...]:
        return self.fetch + self.deliver + self.withdraw


def plan_route(rig: Rig, job: Job, tool: Pose, holding: bool) -> Route:
    """The way to do `job` from the pose `tool`, with or without the block already in the
    fingers.
    """
    walk = _Walk(rig, job, tool)
    if job.park:
        if holding:
            walk.pick_up()
        else:
            walk.add_to_tower()
        return Route(withdraw=walk.go_home())

    fetch: tuple[Segment, ...] = ()
    if not holding:
        grip = walk.supply.raised(walk.hang)
        purpose = f"reach the {job.block} block at {walk.supply}"
        fetch = walk.go_home() + walk.through(purpose, grip.at_height(walk.over_supplies), grip)
    walk.pick_up()
    release = rig.top_of(job.tower).raised(walk.hang + _DROP)
    lowest = max(walk.over_supplies + walk.hang, walk.tool.z)
    over_tower = release.at_height(max(release.z + rig.limits.clearance, lowest))
    purpose = f"stack the {job.block} block at {rig.top_of(job.tower)}"
    deliver = walk.through(purpose, _on_slope(walk.tool, over_tower, lowest), over_tower, release)
    walk.add_to_tower()
    return Route(fetch, deliver, walk.go_home())


def plan_hop(rig: Rig, job: Job, tool: Pose, goal: Pose) -> Route:
    """The way to shift the block that is held over the tower until the tool is at `goal`, and go
    home from there.
    """
    walk = _Walk(rig, job, tool)
    walk.pick_up()
    hop = walk.through(f"centre the {job.block} block", goal.raised(_HOP), goal)
    walk.add_to_tower()
    return Route(deliver=hop, withdraw=walk.go_home())


def group_into_motions(segments: Iterable[Segment]) -> list[tuple[Segment, ...]]:
    """The legs in runs that each serve one purpose.

    The arm rests only between runs, and no run meets itself.
    """
    return [tuple(run) for _, run in itertools.groupby(segments, lambda segment: segment.purpose)]


class _Walk:
    """Follows the tool and the blocks through a job."""

    def __init__(self, rig: Rig, job: Job, tool: Pose) -> None:
        self._rig, self._job, self._block = rig, job, rig.block(job.block)
        taken = [rig.block(name).name for name in job.taken]
        slot = taken.count(self._block.name)
        if slot >= len(self._block.supply):
            raise PlanFailed(f"the supply of {job.block} blocks is used up")
        self.tool = rig.home if _same_place(tool, rig.home) else tool
        self.supply = self._block.supply[slot]
        self.hang = self._block.height - GRIP_DEPTH
        self._supply_name = _supply_name(self._block.name, slot)
        self._held: Box | None = None
        self._top = rig.top_of(job.tower).z

        supplies = {
            _supply_name(kind.name, slot): Box.standing(pose, rig.block_width, kind.height)
            for kind in rig.blocks
            for slot, pose in enumerate(kind.supply)
            if slot >= taken.count(kind.name)
        }
        self.over_supplies = (
            max(box.centre[2] + box.size[2] / 2 for box in supplies.values()) + rig.limits.clearance
        )
        self._obstacles = rig.obstacles | supplies
        if job.tower:
            leaning = rig.block_width * (1 + 2 * rig.limits.lean)
            self._obstacles["tower"] = Box.standing(rig.tower, leaning, self._top - rig.tower.z)

    def pick_up(self) -> None:
        del self._obstacles[self._supply_name]
        height, width = self._block.height - _RESTING_GAP, self._rig.block_width
        self._held = Box((0.0, 0.0, height / 2 - GRIP_DEPTH), (width, width, height))

    def add_to_tower(self) -> None:
        underside = self._rig.top_of(self._job.tower)
        self._obstacles["top block"] = Box.standing(
            underside, self._rig.block_width, self._block.height
        )
        self._held, self._top = None, underside.z + self._block.height

    def go_home(self) -> tuple[Segment, ...]:
        home = self._rig.home
        if _same_place(self.tool, home):
            return ()
        below_tool = self.hang if self._held else 0.0
        level = max(self._top + below_tool + self._rig.limits.clearance, self.tool.z, home.z)
        lifted = self.tool.at_height(level)
        from_tower = _apart(lifted, self._rig.tower) < self._rig.block_width
        over_home = _on_slope(home, lifted, home.z) if from_tower else home.at_height(level)
        return self.through(f"go home to {home}", lifted, over_home, home)

    def through(self, purpose: str, *goals: Pose) -> tuple[Segment, ...]:
        width = self._rig.block_width if self._held else self._rig.arm.gripper.open_width
        segments = []
        for goal in goals:
            if not _same_place(self.tool, goal):
                segments.append(Segment(goal, dict(self._obstacles), self._held, width, purpose))
                self.tool = goal
        return tuple(segments)


def _on_slope(place: Pose, over_tower: Pose, lowest: float) -> Pose:
    """The pose above `place` at the lower end of a traverse that slopes down from `over_tower`."""
    return place.at_height(max(lowest, over_tower.z - _SLOPE * _apart(place, over_tower)))


def _apart(one: Pose, other: Pose) -> float:
    """Metres, as seen from above."""
    return math.dist(one.position[:2], other.position[:2])


def _supply_name(block: str, slot: int) -> str:
    return f"{block} supply block {slot + 1}"


def _same_place(one: Pose, other: Pose) -> bool:
    return (
        math.dist(one.position, other.position) < _SAME_PLACE
        and abs(math.remainder(one.yaw - other.yaw, 360)) < 1
    )
