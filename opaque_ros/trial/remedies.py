"""What the screen tells a person to do about each pause."""

import enum
from dataclasses import dataclass

from opaque_ros.perception.sight import VIDEO_ENDED
from opaque_ros.trial.events import Cause
from opaque_ros.trial.rules import IN_THE_WAY

REQUESTED_CAUSES = (Cause.STOPPED, Cause.BREAK)
"""Pauses that somebody asked for. They never end by themselves."""
OPERATOR_CAUSES = (*REQUESTED_CAUSES, Cause.NODE, Cause.STORE, Cause.RESTARTED)
"""Pauses that need Resume even on a tabletop, where putting the tower right ends the others."""
_TRANSIENT_CAUSES = (Cause.HAND, Cause.CAMERA, Cause.CONTROLLER)
"""Pauses that pass in a simulation, where nobody can reach in to put things right."""

_REBUILD = "Put the tower back as the screen shows it."
_FIXES = {
    Cause.STOPPED: "Check that all is well.",
    Cause.BREAK: "Check that all is well.",
    Cause.HAND: "Keep hands away from the arm.",
    Cause.GRASP: "Put the robot's block back in its supply.",
    Cause.PLAN: "Clear the arm's way, and fill the supplies.",
    Cause.CONTROLLER: "Check that the arm and its controllers are running.",
    Cause.FALLEN: _REBUILD,
    Cause.LEANING: "Stack the blocks squarely on the tower's place.",
    Cause.TWO_BLOCKS: _REBUILD,
    Cause.WRONG_TOWER: _REBUILD,
    Cause.UNREADABLE: "Straighten the tower, and move hands and spare blocks away from it.",
    Cause.CAMERA: "Check the camera's cable, its aim and the light.",
    Cause.NODE: "Wait a few seconds while the software restarts.",
    Cause.STORE: "Free some space on the disk.",
    Cause.RESTARTED: "Check that the table is as the screen shows it.",
}


class Setting(enum.Enum):
    """Where a game is played."""

    SIMULATION = "simulation"
    TABLETOP = "tabletop"  # Real blocks, and no arm.
    ARM = "arm"  # A real arm.


@dataclass(frozen=True)
class Remedy:
    """The `words` to show, and whether the page may offer a Resume button."""

    words: str
    resumable: bool = False


def remedy(cause: Cause, setting: Setting | None, detail: str = "") -> Remedy:
    """What the person at the screen should do about a pause with this `cause` and `detail`.

    With no `setting`, there is no game yet, and the cause keeps one from starting.
    """
    if detail == VIDEO_ENDED:
        return Remedy(
            "To play again, press Ctrl-C in the terminal, and start again with a video or a webcam."
        )
    fix = "Clear the table." if detail == IN_THE_WAY.detail else _FIXES[cause]
    if setting is None:
        first = fix if cause is Cause.CAMERA else "Wait a moment."
        return Remedy(f"{first} The game then starts by itself.")
    if setting is Setting.ARM:
        return Remedy(f"{fix} The arm stays still until the operator resumes.")
    if cause in REQUESTED_CAUSES:
        return Remedy("Press Resume to go on.", resumable=True)
    if cause in OPERATOR_CAUSES:
        return Remedy(f"{fix} Then press Resume.", resumable=True)
    if setting is Setting.TABLETOP:
        return Remedy(f"{fix} The game then goes on by itself.")
    if cause in _TRANSIENT_CAUSES:
        return Remedy("Wait a moment. Then press Resume.", resumable=True)
    return Remedy("Press Start over for a fresh table.")
