"""Describe a grid game of one or two axes as cells for a browser to draw."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from opaque_ros.games import Game, State
from opaque_ros.games.builtin.grid import GridGame
from opaque_ros.io.records import stored_as

_MAX_TICKS = 25
"""Along one axis. More would not be legible on a phone, so the game is then shown in words."""
_HORIZONTAL_MOVES = {"right": 1, "east": 1, "left": -1, "west": -1}
_VERTICAL_MOVES = {"up": 1, "north": 1, "forward": 1, "down": -1, "south": -1, "back": -1}


@dataclass(frozen=True)
class RewardCell:
    """A cell that earns `gain` for arriving in it, and `final` for ending in it."""

    index: int = field(metadata=stored_as("place"))
    gain: float
    final: float


@dataclass(frozen=True)
class GridView:
    """A grid, whose cells are indexed with the last axis running fastest.

    Attributes:
        ticks: The values along each axis.
        paying: The cells that earn anything.
        trail: The team's cell at the start and after each move.
        across: The name of the horizontal axis, if there is one. `up` names the vertical one.
        reversed: The axes whose values rise to the left or downward.
    """

    ticks: dict[str, tuple[float, ...]]
    paying: tuple[RewardCell, ...]
    trail: tuple[int, ...]
    across: str = ""
    up: str = ""
    reversed: tuple[str, ...] = ()


def grid_view(game: Game, states: Sequence[State]) -> GridView | None:
    """The grid with a trail through `states`, or None for a game that cannot be drawn as one."""
    if type(game) is not GridGame or len(game.axes) > 2:
        return None
    if len(game.starts) > _MAX_TICKS ** len(game.axes):
        return None
    tabulated = game.tabulated
    coordinates = dict(zip(game.axes, np.array(tabulated.states).T, strict=True))
    ticks = {axis: tuple(np.unique(values).tolist()) for axis, values in coordinates.items()}
    if max(map(len, ticks.values())) > _MAX_TICKS:
        return None
    gains, finals = game.arrival_rewards.tolist(), tabulated.final_reward.tolist()
    paying = tuple(
        RewardCell(index, gain, final)
        for index, (gain, final) in enumerate(zip(gains, finals, strict=True))
        if gain or final
    )
    trail = tuple(tabulated.index[state] for state in states)
    return GridView(ticks, paying, trail, *_orientation(game))


def _orientation(game: GridGame) -> tuple[str, str, tuple[str, ...]]:
    """Choose `across`, `up` and `reversed` so that a move such as `left` goes left on screen."""
    horizontal = _directions(game, _HORIZONTAL_MOVES)
    vertical = _directions(game, _VERTICAL_MOVES)
    if len(game.axes) == 2:
        # The first axis runs across, as on a chart, unless the moves say otherwise.
        across, up = sorted(game.axes, key=lambda axis: (axis in vertical) - (axis in horizontal))
    elif vertical and not horizontal:
        across, up = "", *game.axes
    else:
        across, up = *game.axes, ""
    signs = {across: horizontal.get(across, 1), up: vertical.get(up, 1)}
    return across, up, tuple(axis for axis, sign in signs.items() if sign < 0)


def _directions(game: GridGame, move_signs: dict[str, int]) -> dict[str, float]:
    """The axes that the named moves go along. Each is positive if it rises rightward or upward."""
    directions = {}
    for name, vector in game.human_moves.items():
        changed = [(axis, change) for axis, change in zip(game.axes, vector, strict=True) if change]
        if name.lower() in move_signs and changed:
            # A car that goes left also goes forward, so the last axis that changes is meant.
            axis, change = changed[-1]
            directions[axis] = change * move_signs[name.lower()]
    return directions
