"""A grid game of one or two axes, as cells to draw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from opaque_ros.games import Game, GridGame, State
from opaque_ros.games._grid import _paid

_MAX_TICKS = 25
"""Along one axis. More would not be legible on a phone, and the game is then put in words."""


@dataclass(frozen=True)
class _Cell:
    """`gain` is for arriving here, and `final` for ending here."""

    place: int
    gain: float
    final: float


@dataclass(frozen=True)
class Grid:
    """`ticks` has each axis's values. A place counts through the cells with the last axis running fastest.

    `paying` has the cells that earn anything, and `trail` the place at the start and after each move.
    """

    ticks: dict[str, tuple[float, ...]]
    paying: tuple[_Cell, ...]
    trail: tuple[int, ...]


def grid_of(game: Game, states: Sequence[State]) -> Grid | None:
    """The grid, having passed through `states`. None for a game that cannot be drawn as one."""
    if type(game) is not GridGame or len(game.axes) > 2 or len(game.starts) > _MAX_TICKS ** len(game.axes):
        return None
    rules = game.rules
    points = dict(zip(game.axes, np.array(rules.states).T, strict=True))
    ticks = {axis: tuple(np.unique(along).tolist()) for axis, along in points.items()}
    if max(map(len, ticks.values())) > _MAX_TICKS:
        return None
    earned = enumerate(zip(_paid(game.rewards, points).tolist(), rules.final_reward.tolist(), strict=True))
    paying = tuple(_Cell(place, gain, final) for place, (gain, final) in earned if gain or final)
    return Grid(ticks, paying, tuple(rules.index[state] for state in states))
