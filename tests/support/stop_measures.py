"""What a recording of the joints says about a stop."""

from dataclasses import dataclass

import numpy as np

from opaque_ros.arm.kinematics import Kinematics


@dataclass(frozen=True)
class Stop:
    """Metres, seconds from the first reading, and the hardest joint's acceleration as a share of
    its braking limit.
    """

    travel: float
    backwards: float
    first_speed: float
    top_speed: float
    hardest: float


def measure_stop(arm, readings):
    """`readings` are `(stamp, positions, velocities)`, from the moment of the stop until well after
    it.
    """
    stamps, positions, velocities = (np.array(column) for column in zip(*readings, strict=True))
    stamps, first = np.unique(stamps, return_index=True)
    positions, velocities = positions[first], velocities[first]
    tool = Kinematics(arm).tool_path(positions)
    steps = np.diff(tool, axis=0)
    lengths, periods = np.linalg.norm(steps, axis=1), np.diff(stamps)
    heading, backwards = steps[0], 0.0
    for step, length in zip(steps, lengths, strict=True):
        if step @ heading < 0:
            backwards += length
        elif length > 1e-4:
            heading = step
    accelerations = np.abs(np.diff(velocities, axis=0)) / periods[:, None]
    hardest = (accelerations / [arm.braking[joint] for joint in arm.joints]).max()
    return Stop(
        lengths.sum(), backwards, lengths[0] / periods[0], (lengths / periods).max(), hardest
    )
