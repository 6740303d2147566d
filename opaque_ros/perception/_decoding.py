"""Picture files as pixels, with their size checked before any memory is spent on them."""

import contextlib
import io
import warnings

import cv2
import numpy as np
from PIL import (
    BmpImagePlugin,
    JpegImagePlugin,
    PngImagePlugin,
    PpmImagePlugin,
    TiffImagePlugin,
    WebPImagePlugin,
)

from opaque_ros.errors import InputError
from opaque_ros.perception.images import BgrImage

# `PIL.Image.open` has a limit of its own, lower than a phone's camera, which can only be changed
# for the whole process.
_HEADER_READERS = (
    JpegImagePlugin.JpegImageFile,
    PngImagePlugin.PngImageFile,
    WebPImagePlugin.WebPImageFile,
    BmpImagePlugin.BmpImageFile,
    TiffImagePlugin.TiffImageFile,
    PpmImagePlugin.PpmImageFile,
)
_JPEG_START, _JPEG_END = b"\xff\xd8\xff", b"\xff\xd9"
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
HEAD_BYTES = 12


def is_heic(head: bytes) -> bool:
    """Whether a file that starts with these `HEAD_BYTES` is in the format that phones save by
    default.
    """
    return head[4:8] == b"ftyp" and head[8:HEAD_BYTES] in _HEIF_BRANDS


def check_pixels(width: int, height: int, limit: int) -> None:
    """Raise `InputError` for a picture of more than `limit` pixels."""
    if width * height > limit:
        raise InputError(
            f"the picture is {width:,}×{height:,}, over the limit of {limit:,} pixels; make it "
            "smaller"
        )


def decode(data: bytes, limit: int) -> BgrImage:
    """A picture of at most `limit` pixels, turned upright as its EXIF says.

    Raises:
        InputError: when it is larger, a HEIC, or not a whole picture.
    """
    if is_heic(data):
        raise InputError(
            "this is a HEIC picture, which is not read; convert it to JPEG (`heif-convert`, or "
            "Export in Photos), or set the phone's camera to save JPEG (on an iPhone: Settings, "
            "Camera, Formats, Most Compatible)"
        )
    image = None
    # Older OpenCV fills in the rest of a JPEG that was cut short. Each start mark must have its end
    # mark.
    cut_short = data.startswith(_JPEG_START) and data.count(_JPEG_END) < data.count(_JPEG_START)
    if size := _size_in_header(data):
        check_pixels(*size, limit)
        with contextlib.suppress(cv2.error):
            image = (
                None if cut_short else cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
            )
    if image is None:
        raise InputError(
            f"these {len(data):,} bytes are not a whole JPEG, PNG, WebP, BMP or TIFF picture"
        )
    return image


def _size_in_header(data: bytes) -> tuple[int, int] | None:
    for reader in _HEADER_READERS:
        # Pillow warns of odd metadata, which is not used.
        with contextlib.suppress(SyntaxError, OSError, ValueError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return reader(io.BytesIO(data)).size
    return None
