"""Camera topics: how to subscribe to one, decode its frames, and explain why it is silent."""

import array
from dataclasses import dataclass
from typing import Any

import cv2
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from opaque_ros.nodes.common.messages import ARM_VIEW, PREVIEW
from opaque_ros.nodes.common.polling import best_effort
from opaque_ros.perception.camera.encodings import check_has_colour, decode_image
from opaque_ros.perception.camera.image_files import decode_compressed
from opaque_ros.perception.images import BgrImage

_IMAGE_TYPES = {"sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"}
_MAX_TOPICS_LISTED = 12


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
        if _IMAGE_TYPES.intersection(types)
        and not name.endswith((PREVIEW, ARM_VIEW))
        and node.count_publishers(name)
    ]
    return sorted(names, key=lambda name: ("color" not in name and "rgb" not in name, name))


def read_image(message: Image | CompressedImage) -> BgrImage:
    """Decode a frame. Raises `InputError` if it is malformed or has no colour."""
    if isinstance(message, CompressedImage):
        # image_transport's format starts with the encoding, as in `16UC1; compressedDepth png`.
        check_has_colour(message.format.partition(";")[0])
        return decode_compressed(message.data)
    big_endian = bool(message.is_bigendian)
    return decode_image(
        message.data, message.encoding, message.width, message.height, message.step, big_endian
    )


def jpeg_message(image: Any, quality: int) -> CompressedImage:
    """Encode a BGR image, at a `quality` from 0 to 100."""
    _, jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return CompressedImage(format="jpeg", data=array.array("B", jpeg.tobytes()))
