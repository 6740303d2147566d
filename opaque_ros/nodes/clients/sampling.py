"""Listens to a lab's drivers for a moment, for `opaque check` and `opaque teach`.

Nothing here sends them a command.
"""

import math
import time
from dataclasses import dataclass, replace
from typing import Any

from rclpy.node import NodeNameNonExistentError
from rclpy.qos import QoSProfile

from opaque_ros.arm.control.hardware import JointReading
from opaque_ros.arm.errors import ControllerLost
from opaque_ros.nodes.clients.rig_client import RigClient
from opaque_ros.nodes.common.clocks import ClockListener, to_seconds
from opaque_ros.nodes.control.joint_states import JOINT_STATE_TIMEOUT, JointStateMonitor
from opaque_ros.rig.arm_file import ArmModel

_MIN_SAMPLES = 8


@dataclass(frozen=True)
class TopicSample:
    """A received message.

    Attributes:
        arrival: when it came, in seconds on the steady clock.
        age: how many seconds old its timestamp then was.
    """

    message: Any
    arrival: float
    age: float

    @property
    def stamp(self) -> float:
        return to_seconds(self.message.header.stamp)


def sample_topic(
    client: RigClient, message_type: Any, topic: str, qos: QoSProfile, duration: float
) -> list[TopicSample]:
    """The messages of `duration` seconds from the first one on. A slow topic is given longer."""
    samples: list[TopicSample] = []
    clock = ClockListener(client.node)

    def on_message(message: Any) -> None:
        arrival = time.monotonic()
        samples.append(TopicSample(message, arrival, clock.age(to_seconds(message.header.stamp))))

    subscription = client.node.create_subscription(message_type, topic, on_message, qos)
    if client.spin_until(lambda: samples, client.discovery_timeout):
        client.spin_for(duration)
        client.spin_until(lambda: len(samples) >= _MIN_SAMPLES, client.discovery_timeout)
    client.node.destroy_subscription(subscription)
    return samples


def message_rate(samples: list[TopicSample]) -> float:
    """Messages a second."""
    if len(samples) < 2:
        return 0.0
    return (len(samples) - 1) / (samples[-1].arrival - samples[0].arrival)


class JointSampler:
    """Reads an arm's joints as the arm node would."""

    def __init__(self, client: RigClient, arm: ArmModel) -> None:
        self._client = client
        self._arm = arm
        self._joint_states = JointStateMonitor(client.node, arm)

    def sample(self, duration: float = 0.5) -> list[JointReading]:
        """The readings of the next `duration` seconds, and at least two.

        Their finger position is NaN if the gripper is silent, since it may have moved unheard.

        Raises:
            ControllerLost: if the joint states are absent or not finite.
        """
        client, joint_states = self._client, self._joint_states
        readings: list[JointReading] = []
        stale = joint_states.latest()  # What has queued up is from before the call.

        def collect() -> bool:
            """Keep any new reading, and return whether there are enough."""
            reading = joint_states.latest()
            previous = readings[-1] if readings else stale
            if reading and reading is not previous:
                readings.append(reading)
            return len(readings) > 1 and not joint_states.stream_problem()

        def has_fingers() -> bool:
            collect()
            is_recent = joint_states.finger_age < JOINT_STATE_TIMEOUT
            return is_recent and not math.isnan(readings[-1].finger)

        client.spin_for(duration, poll=collect)
        client.spin_until(
            lambda: collect() or joint_states.invalid_reading, client.discovery_timeout
        )
        if not collect():
            raise ControllerLost(joint_states.stream_problem() or "the joint states have stopped")
        if client.spin_until(has_fingers, JOINT_STATE_TIMEOUT):
            return readings
        return [replace(reading, finger=math.nan) for reading in readings]

    def relay_warning(self) -> str:
        """A warning if the joint states come from a node that only relays another topic, or ""."""
        node = self._client.node
        topic = node.resolve_topic_name(self._arm.controllers.joint_states)

        def named_publishers() -> list[Any]:
            """A publisher is discovered a moment before its node's name is."""
            publishers = node.get_publishers_info_by_topic(topic)
            return [info for info in publishers if info.node_namespace.startswith("/")]

        self._client.spin_until(named_publishers, self._client.discovery_timeout)
        for publisher in named_publishers():
            if sources := self._joint_state_inputs(publisher.node_name, publisher.node_namespace):
                return (
                    f"{topic} is only {publisher.node_name}'s relay of {', '.join(sources)}, and "
                    "may repeat an old pose when the arm's driver stops. Name the driver's own "
                    "topic in the arm file"
                )
        return ""

    def _joint_state_inputs(self, node_name: str, namespace: str) -> list[str]:
        try:
            topics = self._client.node.get_subscriber_names_and_types_by_node(node_name, namespace)
        except NodeNameNonExistentError:
            return []
        return [name for name, types in topics if "sensor_msgs/msg/JointState" in types]
