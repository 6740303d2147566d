"""Learns the room's colours, so that wood, cloth or a lamp's glow is not taken for the block that
it resembles.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from opaque_ros.perception.calibration.model import Rgb
from opaque_ros.perception.colour import Palette, bgr, distance, rgb, tone
from opaque_ros.perception.images import Array, BgrImage, Box, median, square
from opaque_ros.perception.tracking.background import shrunk

# Colour distances are in the units of `distance`.
_ROOM_WIDTH, _BLOCK_PIXELS = 90, 8
"""The width in pixels at which the whole picture is sampled, and at which a block is when its
neighbourhood is.
"""
_NEAR = 2.0
"""How far round the tower, and the space above it, is its neighbourhood, in block widths."""
_MOST = 12
"""How many colours are kept of the room, and how many more of the neighbourhood."""
_SAME_COLOUR, _UNLIKE_A_BLOCK = 0.8, 1.3
"""Pixels this near make one colour.

One that is nearer than that to a block cannot be told from it.
"""
_CANDIDATES = 40
_RAREST, _RAREST_VIVID, _VIVID = 0.005, 0.04, 0.35
"""The least share of the picture that counts.

A small thing of this saturation may well be an uncalibrated block.
"""
_SMALLEST_NEAR = 0.1
"""The least area that counts in the neighbourhood, in square block widths."""
_FLAT = 24
"""A pixel whose neighbours differ by more grey levels than this is a blend of two things."""
_ON_THE_TOWER = 0.03
"""A colour that this share of the tower has is a block's, in shade or in full light."""


def find_surroundings(
    image: BgrImage, tower: Box, width: float, palette: Palette, faces: Array
) -> tuple[Rgb, ...]:
    """The room's commonest colours, and then its `lookalikes`.

    Args:
        image: with a tower of blocks `width` wide in the box `tower`.
        faces: a sample of that tower's pixels.
    """
    room = _outside(shrunk(image, _ROOM_WIDTH), np.multiply(tower, _ROOM_WIDTH / image.shape[1]))
    common = [
        colour
        for colour, count in _commonest(room, palette, _RAREST * len(room))
        if count > _RAREST_VIVID * len(room) or tone(colour)[1] < _VIVID
    ]
    return _not_on(faces, common) + lookalikes(image, tower, width, palette, faces, is_empty=False)


def lookalikes(
    image: BgrImage, tower: Box, width: float, palette: Palette, faces: Array, *, is_empty: bool
) -> tuple[Rgb, ...]:
    """The colours near the tower's place that `palette` would take for a block's, but that can be
    told from one.
    """
    left, right = (max(0, round(x)) for x in (tower[0] - _NEAR * width, tower[2] + _NEAR * width))
    part, scale = image[: round(tower[3] + _NEAR * width), left:right], _BLOCK_PIXELS / width
    small = cv2.resize(part, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    nearby = _outside(small, None if is_empty else np.subtract(tower, (left, 0, left, 0)) * scale)
    if len(nearby):
        nearby = nearby[palette.label(nearby[None])[0] > 0]
    return _not_on(
        faces,
        [colour for colour, _ in _commonest(nearby, palette, _SMALLEST_NEAR * _BLOCK_PIXELS**2)],
    )


def _not_on(faces: Array, colours: list[Array]) -> tuple[Rgb, ...]:
    own = tone(faces)
    return tuple(
        rgb(each)
        for each in colours
        if np.mean(distance(own, tone(each)) < _SAME_COLOUR) < _ON_THE_TOWER
    )


def unlike_blocks(surroundings: Sequence[Rgb], palette: Palette) -> tuple[Rgb, ...]:
    """Those of `surroundings` that can be told from every block."""
    return tuple(
        each for each in surroundings if palette.nearest(tone(bgr([each])))[0] > _UNLIKE_A_BLOCK
    )


def _outside(picture: BgrImage, box: Array | None) -> Array:
    """The pixels of `picture` that are not in `box`, nor on an edge."""
    kept = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, square(2)).max(2) < _FLAT
    if box is not None:
        x0, y0, x1, y1 = np.rint(box).astype(int)
        kept[max(0, y0 - 1) : y1 + 1, max(0, x0 - 1) : x1 + 1] = False
    return np.asarray(picture[kept])


def _commonest(pixels: Array, palette: Palette, fewest: float) -> list[tuple[Array, int]]:
    """The colours that at least `fewest` of `pixels` have, with their counts, other than the
    blocks' own.
    """
    found: list[tuple[Array, int]] = []
    if not len(pixels):
        return found
    tones = tone(pixels)
    free = palette.nearest(tones) > _UNLIKE_A_BLOCK
    while len(found) < _MOST and free.any():
        candidates = np.flatnonzero(free)[:: max(1, np.count_nonzero(free) // _CANDIDATES)]
        near = (distance(tones[None], tones[candidates, None]) < _SAME_COLOUR) & free
        group = near[near.sum(1).argmax()]
        if group.sum() < fewest:
            break
        found.append((median(pixels[group]), int(group.sum())))
        free &= ~group
    return found
