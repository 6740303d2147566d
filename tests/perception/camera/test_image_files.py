import struct

import cv2
import pytest

from opaque_ros.errors import InputError
from opaque_ros.perception.camera.capture import is_image_file
from opaque_ros.perception.camera.image_files import decode_compressed, load_image
from tests.support.painted_scenes import file_claiming_size


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_a_compressed_image_is_read_only_when_whole(painter, suffix):
    image = painter.paint(["red"])
    data = cv2.imencode(suffix, image)[1].tobytes()
    assert cv2.absdiff(decode_compressed(data), image).mean() < 1
    for damaged in (b"", b"text", data[: len(data) // 2]):
        with pytest.raises(InputError, match="not a whole"):
            decode_compressed(damaged)


def test_a_phone_picture_is_rotated_upright_as_its_exif_says(painter, tmp_path):
    upright = painter.paint(["red", "blue"])
    jpeg = cv2.imencode(".jpg", cv2.rotate(upright, cv2.ROTATE_90_COUNTERCLOCKWISE))[1].tobytes()
    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x0112, 3, 1, 6, 0, 0)
    segment = b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif
    (tmp_path / "phone.jpg").write_bytes(jpeg[:2] + segment + jpeg[2:])
    assert cv2.absdiff(load_image(tmp_path / "phone.jpg"), upright).mean() < 1


@pytest.mark.parametrize("name", ["IMG_0001.HEIC", "renamed.jpg", "no-suffix"])
def test_a_heic_is_named_whatever_the_file_is_called(tmp_path, name):
    (tmp_path / name).write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(99))
    assert is_image_file(tmp_path / name)
    with pytest.raises(InputError, match=r"HEIC.*JPEG"):
        load_image(tmp_path / name)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".bmp"])
def test_a_huge_picture_is_refused_from_its_header(monkeypatch, suffix):
    data = file_claiming_size(16_000, 16_000, suffix)
    monkeypatch.setattr(cv2, "imdecode", lambda *_: pytest.fail("it was decoded"))
    with pytest.raises(InputError, match="16,000×16,000, over the limit of 210,000,000 pixels"):
        decode_compressed(data)


def test_the_largest_phone_picture_is_within_the_limit(monkeypatch, painter):
    data = file_claiming_size(16_320, 12_240, ".jpg")
    monkeypatch.setattr(cv2, "imdecode", lambda *_: painter.paint())
    assert decode_compressed(data).size
