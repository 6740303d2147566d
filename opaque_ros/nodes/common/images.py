"""Camera topics: how to subscribe to one, explain why it is silent, and pass its frames on."""

import array
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import cv2
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from opaque_ros.nodes.common.messages import ARM_VIEW, FRAMES, PREVIEW
from opaque_ros.nodes.common.polling import best_effort
from opaque_ros.perception.camera.encodings import IMAGE_TYPES
from opaque_ros.perception.camera.image_files import is_jpeg
from opaque_ros.perception.images import BgrImage

CAMERA_FRAME = "camera"
"""The `frame_id` of a camera whose driver names none."""

_MAX_TOPICS_LISTED = 12
_PREVIEW_PERIOD = 0.09  # s
_PREVIEW_WIDTH = 800  # px
_PREVIEW_QUALITY = 80
_FRAME_QUALITY = 90
_FRAME_BACKLOG = 15


@dataclass(frozen=True)
class CameraTopic:
    """How a camera is subscribed to, by the perception node and the preflight alike.

    Attributes:
        image: the name of the raw image topic.
        compressed: read image_transport's compressed topic below it instead.
        reliable: lose no frames. A best-effort publisher is then not heard at all.
    """

    image: str
    compressed: bool
    reliable: bool

    @property
    def name(self) -> str:
        return f"{self.image}/compressed" if self.compressed else self.image

    @property
    def message_type(self) -> Any:
        return CompressedImage if self.compressed else Image

    @property
    def qos(self) -> QoSProfile:
        """Only the newest frame is kept."""
        return QoSProfile(depth=1) if self.reliable else best_effort(1)

    def explain_silence(self, node: Node) -> str:
        """A sentence for when no frames come: a QoS mismatch, or the image topics that do exist."""
        topic = node.resolve_topic_name(self.name)
        publishers = node.get_publishers_info_by_topic(topic)
        reliabilities = [publisher.qos_profile.reliability for publisher in publishers]
        if self.reliable and ReliabilityPolicy.BEST_EFFORT in reliabilities:
            return f"{topic} is published best-effort, so it cannot be read with `reliable`."
        others = [name for name in _published_camera_topics(node) if name != topic]
        if not others:
            return "No other image topic is published."
        listing = ", ".join(others[:_MAX_TOPICS_LISTED])
        if len(others) > _MAX_TOPICS_LISTED:
            listing += f", and {len(others) - _MAX_TOPICS_LISTED} more"
        return f"These image topics exist: {listing}."


def _published_camera_topics(node: Node) -> list[str]:
    """The colour topics come first, since a depth camera has many others."""
    names = [
        name
        for name, types in node.get_topic_names_and_types()
        if IMAGE_TYPES.intersection(types)
        and not name.endswith((PREVIEW, FRAMES, ARM_VIEW))
        and node.count_publishers(name)
    ]
    return sorted(names, key=lambda name: ("color" not in name and "rgb" not in name, name))


def jpeg_message(image: Any, quality: int, header: Header) -> CompressedImage:
    """Encode a BGR image, at a `quality` from 0 to 100."""
    _, jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return CompressedImage(header=header, format="jpeg", data=array.array("B", jpeg.tobytes()))


class FramePublisher:
    """Passes on the frames that perception reads: a small preview, and all of them for a recorder.

    The recorder's are encoded on a thread of their own, and dropped if that falls behind.
    """

    def __init__(self, node: Node) -> None:
        self._preview = node.create_publisher(CompressedImage, PREVIEW, qos_profile_sensor_data)
        self._frames = node.create_publisher(CompressedImage, FRAMES, _FRAME_BACKLOG)
        self._last_preview = 0.0
        self._encoder = ThreadPoolExecutor(1)
        self._room = threading.Semaphore(_FRAME_BACKLOG)

    def publish(self, image: BgrImage, header: Header, source: object = None) -> None:
        """`source` is the camera's message. If that is a JPEG, it is not compressed again."""
        if self._frames.get_subscription_count() and self._room.acquire(blocking=False):
            encoding = self._encoder.submit(self._publish_frame, image, header, source)
            encoding.add_done_callback(lambda _: self._room.release())
        if time.monotonic() - self._last_preview >= _PREVIEW_PERIOD:
            self._last_preview = time.monotonic()
            scale = min(1.0, _PREVIEW_WIDTH / image.shape[1])
            preview = cv2.resize(image, None, fx=scale, fy=scale)
            self._preview.publish(jpeg_message(preview, _PREVIEW_QUALITY, header))

    def close(self) -> None:
        self._encoder.shutdown()

    def _publish_frame(self, image: BgrImage, header: Header, source: object) -> None:
        if isinstance(source, CompressedImage) and is_jpeg(source.data):
            frame = CompressedImage(header=header, format=source.format, data=source.data)
        else:
            frame = jpeg_message(image, _FRAME_QUALITY, header)
        self._frames.publish(frame)
