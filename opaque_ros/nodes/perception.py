"""The perception node: frames in, one sight of the tower out for each. It knows nothing but pixels."""

import array
import math
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

import cv2
from rclpy.qos import QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image

from opaque_ros.errors import InputError
from opaque_ros.nodes.shell._clocks import PublishedClock
from opaque_ros.nodes.shell.conversions import seconds
from opaque_ros.nodes.shell.health import CHECK, Silence
from opaque_ros.nodes.shell.messages import IMAGE, PREVIEW, SIGHT
from opaque_ros.nodes.shell.node import RigNode, serve
from opaque_ros.perception.calibration import load_calibration
from opaque_ros.perception.camera import Camera
from opaque_ros.perception.frames import decode_compressed, decode_image
from opaque_ros.perception.sight import Sight, View
from opaque_ros.perception.watcher import TowerWatcher
from opaque_ros.rig import Limits, load_rig
from opaque_ros.trial.rules import BLIND

_NO_PICTURES = "The camera is sending no pictures."
_PREVIEW_PERIOD = 0.09
_PREVIEW_WIDTH = 800


class PerceptionNode(RigNode):
    def __init__(self) -> None:
        super().__init__("perception")
        name = self.parameter("rig", "simulation", "A shipped rig's name or a rig file; `none` on a tabletop.")
        calibration = self.parameter("calibration", "", "A calibration file, in place of the rig's.")
        webcam = self.parameter("webcam", -1, "Read this webcam through OpenCV, in place of a topic.")
        video = self.parameter("video", "", "Play this video file, in place of a topic.")
        compressed = self.parameter("compressed", False, f"Read {IMAGE}/compressed, in place of {IMAGE}.")
        reliable = self.parameter("reliable", False, "Lose no frames. A best-effort camera is then not heard at all.")
        rig = None if name == "none" else load_rig(name)
        if not (calibration or rig):
            raise InputError("the perception node needs a rig or a calibration")
        self._watcher = TowerWatcher(
            load_calibration(Path(calibration or (rig.calibration if rig else ""))), live=not video
        )
        self._frames = Silence((rig.limits if rig else Limits()).camera_silence, self.watchdog_clock)
        self._max_age = rig.limits.camera_delay if rig else math.inf
        self._stamps, self._blindness = PublishedClock(self), _NO_PICTURES
        self._sight = Sight(View.NO_CAMERA)
        self._previewed = 0.0
        self._closing = threading.Event()
        self._reader: threading.Thread | None = None
        self._publish = self.publisher(SIGHT)
        self._preview = self.create_publisher(CompressedImage, PREVIEW, qos_profile_sensor_data)
        self.every(CHECK, self._watch)

        reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        newest = QoSProfile(depth=1, reliability=reliability)
        if video or webcam >= 0:
            camera = Camera(Path(video) if video else webcam)
            self._reader = threading.Thread(target=self._read_camera, args=(camera, bool(video)), daemon=True)
            self._reader.start()
        elif compressed:
            self.create_subscription(CompressedImage, f"{IMAGE}/compressed", self._receive_compressed, newest)
        else:
            self.create_subscription(Image, IMAGE, self._receive, newest)

    def trouble(self) -> str:
        return self._sight.reason or "no frame yet." if self._sight.view in BLIND else ""

    def close(self) -> None:
        self._closing.set()
        if self._reader:
            self._reader.join(timeout=2.0)

    def _receive(self, image: Image) -> None:
        self._see_if_fresh(
            lambda: decode_image(image.data, image.encoding, image.width, image.height, image.step),
            seconds(image.header.stamp),
        )

    def _receive_compressed(self, image: CompressedImage) -> None:
        self._see_if_fresh(lambda: decode_compressed(image.data), seconds(image.header.stamp))

    def _read_camera(self, camera: Camera, paced: bool) -> None:
        """A video plays at its own rate, from when someone listens."""
        while paced and not self.count_subscribers(SIGHT.name) and not self._closing.wait(CHECK):
            pass
        began = time.monotonic()
        while not self._closing.is_set() and not camera.ended:
            if (frame := camera.read()) is None:
                self._closing.wait(CHECK)
                continue
            if paced:
                self._closing.wait(began + frame[1] - time.monotonic())
            self._see(lambda: frame[0], frame[1])
        camera.close()

    def _see_if_fresh(self, decode: Callable[[], "cv2.typing.MatLike"], stamp: float) -> None:
        """Beside an arm a late frame counts as none: the hand that it does not show may be there by now."""
        age = self._stamps.age(stamp) if stamp else 0.0
        if abs(age) <= self._max_age:
            self._blindness = _NO_PICTURES
            self._see(decode, stamp)
        elif age > 0:
            self._blindness = f"The camera's pictures arrive {age:.1f} s late, too late to see a hand in time."
        else:
            self._blindness = f"The camera's stamps are {-age:.1f} s ahead, so the age of its pictures is unknown."

    def _see(self, decode: Callable[[], "cv2.typing.MatLike"], stamp: float) -> None:  # OpenCV 4.6 has no typing.
        self._frames.heard()
        try:
            picture = decode()
        except InputError as error:
            self._report(Sight(View.NO_CAMERA, reason=f"The camera's frames cannot be read: {error}"))
            return
        # Some drivers leave the stamp at zero.
        self._report(self._watcher.see(picture, stamp or time.monotonic()))
        if time.monotonic() - self._previewed >= _PREVIEW_PERIOD:
            self._previewed = time.monotonic()
            shrink = min(1.0, _PREVIEW_WIDTH / picture.shape[1])
            _, jpeg = cv2.imencode(
                ".jpg", cv2.resize(picture, None, fx=shrink, fy=shrink), [cv2.IMWRITE_JPEG_QUALITY, 80]
            )
            self._preview.publish(CompressedImage(format="jpeg", data=array.array("B", jpeg.tobytes())))

    def _watch(self) -> None:
        if self._frames.lapsed:
            self._report(Sight(View.NO_CAMERA, reason=self._blindness))

    def _report(self, sight: Sight) -> None:
        self._sight = sight
        self._publish(sight)


def main() -> int:
    return serve(PerceptionNode)


if __name__ == "__main__":
    sys.exit(main())
