"""Finds the colours of a known tower in a box, before any block's colour is known.

The box is reduced to one colour for each row. Dynamic programming then cuts those rows into one
band for each run of blocks, with background above and below. Distances are `colour_distance`s.
"""

import itertools

import cv2
import numpy as np

from opaque_ros.perception.colour import colour_distance, to_hsv, unclip
from opaque_ros.perception.images import Array, BgrImage, Box, median

_ROWS, _COLUMNS = 150, 30  # the box is resampled to this size
_PIXELS_PER_ROW = 9  # that give the row's colour
_BACKGROUND_DISTANCE = 0.25  # box widths outside the box, where the background is sampled
_BACKGROUND_HALF_WIDTH = 3  # pixels
_MAX_CONTRAST = 3.0  # a pixel further from the background is no likelier to be a block

_MAX_ROW_COST = 6.0  # for a row of another colour inside a band, such as a seam or a glint
_MIN_CONTRAST, _LOW_CONTRAST_COST = 1.5, 2.0  # per unit of contrast that a row in a band lacks
_LEFT_OUT_COST = 1.3  # per unit of contrast of a row outside every band
_LOG_LENGTH_TOLERANCE, _ODD_LENGTH_COST = 0.5, 12  # relative to a band's share of the blocks
_MIN_BAND_ROWS = 3


def find_colour_bands(
    image: BgrImage, box: Box, counts: list[int], within: Array
) -> tuple[list[float], list[Array]]:
    """Return the rows that bound the bands, and each band's colour, both bottom up.

    Args:
        counts: the number of blocks in each run, bottom up.
        within: a mask of `image`, outside which there is no tower.
    """
    _, top, _, bottom = box
    colours, contrasts = _row_colours(image, box, within)
    cuts = _best_cuts(to_hsv(unclip(colours)), contrasts, counts)
    band_colours = []
    for start, end in itertools.pairwise(cuts):
        middle_half = colours[(3 * start + end) // 4 : (start + 3 * end) // 4 + 1]
        band_colours.append(median(middle_half))
    return [bottom - cut * (bottom - top) / _ROWS for cut in cuts], band_colours


def _row_colours(image: BgrImage, box: Box, within: Array) -> tuple[Array, Array]:
    """For each resampled row, bottom up, the tower's colour and its contrast with the room."""
    left, top, right, bottom = box
    pixels = _resample_upward(image[top:bottom, left:right], _COLUMNS)
    allowed = _resample_upward(within[top:bottom, left:right], _COLUMNS) / 255
    distance = round(_BACKGROUND_DISTANCE * (right - left))
    backgrounds = []
    for x in (left - distance, right + distance):
        strip = image[top:bottom, max(0, x - _BACKGROUND_HALF_WIDTH) : x + _BACKGROUND_HALF_WIDTH]
        if x > 0 and strip.size:
            backgrounds.append(_resample_upward(strip, 1))
    hsv = to_hsv(pixels)
    distances = [colour_distance(hsv, to_hsv(side)) for side in backgrounds or [pixels[:, :1]]]
    contrast = np.minimum(np.min(distances, axis=0), _MAX_CONTRAST) * allowed

    # A loose box or a leaning tower leaves background in each row, so take the pixels that contrast
    # most with it, preferring those near the centre.
    off_centre = np.abs(np.linspace(-0.5, 0.5, _COLUMNS))
    scores = contrast + allowed - _MAX_CONTRAST * off_centre
    chosen = np.argsort(-scores, axis=1)[:, :_PIXELS_PER_ROW]
    chosen_pixels = np.take_along_axis(pixels, chosen[..., None], axis=1)
    chosen_contrasts = np.take_along_axis(contrast, chosen, axis=1)
    return median(chosen_pixels.swapaxes(0, 1)).astype(np.float32), median(chosen_contrasts.T)


def _resample_upward(image: Array, columns: int) -> Array:
    return cv2.resize(image, (columns, _ROWS), interpolation=cv2.INTER_AREA)[::-1]


def _best_cuts(hsv: Array, contrasts: Array, counts: list[int]) -> list[int]:
    """The cheapest cuts. A band pays for its spread of colour, and background for its contrast."""
    distances = colour_distance(hsv[:, None], hsv[None], same_image=True)
    low_contrast_cost = np.maximum(_MIN_CONTRAST - contrasts, 0) * _LOW_CONTRAST_COST
    row_costs = np.minimum(distances, _MAX_ROW_COST) + low_contrast_cost
    sums = np.pad(np.cumsum(row_costs, axis=1), ((0, 0), (1, 0)))
    # By start and end: a band's cost around whichever row's colour suits it best, and its length.
    band_costs = (sums[:, None, :] - sums[:, :, None]).min(0)
    lengths = np.arange(_ROWS + 1)[None] - np.arange(_ROWS + 1)[:, None]
    background_below = np.pad(np.cumsum(_LEFT_OUT_COST * contrasts), (1, 0))

    cost_by_end, best_starts = background_below, []
    for count in counts:
        log_ratio = np.log(np.maximum(lengths, 1) / (_ROWS * count / sum(counts)))
        length_costs = _ODD_LENGTH_COST * np.maximum(abs(log_ratio) - _LOG_LENGTH_TOLERANCE, 0) ** 2
        totals = cost_by_end[:, None] + band_costs + length_costs
        totals = np.where(lengths >= _MIN_BAND_ROWS, totals, np.inf)
        cost_by_end = totals.min(0)
        best_starts.append(totals.argmin(0))

    cuts = [int((cost_by_end + background_below[-1] - background_below).argmin())]
    for starts in reversed(best_starts):
        cuts.append(int(starts[cuts[-1]]))
    return cuts[::-1]
