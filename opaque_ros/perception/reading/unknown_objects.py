"""Looks for what is neither a known block nor background, such as an uncalibrated block or a hand.

Each test compares a spot with the background to either side of it, and with the background model
where there is one. Lengths are in block widths, and distances are `colour_distance`s.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from opaque_ros.perception.colour import (
    MAX_FACE_DISTANCE,
    Palette,
    colour_differences,
    colour_distance,
    to_hsv,
)
from opaque_ros.perception.images import Array, BgrImage, Box, Roi, median
from opaque_ros.perception.reading.blobs import Blob
from opaque_ros.perception.reading.reflections import is_reflection_of

# Half the width and half the height of each sample around a spot.
_CORE = 0.2, 0.14
_FACE = 0.55, 0.25
_NEIGHBOURHOOD = 1.1, 0.5
_FLANK = 0.15, 0.2
_FLANK_DISTANCE = 1.25  # from the spot to the sample on each side
_REFLECTED_BLOCK_DISTANCE = 0.75  # from a spot below the foot up to the block that it may reflect
_SAMPLE_STRIDE = 3  # pixels

_UNIFORM_GRID = 14, 2
_MAX_UNIFORM_DEVIATION = 2.5  # grey levels, over the cells of that grid
_MIN_SATURATION, _VIVID_SATURATION = 0.23, 0.33
_MIN_LOG_BRIGHTNESS = np.log(45)
_MIN_COVERAGE = 0.3  # the fraction of a spot that an unknown object covers
_SAME_SURFACE = 1.3
_SAME_PAINT = 1.5  # in any light, so ignoring brightness
_SAME_AS_WALL = 1.0
_WALL_COLOURS = 2  # how many of the room's commonest colours are taken for walls
_MIN_PRESENCE = 0.05  # the fraction of a neighbourhood in which a colour must have been
_MIN_BACKGROUND_FRACTION = 0.6  # of a blob that already had its colour, to be background

_FLOOD_LEVELS, _FLOOD_FRACTION = 5, 0.1  # the tolerance: grey levels, plus this of the brightness
_FLOOD_RADIUS = 2.0
_FLOOD_SEED_OFFSETS = 0, -0.25, 0.25
_FACE_WIDTHS = 0.5, 1.35
_MIN_FACE_FILL = 0.72  # the fraction of its bounding box that a block's face fills


class Spot(NamedTuple):
    """A point of the region of interest, and how many pixels wide a block would be there."""

    x: float
    y: float
    width: float


@dataclass(frozen=True)
class UnknownObjectDetector:
    """Examines spots of `roi`, whose colours `gain` brings to the calibrated light.

    Attributes:
        background: a thumbnail of the whole background, or None if the camera has moved.
    """

    roi: Roi
    gain: Array
    palette: Palette
    background: BgrImage | None

    def has_object_on_table(self, spot: Spot) -> bool:
        """Whether an unknown object of any colour is at a spot on the table."""
        if self._is_uniform(spot) or not self.stands_out(spot):
            return False
        return self._has_foreign_colour(spot) or self._has_colourless_block(spot)

    def has_object_on_top(self, spot: Spot, top_face_seen: bool) -> bool:
        """Whether one is just above the tower. Above a visible top face, it must be vivid."""
        if self._is_uniform(spot):
            return False
        if top_face_seen:
            return self.stands_out(spot) and self._has_foreign_colour(spot, _VIVID_SATURATION)
        return self._has_foreign_colour(spot) or self._has_colourless_block(spot)

    def has_block(self, spot: Spot, top_face_seen: bool = False) -> bool:
        """Whether a block is clearly there. Above a visible top face, colour is not enough."""
        if self._is_uniform(spot) or not self.stands_out(spot):
            return False
        distances = self.palette.distance_to_any(to_hsv(self._sample(spot, _FACE)))
        has_known_colour = np.mean(distances < MAX_FACE_DISTANCE) > _MIN_FACE_FILL
        if has_known_colour and not top_face_seen:
            return True
        if not (has_known_colour or self._has_foreign_colour(spot, _VIVID_SATURATION)):
            return False
        # A glow fades gradually, so a more tolerant flood outgrows it. A block's edge stops both.
        return self._has_face_shape(spot) and self._has_face_shape(spot, tolerance_scale=2)

    def is_reflection(self, spot: Spot) -> bool:
        """Whether a spot just below the tower's foot shows its reflection or its shadow."""
        above = spot._replace(y=spot.y - _REFLECTED_BLOCK_DISTANCE * spot.width)
        colour, block = median(self._sample(spot, _CORE)), median(self._sample(above, _CORE))
        return is_reflection_of(colour, block, self._flank_colours(spot))

    def stands_out(self, spot: Spot) -> bool:
        """Whether a spot differs from both its flanks. Clutter does too, so it is weak evidence."""
        distances = self._distances_to_flanks(spot)
        return distances is not None and bool((distances > _SAME_SURFACE).all())

    def is_featureless(self, spot: Spot) -> bool:
        """Whether a spot is so like its flanks that not even a camouflaged block is there."""
        distances = self._distances_to_flanks(spot)
        if distances is None:
            return True
        return bool(distances.max() < _SAME_SURFACE and distances.min() < _SAME_SURFACE / 2)

    def is_new(self, spot: Spot) -> bool:
        """Whether a spot stands out, in a colour that the background does not have there."""
        if not self.stands_out(spot):
            return False
        return not self._background_has(spot, to_hsv(median(self._sample(spot, _CORE))))

    def is_background(self, blob: Blob) -> bool:
        """Whether the background has `blob` too."""
        return self.background_fraction(blob) > _MIN_BACKGROUND_FRACTION

    def background_fraction(self, blob: Blob) -> float:
        """The fraction of `blob` that has the same colour class in the background."""
        before = self._background_crop(*blob.box)
        if not before.size:
            return 0.0
        labels = self.palette.label(before)
        labels = cv2.resize(labels, blob.mask.shape[::-1], interpolation=cv2.INTER_NEAREST)
        return float(np.mean(labels[blob.mask > 0] == blob.colour_class + 1))

    def background_in(self, box: Box) -> BgrImage | None:
        """The background in a box of the region of interest, enlarged to that region's scale."""
        if self.background is None:
            return None
        scale = self.background.shape[1] / self.roi.image_size[0]
        step = scale * self.roi.step
        x, y = (scale * edge + (step - 1) / 2 for edge in self.roi.image_box(*box)[:2])
        return cv2.warpAffine(
            self.background,
            np.array([[step, 0, x], [0, step, y]]),
            (box[2] - box[0], box[3] - box[1]),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )

    def _is_uniform(self, spot: Spot) -> bool:
        """Whether a spot and its flanks are all one colour. This quick test settles most images."""
        band = self._crop(spot, (_FLANK_DISTANCE + _FLANK[0], _FACE[1]))
        if not band.size:
            return True
        _, deviation = cv2.meanStdDev(cv2.resize(band, _UNIFORM_GRID, interpolation=cv2.INTER_AREA))
        return bool(deviation.max() < _MAX_UNIFORM_DEVIATION)

    def _has_foreign_colour(self, spot: Spot, min_saturation: float = _MIN_SATURATION) -> bool:
        """Whether much of a spot has a saturated colour that the background does not explain."""
        pixels = self._sample(spot, _FACE)
        if not len(pixels):
            return False
        hsv = to_hsv(pixels)
        saturated = hsv[(hsv[:, 1] > min_saturation) & (hsv[:, 2] > _MIN_LOG_BRIGHTNESS)]
        if len(saturated) < _MIN_COVERAGE * len(pixels):
            return False
        surroundings = self.palette.surroundings
        like_flanks = _is_same_paint(saturated, to_hsv(self._flank_colours(spot)))
        like_room = _is_same_paint(saturated, surroundings).any(1)
        to_walls = colour_distance(saturated[:, None], surroundings[None, :_WALL_COLOURS])
        like_wall = (to_walls < _SAME_AS_WALL).any(1)
        foreign = saturated[~(like_wall | like_flanks.all(1) | (like_flanks.any(1) & like_room))]
        if len(foreign) <= _MIN_COVERAGE * len(pixels):
            return False
        return not self._background_has(spot, median(foreign))

    def _has_colourless_block(self, spot: Spot) -> bool:
        """Whether a white, grey or black block is there, which only its shape gives away."""
        return self.is_new(spot) and self._has_face_shape(spot)

    def _has_face_shape(self, spot: Spot, tolerance_scale: float = 1) -> bool:
        """Whether a flood fill from the spot has the size and shape of a block's face."""
        x, y, width = spot
        left, top = (max(0, round(centre - _FLOOD_RADIUS * width)) for centre in (x, y))
        crop = cv2.blur(self._crop(spot, (_FLOOD_RADIUS, _FLOOD_RADIUS)), (3, 3))
        narrowest, widest = (fraction * width for fraction in _FACE_WIDTHS)
        for offset in _FLOOD_SEED_OFFSETS:
            column, row = round(x + offset * width) - left, round(y) - top
            if not (0 <= column < crop.shape[1] and 0 <= row < crop.shape[0]):
                continue
            tolerance = _FLOOD_LEVELS + _FLOOD_FRACTION * float(crop[row, column].max())
            area, columns, rows = _flood_size(crop, (column, row), tolerance_scale * tolerance)
            has_face_size = narrowest < columns < widest and rows > narrowest
            if has_face_size and area > _MIN_FACE_FILL * columns * rows:
                return True
        return False

    def _background_has(self, spot: Spot, hsv: Array) -> bool:
        """Whether the background has this colour around the spot."""
        x, y, width = spot
        across, down = (fraction * width for fraction in _NEIGHBOURHOOD)
        before = self._background_crop(x - across, y - down, x + across, y + down).reshape(-1, 3)
        if not len(before):
            return False
        # A colour that is close to a block's must be closer still to what was there.
        limit = min(_SAME_SURFACE, float(self.palette.distance_to_any(hsv[None])[0]) / 2)
        return bool(np.mean(colour_distance(to_hsv(before), hsv) < limit) > _MIN_PRESENCE)

    def _distances_to_flanks(self, spot: Spot) -> Array | None:
        """From the spot's colour to each flank's, or None if the spot is outside the image."""
        pixels = self._sample(spot, _CORE)
        if not len(pixels):
            return None
        return colour_distance(to_hsv(self._flank_colours(spot)), to_hsv(median(pixels)))

    def _flank_colours(self, spot: Spot) -> Array:
        """The median colour to each side of the spot, or black if both are outside the image."""
        colours = []
        for offset in (-_FLANK_DISTANCE, _FLANK_DISTANCE):
            pixels = self._sample(spot._replace(x=spot.x + offset * spot.width), _FLANK)
            if len(pixels):
                colours.append(median(pixels))
        return np.array(colours or [[0, 0, 0]])

    def _sample(self, spot: Spot, half_size: tuple[float, float]) -> Array:
        pixels = self._crop(spot, half_size)[::_SAMPLE_STRIDE, ::_SAMPLE_STRIDE]
        return np.asarray(pixels.reshape(-1, 3) * self.gain)

    def _crop(self, spot: Spot, half_size: tuple[float, float]) -> BgrImage:
        x, y, width = spot
        across, down = half_size[0] * width, half_size[1] * width
        edges = x - across, y - down, x + across, y + down
        left, top, right, bottom = (max(0, round(edge)) for edge in edges)
        return self.roi.pixels[top:bottom, left:right]

    def _background_crop(self, *box: float) -> BgrImage:
        """The background's pixels in a box of the region of interest. There may be none."""
        if self.background is None:
            return np.empty((0, 0, 3), np.uint8)
        scale = self.background.shape[1] / self.roi.image_size[0]
        edges = self.roi.image_box(*box)
        left, top, right, bottom = (max(0, round(edge * scale)) for edge in edges)
        return self.background[top:bottom, left:right]


def _is_same_paint(pixels: Array, references: Array) -> Array:
    """By pixel and reference colour, whether they match in hue and saturation."""
    hue, saturation, _ = colour_differences(pixels[:, None], references[None])
    return np.asarray(np.hypot(hue, saturation) < _SAME_PAINT)


def _flood_size(image: BgrImage, seed: tuple[int, int], tolerance: float) -> tuple[int, int, int]:
    """The area, width and height of the region within `tolerance` of the seed's colour."""
    mask = np.zeros((image.shape[0] + 2, image.shape[1] + 2), np.uint8)
    limits = (tolerance,) * 3
    flags = cv2.FLOODFILL_FIXED_RANGE | cv2.FLOODFILL_MASK_ONLY
    area, _, _, (_, _, width, height) = cv2.floodFill(
        image, mask, seed, (0,), limits, limits, flags
    )
    return area, width, height
