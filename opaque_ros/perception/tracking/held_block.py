"""Measures the block that the gripper is setting down, so that the arm can centre it.

The last confirmed tower gives the rows in which the block must be. A finger may hide its middle, so
only its two sides are used, and the edge between its lighter and its darker face. Lengths are in
block widths unless stated otherwise.
"""

import math

import cv2
import numpy as np

from opaque_ros.perception.calibration.model import Calibration
from opaque_ros.perception.colour import Palette
from opaque_ros.perception.images import Array, BgrImage, apply_gain
from opaque_ros.perception.sight import HeldBlock

_SEARCH_RADIUS = 1.3  # to each side of the tower's axis
_SEARCH_HEIGHTS = 0.15, 0.85  # above the tower, as fractions of the shortest block's height
_TOP_FACE_DEPTH = 0.25  # seen from above, a block begins this far below the tower's highest row
_UPPER_ROWS = 0.6  # the fraction of searched rows that is clear of the lower block's top face
_MIN_ROWS = 4
_MIN_WIDTH, _MAX_WIDTH = 0.9, 1.5  # from facing the camera to showing it a corner
_WIDTH_TOLERANCE = 0.12
_SIDE_TOLERANCE = 0.06  # how far a side may stray from a vertical line, beyond one pixel
_MIN_STRAIGHT_ROWS = 0.7  # as a fraction
_MIN_FACE_CONTRAST = 0.05  # as a fraction of the lighter face's brightness


class HeldBlockDetector:
    """Finds a block directly above the tower, in images from a calibrated camera."""

    def __init__(self, calibration: Calibration) -> None:
        self._stand = calibration.stand
        self._palette = Palette(calibration.colours, calibration.surroundings)
        self._block_height = min(block.height for block in calibration.blocks.values())
        zone = calibration.person_zone
        person_is_left = zone and (zone[0] + zone[2]) / 2 < self._stand.foot[0]
        self._toward_person = -1 if person_is_left else 1

    def find(self, image: BgrImage, gain: Array, tower_top: float) -> HeldBlock | None:
        """Measure the block on the row `tower_top`, or return None unless one is clearly there.

        Args:
            gain: for each channel, what undoes the light's drift since calibration.
        """
        stand = self._stand
        rise = stand.foot[1] - tower_top + self._block_height * stand.block_width / 2
        axis = stand.foot[0] + stand.slant * rise
        width = stand.block_width + stand.taper * rise
        left, right = round(axis - _SEARCH_RADIUS * width), round(axis + _SEARCH_RADIUS * width)
        bottom, top = (
            round(tower_top - fraction * self._block_height * width) for fraction in _SEARCH_HEIGHTS
        )
        searched_rows = bottom - top
        if top < 0 or left < 0 or right > image.shape[1] or searched_rows < _MIN_ROWS:
            return None

        crop = image[top : round(tower_top + _TOP_FACE_DEPTH * width), left:right]
        pixels = apply_gain(self._deskew(crop), gain)
        labels = self._palette.label(pixels)
        searched = labels[:searched_rows]
        if not searched.any():
            return None
        is_block = labels == np.bincount(searched[searched > 0]).argmax()
        upper, lower = np.split(is_block, [int(_UPPER_ROWS * len(searched))])
        sides = _find_sides(upper, width) or _find_sides_below_finger(upper, lower, width)
        if sides is None:
            return None

        offset = self._toward_person * (left + sum(sides) / 2 - axis) / width
        faces = np.s_[: len(searched), round(sides[0]) : round(sides[1])]
        yaw = _estimate_yaw(pixels[faces], is_block[faces]) if stand.face_on else 0.0
        width_at_yaw = math.cos(math.radians(yaw)) + abs(math.sin(math.radians(yaw)))
        if (sides[1] - sides[0]) / width < width_at_yaw - _WIDTH_TOLERANCE:
            yaw = 0.0  # too narrow to be turned, so the step in brightness is a shadow's edge
        return HeldBlock(round(offset, 3), round(yaw, 1))

    def _deskew(self, crop: BgrImage) -> BgrImage:
        """Shear `crop` about its middle row, so that the vertical runs straight up it."""
        rows, columns = crop.shape[:2]
        slant = self._stand.slant
        shear = np.array([[1, slant, -slant * (rows - 1) / 2], [0, 1, 0]], np.float32)
        return cv2.warpAffine(
            crop, shear, (columns, rows), flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE
        )


def _find_sides(is_block: Array, width: float) -> tuple[float, float] | None:
    """The left and right edges of a mask, if they are vertical and about one `width` apart."""
    extents = _row_extents(is_block)
    typical = np.median(extents, axis=0)
    on_both_lines = (np.abs(extents - typical) <= 1 + _SIDE_TOLERANCE * width).all(axis=1)
    straight = is_block.any(axis=1) & on_both_lines
    touches_border = typical[0] == 0 or typical[1] == is_block.shape[1]
    if straight.mean() < _MIN_STRAIGHT_ROWS or touches_border:
        return None
    left, right = extents[straight].mean(axis=0).tolist()
    return (left, right) if _MIN_WIDTH <= (right - left) / width <= _MAX_WIDTH else None


def _find_sides_below_finger(
    upper: Array, lower: Array, width: float
) -> tuple[float, float] | None:
    """If a finger hides one side in rows of `upper`, find rows below that continue the other."""
    extents = _row_extents(upper)
    partly_hidden = extents[extents[:, 1] - extents[:, 0] <= width]
    if len(partly_hidden) < _MIN_ROWS:
        return None
    partial = np.median(partly_hidden, axis=0)
    for row in range(len(lower) - _MIN_ROWS + 1):
        sides = _find_sides(lower[row : row + _MIN_ROWS], width)
        if sides and np.abs(partial - sides).min() <= 1:
            return sides
    return None


def _row_extents(mask: Array) -> Array:
    """For each row, its first column and the one after its last."""
    return np.stack([mask.argmax(axis=1), mask.shape[1] - mask[:, ::-1].argmax(axis=1)], axis=1)


def _estimate_yaw(pixels: BgrImage, is_block: Array) -> float:
    """Degrees anticlockwise, from the widths of the two faces. Such a turn shows the left one."""
    counts = is_block.sum(axis=0)
    columns = np.flatnonzero(counts[1:-1]) + 1  # the outermost are mixed with the background
    if len(columns) < 2:
        return 0.0
    totals = (cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY) * is_block).sum(axis=0)
    brightness = totals[columns] / counts[columns]

    # As in Otsu's method, take the split with the greatest variance between its two parts.
    left_count = np.arange(1, len(columns))
    right_count = len(columns) - left_count
    left_sum = np.cumsum(brightness)[:-1]
    left_mean, right_mean = left_sum / left_count, (brightness.sum() - left_sum) / right_count
    split = np.argmax(left_count * right_count * (left_mean - right_mean) ** 2)
    darker, lighter = sorted((left_mean[split], right_mean[split]))
    if lighter - darker < _MIN_FACE_CONTRAST * lighter:
        return 0.0

    left_face, right_face = columns[split] + 1, len(counts) - columns[split + 1]
    narrower = min(left_face, right_face)
    yaw = math.degrees(math.atan2(narrower, len(counts) - narrower))
    return yaw if left_face < right_face else -yaw
