"""Reads and writes compressed images. An image's size is checked before it is decoded."""

import contextlib
import io
import warnings
from pathlib import Path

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
from opaque_ros.io.files import atomic_write
from opaque_ros.perception.images import BgrImage

MAX_FILE_BYTES = 100_000_000
MAX_PIXELS = 210_000_000  # just above the largest phone cameras, of 200 megapixels
HEIC_HEADER_BYTES = 12

# `PIL.Image.open` is avoided: its size limit is below a phone camera's, and is process-wide.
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


def load_image(path: Path) -> BgrImage:
    """Read an image file, rotated upright as its EXIF data says.

    Raises:
        InputError: naming the file and the cause.
    """
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"the file is larger than the limit of {MAX_FILE_BYTES:,} bytes")
        with path.open("rb") as file:
            return decode_compressed(file.read(MAX_FILE_BYTES))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def save_image(image: BgrImage, path: Path) -> None:
    """Write a PNG or a JPEG atomically.

    Raises:
        InputError: naming the file and the cause.
    """
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InputError(f"{path}: a picture's name must end in .png or .jpg")
    with atomic_write(path) as draft:
        draft.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())


def decode_compressed(data: bytes | memoryview, max_pixels: int = MAX_PIXELS) -> BgrImage:
    """Decode an image file's content, or the data of a `sensor_msgs/CompressedImage`.

    Raises:
        InputError: if the image has more than `max_pixels`, is a HEIC, or is incomplete.
    """
    data = bytes(data)
    if is_heic(data):
        raise InputError(
            "this is a HEIC picture, which is not read; convert it to JPEG (`heif-convert`, or "
            "Export in Photos), or set the phone's camera to save JPEG (on an iPhone: Settings, "
            "Camera, Formats, Most Compatible)"
        )
    size = _size_in_header(data)
    if size and size[0] * size[1] > max_pixels:
        raise InputError(
            f"the picture is {size[0]:,}×{size[1]:,}, over the limit of {max_pixels:,} pixels; "
            "make it smaller"
        )
    image = None
    if size and not _is_truncated_jpeg(data):
        with contextlib.suppress(cv2.error):
            image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    if image is None:
        raise InputError(
            f"these {len(data):,} bytes are not a whole JPEG, PNG, WebP, BMP or TIFF picture"
        )
    return image


def is_heic(header: bytes) -> bool:
    """Whether a file that starts with `header` is in the format that phones save by default."""
    return header[4:8] == b"ftyp" and header[8:HEIC_HEADER_BYTES] in _HEIF_BRANDS


def is_jpeg(data: bytes | memoryview) -> bool:
    return bytes(data[: len(_JPEG_START)]) == _JPEG_START


def _is_truncated_jpeg(data: bytes) -> bool:
    """Older OpenCV would silently fill in the rest of such a file."""
    return is_jpeg(data) and data.count(_JPEG_END) < data.count(_JPEG_START)


def _size_in_header(data: bytes) -> tuple[int, int] | None:
    for reader in _HEADER_READERS:
        with contextlib.suppress(SyntaxError, OSError, ValueError), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow warns of odd metadata, which is not used
            return reader(io.BytesIO(data)).size
    return None
