import math
from collections.abc import Iterable, Sequence

from opaque_ros.errors import OpaqueError


class ArmError(OpaqueError):
    """The arm did not do its job, and is still."""


class PlanFailed(ArmError):
    """A pose is out of reach, or the way to it is not free."""


class Stopped(ArmError):
    """`stop` was called."""


class ControllerLost(ArmError):
    """The joints did not follow, or stopped reporting."""


class GraspFailed(ArmError):
    """The fingers do not hold what they should."""


def require_finite(
    quantity: str, joints: Sequence[str], values: Iterable[float], source: str
) -> None:
    """Raise `ControllerLost`, naming the joint, for a reading that is not finite.

    NaN would pass most comparisons.
    """
    for joint, value in zip(joints, values, strict=True):
        if not math.isfinite(value):
            raise ControllerLost(
                f"the {quantity} of {joint} from {source} is {value}, not a finite number"
            )
