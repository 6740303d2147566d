"""Camera messages and picture files as BGR arrays."""

from pathlib import Path

import cv2
import numpy as np

from opaque_ros._files import replacing
from opaque_ros.errors import InputError
from opaque_ros.perception._pixels import Image as Image

MAX_FILE_BYTES = 100_000_000
_JPEG_START, _JPEG_END = b"\xff\xd8\xff", b"\xff\xd9"
_PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff", ".heic", ".heif")

# The names are those of sensor_msgs/image_encodings.hpp, where yuv422 is UYVY and yuv422_yuy2 is YUYV.
_ENCODINGS: dict[str, tuple[int, int | None]] = {
    "bgr8": (3, None),
    "rgb8": (3, cv2.COLOR_RGB2BGR),
    "bgra8": (4, cv2.COLOR_BGRA2BGR),
    "rgba8": (4, cv2.COLOR_RGBA2BGR),
    "yuyv": (2, cv2.COLOR_YUV2BGR_YUYV),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2BGR_YUYV),
    "uyvy": (2, cv2.COLOR_YUV2BGR_UYVY),
    "yuv422": (2, cv2.COLOR_YUV2BGR_UYVY),
}

Bytes = bytes | bytearray | memoryview


def decode_image(data: Bytes, encoding: str, width: int, height: int, step: int) -> Image:
    """The pixels of a `sensor_msgs/Image`, whose rows are `step` bytes apart. They share no memory with `data`.

    Raises:
        InputError: naming an encoding that is not read, or the sizes that disagree.
    """
    if encoding.lower() not in _ENCODINGS:
        raise InputError(f"the image encoding {encoding[:40]!r} is not read; use one of {', '.join(_ENCODINGS)}")
    depth, conversion = _ENCODINGS[encoding.lower()]
    buffer, named = np.frombuffer(data, np.uint8), f"a {width}×{height} {encoding} image"
    if width <= 0 or height <= 0:
        raise InputError(f"{named} has no pixels")
    if depth == 2 and width % 2:
        raise InputError(f"{named} must have an even width")
    if step < width * depth:
        raise InputError(f"{named} needs a step of at least {width * depth} bytes, not {step}")
    if len(buffer) != step * height:
        raise InputError(f"{named} with a step of {step} needs {step * height} bytes, not {len(buffer)}")
    pixels = buffer.reshape(height, step)[:, : width * depth].reshape(height, width, depth)
    return pixels.copy() if conversion is None else cv2.cvtColor(pixels, conversion)


def decode_compressed(data: Bytes) -> Image:
    """The pixels of a `sensor_msgs/CompressedImage` or a picture file, turned upright as its EXIF says.

    Raises:
        InputError: when `data` is not a whole picture.
    """
    buffer = np.frombuffer(data, np.uint8)
    try:
        image = cv2.imdecode(buffer, cv2.IMREAD_COLOR)
    except cv2.error:
        image = None
    # Older OpenCV fills in the rest of a JPEG that was cut short. Each start mark must have its end mark.
    raw = buffer.tobytes()
    if image is None or (raw.startswith(_JPEG_START) and raw.count(_JPEG_END) < raw.count(_JPEG_START)):
        raise InputError(f"these {len(buffer):,} bytes are not a whole JPEG, PNG, WebP, BMP or TIFF picture")
    return image


def is_picture(path: Path) -> bool:
    """Whether a file's name or content says that it is one picture, and not a video."""
    return path.suffix.lower() in _PICTURE_SUFFIXES or (path.is_file() and cv2.haveImageReader(str(path)))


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
