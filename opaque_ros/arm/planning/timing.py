"""Times one leg from rest to rest: a ramp up, a cruise and a ramp down.

Half-cosine ramps give acceleration no steps.

A leg's `cruise` is the seconds that it would take at its top speed, and `ramp` is a ramp's duration
as a share of that.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline

from opaque_ros.arm.time_scaling import PERIOD
from opaque_ros.arm.trajectory import Floats, Trajectory

_RAMPS_TRIED = 24
_SAMPLES = np.linspace(0, 1, 41)
"""Where the joints' accelerations are judged, in each ramp and in the cruise."""
_SAMPLED_SHARE = 0.95
"""Of a joint's limit. Its highest acceleration may lie between two samples."""
_RAMP_PEAK = math.pi / 2
"""A half-cosine ramp's highest acceleration over its mean."""


@dataclass(frozen=True, eq=False)
class Allowed:
    """The tool's speed and acceleration along its line, and each joint's."""

    tool_speed: float
    tool_acceleration: float
    speeds: Floats
    accelerations: Floats


def rest_to_rest(
    joints: tuple[str, ...], knots: Floats, length: float, allowed: Allowed
) -> Trajectory:
    """The quickest such motion through `knots`, which lie evenly along a line of `length`
    metres.
    """
    along = np.linspace(0, 1, len(knots))
    path = CubicSpline(along, knots)
    least = max(
        length / allowed.tool_speed, (np.abs(path(along, 1)) / allowed.speeds).max(), PERIOD
    )
    ramping = _RAMP_PEAK * allowed.tool_speed / allowed.tool_acceleration

    # Longer ramps spare the joints at the ends, and a longer cruise spares them everywhere.
    ramps = np.geomspace(min(1.0, ramping / least), 1.0, _RAMPS_TRIED)
    for_tool = np.sqrt(least * ramping / ramps)
    for_joints = np.sqrt(
        (_hardest(path, ramps) / (_SAMPLED_SHARE * allowed.accelerations)).max(axis=1)
    )
    cruises = np.maximum(least, np.maximum(for_tool, for_joints))
    best = np.argmin(cruises * (1 + ramps))
    cruise, ramp = cruises[best], ramps[best]

    duration = cruise * (1 + ramp)
    times = np.linspace(0, duration, math.ceil(duration / PERIOD) + 1)
    progress, rate, _ = _profile(times / cruise, ramp)
    rate[-1] = 0.0
    return Trajectory(joints, times, path(progress), path(progress, 1) * rate[:, None] / cruise)


def _hardest(path: CubicSpline, ramps: Floats) -> Floats:
    """For each of `ramps`, each joint's highest acceleration with a cruise of one second."""
    ramp = ramps[:, None]
    times = np.hstack([ramp * _SAMPLES, ramp + (1 - ramp) * _SAMPLES, 1 + ramp * _SAMPLES])
    progress, rate, change = _profile(times, ramp)
    accelerations = path(progress, 2) * rate[..., None] ** 2 + path(progress, 1) * change[..., None]
    return np.asarray(np.abs(accelerations).max(axis=1))


def _profile(times: Floats, ramp: Floats) -> Floats:
    """The share of the path covered, and its first two derivatives, with a cruise of one second."""
    return _rise(times, ramp) - _rise(times - 1, ramp)


def _rise(times: Floats, duration: Floats) -> Floats:
    """Distance, speed and acceleration while speed rises from 0 at time 0 to 1 at `duration`, and
    stays there.
    """
    rising = np.clip(times, 0, duration)
    phase = math.pi * rising / duration
    distance = (rising - duration / math.pi * np.sin(phase)) / 2 + np.maximum(times - duration, 0)
    return np.array([distance, (1 - np.cos(phase)) / 2, _RAMP_PEAK * np.sin(phase) / duration])
