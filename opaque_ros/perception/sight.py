"""What the camera sees in one frame, as published on `tower/sight`.

This module needs neither OpenCV nor numpy, so that the trial logic can import it.
"""

import enum
from dataclasses import dataclass

VIDEO_ENDED = "The video has ended."
"""The reason of a `NO_CAMERA` sight when the camera was a video file, and no frames will follow."""


class View(str, enum.Enum):
    """How well the tower can be seen. Only `CLEAR` comes with blocks."""

    CLEAR = "clear"  # Steady, unobstructed and read for sure. The table may be empty.
    MOVING = "moving"  # Not yet steady.
    BLOCKED = "blocked"  # A hand, a sleeve or the gripper is at the tower.
    UNSURE = "unsure"  # Steady, but it cannot be read.
    FALLEN = "fallen"  # Blocks have left the tower and lie near it.
    BUMPED = "bumped"  # The camera has moved since calibration, or is covered.
    DARK = "dark"  # Too dark, or flickering too much.
    FROZEN = "frozen"  # The camera repeats one frame or one timestamp.
    RESIZED = "resized"  # The image is not of the calibrated size.
    NO_CAMERA = "no_camera"  # No usable frames are arriving.


@dataclass(frozen=True)
class HeldBlock:
    """A block on top of the last confirmed tower, with the gripper still on it.

    Attributes:
        offset: from the tower's place to the block's centre, in block widths toward the person.
        turn: its yaw from facing the camera, in degrees anticlockwise from above; 0 if unknown.
    """

    offset: float
    turn: float


@dataclass(frozen=True)
class Sight:
    """The result of watching one frame.

    Attributes:
        blocks: the tower, bottom up. It is meaningful only when the view is `CLEAR`.
        reason: a sentence for the screen, when the view is not `CLEAR`.
        person_near: whether something is inside the calibration's person zone.
        lean: the largest sideways offset of a block from the tower's place, in block widths.
        stamp: the frame's timestamp in seconds, on the camera's clock.
        taken: the earliest Unix time at which the frame can have been taken. The node sets it.
        held: the block that is being set down, if its outline is clearly visible.
    """

    view: View
    blocks: tuple[str, ...] = ()
    reason: str = ""
    person_near: bool = False
    lean: float = 0.0
    stamp: float = 0.0
    taken: float = 0.0
    held: HeldBlock | None = None
