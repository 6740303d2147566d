"""A colour distance that tolerates shade, glare and exposure, and a pixel classifier built on it.

Colours are compared as hue, saturation and log brightness (`to_hsv`). Each difference is divided by
how much it usually drifts for one block, so a distance of 1 is about one standard deviation.
"""

import functools
import itertools
from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from opaque_ros.perception.images import Array, BgrImage, median

Rgb = tuple[int, int, int]

NOISE_FLOOR = 12  # grey levels added before a ratio or a log, to damp noise in the dark

# Thresholds on `colour_distance`.
MAX_FACE_DISTANCE = 2.4  # from a whole face to its block's colour
MAX_FOREGROUND_DISTANCE = 4.5  # from a pixel that is already known to be part of the tower
_MAX_PIXEL_DISTANCE = 3.2  # from any other pixel
_MIN_CLASS_DISTANCE = 2.6  # closer blocks cannot be told apart pixel by pixel

# Each drift is a pair: its value for a grey, and what full saturation adds.
_HUE_DRIFT = 0.035, 0.09  # radians × saturation, between images
_HUE_DRIFT_SAME_IMAGE = 0.012, 0.022
_HUE_DRIFT_BETWEEN_FACES = 0.06, 0.01
_SATURATION_DRIFT = 0.05, 0.18
_BRIGHTNESS_DRIFT = 0.2, 1.2  # small for greys, which nothing else tells apart
_SHADE_DRIFT = 0.55  # the log brightness that a face loses in shade
_GLARE_DRIFT = 0.2  # the saturation that a face loses to glare

_CLIPPING_LEVELS = 245.0, 255.0
_HIDDEN_PER_CLIPPED_LEVEL = 4  # each grey level in that range is taken to hide this many more
_LOG_EXPOSURE_RANGE = -0.7, 1.1  # the change of exposure that white balancing undoes
_MAX_LOG_TINT = 0.22  # the same for one channel relative to the others
_WHITE_SAMPLES_ACROSS = 40
_BGR565_COLOURS = 1 << 16


def to_bgr(colours: Sequence[Rgb]) -> Array:
    """Convert stored colours to rows in OpenCV's channel order."""
    return np.array(colours, np.float32).reshape(-1, 3)[:, ::-1]


def to_rgb(colour: Array) -> Rgb:
    """Convert a colour in OpenCV's channel order to the form in which it is stored."""
    blue, green, red = (round(float(channel)) for channel in np.clip(colour, 0, 255))
    return red, green, blue


def to_hsv(colours: Array) -> Array:
    """Convert BGR along the last axis to hue in radians, saturation and log brightness."""
    as_image = np.ascontiguousarray(colours, np.float32).reshape(1, -1, 3)
    hsv = cv2.cvtColor(as_image, cv2.COLOR_BGR2HSV)[0]
    brightness = hsv[:, 2] + NOISE_FLOOR
    hsv[:, 0] *= np.pi / 180
    hsv[:, 1] *= hsv[:, 2] / brightness  # so that noise cannot saturate a dark colour
    hsv[:, 2] = np.log(brightness)
    return np.asarray(hsv).reshape(colours.shape)


def unclip(colours: Array) -> Array:
    """Raise clipped channels to a likelier value, since clipping turns red toward orange."""
    clipped_levels = np.clip(colours, *_CLIPPING_LEVELS) - _CLIPPING_LEVELS[0]
    return np.asarray(colours + _HIDDEN_PER_CLIPPED_LEVEL * clipped_levels, np.float32)


def colour_differences(
    first: Array, second: Array, same_image: bool = False
) -> tuple[Array, Array, Array]:
    """How two HSV colours differ in hue, saturation and brightness, in units of their drift.

    Hue drifts far less between two blocks in the `same_image` than between images.
    """
    hue_drift = _HUE_DRIFT_SAME_IMAGE if same_image else _HUE_DRIFT
    saturation = np.sqrt(first[..., 1] * second[..., 1])
    brightness_drift = np.minimum(_drift_at(saturation, _BRIGHTNESS_DRIFT), _SHADE_DRIFT)
    return (
        saturation * _hue_angle(first, second) / _drift_at(saturation, hue_drift),
        (first[..., 1] - second[..., 1]) / _drift_at(saturation, _SATURATION_DRIFT),
        (first[..., 2] - second[..., 2]) / brightness_drift,
    )


def colour_distance(first: Array, second: Array, same_image: bool = False) -> Array:
    """The Euclidean length of `colour_differences`."""
    return _length(*colour_differences(first, second, same_image))


def face_distance(first: Array, second: Array) -> Array:
    """A `colour_distance` for two faces of one block, which glare and shade affect differently."""
    saturation = np.sqrt(first[..., 1] * second[..., 1])
    return _length(
        saturation * _hue_angle(first, second) / _drift_at(saturation, _HUE_DRIFT_BETWEEN_FACES),
        (first[..., 1] - second[..., 1]) / _GLARE_DRIFT,
        (first[..., 2] - second[..., 2]) / _SHADE_DRIFT,
    )


def _hue_angle(first: Array, second: Array) -> Array:
    return np.asarray((first[..., 0] - second[..., 0] + np.pi) % (2 * np.pi) - np.pi)


def _drift_at(saturation: Array, drift: tuple[float, float]) -> Array:
    return drift[0] + drift[1] * saturation


def _length(hue: Array, saturation: Array, brightness: Array) -> Array:
    return np.asarray(np.sqrt(hue * hue + saturation * saturation + brightness * brightness))


def estimate_white(image: BgrImage) -> Array:
    """Estimate the colour of the light from the palest third of the image."""
    stride = max(1, image.shape[1] // _WHITE_SAMPLES_ACROSS)
    pixels = image[stride // 2 :: stride, stride // 2 :: stride].reshape(-1, 3)
    palest = np.argsort(pixels.min(axis=1), kind="stable")[-len(pixels) // 3 :]
    return np.asarray(median(pixels[palest]), np.float32)


def white_balance_gain(white: Array, target: Array) -> Array:
    """Each channel's gain that brings `white` to `target`, limited to what a camera drifts by."""
    log_gain = np.log((target + NOISE_FLOOR) / (white + NOISE_FLOOR))
    exposure = log_gain.mean()
    tint = np.clip(log_gain - exposure, -_MAX_LOG_TINT, _MAX_LOG_TINT)
    return np.asarray(np.exp(np.clip(exposure, *_LOG_EXPOSURE_RANGE) + tint), np.float32)


class Palette:
    """The known blocks' colours, and a nearest-neighbour classifier of pixels.

    Args:
        colours: each block's shades, by its name.
        surroundings: background colours, which compete with the blocks' for each pixel.
        max_distance: a pixel further than this from every block is background.

    Attributes:
        classes: the blocks' names, grouped where single pixels cannot tell the blocks apart.
        bgr: each block's shades.
        hsv: the same as HSV, corrected for clipping.
        surroundings: as HSV.
    """

    def __init__(
        self,
        colours: Mapping[str, Sequence[Rgb]],
        surroundings: Sequence[Rgb] = (),
        max_distance: float = _MAX_PIXEL_DISTANCE,
    ) -> None:
        self.bgr = {name: to_bgr(shades) for name, shades in colours.items()}
        self.hsv = {name: to_hsv(unclip(shades)) for name, shades in self.bgr.items()}
        self.classes = self._group_similar_blocks()
        self.surroundings = np.empty((0, 3), np.float32)
        if surroundings:
            self.surroundings = to_hsv(to_bgr(surroundings))
        self._max_distance = max_distance
        self._all_shades = np.concatenate(list(self.hsv.values()))

    def class_of(self, name: str) -> int:
        """The index of the colour class that a block is in."""
        return next(index for index, names in enumerate(self.classes) if name in names)

    def class_colours(self, colour_class: int) -> Array:
        """Every BGR shade of the blocks in a colour class."""
        return np.concatenate([self.bgr[name] for name in self.classes[colour_class]])

    def separation(self, first: str, second: str, same_image: bool = False) -> float:
        """The distance between two blocks' closest shades."""
        distances = colour_distance(self.hsv[first][:, None], self.hsv[second][None], same_image)
        return float(distances.min())

    def distance_to(self, name: str, hsv: Array) -> float:
        """The distance from one colour to the closest shade of a block."""
        return float(colour_distance(hsv, self.hsv[name]).min())

    def distance_to_any(self, hsv: Array) -> Array:
        """The distance from each row of `hsv` to the closest block."""
        return np.asarray(colour_distance(hsv[:, None], self._all_shades[None]).min(1))

    def label(self, image: BgrImage) -> Array:
        """Label each pixel with 1 + the index of its colour class, or 0 for background."""
        codes = cv2.cvtColor(image, cv2.COLOR_BGR2BGR565).view(np.uint16)[..., 0]
        return np.asarray(self._lookup_table.take(codes))

    def _group_similar_blocks(self) -> list[tuple[str, ...]]:
        """Cluster the blocks by single linkage."""
        groups = [[name] for name in self.bgr]
        for first, second in itertools.combinations(self.bgr, 2):
            kept = next(group for group in groups if first in group)
            merged = next(group for group in groups if second in group)
            if kept is not merged and self.separation(first, second) < _MIN_CLASS_DISTANCE:
                kept += merged
                groups.remove(merged)
        return [tuple(group) for group in groups]

    @functools.cached_property
    def _lookup_table(self) -> Array:
        """The label of every 16-bit colour."""
        labelled_shades = [(0, shade) for shade in self.surroundings]
        for index in range(len(self.classes)):
            labelled_shades += [(index + 1, shade) for shade in to_hsv(self.class_colours(index))]
        labels = np.zeros(_BGR565_COLOURS, np.uint8)
        nearest = np.full(_BGR565_COLOURS, self._max_distance, np.float32)
        for label, shade in labelled_shades:
            distances = colour_distance(_all_bgr565_colours(), shade)
            labels[distances < nearest] = label
            nearest = np.minimum(nearest, distances)
        return labels


@functools.cache
def _all_bgr565_colours() -> Array:
    """The centre of each 16-bit colour's bin, as HSV."""
    codes = np.arange(_BGR565_COLOURS, dtype=np.uint16).view(np.uint8).reshape(1, -1, 2)
    half_a_bin = np.array([4, 2, 4], np.float32)
    return to_hsv(cv2.cvtColor(codes, cv2.COLOR_BGR5652BGR)[0] + half_a_bin)
