"""The simulator's two image streams: the bench's camera, and a view of the whole arm."""

import array
import math
import time
from collections import deque

import cv2
from rclpy.node import Node
from rclpy.qos import QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from opaque_ros.errors import OpaqueError
from opaque_ros.nodes.common.clocks import header_at
from opaque_ros.nodes.common.images import CAMERA_FRAME, jpeg_message
from opaque_ros.nodes.common.messages import ARM_VIEW, IMAGE
from opaque_ros.sim.simulation import Simulation
from opaque_ros.sim.viewer import Viewer, snapshot
from opaque_ros.sim.world import RgbImage

_CAMERA_QOS = QoSProfile(depth=2)
_JPEG_QUALITY = 90
_VIEWER_FRAME = "viewer"
_ARM_VIEW_PERIOD = 0.1  # Real seconds, at least.


class CameraDriver:
    """Publishes frames raw and as JPEG, as a driver with image_transport does.

    Attributes:
        delay: simulated seconds for which each frame is held back. It keeps its timestamp.
    """

    def __init__(self, node: Node) -> None:
        self.enabled = True
        self.delay = 0.0
        self._held_back: deque[tuple[RgbImage, float]] = deque()
        self._raw = node.create_publisher(Image, IMAGE, _CAMERA_QOS)
        self._compressed = node.create_publisher(
            CompressedImage, f"{IMAGE}/compressed", _CAMERA_QOS
        )

    def publish(self, image: RgbImage, stamp: float) -> None:
        self._held_back.append((image, stamp))
        due = None
        while self._held_back and self._held_back[0][1] <= stamp - self.delay:
            due = self._held_back.popleft()
        if due is None or not self.enabled:
            return
        image, stamp = due
        for publisher, encode in ((self._raw, _raw_frame), (self._compressed, _compressed_frame)):
            if publisher.get_subscription_count():
                publisher.publish(encode(image, header_at(stamp, CAMERA_FRAME)))


def _raw_frame(image: RgbImage, header: Header) -> Image:
    height, width, _ = image.shape
    data = array.array("B", image.tobytes())
    return Image(
        header=header, height=height, width=width, encoding="rgb8", step=3 * width, data=data
    )


def _compressed_frame(image: RgbImage, header: Header) -> CompressedImage:
    message = jpeg_message(cv2.cvtColor(image, cv2.COLOR_RGB2BGR), _JPEG_QUALITY, header)
    message.format = "rgb8; jpeg compressed bgr8"
    return message


class ArmViewPublisher:
    """Publishes the view of the whole arm. Its `Viewer` starts only once somebody subscribes."""

    def __init__(self, node: Node, simulation: Simulation) -> None:
        self._node = node
        self._simulation = simulation
        self._publisher = node.create_publisher(CompressedImage, ARM_VIEW, qos_profile_sensor_data)
        self._viewer: Viewer | None = None
        self._next_due = 0.0
        self._drawn_scene = b""
        self._jpeg = b""

    def update(self) -> None:
        """Publish the latest picture, and have the next one drawn. It never waits."""
        if time.monotonic() < self._next_due:
            return
        if self._viewer and self._viewer.busy:
            try:
                jpeg = self._viewer.picture()
            except OpaqueError as error:
                self._give_up(error)
                return
            if jpeg is None:
                return
            self._jpeg = jpeg
        self._next_due = time.monotonic() + _ARM_VIEW_PERIOD
        if not self._publisher.get_subscription_count():
            return
        if self._jpeg:
            data = array.array("B", self._jpeg)
            header = header_at(self._simulation.world.time, _VIEWER_FRAME)
            self._publisher.publish(CompressedImage(header=header, format="jpeg", data=data))
        scene = snapshot(self._simulation)
        if scene != self._drawn_scene:
            self._viewer = self._viewer or Viewer(self._simulation.scene.rig.path)
            self._viewer.draw(scene)
            self._drawn_scene = scene

    def close(self) -> None:
        if self._viewer:
            self._viewer.close()

    def _give_up(self, error: OpaqueError) -> None:
        """Withdraw the topic, so that the display goes back to the camera's picture."""
        self._node.get_logger().warning(f"No more pictures of the arm: {error}.")
        self._node.destroy_publisher(self._publisher)
        self._next_due = math.inf
