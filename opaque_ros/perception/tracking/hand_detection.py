"""Tells a hand, a sleeve or a gripper from a shadow or a change of light."""

import cv2
import numpy as np

from opaque_ros.perception.images import Array, BgrImage, brightest, median, square

# Light is compared in logs of brightness, and edges in grey levels.
_NOISE = np.float32(8)
"""Grey levels added before taking a ratio."""
_TINT, _TINT_IN_SHADE = 0.11, 0.2
"""How far a shadow shifts one channel against another: by so much, and by this share of its
depth.
"""
_DEEPEST_SHADOW = -np.log(0.36)
_BRIGHTER, _SHARP_EDGE = 0.08, 14
"""A place this much brighter, with a new edge this strong, is a thing."""
_SHARP_STEP, _SHARP_SHARE = 0.1, 0.55
"""An outline is sharp when it falls by so much within a pixel, and by this share of the patch's
whole depth.
"""
_UNEVEN, _EXTREMES = 0.16, 8
"""The range of light inside a patch that no shadow has, leaving out one pixel in so many at each
end.
"""


def edges_of(image: BgrImage) -> Array:
    """The largest step in any channel round each pixel."""
    return brightest(cv2.morphologyEx(image, cv2.MORPH_GRADIENT, square(3)))


def is_a_thing(
    frame: BgrImage, expected: BgrImage, differs: Array, changed: Array, fewest: float
) -> bool:
    """Whether the `changed` part of where `frame` `differs` from `expected` has `fewest` pixels of
    something solid.
    """
    ratios = cv2.log((frame + _NOISE) / (expected + _NOISE))
    light = cv2.transform(ratios, np.full((1, 3), 1 / 3))
    tint = brightest(ratios) + brightest(-ratios)
    solid = (tint > _TINT + _TINT_IN_SHADE * np.abs(light)) | (np.abs(light) > _DEEPEST_SHADOW)
    if _area(changed * solid) >= fewest / 2:
        return True
    # No shadow is brighter than the background, and a patch of light has no sharp edge.
    new_edges = cv2.subtract(edges_of(frame), cv2.dilate(edges_of(expected), square(3)))
    solid |= (light > _BRIGHTER) & (cv2.dilate(new_edges, square(3)) > _SHARP_EDGE)
    if _area(changed * solid) >= fewest / 2:
        return True
    # What is left has the background's colour. A shadow is soft at the edge, or else evenly dark
    # inside.
    inside = cv2.erode(changed, square(3), borderValue=(0,)) > 0
    if np.count_nonzero(inside) < fewest:
        return False
    outline = cv2.bitwise_and(cv2.morphologyEx(differs, cv2.MORPH_GRADIENT, square(3)), changed)
    steps = cv2.morphologyEx(light, cv2.MORPH_GRADIENT, square(3))[outline > 0]
    levels = np.sort(light[inside])
    low, typical, high = (
        levels[len(levels) // _EXTREMES],
        median(levels),
        levels[-1 - len(levels) // _EXTREMES],
    )
    sharp = len(steps) > 0 and median(steps) > max(_SHARP_STEP, _SHARP_SHARE * abs(typical))
    return bool(sharp and (high > 0 or high - low > _UNEVEN))


def _area(mask: Array) -> int:
    """Leaving out lines one pixel thin."""
    return cv2.countNonZero(cv2.erode(mask, square(2), borderValue=(0,)))
