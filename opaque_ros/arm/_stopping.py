"""Which trajectory stops the arm. No joint state has a say in it, so no joint state can make it jump.

The brake is the commanded motion itself, slowed to rest from where the controller says that its set-point is. It
carries that report's stamp, so the controller splices it in at the right place, and rejects it when it is too old.
"""

from dataclasses import dataclass, replace

import numpy as np

from opaque_ros.arm._retiming import slowing
from opaque_ros.arm.trajectory import Floats, Trajectory
from opaque_ros.rig import ArmModel

ON_PATH = 1e-3
"""Radians within which a set-point lies on a trajectory."""
_HELD_BACK = 0.15
"""Radians behind its set-point at which a joint is not following. It would lunge there once it was free."""
CAUTIOUS_BRAKING = 5.0
"""Radians a second squared, for a joint whose arm file states no limit."""


@dataclass(frozen=True, eq=False)
class Report:
    """The controller's word at `stamp`: its set-point, what it measures, and what it sends to the hardware."""

    stamp: float
    reference: Floats
    measured: Floats
    output: Floats


def smooth_stop(arm: ArmModel, motion: Trajectory, earlier: Report, latest: Report, lead: float) -> Trajectory | None:
    """A brake that takes hold `lead` seconds after the `latest` report, or None if the arm is off `motion`."""
    progress, miss = motion.locate(latest.reference)
    if miss > ON_PATH or np.abs(latest.reference - latest.measured).max() > _HELD_BACK:
        return None
    # A pendant's speed slider plays a motion at a share of its planned speed.
    before = motion.locate(earlier.reference)[0]
    rate = float(np.clip((progress - before) / (latest.stamp - earlier.stamp), 0, 1))
    # The output runs one cycle ahead of the set-point, at the trajectory's own speed. The brake's is `rate` times less.
    cycle = max(0.0, motion.locate(latest.output)[0] - progress)
    limits = np.array([arm.braking.get(joint, CAUTIOUS_BRAKING) for joint in arm.joints])
    return replace(slowing(motion, progress + (1 - rate) * cycle, rate, lead, limits), stamp=latest.stamp)


def is_stop(trajectory: Trajectory) -> bool:
    """Only a brake is stamped, and only a hold is linear."""
    return bool(trajectory.stamp) or trajectory.linear
