"""The clocks that other nodes publish."""

import time

from rclpy.node import Node
from rosgraph_msgs.msg import Clock

from opaque_ros.nodes.shell._polling import Pace, Polled
from opaque_ros.nodes.shell.conversions import seconds


class PublishedClock:
    """The time on a `Clock` topic, such as a simulator's. It reads 0 until one has come."""

    def __init__(self, node: Node, topic: str = "clock") -> None:
        self._ticks, self._pace, self._time = Polled(node, Clock, topic), Pace(), 0.0

    def now(self) -> float:
        for tick, received in self._ticks.take():
            self._time = seconds(tick.clock)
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
