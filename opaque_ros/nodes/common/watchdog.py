"""Notices silence: of a stream, and of the other nodes' heartbeats."""

import threading
import time
from collections.abc import Callable, Iterable

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.qos import QoSProfile

from opaque_ros.nodes.common.node import DIAGNOSTICS, JsonNode
from opaque_ros.nodes.common.polling import PolledSubscription

WATCHDOG_PERIOD = 0.1
"""Seconds between a watcher's checks."""
SAFETY_PERIOD = 0.02
"""The same, for a watcher that brakes the arm."""
HESITATION_TIMEOUT = 0.22
"""Seconds of silence after which the arm brakes and waits. At 0.25 m/s it has then gone 55 mm."""
_BEATS_KEPT = 50
_LONGEST_COUNT = 0.25
"""The share of its limit that one check can add to a silence."""


class Watchdog:
    """Measures how long something has not been heard from, counting only while this process was
    listening.

    A watcher that was itself held up has the messages in its queue, and must not blame their
    sender.
    """

    def __init__(self, limit: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._limit, self._clock = limit, clock
        self._quiet = float("inf")
        self._checked = clock()

    def heard(self) -> None:
        self._quiet, self._checked = 0.0, self._clock()

    @property
    def lapsed(self) -> bool:
        """True until first heard. Read it at least every `WATCHDOG_PERIOD` seconds."""
        now = self._clock()
        self._quiet += min(now - self._checked, 2 * WATCHDOG_PERIOD, _LONGEST_COUNT * self._limit)
        self._checked = now
        return self._quiet > self._limit


class HeartbeatMonitor:
    """The heartbeats of the nodes in `roles`, and of those in `optional` once heard.

    Any thread may ask.
    """

    def __init__(
        self,
        node: JsonNode,
        roles: Iterable[str],
        limit: float,
        optional: Iterable[str] = (),
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        roles = list(roles)
        # A frozen simulator silences more than itself, so the optional nodes are named first.
        self._silences = {role: Watchdog(limit, clock) for role in (*optional, *roles)}
        self._hesitations = {role: Watchdog(HESITATION_TIMEOUT) for role in self._silences}
        self._troubles = dict.fromkeys(roles, "")
        self._runs: dict[str, str] = {}
        self._beats = PolledSubscription(
            node, DiagnosticArray, DIAGNOSTICS, QoSProfile(depth=_BEATS_KEPT)
        )
        self._lock = threading.Lock()

    def expect(self, role: str, run: str) -> None:
        """Take only this run of a node for ready.

        A restarted node's heartbeat can arrive before its other topics.
        """
        self._runs[role] = run

    def has_heard(self, role: str) -> bool:
        """Whether an optional node has ever been heard."""
        self.quiet()
        return role in self._troubles

    def quiet(self) -> list[str]:
        """The nodes that have missed a few beats.

        On a busy machine that may be all that is wrong with them.
        """
        return self._lapsed(self._hesitations)

    def silent(self) -> str:
        """A sentence about the first node whose heartbeat has lapsed, or nothing."""
        lapsed = self._lapsed(self._silences)
        return f"The {lapsed[0]} node is not running, or is frozen." if lapsed else ""

    def unready(self) -> str:
        """A sentence about the first node that is silent or reports trouble, or nothing."""
        silent, troubles = self.silent(), self._troubles.copy().items()
        troubled = (
            f"The {role} node is not ready: {trouble}" for role, trouble in troubles if trouble
        )
        return silent or next(troubled, "")

    def report(self) -> dict[str, str]:
        """Each node's trouble, which is empty for one that is well."""
        lapsed = dict.fromkeys(self._lapsed(self._silences), "not running")
        return self._troubles | lapsed

    def _lapsed(self, silences: dict[str, Watchdog]) -> list[str]:
        with self._lock:
            for beat, _ in self._beats.take():
                self._hear(beat)
            return [
                role
                for role, silence in silences.items()
                if role in self._troubles and silence.lapsed
            ]

    def _hear(self, beat: DiagnosticArray) -> None:
        for status in beat.status:
            package, _, role = status.name.partition("/")
            if package == "opaque" and role in self._silences:
                self._silences[role].heard()
                self._hesitations[role].heard()
                starting = self._runs.get(role, status.hardware_id) != status.hardware_id
                self._troubles[role] = status.message or ("it is starting" if starting else "")
