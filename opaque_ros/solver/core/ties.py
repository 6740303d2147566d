"""When two values are equal, so that floating-point rounding never decides a tie."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from opaque_ros.solver.core.arrays import Floats

RELATIVE_TOLERANCE = 1e-12
_CANCELLATION_ERROR = 1e-14


@dataclass(frozen=True)
class Tolerance:
    """Values tie within `RELATIVE_TOLERANCE`, plus the `noise` left where gains and losses cancel.

    If all rewards have one sign there is no noise, so even a tiny probability of a reward counts.
    """

    noise: float | Floats
    has_losses: bool

    @classmethod
    def of_one_step(cls, rewards: Sequence[float]) -> "Tolerance":
        """For a game in which a step's rewards and bonuses lie within the range of `rewards`."""
        gain, loss = max(rewards), -min(rewards)
        cancelled = max(min(gain, loss), 0)
        return cls(float(_CANCELLATION_ERROR * cancelled), bool(loss > 0))

    def times(self, factor: float | Floats) -> "Tolerance":
        """The tolerance for values that are `factor` times as large."""
        return Tolerance(self.noise * factor, True) if self.has_losses else self

    def below(self, best: Floats) -> Floats:
        """The least value that ties with `best`."""
        if self.has_losses:
            return best - (RELATIVE_TOLERANCE * np.abs(best) + self.noise)
        return best * (1 - RELATIVE_TOLERANCE)


def reward_difference(reward: float, other: float, noise: float) -> float:
    """`reward - other`, without the digits that are only rounding. It is 0 if the two tie."""
    rounding = RELATIVE_TOLERANCE * max(abs(reward), abs(other)) + noise
    if abs(reward - other) <= rounding:
        return 0.0
    decimals = -math.floor(math.log10(rounding or sys.float_info.min))
    return round(reward - other, decimals)
