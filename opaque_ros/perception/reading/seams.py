"""Detects edges across a tower: the seams between blocks, and the front rim of the top face.

Gradients are differences in log brightness across two rows.
"""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from opaque_ros.perception.images import Array
from opaque_ros.perception.reading.runs import ROW_SAMPLES, RowProfile, Run

# A turned block's seam is a V, so the left and right halves of a row each try several slopes. Each
# half pivots about its own centre, so that a V is found at its mean row.
_HALF_SAMPLES = np.array([np.arange(9), np.arange(6, 15)]).T[:, None]  # indices of `ROW_SAMPLES`
_HALF_CENTRES = 0.29, 0.71
_SLOPES = np.array([-0.55, -0.35, -0.17, 0, 0.17, 0.35, 0.55])[:, None]
_DROPS = _SLOPES * (ROW_SAMPLES[_HALF_SAMPLES] - _HALF_CENTRES)  # by sample, slope and half

_MIN_SPACING, _MIN_SPACING_PIXELS = 0.1, 3  # block widths or pixels, from another edge or an end
_TEXTURE_QUANTILE = 0.1  # of a run's gradients: what its surface shows where there is no edge
_TEXTURE_FACTOR, _MIN_GRADIENT = 1.3, 0.003  # an edge begins at that many times it, plus this
_CLEAR_GRADIENT = 0.007  # a clear edge exceeds that by the texture plus this
_STRONG_EDGE, _STRONG_EDGE_BONUS = 8, 0.8  # grain and shadows are seldom 8 times a clear edge
_SMOOTHING_PIXELS = 1.5


class SeamEdges:
    """The edges inside the runs of a tower whose blocks are about `block_width` pixels wide.

    Attributes:
        rows: where each edge is.
        strengths: of each edge, where 1 is a clear one.
    """

    def __init__(self, profile: RowProfile, runs: list[Run], block_width: float) -> None:
        gradients = _row_gradients(profile, block_width)
        spacing = max(_MIN_SPACING_PIXELS, round(_MIN_SPACING * block_width))
        response = np.zeros(len(gradients), np.float32)
        inside_run = np.zeros(len(gradients), bool)
        for run in runs:
            rows = profile.between(run.bottom, run.top)
            start, stop = rows.start + spacing, min(rows.stop, len(gradients)) - spacing
            if stop - start > spacing:
                response[rows] = _edge_response(gradients[rows])
                inside_run[start:stop] = True

        smoothed = cv2.GaussianBlur(response[None], (7, 1), _SMOOTHING_PIXELS)
        local_max = cv2.dilate(smoothed, np.ones((1, 2 * spacing + 1), np.uint8))
        peaks = np.flatnonzero((smoothed >= local_max) & (smoothed > 0) & inside_run)
        heights = cv2.dilate(response[None], np.ones((1, 3), np.uint8))[0, peaks]
        self.rows = profile.first_row + peaks + 0.5
        self.strengths = np.interp(heights, (0, 1, _STRONG_EDGE), (0, 1, 1 + _STRONG_EDGE_BONUS))
        self._first_row = profile.first_row
        self._half_rows = profile.first_row + np.arange(0.25, len(gradients), 0.5)

    def support(self, rows: Array, tolerance: float) -> Array:
        """The strength of any edge at each of `rows`, fading to 0 at `tolerance` pixels away."""
        offsets = (self._half_rows - self.rows[:, None]) / tolerance
        by_half_row = (self.strengths[:, None] * (1 - offsets**2)).max(0, initial=0)
        indices = (2 * (rows - self._first_row)).astype(int)
        return np.asarray(by_half_row.take(indices, mode="clip"))


def _edge_response(gradients: Array) -> Array:
    """One run's gradients relative to its texture, where 1 is a clear edge."""
    texture = float(np.sort(gradients)[int(_TEXTURE_QUANTILE * len(gradients))])
    excess = np.maximum(gradients - (_TEXTURE_FACTOR * texture + _MIN_GRADIENT), 0)
    return np.asarray(excess / (texture + _CLEAR_GRADIENT))


def _row_gradients(profile: RowProfile, block_width: float) -> Array:
    """For each row, the vertical gradient along the best slope, averaged over its two halves."""
    smoothed = cv2.GaussianBlur(profile.log_brightness, (1, 3), 0)
    gradients = cv2.Sobel(smoothed, -1, 0, 1, ksize=1)
    drops = np.rint(_DROPS * block_width).astype(int)
    padding = int(np.abs(drops).max())
    padded = cv2.copyMakeBorder(gradients, padding, padding, 0, 0, cv2.BORDER_REPLICATE)
    shifted = sliding_window_view(padded, len(gradients), axis=0)  # by shift, sample and row
    along_slopes = shifted[padding + drops, _HALF_SAMPLES]  # by sample, slope, half and row
    # Tukey's ninther: nearly the median of the nine samples, and far quicker.
    triples = along_slopes.reshape(3, 3, *along_slopes.shape[1:])
    by_half = np.abs(_median_of_three(*_median_of_three(*triples))).max(0)
    return np.asarray(cv2.dilate(by_half, np.ones((1, 3), np.uint8)).sum(0) / 2)


def _median_of_three(first: Array, second: Array, third: Array) -> Array:
    lower, upper = np.minimum(first, second), np.maximum(first, second)
    return np.asarray(np.maximum(lower, np.minimum(upper, third)))
