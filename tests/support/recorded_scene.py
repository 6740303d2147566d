"""Writes bags of a painted tower, as the recorder would, with no ROS."""

import cv2
import numpy as np
from rosbags.typesys import Stores, get_typestore

from opaque_ros.recording import contents
from opaque_ros.recording.bag_writer import BagTopic, McapBagWriter
from opaque_ros.trial.history import TimedEvent
from tests.support.painted_scenes import PaintedScene
from tests.support.played_trial import PlayedTrial

TYPES = get_typestore(Stores.ROS2_JAZZY)
STRING, JPEG, RAW = (
    "std_msgs/msg/String",
    "sensor_msgs/msg/CompressedImage",
    "sensor_msgs/msg/Image",
)
START = 1_800_000_000.0
FRAME_PERIOD = 0.2


def serialized(message_type, *fields):
    return bytes(TYPES.serialize_cdr(TYPES.types[message_type](*fields), message_type))


def header(stamp):
    time = TYPES.types["builtin_interfaces/msg/Time"](int(stamp), int(stamp % 1 * 1e9))
    return TYPES.types["std_msgs/msg/Header"](time, "camera")


def jpeg_frame(image, stamp):
    return serialized(JPEG, header(stamp), "jpeg", cv2.imencode(".jpg", image)[1].ravel())


def raw_frame(image, stamp):
    height, width, _ = image.shape
    pixels = np.ascontiguousarray(image[..., ::-1]).ravel()
    return serialized(RAW, header(stamp), height, width, "rgb8", 0, 3 * width, pixels)


class RecordedScene:
    """Films what a test puts on the table, and logs what it tells the trial."""

    def __init__(self, folder, calibration, period=FRAME_PERIOD):
        self.time, self.period, self.painter = START, period, PaintedScene()
        self.calibration, self.trial, self.bag = calibration, None, None
        self.begin_bag(folder)

    def begin_bag(self, folder):
        """Like the recorder, it begins with the events of the tower in play."""
        if self.bag:
            self.bag.close()
        topics = [BagTopic(contents.INFO, STRING, True), BagTopic(contents.EVENTS, STRING)]
        self.bag = McapBagWriter(folder, [*topics, BagTopic(contents.CAMERA, JPEG)])
        self._write(contents.INFO, serialized(STRING, contents.info_json(self.calibration)))
        for timed in self._log if self.trial else ():
            self._write(contents.EVENTS, serialized(STRING, contents.event_json(timed)))

    def film(self, blocks=(), seconds=0.8, scene=None):
        picture = self.painter.photograph(self.painter.paint(blocks) if scene is None else scene)
        for _ in range(round(seconds / self.period)):
            self.time += self.period
            if self.calibration:
                self._write(contents.CAMERA, jpeg_frame(picture, self.time))
        self.bag.flush()

    def start(self, table):
        self.time += self.period
        self.trial, self._log = PlayedTrial(table), []
        self.log_events()
        self.film()

    def play(self, logged, filmed=None):
        """A round in which the trial takes the person's block for `logged`."""
        standing = self.standing if self.trial.state.episode.rounds else ()
        self.film((*standing, filmed or logged))
        self.trial.play(logged)
        self.standing = (*standing, filmed or logged, self.trial.state.episode.moves[-1])
        self.film(self.standing)
        self.log_events()

    def log_events(self):
        for event in self.trial.log[len(self._log) :]:
            self._log.append(TimedEvent(self.time, event))
            self._write(contents.EVENTS, serialized(STRING, contents.event_json(self._log[-1])))

    def _write(self, topic, message):
        self.bag.write(topic, round(self.time * 1e9), message)
