"""Comparing colours in a way that shade, glare and exposure hardly change, and labelling pixels by
them.
"""

import functools
import itertools
from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from opaque_ros.perception.calibration.model import Rgb
from opaque_ros.perception.images import Array, BgrImage, median

SAME_BLOCK = 2.4
"""The `distance` within which a whole face can be a known block."""
_SAME_PIXEL, CUT_OUT_PIXEL = 3.2, 4.5
"""The same for one pixel, which is noisier, and for one that is already known to be part of the
tower.
"""
_SAME_FAMILY = 2.6
"""Blocks nearer to each other than this cannot be told apart pixel by pixel."""
DARKEST = 12
"""Grey levels added before taking a ratio or a log, so that noise in the dark counts for little."""
OVEREXPOSED = 250
"""A channel above this may have been any amount brighter."""
_CLIPPING, _CLIPPED_GAIN = (245.0, 255.0), 4
"""Over these grey levels, each one is taken to hide so many more."""
_HUE_DRIFT, _FINE_HUE_DRIFT, _SATURATION_DRIFT = (0.035, 0.09), (0.012, 0.022), (0.05, 0.18)
"""The usual drift for a grey, and what full saturation adds. Hue is in radians times saturation."""
_BRIGHTNESS_DRIFT, _SHADE = (0.2, 1.2), 0.55
"""The same for log brightness, which is all that tells greys apart, and its ceiling: that of a face
in shade.
"""
_FACE_HUE_DRIFT, _GLARE = (0.06, 0.01), 0.2
"""The usual difference between two faces of one block: in hue, as above, and in saturation."""
_EXPOSURES, _TINT = (-0.7, 1.1), 0.22
"""The logs of the gains that are undone: for all channels, and for one against the others."""
_WHITE_SAMPLES = 40
"""How many pixels across the picture give the light's colour."""


def bgr(colours: Sequence[Rgb]) -> Array:
    """Stored colours as rows in OpenCV's order."""
    return np.array(colours, np.float32).reshape(-1, 3)[:, ::-1]


def rgb(colour: Array) -> Rgb:
    """A colour in OpenCV's order, as it is stored."""
    blue, green, red = (round(float(channel)) for channel in np.clip(colour, 0, 255))
    return red, green, blue


def tone(colours: Array) -> Array:
    """Hue in radians, saturation and log brightness along the last axis.

    Noise cannot saturate a dark colour.
    """
    hsv = cv2.cvtColor(
        np.ascontiguousarray(colours, np.float32).reshape(1, -1, 3), cv2.COLOR_BGR2HSV
    )[0]
    brightness = hsv[:, 2] + DARKEST
    hsv[:, 0] *= np.pi / 180
    hsv[:, 1] *= hsv[:, 2] / brightness
    hsv[:, 2] = np.log(brightness)
    return np.asarray(hsv).reshape(colours.shape)


def unclipped(colours: Array) -> Array:
    """With a channel at the sensor's limit raised to a likelier value, since clipping turns red
    toward orange.
    """
    return np.asarray(
        colours + _CLIPPED_GAIN * (np.clip(colours, *_CLIPPING) - _CLIPPING[0]), np.float32
    )


def differences(first: Array, second: Array, fine: bool = False) -> tuple[Array, Array, Array]:
    """How two `tone`s differ in hue, saturation and brightness, each in units of its usual drift.

    `fine` uses the far smaller drift in hue between two faces in one picture.
    """
    vivid, turn = _vividness_and_turn(first, second)
    hue_drift = _FINE_HUE_DRIFT if fine else _HUE_DRIFT
    hue = vivid * turn / (hue_drift[0] + hue_drift[1] * vivid)
    saturation = (first[..., 1] - second[..., 1]) / (
        _SATURATION_DRIFT[0] + _SATURATION_DRIFT[1] * vivid
    )
    brightness = (first[..., 2] - second[..., 2]) / np.minimum(
        _BRIGHTNESS_DRIFT[0] + _BRIGHTNESS_DRIFT[1] * vivid, _SHADE
    )
    return hue, saturation, brightness


def _vividness_and_turn(first: Array, second: Array) -> tuple[Array, Array]:
    """The mean saturation of two `tone`s, and the angle between their hues."""
    return np.sqrt(first[..., 1] * second[..., 1]), (first[..., 0] - second[..., 0] + np.pi) % (
        2 * np.pi
    ) - np.pi


def distance(first: Array, second: Array, fine: bool = False) -> Array:
    """The length of `differences`."""
    hue, saturation, brightness = differences(first, second, fine)
    return np.asarray(np.sqrt(hue * hue + saturation * saturation + brightness * brightness))


def paint_distance(first: Array, second: Array) -> Array:
    """Like `distance`, between two faces of a block.

    Glare and shade change saturation and brightness, not hue.
    """
    vivid, turn = _vividness_and_turn(first, second)
    hue = vivid * turn / (_FACE_HUE_DRIFT[0] + _FACE_HUE_DRIFT[1] * vivid)
    saturation = (first[..., 1] - second[..., 1]) / _GLARE
    brightness = (first[..., 2] - second[..., 2]) / _SHADE
    return np.asarray(np.sqrt(hue * hue + saturation * saturation + brightness * brightness))


def white_of(image: BgrImage) -> Array:
    """The colour of the light, taken from the palest third of the picture."""
    stride = max(1, image.shape[1] // _WHITE_SAMPLES)
    pixels = image[stride // 2 :: stride, stride // 2 :: stride].reshape(-1, 3)
    paleness = np.minimum(np.minimum(pixels[:, 0], pixels[:, 1]), pixels[:, 2])
    return np.asarray(
        median(pixels[np.argsort(paleness, kind="stable")[-len(pixels) // 3 :]]), np.float32
    )


def balance(white: Array, target: Array) -> Array:
    """The gain of each channel that brings a picture's `white` to `target`, within what a camera
    drifts.
    """
    logs = np.log((target + DARKEST) / (white + DARKEST))
    exposure = logs.mean()
    return np.asarray(
        np.exp(np.clip(exposure, *_EXPOSURES) + np.clip(logs - exposure, -_TINT, _TINT)), np.float32
    )


def amplified(image: BgrImage, gain: Array) -> BgrImage:
    """`image` with each channel multiplied by its gain."""
    return cv2.transform(image, np.diag(gain))


@functools.cache
def _every_tone() -> Array:
    """The middle of each colour that 16 bits can tell apart."""
    codes = np.arange(1 << 16, dtype=np.uint16).view(np.uint8).reshape(1, -1, 2)
    return tone(cv2.cvtColor(codes, cv2.COLOR_BGR5652BGR)[0] + np.array([4, 2, 4], np.float32))


class Palette:
    """The known blocks' colours, in families: blocks so alike that single pixels cannot tell them
    apart.
    """

    def __init__(
        self,
        colours: Mapping[str, Sequence[Rgb]],
        surroundings: Sequence[Rgb] = (),
        reach: float = _SAME_PIXEL,
    ) -> None:
        self._reach = reach
        self.tones = {name: tone(unclipped(bgr(shades))) for name, shades in colours.items()}
        self.colours = {name: bgr(shades) for name, shades in colours.items()}
        self._every_shade = np.concatenate(list(self.tones.values()))
        families = [[name] for name in colours]
        for first, second in itertools.combinations(colours, 2):
            kept, joined = (
                next(family for family in families if name in family) for name in (first, second)
            )
            if kept is not joined and self.gap(first, second) < _SAME_FAMILY:
                kept += joined
                families.remove(joined)
        self.families = [tuple(family) for family in families]
        self.surroundings = (
            tone(bgr(surroundings)) if surroundings else np.empty((0, 3), np.float32)
        )

    def gap(self, first: str, second: str, fine: bool = False) -> float:
        """The distance between two blocks' colours."""
        return float(distance(self.tones[first][:, None], self.tones[second][None], fine).min())

    def distance_to(self, name: str, colour: Array) -> float:
        """The distance from a `tone` to the nearest shade of a block."""
        return float(distance(colour, self.tones[name]).min())

    def nearest(self, tones: Array) -> Array:
        """The distance from each of `tones` to the nearest block."""
        return np.asarray(distance(tones[:, None], self._every_shade[None]).min(1))

    def colours_of(self, family: int) -> Array:
        """Every shade of the blocks in the family with this index."""
        return np.concatenate([self.colours[name] for name in self.families[family]])

    def label(self, image: BgrImage) -> Array:
        """For each pixel, 1 + the index of its family, or 0 where it is no block."""
        return np.asarray(
            self._labels.take(cv2.cvtColor(image, cv2.COLOR_BGR2BGR565).view(np.uint16)[..., 0])
        )

    @functools.cached_property
    def _labels(self) -> Array:
        labels, nearest = np.zeros(1 << 16, np.uint8), np.full(1 << 16, self._reach, np.float32)
        shades = [(0, shade) for shade in self.surroundings]
        for label in range(1, len(self.families) + 1):
            shades += [(label, shade) for shade in tone(self.colours_of(label - 1))]
        for label, shade in shades:
            distances = distance(_every_tone(), shade)
            labels[distances < nearest] = label
            nearest = np.minimum(nearest, distances)
        return labels
