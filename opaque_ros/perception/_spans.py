"""How tall each run of a tower is under each guess at the camera, and how well its edges suit a count of blocks."""

from dataclasses import dataclass

import numpy as np

from opaque_ros.perception._outline import SHORTEST_SIDE, Outline
from opaque_ros.perception._perspective import Cameras
from opaque_ros.perception._pixels import Array
from opaque_ros.perception._runs import Column, Run
from opaque_ros.perception._seams import edge_strength, support

_WOBBLE, _WOBBLE_PIXELS = 0.03, 0.5
"""One standard deviation of a run's height seen from level: a part in sides, and a part in pixels."""
_SET_BACK = 0.11
"""The same of how far forward or back an edge stands, in sides. Seen from above, that moves it down or up."""
_SEAM_EXPECTED, _SEAM_SEEN = 1.1, 3.6
"""What each seam or rim costs, and what seeing it earns."""
_SEAM_REACH, _RIM_REACH, _REACH_PIXELS = 0.145, 0.07, 1.5
"""How far from its expected row each may lie: a part in widths, and a part in pixels."""
SEEN = 0.5
"""The strength from which an edge counts as seen."""
_SHALLOWEST_FACE = 0.12
"""A top face less deep than this, in widths, shows no rim."""


@dataclass(frozen=True)
class Guesses:
    """Cameras, each with the side of a block in pixels at the tower's foot."""

    cameras: Cameras
    side: Array


class Span:
    """One run. The arrays are by guess.

    Attributes:
        base, height: its level and its height in sides, without the top face.
        noise: one standard deviation of `height`.
        rim_cost: how ill the edges suit the depth of the top face.
        rim_seen: from 0 to 1, how surely the top face shows.
    """

    def __init__(self, run: Run, topmost: bool, column: Column, outline: Outline, guesses: Guesses) -> None:
        self.run, self._column, self._guesses, self._outline = run, column, guesses, outline
        self._width = column.width(run.bottom, run.top)
        self._strength = edge_strength(column, run.bottom, run.top)
        cameras, side, foot = guesses.cameras, guesses.side, outline.foot
        rim = self.rim_under(run.top) if topmost else run.top
        self.base = cameras.level(run.bottom, foot, side)
        self.height = cameras.level(rim, foot, side) - self.base
        set_back = _SET_BACK * np.abs(cameras.depth((run.bottom + run.top) / 2))
        self.noise = (np.hypot(_WOBBLE, set_back) + _WOBBLE_PIXELS / side) / cameras.upright(run.top)
        self.rim_cost = self.rim_seen = np.zeros(len(side))
        if topmost:
            shows = rim - run.top > _SHALLOWEST_FACE * outline.top_width
            reach = _REACH_PIXELS + _RIM_REACH * self._width
            self.rim_seen = shows * support(column, self._strength, np.asarray(rim), reach)
            self.rim_cost = shows * _SEAM_EXPECTED - _SEAM_SEEN * self.rim_seen

    def rim_under(self, roof: float) -> Array:
        """The row of the front of a top face whose back is at the row `roof`."""
        cameras, width = self._guesses.cameras, self._outline.top_width
        side = self._guesses.side * cameras.upright(roof) / cameras.upright(self._outline.foot)
        # A square's area over its width is its mean depth.
        mean_depth = width * np.clip(side / width, SHORTEST_SIDE, 1) ** 2
        middle = roof + cameras.depth(roof) * mean_depth / 2
        return np.asarray(roof + np.maximum(cameras.depth(middle), 0) * mean_depth)

    def level_of(self, row: Array | float) -> Array:
        """How many sides above the run's base `row` is."""
        return np.asarray(self._guesses.cameras.level(row, self._outline.foot, self._guesses.side) - self.base)

    def seams(self, count: int) -> Array:
        """The rows between `count` blocks, by seam and guess."""
        return self._rows_at(np.arange(1, count) / count)

    def seam_costs(self, counts: Array) -> Array:
        """How ill the edges suit each of `counts`, by count and guess."""
        shares = [(index, seam / count) for index, count in enumerate(counts.tolist()) for seam in range(1, count)]
        owners, places = np.array(shares).reshape(-1, 2).T
        seen = support(self._column, self._strength, self._rows_at(places), _REACH_PIXELS + _SEAM_REACH * self._width)
        return np.asarray((owners == np.arange(len(counts))[:, None]) @ (_SEAM_EXPECTED - _SEAM_SEEN * seen))

    def _rows_at(self, shares: Array) -> Array:
        levels = self.base + self.height * shares[:, None]
        return self._guesses.cameras.row(levels, self._outline.foot, self._guesses.side)
