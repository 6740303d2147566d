"""Measures a stop from a recording of the joints."""

from dataclasses import dataclass

import numpy as np

from opaque_ros.arm.kinematics import Kinematics

MIN_STEP = 1e-4
"""Metres that the tool must move between two readings for its heading to count."""


@dataclass(frozen=True)
class Stop:
    """How the tool moved.

    Attributes:
        travel, backwards: metres in all, and against its heading.
        first_speed, top_speed: metres a second.
        hardest: the largest joint acceleration, as a share of that joint's braking limit.
    """

    travel: float
    backwards: float
    first_speed: float
    top_speed: float
    hardest: float


def measure_stop(arm, readings):
    """`readings` are (stamp, positions, velocities), from the stop until well after it."""
    stamps, positions, velocities = (np.array(column) for column in zip(*readings, strict=True))
    stamps, distinct = np.unique(stamps, return_index=True)
    positions, velocities = positions[distinct], velocities[distinct]
    periods = np.diff(stamps)
    steps = np.diff(Kinematics(arm).tool_path(positions), axis=0)
    lengths = np.linalg.norm(steps, axis=1)
    heading, backwards = steps[0], 0.0
    for step, length in zip(steps, lengths, strict=True):
        if step @ heading < 0:
            backwards += length
        elif length > MIN_STEP:
            heading = step
    speeds = lengths / periods
    accelerations = np.abs(np.diff(velocities, axis=0)) / periods[:, None]
    limits = [arm.braking[joint] for joint in arm.joints]
    return Stop(lengths.sum(), backwards, speeds[0], speeds.max(), (accelerations / limits).max())
