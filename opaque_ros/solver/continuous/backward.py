"""The backward half of a bidirectional search: states from which a few moves end on a peak.

In a long game the grid cannot tell a state that can end exactly on a goal from one that misses it
by half a cell. So the last moves are also searched backwards, from the peaks of the final reward.
With N states on each side, meeting in the middle compares N² plays.

This only proposes states. The forward search plays them, and decides what they are worth.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from opaque_ros.games.continuous.game import ContinuousGame
from opaque_ros.games.continuous.grid import Grid, Numbers
from opaque_ros.solver.core.arrays import Indices, least

_ENDGAME_PLAYS = 10_000_000
_STEPS_BEFORE_ENDGAME = 2
"""How much further back than the endgame the search goes."""
_MAX_PEAKS = 4
_CLIMB_ROUNDS = 24
"""Each halves the distance within which a peak is known."""
_CLIMB_POINTS_PER_AXIS = 5
_CELLS = 2**18
"""A step keeps one state in each cell of a grid of about this size."""
_PROPOSALS = 6
"""Of each of the two kinds, at each step."""


def endgame_steps(move_count: int) -> int:
    """How many last steps count as the endgame, if each has this many joint moves."""
    return math.ceil(math.log(_ENDGAME_PLAYS, max(move_count, 2)))


class _Frontier(NamedTuple):
    """One step's states, by [axis, state], and their `cells` of `grid` in ascending order."""

    points: Numbers
    grid: Grid
    cells: Indices

    @classmethod
    def of(cls, points: Numbers, padding: Numbers) -> "_Frontier":
        low, high = points.min(axis=1) - padding, points.max(axis=1) + padding
        grid = Grid(tuple(low), tuple(high), (round(_CELLS ** (1 / len(low))),) * len(low))
        cells, kept = np.unique(grid.locate(points).corner, return_index=True)
        return cls(points[:, kept], grid, cells)

    def neighbours(self, points: Numbers) -> tuple[Indices, Numbers]:
        """The indices of the points that share a cell with a state, and their offsets from it."""
        cells = self.grid.locate(points).corner
        found = self.cells.searchsorted(cells).clip(max=len(self.cells) - 1)
        indices = np.flatnonzero(self.cells[found] == cells)
        return indices, points[:, indices] - self.points[:, found[indices]]


class BackwardSearch:
    """For some `types` that act alike to the end.

    Args:
        grid: where to look for peaks.
        moves: how many moves to try at each step.
    """

    def __init__(
        self, game: ContinuousGame, grid: Grid, types: frozenset[int], moves: float
    ) -> None:
        self._game = game
        self._grid = grid
        self._moves = moves
        self._weights = [prior if index in types else 0 for index, prior in enumerate(game.prior)]
        shared = game.shared_actions(types)
        self._actions = [game.robot_actions[action] for action in shared]
        self._move_count = len(shared) * len(game.human_actions)
        self._depth = endgame_steps(self._move_count) + _STEPS_BEFORE_ENDGAME if shared else 0
        self._frontier = functools.cache(self._build_frontier)

    def propose(self, steps_left: int, points: Numbers) -> Indices:
        """The indices of a few `points` that are worth searching, with this many moves to go.

        Some meet the backward search. The others would earn most if the game ended now: the grid
        favours arriving just in time, but a team that is early has many more ways to end well.
        """
        earliest = least(-self._final_rewards(points), _PROPOSALS)
        return np.concatenate([self._meetings(steps_left, points), earliest])

    def _meetings(self, steps_left: int, points: Numbers) -> Indices:
        """The points that should end nearest to the highest peak within their reach."""
        peaks = self._peaks.T if steps_left <= self._depth else ()
        for index, peak in enumerate(peaks):
            if frontier := self._frontier(index, steps_left):
                indices, offsets = frontier.neighbours(points)
                if len(indices):
                    # The same moves from a nearby state should miss the peak by about as much.
                    ends = self._game.clipped(peak[:, None] + offsets)
                    return indices[least(-self._final_rewards(ends), _PROPOSALS)]
        return np.zeros(0, np.intp)

    def _build_frontier(self, peak: int, steps_left: int) -> _Frontier | None:
        """None if no state in the box is found that leads to the peak."""
        if not steps_left:
            return _Frontier.of(self._peaks[:, [peak]], self._grid.spacing)
        if not (later := self._frontier(peak, steps_left - 1)):
            return None
        stride = math.ceil(len(later.cells) * self._move_count / self._moves)
        points = self._game.states_before(later.points[:, ::stride], self._actions)
        return _Frontier.of(points, self._grid.spacing) if points.size else None

    @functools.cached_property
    def _peaks(self) -> Numbers:
        """The highest local maxima of the final reward, found on the grid and then climbed."""
        grid = self._grid
        rewards = self._final_rewards(grid.points)
        maxima = grid.local_maxima(rewards)
        peaks = grid.points[:, maxima[least(-rewards[maxima], _MAX_PEAKS)]]
        if not peaks.size:
            return peaks

        shape = (_CLIMB_POINTS_PER_AXIS,) * len(peaks)
        offsets = Grid(tuple(-grid.spacing), tuple(grid.spacing), shape).points
        for _ in range(_CLIMB_ROUNDS):
            around = self._game.clipped(peaks[:, :, None] + offsets[:, None])
            best = self._final_rewards(around).argmax(axis=1)
            peaks = around[:, np.arange(len(best)), best]
            offsets = offsets / 2
        return peaks

    def _final_rewards(self, points: Numbers) -> Numbers:
        by_type = self._game.final_rewards_at(points)
        return np.asarray(np.einsum("t,t...->...", self._weights, by_type))
