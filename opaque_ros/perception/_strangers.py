"""Looks for what is neither a known block nor background: an uncalibrated block, or a hand."""

from dataclasses import dataclass

import cv2
import numpy as np

from opaque_ros.perception._colours import Palette, differences, distance, tone
from opaque_ros.perception._pixels import Array, Image, Window, median

_PALEST = 0.23


@dataclass(frozen=True)
class Strangers:
    """Each question is about the place (x, y) of `window`, where a block would be `width` wide.

    Attributes:
        scene: a small picture of the background, or None once the camera has moved.
    """

    window: Window
    gain: Array
    palette: Palette
    scene: Image | None

    def is_on_table(self, x: float, y: float, width: float) -> bool:
        """Whether a stranger of any colour is on the table there."""
        if self._is_bare(x, y, width) or not self.stands_out(x, y, width):
            return False
        return self._is_coloured_at(x, y, width) or self._is_plain_block_at(x, y, width)

    def is_on_top(self, x: float, y: float, width: float, open_top: bool) -> bool:
        """Whether one is just above the tower. If the top face was seen, only a plainly foreign thing counts."""
        if self._is_bare(x, y, width):
            return False
        if open_top:
            return self.is_coloured_block_at(x, y, width, palest=0.33)
        return self._is_coloured_at(x, y, width) or self._is_plain_block_at(x, y, width)

    def is_coloured_block_at(self, x: float, y: float, width: float, palest: float = _PALEST) -> bool:
        """Whether one stands out from both sides, with a saturation of at least `palest`."""
        return self.stands_out(x, y, width) and self._is_coloured_at(x, y, width, palest)

    def _is_bare(self, x: float, y: float, width: float) -> bool:
        """Whether the place and both its sides are all one colour. It settles most pictures, and quickly."""
        band = self._part(x, y, 1.4 * width, 0.25 * width)
        return not band.size or cv2.meanStdDev(cv2.resize(band, (14, 2), interpolation=cv2.INTER_AREA))[1].max() < 2.5

    def _is_coloured_at(self, x: float, y: float, width: float, palest: float = _PALEST) -> bool:
        """Whether much of the place has a vivid colour that the background beside it has not."""
        pixels = self._sample(x, y, 0.55 * width, 0.25 * width)
        if not len(pixels):
            return False
        tones = tone(pixels)
        vivid = tones[(tones[:, 1] > palest) & (tones[:, 2] > np.log(45))]
        if len(vivid) < 0.3 * len(tones):
            return False
        flanks = self._flanks(x, y, width)
        hue, saturation, _ = differences(vivid[:, None], np.concatenate([flanks, self.palette.surroundings])[None])
        alike = np.hypot(hue, saturation) < 1.5
        beside, known = alike[:, : len(flanks)], alike[:, len(flanks) :].any(1)
        common = (distance(vivid[:, None], self.palette.surroundings[None, :2]) < 1).any(1)
        new = vivid[~(common | beside.all(1) | (beside.any(1) & known))]
        return len(new) > 0.3 * len(tones) and not self._was_there(x, y, width, median(new))

    def stands_out(self, x: float, y: float, width: float) -> bool:
        """Whether the place differs at all from both its sides. Clutter does too, so this only backs up a suspicion."""
        pixels = self._sample(x, y, 0.2 * width, 0.2 * width)
        return len(pixels) > 0 and bool((distance(self._flanks(x, y, width), tone(median(pixels))) > 1.3).all())

    def _is_plain_block_at(self, x: float, y: float, width: float) -> bool:
        """Whether there is a block in a colour of the room, such as white or black, which only its shape gives away."""
        if not self.stands_out(x, y, width):
            return False
        if self._was_there(x, y, width, tone(median(self._sample(x, y, 0.2 * width, 0.2 * width)))):
            return False
        left, top = max(0, round(x - 2 * width)), max(0, round(y - 2 * width))
        around = cv2.blur(self.window.pixels[top : round(y + 2 * width), left : round(x + 2 * width)], (3, 3))
        for across in (0, -0.25, 0.25):
            seed = round(x + across * width) - left, round(y) - top
            if 0 <= seed[0] < around.shape[1] and 0 <= seed[1] < around.shape[0]:
                slack = (5 + 0.1 * float(around[seed[1], seed[0]].max()),) * 3
                flags = 4 | cv2.FLOODFILL_FIXED_RANGE | cv2.FLOODFILL_MASK_ONLY
                mask = np.zeros((around.shape[0] + 2, around.shape[1] + 2), np.uint8)
                area, _, _, (_, _, columns, rows) = cv2.floodFill(around, mask, seed, (0,), slack, slack, flags)
                if 0.5 * width < columns < 1.35 * width and rows > 0.5 * width and area > 0.72 * columns * rows:
                    return True
        return False

    def _part(self, x: float, y: float, across: float, down: float) -> Image:
        top, bottom, left, right = (max(0, round(edge)) for edge in (y - down, y + down, x - across, x + across))
        return self.window.pixels[top:bottom, left:right]

    def _sample(self, x: float, y: float, across: float, down: float) -> Array:
        return np.asarray(self._part(x, y, across, down)[::3, ::3].reshape(-1, 3) * self.gain)

    def _flanks(self, x: float, y: float, width: float) -> Array:
        samples = [self._sample(x + side * width, y, 0.15 * width, 0.2 * width) for side in (-1.25, 1.25)]
        return tone(np.array([median(sample) for sample in samples if len(sample)] or [[0, 0, 0]]))

    def _was_there(self, x: float, y: float, width: float, colour: Array) -> bool:
        """Whether the background has `colour` at the place, or next to where the calibration's tower hid it."""
        if self.scene is None or min(self.palette.distance_to(name, colour) for name in self.palette.tones) < 2.5:
            return False
        box = self.window.outward(x - 1.1 * width, y - 0.5 * width, x + 1.1 * width, y + 0.5 * width)
        x0, y0, x1, y1 = (max(0, round(edge * self.scene.shape[1] / self.window.size[0])) for edge in box)
        before = self.scene[y0:y1, x0:x1].reshape(-1, 3)
        return len(before) > 0 and bool(np.mean(distance(tone(before), colour) < 1.3) > 0.05)
