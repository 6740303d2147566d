"""The perception node: frames in, one sight of the tower out for each.

It knows nothing but pixels.
"""

import array
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

import cv2
from rclpy.qos import QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image

from opaque_ros.errors import InputError
from opaque_ros.nodes.common.clocks import ClockListener
from opaque_ros.nodes.common.conversions import to_seconds
from opaque_ros.nodes.common.images import read_image, where_else
from opaque_ros.nodes.common.messages import IMAGE, PREVIEW, SIGHT
from opaque_ros.nodes.common.node import RigNode, run_node
from opaque_ros.nodes.common.watchdog import WATCHDOG_PERIOD, Watchdog
from opaque_ros.perception.calibration.file import load_calibration
from opaque_ros.perception.camera.capture import Camera
from opaque_ros.perception.camera.timestamps import TimestampMonitor
from opaque_ros.perception.images import BgrImage
from opaque_ros.perception.sight import VIDEO_ENDED, Sight, View
from opaque_ros.perception.tracking.clips import ClipRecorder
from opaque_ros.perception.watcher import TowerWatcher
from opaque_ros.rig.rig_file import Limits, load_rig
from opaque_ros.trial.rules import BLIND

_NO_PICTURES = "The camera is sending no pictures."
_PREVIEW_PERIOD = 0.09
_PREVIEW_WIDTH, _PREVIEW_QUALITY = 800, 80
_LISTING_PERIOD = 1.0
"""The seconds between two looks at what else is published, while no frames come."""


class PerceptionNode(RigNode):
    def __init__(self) -> None:
        super().__init__("perception")
        name = self.parameter(
            "rig", "simulation", "A shipped rig's name or a rig file; `none` on a tabletop."
        )
        calibration = self.parameter(
            "calibration", "", "A calibration file, in place of the rig's."
        )
        webcam = self.parameter(
            "webcam", -1, "Read this webcam through OpenCV, in place of a topic."
        )
        video = self.parameter("video", "", "Play this video file, in place of a topic.")
        compressed = self.parameter(
            "compressed", False, f"Read {IMAGE}/compressed, in place of {IMAGE}."
        )
        reliable = self.parameter(
            "reliable", False, "Lose no frames. A best-effort camera is then not heard at all."
        )
        clips = self.parameter(
            "save_unsure", "", "A folder in which to keep the frames round each unsure reading."
        )
        rig = None if name == "none" else load_rig(name)
        if not (calibration or rig):
            raise InputError("the perception node needs a rig or a calibration")
        learnt = load_calibration(Path(calibration or (rig.calibration if rig else "")))
        self._watcher = TowerWatcher(learnt, live=not video)
        self._clips = ClipRecorder(Path(clips), learnt, self.get_logger().info) if clips else None
        self._limits = rig.limits if rig else Limits()
        self._frames = Watchdog(self._limits.camera_silence, self.watchdog_clock)
        self._freshness = (
            TimestampMonitor(rig.limits.camera_delay, rig.limits.camera_lag) if rig else None
        )
        self._stamps, self._blindness = ClockListener(self), _NO_PICTURES
        self._topic = "" if video or webcam >= 0 else f"{IMAGE}/compressed" if compressed else IMAGE
        self._reliable, self._arrived = reliable, time.monotonic()
        self._sight = Sight(View.NO_CAMERA)
        self._previewed = 0.0
        self._closing = threading.Event()
        self._reader: threading.Thread | None = None
        self._publish = self.publisher(SIGHT)
        self._preview = self.create_publisher(CompressedImage, PREVIEW, qos_profile_sensor_data)
        self.every(WATCHDOG_PERIOD, self._watch)

        reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        newest = QoSProfile(depth=1, reliability=reliability)
        if self._topic:
            self.create_subscription(
                CompressedImage if compressed else Image, self._topic, self._receive, newest
            )
            self.every(_LISTING_PERIOD, self._explain_silence)
        else:
            camera = Camera(Path(video) if video else webcam)
            self._reader = threading.Thread(
                target=self._read_camera, args=(camera, bool(video)), daemon=True
            )
            self._reader.start()

    def trouble(self) -> str:
        return self._sight.reason or "no frame yet." if self._sight.view in BLIND else ""

    def close(self) -> None:
        self._closing.set()
        if self._reader:
            self._reader.join(timeout=2.0)
        if self._clips:
            self._clips.close()

    def _receive(self, message: Image | CompressedImage) -> None:
        """Beside an arm a late frame counts as none: the hand that it does not show may be there by
        now.

        On a tabletop, and where a driver leaves the stamp at zero, a frame is timed by its arrival.
        """
        stamp, self._arrived = to_seconds(message.header.stamp), time.monotonic()
        taken = (
            time.time() - self._limits.camera_delay
        )  # The earliest, unless its timestamp tells better.
        if self._freshness is None or not stamp:
            stamp = self._arrived
        elif fault := self._freshness.fault(stamp, age := self._stamps.age(stamp), self._arrived):
            self._blindness = fault
            return
        elif not self._limits.camera_lag:
            taken = time.time() - max(age, 0.0)
        self._blindness = _NO_PICTURES
        try:
            picture = read_image(message)
        except InputError as error:
            self._frames.heard()
            self._report(
                Sight(View.NO_CAMERA, reason=f"The camera's frames cannot be read: {error}")
            )
        else:
            self._see(picture, stamp, taken)

    def _explain_silence(self) -> None:
        if time.monotonic() - self._arrived > _LISTING_PERIOD:
            silent = f"The camera is sending no pictures on {self.resolve_topic_name(self._topic)}."
            self._blindness = f"{silent} {where_else(self, self._topic, self._reliable)}"

    def _read_camera(self, camera: Camera, paced: bool) -> None:
        """A video plays at its own rate, from when someone listens."""
        while (
            paced
            and not self.count_subscribers(SIGHT.name)
            and not self._closing.wait(WATCHDOG_PERIOD)
        ):
            pass
        began = time.monotonic()
        while not self._closing.is_set() and not camera.ended:
            if (frame := camera.read()) is None:
                self._closing.wait(WATCHDOG_PERIOD)
                continue
            if paced:
                self._closing.wait(began + frame[1] - time.monotonic())
            self._see(*frame, taken=time.time() - self._limits.camera_delay)
        if camera.ended:
            self._blindness = VIDEO_ENDED
        camera.close()

    def _see(self, picture: BgrImage, stamp: float, taken: float) -> None:
        self._frames.heard()
        self._report(sight := replace(self._watcher.see(picture, stamp), taken=taken))
        if self._clips:
            self._clips.add_frame(picture, sight)
        if time.monotonic() - self._previewed >= _PREVIEW_PERIOD:
            self._previewed = time.monotonic()
            shrink = min(1.0, _PREVIEW_WIDTH / picture.shape[1])
            _, jpeg = cv2.imencode(
                ".jpg",
                cv2.resize(picture, None, fx=shrink, fy=shrink),
                [cv2.IMWRITE_JPEG_QUALITY, _PREVIEW_QUALITY],
            )
            self._preview.publish(
                CompressedImage(format="jpeg", data=array.array("B", jpeg.tobytes()))
            )

    def _watch(self) -> None:
        if self._frames.lapsed:
            self._report(Sight(View.NO_CAMERA, reason=self._blindness))

    def _report(self, sight: Sight) -> None:
        self._sight = sight
        self._publish(sight)


def main() -> int:
    return run_node(PerceptionNode)


if __name__ == "__main__":
    sys.exit(main())
