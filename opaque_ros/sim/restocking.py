"""Supplies that were filled by hand: each of the robot's blocks stands somewhat off its mark."""

import math
import random
from dataclasses import dataclass
from typing import TYPE_CHECKING

from opaque_ros.errors import InputError
from opaque_ros.rig.geometry import Pose

if TYPE_CHECKING:
    from opaque_ros.sim.scene import Scene

MAX_MILLIMETRES = 50.0
MAX_DEGREES = 45.0
"""A square block that is turned further stands as if it were turned less, the other way."""
_DRAWS = 100
"""How often a block's place is drawn, while it would overlap a neighbour.

Then it stands on its mark.
"""


@dataclass(frozen=True)
class Restocking:
    """How far from its mark, and how far turned either way, a supply block may stand."""

    millimetres: float = 5.0
    degrees: float = 15.0

    def __post_init__(self) -> None:
        for value, limit, unit in (
            (self.millimetres, MAX_MILLIMETRES, "mm"),
            (self.degrees, MAX_DEGREES, "degrees"),
        ):
            if not 0 <= value <= limit:
                raise InputError(
                    f"the restocking error must be from 0 to {limit:g} {unit}, not {value:g}"
                )

    def places(self, scene: "Scene", seed: int) -> dict[str, Pose]:
        """Where every block stands before a tower, by id.

        Errors are uniform over the disc and over the angles.
        """
        rng = random.Random(
            f"restocking {seed}"
        )  # Not the person's draws, which have the same seed.
        places = {block.id: block.start for block in scene.blocks}
        for block in scene.blocks:
            if block.for_person:
                continue
            others = [pose for name, pose in places.items() if name != block.id]
            for _ in range(_DRAWS):
                drawn = self._near(block.start, rng)
                if not any(overlap(drawn, other, scene.rig.block_width) for other in others):
                    places[block.id] = drawn
                    break
        return places

    def _near(self, mark: Pose, rng: random.Random) -> Pose:
        distance = self.millimetres / 1000 * math.sqrt(rng.random())
        heading = rng.uniform(0, math.tau)
        yaw = mark.yaw + rng.uniform(-self.degrees, self.degrees)
        return Pose(
            mark.x + distance * math.cos(heading),
            mark.y + distance * math.sin(heading),
            mark.z,
            yaw,
        )


def overlap(one: Pose, other: Pose, width: float) -> bool:
    """Whether two square blocks overlap as seen from above: no face of either separates them."""
    between = math.radians(one.yaw - other.yaw)
    reach = width / 2 * (1 + abs(math.cos(between)) + abs(math.sin(between)))
    normals = [math.radians(pose.yaw + quarter) for pose in (one, other) for quarter in (0, 90)]
    x, y = other.x - one.x, other.y - one.y
    return all(abs(x * math.cos(normal) + y * math.sin(normal)) < reach for normal in normals)
