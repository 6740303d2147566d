"""A fake webcam driver that films a painted tower, with usb_cam's habits."""

import threading
import time

import cv2
from sensor_msgs.msg import Image

from opaque_ros.nodes.common.clocks import time_message
from opaque_ros.perception.calibration.file import save_calibration
from opaque_ros.perception.calibration.fitting import calibrate
from tests.support.painted_scenes import KNOWN, PaintedScene


def shrink(image):
    """Halve and crop a painted scene to 200×180, so that raw frames fit through UDP."""
    return cv2.pyrDown(image)[60:, 60:260]


def save_small_calibration(folder):
    """Write a calibration for shrunken scenes, and return its path."""
    painter = PaintedScene()
    box = tuple(edge // 2 - 60 for edge in painter.box(KNOWN))
    save_calibration(calibrate(shrink(painter.picture(KNOWN)), KNOWN, box), folder / "camera.yaml")
    return str(folder / "camera.yaml")


class FakeCamera:
    """Publishes a red and blue tower as YUYV at 20 Hz, until it is closed.

    Attributes:
        stamp_at: gives a frame's timestamp from the time at which it is taken.
        screen_is_white: the state of a screen in the picture's corner.
    """

    def __init__(self, node, topic):
        self.painter = PaintedScene()
        self.scene = self.painter.paint(["red", "blue"])
        self.stamp_at = lambda now: now
        self.screen_is_white = False
        self._publisher = node.create_publisher(Image, topic, 1)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run)
        self._thread.start()

    def close(self):
        self._closing.set()
        self._thread.join(30)

    def _run(self):
        while not self._closing.wait(0.05):
            picture = self.painter.photograph(shrink(self.scene))
            picture[:12, :16] = 240 if self.screen_is_white else 40
            # BT.601 in its limited range, with each pair of pixels sharing its colour.
            luma, red, blue = cv2.split(cv2.cvtColor(picture, cv2.COLOR_BGR2YCrCb) * 0.87 + 16)
            blue[:, 1::2] = red[:, 1::2]
            image = Image(height=180, width=200, step=400, encoding="yuv422_yuy2")
            image.data = cv2.merge([luma, blue]).astype("B").tobytes()
            image.header.stamp = time_message(self.stamp_at(time.time()))
            self._publisher.publish(image)
