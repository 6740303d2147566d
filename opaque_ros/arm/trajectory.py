"""A timed joint path."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from opaque_ros.errors import InputError

Floats = NDArray[np.float64]

_SEARCH = np.linspace(-1, 1, 41)


@dataclass(frozen=True, eq=False)
class Trajectory:
    """`times` are seconds from the start; `positions` and `velocities` have a row a time and a
    column a joint.

    With a `stamp` it starts at that time on the controller's clock, and otherwise on receipt. A
    `linear` one is sent without its velocities, so that the controller joins its points by straight
    lines.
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
        if (np.diff(self.times) <= 0).any() or not np.isfinite(
            [self.positions, self.velocities]
        ).all():
            raise InputError("a trajectory's times must rise, and its values must be finite")

    @classmethod
    def to_rest(cls, joints: tuple[str, ...], positions: Floats, seconds: float) -> "Trajectory":
        """Go from wherever the joints are to rest at `positions`."""
        return cls(joints, np.array([seconds]), positions[None], np.zeros((1, len(joints))))

    @property
    def duration(self) -> float:
        return float(self.times[-1])

    def at(self, times: Floats) -> tuple[Floats, Floats]:
        """The positions and velocities at `times`, as a controller interpolates them.

        Beyond either end it rests.
        """
        if len(self.times) == 1:
            return self.positions.repeat(len(times), axis=0), np.zeros(
                (len(times), len(self.joints))
            )
        inside = np.clip(times, self.times[0], self.times[-1])
        first = np.clip(np.searchsorted(self.times, inside) - 1, 0, len(self.times) - 2)
        span = (self.times[first + 1] - self.times[first])[:, None]
        share = (inside - self.times[first])[:, None] / span
        mean = (self.positions[first + 1] - self.positions[first]) / span
        leaving, arriving = (
            (mean, mean) if self.linear else (self.velocities[first], self.velocities[first + 1])
        )
        square, cube = 3 * mean - 2 * leaving - arriving, leaving + arriving - 2 * mean
        positions = self.positions[first] + span * share * (
            leaving + share * (square + share * cube)
        )
        velocities = leaving + share * (2 * square + 3 * share * cube)
        return positions, velocities * (inside == times)[:, None]

    def locate(self, positions: Floats) -> tuple[float, float]:
        """The time at which it passes nearest to `positions`, and the radians by which a joint then
        misses.
        """
        time = self.times[np.linalg.norm(self.positions - positions, axis=1).argmin()]
        reach = np.diff(self.times).max(initial=0.0)
        for _ in range(2):
            near = np.clip(time + reach * _SEARCH, self.times[0], self.times[-1])
            misses = self.at(near)[0] - positions
            nearest = np.linalg.norm(misses, axis=1).argmin()
            time, reach = near[nearest], reach * (_SEARCH[1] - _SEARCH[0])
        return float(time), float(np.abs(misses[nearest]).max())


Floats = NDArray[np.float64]
