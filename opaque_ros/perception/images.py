"""Pictures, boxes and windows: the few notions that every stage shares."""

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
Box = tuple[int, int, int, int]
"""x0, y0, x1, y1 in pixels from the top left."""

_SMALLEST_BOX = 8
"""In pixels."""
_WITHIN = 0.75
"""The share of a box's width and height that must be in the picture."""
_WORKING_WIDTH = 28
"""A block is read at this many pixels wide, or up to twice as many."""


def box_within(box: Box, size: tuple[int, int], what: str = "box") -> Box:
    """`box` with its corners in order, trimmed to a picture of `size`.

    Raises:
        InputError: when it is tiny, or lies mostly outside the picture.
    """
    (x0, x1), (y0, y1) = sorted(box[::2]), sorted(box[1::2])
    left, top, right, bottom = max(x0, 0), max(y0, 0), min(x1, size[0]), min(y1, size[1])
    named = f"the {what} {' '.join(map(str, box))}"
    if min(x1 - x0, y1 - y0) < _SMALLEST_BOX:
        raise InputError(
            f"{named} is under {_SMALLEST_BOX} pixels across; give two opposite corners, X0 Y0 "
            "X1 Y1"
        )
    if right - left < _WITHIN * (x1 - x0) or bottom - top < _WITHIN * (y1 - y0):
        raise InputError(f"{named} lies outside the {size[0]}×{size[1]} picture")
    return left, top, right, bottom


def size_of(image: BgrImage) -> tuple[int, int]:
    """Width and height.

    Raises:
        InputError: when `image` is not an 8-bit colour picture.
    """
    if image.ndim != 3 or image.shape[2] != 3 or image.dtype != np.uint8 or not image.size:
        raise InputError(
            f"expected an 8-bit BGR picture, found {image.dtype} of shape {image.shape}"
        )
    return image.shape[1], image.shape[0]


def median(values: Array) -> Any:
    """The upper median along the first axis. Several times quicker than numpy's on small arrays."""
    return np.sort(values, axis=0)[len(values) // 2]


def brightest(image: Array) -> Array:
    """Each pixel's largest channel."""
    blue, green, red = cv2.split(image)
    return cv2.max(cv2.max(blue, green), red)


@functools.cache
def square(side: int) -> Array:
    """A structuring element."""
    return np.ones((side, side), np.uint8)


@dataclass(frozen=True)
class Window:
    """Part of a picture, shrunk by a whole `step` so that the work does not grow with the camera's
    resolution.
    """

    pixels: BgrImage
    x: int
    y: int
    step: int
    size: tuple[int, int]

    @classmethod
    def of(
        cls, image: BgrImage, region: tuple[float, float, float, float], block_width: float
    ) -> "Window":
        """The part of `region` that is in `image`, at the scale that suits blocks of
        `block_width`.
        """
        step = max(1, int(block_width / _WORKING_WIDTH))
        x, y = max(0, int(region[0])), max(0, int(region[1]))
        part = image[y : int(region[3]), x : int(region[2])]
        rows, columns = part.shape[0] // step, part.shape[1] // step
        if step > 1:
            part = cv2.resize(
                part[: rows * step, : columns * step], (columns, rows), interpolation=cv2.INTER_AREA
            )
        return cls(part, x, y, step, size_of(image))

    def inward(self, x: float, y: float) -> tuple[float, float]:
        """A point of the picture, in the window."""
        return (x - self.x) / self.step, (y - self.y) / self.step

    def outward(self, x0: float, y0: float, x1: float, y1: float) -> Box:
        """A box of the window, in the picture."""
        x, y, step = self.x, self.y, self.step
        return (
            round(x + x0 * step),
            round(y + y0 * step),
            round(x + x1 * step),
            round(y + y1 * step),
        )
