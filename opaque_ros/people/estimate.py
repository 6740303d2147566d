"""A number with its uncertainty."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from opaque_ros.solver.verdicts import round_reward

_PERCENTILES = (2.5, 97.5)


@dataclass(frozen=True)
class Estimate:
    """`interval` holds the middle 95% of the values under resamples of the participants, where
    there are any.
    """

    value: float
    interval: tuple[float, float] | None = None

    @classmethod
    def of(cls, value: float, resampled: ArrayLike) -> "Estimate":
        if not np.size(resampled):
            return cls(round_reward(float(value)))
        low, high = np.percentile(np.asarray(resampled, np.float64), _PERCENTILES).tolist()
        return cls(round_reward(float(value)), (round_reward(low), round_reward(high)))

    @property
    def has_open_sign(self) -> bool:
        """Whether the interval leaves it open if this is above or below 0.

        What is always 0 is settled.
        """
        if self.interval is None or self.interval == (0, 0):
            return False
        return self.interval[0] <= 0 <= self.interval[1]

    def __format__(self, style: str) -> str:
        span = (
            ""
            if self.interval is None
            else f" [{self.interval[0]:{style}}, {self.interval[1]:{style}}]"
        )
        return f"{self.value:{style}}{span}"
