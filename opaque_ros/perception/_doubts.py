"""Reasons to distrust a stack that can be counted: it may not be blocks, or not the whole tower."""

from dataclasses import dataclass

import numpy as np

from opaque_ros.perception._colours import Palette, distance, tone
from opaque_ros.perception._counting import Block
from opaque_ros.perception._perspective import magnified
from opaque_ros.perception._pixels import Array, Image, NotSure, Window, median
from opaque_ros.perception._runs import Column
from opaque_ros.perception._stacks import Patch, Stack


def check_shapes(blocks: list[Block], column: Column, taper: float, expected: float | None) -> None:
    """Raise `NotSure` unless each block is solid and as wide as the rest, or as `expected` at the foot."""
    foot = blocks[0].bottom
    widths = [column.width(block.bottom, block.top) for block in blocks]
    at_foot = [
        width / float(magnified(foot - (block.bottom + block.top) / 2, taper))
        for block, width in zip(blocks, widths, strict=True)
    ]
    usual = expected or float(np.median(at_foot))
    for number, (block, width, scaled) in enumerate(zip(blocks, widths, at_foot, strict=True), 1):
        # The top face narrows toward the back, so look below it.
        top = block.top if number < len(blocks) else (2 * block.top + block.bottom) / 3
        rows = column.rows(block.bottom, top, 0.25)
        spans = (column.right - column.left)[rows] / width
        ragged = np.mean((spans < 0.75) | (spans > 1.3)) > 0.2 or column.filled[rows].mean() < 0.75
        if ragged or not 0.66 < scaled / usual < 1.55:
            raise NotSure(f"Block {number} ({block.name}) has the wrong shape: something hides it or touches it.")


def check_whole(stack: Stack, others: list[Patch], strangers: "Strangers") -> None:
    """Raise `NotSure` if the tower may go on above or below `stack`."""
    top, bottom = stack.patches[-1], stack.patches[0]
    if strangers.is_at(top.roof[0], top.roof[1] - 0.4 * top.width, top.width):
        raise NotSure("Something that is not a known block is on top of the tower.")
    if strangers.is_at(bottom.sole[0], bottom.sole[1] + 0.45 * bottom.width, bottom.width):
        raise NotSure("Something that is not a known block is under the tower, or in front of its foot.")
    for patch in others:
        above = abs(patch.sole[0] - top.roof[0]) < 0.75 * top.width and patch.sole[1] < top.roof[1] + 0.5 * top.width
        if above and 0.75 < patch.width / top.width < 1.6 and top.roof[1] - patch.sole[1] < 4 * top.width:
            raise NotSure("A block is above the tower without resting on it, or part of the tower is hidden.")
        below = abs(patch.roof[0] - bottom.sole[0]) < 0.6 * bottom.width and patch.roof[1] > bottom.sole[1] - 3
        if below and 0.7 < patch.width / bottom.width < 1.6 and patch.roof[1] - bottom.sole[1] < 2 * bottom.width:
            raise NotSure("A block is below the tower without holding it up, or part of the tower is hidden.")


@dataclass(frozen=True)
class Strangers:
    """Looks in `window` for what is neither a known block nor background. `scene` is None once the camera has moved."""

    window: Window
    gain: Array
    palette: Palette
    scene: Image | None

    def is_at(self, x: float, y: float, width: float) -> bool:
        """Whether an unknown block or a hand is at (x, y): an even colour that stands out from what is beside it."""
        samples = [_sample(self.window.pixels, x + side * width, y, 0.22 * width) for side in (0, -1.2, 1.2)]
        if not len(samples[0]):
            return False
        middle, *flanks = tone(np.array([median(sample) for sample in samples if len(sample)]) * self.gain)
        contrasts = distance(np.array(flanks).reshape(-1, 3), middle)
        if not (contrasts > 2).any() or np.mean(distance(tone(samples[0] * self.gain), middle) < 1.5) < 0.75:
            return False
        if self._was_there(x, y, width, middle):
            return False
        if self.palette.is_surroundings(middle) or middle[1] < 0.25:
            return bool(contrasts.min() > 2) and _has_sides(self.window.pixels, x, y, width)
        return True

    def _was_there(self, x: float, y: float, width: float, colour: Array) -> bool:
        """Whether the calibration's picture has `colour` at the place, or next to where its own tower hid it."""
        if self.scene is None:
            return False
        box = self.window.outward(x - 0.9 * width, y - 0.4 * width, x + 0.9 * width, y + 0.4 * width)
        x0, y0, x1, y1 = (max(0, round(edge * self.scene.shape[1] / self.window.size[0])) for edge in box)
        before = self.scene[y0:y1, x0:x1].reshape(-1, 3)
        return len(before) > 0 and bool(np.mean(distance(tone(before), colour) < 1.3) > 0.1)


def _sample(image: Image, x: float, y: float, reach: float) -> Array:
    top, bottom, left, right = (max(0, round(edge)) for edge in (y - reach, y + reach, x - reach, x + reach))
    return image[top:bottom:2, left:right:2].reshape(-1, 3)


def _has_sides(image: Image, x: float, y: float, width: float) -> bool:
    """Whether a sharp upright edge lies on each side of (x, y), as a block has and a shadow or a cable has not."""
    top, bottom, left = (max(0, round(edge)) for edge in (y - 0.25 * width, y + 0.25 * width, x - 1.1 * width))
    band = np.log(image[top:bottom, left : round(x + 1.1 * width)].astype(np.float32) + 50)
    edges = median(np.abs(band[:, 3:] - band[:, :-3]).max(2)) > 0.17
    columns = left + 1.5 + np.flatnonzero(edges)
    apart = columns[columns > x][:, None] - columns[columns < x]
    return bool(((apart > 0.8 * width) & (apart < 1.35 * width)).any())
