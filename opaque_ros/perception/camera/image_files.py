"""Camera messages and picture files as BGR arrays."""

import os
from pathlib import Path

import cv2

from opaque_ros.errors import InputError
from opaque_ros.io.files import atomic_write
from opaque_ros.perception._decoding import HEAD_BYTES, decode, is_heic
from opaque_ros.perception.camera.encodings import Bytes
from opaque_ros.perception.images import BgrImage as BgrImage

MAX_FILE_BYTES = 100_000_000
MAX_PIXELS = 210_000_000
"""Just above the largest phone cameras, of 200 megapixels."""
_PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff", ".heic", ".heif")
_STREAM_SUFFIXES = (".mjpeg", ".mjpg")
_SHORTEST_STREAM = 3
"""In frames. A phone's photograph may carry a second picture, such as a depth map."""
_ERRORS_ONLY = 2


def decode_compressed(data: Bytes) -> BgrImage:
    """The pixels of a `sensor_msgs/CompressedImage` or a picture file, turned upright as its EXIF
    says.

    Raises:
        InputError: when `data` is not a whole picture, or its header gives it more than
        `MAX_PIXELS`.
    """
    return decode(bytes(data), MAX_PIXELS)


def is_image_file(path: Path) -> bool:
    """Whether a file's name or content says that it is one picture, and not a video."""
    if path.suffix.lower() in _PICTURE_SUFFIXES:
        return True
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        if is_heic(file.read(HEAD_BYTES)):
            return True
    return cv2.haveImageReader(str(path)) and not _is_stream(path)


def _is_stream(path: Path) -> bool:
    """Whether a file that starts with a picture goes on with more, as raw MJPEG and an animation
    do.
    """
    if path.suffix.lower() in _STREAM_SUFFIXES:
        return True
    capture = open_capture(path)
    try:
        return all(capture.grab() for _ in range(_SHORTEST_STREAM))
    finally:
        capture.release()


def open_capture(source: int | Path) -> cv2.VideoCapture:
    """OpenCV's handle on a webcam or a video. It may have failed to open."""
    # Failures are reported in words, so the drivers need not log theirs at every attempt.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    # The function moved between OpenCV 4.6 and 5.
    getattr(cv2.utils, "logging", cv2).setLogLevel(_ERRORS_ONLY)
    # An absolute path cannot be taken for a URL.
    return cv2.VideoCapture(source if isinstance(source, int) else str(source.absolute()))


def save_image(image: BgrImage, path: Path) -> None:
    """Write a PNG or a JPEG, whole or not at all.

    Raises:
        InputError: naming the file and the cause.
    """
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InputError(f"{path}: a picture's name must end in .png or .jpg")
    with atomic_write(path) as draft:
        draft.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())


def load_image(path: Path) -> BgrImage:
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
