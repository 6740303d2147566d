import array

import numpy as np
import pytest

from opaque_ros.errors import InputError
from opaque_ros.perception.camera.encodings import decode_image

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


def is_red(image):
    return np.abs(image - np.array([0, 0, 255])).max() <= 2


@pytest.mark.parametrize("padding", [0, 3])
@pytest.mark.parametrize("encoding", RED)
def test_packed_encodings_give_bgr_whatever_the_padding(encoding, padding):
    row = RED[encoding] * 2 + [77] * padding
    image = decode_image(array.array("B", row * 3), encoding, 4, 3, len(row))
    assert image.shape == (3, 4, 3)
    assert is_red(image)


@pytest.mark.parametrize(
    ("encoding", "step", "data", "big_endian"),
    [
        ("8UC3", 6, [0, 0, 255] * 4, False),
        ("8UC4", 8, [0, 0, 255, 9] * 4, False),
        ("rgb16", 12, [7, 255, 7, 0, 7, 0] * 4, False),
        ("bgr16", 12, [0, 7, 0, 7, 255, 7] * 4, True),
        ("nv21", 3, [81, 81, 7] * 2 + [240, 90, 7], False),
        ("nv12", 2, [81] * 4 + [90, 240], False),
        ("nv24", 2, [81] * 4 + [90, 240] * 4, False),
    ],
)
def test_planar_16_bit_and_untyped_encodings_give_bgr(encoding, step, data, big_endian):
    assert is_red(decode_image(bytes(data), encoding, 2, 2, step, big_endian))


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_a_bayer_mosaic_gives_its_colour(pattern, bits):
    cell = np.array([{"r": 200, "g": 90, "b": 30}[letter] for letter in pattern]).reshape(2, 2)
    data = (np.tile(cell, (3, 4)) << (bits - 8)).astype(f"<u{bits // 8}").tobytes()
    assert (decode_image(data, f"bayer_{pattern}{bits}", 8, 6, bits) == (30, 90, 200)).all()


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
def test_a_malformed_image_is_refused_with_the_cause(length, encoding, width, step, message):
    with pytest.raises(InputError, match=message):
        decode_image(bytes(length), encoding, width, 2, step)


@pytest.mark.parametrize(
    ("encoding", "kind"),
    [
        ("mono8", "mono"),
        ("mono16", "mono"),
        ("8UC1", "mono"),
        ("16UC1", "depth"),
        ("32FC1", "depth"),
    ],
)
def test_an_image_without_colour_is_refused_with_the_topic_to_try(encoding, kind):
    message = f"'{encoding}' is a {kind} image.*/camera/camera/color/image_raw"
    with pytest.raises(InputError, match=message):
        decode_image(bytes(16), encoding, 2, 2, 8)
