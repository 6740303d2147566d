import math
from dataclasses import dataclass, replace

from opaque_ros.errors import InputError

Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Pose:
    """A position and a turn about the vertical. As a tool pose, the tool points straight down."""

    x: float
    y: float
    z: float = 0.0
    yaw: float = 0.0

    @property
    def position(self) -> Vector:
        return (self.x, self.y, self.z)

    def at_height(self, z: float) -> "Pose":
        return replace(self, z=z)

    def raised(self, rise: float) -> "Pose":
        return replace(self, z=self.z + rise)

    def __str__(self) -> str:
        """To a tenth of a millimetre. Adding zero takes the sign from -0.0."""
        x, y, z = (round(value, 4) + 0.0 for value in self.position)
        return f"(x {x:g}, y {y:g}, z {z:g})"


@dataclass(frozen=True)
class Box:
    """An upright box; `size` holds its full side lengths."""

    centre: Vector
    size: Vector
    yaw: float = 0.0

    def __post_init__(self) -> None:
        if min(self.size) <= 0:
            raise InputError(f"size must be positive, not {list(self.size)}")

    @classmethod
    def standing(cls, underside: Pose, width: float, height: float) -> "Box":
        return cls(underside.raised(height / 2).position, (width, width, height), underside.yaw)


def yaw_quaternion(yaw: float) -> tuple[float, float, float, float]:
    """(w, x, y, z) of a turn by `yaw` degrees about the vertical."""
    half = math.radians(yaw) / 2
    return (math.cos(half), 0.0, 0.0, math.sin(half))


def tool_quaternion(yaw: float) -> tuple[float, float, float, float]:
    """(w, x, y, z) of a tool whose z axis points down and whose x axis heads `yaw` degrees from the
    base's.
    """
    half = math.radians(yaw) / 2
    return (0.0, math.cos(half), math.sin(half), 0.0)
