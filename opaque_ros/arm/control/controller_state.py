"""The trajectory controller's reports, and what the recent ones show about the arm's motion."""

from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from opaque_ros.arm.control.hardware import AT_REST, FLICKER
from opaque_ros.arm.trajectory import Floats, joint_distance, unwrapped

SPEED_BASELINE = 0.015
"""The least seconds between two reports from which a speed is estimated."""
_STATIONARY = 1e-7
"""Radians by which a stationary set-point may differ between reports."""
_HELD_BACK_DURATION = 0.15
"""Seconds for which a joint must get no nearer to its set-point, to count as held back."""
_HISTORY_LENGTH = 200


@dataclass(frozen=True, eq=False)
class ControllerReport:
    """One message on the controller's `controller_state` topic, in the arm file's joint order.

    Attributes:
        stamp: seconds on the controller's clock.
        reference: the set-point, in radians.
        measured: the joints' positions, as the controller has them.
        velocities: the joints' velocities, as the controller has them, or 0 where it has none.
        output: the positions that it sends to the hardware.
        made: when the report was made, on this process's monotonic clock.
    """

    stamp: float
    reference: Floats
    measured: Floats
    velocities: Floats
    output: Floats
    made: float = 0.0


class ReportHistory:
    """The recent reports. With too few of them to tell, every question is answered with False.

    Args:
        encoder_step: radians by which the reading of a joint at rest may flicker.
    """

    def __init__(self, encoder_step: float = 0.0) -> None:
        self._rest_baseline = max(SPEED_BASELINE, FLICKER * encoder_step / AT_REST)
        self._recent: deque[ControllerReport] = deque(maxlen=_HISTORY_LENGTH)

    def add(self, report: ControllerReport) -> None:
        """Keep the history in order of time, even if the controller's clock jumps back.

        A driver may wrap a joint's measurement to ±π, so that is put in its set-point's turn.
        """
        report = replace(report, measured=unwrapped(report.measured, near=report.reference))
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

    def set_point_stationary(self) -> bool:
        pair = self.pair()
        if pair is None:
            return False
        earlier, latest = pair
        return joint_distance(latest.reference, earlier.reference) < _STATIONARY

    def at_rest(self) -> bool:
        """Whether both the set-point and the joints are stationary."""
        pair = self.pair(self._rest_baseline)
        if pair is None:
            return False
        earlier, latest = pair
        speed = joint_distance(latest.measured, earlier.measured) / (latest.stamp - earlier.stamp)
        return bool(speed < AT_REST) and self.set_point_stationary()

    def held_back(self, gap: float) -> bool:
        """Whether a joint is at least `gap` radians from its set-point, and is getting no nearer.

        A measurement that merely lags is behind its set-point too, but it moves toward it.
        """
        pair = self.pair(_HELD_BACK_DURATION)
        if pair is None or self._measurement_is_stale():
            return False
        earlier, latest = pair
        errors = latest.reference - latest.measured
        worst = np.abs(errors).argmax()
        approach = np.sign(errors[worst]) * (latest.measured[worst] - earlier.measured[worst])
        return bool(abs(errors[worst]) >= gap and approach < AT_REST * _HELD_BACK_DURATION)

    def _measurement_is_stale(self) -> bool:
        """Joints that report a speed, but exactly the same positions, are not being measured."""
        previous, latest = self._recent[-2], self._recent[-1]
        unchanged = np.array_equal(previous.measured, latest.measured)
        return unchanged and bool(np.abs(latest.velocities).max() > AT_REST)
