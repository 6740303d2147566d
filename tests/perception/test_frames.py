import array
import struct

import cv2
import numpy as np
import pytest

from opaque_ros.errors import InputError
from opaque_ros.perception.frames import decode_compressed, decode_image, load_picture

# Two pixels of pure red. In BT.601, red is Y 81, U 90, V 240.
RED = {
    "rgb8": [255, 0, 0] * 2,
    "bgr8": [0, 0, 255] * 2,
    "rgba8": [255, 0, 0, 9] * 2,
    "bgra8": [0, 0, 255, 9] * 2,
    "yuyv": [81, 90, 81, 240],
    "yuv422_yuy2": [81, 90, 81, 240],
    "uyvy": [90, 81, 240, 81],
    "yuv422": [90, 81, 240, 81],
}


@pytest.mark.parametrize("padding", [0, 3])
@pytest.mark.parametrize("encoding", RED)
def test_every_encoding_gives_bgr_whatever_the_padding(encoding, padding):
    row = RED[encoding] * 2 + [77] * padding
    image = decode_image(array.array("B", row * 3), encoding, 4, 3, len(row))
    assert image.shape == (3, 4, 3)
    assert np.abs(image - np.array([0, 0, 255])).max() <= 2


@pytest.mark.parametrize(
    ("length", "encoding", "width", "step", "message"),
    [
        (8, "yuv444", 4, 4, "'yuv444' is not read; use one of bgr8"),
        (23, "rgb8", 4, 12, "needs 24 bytes, not 23"),
        (25, "rgb8", 4, 12, "needs 24 bytes, not 25"),
        (20, "rgb8", 4, 10, "step of at least 12"),
        (12, "yuyv", 3, 6, "even width"),
        (0, "rgb8", 0, 0, "no pixels"),
    ],
)
def test_a_bad_image_is_refused_by_name(length, encoding, width, step, message):
    with pytest.raises(InputError, match=message):
        decode_image(bytes(length), encoding, width, 2, step)


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_a_compressed_image_is_read_only_when_whole(table, suffix):
    image = table.scene(["red"])
    data = cv2.imencode(suffix, image)[1].tobytes()
    assert cv2.absdiff(decode_compressed(data), image).mean() < 1
    for damaged in (b"", b"text", data[: len(data) // 2]):
        with pytest.raises(InputError, match="not a whole"):
            decode_compressed(damaged)


def test_a_phone_picture_is_turned_upright(table, tmp_path):
    upright = table.scene(["red", "blue"])
    data = cv2.imencode(".jpg", cv2.rotate(upright, cv2.ROTATE_90_COUNTERCLOCKWISE))[1].tobytes()
    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x0112, 3, 1, 6, 0, 0)
    (tmp_path / "phone.jpg").write_bytes(data[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + data[2:])
    assert cv2.absdiff(load_picture(tmp_path / "phone.jpg"), upright).mean() < 1
