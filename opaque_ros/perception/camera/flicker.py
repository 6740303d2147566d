"""Detects and removes mains flicker.

A rolling shutter exposes each row at a different moment, so a pulsing lamp leaves horizontal bands.
Each row's gain is estimated from its ratio to the background, in log brightness.
"""

import math

import cv2
import numpy as np

from opaque_ros.perception.images import (
    OVEREXPOSED,
    Array,
    BgrImage,
    apply_gain,
    max_channel,
    min_channel,
)

_SAMPLES_PER_ROW = 24
_MIN_BAND_DEPTH = 0.02  # the interquartile range of the rows' gains; an arm covers fewer rows
_MAX_BAND_DEPTH = 0.9  # a deeper band leaves too little to read
_INLIER_TOLERANCE = 0.04  # of a sample from its row's gain, both absolute and relative
_MIN_INLIERS = 0.5  # the fraction of a row's samples; a hand or a shadow leaves fewer
_MIN_RELIABLE_ROWS = 0.6  # as a fraction
_NEARLY_OVEREXPOSED = 225  # grey levels; an overexposed row's gain is underestimated
_MIN_ROLLING_DEVIATION = 0.03  # over the rows, of their change from one frame to the next
_QUIET_SECONDS = 0.25  # without rolling bands, after which they have stopped

_LOG_TABLE = np.log(np.arange(256, dtype=np.float32) + 3)
_LOG_TABLE[OVEREXPOSED + 1 :] = np.nan


def estimate_row_gains(frame: BgrImage, background: BgrImage, gain: Array) -> Array | None:
    """How much brighter each row of `frame` is than `background` at `gain`, or None if no bands."""
    expected = apply_gain(_sample_rows(background), gain)
    ratios = _log_brightness(_sample_rows(frame)) - _log_brightness(expected)
    log_gains = _row_medians(ratios)
    min_rows = _MIN_RELIABLE_ROWS * len(log_gains)

    ordered = np.sort(log_gains[~np.isnan(log_gains)])
    if len(ordered) < min_rows:
        return None
    if ordered[len(ordered) * 3 // 4] - ordered[len(ordered) // 4] < _MIN_BAND_DEPTH:
        return None

    tolerance = _INLIER_TOLERANCE + _INLIER_TOLERANCE * np.abs(log_gains[:, None])
    inliers = np.count_nonzero(np.abs(ratios - log_gains[:, None]) < tolerance, axis=1)
    is_uniform = inliers > _MIN_INLIERS * np.count_nonzero(~np.isnan(ratios), axis=1)
    reliable = np.flatnonzero(is_uniform & (np.abs(log_gains) < _MAX_BAND_DEPTH))
    if len(reliable) < min_rows:
        return None
    interpolated = np.interp(np.arange(len(log_gains)), reliable, log_gains[reliable])
    return np.asarray(np.exp(interpolated), np.float32)


def remove_flicker(image: BgrImage, row_gains: Array) -> BgrImage:
    """Undo `row_gains`, which are stretched to the image's height."""
    corrections = cv2.resize(1 / row_gains[:, None], (1, len(image)))
    corrected = cv2.convertScaleAbs(image.reshape(len(image), -1) * corrections)
    return np.asarray(corrected).reshape(image.shape)


def remove_flicker_and_fill(frame: BgrImage, expected: BgrImage, row_gains: Array) -> BgrImage:
    """Like `remove_flicker`, but take the pixels that a band has overexposed from `expected`."""
    bright_in_band = max_channel(expected) * row_gains[:, None] > _NEARLY_OVEREXPOSED
    lost = (max_channel(frame) > OVEREXPOSED) & bright_in_band
    return np.where(lost[..., None], expected, remove_flicker(frame, row_gains))


class ResidualFlicker:
    """Times the bands that remain after correction, because they are too deep or too fine."""

    def __init__(self) -> None:
        self._previous: BgrImage | None = None
        self._first_seen = self._last_seen = -math.inf

    def update(self, frame: BgrImage, now: float, suspected: bool) -> float:
        """Take the next thumbnail, and return for how many seconds bands have been rolling.

        The frame is only examined if flicker is `suspected`.
        """
        previous, self._previous = self._previous, frame
        if now - self._last_seen > _QUIET_SECONDS:
            self._first_seen = now
        if suspected and previous is not None and _has_rolling_bands(frame, previous):
            self._last_seen = now
        return self._last_seen - self._first_seen


def _has_rolling_bands(frame: BgrImage, previous: BgrImage) -> bool:
    """Whether some rows have brightened and others darkened, which a still scene does not do."""
    ratios = _log_brightness(_sample_rows(frame)) - _log_brightness(_sample_rows(previous))
    return bool(np.nan_to_num(_row_medians(ratios)).std() > _MIN_ROLLING_DEVIATION)


def _sample_rows(image: BgrImage) -> BgrImage:
    return cv2.resize(image, (_SAMPLES_PER_ROW, len(image)), interpolation=cv2.INTER_NEAREST)


def _log_brightness(image: BgrImage) -> Array:
    """The log of the dimmest channel, which is the last to clip. It is NaN where even that has."""
    return np.asarray(cv2.LUT(min_channel(image), _LOG_TABLE))


def _row_medians(ratios: Array) -> Array:
    """Each row's lower median, ignoring NaN. It is NaN where the whole row is."""
    counts = np.count_nonzero(~np.isnan(ratios), axis=1)
    middle = np.maximum(counts - 1, 0) // 2
    return np.asarray(np.sort(ratios, axis=1)[np.arange(len(ratios)), middle])
