"""A webcam or a video file, through OpenCV."""

import time
from pathlib import Path

import cv2

from opaque_ros.errors import InputError
from opaque_ros.perception._pixels import Image

RETRY_SECONDS = 0.5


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

    def __init__(self, source: int | Path, size: tuple[int, int] | None = None) -> None:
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

    def close(self) -> None:
        """Let go of the device or the file, for good."""
        self._release()
        self.ended = True

    def _open(self) -> None:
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
