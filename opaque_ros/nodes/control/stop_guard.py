"""The part of the trial node that stops the arm.

It has a thread of its own, and knows neither store nor console.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rclpy.executors import SingleThreadedExecutor

from opaque_ros.errors import OpaqueError
from opaque_ros.nodes.common.node import JsonNode
from opaque_ros.nodes.common.watchdog import SAFETY_PERIOD, HeartbeatMonitor
from opaque_ros.nodes.control.arm_client import ArmClient

_CONFIRMATION = 1.0
"""Seconds for which the answer to a stop waits to see the arm at rest."""
_POLL = 0.005
_REMEDY = "The trial is stopped, but use the emergency stop if the arm is moving"


class StopGuard:
    """Hears the heartbeats, and latches a stop until the trial has taken it into its state.

    Attributes:
        node: what is served by the guard's thread, from `start` on.
    """

    def __init__(
        self, arm: ArmClient | None, roles: list[str], limit: float, clock: Callable[[], float]
    ) -> None:
        self.node = JsonNode("guard", start_parameter_services=False, enable_rosout=False)
        self.peers = HeartbeatMonitor(self.node, roles, limit, optional=["simulator"], clock=clock)
        self._arm = arm
        self._latched = False
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self.node.every(SAFETY_PERIOD, self._watch)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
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
        """Whether a job may be sent. No stop can come in between, so do nothing slow within."""
        with self._lock:
            yield not self._latched

    def confirm(self) -> bool:
        """Wait briefly for the arm to be at rest, and say whether it is.

        Raises:
            OpaqueError: when its controller cannot be reached, or does not answer.
        """
        arm, deadline = self._arm, time.monotonic() + _CONFIRMATION
        if arm is None:
            return True
        while not arm.halted and time.monotonic() < deadline:
            arm.watch(arm_quiet=False)
            time.sleep(_POLL)
        if not arm.controller.reachable:
            topic = arm.controller.commands.topic_name
            raise OpaqueError(
                f"The arm could not be stopped: no controller listens on {topic}. {_REMEDY}."
            )
        if not arm.brake.answering:
            raise OpaqueError(
                "The arm could not be seen to stop: its controller is frozen or not active. "
                f"{_REMEDY}."
            )
        return arm.halted

    def close(self) -> None:
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join()
        self.node.destroy_node()

    def _serve(self) -> None:
        executor = SingleThreadedExecutor()
        executor.add_node(self.node)
        while not self._closing.is_set():
            executor.spin_once()
        executor.shutdown()

    def _watch(self) -> None:
        if self._arm:
            self._arm.watch(arm_quiet="arm" in self.peers.quiet())
