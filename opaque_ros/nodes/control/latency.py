"""How long a brake may take to reach the controller on this computer, and how fast a real arm may
therefore move.
"""

import math
from collections import deque

from opaque_ros.nodes.common.realtime import Priority

WITH_PRIORITY = 0.010
"""Seconds allowed at least, in a process with real-time priority."""
WITHOUT_PRIORITY = 0.100
"""The same in one without, which waits its turn whenever the computer is busy."""
MAX_COASTING = 0.010
"""Metres that a real arm's tool may travel while its brake is on the way."""
_MARGIN = 2.0
"""A brake is allowed this many times the delay that nearly all of the controller's reports keep
within.
"""
_NEARLY_ALL = 99
"""Per cent."""
_SAMPLE_PERIOD = 0.015
_SAMPLES_KEPT = 500
"""About ten seconds' worth."""
_OUTAGE = 0.5
"""Seconds without a report after which the controller was off, and not slow."""


class ReportDelays:
    """How late the controller's reports arrive, compared with the quickest of them.

    They come the way that a brake goes: through the driver's ordinary threads, the network and this
    process. Timestamps are on the controller's clock, and the other times on this process's steady
    one.
    """

    def __init__(self) -> None:
        self._offsets: deque[float] = deque(maxlen=_SAMPLES_KEPT)
        self._ages: deque[float] = deque(maxlen=_SAMPLES_KEPT)
        """The newest report's, at regular moments.

        A stall therefore counts for as long as it lasts.
        """
        self._ages_since_report: list[float] = []
        self._made = self._sampled = -math.inf

    def made(self, stamp: float, received: float) -> float:
        """Take in a report, and return when it was made."""
        self._offsets.append(received - stamp)
        if received - self._made < _OUTAGE:
            self._ages.extend(self._ages_since_report)
        self._made, self._ages_since_report = stamp + min(self._offsets), []
        return self._made

    def sample(self, now: float) -> None:
        """Call this after each look for reports."""
        if now - self._sampled >= _SAMPLE_PERIOD and now - self._made < _OUTAGE:
            self._sampled = now
            self._ages_since_report.append(now - self._made)

    def latency(self, realtime: bool) -> float:
        """The seconds to allow for a brake from a process with or without real-time priority."""
        ages = sorted(self._ages) or [0.0]
        cycle = (
            2 * ages[len(ages) // 2]
        )  # A report that is on time is half a cycle old, on average.
        delay = ages[(len(ages) - 1) * _NEARLY_ALL // 100] - cycle
        return max(WITH_PRIORITY if realtime else WITHOUT_PRIORITY, _MARGIN * delay)


def safe_speed(latency: float) -> float:
    """The highest tool speed, in metres a second, at which a brake may take `latency` seconds to
    arrive.
    """
    return round(MAX_COASTING / latency, 3)


def unsafe_speed(tool_speed: float, latency: float, realtime: bool) -> str:
    """Why a real arm may not run at `tool_speed` here, with the remedy, or nothing."""
    if tool_speed <= safe_speed(latency):
        return ""
    if realtime:
        cause = "the controller's messages come late"
        remedy = (
            "Close other programs, use a wired network, and give the arm's driver real-time "
            "priority"
        )
    else:
        cause = "real-time priority is not allowed"
        remedy = f"Raise this user's rtprio limit to {Priority.STOP.value} or more"
    return (
        f"{cause}, so a brake may take {1000 * latency:.0f} ms to arrive, which is too long at "
        f"{tool_speed:g} m/s. {remedy} (docs/stopping.md), or set `tool_speed: "
        f"{safe_speed(latency):g}` in the rig file"
    )
