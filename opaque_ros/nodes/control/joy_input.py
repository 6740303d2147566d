"""Subscribes to `sensor_msgs/Joy`, and passes on each deliberate push or press."""

import time
from collections.abc import Callable

from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Joy

from opaque_ros.nodes.common.clocks import to_seconds
from opaque_ros.nodes.common.messages import JOY
from opaque_ros.trial.joystick import Gesture, Joystick

_MAX_AGE = 0.5
"""Seconds. An older reading may have been meant for an earlier turn."""
_WARNING_PERIOD = 10.0  # s


class JoyInput:
    def __init__(self, node: Node, on_gesture: Callable[[Gesture], None]) -> None:
        self._node, self._on_gesture = node, on_gesture
        self._joystick = Joystick()
        node.create_subscription(Joy, JOY, self._on_reading, qos_profile_sensor_data)

    def _on_reading(self, reading: Joy) -> None:
        now = time.time()
        stamp = to_seconds(reading.header.stamp) or now
        gesture = self._joystick.read(reading.axes, reading.buttons, stamp)
        if gesture and now - stamp > _MAX_AGE:
            self._node.get_logger().warning(
                f"A joystick move was ignored, as its timestamp is {now - stamp:.1f} s old. Does "
                "the joystick's node keep this machine's time?",
                throttle_duration_sec=_WARNING_PERIOD,
            )
        elif gesture:
            self._on_gesture(gesture)
