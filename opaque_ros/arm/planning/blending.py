"""Rounds the corners between legs: the next leg begins while the last is still ending."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from opaque_ros.arm.kinematics import Kinematics
from opaque_ros.arm.route import Segment
from opaque_ros.arm.time_scaling import PERIOD, integral
from opaque_ros.arm.trajectory import Floats, Trajectory
from opaque_ros.rig.rig_file import Rig

_WIDE = (0.26, 0.21, 0.17, 0.13, 0.09, 0.06)
"""Metres from a corner at which a wide turn begins."""
_NARROW = (1.0, 0.7, 0.4, 0.1)
"""The same for a turn that stays within the rig's clearance of its corner, as shares of that."""
_KEPT_CLEAR = 0.8
"""The share of the rig's clearance that a wide turn keeps from every block."""


@dataclass(frozen=True)
class Turn:
    """Two legs overlap for `seconds`, and meanwhile the arm must be free in `scene`."""

    seconds: float
    scene: Segment


def turns(
    rig: Rig, kinematics: Kinematics, segment: Segment, before: Trajectory, after: Trajectory
) -> Iterator[Turn]:
    """The ways round the corner between two timed legs, widest first. `leg` is the second."""
    corner, clearance = tool_path(kinematics, after.positions[:1]), rig.limits.clearance
    remaining = np.linalg.norm(tool_path(kinematics, before.positions) - corner, axis=1)[::-1]
    covered = np.linalg.norm(tool_path(kinematics, after.positions) - corner, axis=1)
    shorter = min(remaining[-1], covered[-1])

    def seconds(metres: float) -> float:
        ending = np.interp(metres, remaining, before.duration - before.times[::-1])
        return float(min(ending, np.interp(metres, covered, after.times)))

    for metres in _WIDE:
        if metres + clearance <= shorter:
            yield Turn(seconds(metres), _with_margin(rig, segment))
    for share in (
        _NARROW
    ):  # Half of each leg stays straight, so that a block is lifted and set down vertically.
        yield Turn(seconds(share * min(clearance, shorter / 2)), segment)


def overlapped(
    motion: Trajectory, following: Trajectory, seconds: float
) -> tuple[Trajectory, slice]:
    """Both as one, with `following` begun `seconds` before `motion` ends; and the points at which
    they overlap.
    """
    begins = motion.duration - seconds
    shared = np.linspace(begins, motion.duration, math.ceil(seconds / PERIOD) + 1)
    earlier = motion.times[motion.times < begins - PERIOD / 2]
    later = begins + following.times[:-1][following.times[:-1] > seconds + PERIOD / 2]
    times = np.concatenate([earlier, shared, later, [begins + following.duration]])
    (ending, slowing), (starting, speeding) = motion.at(times), following.at(times - begins)
    velocities = slowing + speeding
    velocities[-1] = 0.0
    whole = Trajectory(motion.joints, times, ending + starting - following.positions[0], velocities)
    return whole, slice(len(earlier), len(earlier) + len(shared))


def capped(
    motion: Trajectory, turn: slice, kinematics: Kinematics, tool_speed: float
) -> Trajectory:
    """`motion`, slowed wherever in `turn` the two legs' speeds add up to more than `tool_speed`."""
    path = tool_path(kinematics, motion.positions[turn])
    stretch = np.ones_like(motion.times)
    stretch[turn] = np.maximum(
        1, np.linalg.norm(np.gradient(path, motion.times[turn], axis=0), axis=1) / tool_speed
    )
    return replace(
        motion,
        times=integral(stretch, motion.times),
        velocities=motion.velocities / stretch[:, None],
    )


def tool_path(kinematics: Kinematics, positions: Floats) -> Floats:
    return np.array([kinematics.tool_frame(angles)[:3, 3] for angles in positions])


def _with_margin(rig: Rig, segment: Segment) -> Segment:
    """The leg's scene with every block grown.

    The rig's own obstacles have whatever margin they were drawn with.
    """
    growth = 2 * _KEPT_CLEAR * rig.limits.clearance
    grown = {
        name: replace(box, size=(box.size[0] + growth, box.size[1] + growth, box.size[2] + growth))
        for name, box in segment.obstacles.items()
        if name not in rig.obstacles
    }
    return replace(segment, obstacles=segment.obstacles | grown)
