"""What the trial asks of the arm. Nothing here tells the robot's type, so its motion cannot."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from opaque_ros.rig.rig_file import Rig


@dataclass(frozen=True)
class Job:
    """Stack `block` on `tower` (bottom up), having `taken` these from the supplies before.

    With `park`, only go home: `block` is then what an interrupted job was about, and may be in the
    fingers, on the tower or still in its supply. With `resumed`, a block already in the fingers is
    taken to be `block`.
    """

    block: str
    tower: tuple[str, ...]
    taken: tuple[str, ...]
    park: bool = False
    resumed: bool = False


def every_job(rig: Rig, rounds: int) -> Iterator[Job]:
    """A job for each supply block that a tower of `rounds` can take, and for each height that the
    tower can have.
    """
    stocked = [block for block in rig.blocks if block.supply]
    kinds = {block.height: block.name for block in rig.blocks}.values()
    for number in range(rounds):
        for tower in itertools.combinations_with_replacement(kinds, 2 * number + 1):
            for block in stocked:
                yield Job(block.name, tower, (block.name,) * min(number, len(block.supply) - 1))


def extreme_jobs(rig: Rig) -> Iterator[Job]:
    """A job for each supply block: the first onto the lowest tower, and later ones onto their
    highest.
    """
    by_height = sorted(rig.blocks, key=lambda block: block.height)
    for block in rig.blocks:
        for slot in range(len(block.supply)):
            below = by_height[-1 if slot else 0].name
            yield Job(block.name, (below,) * (2 * slot + 1), (block.name,) * slot)
