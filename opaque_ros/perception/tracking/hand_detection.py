"""Tells a hand, a sleeve or a gripper from a shadow or a change of light.

The frame is compared with the background as the log of their ratio, which a shadow lowers about
equally in all three channels. `background` asks this of the person zone and the tower's
surroundings, and the watcher reports any solid object there as a hand.
"""

import cv2
import numpy as np

from opaque_ros.perception.images import Array, BgrImage, kernel, max_channel, median

_NOISE_LEVELS = np.float32(8)  # grey levels added before taking a ratio
_SHADOW_TINT = 0.11  # how far a shadow may shift one channel against another...
_SHADOW_TINT_PER_DEPTH = 0.2  # ...plus this fraction of its depth
_MAX_SHADOW_DEPTH = -np.log(0.36)
_MIN_BRIGHTENING = 0.08
_MIN_NEW_EDGE_LEVELS = 14
_SHARP_STEP = 0.1  # a sharp outline changes by this much within a pixel...
_SHARP_STEP_FRACTION = 0.55  # ...and by this fraction of the region's whole depth
_MAX_SHADOW_RANGE = 0.16  # between the darkest and the lightest eighth of a shadow


def edge_strength(image: BgrImage) -> Array:
    """The morphological gradient at each pixel, in the channel where it is largest."""
    return max_channel(cv2.morphologyEx(image, cv2.MORPH_GRADIENT, kernel(3)))


def is_solid_object(
    frame: BgrImage, expected: BgrImage, foreground: Array, candidate: Array, min_area: float
) -> bool:
    """Whether the mask `candidate` holds `min_area` pixels of a solid object.

    Args:
        foreground: the mask of where `frame` differs from `expected`. `candidate` is part of it.
    """
    log_ratios = cv2.log((frame + _NOISE_LEVELS) / (expected + _NOISE_LEVELS))
    brightening = cv2.transform(log_ratios, np.full((1, 3), 1 / 3))
    depth = np.abs(brightening)

    # A shadow neither changes the colour much nor is very dark.
    tint = max_channel(log_ratios) + max_channel(-log_ratios)
    solid = (tint > _SHADOW_TINT + _SHADOW_TINT_PER_DEPTH * depth) | (depth > _MAX_SHADOW_DEPTH)
    if _area_without_thin_lines(candidate * solid) >= min_area / 2:
        return True

    # No shadow is brighter than the background, and a patch of light has no sharp edge.
    new_edges = cv2.subtract(edge_strength(frame), cv2.dilate(edge_strength(expected), kernel(3)))
    near_new_edge = cv2.dilate(new_edges, kernel(3)) > _MIN_NEW_EDGE_LEVELS
    solid |= (brightening > _MIN_BRIGHTENING) & near_new_edge
    if _area_without_thin_lines(candidate * solid) >= min_area / 2:
        return True

    # What is left has the background's colour. A shadow has a soft edge, or else is evenly dark.
    interior = cv2.erode(candidate, kernel(3), borderValue=(0,)) > 0
    if np.count_nonzero(interior) < min_area:
        return False
    levels = np.sort(brightening[interior])
    darkest, lightest = levels[len(levels) // 8], levels[-1 - len(levels) // 8]
    is_evenly_dark = lightest <= 0 and lightest - darkest <= _MAX_SHADOW_RANGE
    outline = cv2.morphologyEx(foreground, cv2.MORPH_GRADIENT, kernel(3)) & candidate
    steps = cv2.morphologyEx(brightening, cv2.MORPH_GRADIENT, kernel(3))[outline > 0]
    sharp_step = max(_SHARP_STEP, _SHARP_STEP_FRACTION * abs(median(levels)))
    return bool(len(steps) > 0 and median(steps) > sharp_step and not is_evenly_dark)


def _area_without_thin_lines(mask: Array) -> int:
    return cv2.countNonZero(cv2.erode(mask, kernel(2), borderValue=(0,)))
