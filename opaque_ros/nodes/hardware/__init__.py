"""The arm's controllers: what they report, how they are commanded, and the brake."""

from opaque_ros.nodes.hardware.topics import GRIPPER_TRAJECTORY, SETTLING, TopicHardware

__all__ = ["GRIPPER_TRAJECTORY", "SETTLING", "TopicHardware"]
