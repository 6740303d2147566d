"""Evidence, row by row, of an edge across the tower: a seam between blocks or the rim of the top
face.
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import as_strided

from opaque_ros.perception.images import Array
from opaque_ros.perception.reading.runs import ACROSS, Column, Run

# Lengths are in block widths, and steps in log brightness across two rows.
_HALVES = np.array([np.arange(9), np.arange(6, 15)]).T[:, None]
"""Which of a row's samples make its left and right parts."""
_SLANTS = np.array([-0.55, -0.35, -0.17, 0, 0.17, 0.35, 0.55])[:, None]
_DROPS = _SLANTS * (ACROSS[_HALVES] - (0.29, 0.71))
"""By sample, slant and part.

Each part turns about its own middle, so that a V is found at its mean row.
"""
_MARGIN, _MARGIN_PIXELS = 0.1, 3
"""An edge this near to another, or to the end of its run, is the same edge."""
_GRAIN, _FAINTEST, _PLAIN_EDGE = 1.3, 0.003, 0.007
"""An edge starts at this many times the usual step plus that, and is sure at the usual step plus
this much more.
"""
_QUIET = 0.1
"""The quantile of a run's steps that is its usual one."""
_STARK, _STARK_WORTH = 8, 0.8
"""An edge this many times as strong as a sure one counts for so much more.

Grain and shadows seldom are.
"""
_SMOOTHING = 1.5
"""In pixels."""


class Edges:
    """The edges inside the runs of a column whose blocks are about `width` wide."""

    def __init__(self, column: Column, runs: list[Run], width: float) -> None:
        lines, margin = _lines(column, width), max(_MARGIN_PIXELS, round(_MARGIN * width))
        shown, inside = np.zeros(len(lines), np.float32), np.zeros(len(lines), bool)
        for run in runs:
            rows = column.rows(run.bottom, run.top)
            start, stop = rows.start + margin, min(rows.stop, len(lines)) - margin
            if stop - start > margin:
                usual = float(np.sort(lines[rows])[int(_QUIET * len(lines[rows]))])
                shown[rows] = np.maximum(lines[rows] - (_GRAIN * usual + _FAINTEST), 0) / (
                    usual + _PLAIN_EDGE
                )
                inside[start:stop] = True
        smooth = cv2.GaussianBlur(shown[None], (7, 1), _SMOOTHING)
        highest = cv2.dilate(smooth, np.ones((1, 2 * margin + 1), np.uint8))
        peaks = np.flatnonzero((smooth >= highest) & (smooth > 0) & inside)
        strongest = cv2.dilate(shown[None], np.ones((1, 3), np.uint8))[0, peaks]
        self.rows = column.first + peaks + 0.5
        self.strengths = np.interp(strongest, (0, 1, _STARK), (0, 1, 1 + _STARK_WORTH))
        self._first, self._half_rows = column.first, column.first + np.arange(0.25, len(lines), 0.5)

    def support(self, rows: Array, reach: float) -> Array:
        """For each of `rows` in the window, the strength of an edge there, fading to nothing
        `reach` away.

        A plain edge has the strength 1.
        """
        offsets = (self._half_rows - self.rows[:, None]) / reach
        profile = (self.strengths[:, None] * (1 - offsets**2)).max(0, initial=0)
        return np.asarray(profile.take((2 * (rows - self._first)).astype(int), mode="clip"))


def _lines(column: Column, width: float) -> Array:
    """The step in brightness across each row.

    A turned block's seam is a V, so each half tries a few slants.
    """
    steps = cv2.Sobel(cv2.GaussianBlur(column.brightness, (1, 3), 0), -1, 0, 1, ksize=1)
    drops = np.rint(_DROPS * width).astype(int)
    most = int(np.abs(drops).max())
    padded = cv2.copyMakeBorder(steps, most, most, 0, 0, cv2.BORDER_REPLICATE)
    down, across = padded.strides
    along = as_strided(padded, (len(ACROSS), 2 * most + 1, len(steps)), (across, down, down))[
        _HALVES, most + drops
    ]
    halves = np.abs(_middle(*_middle(*along.reshape(3, 3, *along.shape[1:])))).max(0)
    return np.asarray(cv2.dilate(halves, np.ones((1, 3), np.uint8)).sum(0) / 2)


def _middle(first: Array, second: Array, third: Array) -> Array:
    """The median of three. Taken twice over, it is nearly that of nine, and far quicker."""
    return np.asarray(
        np.maximum(np.minimum(first, second), np.minimum(np.maximum(first, second), third))
    )
