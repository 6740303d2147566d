"""Removes the tower's reflection in a glossy table.

A reflection is modelled as a mixture of the table's colour and a small part of the block's. Lengths
are in block widths.
"""

import cv2
import numpy as np

from opaque_ros.perception.colour import Palette
from opaque_ros.perception.images import Array, BgrImage, Point, median
from opaque_ros.perception.reading.blobs import Blob, blobs_in_mask

_MAX_REFLECTANCE = 0.6
_TABLE_WEIGHTS = np.linspace(0.45, 1.1, 14)[:, None]  # in the tower's shadow and out of it
_RESIDUAL_FRACTION = 0.08  # of the block's contrast with the table
_RESIDUAL_LEVELS = 5
_MIN_DEPTH_BELOW_FOOT = 0.2  # a turned block's corner reaches this far
_BLOCK_SAMPLE_HEIGHT = 0.45  # above the foot
_REFLECTION_SAMPLE_DEPTH = 0.3  # at the blob's lower end
_TABLE_SAMPLE_DISTANCE = 0.5  # to each side of the blob


def is_reflection_of(colour: Array, block: Array, table_colours: Array) -> bool:
    """Whether `colour` is a faint reflection of `block` in a table of one of these colours."""
    for table in table_colours.astype(np.float32):
        remainder = colour - _TABLE_WEIGHTS * table
        reflectance = np.clip(remainder @ block / (block @ block + 1), 0, _MAX_REFLECTANCE)
        residual = np.linalg.norm(remainder - reflectance[:, None] * block, axis=1).min()
        contrast = np.linalg.norm(block - table)
        is_faint = np.linalg.norm(colour - block) > (1 - _MAX_REFLECTANCE) * contrast
        if is_faint and residual < _RESIDUAL_LEVELS + _RESIDUAL_FRACTION * contrast:
            return True
    return False


def remove_reflection(
    blob: Blob, image: BgrImage, foot: Point, block_width: float, palette: Palette, gain: Array
) -> list[Blob]:
    """What is left of `blob` without the reflection of a tower whose foot is at `foot`."""
    left, top, right, bottom = blob.box
    reaches_below = bottom >= foot[1] + _MIN_DEPTH_BELOW_FOOT * block_width
    in_line = left - block_width / 2 < foot[0] < right + block_width / 2
    if not (reaches_below and in_line):
        return [blob]

    crop = image[top:bottom, left:right]
    depth = max(1, round(_REFLECTION_SAMPLE_DEPTH * block_width))
    lower_end = median(crop[-depth:][blob.mask[-depth:] > 0]).astype(np.float32)
    distance = round(_TABLE_SAMPLE_DISTANCE * block_width)
    table_columns = np.clip([left - distance, right + distance], 0, image.shape[1] - 1)
    table_colours = median(image[max(0, bottom - depth) : bottom, table_columns])

    block_row = round(foot[1] - _BLOCK_SAMPLE_HEIGHT * block_width) - top
    if block_row < 0:  # the blob holds no block, so it is all reflection or none
        shades = palette.class_colours(blob.colour_class) / gain
        mirrored = any(is_reflection_of(lower_end, shade, table_colours) for shade in shades)
        return [] if mirrored else [blob]
    block = median(crop[block_row][blob.mask[block_row] > 0]).astype(np.float32)
    if not is_reflection_of(lower_end, block, table_colours):
        return [blob]
    return _cut_at_table(blob, crop, block_row, lower_end, block_width)


def _cut_at_table(
    blob: Blob, crop: BgrImage, block_row: int, reflection: Array, block_width: float
) -> list[Blob]:
    """End each column where it turns from its colour at `block_row` to that of the reflection."""
    lower = cv2.blur(crop, (3, 3))[block_row:].astype(np.float32)
    from_reflection = np.linalg.norm(lower - reflection, axis=2)
    from_block = np.linalg.norm(lower - lower[0], axis=2)
    last_rows = block_row + np.cumsum(from_reflection - from_block, axis=0).argmax(0)
    mask = blob.mask * (np.arange(len(crop))[:, None] <= last_rows)
    return blobs_in_mask(mask, blob.colour_class, blob.box[:2], block_width)
