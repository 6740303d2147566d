"""Keeps the frames round an unsure reading as a video, so that `opaque read` can replay the
trouble.
"""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2

from opaque_ros.errors import InputError
from opaque_ros.io.files import atomic_write
from opaque_ros.perception.calibration.file import save_calibration
from opaque_ros.perception.calibration.model import Calibration
from opaque_ros.perception.images import BgrImage
from opaque_ros.perception.sight import Sight, View

_BEFORE, _AFTER, _PERIOD = 2.0, 1.0, 0.09
"""The seconds that are kept on each side of the first unsure frame, and between the frames that are
kept.
"""
MOST_CLIPS = 20
"""For each run, so that a tower that stays unreadable cannot fill the disk."""
_LOSSLESS = "FFV1"
"""Compression would change what is read."""


class ClipRecorder:
    """Writes into `folder`, with the `calibration`, on a thread of its own.

    `say` is told of each clip or failure.

    Raises:
        InputError: when the folder cannot be written.
    """

    def __init__(
        self, folder: Path, calibration: Calibration, say: Callable[[str], object]
    ) -> None:
        self._stem, self._say = folder / time.strftime("%Y%m%d-%H%M%S"), say
        self._calibration = Path(f"{self._stem}-calibration.yaml")
        save_calibration(calibration, self._calibration)
        self._frames: deque[tuple[float, BgrImage]] = deque()
        self._due: float | None = None
        self._count, self._armed = 0, True
        self._writer = ThreadPoolExecutor(1)

    def add_frame(self, image: BgrImage, sight: Sight) -> None:
        """Take the next frame, and what was made of it.

        One spell of doubt, up to a clear view, gives one clip.
        """
        frames, now = self._frames, sight.stamp
        if frames and (now < frames[-1][0] or image.shape != frames[-1][1].shape):
            self._flush()
        if not frames or now - frames[-1][0] >= _PERIOD:
            frames.append((now, image))
        if (
            sight.view is View.UNSURE
            and self._armed
            and self._due is None
            and self._count < MOST_CLIPS
        ):
            self._due, self._armed = now + _AFTER, False
        self._armed |= sight.view is View.CLEAR
        if self._due is None:
            while now - frames[0][0] > _BEFORE:
                frames.popleft()
        elif now >= self._due:
            self._flush()

    def close(self) -> None:
        """Finish any clip that has begun."""
        self._flush()
        self._writer.shutdown()

    def _flush(self) -> None:
        if self._due is not None:
            self._count += 1
            self._writer.submit(
                self._write, Path(f"{self._stem}-unsure-{self._count:02}.avi"), list(self._frames)
            )
        self._due = None
        self._frames.clear()

    def _write(self, path: Path, frames: list[tuple[float, BgrImage]]) -> None:
        rate = max(len(frames) - 1, 1) / max(frames[-1][0] - frames[0][0], _PERIOD)
        try:
            with atomic_write(path) as draft:
                codec, size = cv2.VideoWriter.fourcc(*_LOSSLESS), frames[0][1].shape[1::-1]
                video = cv2.VideoWriter(str(draft.absolute()), codec, rate, size)
                for _, image in frames:
                    video.write(image)
                video.release()
        except InputError as error:
            self._say(f"The frames of an unsure reading were not saved: {error}")
        else:
            self._say(
                f"Saved an unsure reading. Replay it: opaque read {path} --calibration "
                f"{self._calibration}"
            )
