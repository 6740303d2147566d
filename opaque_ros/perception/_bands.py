"""Finds the colours of a known tower in a box, before any colour is known."""

import itertools

import cv2
import numpy as np

from opaque_ros.perception._colours import distance, rgb, tone, unclipped
from opaque_ros.perception._pixels import Array, Box, Image, median
from opaque_ros.perception.calibration import Rgb

_ROWS = 150
_FAR = 6.0


def find_bands(image: Image, box: Box, counts: list[int]) -> tuple[list[float], list[Array]]:
    """Cut the box into one band of even colour for each run, leaving out any background above and below.

    Args:
        counts: the number of blocks in each run, bottom up.

    Returns:
        The rows that bound the bands and the colour of each, bottom up.
    """
    x0, y0, x1, y1 = box
    inner = cv2.resize(image[y0:y1, x0:x1], (30, _ROWS), interpolation=cv2.INTER_AREA)[::-1]
    beside = [image[y0:y1, max(0, x - 3) : x + 3] for x in (x0 - (x1 - x0) // 4, x1 + (x1 - x0) // 4) if x > 0]
    sides = [cv2.resize(side, (1, _ROWS), interpolation=cv2.INTER_AREA)[::-1] for side in beside if side.size]
    tones = tone(inner)
    contrast = np.min([distance(tones, tone(side)) for side in sides or [inner[:, :1]]], axis=0)
    # A loose box or a leaning tower leaves background in each row, so keep the pixels that differ most from it.
    middling = np.minimum(contrast, 3) - np.abs(np.linspace(-1.5, 1.5, 30))
    picked = np.argsort(-middling, axis=1)[:, :9]
    colours = median(np.take_along_axis(inner, picked[..., None], 1).swapaxes(0, 1)).astype(np.float32)
    foreign = np.minimum(median(np.take_along_axis(contrast, picked, 1).T), 3.0)
    cuts = _cut(tone(unclipped(colours)), foreign, counts)
    middles = [colours[(3 * low + high) // 4 : (low + 3 * high) // 4 + 1] for low, high in itertools.pairwise(cuts)]
    return [y1 - cut * (y1 - y0) / _ROWS for cut in cuts], [median(middle) for middle in middles]


def _cut(tones: Array, foreign: Array, counts: list[int]) -> list[int]:
    """The cheapest cuts, by dynamic programming. A band pays for its spread, and background for standing out."""
    apart = np.minimum(distance(tones[:, None], tones[None], fine=True), _FAR) + np.maximum(1.5 - foreign, 0) * 2
    sums = np.pad(np.cumsum(apart, axis=1), ((0, 0), (1, 0)))
    spread = (sums[:, None, :] - sums[:, :, None]).min(0)
    lengths = np.arange(_ROWS + 1)[None] - np.arange(_ROWS + 1)[:, None]
    outside = np.pad(np.cumsum(1.3 * foreign), (1, 0))
    cost, choices = outside, []
    for count in counts:
        share = np.maximum(lengths, 1) / (_ROWS * count / sum(counts))
        odd = 12 * np.maximum(np.abs(np.log(share)) - 0.5, 0) ** 2
        options = np.where(lengths >= 3, cost[:, None] + spread + odd, np.inf)
        cost = options.min(0)
        choices.append(options.argmin(0))
    cuts = [int((cost + outside[-1] - outside).argmin())]
    for choice in reversed(choices):
        cuts.append(int(choice[cuts[-1]]))
    return cuts[::-1]


def find_surroundings(thumbnail: Image, tower: Box, blocks: Array) -> tuple[Rgb, ...]:
    """A picture's colours outside the box `tower`, the commonest first, less those like the `blocks`' tones."""
    outside = np.ones(thumbnail.shape[:2], bool)
    outside[max(0, tower[1] - 1) : tower[3] + 1, max(0, tower[0] - 1) : tower[2] + 1] = False
    pixels = thumbnail[outside][::3]
    found: list[Rgb] = []
    if not len(pixels):
        return ()
    tones = tone(pixels)
    free = distance(tones[:, None], blocks[None]).min(1) > 1.3
    while len(found) < 12 and free.mean() > 0.01:
        candidates = np.flatnonzero(free)[:: max(1, np.count_nonzero(free) // 40)]
        near = (distance(tones[None], tones[candidates, None]) < 0.8) & free
        group = near[near.sum(1).argmax()]
        if group.mean() < 0.005:
            break
        # A small vivid thing may well be an uncalibrated block.
        if group.mean() > 0.04 or median(tones[group])[1] < 0.35:
            found.append(rgb(median(pixels[group])))
        free &= ~group
    return tuple(found)
