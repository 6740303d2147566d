"""The trial node's stop, on its own thread so that it waits for neither store nor console."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rclpy.executors import SingleThreadedExecutor

from opaque_ros.errors import OpaqueError
from opaque_ros.nodes.common.node import JsonNode
from opaque_ros.nodes.common.watchdog import SAFETY_PERIOD, HeartbeatMonitor
from opaque_ros.nodes.control.arm_client import ArmClient

_CONFIRMATION_TIMEOUT = 1.0
"""Seconds for which the answer to a stop waits to see the arm at rest."""
_POLL_PERIOD = 0.005  # s
_REMEDY = "The trial is stopped, but use the emergency stop if the arm is moving."


class StopGuard:
    """Halts the arm on request or when its node falls silent, and latches a requested stop.

    Attributes:
        node: a second ROS node, whose callbacks run on the guard's thread after `start`.
        heartbeats: those of the nodes in `roles`, and of the simulator if there is one.
    """

    def __init__(
        self, arm: ArmClient | None, roles: list[str], timeout: float, clock: Callable[[], float]
    ) -> None:
        self.node = JsonNode("guard", enable_rosout=False)
        self.heartbeats = HeartbeatMonitor(
            self.node, roles, timeout, optional=["simulator"], clock=clock
        )
        self._arm = arm
        self._latched = False
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self.node.create_steady_timer(SAFETY_PERIOD, self._watch_arm)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Halt the arm, and block every job until `take_stop` has passed the stop on."""
        with self._lock:
            self._latched = True
            if self._arm:
                self._arm.halt()

    def take_stop(self) -> bool:
        """Whether there has been a stop since the last call."""
        with self._lock:
            latched, self._latched = self._latched, False
        return latched

    @contextmanager
    def unless_stopped(self) -> Iterator[bool]:
        """Yield whether a job may be sent. A stop waits for the block, so keep it short."""
        with self._lock:
            yield not self._latched

    def wait_until_halted(self) -> bool:
        """Wait briefly for the arm to come to rest, and return whether it has.

        Raises:
            OpaqueError: if its controller cannot be reached, or does not report.
        """
        arm = self._arm
        if arm is None:
            return True
        deadline = time.monotonic() + _CONFIRMATION_TIMEOUT
        while not arm.halted and time.monotonic() < deadline:
            arm.watch(arm_node_late=False)
            time.sleep(_POLL_PERIOD)
        if not arm.controller.reachable:
            topic = arm.controller.commands.topic_name
            raise OpaqueError(
                f"The arm could not be stopped: no controller listens on {topic}. {_REMEDY}"
            )
        if not arm.brake.answering:
            raise OpaqueError(
                "The arm could not be seen to stop: its controller is frozen or not active. "
                f"{_REMEDY}"
            )
        return arm.halted

    def close(self) -> None:
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join()
        self.node.destroy_node()

    def _spin(self) -> None:
        executor = SingleThreadedExecutor()
        executor.add_node(self.node)
        while not self._closing.is_set():
            executor.spin_once()
        executor.shutdown()

    def _watch_arm(self) -> None:
        if self._arm:
            self._arm.watch(arm_node_late="arm" in self.heartbeats.late_nodes())
