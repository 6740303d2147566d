"""What the trial asks the arm to do, and the jobs with which a rig is tested."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from opaque_ros.rig.rig_file import Rig
from opaque_ros.rig.tool_plane import CORNERS, Point


@dataclass(frozen=True)
class Job:
    """Stack one block and go home or, in a game in a plane, take the tool to a point.

    A job does not name the robot's type, so the arm's motion cannot reveal it. Field names are keys
    in ROS messages.

    Attributes:
        block: the block to stack.
        tower: the blocks that stand already, bottom up.
        taken: the blocks that earlier jobs took from the supplies.
        park: only go home. `block` is then that of the interrupted job, and may be in the gripper,
            on the tower or still in its supply.
        resumed: if the gripper already holds a block, that is `block`.
        point: in a game in a plane, where both players' moves lead. There are then no blocks.
    """

    block: str = ""
    tower: tuple[str, ...] = ()
    taken: tuple[str, ...] = ()
    park: bool = False
    resumed: bool = False
    point: Point | None = None


def every_job(rig: Rig, rounds: int) -> Iterator[Job]:
    """A job for each supply block and each tower height that a game of `rounds` can reach."""
    stocked = [block for block in rig.blocks if block.supply]
    one_of_each_height = {block.height: block.name for block in rig.blocks}.values()
    for round_index in range(rounds):
        standing = 2 * round_index + 1
        for tower in itertools.combinations_with_replacement(one_of_each_height, standing):
            for block in stocked:
                slot = min(round_index, len(block.supply) - 1)
                yield Job(block.name, tower, taken=(block.name,) * slot)


def extreme_jobs(rig: Rig) -> Iterator[Job]:
    """One job for each supply block.

    The first block of each supply goes onto the lowest possible tower. Each later one goes onto the
    highest tower of its round.
    """
    by_height = sorted(rig.blocks, key=lambda block: block.height)
    shortest, tallest = by_height[0], by_height[-1]
    for block in rig.blocks:
        for slot in range(len(block.supply)):
            below = tallest if slot else shortest
            yield Job(block.name, (below.name,) * (2 * slot + 1), taken=(block.name,) * slot)


def plane_jobs() -> Iterator[Job]:
    """Down to the middle of the plane, once round its edge, and home."""
    for point in ((0.0, 0.0), *CORNERS, CORNERS[0]):
        yield Job(point=point)
    yield Job(point=CORNERS[0], park=True)
