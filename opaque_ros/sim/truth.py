"""The tower as it really stands, which only the simulator knows."""

import math
from dataclasses import dataclass

from opaque_ros.rig import Pose
from opaque_ros.sim.scene import Scene
from opaque_ros.sim.world import BlockState

_MAX_TILT = 5.0
_MAX_GAP = 0.003


@dataclass(frozen=True)
class StandingBlock:
    """`offset` is the distance in metres from the rig's tower position."""

    id: str
    name: str
    by_person: bool
    pose: Pose
    offset: float


def standing(scene: Scene, states: dict[str, BlockState]) -> tuple[StandingBlock, ...]:
    """The upright blocks that rest on one another at the tower's position, bottom up."""
    tower: list[StandingBlock] = []
    top = scene.rig.tower.z
    for block in sorted(scene.blocks, key=lambda block: states[block.id].pose.z):
        pose = states[block.id].pose
        offset = math.dist(pose.position[:2], scene.rig.tower.position[:2])
        if (
            offset < scene.rig.block_width / 2
            and states[block.id].tilt < _MAX_TILT
            and abs(pose.z - top) < _MAX_GAP
        ):
            tower.append(StandingBlock(block.id, block.name, block.for_person, pose, offset))
            top = pose.z + block.height
    return tuple(tower)
