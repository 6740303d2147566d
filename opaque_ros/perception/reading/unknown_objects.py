"""Looks for what is neither a known block nor background: an uncalibrated block, or a hand."""

from dataclasses import dataclass

import cv2
import numpy as np

from opaque_ros.perception.colour import SAME_BLOCK, Palette, differences, distance, tone
from opaque_ros.perception.images import Array, BgrImage, Box, Window, median
from opaque_ros.perception.reading.blobs import Patch
from opaque_ros.perception.reading.reflections import is_mirrored

# Lengths are in block widths, and colour distances in the units of `distance`.
_CORE, _FACE, _NEIGHBOURHOOD = (0.2, 0.14), (0.55, 0.25), (1.1, 0.5)
"""Half the width and height of what is sampled at a place."""
_FLANK, _FLANK_SAMPLE = 1.25, (0.15, 0.2)
"""How far to each side the background is sampled, and half the size of that."""
_STRIDE = 3
"""Every so many pixels are sampled."""
_BARE, _BARE_CELLS = 2.5, (14, 2)
"""The standard deviation, in grey levels, of a plain surface averaged over so many cells."""
_PALEST, _PLAINLY_VIVID, _DIMMEST = 0.23, 0.33, np.log(45)
"""The saturations at which a thing has a colour and has one beyond doubt, and the log brightness
that it needs.
"""
_MUCH = 0.3
"""The share of a place that a stranger covers, at the least."""
_SAME_SURFACE, _SAME_PAINT, _SAME_WALL = 1.3, 1.5, 1.0
"""Within these are one surface; one paint in any light; and one of the room's commonest colours."""
_COMMONEST = 2
"""How many of the surroundings count as that."""
_TRACE = 0.05
"""The share of a neighbourhood in which a colour must have been, to have been there."""
_FLOOD_LEVELS, _FLOOD_SHARE, _FLOOD_REACH, _FLOOD_SEEDS = 5, 0.1, 2.0, (0, -0.25, 0.25)
"""A face is flooded within so many grey levels and this share of its brightness, this far, from
these offsets.
"""
_FACE_SIZES, _SQUARENESS = (0.5, 1.35), 0.72
"""The widths of such a face, and the share of its box that it fills."""
_MIRRORED_FROM = 0.75
"""How far above a place under the foot the block is sampled whose image it may be."""
_FURNITURE = 0.6
"""The share of a patch that must have had its colour in the background, to be part of the room."""


@dataclass(frozen=True)
class Strangers:
    """Each question is about the place (x, y) of `window`, where a block would be `width` wide.

    Attributes:
        scene: a small picture of the background, or None once the camera has moved.
    """

    window: Window
    gain: Array
    palette: Palette
    scene: BgrImage | None

    def is_on_table(self, x: float, y: float, width: float) -> bool:
        """Whether a stranger of any colour is on the table there."""
        if self._is_bare(x, y, width) or not self.stands_out(x, y, width):
            return False
        return self._is_coloured_at(x, y, width) or self._is_plain_block_at(x, y, width)

    def is_on_top(self, x: float, y: float, width: float, open_top: bool) -> bool:
        """Whether one is just above the tower.

        If the top face was seen, only a plainly foreign thing counts.
        """
        if self._is_bare(x, y, width):
            return False
        if open_top:
            return self.stands_out(x, y, width) and self._is_coloured_at(
                x, y, width, _PLAINLY_VIVID
            )
        return self._is_coloured_at(x, y, width) or self._is_plain_block_at(x, y, width)

    def is_block_at(self, x: float, y: float, width: float, open_top: bool = False) -> bool:
        """Whether a block is plainly there.

        With `open_top`, the place is above a top face, so it takes more.
        """
        if self._is_bare(x, y, width) or not self.stands_out(x, y, width):
            return False
        known = (
            np.mean(self.palette.nearest(tone(self._sample(x, y, width, _FACE))) < SAME_BLOCK)
            > _SQUARENESS
        )
        if known and not open_top:
            return True
        coloured = known or self._is_coloured_at(x, y, width, _PLAINLY_VIVID)
        # A glow fades, so a flood that takes in more of it outgrows a block. A block's edge holds
        # either.
        return bool(coloured) and all(self._has_a_face(x, y, width, leeway) for leeway in (1, 2))

    def is_image(self, x: float, y: float, width: float) -> bool:
        """Whether a place just under the tower's foot shows its image in the table, or its
        shadow.
        """
        place, block = (
            median(self._sample(x, row, width, _CORE)) for row in (y, y - _MIRRORED_FROM * width)
        )
        return is_mirrored(place, block, self._flanks(x, y, width))

    def is_furniture(self, patch: Patch) -> bool:
        """Whether the background has `patch` too."""
        return self.share_in_background(patch) > _FURNITURE

    def share_in_background(self, patch: Patch) -> float:
        """How much of `patch` has its colour in the background as well."""
        if self.scene is None or not (before := self._before(*patch.box)).size:
            return 0.0
        labels = cv2.resize(
            self.palette.label(before), patch.mask.shape[::-1], interpolation=cv2.INTER_NEAREST
        )
        return float(np.mean(labels[patch.mask > 0] == patch.family + 1))

    def backdrop_in(self, box: Box) -> BgrImage | None:
        """The background in a box of the window, enlarged to the window's scale."""
        if self.scene is None:
            return None
        window = self.window
        scale = self.scene.shape[1] / window.size[0]
        step = scale * window.step
        x, y = (scale * edge + (step - 1) / 2 for edge in window.outward(*box)[:2])
        return cv2.warpAffine(
            self.scene,
            np.array([[step, 0, x], [0, step, y]]),
            (box[2] - box[0], box[3] - box[1]),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )

    def stands_out(self, x: float, y: float, width: float) -> bool:
        """Whether the place differs at all from both its sides.

        Clutter does too, so this only backs up a suspicion.
        """
        pixels = self._sample(x, y, width, _CORE)
        if not len(pixels):
            return False
        return bool(
            (distance(tone(self._flanks(x, y, width)), tone(median(pixels))) > _SAME_SURFACE).all()
        )

    def is_new_at(self, x: float, y: float, width: float) -> bool:
        """Whether the place stands out, in a colour that the background does not have there."""
        if not self.stands_out(x, y, width):
            return False
        return not self._was_there(x, y, width, tone(median(self._sample(x, y, width, _CORE))))

    def is_featureless(self, x: float, y: float, width: float) -> bool:
        """Whether the place is just like both its sides, so that not even a block of the room's
        colours is there.
        """
        pixels = self._sample(x, y, width, _CORE)
        if not len(pixels):
            return True
        apart = distance(tone(self._flanks(x, y, width)), tone(median(pixels)))
        return bool(apart.max() < _SAME_SURFACE and apart.min() < _SAME_SURFACE / 2)

    def _is_bare(self, x: float, y: float, width: float) -> bool:
        """Whether the place and both its sides are all one colour.

        It settles most pictures, and quickly.
        """
        band = self._part(x, y, width, (_FLANK + _FLANK_SAMPLE[0], _FACE[1]))
        if not band.size:
            return True
        return bool(
            cv2.meanStdDev(cv2.resize(band, _BARE_CELLS, interpolation=cv2.INTER_AREA))[1].max()
            < _BARE
        )

    def _is_coloured_at(self, x: float, y: float, width: float, palest: float = _PALEST) -> bool:
        """Whether much of the place has a vivid colour that the background beside it has not."""
        pixels = self._sample(x, y, width, _FACE)
        if not len(pixels):
            return False
        tones = tone(pixels)
        vivid = tones[(tones[:, 1] > palest) & (tones[:, 2] > _DIMMEST)]
        if len(vivid) < _MUCH * len(tones):
            return False
        flanks, surroundings = tone(self._flanks(x, y, width)), self.palette.surroundings
        hue, saturation, _ = differences(
            vivid[:, None], np.concatenate([flanks, surroundings])[None]
        )
        alike = np.hypot(hue, saturation) < _SAME_PAINT
        beside, known = alike[:, : len(flanks)], alike[:, len(flanks) :].any(1)
        common = (distance(vivid[:, None], surroundings[None, :_COMMONEST]) < _SAME_WALL).any(1)
        new = vivid[~(common | beside.all(1) | (beside.any(1) & known))]
        return len(new) > _MUCH * len(tones) and not self._was_there(x, y, width, median(new))

    def _is_plain_block_at(self, x: float, y: float, width: float) -> bool:
        """Whether there is a block in a colour of the room, such as white or black, which only its
        shape gives away.
        """
        return self.is_new_at(x, y, width) and self._has_a_face(x, y, width)

    def _has_a_face(self, x: float, y: float, width: float, leeway: float = 1) -> bool:
        """Whether the even colour at the place has the size and shape of a block's face."""
        left, top = (max(0, round(middle - _FLOOD_REACH * width)) for middle in (x, y))
        around = cv2.blur(self._part(x, y, width, (_FLOOD_REACH, _FLOOD_REACH)), (3, 3))
        narrowest, widest = (share * width for share in _FACE_SIZES)
        for across in _FLOOD_SEEDS:
            seed = round(x + across * width) - left, round(y) - top
            if 0 <= seed[0] < around.shape[1] and 0 <= seed[1] < around.shape[0]:
                slack = (
                    leeway * (_FLOOD_LEVELS + _FLOOD_SHARE * float(around[seed[1], seed[0]].max())),
                ) * 3
                flags = cv2.FLOODFILL_FIXED_RANGE | cv2.FLOODFILL_MASK_ONLY
                mask = np.zeros((around.shape[0] + 2, around.shape[1] + 2), np.uint8)
                area, _, _, (_, _, columns, rows) = cv2.floodFill(
                    around, mask, seed, (0,), slack, slack, flags
                )
                if (
                    narrowest < columns < widest
                    and rows > narrowest
                    and area > _SQUARENESS * columns * rows
                ):
                    return True
        return False

    def _part(self, x: float, y: float, width: float, reach: tuple[float, float]) -> BgrImage:
        across, down = reach[0] * width, reach[1] * width
        top, bottom, left, right = (
            max(0, round(edge)) for edge in (y - down, y + down, x - across, x + across)
        )
        return self.window.pixels[top:bottom, left:right]

    def _sample(self, x: float, y: float, width: float, reach: tuple[float, float]) -> Array:
        return np.asarray(
            self._part(x, y, width, reach)[::_STRIDE, ::_STRIDE].reshape(-1, 3) * self.gain
        )

    def _flanks(self, x: float, y: float, width: float) -> Array:
        samples = [
            self._sample(x + side * width, y, width, _FLANK_SAMPLE) for side in (-_FLANK, _FLANK)
        ]
        return np.array([median(sample) for sample in samples if len(sample)] or [[0, 0, 0]])

    def _before(self, *box: float) -> BgrImage:
        """What the background has in a box of the window."""
        assert self.scene is not None
        scale = self.scene.shape[1] / self.window.size[0]
        x0, y0, x1, y1 = (max(0, round(edge * scale)) for edge in self.window.outward(*box))
        return self.scene[y0:y1, x0:x1]

    def _was_there(self, x: float, y: float, width: float, colour: Array) -> bool:
        """Whether the background has `colour` round the place, and no known block could be taken
        for it.
        """
        if self.scene is None:
            return False
        across, down = (share * width for share in _NEIGHBOURHOOD)
        before = self._before(x - across, y - down, x + across, y + down).reshape(-1, 3)
        # Where the colour is near a block's, it must be nearer still to what was there.
        near = min(_SAME_SURFACE, float(self.palette.nearest(colour[None])[0]) / 2)
        return len(before) > 0 and bool(np.mean(distance(tone(before), colour) < near) > _TRACE)
