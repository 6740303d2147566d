"""Measures the block that the gripper is setting down, so that the arm can centre it before letting
go.

The last confirmed tower says in which rows the block must be. A finger may hide its middle, so only
its outline is used, and the edge between its lighter and its darker face.
"""

import math

import cv2
import numpy as np

from opaque_ros.perception.calibration.model import Calibration
from opaque_ros.perception.colour import Palette, amplified
from opaque_ros.perception.images import Array, BgrImage
from opaque_ros.perception.sight import HeldBlock

# Lengths are in block widths.
_SEARCHED = 1.3
"""How far to each side of the tower's place the block is looked for."""
_NARROWEST, _WIDEST = 0.9, 1.5
"""The outline of one block, from facing the camera to showing it a corner."""
_TOP_FACE = 0.25
"""How far below a tower's highest row the next block may begin, where the camera looks down on
it.
"""
_WIDTH_ERROR = 0.12
_RAGGED = 0.06
"""How far a side of the outline may stray from a vertical line, beyond one pixel."""

_ROWS = (0.15, 0.85)
"""The part of the shortest block's height that is looked at."""
_UPPER_ROWS = 0.6
"""The share of those rows that lie above the top face of the block below, which may be of the same
colour.
"""
_STRAIGHT_ROWS = 0.7
"""The share of the rows in which both sides must be on their lines."""
_FEWEST_ROWS = 4
_LEAST_CONTRAST = 0.05
"""Between the brightness of two faces, as a share of the lighter one's."""


class HeldBlockDetector:
    def __init__(self, calibration: Calibration) -> None:
        self._stand = calibration.stand
        colours = {name: look.colours for name, look in calibration.blocks.items()}
        self._palette = Palette(colours, calibration.surroundings)
        self._shortest = min(look.height for look in calibration.blocks.values())
        zone = calibration.person_zone
        self._toward_person = -1 if zone and (zone[0] + zone[2]) / 2 < self._stand.foot[0] else 1

    def find(self, image: BgrImage, gain: Array, tower_top: float) -> HeldBlock | None:
        """The block that stands on the row `tower_top`, or None unless it has one block's plain
        outline.

        Args:
            gain: for each channel, what undoes the light's drift since calibration.
        """
        stand = self._stand
        rise = stand.foot[1] - tower_top + self._shortest * stand.block_width / 2
        centre, width = stand.foot[0] + stand.slant * rise, stand.block_width + stand.taper * rise
        bottom, top = (round(tower_top - share * self._shortest * width) for share in _ROWS)
        left, right = round(centre - _SEARCHED * width), round(centre + _SEARCHED * width)
        if top < 0 or left < 0 or right > image.shape[1] or bottom - top < _FEWEST_ROWS:
            return None
        pixels = amplified(
            self._upright(image[top : round(tower_top + _TOP_FACE * width), left:right]), gain
        )
        labels = self._palette.label(pixels)
        above = labels[: bottom - top]
        if not above.any():
            return None
        is_block = labels == np.bincount(above[above > 0]).argmax()
        upper, lower = np.split(is_block, [int(_UPPER_ROWS * len(above))])
        sides = _sides(upper, width) or _sides_below_finger(upper, lower, width)
        if sides is None:
            return None
        offset = self._toward_person * (left + sum(sides) / 2 - centre) / width
        faces = np.s_[: len(above), round(sides[0]) : round(sides[1])]
        turn = _turn(pixels[faces], is_block[faces]) if stand.face_on else 0.0
        widened = math.cos(math.radians(turn)) + abs(math.sin(math.radians(turn)))
        if (
            sides[1] - sides[0]
        ) / width < widened - _WIDTH_ERROR:  # The step in brightness is a shadow's edge.
            turn = 0.0
        return HeldBlock(round(offset, 3), round(turn, 1))

    def _upright(self, strip: BgrImage) -> BgrImage:
        """`strip` sheared about its middle row, so that the vertical runs straight up it."""
        rows, columns = strip.shape[:2]
        shear = np.array(
            [[1, self._stand.slant, -self._stand.slant * (rows - 1) / 2], [0, 1, 0]], np.float32
        )
        return cv2.warpAffine(
            strip, shear, (columns, rows), flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE
        )


def _sides(is_block: Array, width: float) -> tuple[float, float] | None:
    """The left and right edges of the block's pixels, if they are vertical lines about one block's
    `width` apart.
    """
    columns, edges = is_block.shape[1], _edges(is_block)
    usual = np.median(edges, axis=0)
    straight = is_block.any(axis=1) & (np.abs(edges - usual) <= 1 + _RAGGED * width).all(axis=1)
    if straight.mean() < _STRAIGHT_ROWS or usual[0] == 0 or usual[1] == columns:
        return None
    left, right = edges[straight].mean(axis=0).tolist()
    return (left, right) if _NARROWEST <= (right - left) / width <= _WIDEST else None


def _sides_below_finger(upper: Array, lower: Array, width: float) -> tuple[float, float] | None:
    """Where a finger hides one side in the `upper` rows: the highest whole outline that continues
    the other side.
    """
    partial = np.median(_edges(upper), axis=0)
    if partial[1] - partial[0] > width:
        return None
    for row in range(len(lower) - _FEWEST_ROWS + 1):
        sides = _sides(lower[row : row + _FEWEST_ROWS], width)
        if sides and np.abs(partial - sides).min() <= 1:
            return sides
    return None


def _edges(is_block: Array) -> Array:
    """For each row, where the block's pixels begin and end."""
    return np.stack(
        [is_block.argmax(axis=1), is_block.shape[1] - is_block[:, ::-1].argmax(axis=1)], axis=1
    )


def _turn(pixels: BgrImage, is_block: Array) -> float:
    """Degrees anticlockwise, from where the outline's brightness steps.

    Such a turn shows a side face on the left.
    """
    counts = is_block.sum(axis=0)
    seen = np.flatnonzero(counts[1:-1]) + 1  # The outermost columns are mixed with the background.
    if len(seen) < 2:
        return 0.0
    brightness = (cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY) * is_block).sum(axis=0)[seen] / counts[
        seen
    ]
    on_left = np.arange(1, len(seen))
    on_right = len(seen) - on_left
    sums = np.cumsum(brightness)[:-1]
    left, right = sums / on_left, (brightness.sum() - sums) / on_right
    step = np.argmax(
        on_left * on_right * (left - right) ** 2
    )  # The split that leaves the least variance.
    if abs(left[step] - right[step]) < _LEAST_CONTRAST * max(left[step], right[step]):
        return 0.0
    left_face, right_face = seen[step] + 1, len(counts) - seen[step + 1]
    narrower = min(left_face, right_face)
    turn = math.degrees(math.atan2(narrower, len(counts) - narrower))
    return turn if left_face < right_face else -turn
