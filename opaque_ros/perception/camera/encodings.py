"""The layouts in which camera drivers publish pixels.

The names are those of sensor_msgs/image_encodings.hpp.
"""

import re
from dataclasses import dataclass

import cv2
import numpy as np

from opaque_ros.errors import InputError
from opaque_ros.perception.images import Array, BgrImage

COLOUR_TOPICS = "/camera/camera/color/image_raw on a RealSense, or /image_raw from usb_cam"


@dataclass(frozen=True)
class _Layout:
    """How to lay the bytes out for OpenCV.

    Attributes:
        channels, depth: the samples in each pixel of a row, and the bytes in each sample.
        colour_rows: for a format with its colour after its brightness, the rows of that for each
        row of the picture.
        paired: whether neighbouring pixels share their colour.
    """

    channels: int
    conversion: int | None
    depth: int = 1
    colour_rows: float = 0
    paired: bool = False


_PACKED = {"bgr": (3, None), "rgb": (3, cv2.COLOR_RGB2BGR), "bgra": (4, cv2.COLOR_BGRA2BGR)}
_PACKED |= {"rgba": (4, cv2.COLOR_RGBA2BGR)}
# ROS names a mosaic by its first two rows, and OpenCV by the second row's second and third pixels.
_PACKED |= {
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
}
_LAYOUTS = {
    f"{name}{8 * depth}": _Layout(*packed, depth)
    for depth in (1, 2)
    for name, packed in _PACKED.items()
}
_LAYOUTS |= dict.fromkeys(("yuyv", "yuv422_yuy2"), _Layout(2, cv2.COLOR_YUV2BGR_YUYV, paired=True))
_LAYOUTS |= dict.fromkeys(("uyvy", "yuv422"), _Layout(2, cv2.COLOR_YUV2BGR_UYVY, paired=True))
_LAYOUTS |= {
    "nv12": _Layout(1, cv2.COLOR_YUV2BGR_NV12, colour_rows=0.5, paired=True),
    "nv21": _Layout(1, cv2.COLOR_YUV2BGR_NV21, colour_rows=0.5, paired=True),
    "nv24": _Layout(1, cv2.COLOR_YUV2BGR_YUYV, colour_rows=2, paired=True),
}
# OpenCV's own types, in its order of channels.
_LAYOUTS |= {"8uc3": _LAYOUTS["bgr8"], "8uc4": _LAYOUTS["bgra8"], "16uc3": _LAYOUTS["bgr16"]}
_LAYOUTS |= {"16uc4": _LAYOUTS["bgra16"]}


def check_has_colour(encoding: str) -> None:
    """Raise `InputError` for a mono or a depth encoding."""
    for kind, pattern in (("mono", r"mono\d+|8[us]c1"), ("depth", r"(16[us]|32[sf]|64f)c1")):
        if re.fullmatch(pattern, encoding, re.IGNORECASE):
            raise InputError(
                f"{encoding!r} is a {kind} image, and blocks are told apart by colour; "
                f"use the camera's colour topic, such as {COLOUR_TOPICS}"
            )


def unpack(
    buffer: Array, encoding: str, size: tuple[int, int], step: int, big_endian: bool
) -> BgrImage:
    """The BGR picture in `buffer`, whose rows are `step` bytes apart."""
    check_has_colour(encoding)
    if encoding.lower() not in _LAYOUTS:
        raise InputError(
            f"the image encoding {encoding[:40]!r} is not read; use one of {', '.join(_LAYOUTS)}"
        )
    layout, (width, height) = _LAYOUTS[encoding.lower()], size
    named, row_bytes = (
        f"a {width}×{height} {encoding} image",
        width * layout.channels * layout.depth,
    )
    rows = height * (1 + layout.colour_rows)
    if width <= 0 or height <= 0:
        raise InputError(f"{named} has no pixels")
    if layout.paired and width % 2:
        raise InputError(f"{named} must have an even width")
    if rows % 1:
        raise InputError(f"{named} must have an even height")
    if step < row_bytes:
        raise InputError(f"{named} needs a step of at least {row_bytes} bytes, not {step}")
    if len(buffer) != step * rows:
        raise InputError(
            f"{named} with a step of {step} needs {step * int(rows)} bytes, not {len(buffer)}"
        )
    samples = buffer.reshape(-1, step)[:, :row_bytes].reshape(
        -1, width, layout.channels, layout.depth
    )
    pixels = samples[..., 0 if big_endian else -1]
    if layout.colour_rows > 1:
        # OpenCV has no conversion for it, so every other pixel's colour is dropped to make YUYV.
        colour = (
            buffer[step * height :].reshape(height, -1)[:, : 2 * width].reshape(height, width, 2)
        )
        pixels = np.dstack([pixels[:height], colour[:, ::2].reshape(height, width)])
    return (
        pixels.copy()
        if layout.conversion is None
        else cv2.cvtColor(np.ascontiguousarray(pixels), layout.conversion)
    )


Bytes = bytes | bytearray | memoryview


def decode_image(
    data: Bytes, encoding: str, width: int, height: int, step: int, big_endian: bool = False
) -> BgrImage:
    """The pixels of a `sensor_msgs/Image`, whose rows are `step` bytes apart.

    They share no memory with `data`.

    Raises:
        InputError: naming an encoding that is not read, or the sizes that disagree.
    """
    return unpack(np.frombuffer(data, np.uint8), encoding, (width, height), step, big_endian)
