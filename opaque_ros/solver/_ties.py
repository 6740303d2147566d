"""Deciding which moves are equally good, so that rounding never does."""

import functools
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from opaque_ros.games import Game
from opaque_ros.games._listed import list_distances
from opaque_ros.solver._graph import Floats, Mask

Choices: TypeAlias = NDArray[np.int8]

RELATIVE = 1e-12
_CANCELLING = 1e-14


def noise_per_step(game: Game, transparent: bool) -> float:
    """How far from 0 rounding can leave a value in which gains and losses cancel.

    It is 0 where all rewards have one sign, so there even the slimmest chance of a reward counts.
    """
    rules = game.rules
    bonus = game.transparency.weight * max(1.0, *map(max, list_distances(game))) if transparent else 0.0
    gain = max(rules.reward.max(), rules.final_reward.max(), bonus)
    loss = max(-rules.reward.min(), -rules.final_reward.min(), 0.0)
    return float(_CANCELLING * min(gain, loss))


def threshold(best: Floats, noise: float | Floats) -> Floats:
    """The least value that ties with `best`."""
    least: Floats = best - (RELATIVE * np.abs(best) + noise)
    return least


def first(mask: Mask) -> Choices:
    """The first true row of each column; `argmax` along this axis takes several times longer."""
    place: Choices = np.int8(len(mask)) - (mask.view(np.int8) * _countdown(len(mask))).max(axis=0)
    return place


@functools.cache
def _countdown(length: int) -> Choices:
    return np.arange(length, 0, -1, dtype=np.int8)[:, None]
