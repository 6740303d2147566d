"""The same path at another pace: slowing to rest along it, and setting out on it again."""

from dataclasses import replace

import numpy as np

from opaque_ros.arm.trajectory import Floats, Trajectory

PERIOD = 0.02
"""Seconds between a trajectory's points.

Each is checked, so at 0.25 m/s the tool is checked every 5 mm.
"""
_BRAKING_SHARE = 0.8
"""Of the joints' braking limits. The rest is left for a brake that arrives a little late."""
_BRAKING_TIMES = np.geomspace(0.08, 1.0, 36)
"""Seconds.

At 0.25 m/s the shortest slows the tool at a third of gravity, which a held block bears.
"""
_BRAKING_POINTS = np.linspace(0, 1, 9)
_APART = 1e-3
"""Seconds between two points, at least."""
_REJOINING = 0.5
"""Seconds in which an arm regains its planned path."""
_RESTARTING = 2.0
"""Seconds in which an arm that has hesitated regains its planned speed.

Its first half second is a warning, of 7 mm.
"""


def paced(motion: Trajectory, progress: float, times: Floats, rates: Floats) -> Trajectory:
    """`motion` from its time `progress` on, played at each of `times` at that share of its planned
    speed.
    """
    reached = progress + integral(rates, times)
    positions, velocities = motion.at(reached)
    return Trajectory(motion.joints, times, positions, velocities * rates[:, None])


def integral(values: Floats, over: Floats) -> Floats:
    """The running integral of what changes evenly between `values`."""
    return np.concatenate([[0.0], np.cumsum(np.diff(over) * (values[1:] + values[:-1]) / 2)])


def peak_accelerations(trajectory: Trajectory) -> Floats:
    """Each joint's highest, in radians a second squared."""
    changes = np.diff(trajectory.velocities, axis=0) / np.diff(trajectory.times)[:, None]
    return np.asarray(np.abs(changes).max(axis=0))


def slowing(
    motion: Trajectory, progress: float, rate: float, lead: float, limits: Floats
) -> Trajectory:
    """Go on from `progress` at `rate` for `lead` seconds, then slow evenly to rest, as soon as
    `limits` allow.
    """
    along = progress + rate * (
        lead + _BRAKING_TIMES[:, None] * _BRAKING_POINTS * (1 - _BRAKING_POINTS / 2)
    )
    planned = motion.at(along.ravel())[1].reshape(*along.shape, -1)
    changes = np.diff(planned * rate * (1 - _BRAKING_POINTS)[:, None], axis=1)
    hardest = np.abs(changes).max(axis=1) / (_BRAKING_TIMES[:, None] * _BRAKING_POINTS[1])
    gentle = _BRAKING_TIMES[(hardest <= _BRAKING_SHARE * limits).all(axis=1)]
    # Until it slows it has the motion's own points, so the controller gets the same curve wherever
    # it joins.
    passed = (motion.times - progress) / rate if rate else np.zeros(0)
    steady = np.r_[0.0, passed[(passed > _APART) & (passed < lead - _APART)]]
    times = np.concatenate(
        [steady, lead + gentle.min(initial=_BRAKING_TIMES[-1]) * _BRAKING_POINTS]
    )
    return paced(
        motion, progress, times, rate * np.concatenate([np.ones_like(steady), 1 - _BRAKING_POINTS])
    )


def remainder(motion: Trajectory, progress: float) -> Trajectory:
    """What is left of `motion` after `progress`, starting gently from rest."""
    times = np.arange(0, motion.duration - progress + _RESTARTING, PERIOD)
    rates = _easing(times, _RESTARTING)[0]
    count = 2 + np.count_nonzero(progress + integral(rates, times) <= motion.duration)
    return paced(motion, progress, times[:count], rates[:count])


def from_positions(motion: Trajectory, positions: Floats) -> Trajectory:
    """`motion` from where the joints really are.

    A controller obeys any gap at the start as a step.
    """
    seconds = min(_REJOINING, motion.duration)
    risen, rising = _easing(motion.times, seconds)
    gap = positions - motion.positions[0]
    return replace(
        motion,
        positions=motion.positions + np.outer(1 - risen, gap),
        velocities=motion.velocities - np.outer(rising, gap),
    )


def _easing(times: Floats, seconds: float) -> tuple[Floats, Floats]:
    """A smooth rise from 0 to 1 in `seconds`, and its slope."""
    share = np.minimum(times / seconds, 1)
    return share**2 * (3 - 2 * share), 6 * share * (1 - share) / seconds
