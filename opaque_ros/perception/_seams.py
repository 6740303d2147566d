"""Evidence, row by row, of an edge across the tower: a seam between blocks or the rim of the top face."""

import cv2
import numpy as np

from opaque_ros.perception._pixels import Array
from opaque_ros.perception._runs import ACROSS, Column

# Lengths are in block widths, and steps in log brightness across two rows.
_HALVES = np.array([np.arange(9), np.arange(6, 15)])
"""Which of a row's samples make its left and right parts."""
_SLANTS = np.array([-0.55, -0.35, -0.17, 0, 0.17, 0.35, 0.55])[:, None, None]
_DROPS = _SLANTS * (ACROSS[_HALVES] - 0.5)
_MARGIN, _MARGIN_PIXELS = 0.1, 3
"""An edge this near to another, or to the end of the run, is the same edge."""
_GRAIN, _FAINTEST, _PLAIN_EDGE = 1.4, 0.003, 0.008
"""An edge starts at this many times the usual step plus that, and is sure at the usual step plus this much more."""
_JOG, _PLAIN_JOG, _JOG_WORTH = 0.02, 0.1, 0.5
"""A step in the outline starts to count at this size and grows over that, to at most this strength."""
_SMOOTHING = 1.5
"""In pixels."""


def edge_strength(column: Column, bottom: float, top: float) -> Array:
    """For each entry of `column`, from 0 to 1, how surely it is on an edge. Only peaks inside the run count."""
    rows, width = column.rows(bottom, top), column.width(bottom, top)
    strength = np.zeros(len(column.left), np.float32)
    rim = max(_MARGIN_PIXELS, round(_MARGIN * width))
    if rows.stop - rows.start < 2 * rim + 5:
        return strength
    brightness = cv2.GaussianBlur(column.brightness[rows], (1, 3), 0)
    slope = cv2.Sobel(brightness, -1, 0, 1, ksize=1)
    # The seam of a turned block slants, and bends at its corner, so each half is searched along a few slants.
    places = np.arange(len(slope))[:, None] + np.rint(_DROPS * width).astype(int)[:, :, None]
    halves = np.abs(np.sort(slope[places.clip(0, len(slope) - 1), _HALVES[:, None]], axis=-1)[..., 4]).max(0)
    lines = cv2.dilate(halves, np.ones((1, 3), np.uint8)).mean(0)
    usual = float(np.sort(lines)[len(lines) // 3])
    shown = np.maximum(lines - _GRAIN * usual - _FAINTEST, 0) / (usual + _PLAIN_EDGE)
    sides = cv2.medianBlur(np.array([column.left[rows], column.right[rows]], np.float32).repeat(2, 0), 3)
    jog = np.abs(sides[:, 4:] - sides[:, :-4]).max(0)
    jog[: 2 * rim] = jog[-2 * rim :] = 0
    shown[2:-2] += np.clip((jog - 1 - _JOG * width) / (_PLAIN_JOG * width), 0, _JOG_WORTH)
    smooth = cv2.GaussianBlur(shown[:, None], (1, 7), _SMOOTHING)
    peaks = (smooth >= cv2.dilate(smooth, np.ones((2 * rim + 1, 1), np.uint8)))[:, 0]
    peaks[:rim] = peaks[-rim:] = False
    strength[rows] = np.where(peaks, np.clip(cv2.dilate(shown[:, None], np.ones((3, 1), np.uint8))[:, 0], 0, 1), 0)
    return strength


def support(column: Column, strength: Array, rows: Array, tolerance: float) -> Array:
    """For each of `rows` in the window, the strength of an edge there, fading to nothing `tolerance` away."""
    peaks = np.flatnonzero(strength)
    if not len(peaks):
        return np.zeros(rows.shape)
    offsets = (np.arange(0, len(strength), 0.5) + 0.25 - (peaks[:, None] + 0.5)) / tolerance
    profile = (strength[peaks, None] * (1 - offsets**2)).max(0).clip(0)
    return np.asarray(profile.take((2 * (rows - column.first)).astype(int), mode="clip"))
