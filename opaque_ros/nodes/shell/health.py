"""Notices silence: of a stream, and of the other nodes' heartbeats."""

import time
from collections.abc import Iterable

from diagnostic_msgs.msg import DiagnosticArray

from opaque_ros.nodes.shell.node import DIAGNOSTICS, JsonNode

CHECK = 0.1
"""Seconds between a watcher's checks."""


class Silence:
    """Measures how long something has not been heard from, counting only while this process was listening.

    A watcher that was itself held up has the messages in its queue, and must not blame their sender.
    """

    def __init__(self, limit: float) -> None:
        self._limit = limit
        self._quiet = float("inf")
        self._checked = time.monotonic()

    def heard(self) -> None:
        self._quiet, self._checked = 0.0, time.monotonic()

    @property
    def lapsed(self) -> bool:
        """True until first heard. Read it about every `CHECK` seconds."""
        now = time.monotonic()
        self._quiet += min(now - self._checked, 2 * CHECK)
        self._checked = now
        return self._quiet > self._limit


class Peers:
    """The heartbeats of the nodes in `roles`."""

    def __init__(self, node: JsonNode, roles: Iterable[str], limit: float) -> None:
        self._silences = {role: Silence(limit) for role in roles}
        self._troubles: dict[str, str] = {}
        self._runs: dict[str, str] = {}
        node.create_subscription(DiagnosticArray, DIAGNOSTICS, self._hear, 20)

    def expect(self, role: str, run: str) -> None:
        """Take only this run of a node for ready. A restarted node's heartbeat can arrive before its other topics."""
        self._runs[role] = run

    def silent(self) -> str:
        """A sentence about the first node whose heartbeat has lapsed, or nothing."""
        lapsed = [role for role, silence in self._silences.items() if silence.lapsed]
        return f"The {lapsed[0]} node is not running." if lapsed else ""

    def unready(self) -> str:
        """A sentence about the first node that is silent or reports trouble, or nothing."""
        troubled = (f"The {role} node is not ready: {trouble}" for role, trouble in self._troubles.items() if trouble)
        return self.silent() or next(troubled, "")

    def report(self) -> dict[str, str]:
        """Each node's trouble, which is empty for one that is well."""
        return {
            role: "not running" if silence.lapsed else self._troubles[role] for role, silence in self._silences.items()
        }

    def _hear(self, beat: DiagnosticArray) -> None:
        for status in beat.status:
            package, _, role = status.name.partition("/")
            if package == "opaque" and role in self._silences:
                self._silences[role].heard()
                starting = self._runs.get(role, status.hardware_id) != status.hardware_id
                self._troubles[role] = status.message or ("it is starting" if starting else "")
