"""Writes a replay's frames as a video with the score, for a paper or a talk."""

import bisect
from collections.abc import Sequence
from pathlib import Path

import cv2

from opaque_ros.errors import InputError, choose
from opaque_ros.io.files import atomic_write
from opaque_ros.perception.drawing import draw_caption
from opaque_ros.perception.images import image_size
from opaque_ros.recording.replay import ReplayedGame
from opaque_ros.recording.watching import Recording
from opaque_ros.text import points, rounded_score

_CODECS = {".mp4": "mp4v", ".avi": "MJPG"}
"""Those that every build of OpenCV has."""
_FRAME_RATE = 30
_MAX_GAP = 1.0
"""Seconds for which a frame stays, at most, when the camera was silent after it."""


def video_codec(path: Path) -> str:
    """The codec that a file's name asks for. Raises `InputError` for an unknown one."""
    return _CODECS[choose(path.suffix, _CODECS, "kind of video")]


def write_video(recordings: Sequence[Recording], games: Sequence[ReplayedGame], path: Path) -> None:
    """Write the recordings one after another, at the speed of the camera's clock.

    Raises:
        InputError: if the file cannot be written.
    """
    times, captions = zip(*_captions(games), strict=True)
    video = cv2.VideoWriter()
    size = None
    with atomic_write(path, private=True) as draft:
        for recording in recordings:
            shown_until = 0.0
            for image, time, seconds in recording.frames():
                image = draw_caption(image, captions[bisect.bisect_right(times, time) - 1])
                if size is None:
                    size = image_size(image)
                    codec = cv2.VideoWriter.fourcc(*video_codec(path))
                    if not video.open(str(draft.absolute()), codec, _FRAME_RATE, size):
                        raise InputError(f"{path}: this OpenCV cannot write it; try .avi")
                shown_until = max(shown_until, seconds - _MAX_GAP)
                while shown_until <= seconds:
                    video.write(cv2.resize(image, size))
                    shown_until += 1 / _FRAME_RATE
        video.release()


def _captions(games: Sequence[ReplayedGame]) -> list[tuple[float, str]]:
    """Each caption, and the time from which it shows."""
    captions = [(0.0, "")]
    for number, game in enumerate(games, 1):
        captions.append((game.start, f"Game {number}: {points(0)}"))
        played, total = game.played, 0.0
        rounds = zip(game.rounds, played.human, played.robot, played.gains or (), strict=False)
        for moment, human, robot, gain in rounds:
            total += gain
            last_round = f"person {human}, robot {robot}: {rounded_score(gain):+g}"
            captions.append((moment.time, f"Game {number}: {points(total)} ({last_round})"))
    return sorted(captions, key=lambda caption: caption[0])
