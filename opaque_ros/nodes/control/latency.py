"""How long a brake may take to reach the controller, and so how fast a real arm may move."""

import math
from collections import deque

from opaque_ros.nodes.common.realtime import Priority

REALTIME_LATENCY = 0.010
"""The fewest seconds allowed for a brake from a process with real-time priority."""
ORDINARY_LATENCY = 0.100
"""The same for an ordinary process, which has to wait its turn whenever the computer is busy."""
MAX_COASTING = 0.010
"""Metres that a real arm's tool may travel while its brake is on the way."""
_PERCENTILE = 99
_SAFETY_FACTOR = 2.0
"""A brake is allowed this many times that percentile of the reports' delays."""
_SAMPLE_PERIOD = 0.015  # s
_SAMPLES_KEPT = 500  # About ten seconds' worth.
_OUTAGE = 0.5
"""Seconds without a report after which the controller counts as having been off, not slow."""


class LatencyEstimator:
    """Estimates a brake's latency from how late the controller's reports come.

    Reports travel the same way as a brake: through the driver's ordinary threads, the network and
    this process. The two clocks may differ, so a report's delay is measured against the quickest
    one. The newest report's age is sampled at regular times, so a stall counts for as long as it
    lasts.

    Timestamps are on the controller's clock, and all other times on this process's steady clock.
    """

    def __init__(self) -> None:
        self._clock_offsets: deque[float] = deque(maxlen=_SAMPLES_KEPT)
        self._ages: deque[float] = deque(maxlen=_SAMPLES_KEPT)
        self._pending_ages: list[float] = []
        """Those since the last report. They are dropped if the gap turns out to be an outage."""
        self._last_made = self._last_sampled = -math.inf

    def add(self, stamp: float, arrival: float) -> float:
        """Take in a report, and return when it was made."""
        self._clock_offsets.append(arrival - stamp)
        if arrival - self._last_made < _OUTAGE:
            self._ages.extend(self._pending_ages)
        self._pending_ages = []
        self._last_made = stamp + min(self._clock_offsets)
        return self._last_made

    def sample(self, now: float) -> None:
        """Note the newest report's age. Call it after each poll for reports."""
        age = now - self._last_made
        if now - self._last_sampled >= _SAMPLE_PERIOD and age < _OUTAGE:
            self._last_sampled = now
            self._pending_ages.append(age)

    def latency(self, realtime: bool) -> float:
        """The seconds to allow for a brake from a process with or without real-time priority."""
        ages = sorted(self._ages) or [0.0]
        # A report that is on time is half a control cycle old, on average.
        cycle = 2 * ages[len(ages) // 2]
        delay = ages[(len(ages) - 1) * _PERCENTILE // 100] - cycle
        return max(REALTIME_LATENCY if realtime else ORDINARY_LATENCY, _SAFETY_FACTOR * delay)


def safe_speed(latency: float) -> float:
    """The highest tool speed, in m/s, at which a brake may take `latency` seconds to arrive."""
    return round(MAX_COASTING / latency, 3)


def speed_problem(tool_speed: float, latency: float, realtime: bool) -> str:
    """Why a real arm may not move at `tool_speed` here, with the remedy, or ""."""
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
        f"{tool_speed:g} m/s. {remedy} (docs/reference/stopping.md), or set "
        f"`tool_speed: {safe_speed(latency):g}` in the rig file"
    )
