"""Runs perception over a bag's frames, and keeps only the moments at which something changes."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from opaque_ros.errors import InputError, choose
from opaque_ros.io.records import from_json
from opaque_ros.perception.calibration.model import Calibration
from opaque_ros.perception.camera.encodings import IMAGE_TYPES, read_image
from opaque_ros.perception.camera.timestamps import is_frame_interval
from opaque_ros.perception.images import BgrImage
from opaque_ros.perception.reading.result import Reading
from opaque_ros.perception.sight import View
from opaque_ros.perception.watcher import TowerWatcher
from opaque_ros.recording import contents
from opaque_ros.recording.bag_reader import Bag, BagMessage
from opaque_ros.trial.history import LoggedEpisode, TimedEvent, logged_episodes

_FRAMES_DECODED_AHEAD = 4
_ORDINARY_VIEWS = (View.CLEAR, View.MOVING, View.BLOCKED)
_OWN_IMAGE_TOPICS = (
    "tower/preview/compressed",
    "tower/frames/compressed",
    "simulator/view/compressed",
)
"""The rig's own pictures, which `ros2 bag record --all` keeps beside the camera's."""


class Frame(NamedTuple):
    """An image, with its `time` on the bag's clock and its `seconds` on the camera's."""

    image: BgrImage
    time: float
    seconds: float


class Moment(NamedTuple):
    """The first frame of a recording at or after `time`, and what was read in it."""

    recording: "Recording"
    time: float
    reading: Reading | None = None


@dataclass(eq=False)
class Recording:
    """What one bag holds.

    Attributes:
        topic: the camera's, or "" if no frames were kept.
        start, end: the times of its first and last frames or events.
        towers: each change of the confirmed tower.
        unsure: each time that a clear view gave way to one that perception could not read.
        frame_count: of the frames that were read.
        bad_frames: how many could not be decoded, and `why_bad` the last of those could not.
    """

    bag: Bag
    topic: str
    calibration: Calibration | None = None
    episodes: list[LoggedEpisode] = field(default_factory=list)
    start: float = 0.0
    end: float = 0.0
    towers: list[Moment] = field(default_factory=list)
    unsure: list[Moment] = field(default_factory=list)
    frame_count: int = 0
    bad_frames: int = 0
    why_bad: str = ""

    def include(self, time: float) -> None:
        """Widen `start` and `end` to this time."""
        self.start, self.end = min(self.start or time, time), max(self.end, time)

    def frame_messages(self) -> Iterator[BagMessage]:
        return self.bag.messages([self.topic])

    def frames(self) -> Iterator[Frame]:
        """Every frame that can be decoded. A thread decodes the next few meanwhile.

        The camera's clock follows its timestamps, or the bag's clock where those are implausible.
        """
        self.bad_frames = 0
        seconds, last_stamp, last_time = 0.0, 0.0, None
        for time, decoding in _decode_ahead(self.frame_messages()):
            try:
                image, stamp = decoding.result()
            except InputError as error:
                self.bad_frames, self.why_bad = self.bad_frames + 1, str(error)
                continue
            if last_time is not None:
                step = stamp - last_stamp
                seconds += step if is_frame_interval(step) else max(time - last_time, 0.0)
            last_stamp, last_time = stamp, time
            yield Frame(image, time, seconds)


def open_recording(bag: Bag, calibration: Calibration | None, topic: str | None) -> Recording:
    """Read a bag's log, and choose its camera topic and calibration unless they are given.

    Raises:
        InputError: if it has neither frames nor a log, or its frames have no calibration.
    """
    recording = Recording(bag, _camera_topic(bag, topic), calibration)
    log = []
    for message in bag.messages([contents.INFO, contents.EVENTS]):
        recording.include(message.time)
        text, source = message.parsed().data, f"{bag.path}: {message.topic}"
        if message.topic == contents.EVENTS:
            log.append(from_json(TimedEvent, text, source))
        elif calibration is None:
            recording.calibration = contents.read_info(text, source).calibration
    recording.episodes = logged_episodes(log)
    if not (recording.topic or contents.INFO in bag.topics):
        topics = ", ".join(sorted(bag.topics)) or "nothing"
        raise InputError(f"{bag.path}: this bag has no image topic; it holds {topics}")
    if recording.topic and recording.calibration is None:
        raise InputError(
            f"{bag.path}: this bag holds no calibration; give its camera's with --calibration FILE"
        )
    return recording


def watch(recording: Recording, frames: Iterable[Frame]) -> None:
    """Fill in a recording's `towers` and `unsure` from its `frames`.

    Raises:
        InputError: if none of them can be decoded.
    """
    if recording.calibration is None:
        return
    watcher = TowerWatcher(recording.calibration, live=False)
    blocks, is_unsure = None, False
    for image, time, seconds in frames:
        recording.frame_count += 1
        recording.include(time)
        sight = watcher.see(image, seconds)
        if sight.view is View.CLEAR:
            if sight.blocks != blocks:
                recording.towers.append(Moment(recording, time, watcher.reading))
            blocks, is_unsure = sight.blocks, False
        elif sight.view not in _ORDINARY_VIEWS and not is_unsure:
            reason = f"{sight.reason} {watcher.advice}".strip()
            reading = replace(watcher.reading, blocks=(), sure=False, reason=reason)
            recording.unsure.append(Moment(recording, time, reading))
            is_unsure = True
    if recording.bad_frames and not recording.frame_count:
        raise InputError(f"{recording.bag.path}: {recording.topic}: {recording.why_bad}")


def _decode_ahead(
    messages: Iterable[BagMessage],
) -> Iterator[tuple[float, Future[tuple[BgrImage, float]]]]:
    """Each frame's time in the bag, and its image and timestamp to come."""

    def decode(message: BagMessage) -> tuple[BgrImage, float]:
        frame = message.parsed()
        return read_image(frame), frame.header.stamp.sec + frame.header.stamp.nanosec * 1e-9

    queue: deque[tuple[float, Future[tuple[BgrImage, float]]]] = deque()
    with ThreadPoolExecutor(1) as decoder:
        for message in messages:
            queue.append((message.time, decoder.submit(decode, message)))
            if len(queue) > _FRAMES_DECODED_AHEAD:
                yield queue.popleft()
        yield from queue


def _camera_topic(bag: Bag, given: str | None) -> str:
    """The one that is `given`, or else the only colour camera's. It is "" if there is none."""
    topics = sorted(
        name for name, message_type in bag.topics.items() if message_type in IMAGE_TYPES
    )
    if given and topics:
        by_relative_name = {name.lstrip("/"): name for name in topics}
        return by_relative_name[choose(given.lstrip("/"), by_relative_name, "image topic")]
    cameras = [name for name in topics if "depth" not in name.lower()] or topics
    cameras = [name for name in cameras if not name.endswith(_OWN_IMAGE_TOPICS)] or cameras
    compressed_twins = {f"{name}/compressed" for name in cameras}
    cameras = [name for name in cameras if name not in compressed_twins]
    if len(cameras) > 1:
        raise InputError(f"{bag.path}: choose a camera with --image: {', '.join(cameras)}")
    return cameras[0] if cameras else ""
