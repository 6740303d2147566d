"""Times one segment from rest to rest: a ramp up, a cruise and a ramp down.

The ramps are half cosines, so the acceleration has no steps. Two numbers define the profile.
`cruise` is the seconds that the segment would take at its top speed throughout, and `ramp` is one
ramp's duration as a fraction of that. The segment lasts `cruise * (1 + ramp)`.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline

from opaque_ros.arm.time_scaling import SAMPLE_PERIOD
from opaque_ros.arm.trajectory import Floats, Trajectory

_RAMP_CANDIDATES = 24
_SAMPLES = np.linspace(0, 1, 41)
"""Where the joints' accelerations are evaluated, in each ramp and in the cruise."""
_SAMPLING_MARGIN = 0.95
"""The fraction of a joint's limit that samples may reach. The peak may lie between two of them."""
_RAMP_PEAK = math.pi / 2
"""A half-cosine ramp's peak acceleration over its mean."""


@dataclass(frozen=True, eq=False)
class MotionLimits:
    """The tool's limits along its line (m/s and m/s²), and each joint's (rad/s and rad/s²)."""

    tool_speed: float
    tool_acceleration: float
    joint_speeds: Floats
    joint_accelerations: Floats


def rest_to_rest(
    joints: tuple[str, ...], knots: Floats, length: float, limits: MotionLimits
) -> Trajectory:
    """The fastest such motion through `knots`, which lie evenly along a line of `length` metres."""
    path = CubicSpline(np.linspace(0, 1, len(knots)), knots)
    cruise, ramp = _fastest_profile(path, length, limits)
    duration = cruise * (1 + ramp)
    times = np.linspace(0, duration, math.ceil(duration / SAMPLE_PERIOD) + 1)
    distance, speed, _ = _profile(times / cruise, ramp)
    speed[-1] = 0.0
    return Trajectory(joints, times, path(distance), path(distance, 1) * speed[:, None] / cruise)


def _fastest_profile(path: CubicSpline, length: float, limits: MotionLimits) -> tuple[float, float]:
    """The `cruise` and `ramp` of the shortest motion within the limits.

    Longer ramps lower the joints' accelerations at the ends, and a longer cruise lowers them
    everywhere. So each candidate ramp gets the shortest cruise that it allows, and the best wins.
    """
    for_joint_speeds = (np.abs(path(path.x, 1)) / limits.joint_speeds).max()
    for_speeds = max(length / limits.tool_speed, for_joint_speeds, SAMPLE_PERIOD)
    tool_ramp_seconds = _RAMP_PEAK * limits.tool_speed / limits.tool_acceleration

    ramps = np.geomspace(min(1.0, tool_ramp_seconds / for_speeds), 1.0, _RAMP_CANDIDATES)
    for_tool_acceleration = np.sqrt(for_speeds * tool_ramp_seconds / ramps)
    overloads = _peak_accelerations(path, ramps) / (_SAMPLING_MARGIN * limits.joint_accelerations)
    for_joint_accelerations = np.sqrt(overloads.max(axis=1))
    cruises = np.maximum(for_speeds, np.maximum(for_tool_acceleration, for_joint_accelerations))
    best = np.argmin(cruises * (1 + ramps))
    return cruises[best], ramps[best]


def _peak_accelerations(path: CubicSpline, ramps: Floats) -> Floats:
    """For each of `ramps`, each joint's peak acceleration with a cruise of one second."""
    ramp = ramps[:, None]
    times = np.hstack([ramp * _SAMPLES, ramp + (1 - ramp) * _SAMPLES, 1 + ramp * _SAMPLES])
    distance, speed, acceleration = _profile(times, ramp)
    from_curvature = path(distance, 2) * speed[..., None] ** 2
    along_path = path(distance, 1) * acceleration[..., None]
    return np.asarray(np.abs(from_curvature + along_path).max(axis=1))


def _profile(times: Floats, ramp: Floats | float) -> Floats:
    """Distance, speed and acceleration along a path of length 1, with a cruise of one second."""
    return _ramp_up(times, ramp) - _ramp_up(times - 1, ramp)


def _ramp_up(times: Floats, duration: Floats | float) -> Floats:
    """Distance, speed and acceleration as speed rises from 0 to 1 over `duration`, and stays."""
    in_ramp = np.clip(times, 0, duration)
    after_ramp = np.maximum(times - duration, 0)
    phase = math.pi * in_ramp / duration
    distance = (in_ramp - duration / math.pi * np.sin(phase)) / 2 + after_ramp
    return np.array([distance, (1 - np.cos(phase)) / 2, _RAMP_PEAK * np.sin(phase) / duration])
