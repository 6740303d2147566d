"""Records the frames around an unsure reading, so that `opaque read` can replay the problem."""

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
from opaque_ros.perception.camera.capture import Frame
from opaque_ros.perception.images import BgrImage, image_size
from opaque_ros.perception.sight import Sight, View

_SECONDS_BEFORE, _SECONDS_AFTER = 2.0, 1.0  # around the first unsure frame
_MIN_FRAME_PERIOD = 0.09  # seconds
_MAX_CLIPS = 20  # so that a tower that stays unreadable cannot fill the disk
_LOSSLESS_CODEC = "FFV1"  # lossy compression would change what is read


class ClipRecorder:
    """Writes the calibration into `folder`, and then each clip, on a background thread.

    Args:
        log: is given a message for each clip that is saved or lost.

    Raises:
        InputError: if the folder cannot be written.
    """

    def __init__(
        self, folder: Path, calibration: Calibration, log: Callable[[str], object]
    ) -> None:
        self._prefix = folder / time.strftime("%Y%m%d-%H%M%S")
        self._calibration_path = Path(f"{self._prefix}-calibration.yaml")
        save_calibration(calibration, self._calibration_path)
        self._log = log
        self._frames: deque[Frame] = deque()
        self._record_until: float | None = None
        self._clip_count = 0
        self._armed = True
        self._writer = ThreadPoolExecutor(1)

    def add_frame(self, image: BgrImage, sight: Sight) -> None:
        """Take the next frame. After one clip, the view must clear before another is recorded."""
        self._buffer(image, sight.stamp)
        can_start = self._armed and self._record_until is None and self._clip_count < _MAX_CLIPS
        if sight.view is View.UNSURE and can_start:
            self._record_until = sight.stamp + _SECONDS_AFTER
            self._armed = False
        elif sight.view is View.CLEAR:
            self._armed = True

        if self._record_until is None:
            while sight.stamp - self._frames[0][1] > _SECONDS_BEFORE:
                self._frames.popleft()
        elif sight.stamp >= self._record_until:
            self._flush()

    def close(self) -> None:
        """Finish any clip that has begun."""
        self._flush()
        self._writer.shutdown()

    def _buffer(self, image: BgrImage, stamp: float) -> None:
        if self._frames:
            last_image, last_stamp = self._frames[-1]
            if stamp < last_stamp or image.shape != last_image.shape:
                self._flush()
            elif stamp - last_stamp < _MIN_FRAME_PERIOD:
                return
        self._frames.append((image, stamp))

    def _flush(self) -> None:
        if self._record_until is not None:
            self._clip_count += 1
            path = Path(f"{self._prefix}-unsure-{self._clip_count:02}.avi")
            self._writer.submit(self._write, path, list(self._frames))
        self._record_until = None
        self._frames.clear()

    def _write(self, path: Path, frames: list[Frame]) -> None:
        images, stamps = zip(*frames, strict=True)
        rate = max(len(frames) - 1, 1) / max(stamps[-1] - stamps[0], _MIN_FRAME_PERIOD)
        codec = cv2.VideoWriter.fourcc(*_LOSSLESS_CODEC)
        try:
            with atomic_write(path) as draft:
                video = cv2.VideoWriter(str(draft.absolute()), codec, rate, image_size(images[0]))
                for image in images:
                    video.write(image)
                video.release()
        except InputError as error:
            self._log(f"The frames of an unsure reading were not saved: {error}")
        else:
            replay = f"opaque read {path} --calibration {self._calibration_path}"
            self._log(f"Saved an unsure reading. Replay it: {replay}")
