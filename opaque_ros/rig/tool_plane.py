"""The square above the table in which the tool moves during a game in a plane."""

import math
from dataclasses import dataclass, replace

from opaque_ros.errors import InputError
from opaque_ros.games import Goal, Plane, State
from opaque_ros.rig.geometry import Pose, rounded

Point = tuple[float, float]
"""A place in the square, from -0.5 to 0.5: to the person's right, and away from them."""

CORNERS: tuple[Point, ...] = ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5))
MAX_GOAL_MARKS = 12

_MIN_SIZE, _MAX_SIZE = 0.02, 1.0  # m
_DEFAULT_SIZE = 0.45
"""As a fraction of the tower's distance from the arm's base."""


@dataclass(frozen=True)
class ToolPlane:
    """A rig file's `plane`.

    Attributes:
        centre: its `yaw` is the direction in which the person sits, with 0 along +x.
        size: the length of a side, in metres.
    """

    centre: Pose
    size: float

    def __post_init__(self) -> None:
        if not _MIN_SIZE <= self.size <= _MAX_SIZE:
            raise InputError(f"size must be from {_MIN_SIZE} to {_MAX_SIZE} m, not {self.size:g}")

    def __str__(self) -> str:
        return f"the square of {self.size:.3g} m around {self.centre}"

    @classmethod
    def behind(cls, tower: Pose, toward_person: float, height: float) -> "ToolPlane":
        """The square that runs from the tower away from the person, `height` above the table.

        So the tool comes no nearer to the person than for a tower.
        """
        distance = math.hypot(tower.x, tower.y)
        size = min(max(_DEFAULT_SIZE * distance, _MIN_SIZE), _MAX_SIZE)
        return cls(replace(tower, yaw=toward_person).shifted(-size / 2).raised(height), size)

    def shrunk(self, factor: float) -> "ToolPlane":
        """A smaller square, whose edge toward the person stays where it is."""
        x, y, z = self.pose_at((0.0, (factor - 1) / 2)).position
        centre = Pose(rounded(x), rounded(y), rounded(z), rounded(self.centre.yaw, 1))
        return ToolPlane(centre, rounded(factor * self.size, 3))

    @property
    def mark_width(self) -> float:
        """The side of the square that marks a goal on the table, in metres."""
        return self.size / 10

    def pose_of(self, plane: Plane, state: State) -> Pose:
        """Where a game's state or goal lies, in the arm's base frame."""
        return self.pose_at(point_of(plane, state))

    def pose_at(self, point: Point) -> Pose:
        """The point in the arm's base frame, with the plane's own yaw."""
        right, away = (self.size * share for share in point)
        return self.centre.shifted(ahead=-away, left=right)  # The person faces the other way.


def point_of(plane: Plane, state: State) -> Point:
    """Where a game's state lies in the square.

    The game's box is centred, and its longer side fills the square. Both axes have one scale, so
    that a heading on the screen is the same on the table.
    """
    (left, right), (bottom, top) = plane.x, plane.y
    side = max(right - left, top - bottom) or 1.0
    return (state[0] - (left + right) / 2) / side, (state[1] - (bottom + top) / 2) / side


def marked_goals(plane: Plane) -> tuple[Goal, ...]:
    """The goals that are marked on the table: the most valuable, if there are too many."""
    return tuple(sorted(plane.goals, key=lambda goal: -(goal.value or 0.0))[:MAX_GOAL_MARKS])
