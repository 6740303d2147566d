"""The sections of an arm file that describe its gripper, and how that holds a block."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from opaque_ros.errors import InputError
from opaque_ros.rig.geometry import Pose, Vector, require_positive

MAX_TILT = 80.0
"""Degrees."""


@dataclass(frozen=True)
class Gripper:
    """A gripper with one drive: sliding fingers, a linkage, or a hinged jaw.

    A width is the gap between the fingertips in metres, and a position is that of the first joint.

    Attributes:
        joints: those that a driver commands or reports. The URDF's mimic joints need not be listed.
        gaps: measured (position, width) pairs between closed and open, in that order. Straight
            lines join them.
        followers: (multiplier, offset) of each further joint that does not simply equal the first.
        fixed_jaw: -1 or 1 for a jaw that does not move, on that side of the grasp frame's y axis.
    """

    joints: tuple[str, ...]
    open_width: float
    open_position: float
    closed_position: float
    effort: float
    squeeze: float
    tolerance: float
    force_controlled: bool = False
    gaps: tuple[tuple[float, float], ...] = ()
    followers: dict[str, tuple[float, float]] = field(default_factory=dict)
    fixed_jaw: int = 0

    def __post_init__(self) -> None:
        require_positive(self, "open_width", "effort", "squeeze", "tolerance")
        if not self.joints:
            raise InputError("joints must name at least one finger joint")
        if self.open_position == self.closed_position:
            raise InputError(f"open_position and closed_position are both {self.open_position:g}")
        if self.squeeze <= self.tolerance:
            raise InputError(
                "squeeze must be above tolerance, or closing on nothing would count as a grasp"
            )
        if not all((np.diff(column) > 0).all() for column in self._curve):
            raise InputError(
                "gaps must lie between closed_position and open_position, with widths that rise "
                "from above 0 to below open_width"
            )
        for name in self.followers:
            if name not in self.joints[1:]:
                raise InputError(f"followers: {name!r} is not one of joints, after the first")
        if self.fixed_jaw not in (-1, 0, 1):
            raise InputError(f"fixed_jaw must be -1, 0 or 1, not {self.fixed_jaw}")

    def position(self, width: float) -> float:
        """The joint position that gives this width."""
        fractions, widths = self._curve
        return self.closed_position + self._stroke * _on_polyline(width, widths, fractions)

    def width(self, position: float) -> float:
        """The width at this joint position."""
        fractions, widths = self._curve
        return _on_polyline((position - self.closed_position) / self._stroke, fractions, widths)

    def positions(self, position: float) -> list[float]:
        """Where each of `joints` is, when the first is at `position`."""
        rules = (self.followers.get(name, (1.0, 0.0)) for name in self.joints)
        return [multiplier * position + offset for multiplier, offset in rules]

    def width_speed(self, position: float, velocity: float) -> float:
        """How fast the width changes at this joint velocity, in m/s and without a sign."""
        if math.isnan(position):  # The gripper has not reported yet.
            position = self.open_position
        step = self._stroke / 100
        return abs(velocity * (self.width(position + step) - self.width(position)) / step)

    def is_open(self, width: float) -> bool:
        return width >= self.open_width - self.tolerance

    def middle(self, width: float) -> float:
        """How far along the grasp frame's y axis the middle of a gap of this width lies."""
        return -self.fixed_jaw * width / 2

    def around(self, middle: Pose, width: float) -> Pose:
        """The tool's pose at which a gap of this width has its middle at `middle`."""
        return middle.shifted(0, left=self.middle(width))

    def held_at(self, tool: Pose, width: float) -> Pose:
        """The inverse of `around`."""
        return tool.shifted(0, left=-self.middle(width))

    @property
    def _stroke(self) -> float:
        return self.open_position - self.closed_position

    @cached_property
    def _curve(self) -> tuple[list[float], list[float]]:
        """Fractions of the stroke from closed to open, and the width at each."""
        fractions = [(position - self.closed_position) / self._stroke for position, _ in self.gaps]
        return [0.0, *fractions, 1.0], [0.0, *(width for _, width in self.gaps), self.open_width]


@dataclass(frozen=True)
class Grasp:
    """Where a block is held.

    `xyz` and `rpy` lead from the tool frame to a frame between the fingertips, or on the face of a
    fixed jaw. Its z axis points out of the hand, and the fingers close along its y axis. Turned by
    `tilt`, that is the *grasp frame*, whose z axis the arm keeps pointing straight down.

    Attributes:
        tilt: degrees by which the hand leans back about the closing axis. The block stays level.
        depth: metres from a held block's top down to the grasp frame.
    """

    xyz: Vector = (0.0, 0.0, 0.0)
    rpy: Vector = (0.0, 0.0, 0.0)
    tilt: float = 0.0
    depth: float = 0.015

    def __post_init__(self) -> None:
        require_positive(self, "depth")
        if abs(self.tilt) > MAX_TILT:
            raise InputError(f"tilt must be within {MAX_TILT:g} degrees, not {self.tilt:g}")


def _on_polyline(x: float, xs: list[float], ys: list[float]) -> float:
    """Interpolate, and continue the first and the last line beyond the ends."""
    right = min(max(int(np.searchsorted(xs, x)), 1), len(xs) - 1)
    slope = (ys[right] - ys[right - 1]) / (xs[right] - xs[right - 1])
    return ys[right - 1] + slope * (x - xs[right - 1])
