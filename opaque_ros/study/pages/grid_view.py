"""A grid game of one or two axes, as cells to draw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from opaque_ros.games import Game, GridGame, State
from opaque_ros.games.builtin.grid import _paid

_MAX_TICKS = 25
"""Along one axis. More would not be legible on a phone, and the game is then put in words."""
_SIDEWAYS = {"right": 1, "east": 1, "left": -1, "west": -1}
_UPWARD = {"up": 1, "north": 1, "forward": 1, "down": -1, "south": -1, "back": -1}


@dataclass(frozen=True)
class _Cell:
    """`gain` is for arriving here, and `final` for ending here."""

    place: int
    gain: float
    final: float


@dataclass(frozen=True)
class GridView:
    """`ticks` has each axis's values.

    A place counts through the cells with the last axis running fastest.

    `paying` has the cells that earn anything, and `trail` the place at the start and after each
    move. `across` and `up` name the axes as they are drawn, and those in `reversed` rise to the
    left or downward.
    """

    ticks: dict[str, tuple[float, ...]]
    paying: tuple[_Cell, ...]
    trail: tuple[int, ...]
    across: str = ""
    up: str = ""
    reversed: tuple[str, ...] = ()


def grid_view(game: Game, states: Sequence[State]) -> GridView | None:
    """The grid, having passed through `states`. None for a game that cannot be drawn as one."""
    if (
        type(game) is not GridGame
        or len(game.axes) > 2
        or len(game.starts) > _MAX_TICKS ** len(game.axes)
    ):
        return None
    rules = game.rules
    points = dict(zip(game.axes, np.array(rules.states).T, strict=True))
    ticks = {axis: tuple(np.unique(along).tolist()) for axis, along in points.items()}
    if max(map(len, ticks.values())) > _MAX_TICKS:
        return None
    earned = enumerate(
        zip(_paid(game.rewards, points).tolist(), rules.final_reward.tolist(), strict=True)
    )
    paying = tuple(_Cell(place, gain, final) for place, (gain, final) in earned if gain or final)
    return GridView(
        ticks, paying, tuple(rules.index[state] for state in states), *_orientation(game)
    )


def _orientation(game: GridGame) -> tuple[str, str, tuple[str, ...]]:
    """`Grid.across`, `up` and `reversed`, such that a move named after a direction goes that way on
    the screen.
    """
    sideways, upward = _directions(game, _SIDEWAYS), _directions(game, _UPWARD)
    # The first axis runs across, as on a chart, unless the moves say otherwise.
    axes = sorted(game.axes, key=lambda axis: (axis in upward) - (axis in sideways))
    if len(axes) == 1:
        axes = ["", *axes] if upward and not sideways else [*axes, ""]
    across, up = axes
    return (
        across,
        up,
        tuple(axis for axis, signs in ((across, sideways), (up, upward)) if signs.get(axis, 1) < 0),
    )


def _directions(game: GridGame, signs: dict[str, int]) -> dict[str, float]:
    """The axes along which the moves named in `signs` go, each with whether it rises (+) or falls
    (-) that way.
    """
    directions = {}
    for name, vector in game.human_moves.items():
        changed = [(axis, change) for axis, change in zip(game.axes, vector, strict=True) if change]
        if name.lower() in signs and changed:
            # A car that goes left also goes on, so the last axis that changes is the one meant.
            axis, change = changed[-1]
            directions[axis] = change * signs[name.lower()]
    return directions
