"""ROS time: its messages, and the clocks that other processes keep, such as a simulator's."""

import time

from builtin_interfaces.msg import Duration, Time
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Header

from opaque_ros.nodes.common.polling import PolledSubscription, best_effort

_MEASURING_WINDOW = 0.5  # s


def to_seconds(stamp: Time | Duration) -> float:
    return float(stamp.sec + stamp.nanosec * 1e-9)


def time_message(seconds: float) -> Time:
    whole, nanoseconds = divmod(round(seconds * 1e9), 10**9)
    return Time(sec=whole, nanosec=nanoseconds)


def header_at(seconds: float, frame: str) -> Header:
    return Header(stamp=time_message(seconds), frame_id=frame)


class RealTimeFactor:
    """Estimates how many of a clock's seconds pass in a real one.

    Attributes:
        value: above 1 only in a fast simulation, and never below 1.
    """

    def __init__(self) -> None:
        self.value = 1.0
        self._window_start: tuple[float, float] | None = None

    def update(self, stamp: float, arrival: float) -> None:
        """Take in a timestamp, and when it arrived on the steady clock."""
        if self._window_start is None:
            self._window_start = stamp, arrival
            return
        first_stamp, first_arrival = self._window_start
        elapsed = arrival - first_arrival
        if elapsed >= _MEASURING_WINDOW:
            self.value = max(1.0, (stamp - first_stamp) / elapsed)
            self._window_start = stamp, arrival


class ClockListener:
    """Follows a `Clock` topic."""

    def __init__(self, node: Node, topic: str = "clock") -> None:
        self._ticks = PolledSubscription(node, Clock, topic, best_effort(1))
        self._real_time_factor = RealTimeFactor()
        self._time = 0.0

    def now(self) -> float:
        """The latest published time in seconds, or 0 until one has come."""
        for tick, arrival in self._ticks.take():
            self._time = to_seconds(tick.clock)
            self._real_time_factor.update(self._time, arrival)
        return self._time

    def age(self, stamp: float) -> float:
        """Real seconds since `stamp`, by the system's clock or this one, whichever is nearer."""
        ages = [time.time() - stamp]
        if published := self.now():
            ages.append((published - stamp) / self._real_time_factor.value)
        return min(ages, key=abs)
