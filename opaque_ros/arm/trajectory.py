"""A timed joint path."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from opaque_ros.errors import InputError

Floats = NDArray[np.float64]

_BRAKING_TIME = 0.1


@dataclass(frozen=True, eq=False)
class Trajectory:
    """`times` are seconds from the start; `positions` and `velocities` have a row a time and a column a joint."""

    joints: tuple[str, ...]
    times: Floats
    positions: Floats
    velocities: Floats

    def __post_init__(self) -> None:
        shape = (len(self.times), len(self.joints))
        if 0 in shape or self.positions.shape != shape or self.velocities.shape != shape:
            raise InputError("a trajectory needs at least one point, with a position for every joint")
        if (np.diff(self.times) <= 0).any() or not np.isfinite([self.positions, self.velocities]).all():
            raise InputError("a trajectory's times must rise, and its values must be finite")

    @classmethod
    def to_rest(cls, joints: tuple[str, ...], positions: Floats, seconds: float) -> "Trajectory":
        """Go from wherever the joints are to rest at `positions`."""
        return cls(joints, np.array([seconds]), positions[None], np.zeros((1, len(joints))))

    @classmethod
    def braking(cls, joints: tuple[str, ...], positions: Floats, velocities: Floats) -> "Trajectory":
        """Slow evenly to rest. Jazzy's joint_trajectory_controller rejects an empty trajectory, so this is the stop."""
        return cls.to_rest(joints, positions + velocities * _BRAKING_TIME / 2, _BRAKING_TIME)
