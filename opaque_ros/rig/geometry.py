"""Upright poses and boxes in the arm's base frame. Lengths are metres, and yaw is in degrees."""

import math
from dataclasses import dataclass, replace

from opaque_ros.errors import InputError

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]
"""In the order (w, x, y, z)."""


@dataclass(frozen=True)
class Pose:
    """A position and a rotation about the vertical. A tool at this pose points straight down."""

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

    def shifted(self, ahead: float, left: float = 0.0) -> "Pose":
        """Moved along its own heading, and across it. A tool's y axis points to the right."""
        cos, sin = cos_sin(self.yaw)
        x, y = self.x + cos * ahead - sin * left, self.y + sin * ahead + cos * left
        return replace(self, x=x, y=y)

    def leftward(self, point: Vector) -> float:
        """How far to the left of its heading `point` lies."""
        cos, sin = cos_sin(self.yaw)
        return cos * (point[1] - self.y) - sin * (point[0] - self.x)

    def horizontal_distance(self, other: "Pose") -> float:
        return math.dist((self.x, self.y), (other.x, other.y))

    def yaw_to(self, other: "Pose") -> float:
        """The shortest rotation from this yaw to the other's, from -180 to 180 degrees."""
        return math.remainder(other.yaw - self.yaw, 360)

    def __str__(self) -> str:
        x, y, z = (rounded(value) for value in self.position)
        return f"(x {x:g}, y {y:g}, z {z:g})"


@dataclass(frozen=True)
class Box:
    """An upright box. `size` holds its full side lengths."""

    centre: Vector
    size: Vector
    yaw: float = 0.0

    def __post_init__(self) -> None:
        if min(self.size) <= 0:
            raise InputError(f"size must be positive, not {list(self.size)}")

    @classmethod
    def standing(cls, underside: Pose, width: float, height: float) -> "Box":
        """A box with a square base, whose centre is at `underside`."""
        return cls(underside.raised(height / 2).position, (width, width, height), underside.yaw)

    @property
    def top(self) -> float:
        return self.centre[2] + self.size[2] / 2

    def covers(self, pose: Pose) -> bool:
        """Whether `pose` lies within the box as seen from above."""
        cos, sin = cos_sin(self.yaw)
        x, y = pose.x - self.centre[0], pose.y - self.centre[1]
        along, across = cos * x + sin * y, cos * y - sin * x
        return abs(along) <= self.size[0] / 2 and abs(across) <= self.size[1] / 2

    def bearing_from(self, pose: Pose) -> float:
        """Degrees from +x of the shortest way from `pose` into the box, as seen from above."""
        cos, sin = cos_sin(self.yaw)
        x, y = self.centre[0] - pose.x, self.centre[1] - pose.y
        along, across = (
            math.copysign(max(abs(offset) - side / 2, 0.0), offset)
            for offset, side in zip((cos * x + sin * y, cos * y - sin * x), self.size, strict=False)
        )
        return math.remainder(self.yaw + math.degrees(math.atan2(across, along)), 360)


def require_positive(record: object, *fields: str) -> None:
    """Raise `InputError` unless each of these fields of `record` is above 0."""
    for name in fields:
        value = getattr(record, name)
        if value <= 0:
            raise InputError(f"{name} must be above 0, not {value:g}")


def cos_sin(degrees: float) -> tuple[float, float]:
    angle = math.radians(degrees)
    return math.cos(angle), math.sin(angle)


def rounded(value: float, decimals: int = 4) -> float:
    """Round, by default to a tenth of a millimetre, and never to -0.0."""
    return round(value, decimals) + 0.0


def yaw_quaternion(yaw: float) -> Quaternion:
    """A rotation by `yaw` degrees about the vertical."""
    cos, sin = cos_sin(yaw / 2)
    return (cos, 0.0, 0.0, sin)


def tool_quaternion(yaw: float) -> Quaternion:
    """The orientation of a tool whose z axis points down and whose x axis has this yaw."""
    cos, sin = cos_sin(yaw / 2)
    return (0.0, cos, sin, 0.0)
