"""Plays a planned motion at another speed along the same path: to brake, and to start again.

A motion's *progress* is a time on its planned schedule. Its *rate* is its speed as a fraction of
the planned speed.
"""

from dataclasses import replace

import numpy as np

from opaque_ros.arm.trajectory import Floats, Trajectory

SAMPLE_PERIOD = 0.02
"""Seconds between a trajectory's points. Each is checked for collisions: every 5 mm at 0.25 m/s."""

_BRAKING_FRACTION = 0.8
"""Of the joints' braking limits. The rest is a reserve for a brake that arrives a little late."""
_BRAKING_DURATIONS = np.geomspace(0.08, 1.0, 36)
"""Seconds. From 0.25 m/s the shortest decelerates at a third of g, which a held block bears."""
_BRAKING_PHASES = np.linspace(0, 1, 9)
"""Where a deceleration has its points, as fractions of its duration."""
_MIN_POINT_SPACING = 1e-3
"""Seconds."""
_REJOIN_DURATION = 0.5
"""Seconds in which the arm gets from its measured position onto its planned path."""
_RESTART_DURATION = 2.0
"""Seconds in which the arm regains its speed after a hesitation.

It covers only 7 mm in the first half second, which warns anyone nearby.
"""


def time_scale(motion: Trajectory, progress: float, times: Floats, rates: Floats) -> Trajectory:
    """`motion` from `progress` on, played at `rates[i]` at the new time `times[i]`."""
    positions, velocities = motion.at(progress + running_integral(rates, times))
    return Trajectory(motion.joints, times, positions, velocities * rates[:, None])


def decelerate(
    motion: Trajectory, progress: float, rate: float, lead: float, limits: Floats
) -> Trajectory:
    """Follow `motion` at `rate` for `lead` seconds, and then slow evenly to rest along it.

    It stops as quickly as the joints' acceleration `limits` allow.
    """
    duration = _braking_duration(motion, progress, rate, lead, limits)
    # Until it slows, it has the motion's own points. So the controller follows the same curve,
    # wherever it joins.
    motion_times = (motion.times - progress) / rate if rate else np.zeros(0)
    during_lead = (motion_times > _MIN_POINT_SPACING) & (motion_times < lead - _MIN_POINT_SPACING)
    lead_times = np.r_[0.0, motion_times[during_lead]]
    times = np.concatenate([lead_times, lead + duration * _BRAKING_PHASES])
    rates = rate * np.concatenate([np.ones_like(lead_times), 1 - _BRAKING_PHASES])
    return time_scale(motion, progress, times, rates)


def _braking_duration(
    motion: Trajectory, progress: float, rate: float, lead: float, limits: Floats
) -> float:
    """The shortest of the candidate durations that keeps within `limits`, or else the longest."""
    # The arrays' axes are the candidate duration, the phase and the joint.
    durations = _BRAKING_DURATIONS[:, None]
    reached = progress + rate * (lead + durations * _BRAKING_PHASES * (1 - _BRAKING_PHASES / 2))
    _, planned_velocities = motion.at(reached.ravel())
    planned_velocities = planned_velocities.reshape(*reached.shape, -1)
    velocities = planned_velocities * rate * (1 - _BRAKING_PHASES)[:, None]
    point_spacing = durations * _BRAKING_PHASES[1]
    peaks = np.abs(np.diff(velocities, axis=1)).max(axis=1) / point_spacing
    within_limits = (peaks <= _BRAKING_FRACTION * limits).all(axis=1)
    return float(_BRAKING_DURATIONS[within_limits].min(initial=_BRAKING_DURATIONS[-1]))


def braking_distance(motion: Trajectory, tool_path: Floats, limits: Floats) -> float:
    """The most metres that the tool, at `tool_path` for each point, covers while it is braked."""
    steps = np.linalg.norm(np.diff(tool_path, axis=0), axis=1)
    covered = np.r_[0.0, np.cumsum(steps)]
    starts = motion.times[::2]
    durations = np.array([_braking_duration(motion, start, 1.0, 0.0, limits) for start in starts])
    at_rest = np.interp(starts + durations / 2, motion.times, covered)
    return float((at_rest - covered[::2]).max())


def slowed(motion: Trajectory, rate: float) -> Trajectory:
    """The whole of `motion`, at this fraction of its speed."""
    return replace(motion, times=motion.times / rate, velocities=motion.velocities * rate)


def restart(motion: Trajectory, progress: float) -> Trajectory:
    """What is left of `motion` after `progress`, starting gently from rest."""
    times = np.arange(0, motion.duration - progress + _RESTART_DURATION, SAMPLE_PERIOD)
    rates, _ = _smoothstep(times, _RESTART_DURATION)
    unfinished = progress + running_integral(rates, times) <= motion.duration
    count = np.count_nonzero(unfinished) + 2  # It must end past the motion's end, at rest.
    return time_scale(motion, progress, times[:count], rates[:count])


def starting_from(motion: Trajectory, positions: Floats) -> Trajectory:
    """`motion`, bent so that it starts at the measured `positions`.

    A controller would execute any gap at the start as a step.
    """
    rejoined, slope = _smoothstep(motion.times, min(_REJOIN_DURATION, motion.duration))
    gap = positions - motion.positions[0]
    return replace(
        motion,
        positions=motion.positions + np.outer(1 - rejoined, gap),
        velocities=motion.velocities - np.outer(slope, gap),
    )


def running_integral(values: Floats, times: Floats) -> Floats:
    """The integral of `values` up to each of `times`, by the trapezoidal rule."""
    return np.concatenate([[0.0], np.cumsum(np.diff(times) * (values[1:] + values[:-1]) / 2)])


def _smoothstep(times: Floats, duration: float) -> tuple[Floats, Floats]:
    """A smooth rise from 0 to 1 over `duration`, and its slope."""
    phase = np.minimum(times / duration, 1)
    return phase**2 * (3 - 2 * phase), 6 * phase * (1 - phase) / duration
