"""Measures a camera's true latency, without timestamps, by filming a screen that flashes."""

import cv2
import numpy as np

from opaque_ros.errors import OpaqueError
from opaque_ros.perception.images import Array, BgrImage

MAX_LATENCY = 2.5  # seconds

_LATENCY_STEP = 0.005  # seconds between the latencies that are tried
_FLASH_COUNT = 14
_FLASH_SECONDS = 0.25, 0.65  # the durations vary, so that only one latency fits
_THUMBNAIL_SIZE = 64, 48
_MIN_FRAMES = 20
_MIN_PIXEL_DEVIATION = 4  # grey levels; a pixel that varies less does not show the screen
_MIN_CORRELATION = 0.8
_CORRELATION_TIE = 0.01


def flash_durations() -> list[float]:
    """The seconds for which the screen stays white, then black, and so on."""
    return list(np.random.default_rng(0).uniform(*_FLASH_SECONDS, _FLASH_COUNT).tolist())


def grey_thumbnail(image: BgrImage) -> Array:
    """Reduce a frame to the flat array that `estimate_latency` needs."""
    small = cv2.resize(image, _THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA)
    return cv2.cvtColor(small, cv2.COLOR_BGR2GRAY).ravel()


def estimate_latency(changes: list[float], frames: list[tuple[float, Array]]) -> float:
    """Return the seconds from a change of the screen until a frame that shows it arrives.

    Of the latencies that fit equally well, this is the longest.

    Args:
        changes: when the screen turned white, then black, and so on.
        frames: each frame's arrival time on the same clock, and its `grey_thumbnail`.

    Raises:
        OpaqueError: if no part of the image follows the screen.
    """
    if len(frames) >= _MIN_FRAMES:
        latencies = np.arange(0, MAX_LATENCY, _LATENCY_STEP)
        correlations = _best_pixel_correlations(changes, frames, latencies)
        if correlations.max() > _MIN_CORRELATION:
            return float(latencies[correlations >= correlations.max() - _CORRELATION_TIE].max())
    raise OpaqueError(
        f"the camera did not show the flashes within {MAX_LATENCY} s. "
        "Make this terminal fill a screen, and turn that to the camera"
    )


def _best_pixel_correlations(
    changes: list[float], frames: list[tuple[float, Array]], latencies: Array
) -> Array:
    """For each latency, the highest correlation of any pixel with the screen."""
    arrivals = np.array([arrived for arrived, _ in frames], float)
    pixels = np.array([thumbnail for _, thumbnail in frames], float)
    is_white = np.searchsorted(changes, arrivals - latencies[:, None]) % 2
    screen = is_white - is_white.mean(1, keepdims=True)
    pixels -= pixels.mean(0)
    deviations = np.outer(screen.std(1) + 1e-9, np.maximum(pixels.std(0), _MIN_PIXEL_DEVIATION))
    return np.asarray((screen @ pixels / len(frames) / deviations).max(1))
