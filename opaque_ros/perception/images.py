"""Images, boxes and regions of interest, with the basic operations that every stage uses."""

import functools
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from opaque_ros.errors import InputError

Array = NDArray[Any]
BgrImage = NDArray[Any]
"""Rows × columns × (blue, green, red), 8 bits each."""
Point = tuple[float, float]
"""x and y in pixels from the top left."""
Box = tuple[int, int, int, int]
"""Left, top, right and bottom in pixels."""

OVEREXPOSED = 250  # grey levels; a channel above this may have been any amount brighter

_MIN_BOX_PIXELS = 8
_MIN_BOX_INSIDE = 0.75  # the fraction of a box's width and height that must be in the image
_WORKING_BLOCK_PIXELS = 28  # a block is processed at this width, or up to twice as wide
_DARK_LEVEL = 40  # grey levels
_MIN_BRIGHT_FRACTION = 0.002
_DARK_SAMPLES_ACROSS = 48


def image_size(image: BgrImage) -> tuple[int, int]:
    """Return the width and the height.

    Raises:
        InputError: if `image` is not an 8-bit colour image.
    """
    if image.ndim != 3 or image.shape[2] != 3 or image.dtype != np.uint8 or not image.size:
        raise InputError(
            f"expected an 8-bit BGR picture, found {image.dtype} of shape {image.shape}"
        )
    return image.shape[1], image.shape[0]


def clip_box(box: Box, size: tuple[int, int], label: str = "box") -> Box:
    """Put a box's corners in order, and clip it to an image of `size`.

    Raises:
        InputError: if the box is tiny or mostly outside the image. The message calls it `label`.
    """
    (x0, x1), (y0, y1) = sorted(box[::2]), sorted(box[1::2])
    subject = f"the {label} {' '.join(map(str, box))}"
    if min(x1 - x0, y1 - y0) < _MIN_BOX_PIXELS:
        raise InputError(
            f"{subject} is under {_MIN_BOX_PIXELS} pixels across; "
            "give two opposite corners, X0 Y0 X1 Y1"
        )
    left, top, right, bottom = max(x0, 0), max(y0, 0), min(x1, size[0]), min(y1, size[1])
    if right - left < _MIN_BOX_INSIDE * (x1 - x0) or bottom - top < _MIN_BOX_INSIDE * (y1 - y0):
        raise InputError(f"{subject} lies outside the {size[0]}×{size[1]} picture")
    return left, top, right, bottom


def is_dark(image: BgrImage) -> bool:
    """Whether almost nothing in the image is bright enough to have a colour."""
    stride = max(1, image.shape[1] // _DARK_SAMPLES_ACROSS)
    sample = image[::stride, ::stride]
    return bool(np.count_nonzero(sample > _DARK_LEVEL) < _MIN_BRIGHT_FRACTION * sample.size)


def thumbnail(image: BgrImage, width: int) -> BgrImage:
    """Shrink an image and average out its noise. For speed, a large image is only sampled."""
    height = max(1, round(image.shape[0] * width / image.shape[1]))
    doubled = cv2.resize(image, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(doubled, (width, height), interpolation=cv2.INTER_AREA)


def apply_gain(image: BgrImage, gain: Array) -> BgrImage:
    """Multiply each channel by its gain."""
    return cv2.transform(image, np.diag(gain))


def max_channel(image: Array) -> Array:
    """Each pixel's largest channel."""
    blue, green, red = cv2.split(image)
    return cv2.max(cv2.max(blue, green), red)


def min_channel(image: Array) -> Array:
    """Each pixel's smallest channel."""
    blue, green, red = cv2.split(image)
    return cv2.min(cv2.min(blue, green), red)


def median(values: Array) -> Any:
    """The upper median along the first axis. Unlike numpy's, it keeps the values' type."""
    return np.sort(values, axis=0)[len(values) // 2]


@functools.cache
def kernel(side: int) -> Array:
    """A square structuring element, for morphology."""
    return np.ones((side, side), np.uint8)


@dataclass(frozen=True)
class Roi:
    """A region of interest, downsampled so that the work does not grow with the resolution.

    Attributes:
        x, y: its top left corner in the full image.
        step: how many of the full image's pixels make one of `pixels`, each way.
        image_size: the full image's width and height.
    """

    pixels: BgrImage
    x: int
    y: int
    step: int
    image_size: tuple[int, int]

    @classmethod
    def crop(
        cls, image: BgrImage, region: tuple[float, float, float, float], block_width: float
    ) -> "Roi":
        """Crop `image` to `region`, at the scale that suits blocks `block_width` pixels wide."""
        step = max(1, int(block_width / _WORKING_BLOCK_PIXELS))
        x, y = max(0, int(region[0])), max(0, int(region[1]))
        pixels = image[y : int(region[3]), x : int(region[2])]
        if step > 1:
            rows, columns = pixels.shape[0] // step, pixels.shape[1] // step
            pixels = pixels[: rows * step, : columns * step]
            pixels = cv2.resize(pixels, (columns, rows), interpolation=cv2.INTER_AREA)
        return cls(pixels, x, y, step, image_size(image))

    @property
    def principal_point(self) -> Point:
        """The centre of the full image, in this region's coordinates."""
        return self.local_point(self.image_size[0] / 2, self.image_size[1] / 2)

    def local_point(self, x: float, y: float) -> Point:
        """Convert a point of the full image to this region's coordinates."""
        return (x - self.x) / self.step, (y - self.y) / self.step

    def local_box(self, box: Box) -> tuple[float, float, float, float]:
        """Convert a box of the full image to this region's coordinates."""
        return *self.local_point(*box[:2]), *self.local_point(*box[2:])

    def image_box(self, left: float, top: float, right: float, bottom: float) -> Box:
        """Convert a box of this region to the full image's coordinates."""
        return (
            round(self.x + left * self.step),
            round(self.y + top * self.step),
            round(self.x + right * self.step),
            round(self.y + bottom * self.step),
        )
