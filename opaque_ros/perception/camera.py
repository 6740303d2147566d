"""A webcam or a video file, through OpenCV."""

import os
import threading
import time
from pathlib import Path

import cv2

from opaque_ros.errors import InputError
from opaque_ros.perception.frames import Image, is_picture, load_picture

RETRY_SECONDS = 0.5
_ERRORS_ONLY = 2
_WARM_UP_SECONDS = 1.5


def parse_source(text: str) -> int | Path:
    """A webcam's number, or else a path."""
    return int(text) if text.isdecimal() and len(text) <= 3 else Path(text)


class Camera:
    """Frames from the webcam with a number or a device path, or from a video file.

    A webcam's frames are stamped with `time.monotonic()`, and a video's with their time in it.

    Args:
        size: the width and height to ask a webcam for.

    Attributes:
        live: whether it is a webcam.
        ended: whether a video has no more frames, or the camera is closed.

    Raises:
        InputError: when a file is missing or is not a video. A missing webcam may yet be plugged in.
    """

    def __init__(self, source: int | str | Path, size: tuple[int, int] | None = None) -> None:
        source = parse_source(source) if isinstance(source, str) else source
        self.live = isinstance(source, int) or source.is_char_device() or source.parts[:2] == ("/", "dev")
        self.ended = False
        self._source, self._size = source, size
        self._capture: cv2.VideoCapture | None = None
        self._next_try = self._stamp = float("-inf")
        if isinstance(source, Path) and not self.live:
            if not source.is_file():
                raise InputError(f"{source}: No such file")
            self._open()
            if self._capture is None:
                raise InputError(f"{source}: this is not a picture or a video that OpenCV can read")

    def read(self) -> tuple[Image, float] | None:
        """The next BGR frame and its stamp in seconds, or None while unplugged and once ended."""
        if self._capture is None and not self.ended and time.monotonic() >= self._next_try:
            self._open()
        if self._capture is None:
            return None
        delivered, image = self._capture.read()
        if not delivered:
            self._release()
            self.ended = not self.live
            return None
        if self.live:
            return image, time.monotonic()
        stamp = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        # Some containers carry no times, and some give the last frames none.
        self._stamp = stamp if stamp > self._stamp else self._stamp + 1 / (self._capture.get(cv2.CAP_PROP_FPS) or 30)
        return image, self._stamp

    @property
    def seconds(self) -> float:
        """The time of a video's last frame, or 0."""
        if self._capture is None or self.live:
            return 0.0
        frames, rate = self._capture.get(cv2.CAP_PROP_FRAME_COUNT), self._capture.get(cv2.CAP_PROP_FPS)
        return max(frames - 1, 0) / (rate or 30)

    def seek(self, seconds: float) -> None:
        """Go to a time in a video, even one that has ended."""
        if self._capture is None:
            self._open()
        if self._capture is not None:
            self._capture.set(cv2.CAP_PROP_POS_MSEC, 1000 * seconds)
            self.ended, self._stamp = False, float("-inf")

    def close(self) -> None:
        """Let go of the device or the file, for good."""
        self._release()
        self.ended = True

    def _open(self) -> None:
        # Failures are reported in words, so the drivers need not log theirs at every attempt.
        os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
        # The function moved between OpenCV 4.6 and 5.
        getattr(cv2.utils, "logging", cv2).setLogLevel(_ERRORS_ONLY)
        # An absolute path cannot be taken for a URL.
        source = self._source
        self._capture = cv2.VideoCapture(source if isinstance(source, int) else str(source.absolute()))
        if not self._capture.isOpened():
            self._release()
        elif self.live and self._size:
            self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, self._size[0])
            self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, self._size[1])

    def _release(self) -> None:
        if self._capture is not None:
            self._capture.release()
        self._capture, self._next_try = None, time.monotonic() + RETRY_SECONDS


class Preview:
    """The picture to calibrate from: a picture file, any moment of a video, or a webcam's newest frame.

    Attributes:
        seconds: a video's length, or 0.

    Raises:
        InputError: when a file cannot be read.
    """

    def __init__(self, source: int | Path) -> None:
        self.live, self.seconds = False, 0.0
        self._source, self._closed = source, threading.Event()
        self._image: Image | None = None
        if isinstance(source, Path) and is_picture(source):
            self._image = load_picture(source)
            return
        self._camera = Camera(source)
        self.live = self._camera.live
        if self.live:
            # A webcam queues its frames, so one that is read only on demand would give old ones.
            self._thread = threading.Thread(target=self._follow, daemon=True)
            self._thread.start()
        else:
            self.seconds = self._camera.seconds
            self.seek(0)

    def current(self) -> Image:
        """The picture now.

        Raises:
            InputError: while there is none.
        """
        if (image := self._image) is None:
            advice = "; check that it is plugged in, and that no other program is using it" if self.live else ""
            raise InputError(f"{'camera ' * self.live}{self._source} gives no picture{advice}")
        return image

    def settled(self) -> Image:
        """`current`, once a webcam has had time to set its exposure."""
        self._closed.wait(_WARM_UP_SECONDS * self.live)
        return self.current()

    def seek(self, seconds: float) -> None:
        """Show a video's frame at this time, or keep the last one if it has none there."""
        self._camera.seek(seconds)
        if frame := self._camera.read():
            self._image = frame[0]

    def close(self) -> None:
        """Let go of the camera or the file."""
        self._closed.set()
        if self.live:
            self._thread.join(timeout=2)
        elif hasattr(self, "_camera"):
            self._camera.close()

    def _follow(self) -> None:
        while not self._closed.wait(0.05 if self._image is None else 0):
            frame = self._camera.read()
            self._image = frame[0] if frame else None
        self._camera.close()
