"""What the arm's trajectory controller reports on every cycle, and what its recent reports show."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from opaque_ros.arm.control.hardware import AT_REST
from opaque_ros.arm.trajectory import Floats

SPEED_BASELINE = 0.015
"""Seconds between two reports from which a speed can be told."""
_STANDING = 1e-7
"""Radians by which a set-point that stands may differ between reports."""
_HELD_FOR = 0.15
"""Seconds for which a joint must gain nothing on its set-point, to count as held back."""
_KEPT = 200


@dataclass(frozen=True, eq=False)
class ControllerReport:
    """One cycle of the controller. The arrays are in the arm's joint order.

    Attributes:
        stamp: seconds on the controller's clock.
        reference: its set-point, in radians.
        measured: the joints' positions, as it has them.
        velocities: the joints' velocities, as it has them. They are 0 where it has none.
        output: the positions that it sends to the hardware.
        made: when it was made, on this process's steady clock.
    """

    stamp: float
    reference: Floats
    measured: Floats
    velocities: Floats
    output: Floats
    made: float = 0.0


class ReportHistory:
    """The recent reports. A question that needs more of them than have come is answered with no."""

    def __init__(self) -> None:
        self._recent: deque[ControllerReport] = deque(maxlen=_KEPT)

    def add(self, report: ControllerReport) -> None:
        while self._recent and self._recent[-1].stamp >= report.stamp:
            self._recent.pop()
        self._recent.append(report)

    @property
    def latest(self) -> ControllerReport | None:
        return self._recent[-1] if self._recent else None

    def pair(
        self, apart: float = SPEED_BASELINE
    ) -> tuple[ControllerReport, ControllerReport] | None:
        """A report from at least `apart` seconds before the latest, and the latest."""
        for earlier in reversed(self._recent):
            if earlier.stamp <= self._recent[-1].stamp - apart:
                return earlier, self._recent[-1]
        return None

    def standing(self) -> bool:
        """Whether the set-point stands."""
        if (pair := self.pair()) is None:
            return False
        earlier, latest = pair
        return bool(np.abs(latest.reference - earlier.reference).max() < _STANDING)

    def at_rest(self) -> bool:
        """Whether the set-point stands, and the joints with it."""
        if (pair := self.pair()) is None:
            return False
        earlier, latest = pair
        speed = np.abs(latest.measured - earlier.measured).max() / (latest.stamp - earlier.stamp)
        return bool(speed < AT_REST) and self.standing()

    def held_back(self, gap: float) -> bool:
        """Whether a joint is at least `gap` radians from its set-point, and is getting no nearer.

        A measurement that lags is behind its set-point too, but it is on its way there.
        """
        if (pair := self.pair(_HELD_FOR)) is None or self._measurement_is_stale():
            return False
        earlier, latest = pair
        errors = latest.reference - latest.measured
        joint = np.abs(errors).argmax()
        gained = np.sign(errors[joint]) * (latest.measured[joint] - earlier.measured[joint])
        return bool(abs(errors[joint]) >= gap and gained < AT_REST * _HELD_FOR)

    def _measurement_is_stale(self) -> bool:
        """Joints that have a speed, and yet keep their positions to the last digit, are not being
        measured.
        """
        previous, latest = self._recent[-2], self._recent[-1]
        return np.array_equal(previous.measured, latest.measured) and bool(
            np.abs(latest.velocities).max() > AT_REST
        )
