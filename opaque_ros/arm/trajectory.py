"""A joint trajectory, interpolated as ros2_control's joint_trajectory_controller does it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicHermiteSpline, PPoly

from opaque_ros.errors import InputError

Floats = NDArray[np.float64]

_SEARCH_GRID = np.linspace(-1, 1, 41)
_SEARCH_PASSES = 2
"""Each pass of `locate` refines the time twentyfold."""


@dataclass(frozen=True, eq=False)
class Trajectory:
    """Joint positions and velocities at increasing times.

    Attributes:
        joints: the joints' names.
        times: seconds from the start.
        positions: a row for each time, and a column for each joint.
        velocities: in the same layout.
        stamp: when it starts, on the controller's clock. With 0 it starts on receipt.
        linear: send it without its velocities. The controller then joins its points by straight
            lines in place of cubics.
    """

    joints: tuple[str, ...]
    times: Floats
    positions: Floats
    velocities: Floats
    stamp: float = 0.0
    linear: bool = False

    def __post_init__(self) -> None:
        shape = (len(self.times), len(self.joints))
        if 0 in shape or self.positions.shape != shape or self.velocities.shape != shape:
            raise InputError(
                "a trajectory needs at least one point, with a position for every joint"
            )
        finite = (
            np.isfinite(self.times).all() & np.isfinite([self.positions, self.velocities]).all()
        )
        if not finite or (np.diff(self.times) <= 0).any():
            raise InputError("a trajectory's times must rise, and its values must be finite")

    @classmethod
    def to_rest(cls, joints: tuple[str, ...], positions: Floats, seconds: float) -> "Trajectory":
        """A single point: go from wherever the joints are to rest at `positions`."""
        return cls(joints, np.array([seconds]), positions[None], np.zeros((1, len(joints))))

    @property
    def duration(self) -> float:
        return float(self.times[-1])

    def at(self, times: Floats) -> tuple[Floats, Floats]:
        """The positions and velocities at `times`. Before its start and after its end it rests."""
        clipped = np.clip(times, self.times[0], self.times[-1])
        running = clipped == times
        return self._spline(clipped), self._spline(clipped, 1) * running[:, None]

    def locate(self, positions: Floats) -> tuple[float, float]:
        """When it passes nearest to `positions`, and the largest joint error then, in radians."""
        nearest_point = np.linalg.norm(self.positions - positions, axis=1).argmin()
        time = self.times[nearest_point]
        radius = np.diff(self.times).max(initial=0.0)
        for _ in range(_SEARCH_PASSES):
            candidates = np.clip(time + radius * _SEARCH_GRID, self.times[0], self.times[-1])
            errors = self._spline(candidates) - positions
            nearest = np.linalg.norm(errors, axis=1).argmin()
            time = candidates[nearest]
            radius *= _SEARCH_GRID[1] - _SEARCH_GRID[0]
        return float(time), float(np.abs(errors[nearest]).max())

    def peak_accelerations(self) -> Floats:
        """Each joint's highest mean acceleration between two points, in rad/s²."""
        accelerations = np.diff(self.velocities, axis=0) / np.diff(self.times)[:, None]
        return np.asarray(np.abs(accelerations).max(axis=0))

    @cached_property
    def _spline(self) -> PPoly:
        if len(self.times) == 1:
            return PPoly(self.positions[None], [self.duration, self.duration + 1])
        if self.linear:
            slopes = np.diff(self.positions, axis=0) / np.diff(self.times)[:, None]
            return PPoly(np.array([slopes, self.positions[:-1]]), self.times)
        return CubicHermiteSpline(self.times, self.positions, self.velocities)


def joint_distance(one: Floats, other: Floats) -> float:
    """The largest difference of any joint between two configurations, in radians."""
    return float(np.abs(one - other).max())


def whole_turns(angles: Floats) -> Floats:
    """The multiple of 2π that is nearest to each angle."""
    return np.asarray(math.tau * np.round(angles / math.tau))


def unwrapped(angles: Floats, near: Floats) -> Floats:
    """The same `angles`, each moved by whole turns to within π of `near`.

    Some drivers wrap a continuous joint to ±π, so that its reading jumps by 2π while it stands.
    """
    return angles + whole_turns(near - angles)
