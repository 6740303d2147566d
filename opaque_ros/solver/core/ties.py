"""Deciding which moves are equally good, so that rounding never does."""

import functools
import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opaque_ros.solver.core.arrays import Actions, Floats, Mask

RELATIVE = 1e-12
_CANCELLING = 1e-14
FEW_ROWS = 5


@dataclass(frozen=True)
class Tolerance:
    """Values tie within a relative 1e-12, plus the `noise` that is left where gains and losses
    cancel.

    There is no noise if all rewards have one sign, so there even the slimmest chance of a reward
    counts.
    """

    noise: float | Floats
    has_losses: bool

    @classmethod
    def of_one_step(cls, rewards: Sequence[float]) -> "Tolerance":
        """For a game in which a step's rewards and bonuses lie within the range of these."""
        gain, loss = max(rewards), -min(rewards)
        return cls(float(_CANCELLING * max(min(gain, loss), 0)), bool(loss > 0))

    def times(self, factor: float | NDArray[Any]) -> "Tolerance":
        """For values that are `factor` times as large."""
        return Tolerance(self.noise * factor, True) if self.has_losses else self

    def below(self, best: Floats) -> Floats:
        """The least value that ties with `best`."""
        return (
            best - (RELATIVE * np.abs(best) + self.noise)
            if self.has_losses
            else best * (1 - RELATIVE)
        )


def lead(reward: float, other: float, noise: float) -> float:
    """How far one reward is above another: 0 if they tie, and otherwise without the digits that are
    only rounding.
    """
    rounding = RELATIVE * max(abs(reward), abs(other)) + noise
    if abs(reward - other) <= rounding:
        return 0.0
    return round(reward - other, -math.floor(math.log10(rounding or sys.float_info.min)))


def first(mask: Mask) -> Actions:
    """The first true row of each column; `argmax` along this axis takes several times longer."""
    countdown = _countdown(len(mask), mask.ndim)
    place: Actions = len(mask) - np.maximum.reduce(mask.view(np.int8) * countdown)
    return place


def first_to_reach(rows: Floats, enough: Floats) -> Actions:
    """The first row that is `enough`, in each column, where one always is.

    Few rows are quicker to count off.
    """
    if not 1 < len(rows) <= FEW_ROWS:
        return first(rows >= enough)
    all_short = rows[0] < enough
    place: Actions = all_short.astype(np.int8)
    for row in rows[1:-1]:
        all_short &= row < enough
        place += all_short.view(np.int8)
    return place


@functools.cache
def _countdown(length: int, dimensions: int) -> Actions:
    return np.arange(length, 0, -1, dtype=np.int8).reshape(-1, *[1] * (dimensions - 1))
