import array
import struct

import cv2
import numpy as np
import pytest

from opaque_ros.errors import InputError
from opaque_ros.perception.camera.capture import is_image_file
from opaque_ros.perception.camera.encodings import decode_image
from opaque_ros.perception.camera.image_files import decode_compressed, load_image
from tests.support.painted_scenes import claiming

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
    (tmp_path / "phone.jpg").write_bytes(
        data[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + data[2:]
    )
    assert cv2.absdiff(load_image(tmp_path / "phone.jpg"), upright).mean() < 1


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_a_bayer_mosaic_gives_its_colour(pattern, bits):
    cell = np.array([{"r": 200, "g": 90, "b": 30}[letter] for letter in pattern]).reshape(2, 2)
    data = (np.tile(cell, (3, 4)) << (bits - 8)).astype(f"<u{bits // 8}").tobytes()
    assert (decode_image(data, f"bayer_{pattern}{bits}", 8, 6, bits) == (30, 90, 200)).all()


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
def test_planar_deep_and_untyped_encodings_give_bgr(encoding, step, data, big_endian):
    assert (
        np.abs(
            decode_image(bytes(data), encoding, 2, 2, step, big_endian) - np.array([0, 0, 255])
        ).max()
        <= 2
    )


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
    with pytest.raises(
        InputError, match=f"'{encoding}' is a {kind} image.*/camera/camera/color/image_raw"
    ):
        decode_image(bytes(16), encoding, 2, 2, 8)


@pytest.mark.parametrize("name", ["IMG_0001.HEIC", "renamed.jpg", "no-suffix"])
def test_a_heic_is_named_whatever_the_file_is_called(tmp_path, name):
    (tmp_path / name).write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(99))
    assert is_image_file(tmp_path / name)
    with pytest.raises(InputError, match=r"HEIC.*JPEG"):
        load_image(tmp_path / name)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".bmp"])
def test_a_huge_picture_is_refused_from_its_header(monkeypatch, suffix):
    data = claiming(16_000, 16_000, suffix)
    monkeypatch.setattr(cv2, "imdecode", lambda *_: pytest.fail("it was decoded"))
    with pytest.raises(InputError, match="16,000×16,000, over the limit of 210,000,000 pixels"):
        decode_compressed(data)


def test_the_largest_phone_picture_is_within_the_limit(monkeypatch, table):
    data = claiming(16_320, 12_240, ".jpg")
    monkeypatch.setattr(cv2, "imdecode", lambda *_: table.scene())
    assert decode_compressed(data).size
