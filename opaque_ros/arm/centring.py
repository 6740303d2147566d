"""Uses the camera to centre and square a held block on the tower.

Closing fingers centre a block along their closing axis only. Along the other axis it stays as far
off as it stood in the supply, and friction may keep it rotated. So before the arm lets go, it
looks, corrects both errors, and looks again.

The camera's pose is unknown, so the sign of each error is a guess: the first attempt assumes that
the person faces the arm. A correction that the camera does not confirm is reversed. If that fails
too, it is undone.
"""

import math
import time
from collections.abc import Callable

from opaque_ros.perception.sight import HeldBlock, Sight, View
from opaque_ros.rig.geometry import Pose, cos_sin
from opaque_ros.rig.rig_file import Limits, Rig

Look = Callable[[], HeldBlock | None]
"""Waits for a frame that is taken after the call, and returns the held block in it."""

_NEGLIGIBLE_OFFSET = 0.025
"""Block widths."""
_MAX_OFFSET = 0.5
"""Block widths. Anything further off cannot be the block in the gripper."""
_NEGLIGIBLE_YAW = 4.0
"""Degrees."""
_MAX_YAW = 30.0
"""Degrees. Anything rotated further cannot be the block in the gripper."""
_CONFIRMED_FRACTION = 0.6
"""A correction has worked when it leaves less than this fraction of the error."""
_LONGEST_FRAME_PERIOD = 0.2
"""Seconds between the frames of the slowest camera that `opaque check` passes."""


class HeldBlockMonitor:
    """Passes perception's latest report, a `Sight`, to the thread that moves the arm.

    Args:
        idle: waits for a moment, and raises if the arm has been stopped.
        clock: the clock of `Sight.taken`.
    """

    def __init__(
        self, limits: Limits, idle: Callable[[], object], clock: Callable[[], float] = time.time
    ) -> None:
        # The wait is short, because an arm that stands still for long seems to have finished.
        self._timeout = limits.camera_delay + _LONGEST_FRAME_PERIOD
        self._idle, self._clock = idle, clock
        self._sight = Sight(View.NO_CAMERA)

    def see(self, sight: Sight) -> None:
        self._sight = sight

    def look(self) -> HeldBlock | None:
        """A `Look`. It returns None if no new frame comes in time."""
        asked = self._clock()
        while True:
            sight = self._sight
            if sight.taken > asked:
                return sight.held
            if self._clock() > asked + self._timeout:
                return None
            self._idle()


def centre_block(
    rig: Rig, planned: Pose, jammed: bool, look: Look, move_to: Callable[[Pose], None]
) -> None:
    """Move the tool from `planned` until its block is centred, or leave it there if unsure.

    Args:
        jammed: whether the fingers are further apart than a block's width. If they are not, they
            hold the block by its faces, and it is square already.
    """
    block = look()
    if block is None or not _is_plausible(block):
        return
    shift = _Correction(block.offset, _NEGLIGIBLE_OFFSET)
    rotation = _Correction(block.turn if jammed else 0.0, _NEGLIGIBLE_YAW)
    tool = planned
    while True:
        goal = _corrected(rig, planned, shift.amount, rotation.amount)
        if goal == tool:  # The camera has confirmed both corrections, or none was needed.
            return
        move_to(goal)
        tool = goal
        if tool == planned:  # Both have been undone.
            return
        block = look()
        if block is None or not _is_plausible(block):
            move_to(planned)
            return
        shift.update(block.offset)
        rotation.update(block.turn)


class _Correction:
    """The `amount` to correct for one error: first the error, then its opposite, then nothing."""

    def __init__(self, error: float, negligible: float) -> None:
        camera_noise = 2 * negligible
        self._acceptable = max(_CONFIRMED_FRACTION * abs(error), camera_noise)
        self._fallbacks = [-error, 0.0] if abs(error) > negligible else []
        self.amount = error if self._fallbacks else 0.0

    def update(self, remaining_error: float) -> None:
        """Go on to the next amount, unless the camera confirms the present one."""
        if self._fallbacks and abs(remaining_error) > self._acceptable:
            self.amount = self._fallbacks.pop(0)


def _is_plausible(block: HeldBlock) -> bool:
    """A NaN fails this too."""
    return abs(block.offset) <= _MAX_OFFSET and abs(block.turn) <= _MAX_YAW


def _corrected(rig: Rig, planned: Pose, offset: float, yaw: float) -> Pose:
    """The tool pose that cancels an offset along the tool's x axis, and a rotation."""
    cos, sin = cos_sin(planned.yaw)
    toward_person = math.copysign(1, cos * planned.x + sin * planned.y)
    # The offset lies along the block's face, which the camera saw foreshortened.
    shift = toward_person * offset * rig.block_width / math.cos(math.radians(yaw))
    return Pose(planned.x - shift * cos, planned.y - shift * sin, planned.z, planned.yaw - yaw)
