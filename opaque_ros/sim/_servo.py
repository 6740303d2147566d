"""What lies between a controller's set-point and the joints of a real arm."""

import numpy as np

from opaque_ros.sim.world import Floats

_LAG = 0.015
"""Seconds by which the joints trail their set-point."""
_SHORTFALL = 3e-4
"""Radians of error that friction leaves."""


class Servo:
    """Joints that lag, and stop a little short. The worlds' own servos follow this one exactly."""

    def __init__(self, positions: Floats, now: float) -> None:
        self._positions, self._time = positions, now

    def track(self, set_point: Floats, now: float) -> tuple[Floats, Floats]:
        """The positions and velocities that the joints have reached at `now`."""
        error = set_point - self._positions
        elapsed, self._time = now - self._time, now
        velocities = np.sign(error) * np.maximum(np.abs(error) - _SHORTFALL, 0) / (_LAG + elapsed)
        self._positions = self._positions + velocities * elapsed
        return self._positions, velocities
