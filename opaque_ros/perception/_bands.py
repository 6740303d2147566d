"""Finds the colours of a known tower in a box, before any colour is known."""

import itertools

import cv2
import numpy as np

from opaque_ros.perception.colour import distance, tone, unclipped
from opaque_ros.perception.images import Array, BgrImage, Box, median

# Colour distances are in the units of `distance`.
_ROWS, _COLUMNS, _PICKED = 150, 30, 9
"""The box is resampled to this size, and so many pixels of each row give its colour."""
_BESIDE, _BESIDE_PIXELS = 0.25, 3
"""How far outside the box the background is sampled, in box widths, and half the sample's width."""
_STANDS_OUT = 3.0
"""The distance from the background beyond which a pixel is no likelier to be a block."""
_FAR = 6.0
"""The most that one row of another colour, such as a seam or a glint, costs a band."""
_FAINT, _FAINT_COST = 1.5, 2.0
"""A row nearer than this to the background costs a band so much for each unit that it is nearer."""
_LEFT_OUT = 1.3
"""What a row outside every band costs, for each unit that it stands out."""
_USUAL_SHARE, _ODD_SHARE_COST = 0.5, 12
"""How far the log of a band's length may be from its share of the blocks, and what more costs when
squared.
"""
_THINNEST = 3
"""In rows."""


def find_bands(
    image: BgrImage, box: Box, counts: list[int], within: Array
) -> tuple[list[float], list[Array]]:
    """Cut the box into one band of even colour for each run, leaving out any background above and
    below.

    Args:
        counts: the number of blocks in each run, bottom up.
        within: a mask of `image`, outside which there is no tower.

    Returns:
        The rows that bound the bands and the colour of each, bottom up.
    """
    x0, y0, x1, y1 = box
    inner, allowed = (
        cv2.resize(each[y0:y1, x0:x1], (_COLUMNS, _ROWS), interpolation=cv2.INTER_AREA)[::-1]
        for each in (image, within)
    )
    reach = round(_BESIDE * (x1 - x0))
    beside = [
        image[y0:y1, max(0, x - _BESIDE_PIXELS) : x + _BESIDE_PIXELS]
        for x in (x0 - reach, x1 + reach)
        if x > 0
    ]
    sides = [
        cv2.resize(side, (1, _ROWS), interpolation=cv2.INTER_AREA)[::-1]
        for side in beside
        if side.size
    ]
    tones = tone(inner)
    contrast = np.min([distance(tones, tone(side)) for side in sides or [inner[:, :1]]], axis=0)
    contrast = np.minimum(contrast, _STANDS_OUT) * (allowed / 255)
    # A loose box or a leaning tower leaves background in each row, so keep the pixels that differ
    # most from it.
    middling = contrast + allowed / 255 - _STANDS_OUT * np.abs(np.linspace(-0.5, 0.5, _COLUMNS))
    picked = np.argsort(-middling, axis=1)[:, :_PICKED]
    colours = median(np.take_along_axis(inner, picked[..., None], 1).swapaxes(0, 1)).astype(
        np.float32
    )
    cuts = _cut(tone(unclipped(colours)), median(np.take_along_axis(contrast, picked, 1).T), counts)
    middles = [
        colours[(3 * low + high) // 4 : (low + 3 * high) // 4 + 1]
        for low, high in itertools.pairwise(cuts)
    ]
    return [y1 - cut * (y1 - y0) / _ROWS for cut in cuts], [median(middle) for middle in middles]


def _cut(tones: Array, foreign: Array, counts: list[int]) -> list[int]:
    """The cheapest cuts, by dynamic programming.

    A band pays for its spread, and background for standing out.
    """
    apart = np.minimum(distance(tones[:, None], tones[None], fine=True), _FAR)
    sums = np.pad(
        np.cumsum(apart + np.maximum(_FAINT - foreign, 0) * _FAINT_COST, axis=1), ((0, 0), (1, 0))
    )
    spread = (sums[:, None, :] - sums[:, :, None]).min(0)
    lengths = np.arange(_ROWS + 1)[None] - np.arange(_ROWS + 1)[:, None]
    outside = np.pad(np.cumsum(_LEFT_OUT * foreign), (1, 0))
    cost, choices = outside, []
    for count in counts:
        share = np.maximum(lengths, 1) / (_ROWS * count / sum(counts))
        odd = _ODD_SHARE_COST * np.maximum(np.abs(np.log(share)) - _USUAL_SHARE, 0) ** 2
        options = np.where(lengths >= _THINNEST, cost[:, None] + spread + odd, np.inf)
        cost = options.min(0)
        choices.append(options.argmin(0))
    cuts = [int((cost + outside[-1] - outside).argmin())]
    for choice in reversed(choices):
        cuts.append(int(choice[cuts[-1]]))
    return cuts[::-1]
