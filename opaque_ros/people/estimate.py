"""A point estimate with its bootstrap interval."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from opaque_ros.solver.verdicts import round_reward

_PERCENTILES = (2.5, 97.5)


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% percentile interval over resamples of the participants, if any.

    It formats like a number: `f"{estimate:.2f}"` gives `0.62 [0.44, 0.80]`.
    """

    value: float
    interval: tuple[float, float] | None = None

    @classmethod
    def of(cls, value: float, resampled: ArrayLike) -> "Estimate":
        """Return an estimate whose interval is the middle 95% of `resampled`, unless empty."""
        point = round_reward(float(value))
        if not np.size(resampled):
            return cls(point)
        low, high = np.percentile(np.asarray(resampled, np.float64), _PERCENTILES).tolist()
        return cls(point, (round_reward(low), round_reward(high)))

    @property
    def has_uncertain_sign(self) -> bool:
        """Whether the interval includes 0. A value that is 0 in every resample is certain."""
        if self.interval is None or self.interval == (0, 0):
            return False
        low, high = self.interval
        return low <= 0 <= high

    def __neg__(self) -> "Estimate":
        if self.interval is None:
            return Estimate(-self.value)
        low, high = self.interval
        return Estimate(-self.value, (-high, -low))

    def __format__(self, spec: str) -> str:
        if self.interval is None:
            return f"{self.value:{spec}}"
        low, high = self.interval
        return f"{self.value:{spec}} [{low:{spec}}, {high:{spec}}]"
