"""The perception node: publishes one `Sight` of the tower for each camera frame."""

import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from opaque_ros.errors import InputError
from opaque_ros.nodes.common.clocks import ClockListener, header_at, to_seconds
from opaque_ros.nodes.common.images import CAMERA_FRAME, CameraTopic, FramePublisher
from opaque_ros.nodes.common.messages import IMAGE, SIGHT
from opaque_ros.nodes.common.node import RigNode, run_node
from opaque_ros.nodes.common.watchdog import WATCHDOG_PERIOD, Watchdog
from opaque_ros.perception.calibration.file import load_calibration
from opaque_ros.perception.camera.capture import Camera
from opaque_ros.perception.camera.encodings import read_image
from opaque_ros.perception.camera.timestamps import TimestampMonitor
from opaque_ros.perception.images import BgrImage
from opaque_ros.perception.sight import VIDEO_ENDED, Sight, View
from opaque_ros.perception.watcher import TowerWatcher
from opaque_ros.rig.rig_file import Limits
from opaque_ros.trial.rules import BLIND

_NO_FRAMES = "The camera is sending no pictures."
_DIAGNOSIS_PERIOD = 1.0
"""Seconds between two searches for other image topics, while no frames come."""
_CAPTURE_JOIN_TIMEOUT = 2.0  # s


class PerceptionNode(RigNode):
    def __init__(self) -> None:
        super().__init__("perception")
        calibration_file = self.parameter(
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

        rig = self.optional_rig()
        if rig:
            calibration_file = calibration_file or rig.calibration
        elif not calibration_file:
            raise InputError("the perception node needs a rig or a calibration")
        calibration = load_calibration(Path(calibration_file))
        self._watcher = TowerWatcher(calibration, live=not video)

        self._limits = limits = rig.limits if rig else Limits()
        self._frame_watchdog = Watchdog(limits.camera_silence, self.watchdog_clock)
        self._timestamps = TimestampMonitor(limits.camera_delay, limits.camera_lag) if rig else None
        self._camera_clock = ClockListener(self)
        self._why_no_frames = _NO_FRAMES
        self._last_arrival = time.monotonic()
        self._sight = Sight(View.NO_CAMERA)
        self._closing = threading.Event()
        self._capture_thread: threading.Thread | None = None
        self._sight_publisher = self.publisher(SIGHT)
        self._frames = FramePublisher(self)
        self.create_steady_timer(WATCHDOG_PERIOD, self._check_for_silence)

        if video or webcam >= 0:
            camera = Camera(Path(video) if video else webcam)
            self._capture_thread = threading.Thread(
                target=self._capture, args=(camera, bool(video)), daemon=True
            )
            self._capture_thread.start()
        else:
            topic = CameraTopic(IMAGE, compressed, reliable)
            self.create_subscription(topic.message_type, topic.name, self._on_image, topic.qos)
            self.create_steady_timer(_DIAGNOSIS_PERIOD, lambda: self._diagnose_silence(topic))

    def problem(self) -> str:
        if self._sight.view not in BLIND:
            return ""
        return self._sight.reason or "no frame yet."

    def close(self) -> None:
        self._closing.set()
        if self._capture_thread:
            self._capture_thread.join(_CAPTURE_JOIN_TIMEOUT)
        self._frames.close()

    def _on_image(self, message: Image | CompressedImage) -> None:
        """Read a frame. Beside an arm a late one is dropped: a hand may have come in since.

        On a tabletop, and where a driver leaves the timestamp at 0, a frame is timed by its
        arrival.
        """
        stamp = to_seconds(message.header.stamp)
        self._last_arrival = time.monotonic()
        taken = self._earliest_capture_time()
        header = Header(
            stamp=message.header.stamp, frame_id=message.header.frame_id or CAMERA_FRAME
        )
        if self._timestamps is None or not stamp:
            stamp, header = self._last_arrival, header_at(time.time(), header.frame_id)
        else:
            age = self._camera_clock.age(stamp)
            if fault := self._timestamps.fault(stamp, age, self._last_arrival):
                self._why_no_frames = fault
                return
            if not self._limits.camera_lag:
                taken = time.time() - max(age, 0.0)
        self._why_no_frames = _NO_FRAMES
        try:
            image = read_image(message)
        except InputError as error:
            self._frame_watchdog.feed()
            reason = f"The camera's frames cannot be read: {error}"
            self._publish_sight(Sight(View.NO_CAMERA, reason=reason))
        else:
            self._process(image, stamp, taken, header, message)

    def _capture(self, camera: Camera, is_video: bool) -> None:
        """Read a webcam, or play a video at its own rate from when somebody subscribes."""
        while is_video and not self.count_subscribers(SIGHT.name):
            if self._closing.wait(WATCHDOG_PERIOD):
                break
        start = time.monotonic()
        while not self._closing.is_set() and not camera.ended:
            frame = camera.read()
            if frame is None:
                self._closing.wait(WATCHDOG_PERIOD)
                continue
            image, stamp = frame
            if is_video:
                self._closing.wait(start + stamp - time.monotonic())
            header = header_at(time.time(), CAMERA_FRAME)
            self._process(image, stamp, self._earliest_capture_time(), header)
        if camera.ended:
            self._why_no_frames = VIDEO_ENDED
        camera.close()

    def _earliest_capture_time(self) -> float:
        """The Unix time to assume for a frame that arrives now without a trustworthy timestamp."""
        return time.time() - self._limits.camera_delay

    def _process(
        self, image: BgrImage, stamp: float, taken: float, header: Header, source: object = None
    ) -> None:
        self._frame_watchdog.feed()
        self._publish_sight(replace(self._watcher.see(image, stamp), taken=taken))
        self._frames.publish(image, header, source)

    def _check_for_silence(self) -> None:
        if self._frame_watchdog.expired():
            self._publish_sight(Sight(View.NO_CAMERA, reason=self._why_no_frames))

    def _diagnose_silence(self, topic: CameraTopic) -> None:
        if time.monotonic() - self._last_arrival > _DIAGNOSIS_PERIOD:
            self._why_no_frames = (
                f"The camera is sending no pictures on {self.resolve_topic_name(topic.name)}. "
                f"{topic.explain_silence(self)}"
            )

    def _publish_sight(self, sight: Sight) -> None:
        self._sight = sight
        self._sight_publisher(sight)


def main() -> int:
    return run_node(PerceptionNode)


if __name__ == "__main__":
    sys.exit(main())
