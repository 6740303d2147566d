"""A webcam or a video file, through OpenCV."""

import threading
import time
from collections.abc import Iterator
from pathlib import Path

import cv2

from opaque_ros.errors import InputError
from opaque_ros.perception.camera.image_files import (
    BgrImage,
    is_image_file,
    load_image,
    open_capture,
)

RETRY_SECONDS = 0.5
_WARM_UP_SECONDS = 1.5
_USUAL_RATE = 30
"""Frames a second, for a video that does not say."""
_SPARSE, _REPEAT_PERIOD, _LONGEST_HOLD = 0.45, 0.1, 5.0
"""A video's frame that lasts longer than the first is repeated at that period, for at most so long.

All in seconds.
"""
_TURNS_THE_WRONG_WAY = cv2.__version__.startswith("4.6.")
"""This version, which Ubuntu 24.04 ships, makes the quarter turn in a video's metadata in the
opposite direction.
"""

Frame = tuple[BgrImage, float]


def parse_source(text: str) -> int | Path:
    """A webcam's number, or else a path."""
    return int(text) if text.isdecimal() and len(text) <= 3 else Path(text)


class Camera:
    """Frames from the webcam with a number or a device path, or from a video file.

    A webcam's frames are stamped with `time.monotonic()`, and a video's with their time in it. A
    video is turned upright as its metadata says. A frame that lasts long is repeated until the
    next, as a player would show it.

    Args:
        size: the width and height to ask a webcam for.

    Attributes:
        live: whether it is a webcam.
        ended: whether a video has no more frames, or the camera is closed.

    Raises:
        InputError: when a file is missing or is not a video. A missing webcam may yet be plugged
        in.
    """

    def __init__(self, source: int | str | Path, size: tuple[int, int] | None = None) -> None:
        source = parse_source(source) if isinstance(source, str) else source
        self.live = (
            isinstance(source, int) or source.is_char_device() or source.parts[:2] == ("/", "dev")
        )
        self.ended = False
        self._source, self._size = source, size
        self._capture: cv2.VideoCapture | None = None
        self._video: Iterator[Frame] = iter(())
        self._next_try = float("-inf")
        if isinstance(source, Path) and not self.live:
            if not source.is_file():
                raise InputError(f"{source}: No such file")
            self._open()
            if self._capture is None:
                raise InputError(f"{source}: this is not a picture or a video that OpenCV can read")

    def read(self) -> Frame | None:
        """The next BGR frame and its stamp in seconds, or None while unplugged and once ended."""
        if self._capture is None and not self.ended and time.monotonic() >= self._next_try:
            self._open()
        if self._capture is None:
            return None
        if self.live:
            delivered, image = self._capture.read()
            frame = (image, time.monotonic()) if delivered else None
        else:
            frame = next(self._video, None)
        if frame is None:
            self._release()
            self.ended = not self.live
        return frame

    @property
    def seconds(self) -> float:
        """The time of a video's last frame, or 0."""
        if self._capture is None or self.live:
            return 0.0
        frames, rate = (
            self._capture.get(cv2.CAP_PROP_FRAME_COUNT),
            self._capture.get(cv2.CAP_PROP_FPS),
        )
        return max(frames - 1, 0) / (rate or _USUAL_RATE)

    def seek(self, seconds: float) -> None:
        """Go to a time in a video, even one that has ended."""
        if self._capture is None:
            self._open()
        if self._capture is not None:
            self._capture.set(cv2.CAP_PROP_POS_MSEC, 1000 * seconds)
            self.ended, self._video = False, _held(_frames_of(self._capture))

    def close(self) -> None:
        """Let go of the device or the file, for good."""
        self._release()
        self.ended = True

    def _open(self) -> None:
        self._capture = open_capture(self._source)
        if not self._capture.isOpened():
            self._release()
        elif not self.live:
            # Whether this is on by default differs between versions.
            self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
            self._video = _held(_frames_of(self._capture))
        elif self._size:
            self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, self._size[0])
            self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, self._size[1])

    def _release(self) -> None:
        if self._capture is not None:
            self._capture.release()
        self._capture, self._next_try = None, time.monotonic() + RETRY_SECONDS


def _frames_of(capture: cv2.VideoCapture) -> Iterator[Frame]:
    """The rest of a video, upright and stamped."""
    upside_down = _TURNS_THE_WRONG_WAY and capture.get(cv2.CAP_PROP_ORIENTATION_META) % 180 == 90
    period, last = 1 / (capture.get(cv2.CAP_PROP_FPS) or _USUAL_RATE), float("-inf")
    while True:
        delivered, image = capture.read()
        if not delivered:
            return
        stamp = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        # Some containers carry no times, and some give the last frames none.
        last = stamp if stamp > last else last + period
        yield cv2.rotate(image, cv2.ROTATE_180) if upside_down else image, last


def _held(frames: Iterator[Frame]) -> Iterator[Frame]:
    """`frames`, with repeats of each one that lasts long.

    The last is taken to last as long as the one before it.
    """
    shown, lasts = None, 0.0
    for frame in frames:
        if shown:
            lasts = frame[1] - shown[1]
            yield from _repeats(shown, lasts)
        yield frame
        shown = frame
    if shown:
        yield from _repeats(shown, lasts)


def _repeats(frame: Frame, seconds: float) -> list[Frame]:
    image, stamp = frame
    count = round(min(seconds, _LONGEST_HOLD) / _REPEAT_PERIOD) if seconds > _SPARSE else 0
    return [(image, stamp + step * _REPEAT_PERIOD) for step in range(1, count)]


class Viewfinder:
    """The picture to calibrate from: a picture file, any moment of a video, or a webcam's newest
    frame.

    Attributes:
        seconds: a video's length, or 0 for any other source, and for a raw stream, which does not
        tell it.
        is_picture: whether it is one picture.

    Raises:
        InputError: when a file cannot be read.
    """

    def __init__(self, source: int | Path) -> None:
        self.live, self.seconds = False, 0.0
        self._source, self._closed = source, threading.Event()
        self._image: BgrImage | None = None
        self.is_picture = isinstance(source, Path) and is_image_file(source)
        if isinstance(source, Path) and self.is_picture:
            self._image = load_image(source)
            return
        self._camera = Camera(source)
        self.live = self._camera.live
        if self.live:
            # A webcam queues its frames, so one that is read only on demand would give old ones.
            self._thread = threading.Thread(target=self._follow, daemon=True)
            self._thread.start()
        else:
            self.seconds = self._camera.seconds
            self._show_next()

    def current(self) -> BgrImage:
        """The picture now.

        Raises:
            InputError: while there is none.
        """
        if (image := self._image) is None:
            advice = (
                "; check that it is plugged in, and that no other program is using it"
                if self.live
                else ""
            )
            raise InputError(f"{'camera ' * self.live}{self._source} gives no picture{advice}")
        return image

    def settled(self) -> BgrImage:
        """`current`, once a webcam has had time to set its exposure."""
        self._closed.wait(_WARM_UP_SECONDS * self.live)
        return self.current()

    def seek(self, seconds: float) -> None:
        """Show a video's frame at this time, or keep the last one if it has none there."""
        self._camera.seek(seconds)
        self._show_next()

    def _show_next(self) -> None:
        if frame := self._camera.read():
            self._image = frame[0]

    def close(self) -> None:
        """Let go of the camera or the file."""
        self._closed.set()
        if self.live:
            self._thread.join(timeout=2)
        elif not self.is_picture:
            self._camera.close()

    def _follow(self) -> None:
        while not self._closed.wait(0.05 if self._image is None else 0):
            frame = self._camera.read()
            self._image = frame[0] if frame else None
        self._camera.close()
