"""A camera's messages as pictures, and where else to look when none come."""

from dataclasses import dataclass
from typing import Any

from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from opaque_ros.errors import OpaqueError
from opaque_ros.nodes.common.messages import ARM_VIEW, PREVIEW
from opaque_ros.perception.camera.encodings import check_has_colour, decode_image
from opaque_ros.perception.camera.image_files import decode_compressed
from opaque_ros.perception.images import BgrImage

_KINDS = {"sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"}
_OURS = (PREVIEW, ARM_VIEW)
_MOST_LISTED = 12


def read_image(message: Image | CompressedImage) -> BgrImage:
    """Raises `InputError`, naming what is wrong with it."""
    if isinstance(message, CompressedImage):
        # image_transport's format starts with the encoding, as in `16UC1; compressedDepth png`.
        check_has_colour(message.format.partition(";")[0])
        return decode_compressed(message.data)
    size = message.width, message.height
    return decode_image(
        message.data, message.encoding, *size, message.step, bool(message.is_bigendian)
    )


def where_else(node: Node, topic: str, reliable: bool) -> str:
    """A sentence on the image topics that have a publisher, for when `topic` is silent."""
    topic = node.resolve_topic_name(topic)
    publishers = node.get_publishers_info_by_topic(topic)
    if reliable and any(
        each.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for each in publishers
    ):
        return f"{topic} is published best-effort, so it cannot be read with `reliable`."
    others = sorted(
        name
        for name, kinds in node.get_topic_names_and_types()
        if _KINDS.intersection(kinds)
        and name != topic
        and not name.endswith(_OURS)
        and node.count_publishers(name)
    )
    if not others:
        return "No other image topic is published."
    # Colour topics first, since a depth camera has many others.
    others.sort(key=lambda name: "color" not in name and "rgb" not in name)
    more = f", and {len(others) - _MOST_LISTED} more" if len(others) > _MOST_LISTED else ""
    return f"These image topics exist: {', '.join(others[:_MOST_LISTED])}{more}."


@dataclass(frozen=True)
class CameraTopic:
    """How the perception node will subscribe to the camera."""

    image: str
    compressed: bool
    reliable: bool

    @property
    def topic(self) -> str:
        return f"{self.image}/compressed" if self.compressed else self.image

    @property
    def kind(self) -> Any:
        return CompressedImage if self.compressed else Image

    def silent(self, node: Any) -> OpaqueError:
        """The error for when no frames come."""
        return OpaqueError(
            f"none come on {node.resolve_topic_name(self.topic)}. Start the camera's driver,"
            " or name its topic with --image. "
            f"{where_else(node, self.topic, self.reliable).removesuffix('.')}"
        )
