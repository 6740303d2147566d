"""Frames from a webcam or a video file, through OpenCV."""

import math
import os
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import cv2

from opaque_ros.errors import InputError
from opaque_ros.perception.camera.image_files import HEIC_HEADER_BYTES, is_heic, load_image
from opaque_ros.perception.images import BgrImage

Frame = tuple[BgrImage, float]
"""An image and its timestamp in seconds."""

RETRY_SECONDS = 0.5  # between attempts to open an unplugged webcam

_WARM_UP_SECONDS = 1.5  # for a webcam's automatic exposure
_POLL_SECONDS = 0.05
_CLOSE_TIMEOUT_SECONDS = 2
_DEFAULT_FRAME_RATE = 30  # for a video that states none
_LONG_FRAME_SECONDS = 0.45  # a video frame that lasts longer is repeated
_REPEAT_PERIOD_SECONDS = 0.1
_MAX_REPEAT_SECONDS = 5.0

_IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff", ".heic", ".heif")
_STREAM_SUFFIXES = (".mjpeg", ".mjpg")
_MIN_STREAM_FRAMES = 3  # a phone's photograph may carry a second image, such as a depth map
_OPENCV_LOG_ERRORS = 2
_FFMPEG_LOG_QUIET = "-8"
# Ubuntu 24.04's OpenCV applies the quarter turn in a video's metadata in the wrong direction.
_ROTATES_THE_WRONG_WAY = cv2.__version__.startswith("4.6.")


class Camera:
    """A webcam or a video file.

    A webcam's frames are stamped with `time.monotonic()`, and a video's with their time in the
    video. A video is rotated upright as its metadata says, and a frame that lasts long is repeated
    until the next one, as a player would show it.

    Args:
        source: a webcam's number or device path, or a video file.
        size: the width and height in pixels to ask a webcam for.

    Attributes:
        live: whether it is a webcam.
        ended: whether a video has no more frames, or the camera is closed.

    Raises:
        InputError: if a file is missing or is not a video. A missing webcam is no error, since it
            may yet be plugged in.
    """

    def __init__(self, source: int | str | Path, size: tuple[int, int] | None = None) -> None:
        self._source = parse_source(source) if isinstance(source, str) else source
        self._size = size
        self._capture: cv2.VideoCapture | None = None
        self._video_frames: Iterator[Frame] = iter(())
        self._retry_at = -math.inf
        self.live = _is_webcam(self._source)
        self.ended = False
        if isinstance(self._source, Path) and not self.live:
            if not self._source.is_file():
                raise InputError(f"{self._source}: No such file")
            self._open()
            if self._capture is None:
                raise InputError(
                    f"{self._source}: this is not a picture or a video that OpenCV can read"
                )

    def __repr__(self) -> str:
        return f"Camera({str(self._source)!r})"

    @property
    def duration(self) -> float:
        """The time of a video's last frame in seconds, or 0 if it is unknown."""
        if self._capture is None or self.live:
            return 0.0
        frame_count = self._capture.get(cv2.CAP_PROP_FRAME_COUNT)
        return max(frame_count - 1, 0) / _frame_rate(self._capture)

    def read(self) -> Frame | None:
        """Return the next BGR image and its timestamp in seconds.

        Returns None while a webcam is unplugged, and after a video has ended.
        """
        if self._capture is None and not self.ended and time.monotonic() >= self._retry_at:
            self._open()
        if self._capture is None:
            return None
        if self.live:
            delivered, image = self._capture.read()
            frame = (image, time.monotonic()) if delivered else None
        else:
            frame = next(self._video_frames, None)
        if frame is None:
            self._release()
            self.ended = not self.live
        return frame

    def seek(self, seconds: float) -> None:
        """Go to a time in a video, even after it has ended."""
        if self._capture is None:
            self._open()
        if self._capture is not None:
            self._capture.set(cv2.CAP_PROP_POS_MSEC, 1000 * seconds)
            self._video_frames = _repeat_long_frames(_video_frames(self._capture))
            self.ended = False

    def close(self) -> None:
        """Release the device or the file for good."""
        self._release()
        self.ended = True

    def _open(self) -> None:
        self._capture = _open_capture(self._source)
        if not self._capture.isOpened():
            self._release()
        elif not self.live:
            self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # the default varies by version
            self._video_frames = _repeat_long_frames(_video_frames(self._capture))
        elif self._size:
            self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, self._size[0])
            self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, self._size[1])

    def _release(self) -> None:
        if self._capture is not None:
            self._capture.release()
        self._capture = None
        self._retry_at = time.monotonic() + RETRY_SECONDS


class Viewfinder:
    """The image to calibrate from: a file, any moment of a video, or a webcam's newest frame.

    Attributes:
        is_picture: whether the source is a single image.
        live: whether it is a webcam.
        duration: a video's length in seconds. It is 0 for a raw stream and any other source.

    Raises:
        InputError: if a file cannot be read.
    """

    def __init__(self, source: int | Path) -> None:
        self.is_picture = isinstance(source, Path) and is_image_file(source)
        self.live = False
        self.duration = 0.0
        self._source = source
        self._image: BgrImage | None = None
        self._closed = threading.Event()
        if isinstance(source, Path) and self.is_picture:
            self._image = load_image(source)
            return
        self._camera = Camera(source)
        self.live = self._camera.live
        if self.live:
            # A webcam queues its frames, so reading it only on demand would give stale ones.
            self._thread = threading.Thread(target=self._follow_webcam, daemon=True)
            self._thread.start()
        else:
            self.duration = self._camera.duration
            self._show_next_frame()

    def current(self) -> BgrImage:
        """Return the image that is showing now.

        Raises:
            InputError: while there is none.
        """
        image = self._image  # read once, since the webcam's thread replaces it
        if image is not None:
            return image
        if self.live:
            raise InputError(
                f"camera {self._source} gives no picture; "
                "check that it is plugged in, and that no other program is using it"
            )
        raise InputError(f"{self._source} gives no picture")

    def after_warm_up(self) -> BgrImage:
        """Like `current`, but first give a webcam time to set its exposure."""
        if self.live:
            self._closed.wait(_WARM_UP_SECONDS)
        return self.current()

    def seek(self, seconds: float) -> None:
        """Show a video's frame at this time. If there is none, keep the one that is showing."""
        self._camera.seek(seconds)
        self._show_next_frame()

    def close(self) -> None:
        """Release the webcam or the file."""
        self._closed.set()
        if self.live:
            self._thread.join(_CLOSE_TIMEOUT_SECONDS)
        elif not self.is_picture:
            self._camera.close()

    def _show_next_frame(self) -> None:
        if frame := self._camera.read():
            self._image = frame[0]

    def _follow_webcam(self) -> None:
        while not self._closed.wait(_POLL_SECONDS if self._image is None else 0):
            frame = self._camera.read()
            self._image = frame[0] if frame else None
        self._camera.close()


def parse_source(text: str) -> int | Path:
    """Interpret a command-line argument as a webcam's number, or else as a path."""
    return int(text) if text.isdecimal() and len(text) <= 3 else Path(text)


def is_image_file(path: Path) -> bool:
    """Whether a file's name or content says that it is a single image, not a video."""
    if path.suffix.lower() in _IMAGE_SUFFIXES:
        return True
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        if is_heic(file.read(HEIC_HEADER_BYTES)):
            return True
    return cv2.haveImageReader(str(path)) and not _is_image_stream(path)


def _is_image_stream(path: Path) -> bool:
    """Whether more images follow a file's first one, as in raw MJPEG or an animation."""
    if path.suffix.lower() in _STREAM_SUFFIXES:
        return True
    capture = _open_capture(path)
    try:
        return all(capture.grab() for _ in range(_MIN_STREAM_FRAMES))
    finally:
        capture.release()


def _is_webcam(source: int | Path) -> bool:
    return isinstance(source, int) or source.is_char_device() or source.parts[:2] == ("/", "dev")


def _open_capture(source: int | Path) -> cv2.VideoCapture:
    """Return OpenCV's handle on a webcam or a video, which may have failed to open."""
    # Callers report a failure themselves, so the backends need not log every attempt.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", _FFMPEG_LOG_QUIET)
    getattr(cv2.utils, "logging", cv2).setLogLevel(_OPENCV_LOG_ERRORS)  # moved after OpenCV 4.6
    # An absolute path cannot be mistaken for a URL.
    return cv2.VideoCapture(source if isinstance(source, int) else str(source.absolute()))


def _frame_rate(capture: cv2.VideoCapture) -> float:
    return capture.get(cv2.CAP_PROP_FPS) or _DEFAULT_FRAME_RATE


def _video_frames(capture: cv2.VideoCapture) -> Iterator[Frame]:
    """Yield the rest of a video, upright and with increasing timestamps."""
    upside_down = _ROTATES_THE_WRONG_WAY and capture.get(cv2.CAP_PROP_ORIENTATION_META) % 180 == 90
    period = 1 / _frame_rate(capture)
    stamp = -math.inf
    while True:
        delivered, image = capture.read()
        if not delivered:
            return
        if upside_down:
            image = cv2.rotate(image, cv2.ROTATE_180)
        # Some containers carry no times, and some give none for the last frames.
        stated = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        stamp = stated if stated > stamp else stamp + period
        yield image, stamp


def _repeat_long_frames(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Fill long gaps with repeats. The last frame is taken to last as long as the one before."""
    previous, gap = None, 0.0
    for frame in frames:
        if previous:
            gap = frame[1] - previous[1]
            yield from _repeats(previous, gap)
        yield frame
        previous = frame
    if previous:
        yield from _repeats(previous, gap)


def _repeats(frame: Frame, seconds: float) -> list[Frame]:
    if seconds <= _LONG_FRAME_SECONDS:
        return []
    image, stamp = frame
    count = round(min(seconds, _MAX_REPEAT_SECONDS) / _REPEAT_PERIOD_SECONDS)
    return [(image, stamp + index * _REPEAT_PERIOD_SECONDS) for index in range(1, count)]
