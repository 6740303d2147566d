"""Camera messages and picture files as BGR arrays."""

import os
from pathlib import Path

import cv2
import numpy as np

from opaque_ros._files import replacing
from opaque_ros.errors import InputError
from opaque_ros.perception._decoding import HEAD_BYTES, decode, is_heic
from opaque_ros.perception._encodings import unpack
from opaque_ros.perception._pixels import Image as Image

MAX_FILE_BYTES = 100_000_000
MAX_PIXELS = 210_000_000
"""Just above the largest phone cameras, of 200 megapixels."""
_PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff", ".heic", ".heif")

Bytes = bytes | bytearray | memoryview


def decode_image(data: Bytes, encoding: str, width: int, height: int, step: int, big_endian: bool = False) -> Image:
    """The pixels of a `sensor_msgs/Image`, whose rows are `step` bytes apart. They share no memory with `data`.

    Raises:
        InputError: naming an encoding that is not read, or the sizes that disagree.
    """
    return unpack(np.frombuffer(data, np.uint8), encoding, (width, height), step, big_endian)


def decode_compressed(data: Bytes) -> Image:
    """The pixels of a `sensor_msgs/CompressedImage` or a picture file, turned upright as its EXIF says.

    Raises:
        InputError: when `data` is not a whole picture, or its header gives it more than `MAX_PIXELS`.
    """
    return decode(bytes(data), MAX_PIXELS)


def is_picture(path: Path) -> bool:
    """Whether a file's name or content says that it is one picture, and not a video."""
    if path.suffix.lower() in _PICTURE_SUFFIXES:
        return True
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return is_heic(file.read(HEAD_BYTES)) or cv2.haveImageReader(str(path))


def save_picture(image: Image, path: Path) -> None:
    """Write a PNG or a JPEG, whole or not at all.

    Raises:
        InputError: naming the file and the cause.
    """
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InputError(f"{path}: a picture's name must end in .png or .jpg")
    with replacing(path) as draft:
        draft.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())


def load_picture(path: Path) -> Image:
    """A picture file, upright.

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
