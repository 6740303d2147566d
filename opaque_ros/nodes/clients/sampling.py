"""Listens to a lab's drivers for a moment, for the commands that set a rig up.

It sends them nothing.
"""

import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from rclpy.node import NodeNameNonExistentError
from rclpy.qos import QoSProfile, ReliabilityPolicy

from opaque_ros.arm.control.hardware import JointReading
from opaque_ros.arm.errors import ControllerLost
from opaque_ros.nodes.clients.rig_client import DISCOVERY_TIMEOUT, RigClient
from opaque_ros.nodes.common.clocks import ClockListener
from opaque_ros.nodes.common.conversions import to_seconds
from opaque_ros.nodes.control.topic_hardware import TopicHardware
from opaque_ros.rig.arm_file import ArmModel

_ENOUGH = 8
_NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)


@dataclass(frozen=True)
class Sample:
    """A message, when it came on the steady clock, and how old its stamp then was by the nearer of
    the clocks.
    """

    message: Any
    received: float
    age: float


class JointSampler:
    def __init__(self, client: RigClient, arm: ArmModel) -> None:
        self._remote, self._arm = client, arm
        self._hardware = TopicHardware(client.node, arm)

    def relay_warning(self) -> str:
        """A warning when the arm's joint states come from a node that only passes on another
        topic's, or nothing.
        """
        node = self._remote.node
        topic = node.resolve_topic_name(self._arm.controllers.joint_states)

        def publishers() -> list[Any]:
            """A publisher is discovered a moment before its node's name is."""
            return [
                each
                for each in node.get_publishers_info_by_topic(topic)
                if each.node_namespace.startswith("/")
            ]

        self._remote.within(DISCOVERY_TIMEOUT, publishers)
        for publisher in publishers():
            with suppress(NodeNameNonExistentError):
                heard = node.get_subscriber_names_and_types_by_node(
                    publisher.node_name, publisher.node_namespace
                )
                if sources := [
                    name for name, kinds in heard if "sensor_msgs/msg/JointState" in kinds
                ]:
                    return (
                        f"{topic} is only {publisher.node_name}'s relay of {', '.join(sources)}, "
                        "and may repeat an old pose when the arm's driver stops. Name the "
                        "driver's own topic in the arm file"
                    )
        return ""

    def sample(self, duration: float = 0.5) -> list[JointReading]:
        """At least two readings from the next `duration` seconds.

        Raises `ControllerLost`, naming the silent topic.
        """
        readings: list[JointReading] = []
        before = self._hardware.latest  # What has queued up is from before.

        def collect() -> bool:
            latest = self._hardware.latest
            if latest and latest is not (readings[-1] if readings else before):
                readings.append(latest)
            return len(readings) > 1 and not self._hardware.silence()

        self._remote.within(duration, lambda: collect() and False)
        self._remote.within(DISCOVERY_TIMEOUT, lambda: collect() or self._hardware.fault)
        if not collect():
            raise ControllerLost(self._hardware.silence() or "the joint states have stopped")
        return readings


def newest(reliable: bool) -> QoSProfile:
    """How the perception node subscribes to a camera."""
    return QoSProfile(depth=1) if reliable else _NEWEST


def listen(
    client: RigClient, kind: Any, topic: str, duration: float, reliable: bool = False
) -> list[Sample]:
    """What comes on `topic` in the `duration` seconds from its first message; a slow topic is given
    longer.
    """
    heard: list[Sample] = []
    clock = ClockListener(client.node)

    def hear(message: Any) -> None:
        heard.append(Sample(message, time.monotonic(), clock.age(to_seconds(message.header.stamp))))

    subscription = client.node.create_subscription(kind, topic, hear, newest(reliable))
    if client.within(DISCOVERY_TIMEOUT, lambda: heard):
        client.within(duration, lambda: False)
        client.within(DISCOVERY_TIMEOUT, lambda: len(heard) >= _ENOUGH)
    client.node.destroy_subscription(subscription)
    return heard


def rate_of(heard: list[Sample]) -> float:
    """Messages a second."""
    return (len(heard) - 1) / (heard[-1].received - heard[0].received) if len(heard) > 1 else 0.0
