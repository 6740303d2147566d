"""What the camera makes of one frame.

Needs neither OpenCV nor numpy, so the trial logic can import it.
"""

import enum
from dataclasses import dataclass

VIDEO_ENDED = "The video has ended."
"""The reason of a `NO_CAMERA` sight when a video file stood in for the camera.

No more frames will come.
"""


class View(str, enum.Enum):
    """How well the tower can be seen. Only `CLEAR` comes with blocks."""

    CLEAR = "clear"  # Steady, unobstructed and read for sure. The table may be empty.
    MOVING = "moving"  # Not yet steady.
    BLOCKED = "blocked"  # A hand, sleeve or gripper is at the tower.
    UNSURE = "unsure"  # Steady, but it cannot be read.
    FALLEN = "fallen"
    BUMPED = "bumped"  # The camera has moved since calibration.
    DARK = "dark"
    FROZEN = "frozen"
    RESIZED = "resized"
    NO_CAMERA = "no_camera"


@dataclass(frozen=True)
class HeldBlock:
    """A block on top of the last confirmed tower, with the gripper still on it.

    Attributes:
        offset: of its centre from the tower's place, in block widths toward the person's side of
        the picture.
        turn: from facing the camera, in degrees anticlockwise as seen from above; 0 when that
        cannot be told.
    """

    offset: float
    turn: float


@dataclass(frozen=True)
class Sight:
    """One frame's verdict.

    Attributes:
        blocks: bottom up; meaningful only when the view is `CLEAR`.
        reason: a sentence for the screen, when the view is not `CLEAR`.
        person_near: something is inside the calibration's person zone.
        lean: the largest sideways offset of a block's centre from the calibrated position, in block
        widths.
        stamp: the frame's time in seconds, on the camera's clock.
        taken: the earliest that the frame can have been taken, as Unix time. The perception node
        sets it.
        held: the block that is being set down, when its outline is plain.
    """

    view: View
    blocks: tuple[str, ...] = ()
    reason: str = ""
    person_near: bool = False
    lean: float = 0.0
    stamp: float = 0.0
    taken: float = 0.0
    held: HeldBlock | None = None
