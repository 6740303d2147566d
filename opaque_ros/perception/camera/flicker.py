"""Mains flicker.

A rolling shutter exposes each row at another moment, so a pulsing lamp paints bands across it.
"""

import math

import cv2
import numpy as np

from opaque_ros.perception.colour import OVEREXPOSED, amplified
from opaque_ros.perception.images import Array, BgrImage, brightest

# Brightness is compared in logs.
_COLUMNS = 24
"""How many places along each row are compared."""
_FAINTEST = 0.02
"""The range of the middle half of the rows' gains, from which there are bands.

An arm covers fewer rows than that.
"""
_AGREEMENT, _MOST = 0.04, 0.5
"""A row's gain is believed when this share of its places are this near to it, as no hand or shadow
would make them.
"""
_BELIEVED = 0.6
"""The share of the rows that must be."""
_DEEPEST = 0.9
"""Beyond this, a band leaves too little to read."""
_NEARLY_OVEREXPOSED = 225
"""In grey levels. The gain of an overexposed row is found too low."""
_LULL = 0.25
"""The seconds without a sign of bands after which they have stopped."""
_ROLLING = 0.03
"""The standard deviation over the rows of their change between frames, from which bands are said to
roll.
"""
_LOGS = np.log(np.arange(256, dtype=np.float32) + 3)
_LOGS[OVEREXPOSED + 1 :] = np.nan


def _places(thumbnail: BgrImage) -> BgrImage:
    return cv2.resize(thumbnail, (_COLUMNS, len(thumbnail)), interpolation=cv2.INTER_NEAREST)


def _logs(places: BgrImage) -> Array:
    """Of the dimmest channel, which is the last to be overexposed. NaN where it is."""
    return np.asarray(cv2.LUT(~brightest(~places), _LOGS))


def _row_medians(ratios: Array) -> Array:
    """NaN where a whole row is."""
    counts = np.count_nonzero(ratios == ratios, axis=1)
    return np.asarray(
        np.sort(ratios, axis=1)[np.arange(len(ratios)), np.maximum(counts - 1, 0) // 2]
    )


def find_bands(frame: BgrImage, background: BgrImage, gain: Array) -> Array | None:
    """How much brighter than `background` at `gain` each row of the thumbnail `frame` is, if it has
    bands.
    """
    ratios = _logs(_places(frame)) - _logs(amplified(_places(background), gain))
    rows = _row_medians(ratios)
    ordered = np.sort(rows[rows == rows])
    if (
        len(ordered) < _BELIEVED * len(rows)
        or ordered[len(ordered) * 3 // 4] - ordered[len(ordered) // 4] < _FAINTEST
    ):
        return None
    agreeing = np.count_nonzero(
        np.abs(ratios - rows[:, None]) < _AGREEMENT + _AGREEMENT * np.abs(rows[:, None]), axis=1
    )
    believed = np.flatnonzero(
        (agreeing > _MOST * np.count_nonzero(ratios == ratios, axis=1)) & (abs(rows) < _DEEPEST)
    )
    if len(believed) < _BELIEVED * len(rows):
        return None
    return np.asarray(np.exp(np.interp(np.arange(len(rows)), believed, rows[believed])), np.float32)


def without_bands(image: BgrImage, bands: Array) -> BgrImage:
    """A picture of any size, with the gains `bands` undone from its top to its bottom."""
    gains = cv2.resize(1 / bands[:, None], (1, len(image)))
    return np.asarray(cv2.convertScaleAbs(image.reshape(len(image), -1) * gains)).reshape(
        image.shape
    )


def evened(frame: BgrImage, expected: BgrImage, bands: Array) -> BgrImage:
    """The thumbnail `frame` without its `bands`.

    Where one has overexposed it, nothing shows that it has changed.
    """
    lost = (brightest(frame) > OVEREXPOSED) & (
        brightest(expected) * bands[:, None] > _NEARLY_OVEREXPOSED
    )
    return np.where(lost[..., None], expected, without_bands(frame, bands))


class Rolling:
    """Notices bands that are still there after all that could be undone: too deep, or too fine."""

    def __init__(self) -> None:
        self._previous: BgrImage | None = None
        self._since = self._last = -math.inf

    def follow(self, frame: BgrImage, now: float, suspect: bool) -> float:
        """Take the next thumbnail, which is only looked at if `suspect`.

        Returns the seconds that bands have rolled.
        """
        previous, self._previous = self._previous, frame
        if now - self._last > _LULL:
            self._since = now
        if suspect and previous is not None and _are_rolling(frame, previous):
            self._last = now
        return self._last - self._since


def _are_rolling(frame: BgrImage, previous: BgrImage) -> bool:
    """Whether the rows of two successive thumbnails brighten and darken in turn.

    A camera at rest does not do that.
    """
    rows = _row_medians(_logs(_places(frame)) - _logs(_places(previous)))
    return bool(np.nan_to_num(rows).std() > _ROLLING)
