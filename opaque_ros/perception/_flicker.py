"""Mains flicker. A rolling shutter exposes each row at another moment, so a pulsing lamp paints bands across it."""

import cv2
import numpy as np

from opaque_ros.perception._colours import DARKEST, OVEREXPOSED
from opaque_ros.perception._pixels import Array, Image

# Brightness is compared in logs.
_COLUMNS = 24
"""How many places along each row are compared."""
_FAINTEST = 0.02
"""The range of the middle half of the rows' gains, from which there are bands. An arm covers fewer rows than that."""
_AGREEMENT, _MOST = 0.04, 0.5
"""A row's gain is believed when this share of its places are this near to it, as no hand or shadow would make them."""
_BELIEVED = 0.6
"""The share of the rows that must be."""
_DEEPEST = 0.9
_ROLLING = 0.05
"""The standard deviation over the rows of their change between frames, from which bands are said to roll."""


def _logs(thumbnail: Image) -> Array:
    places = thumbnail[:, :: max(1, thumbnail.shape[1] // _COLUMNS), 1]
    return np.asarray(np.where(places > OVEREXPOSED, np.nan, np.log(places + np.float32(DARKEST / 4))))


def _row_medians(ratios: Array) -> Array:
    """NaN where a whole row is."""
    counts = np.count_nonzero(ratios == ratios, axis=1)
    return np.asarray(np.sort(ratios, axis=1)[np.arange(len(ratios)), np.maximum(counts - 1, 0) // 2])


def find_bands(frame: Image, expected: Image) -> Array | None:
    """How much brighter than `expected` each row of the thumbnail `frame` is, if it has bands."""
    ratios = _logs(frame) - _logs(expected)
    rows = _row_medians(ratios)
    ordered = np.sort(rows[rows == rows])
    if len(ordered) < _BELIEVED * len(rows) or ordered[len(ordered) * 3 // 4] - ordered[len(ordered) // 4] < _FAINTEST:
        return None
    agreeing = np.count_nonzero(
        np.abs(ratios - rows[:, None]) < _AGREEMENT + _AGREEMENT * np.abs(rows[:, None]), axis=1
    )
    believed = np.flatnonzero((agreeing > _MOST * np.count_nonzero(ratios == ratios, axis=1)) & (abs(rows) < _DEEPEST))
    if len(believed) < _BELIEVED * len(rows):
        return None
    return np.asarray(np.exp(np.interp(np.arange(len(rows)), believed, rows[believed])), np.float32)


def without_bands(image: Image, bands: Array) -> Image:
    """A picture of any size, with the gains `bands` undone from its top to its bottom."""
    gains = cv2.resize(1 / bands[:, None], (1, len(image)))
    return np.asarray(cv2.convertScaleAbs(image.reshape(len(image), -1) * gains)).reshape(image.shape)


def are_rolling(frame: Image, previous: Image) -> bool:
    """Whether the rows of two successive thumbnails brighten and darken in turn. A camera at rest does not do that."""
    rows = _row_medians(_logs(frame) - _logs(previous))
    return bool(np.nan_to_num(rows).std() > _ROLLING)
