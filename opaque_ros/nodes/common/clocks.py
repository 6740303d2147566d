"""The clocks that other nodes publish."""

import time

from rclpy.node import Node
from rosgraph_msgs.msg import Clock

from opaque_ros.nodes.common.conversions import to_seconds
from opaque_ros.nodes.common.polling import PolledSubscription


class ClockListener:
    """The time on a `Clock` topic, such as a simulator's. It reads 0 until one has come."""

    def __init__(self, node: Node, topic: str = "clock") -> None:
        self._ticks, self._pace, self._time = (
            PolledSubscription(node, Clock, topic),
            RealTimeFactor(),
            0.0,
        )

    def now(self) -> float:
        for tick, received in self._ticks.take():
            self._time = to_seconds(tick.clock)
            self._pace.note(self._time, received)
        return self._time

    def age(self, stamp: float) -> float:
        """Real seconds since `stamp`, by this machine's clock or the published one, whichever it is
        nearer to.
        """
        ages = [time.time() - stamp]
        if published := self.now():
            ages.append((published - stamp) / self._pace.value)
        return min(ages, key=abs)


_PACE_WINDOW = 0.5
"""Seconds over which a clock's pace is measured."""


class RealTimeFactor:
    """How many of a stream's seconds pass in a real one.

    It is above 1 only in a fast simulation, and never below.
    """

    def __init__(self) -> None:
        self.value = 1.0
        self._since: tuple[float, float] | None = None

    def note(self, stamp: float, received: float) -> None:
        if self._since is None:
            self._since = stamp, received
        elif (elapsed := received - self._since[1]) >= _PACE_WINDOW:
            self.value = max(1.0, (stamp - self._since[0]) / elapsed)
            self._since = stamp, received
