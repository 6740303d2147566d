"""A glossy table mirrors the tower.

The image is the table's colour with a faint share of the block's.
"""

import cv2
import numpy as np

from opaque_ros.perception.colour import Palette
from opaque_ros.perception.images import Array, BgrImage, median
from opaque_ros.perception.reading.blobs import Patch, pieces_of

_BRIGHTEST_IMAGE = 0.6
"""The largest share of a block's colour that a table is taken to mirror."""
_TABLE_SHARES = np.linspace(0.45, 1.1, 14)[:, None]
"""How much of the table's own colour may be left, in the tower's shadow and out of it."""
_MISMATCH, _NOISE = 0.08, 5
"""How far a colour may be from such a mixture: a share of the block's contrast with the table, and
grey levels.
"""
_BELOW = 0.2
"""How far below the foot a patch must reach to be suspected, in block widths.

A turned block's corner does.
"""
_ABOVE = 0.45
"""How far above the foot the block's own colour is taken, in block widths."""
_TIP = 0.3
"""How much of the lower end of a patch gives the image's colour, in block widths."""
_BESIDE = 0.5
"""How far to each side of a patch the table's colour is taken, in block widths."""


def is_mirrored(colour: Array, block: Array, tables: Array) -> bool:
    """Whether `colour` is a faint image of `block` on a table of one of the colours `tables`."""
    for table in tables.astype(np.float32):
        rest = colour - _TABLE_SHARES * table
        shares = np.clip(rest @ block / (block @ block + 1), 0, _BRIGHTEST_IMAGE)
        # A mirror adds to the table's light or replaces it, so the two shares cannot both be small.
        misses = np.linalg.norm(rest - shares[:, None] * block, axis=1)
        reach = np.linalg.norm(block - table)
        if (
            misses.min() < _NOISE + _MISMATCH * reach
            and np.linalg.norm(colour - block) > (1 - _BRIGHTEST_IMAGE) * reach
        ):
            return True
    return False


def without_reflections(
    patches: list[Patch],
    pixels: BgrImage,
    foot: tuple[float, float],
    width: float,
    shades: Palette,
    gain: Array,
) -> list[Patch]:
    """`patches`, less the images of a tower whose `foot` should be at that point of `pixels`."""
    kept = []
    for patch in patches:
        left, top, right, bottom = patch.box
        if bottom < foot[1] + _BELOW * width or not left - width / 2 < foot[0] < right + width / 2:
            kept.append(patch)
            continue
        area, tip = pixels[top:bottom, left:right], max(1, round(_TIP * width))
        image = median(area[-tip:][patch.mask[-tip:] > 0]).astype(np.float32)
        sides = np.clip(
            [left - round(_BESIDE * width), right + round(_BESIDE * width)], 0, pixels.shape[1] - 1
        )
        tables = median(pixels[max(0, bottom - tip) : bottom, sides])
        start = round(foot[1] - _ABOVE * width) - top
        if start < 0:
            if not any(
                is_mirrored(image, shade / gain, tables)
                for shade in shades.colours_of(patch.family)
            ):
                kept.append(patch)
        elif is_mirrored(
            image, median(area[start][patch.mask[start] > 0]).astype(np.float32), tables
        ):
            kept += _above_the_table(patch, area, start, image, width)
        else:
            kept.append(patch)
    return kept


def _above_the_table(
    patch: Patch, area: BgrImage, start: int, image: Array, width: float
) -> list[Patch]:
    """Each column of `patch`, down to where it turns from its colour at the row `start` to that of
    its `image`.
    """
    lower = cv2.blur(area, (3, 3))[start:].astype(np.float32)
    like_block = np.linalg.norm(lower - image, axis=2) - np.linalg.norm(lower - lower[0], axis=2)
    ends = start + np.cumsum(like_block, axis=0).argmax(0)
    mask = patch.mask * (np.arange(len(area))[:, None] <= ends)
    return pieces_of(mask, patch.family, patch.box[:2], width)
