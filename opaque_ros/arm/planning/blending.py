"""Rounds the corner between two segments, by starting the second before the first has ended."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from opaque_ros.arm.kinematics import Kinematics
from opaque_ros.arm.route import Segment
from opaque_ros.arm.time_scaling import SAMPLE_PERIOD, running_integral
from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.rig.rig_file import Rig

_WIDE_RADII = (0.26, 0.21, 0.17, 0.13, 0.09, 0.06)
"""Metres from the corner at which a wide blend begins."""
_NARROW_RADII = (1.0, 0.7, 0.4, 0.1)
"""The same for a narrow blend, as fractions of the rig's clearance."""
_WIDE_CLEARANCE = 0.8
"""The fraction of the rig's clearance that a wide blend keeps from every block."""


@dataclass(frozen=True)
class Blend:
    """Two segments overlap for `seconds`, during which nothing in `scene` may be touched."""

    seconds: float
    scene: Segment


def candidate_blends(
    rig: Rig, kinematics: Kinematics, incoming: Trajectory, outgoing: Trajectory, scene: Segment
) -> Iterator[Blend]:
    """The blends to try between two timed segments, widest first. `scene` is the second segment."""
    # Distances and times are both measured from the corner.
    corner = kinematics.tool_path(outgoing.positions[:1])
    distances_in = np.linalg.norm(kinematics.tool_path(incoming.positions) - corner, axis=1)[::-1]
    distances_out = np.linalg.norm(kinematics.tool_path(outgoing.positions) - corner, axis=1)
    times_in = incoming.duration - incoming.times[::-1]

    def seconds_within(radius: float) -> float:
        arriving = np.interp(radius, distances_in, times_in)
        leaving = np.interp(radius, distances_out, outgoing.times)
        return float(min(arriving, leaving))

    clearance = rig.limits.clearance
    shorter_length = min(distances_in[-1], distances_out[-1])
    for radius in _WIDE_RADII:
        if radius + clearance <= shorter_length:
            yield Blend(seconds_within(radius), _with_padded_blocks(rig, scene))
    # Half of each segment stays straight, so that a block is lifted and set down vertically.
    largest_narrow_radius = min(clearance, shorter_length / 2)
    for fraction in _NARROW_RADII:
        yield Blend(seconds_within(fraction * largest_narrow_radius), scene)


def superpose(first: Trajectory, second: Trajectory, seconds: float) -> tuple[Trajectory, slice]:
    """Add `second` to `first`, starting `seconds` before `first` ends.

    Returns the sum, and the slice of its points at which the two overlap.
    """
    start = first.duration - seconds
    before = first.times[first.times < start - SAMPLE_PERIOD / 2]
    during = np.linspace(start, first.duration, math.ceil(seconds / SAMPLE_PERIOD) + 1)
    inner_times = second.times[:-1]
    after = start + inner_times[inner_times > seconds + SAMPLE_PERIOD / 2]
    times = np.concatenate([before, during, after, [start + second.duration]])

    first_positions, first_velocities = first.at(times)
    second_positions, second_velocities = second.at(times - start)
    positions = first_positions + second_positions - second.positions[0]
    velocities = first_velocities + second_velocities
    velocities[-1] = 0.0
    overlap = slice(len(before), len(before) + len(during))
    return Trajectory(first.joints, times, positions, velocities), overlap


def limit_speed(
    motion: Trajectory, overlap: slice, kinematics: Kinematics, tool_speed: float
) -> Trajectory:
    """`motion`, slowed wherever in `overlap` the segments' speeds add up to over `tool_speed`."""
    path = kinematics.tool_path(motion.positions[overlap])
    speeds = np.linalg.norm(np.gradient(path, motion.times[overlap], axis=0), axis=1)
    slowdown = np.ones_like(motion.times)
    slowdown[overlap] = np.maximum(1, speeds / tool_speed)
    return replace(
        motion,
        times=running_integral(slowdown, motion.times),
        velocities=motion.velocities / slowdown[:, None],
    )


def _with_padded_blocks(rig: Rig, segment: Segment) -> Segment:
    """`segment` with every block enlarged. The rig's obstacles keep the margin they were given."""
    padding = 2 * _WIDE_CLEARANCE * rig.limits.clearance
    obstacles = dict(segment.obstacles)
    for name, box in segment.obstacles.items():
        if name not in rig.obstacles:
            x, y, z = box.size
            obstacles[name] = replace(box, size=(x + padding, y + padding, z + padding))
    return replace(segment, obstacles=obstacles)
