"""How tall each run of a tower is under each guess at the camera, and how well its edges suit a
count of blocks.
"""

from dataclasses import dataclass

import numpy as np

from opaque_ros.perception._seams import Edges
from opaque_ros.perception.images import Array
from opaque_ros.perception.reading.perspective import Cameras
from opaque_ros.perception.reading.runs import Column, Run
from opaque_ros.perception.reading.silhouette import SHORTEST_SIDE, Outline

SQUARELY, ANYHOW, _WOBBLE_PIXELS = 0.02, 0.04, 0.45
"""One standard deviation of a run's height seen from level: in sides, for how it was stacked, and a
part in pixels.
"""
_SET_BACK, _TURNED = 0.085, 0.25
"""The same of how far forward or back an edge stands, in sides, and what the scatter of the blocks'
widths adds as they turn.

Seen from above, that moves it down or up.
"""
_SECOND_DIFFERENCES = 6
"""They leave out the taper, and have this many times the variance."""
_OWN_SET_BACK = 0.05
"""The same when both ends of the run are one block's edges."""
_SEAM_EXPECTED, _SEAM_SEEN = 1.25, 3.7
"""What each seam or rim costs, and what seeing it earns."""
_SEAM_REACH, _RIM_REACH, _REACH_PIXELS = 0.11, 0.08, 1.5
"""How far from its expected row each may lie: a part in widths, and a part in pixels."""
_SEEN = 0.5
"""The strength from which an edge counts as seen."""
_STRAY = 1.6
"""The strength from which an edge wants explaining."""
_SHALLOWEST_FACE = 0.12
"""A top face less deep than this, in widths, shows no rim."""
_WHOLE_NUMBER = 0.17
"""How near to a whole number of blocks a run must be without its top face, for that face to be
called missing.
"""


@dataclass(frozen=True)
class Guesses:
    """Cameras, each with the side of a block in pixels at the tower's foot."""

    cameras: Cameras
    side: Array


class Spans:
    """The runs of one tower. The arrays are by run and guess.

    Attributes:
        base, height: each one's level and its height in sides, without the top face.
        depth: how deep a level square looks there, for its width.
        rim_cost: by guess, how ill the edges suit the depth of the top face.
    """

    def __init__(self, runs: list[Run], column: Column, outline: Outline, guesses: Guesses) -> None:
        self._guesses, self._foot = guesses, outline.foot
        cameras, side, roof = guesses.cameras, guesses.side, runs[-1].top
        self._width = float(outline.widths.sum()) / len(outline.widths)
        steps = np.diff(np.log(outline.widths), 2)
        self._set_back = _SET_BACK + _TURNED * float(
            np.sqrt(steps @ steps / max(_SECOND_DIFFERENCES * len(steps), 1))
        )
        self._edges = Edges(column, runs, self._width)
        bottoms, tops = np.array([(run.bottom, run.top) for run in runs]).T[..., None]
        self.base, rim = self.level_of(bottoms), self.rim_under(roof)
        self.height = np.concatenate([self.base[1:], self.level_of(rim)[None]]) - self.base
        self._upright, self.depth = (
            cameras.upright(tops),
            np.abs(cameras.depth((bottoms + tops) / 2)),
        )

        # A turned block's rim is a V, which is found at its mean row.
        square = side * self._upright[-1] / cameras.upright(outline.foot) / outline.top_width
        found_at = roof + (rim - roof) * (1 + np.minimum(np.maximum(square, SHORTEST_SIDE), 1)) / 2
        self._rim = found_at
        shows = rim - roof > _SHALLOWEST_FACE * outline.top_width
        self._roof, self._face_rows = roof, shows * (rim - roof)
        self._rim_seen = shows * self._edges.support(
            found_at, _REACH_PIXELS + _RIM_REACH * outline.top_width
        )
        self.rim_cost = shows * _SEAM_EXPECTED - _SEAM_SEEN * self._rim_seen

    def top_face(self, guess: int) -> float:
        """How many rows deep the top face is under a guess, or 0 unless the edge at its front is
        seen.
        """
        return float(self._face_rows[guess]) if self._rim_seen[guess] > _SEEN else 0.0

    def lacks_top_face(self, block_height: float, guess: int) -> bool:
        """Whether a top face should show under a guess, yet the top run is whole blocks of that
        height without one.
        """
        if not self._face_rows[guess] or self.top_face(guess):
            return False
        with_face = self.height[-1, guess] / block_height
        without = (self.level_of(self._roof)[guess] - self.base[-1, guess]) / block_height
        misfit, misfit_with_face = (
            abs(blocks - max(1, round(blocks))) for blocks in (without, with_face)
        )
        return bool(misfit < min(_WHOLE_NUMBER, misfit_with_face))

    def noise(self, run: Array, count: Array, stacked: float) -> Array:
        """One standard deviation of the height of each `run`, given by its index, if it has that
        `count` of blocks.
        """
        alone_on_top = (run == len(self.base) - 1) & (count == 1)
        set_back = np.where(alone_on_top, _OWN_SET_BACK, self._set_back)[:, None] * self.depth[run]
        return np.asarray(
            (np.sqrt(stacked**2 + set_back**2) + _WOBBLE_PIXELS / self._guesses.side)
            / self._upright[run]
        )

    def seam_costs(self, run: Array, count: Array) -> Array:
        """How ill the edges suit each `run` having that `count` of blocks."""
        seams = [
            (pair, seam / blocks)
            for pair, blocks in enumerate(count.tolist())
            for seam in range(1, blocks)
        ]
        pairs, shares = np.array(seams).reshape(-1, 2).T
        owners = run[pairs.astype(int)]
        levels = self.base[owners] + self.height[owners] * shares[:, None]
        rows = self._guesses.cameras.row(levels, self._foot, self._guesses.side)
        seen = self._edges.support(rows, _REACH_PIXELS + _SEAM_REACH * self._width)
        return np.asarray(
            (pairs == np.arange(len(run))[:, None]) @ (_SEAM_EXPECTED - _SEAM_SEEN * seen)
        )

    def rows(self, counts: list[int], guess: int) -> list[float]:
        """The row of each block's lower edge, bottom up, for these `counts` in each run and one
        guess.
        """
        runs = zip(
            self.base[:, guess].tolist(), self.height[:, guess].tolist(), counts, strict=True
        )
        levels = [
            base + height * block / count for base, height, count in runs for block in range(count)
        ]
        cameras, side = self._guesses.cameras[np.array([guess])], self._guesses.side[guess]
        return list(cameras.row(np.array(levels), self._foot, side).tolist())

    def has_stray_edge(self, run: Run, seams: list[float], guess: int) -> bool:
        """Whether a stark edge in `run` is none of the rows `seams`, nor the rim under that
        guess.
        """
        edges, explained = self._edges, np.array([*seams, self._rim[guess]])
        stark = edges.rows[
            (edges.strengths > _STRAY) & (edges.rows > run.top) & (edges.rows < run.bottom)
        ]
        return bool(
            (
                np.abs(stark[:, None] - explained).min(1)
                > _REACH_PIXELS + _SEAM_REACH * self._width
            ).any()
        )

    def rim_under(self, roof: float) -> Array:
        """The row of the front of a top face whose back is at the row `roof`."""
        cameras = self._guesses.cameras
        side = self._guesses.side * cameras.upright(roof) / cameras.upright(self._foot)
        middle = roof + cameras.depth(roof) * side / 2
        return np.asarray(roof + np.maximum(cameras.depth(middle), 0) * side)

    def level_of(self, row: Array | float) -> Array:
        """How many sides up the tower `row` is."""
        return self._guesses.cameras.level(row, self._foot, self._guesses.side)
