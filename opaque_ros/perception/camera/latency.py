"""Measures how late a camera's pictures really are, by flashing a screen that it can see.

No stamp is used.
"""

import cv2
import numpy as np

from opaque_ros.errors import OpaqueError
from opaque_ros.perception.images import Array, BgrImage

_CHANGES, _PAUSES = 14, (0.25, 0.65)
"""How often the screen changes, and the seconds between.

They are uneven, so that only one delay fits.
"""
MAX_LATENCY, _STEP = 2.5, 0.005
"""The delays that are tried, in seconds."""
_SIZE = 64, 48
_LEAST_SWING = 4
"""The standard deviation in grey levels below which a place does not show the screen."""
_FOLLOWS, _AS_GOOD = 0.8, 0.01
"""The correlation with the screen that some place must reach, and how near to the best counts as
equal.
"""
_FEWEST_FRAMES = 20


def flash_durations() -> list[float]:
    """The seconds for which the screen stays white, then black, and so on."""
    return list(np.random.default_rng(0).uniform(*_PAUSES, _CHANGES).tolist())


def grey_thumbnail(image: BgrImage) -> Array:
    """All that is kept of a frame."""
    return cv2.cvtColor(
        cv2.resize(image, _SIZE, interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2GRAY
    ).ravel()


def estimate_latency(changes: list[float], frames: list[tuple[float, Array]]) -> float:
    """The seconds from a change of the screen until the frame that shows it arrives.

    The longest that fits.

    Args:
        changes: when the screen turned white, then black, and so on.
        frames: when each arrived on the same clock, and its `grey_thumbnail`.

    Raises:
        OpaqueError: when no part of the picture follows the screen.
    """
    if len(frames) >= _FEWEST_FRAMES:
        arrivals, glances = (np.array(each, float) for each in zip(*frames, strict=True))
        delays = np.arange(0, MAX_LATENCY, _STEP)
        shown = np.searchsorted(changes, arrivals - delays[:, None]) % 2
        shown, glances = shown - shown.mean(1, keepdims=True), glances - glances.mean(0)
        swings = np.outer(shown.std(1) + 1e-9, np.maximum(glances.std(0), _LEAST_SWING))
        fits = (shown @ glances / len(frames) / swings).max(1)
        if fits.max() > _FOLLOWS:
            return float(delays[fits >= fits.max() - _AS_GOOD].max())
    raise OpaqueError(
        f"the camera did not show the flashes within {MAX_LATENCY} s. "
        "Make this terminal fill a screen, and turn that to the camera"
    )
