import contextlib
import struct

import numpy as np
import pytest

from opaque_ros.errors import InputError
from opaque_ros.perception.camera.capture import Camera, Viewfinder
from opaque_ros.perception.camera import capture as module
from tests.support.painted_scenes import write_video


@pytest.fixture
def video(tmp_path):
    return write_video(
        tmp_path / "greys.avi", [np.full((48, 64, 3), 20 * step, np.uint8) for step in range(10)]
    )


@pytest.fixture
def webcam(monkeypatch):
    """Stands in for OpenCV's capture.

    As with a real one, a handle is dead for good once the plug has been pulled.
    """

    class Webcam:
        plugged = True

        def __init__(self, _):
            self.alive = self.plugged

        def isOpened(self):
            return self.alive

        def read(self):
            self.alive &= self.plugged
            return self.alive, np.zeros((48, 64, 3), np.uint8)

        def release(self):
            self.alive = False

    monkeypatch.setattr(module.cv2, "VideoCapture", Webcam)
    monkeypatch.setattr(module, "RETRY_SECONDS", 0)
    return Webcam


def test_a_video_gives_its_own_times_and_then_ends(video):
    camera = Camera(str(video))
    assert [stamp for _, stamp in iter(camera.read, None)] == pytest.approx(
        [step / 10 for step in range(10)]
    )
    assert (camera.ended, camera.read()) == (True, None)


def test_a_file_that_is_no_video_is_refused(tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    with pytest.raises(InputError, match=r"notes.mp4: this is not a picture or a video"):
        Camera(tmp_path / "notes.mp4")
    with pytest.raises(InputError, match=r"absent.mp4: No such file"):
        Camera(tmp_path / "absent.mp4")


def test_an_unplugged_webcam_gives_nothing_until_it_returns(webcam):
    camera, delivered = Camera(0), []
    for webcam.plugged in (False, True, False, False, True):
        delivered.append(camera.read() is not None)
    assert (delivered, camera.ended) == ([False, True, False, False, True], False)
    camera.close()
    assert camera.read() is None


def test_a_preview_shows_any_moment_of_a_video(video):
    with contextlib.closing(Viewfinder(video)) as preview:
        assert preview.duration == pytest.approx(0.9)
        for seconds in (0.9, 0.2):
            preview.seek(seconds)
            assert preview.current().mean() == pytest.approx(200 * seconds, abs=4)


def test_a_preview_of_a_missing_webcam_says_what_to_check(webcam):
    webcam.plugged = False
    with (
        contextlib.closing(Viewfinder(3)) as preview,
        pytest.raises(InputError, match=r"camera 3 .* plugged in"),
    ):
        preview.current()


@pytest.mark.parametrize("quarters", range(4))
def test_a_video_is_turned_upright_as_its_metadata_says(tmp_path, quarters):
    upright = np.zeros((64, 48, 3), np.uint8)
    upright[:16, :16] = 255
    stored = np.ascontiguousarray(np.rot90(upright, quarters))
    path = write_video(tmp_path / "phone.mp4", [stored] * 3, codec="mp4v")
    # The track's header holds a matrix in 16.16 fixed point, by which a player turns it clockwise.
    data, (cos, sin) = bytearray(path.read_bytes()), [(1, 0), (0, 1), (-1, 0), (0, -1)][quarters]
    struct.pack_into(
        ">5i",
        data,
        data.rindex(b"tkhd") + 44,
        *(65536 * entry for entry in (cos, sin, 0, -sin, cos)),
    )
    path.write_bytes(data)
    with contextlib.closing(Camera(path)) as camera:
        assert np.array_equal(camera.read()[0] > 128, upright > 128)
