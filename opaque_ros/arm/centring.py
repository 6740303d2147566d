"""Centres and squares a held block on the tower, by what the camera sees of it.

Closing fingers centre a block between them. They leave it as far off along their width as it stood
in the supply, and friction may keep it turned. So before it lets go, the arm looks, corrects both,
and looks again.

Nothing tells where the camera stands. The first try supposes that the person faces the arm. A
correction that the camera does not confirm is tried the other way, and then taken back.
"""

import math
import time
from collections.abc import Callable

from opaque_ros.perception.sight import HeldBlock, Sight, View
from opaque_ros.rig.geometry import Pose
from opaque_ros.rig.rig_file import Limits, Rig

Look = Callable[[], HeldBlock | None]
"""Waits for a frame that is taken from now on, and gives the block in it."""

_CENTRED, _FURTHEST = 0.025, 0.5
"""Offsets in block widths: one that is left alone, and one that cannot be of a block between the
fingers.
"""
_SQUARE, _MOST_TURNED = 4.0, 30.0
"""The same for turns, in degrees."""
_CONFIRMED = 0.6
"""A correction has worked when it leaves less than this share of the error."""
_SLOW_FRAME = 0.2
"""Seconds between the frames of the slowest camera that `opaque check` passes."""


class HeldBlockMonitor:
    """Keeps the camera's latest sight, for the thread that moves the arm.

    Args:
        idle: passes a moment, and raises when the arm was stopped.
        clock: the one on which `Sight.taken` is given.
    """

    def __init__(
        self, limits: Limits, idle: Callable[[], object], clock: Callable[[], float] = time.time
    ) -> None:
        self._patience = (
            limits.camera_delay + _SLOW_FRAME
        )  # An arm that stood for long would seem to have finished.
        self._idle, self._clock = idle, clock
        self._sight = Sight(View.NO_CAMERA)

    def see(self, sight: Sight) -> None:
        self._sight = sight

    def look(self) -> HeldBlock | None:
        asked = self._clock()
        while not (sight := self._sight).taken > asked:
            if self._clock() > asked + self._patience:
                return None
            self._idle()
        return sight.held


def centre_block(
    rig: Rig, planned: Pose, jammed: bool, look: Look, move_to: Callable[[Pose], None]
) -> None:
    """Move the tool from `planned` to where its block is centred.

    Where the camera cannot tell, it ends at `planned`.

    Args:
        jammed: whether the fingers stand wider than a block. One that they hold by its faces is
        square already.
    """
    first = _plausible(look())
    if first is None:
        return
    shift = _Correction(first.offset, _CENTRED)
    turn = _Correction(first.turn if jammed else 0.0, _SQUARE)
    tool = planned
    while (goal := _corrected(rig, planned, shift.amount, turn.amount)) != tool:
        move_to(goal)
        tool = goal
        if goal == planned:
            return
        if (seen := _plausible(look())) is None:
            move_to(planned)
            return
        shift.judge(seen.offset)
        turn.judge(seen.turn)


class _Correction:
    """How much of one error to take away: all of it, or failing that its opposite, or failing that
    nothing.
    """

    def __init__(self, error: float, negligible: float) -> None:
        self._good_enough = max(
            _CONFIRMED * abs(error), 2 * negligible
        )  # Less is within the camera's noise.
        self._untried = [-error, 0.0] if abs(error) > negligible else []
        self.amount = error if self._untried else 0.0

    def judge(self, remaining: float) -> None:
        """Take what the camera sees with `amount` taken away."""
        if self._untried and abs(remaining) > self._good_enough:
            self.amount = self._untried.pop(0)


def _plausible(block: HeldBlock | None) -> HeldBlock | None:
    """A measurement that is not a number fails this too."""
    return (
        block
        if block and abs(block.offset) <= _FURTHEST and abs(block.turn) <= _MOST_TURNED
        else None
    )


def _corrected(rig: Rig, planned: Pose, offset: float, turn: float) -> Pose:
    """The tool's pose that takes away an offset along the fingers' width, and a turn."""
    cos, sin = math.cos(math.radians(planned.yaw)), math.sin(math.radians(planned.yaw))
    toward_person = math.copysign(1, cos * planned.x + sin * planned.y)
    # The block is off along its own face, which the camera saw foreshortened.
    shift = toward_person * offset * rig.block_width / math.cos(math.radians(turn))
    return Pose(planned.x - shift * cos, planned.y - shift * sin, planned.z, planned.yaw - turn)
