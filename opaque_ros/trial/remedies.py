"""What to do about each pause, which depends on what stands on the table."""

import enum
from dataclasses import dataclass

from opaque_ros.perception.sight import VIDEO_ENDED
from opaque_ros.trial.events import Cause

OPERATOR_CAUSES = (Cause.STOPPED, Cause.BREAK, Cause.NODE, Cause.STORE, Cause.RESTARTED)
"""Pauses that putting a tabletop's tower right does not end."""
REQUESTED_CAUSES = (Cause.STOPPED, Cause.BREAK)
"""Pauses that somebody asked for. Only somebody's word ends them."""

_REBUILD = "Put the tower back as the screen shows it."
_MENDING = {
    Cause.STOPPED: "Check that all is well.",
    Cause.BREAK: "Check that all is well.",
    Cause.HAND: "Keep hands away from the tower.",
    Cause.GRASP: "Put the robot's block back in its supply.",
    Cause.PLAN: "Clear the arm's way, and fill the supplies.",
    Cause.CONTROLLER: "Check that the arm and its controllers are running.",
    Cause.FALLEN: _REBUILD,
    Cause.LEANING: "Stack the blocks squarely on the tower's place.",
    Cause.TWO_BLOCKS: _REBUILD,
    Cause.WRONG_TOWER: _REBUILD,
    Cause.UNREADABLE: "Straighten the tower, and move hands and spare blocks away from it.",
    Cause.CAMERA: "Check the camera's cable, its aim and the light.",
    Cause.NODE: "Wait a few seconds while that part starts again.",
    Cause.STORE: "Free some space on the disk.",
    Cause.RESTARTED: "Check that the tower is as the screen shows it.",
}
_NEED_NO_HANDS = (*OPERATOR_CAUSES, Cause.HAND, Cause.CAMERA, Cause.CONTROLLER)
"""Nobody can reach into a simulation, so any other pause there calls for a fresh table."""


class Setting(enum.Enum):
    SIMULATION = "simulation"
    TABLETOP = "tabletop"
    ARM = "arm"


@dataclass(frozen=True)
class Remedy:
    """`resumable`: the page may offer Resume."""

    words: str
    resumable: bool = False


def remedy(cause: Cause, setting: Setting | None, detail: str = "") -> Remedy:
    """What somebody at the screen should do.

    With no `setting`, the cause only keeps a tower from starting.
    """
    if detail == VIDEO_ENDED:
        return Remedy(
            "To play again, press Ctrl-C in the terminal, and start again with a video or a webcam."
        )
    mending = _MENDING[cause]
    if setting is None:
        return Remedy(
            f"{mending if cause is Cause.CAMERA else 'Wait a moment.'} The game then starts by "
            "itself."
        )
    if setting is Setting.ARM:
        return Remedy(f"{mending} The arm stays still until the operator resumes.")
    if cause in REQUESTED_CAUSES:
        return Remedy("Press Resume to go on.", resumable=True)
    if setting is Setting.TABLETOP and cause not in OPERATOR_CAUSES:
        return Remedy(f"{mending} The game then goes on by itself.")
    if cause not in _NEED_NO_HANDS:
        return Remedy("Press Start over for a fresh table.")
    return Remedy(
        f"{mending if cause in OPERATOR_CAUSES else 'Wait a moment.'} Then press Resume.",
        resumable=True,
    )
