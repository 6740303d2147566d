"""Reads a recorded video, as the sequence of changes in what it shows."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from opaque_ros.errors import InputError
from opaque_ros.perception.calibration.model import Calibration
from opaque_ros.perception.camera.capture import Camera
from opaque_ros.perception.images import BgrImage, Box
from opaque_ros.perception.reader import TowerReader
from opaque_ros.perception.reading.result import Reading
from opaque_ros.perception.sight import View
from opaque_ros.perception.watcher import STEADY_SECONDS, TIME_EPSILON, TowerWatcher


class FrameReading(NamedTuple):
    """One frame, its time in the video, and what it shows."""

    image: BgrImage
    seconds: float
    reading: Reading


class VideoReading(NamedTuple):
    """What a video shows at its end, and each change on the way with its time in seconds."""

    last: Reading
    changes: list[tuple[float, Reading]]


def read_video(
    path: Path,
    calibration: Calibration,
    box: Box | None = None,
    on_change: Callable[[FrameReading], None] | None = None,
) -> VideoReading:
    """Watch a video to its end. A result that passes at once is not listed as a change.

    Args:
        box: around the tower. The background is then unknown, so each frame is read on its own.
        on_change: is given the first frame of each result that lasts.

    Raises:
        InputError: if the file is not a video, or has no frames.
    """
    changes: list[tuple[float, Reading]] = []
    reported, first = None, None
    frames = _read_frames(path, calibration, box)
    for result, group in itertools.groupby(frames, lambda frame: _result(frame.reading)):
        first, seconds = _first_and_duration(group)
        is_confirmed = first.reading.sure and box is None  # the watcher has already waited
        if result != reported and (is_confirmed or seconds >= STEADY_SECONDS - TIME_EPSILON):
            reported = result
            changes.append((first.seconds, first.reading))
            if on_change:
                on_change(first)
    if first is None:
        raise InputError(f"{path}: there are no frames in this video")
    if _result(first.reading) == reported:
        return VideoReading(first.reading, changes)
    unsettled = Reading(reason=first.reading.reason or "The video ends before the tower is still.")
    return VideoReading(unsettled, [*changes, (first.seconds, unsettled)])


def _first_and_duration(frames: Iterator[FrameReading]) -> tuple[FrameReading, float]:
    first = next(frames)
    return first, max((frame.seconds - first.seconds for frame in frames), default=0.0)


def _result(reading: Reading) -> tuple[tuple[str, ...], str]:
    return reading.blocks, reading.reason


def _read_frames(path: Path, calibration: Calibration, box: Box | None) -> Iterator[FrameReading]:
    watcher, reader = TowerWatcher(calibration, live=False), TowerReader(calibration)
    with contextlib.closing(Camera(path)) as camera:
        if camera.live:
            raise InputError(f"{path}: this is a live camera; give a picture, a folder or a video")
        for image, seconds in iter(camera.read, None):
            reading = reader.read(image, box) if box else _watch(watcher, image, seconds)
            yield FrameReading(image, seconds, reading)


def _watch(watcher: TowerWatcher, image: BgrImage, seconds: float) -> Reading:
    """The frame's reading, made unsure unless the watcher confirms it."""
    sight = watcher.see(image, seconds)
    if sight.view is View.CLEAR:
        return watcher.reading
    cause = watcher.reading.cause if sight.view is View.UNSURE else None
    return replace(watcher.reading, blocks=(), sure=False, reason=sight.reason, cause=cause)
