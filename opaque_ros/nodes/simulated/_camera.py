"""The simulator as a camera driver."""

import array
from collections import deque

import cv2
from rclpy.node import Node
from rclpy.qos import QoSProfile
from sensor_msgs.msg import CompressedImage, Image

from opaque_ros.nodes.shell.conversions import time_message
from opaque_ros.nodes.shell.messages import IMAGE
from opaque_ros.sim.world import RgbImage


class CameraDriver:
    """Publishes while it is `on`.

    Each frame keeps its stamp, and is held back for `delay` simulated seconds.
    """

    def __init__(self, node: Node) -> None:
        self.on, self.delay = True, 0.0
        self._held: deque[tuple[RgbImage, float]] = deque()
        self._images = node.create_publisher(Image, IMAGE, QoSProfile(depth=2))
        self._jpegs = node.create_publisher(
            CompressedImage, f"{IMAGE}/compressed", QoSProfile(depth=2)
        )

    def publish(self, picture: RgbImage, stamp: float) -> None:
        self._held.append((picture, stamp))
        due = None
        while self._held and self._held[0][1] <= stamp - self.delay:
            due = self._held.popleft()
        if due and self.on and self._images.get_subscription_count():
            self._images.publish(_image_message(*due))
        if due and self.on and self._jpegs.get_subscription_count():
            self._jpegs.publish(_jpeg_message(*due))


def _image_message(picture: RgbImage, stamp: float) -> Image:
    height, width, _ = picture.shape
    image = Image(
        height=height,
        width=width,
        encoding="rgb8",
        step=3 * width,
        data=array.array("B", picture.tobytes()),
    )
    image.header.stamp, image.header.frame_id = time_message(stamp), "camera"
    return image


def _jpeg_message(picture: RgbImage, stamp: float) -> CompressedImage:
    _, jpeg = cv2.imencode(
        ".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 90]
    )
    image = CompressedImage(
        format="rgb8; jpeg compressed bgr8", data=array.array("B", jpeg.tobytes())
    )
    image.header.stamp, image.header.frame_id = time_message(stamp), "camera"
    return image
