import contextlib
import struct
import time

import cv2
import numpy as np
import pytest

from opaque_ros.errors import InputError
from opaque_ros.perception.camera import Camera
from opaque_ros.perception.camera.capture import RETRY_SECONDS, Viewfinder
from tests.support.painted_scenes import write_video


@pytest.fixture
def video(tmp_path):
    greys = [np.full((48, 64, 3), 20 * step, np.uint8) for step in range(10)]
    return write_video(tmp_path / "greys.avi", greys)


@pytest.fixture
def webcam(monkeypatch):
    """Stands in for OpenCV's capture. Like a real handle, it stays dead once unplugged."""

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

    monkeypatch.setattr(cv2, "VideoCapture", Webcam)
    return Webcam


def test_a_video_gives_its_own_times_and_then_ends(video):
    camera = Camera(str(video))
    stamps = [stamp for _, stamp in iter(camera.read, None)]
    assert stamps == pytest.approx(np.arange(10) / 10)
    assert (camera.ended, camera.read()) == (True, None)


def test_a_file_that_is_no_video_is_refused(tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    with pytest.raises(InputError, match=r"notes.mp4: this is not a picture or a video"):
        Camera(tmp_path / "notes.mp4")
    with pytest.raises(InputError, match=r"absent.mp4: No such file"):
        Camera(tmp_path / "absent.mp4")


def test_an_unplugged_webcam_gives_nothing_until_it_returns(webcam, monkeypatch):
    now = time.monotonic()
    monkeypatch.setattr(time, "monotonic", lambda: now)
    camera = Camera(0)
    for plugged in (False, True, False, False, True):
        webcam.plugged = plugged
        now += 2 * RETRY_SECONDS
        assert (camera.read() is not None, camera.ended) == (plugged, False)
    camera.close()
    assert camera.read() is None


def test_a_viewfinder_shows_any_moment_of_a_video(video):
    with contextlib.closing(Viewfinder(video)) as viewfinder:
        assert viewfinder.duration == pytest.approx(0.9)
        for seconds in (0.9, 0.2):
            viewfinder.seek(seconds)
            assert viewfinder.current().mean() == pytest.approx(200 * seconds, abs=4)


def test_a_viewfinder_of_a_missing_webcam_says_what_to_check(webcam):
    webcam.plugged = False
    with (
        contextlib.closing(Viewfinder(3)) as viewfinder,
        pytest.raises(InputError, match=r"camera 3 .* plugged in"),
    ):
        viewfinder.current()


@pytest.mark.parametrize("quarters", range(4))
def test_a_video_is_turned_upright_as_its_metadata_says(tmp_path, quarters):
    upright = np.zeros((64, 48, 3), np.uint8)
    upright[:16, :16] = 255
    stored = np.ascontiguousarray(np.rot90(upright, quarters))
    path = write_video(tmp_path / "phone.mp4", [stored] * 3, codec="mp4v")
    # The track's header holds a matrix in 16.16 fixed point, by which a player turns it clockwise.
    cos, sin = [(1, 0), (0, 1), (-1, 0), (0, -1)][quarters]
    matrix = [65536 * entry for entry in (cos, sin, 0, -sin, cos)]
    data = bytearray(path.read_bytes())
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, *matrix)
    path.write_bytes(data)
    with contextlib.closing(Camera(path)) as camera:
        assert np.array_equal(camera.read()[0] > 128, upright > 128)
