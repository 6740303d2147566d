"""The simulator as a camera driver."""

import array
import time
from collections import deque

import cv2
from rclpy.node import Node
from rclpy.qos import QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image

from opaque_ros.errors import OpaqueError
from opaque_ros.nodes.common.conversions import time_message
from opaque_ros.nodes.common.messages import ARM_VIEW, IMAGE
from opaque_ros.sim.simulation import Simulation
from opaque_ros.sim.viewer import Viewer, snapshot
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


_PERIOD = 0.1
"""Real seconds between two pictures, at least."""


class ArmView:
    def __init__(self, node: Node, simulation: Simulation) -> None:
        self._node, self._simulation = node, simulation
        self._publisher = node.create_publisher(CompressedImage, ARM_VIEW, qos_profile_sensor_data)
        self._onlooker: Viewer | None = None
        self._due, self._drawn, self._picture = 0.0, b"", b""

    def serve(self) -> None:
        """Publish the picture that was last asked for, and ask for the next. It never waits."""
        if time.monotonic() < self._due:
            return
        try:
            if self._onlooker and self._onlooker.busy:
                if (picture := self._onlooker.picture()) is None:
                    return
                self._picture = picture
        except OpaqueError as error:
            self._withdraw(error)
            return
        self._due = time.monotonic() + _PERIOD
        if not self._publisher.get_subscription_count():
            return
        if self._picture:
            self._publisher.publish(
                CompressedImage(format="jpeg", data=array.array("B", self._picture))
            )
        if (scene := snapshot(self._simulation)) != self._drawn:
            self._onlooker = self._onlooker or Viewer(self._simulation.scene.rig.path)
            self._onlooker.draw(scene)
            self._drawn = scene

    def close(self) -> None:
        if self._onlooker:
            self._onlooker.close()

    def _withdraw(self, error: OpaqueError) -> None:
        """With no publisher, the display goes back to the camera's picture."""
        self._node.get_logger().warning(f"No more pictures of the arm: {error}.")
        self._node.destroy_publisher(self._publisher)
        self._due = float("inf")
