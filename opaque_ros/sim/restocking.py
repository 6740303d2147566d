"""Misplaces the robot's supply blocks a little, as an operator who refills them by hand would."""

import math
import random
from dataclasses import dataclass
from typing import TYPE_CHECKING

from opaque_ros.errors import InputError
from opaque_ros.rig.geometry import Pose, cos_sin
from opaque_ros.rig.rig_file import Rig

if TYPE_CHECKING:  # Commands read `Restocking`'s defaults, and need not load Matplotlib for that.
    from opaque_ros.sim.scene import Scene

MAX_MILLIMETRES = 50.0
MAX_DEGREES = 45.0
"""A square block that is rotated further looks like one rotated less, the other way."""
_MAX_DRAWS = 100
"""How often a pose is drawn while it overlaps a neighbour. The block then stays on its mark."""


@dataclass(frozen=True)
class Restocking:
    """How far from its mark a supply block may stand, and how far it may be rotated either way."""

    millimetres: float = 5.0
    degrees: float = 15.0

    def __post_init__(self) -> None:
        _check_range(self.millimetres, MAX_MILLIMETRES, "mm")
        _check_range(self.degrees, MAX_DEGREES, "degrees")

    @classmethod
    def usual(cls, rig: Rig) -> "Restocking":
        """The default error, scaled to the rig's blocks."""
        return cls(min(rig.scale * cls.millimetres, MAX_MILLIMETRES))

    def start_poses(self, scene: "Scene", seed: int) -> dict[str, Pose]:
        """Where every block stands before a tower, by id."""
        rng = random.Random(f"restocking {seed}")  # The person draws from the bare seed.
        poses = {block.id: block.start for block in scene.blocks}
        for block in scene.robot_blocks:
            others = [pose for block_id, pose in poses.items() if block_id != block.id]
            for _ in range(_MAX_DRAWS):
                pose = random_pose_near(block.start, self.millimetres / 1000, self.degrees, rng)
                if not any(overlap(pose, other, scene.rig.block_width) for other in others):
                    poses[block.id] = pose
                    break
        return poses


def random_pose_near(centre: Pose, metres: float, degrees: float, rng: random.Random) -> Pose:
    """A pose drawn uniformly from a horizontal disc of this radius, and this yaw either way."""
    distance = metres * math.sqrt(rng.random())
    heading = rng.uniform(0, math.tau)
    return Pose(
        centre.x + distance * math.cos(heading),
        centre.y + distance * math.sin(heading),
        centre.z,
        centre.yaw + rng.uniform(-degrees, degrees),
    )


def overlap(one: Pose, other: Pose, width: float) -> bool:
    """Whether two square blocks overlap as seen from above, by the separating axis test."""
    cos, sin = cos_sin(one.yaw - other.yaw)
    touching_distance = width / 2 * (1 + abs(cos) + abs(sin))
    normals = [cos_sin(yaw) for yaw in (one.yaw, one.yaw + 90, other.yaw, other.yaw + 90)]
    x, y = other.x - one.x, other.y - one.y
    return all(abs(x * cos + y * sin) < touching_distance for cos, sin in normals)


def _check_range(value: float, limit: float, unit: str) -> None:
    if not 0 <= value <= limit:
        raise InputError(f"the restocking error must be from 0 to {limit:g} {unit}, not {value:g}")
