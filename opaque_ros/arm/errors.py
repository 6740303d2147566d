"""The ways in which the arm can fail at a job."""

import math
from collections.abc import Iterable, Sequence

from opaque_ros.errors import OpaqueError


class ArmError(OpaqueError):
    """The arm did not finish its job."""


class PlanFailed(ArmError):
    """A pose is out of reach, or the path to it is blocked."""


class Stopped(ArmError):
    """`Arm.stop` was called."""


class ControllerLost(ArmError):
    """The joints did not follow their trajectory, or are no longer reported."""


class GraspFailed(ArmError):
    """The gripper missed or dropped its block, or holds one that it should not."""


def require_finite(
    quantity: str, joints: Sequence[str], values: Iterable[float], source: str
) -> None:
    """Raise `ControllerLost`, naming the joint, for a reading that is NaN or infinite.

    Every comparison with NaN is false, so it would slip through the checks against limits.
    """
    for joint, value in zip(joints, values, strict=True):
        if not math.isfinite(value):
            raise ControllerLost(
                f"the {quantity} of {joint} from {source} is {value}, not a finite number"
            )
