"""Listens to a lab's drivers for a moment, for the commands that set a rig up. It sends them nothing."""

import time
from dataclasses import dataclass
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock

from opaque_ros.arm.interface import ControllerLost, Joints
from opaque_ros.nodes.clients.remote import Remote
from opaque_ros.nodes.hardware.topics import TopicHardware
from opaque_ros.nodes.shell.conversions import seconds
from opaque_ros.rig import ArmModel

DISCOVERY = 8.0
"""Seconds in which DDS finds a driver that is running."""
_ENOUGH = 8
_NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)


@dataclass(frozen=True)
class Heard:
    """A message, when it came on the steady clock, and how old its stamp then was on the rig's clock."""

    message: Any
    received: float
    age: float


class ArmWatch:
    def __init__(self, remote: Remote, arm: ArmModel) -> None:
        self._remote = remote
        self._hardware = TopicHardware(remote.node, arm)

    def sample(self, duration: float = 0.5) -> list[Joints]:
        """At least two readings from the next `duration` seconds. Raises `ControllerLost`, naming the silent topic."""
        self._remote.within(0.2, lambda: False)  # What has queued up is from before.
        readings: list[Joints] = []
        before = self._hardware.latest

        def collect() -> bool:
            latest = self._hardware.latest
            if latest and latest is not (readings[-1] if readings else before):
                readings.append(latest)
            return len(readings) > 1 and not self._hardware.silence()

        self._remote.within(duration, lambda: collect() and False)
        if not self._remote.within(DISCOVERY, collect):
            raise ControllerLost(self._hardware.silence() or "the joint states have stopped")
        return readings


def listen(remote: Remote, kind: Any, topic: str, duration: float, reliable: bool = False) -> list[Heard]:
    """What comes on `topic` in the `duration` seconds from its first message; a slow topic is given longer."""
    heard: list[Heard] = []
    simulated: list[float] = []

    def tick(message: Clock) -> None:
        simulated[:] = [seconds(message.clock)]

    def hear(message: Any) -> None:
        now = simulated[0] if simulated else time.time()
        heard.append(Heard(message, time.monotonic(), now - seconds(message.header.stamp)))

    node = remote.node
    subscriptions = [
        node.create_subscription(Clock, "clock", tick, _NEWEST),
        node.create_subscription(kind, topic, hear, QoSProfile(depth=1) if reliable else _NEWEST),
    ]
    if remote.within(DISCOVERY, lambda: heard):
        remote.within(duration, lambda: False)
        remote.within(DISCOVERY, lambda: len(heard) >= _ENOUGH)
    for subscription in subscriptions:
        node.destroy_subscription(subscription)
    return heard
