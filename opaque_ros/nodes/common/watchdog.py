"""Timeouts: a watchdog for any stream of messages, and a monitor of the nodes' heartbeats."""

import math
import threading
import time
from collections.abc import Callable, Iterable

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from rclpy.qos import QoSProfile

from opaque_ros.nodes.common.messages import DIAGNOSTICS
from opaque_ros.nodes.common.polling import PolledSubscription

WATCHDOG_PERIOD = 0.1
"""Seconds between two checks of a watchdog."""
SAFETY_PERIOD = 0.02
"""Seconds between two checks of a watchdog that brakes the arm."""
HESITATION_TIMEOUT = 0.22
"""Seconds of silence after which the arm brakes and waits. At 0.25 m/s it has then gone 55 mm."""
_HEARTBEAT_QUEUE_DEPTH = 50
_MAX_SHARE_PER_CHECK = 0.25
"""The largest share of a watchdog's timeout that can elapse in one check."""


class Watchdog:
    """Expires when it has not been fed for `timeout` seconds, and until it is first fed.

    Only time during which it is being checked counts. A process that was itself stalled has the
    missed messages in its queue, and must not blame their sender.
    """

    def __init__(self, timeout: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._timeout = timeout
        self._clock = clock
        self._elapsed = math.inf
        self._last_check = clock()

    def feed(self) -> None:
        self._elapsed = 0.0
        self._last_check = self._clock()

    def expired(self) -> bool:
        """Check the watchdog. Call it at least every `WATCHDOG_PERIOD` seconds."""
        now = self._clock()
        longest_step = min(2 * WATCHDOG_PERIOD, _MAX_SHARE_PER_CHECK * self._timeout)
        self._elapsed += min(now - self._last_check, longest_step)
        self._last_check = now
        return self._elapsed > self._timeout


class HeartbeatMonitor:
    """Watches other nodes' heartbeats. Any thread may call it.

    Args:
        required: the roles, such as "arm", of the nodes that must be running.
        timeout: the seconds of silence, on `clock`, after which a node is lost.
        optional: the roles of nodes that are watched only once they have been heard.
    """

    def __init__(
        self,
        node: Node,
        required: Iterable[str],
        timeout: float,
        optional: Iterable[str] = (),
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._problems = dict.fromkeys(required, "")
        # A frozen simulator silences other nodes too, so the optional nodes are blamed first.
        roles = [*optional, *self._problems]
        self._lost = {role: Watchdog(timeout, clock) for role in roles}
        self._late = {role: Watchdog(HESITATION_TIMEOUT) for role in roles}
        self._expected_runs: dict[str, str] = {}
        self._heartbeats = PolledSubscription(
            node, DiagnosticArray, DIAGNOSTICS, QoSProfile(depth=_HEARTBEAT_QUEUE_DEPTH)
        )
        self._lock = threading.Lock()

    def expect_run(self, role: str, run_id: str) -> None:
        """Count only this run of a node as ready.

        A restarted node's heartbeat can arrive before its other topics are connected.
        """
        self._expected_runs[role] = run_id

    def has_heard(self, role: str) -> bool:
        """Whether an optional node has ever been heard."""
        self._expired(self._late)
        return role in self._problems

    def late_nodes(self) -> list[str]:
        """The nodes that have missed a few heartbeats, perhaps only because the machine is busy."""
        return self._expired(self._late)

    def why_lost(self) -> str:
        """A sentence about the first node whose heartbeat has timed out, or ""."""
        lost = self._expired(self._lost)
        return f"The {lost[0]} node is not running, or is frozen." if lost else ""

    def why_not_ready(self) -> str:
        """A sentence about the first node that is lost or reports a problem, or ""."""
        if lost := self.why_lost():
            return lost
        for role, problem in self._problems.copy().items():
            if problem:
                return f"The {role} node is not ready: {problem}"
        return ""

    def problems(self) -> dict[str, str]:
        """Each node's problem, which is "" for one that is ready."""
        lost = dict.fromkeys(self._expired(self._lost), "not running")
        return self._problems | lost

    def _expired(self, watchdogs: dict[str, Watchdog]) -> list[str]:
        with self._lock:
            for heartbeat, _ in self._heartbeats.take():
                self._on_heartbeat(heartbeat)
            return [
                role
                for role, watchdog in watchdogs.items()
                if role in self._problems and watchdog.expired()
            ]

    def _on_heartbeat(self, heartbeat: DiagnosticArray) -> None:
        for status in heartbeat.status:
            package, _, role = status.name.partition("/")
            if package != "opaque" or role not in self._lost:
                continue
            self._lost[role].feed()
            self._late[role].feed()
            run_id = status.hardware_id
            starting = self._expected_runs.get(role, run_id) != run_id
            self._problems[role] = status.message or ("it is starting" if starting else "")
