"""The result of reading one image, and the reasons for not being sure."""

import enum
from dataclasses import dataclass, field

from opaque_ros.perception.images import Box


class Reason(enum.Enum):
    """Why an image was not read for sure.

    A member's name, in lower case, is the `cause` in `opaque read --json`. Programs should test the
    member, since the wording of its message may change.

    Attributes:
        advice: what to change in the room. It is empty where the message already says so.
    """

    DARK = "The picture is too dark to read. Check the light and the lens."
    RESIZED = (
        "The picture is {}×{}, but the calibration is for {}×{}.",
        "Set the camera back, or calibrate again.",
    )
    CAMERA_MOVED = (
        "The camera has moved since calibration, or is covered. Put it back or calibrate again."
    )
    FLICKER = (
        "The light flickers, and sends bands across the picture. "
        "Set the camera's power line frequency (50 or 60 Hz), or use another lamp."
    )
    TWO_STACKS = (
        "More than one stack of blocks stands near the tower's place.",
        "Keep other blocks three block widths away.",
    )
    OUT_OF_PLACE = (
        "A tower stands in front of its place or behind it.",
        "Move it back, and mark the place with tape.",
    )
    NONE_IN_PLACE = (
        "There are blocks in view, but none stands on the tower's place.",
        "Mark the place with tape, and move spare blocks out of the line behind it.",
    )
    STRANGER_IN_PLACE = (
        "Something that is not a known block is at the tower's place.",
        "Take it away.",
    )
    EMPTY_BOX = "There are no known blocks in the box.", "Draw it closely round the whole tower."
    CROWDED_BOX = (
        "There is more than one stack in the box, or part of the tower is hidden.",
        "Draw it closely round one tower.",
    )
    UNFILLED_BOX = (
        "The box holds something above or below the known blocks.",
        "Draw it closely round the tower.",
    )
    BEYOND_BOX = "The tower goes on beyond the box.", "Draw it round the whole tower."
    UNKNOWN_COLOUR = (
        "A block's colour is not one that was calibrated; the nearest is {}.",
        "Keep the light as it was, or add a picture in this light.",
    )
    ALIKE_COLOURS = (
        "A block could be {} or {}: they look alike in this light.",
        "Lower the exposure, add a picture in this light, or replace one of them.",
    )
    MIXED_COLOURS = (
        "Two blocks are nearest to {} in colour, but they differ from each other.",
        "Light the tower evenly, and calibrate every kind of block.",
    )
    TOO_TALL = (
        "The {} part of the tower is more than {} blocks high.",
        "Move things of that colour from behind it.",
    )
    PART_BLOCK = (
        "The {} part of the tower is not a whole number of blocks high.",
        "Move things of that colour from behind it, and cover a glossy table with a matt sheet.",
    )
    TWO_COUNTS = (
        "The {} part of the tower could be {} or {} blocks.",
        "Calibrate on a taller tower, or lower the camera.",
    )
    TOP_FACE_UNSEEN = (
        "The top face of the {} block does not show.",
        (
            "Take off anything that lies on it. If it glares or looks like the table, lower the "
            "exposure, soften the light from above, or put a sheet of another colour under the "
            "tower."
        ),
    )
    MISSHAPEN = (
        "Block {} ({}) has the wrong shape: something hides it or touches it.",
        "Stand a plain sheet behind the tower, in a colour that no block has.",
    )
    TOP_OUT_OF_VIEW = "The top of the tower is out of view.", "Move the camera back."
    FOOT_OUT_OF_VIEW = "The foot of the tower is out of view.", "Move the camera back."
    SIDE_OUT_OF_VIEW = (
        "Part of the tower is out of view, or something of its colour touches it.",
        "Stand a plain sheet behind the tower, in a colour that no block has.",
    )
    STRANGER_ON_TOP = (
        "Something that is not a known block is on top of the tower, or right behind it.",
        "Take it away. If it belongs there, calibrate again with a picture of the empty place.",
    )
    STRANGER_BELOW = (
        "Something that is not a known block is under the tower, or in front of its foot.",
        "Clear the table in front of it, and cover a glossy one with a matt sheet.",
    )
    REFLECTION = (
        "The lowest block may be only an image in the table.",
        "Cover the table with a matt sheet.",
    )
    CAMOUFLAGE = (
        "Something behind the tower has the colour of one of its blocks.",
        "Move things of a block's colour out of the line behind the tower.",
    )
    BLOCK_ABOVE = (
        "A block is above the tower without resting on it, or part of the tower is hidden.",
        "Move things of a block's colour out of the line behind the tower.",
    )
    BLOCK_BELOW = (
        "A block is below the tower without holding it up, or part of the tower is hidden.",
        "Clear the table in front of it, and cover a glossy one with a matt sheet.",
    )

    def __init__(self, template: str, advice: str = "") -> None:
        self._template = template
        self.advice = advice

    def __repr__(self) -> str:
        return f"Reason.{self.name}"

    def message(self, *details: object) -> str:
        """Say what was seen, with `details` such as a block's name filled in."""
        return self._template.format(*details)


class NotSure(Exception):
    """Raised by a stage that could only go on by guessing. The reader turns it into a `Reading`."""

    def __init__(self, reason: Reason, *details: object) -> None:
        super().__init__(reason.message(*details))
        self.reason = reason


@dataclass(frozen=True)
class Reading:
    """What one image shows.

    Attributes:
        blocks: the tower, bottom up. It is empty unless the reading is `sure`.
        reason: why it is not sure, as a sentence.
        boxes: one around each block, or around each blob of the tower if it is not sure.
        loose: a box around each block nearby that is not in the tower.
        lean: the largest sideways offset of a block from the tower's place, in block widths.
        cause: why it is not sure, for a program.
    """

    blocks: tuple[str, ...] = ()
    sure: bool = False
    reason: str = ""
    boxes: tuple[Box, ...] = ()
    loose: tuple[Box, ...] = ()
    lean: float = 0.0
    cause: Reason | None = field(default=None, kw_only=True)

    @classmethod
    def unsure(
        cls, doubt: NotSure, boxes: tuple[Box, ...] = (), loose: tuple[Box, ...] = ()
    ) -> "Reading":
        """The reading that reports `doubt`."""
        return cls(reason=str(doubt), boxes=boxes, loose=loose, cause=doubt.reason)
