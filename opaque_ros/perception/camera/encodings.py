"""Decodes the raw pixel formats of ROS camera drivers, as named in sensor_msgs/image_encodings."""

import re
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from opaque_ros.errors import InputError
from opaque_ros.perception.camera.image_files import decode_compressed
from opaque_ros.perception.images import BgrImage

IMAGE_TYPES = {"sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"}

_COLOUR_TOPICS = "/camera/camera/color/image_raw on a RealSense, or /image_raw from usb_cam"
_COLOURLESS_ENCODINGS = {"mono": r"mono\d+|8[us]c1", "depth": r"(16[us]|32[sf]|64f)c1"}


@dataclass(frozen=True)
class _PixelFormat:
    """How an encoding's bytes are laid out, and OpenCV's `conversion` from that to BGR.

    Attributes:
        chroma_rows: in a planar format, the rows of colour that follow, for each row of the image.
        subsampled: whether pairs of neighbouring pixels share their colour.
    """

    channels: int
    conversion: int | None
    sample_bytes: int = 1
    chroma_rows: float = 0
    subsampled: bool = False


_INTERLEAVED = {
    "bgr": _PixelFormat(3, None),
    "rgb": _PixelFormat(3, cv2.COLOR_RGB2BGR),
    "bgra": _PixelFormat(4, cv2.COLOR_BGRA2BGR),
    "rgba": _PixelFormat(4, cv2.COLOR_RGBA2BGR),
    # ROS names a mosaic by its first two rows, OpenCV by the second row's second and third pixels.
    "bayer_rggb": _PixelFormat(1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": _PixelFormat(1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": _PixelFormat(1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": _PixelFormat(1, cv2.COLOR_BayerGB2BGR),
}
_YUYV = _PixelFormat(2, cv2.COLOR_YUV2BGR_YUYV, subsampled=True)
_UYVY = _PixelFormat(2, cv2.COLOR_YUV2BGR_UYVY, subsampled=True)
_FORMATS = {
    **{f"{name}8": layout for name, layout in _INTERLEAVED.items()},
    **{f"{name}16": replace(layout, sample_bytes=2) for name, layout in _INTERLEAVED.items()},
    "yuyv": _YUYV,
    "yuv422_yuy2": _YUYV,
    "uyvy": _UYVY,
    "yuv422": _UYVY,
    "nv12": _PixelFormat(1, cv2.COLOR_YUV2BGR_NV12, chroma_rows=0.5, subsampled=True),
    "nv21": _PixelFormat(1, cv2.COLOR_YUV2BGR_NV21, chroma_rows=0.5, subsampled=True),
    "nv24": _PixelFormat(1, cv2.COLOR_YUV2BGR_YUYV, chroma_rows=2, subsampled=True),
}
# OpenCV's matrix types are taken to be in its channel order.
_FORMATS |= {"8uc3": _FORMATS["bgr8"], "8uc4": _FORMATS["bgra8"]}
_FORMATS |= {"16uc3": _FORMATS["bgr16"], "16uc4": _FORMATS["bgra16"]}


def read_image(message: Any) -> BgrImage:
    """Decode a message of one of the `IMAGE_TYPES`, from a topic or from a bag.

    Raises:
        InputError: if it is malformed or has no colour.
    """
    if hasattr(message, "format"):
        # image_transport's format starts with the encoding, as in `16UC1; compressedDepth png`.
        check_has_colour(message.format.partition(";")[0])
        return decode_compressed(message.data)
    big_endian = bool(message.is_bigendian)
    return decode_image(
        message.data, message.encoding, message.width, message.height, message.step, big_endian
    )


def decode_image(
    data: bytes | memoryview,
    encoding: str,
    width: int,
    height: int,
    step: int,
    big_endian: bool = False,
) -> BgrImage:
    """Copy the pixels out of a `sensor_msgs/Image`, whose rows are `step` bytes apart.

    Raises:
        InputError: naming an encoding that is not supported, or the sizes that disagree.
    """
    buffer = np.frombuffer(data, np.uint8)
    layout = _pixel_format(encoding)
    subject = f"a {width}×{height} {encoding} image"
    row_bytes = width * layout.channels * layout.sample_bytes
    rows = height * (1 + layout.chroma_rows)
    if width <= 0 or height <= 0:
        raise InputError(f"{subject} has no pixels")
    if layout.subsampled and width % 2:
        raise InputError(f"{subject} must have an even width")
    if rows % 1:
        raise InputError(f"{subject} must have an even height")
    if step < row_bytes:
        raise InputError(f"{subject} needs a step of at least {row_bytes} bytes, not {step}")
    if len(buffer) != step * rows:
        raise InputError(
            f"{subject} with a step of {step} needs {step * int(rows)} bytes, not {len(buffer)}"
        )

    unpadded = buffer.reshape(-1, step)[:, :row_bytes]
    samples = unpadded.reshape(-1, width, layout.channels, layout.sample_bytes)
    pixels = samples[..., 0 if big_endian else -1]  # the most significant byte
    if layout is _FORMATS["nv24"]:
        # OpenCV cannot convert it, so every other pixel's colour is dropped to make YUYV.
        chroma_rows = buffer[step * height :].reshape(height, -1)[:, : 2 * width]
        chroma = chroma_rows.reshape(height, width, 2)[:, ::2]
        pixels = np.dstack([pixels[:height], chroma.reshape(height, width)])
    if layout.conversion is None:
        return pixels.copy()
    return cv2.cvtColor(np.ascontiguousarray(pixels), layout.conversion)


def check_has_colour(encoding: str) -> None:
    """Raise `InputError` for a mono or a depth encoding."""
    for kind, pattern in _COLOURLESS_ENCODINGS.items():
        if re.fullmatch(pattern, encoding, re.IGNORECASE):
            raise InputError(
                f"{encoding!r} is a {kind} image, and blocks are told apart by colour; "
                f"use the camera's colour topic, such as {_COLOUR_TOPICS}"
            )


def _pixel_format(encoding: str) -> _PixelFormat:
    check_has_colour(encoding)
    if encoding.lower() not in _FORMATS:
        raise InputError(
            f"the image encoding {encoding[:40]!r} is not read; use one of {', '.join(_FORMATS)}"
        )
    return _FORMATS[encoding.lower()]
