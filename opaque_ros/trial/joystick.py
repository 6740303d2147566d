"""Turns a joystick's stream of readings into single, deliberate pushes and presses."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from opaque_ros.games import Plane

_CENTRE = 0.35
"""The deflection, from 0 to 1, below which the stick is at rest. A worn one rests off centre."""
_PUSHED = 0.8
_MAX_ANGLE = math.radians(40)
"""Between a push and its move. A push half way between two of four moves means neither."""
_MIN_REST = 0.1
"""Seconds at rest before a push. A stick that is let go springs through its centre faster."""
_MAX_TRAVEL = 1.0
"""Seconds from rest to a full push. Anything slower is drift, or a hand that leans on it."""


@dataclass(frozen=True)
class Gesture:
    """A push of the stick in a `direction`, to the right and away, or the press of a `button`."""

    direction: tuple[float, float] | None = None
    button: int | None = None

    def move(self, plane: Plane, actions: Sequence[str]) -> str:
        """The action that it stands for, or "". Buttons take the actions that are no direction."""
        if self.direction:
            return _nearest_move(plane, actions, *self.direction)
        undirected = [name for name in actions if not any(plane.human_moves.get(name, ()))]
        return dict(enumerate(undirected)).get(self.button or 0, "")


def _nearest_move(plane: Plane, actions: Sequence[str], x: float, y: float) -> str:
    move = plane.nearest_move(x, y) if plane.human_moves else ""
    if move not in actions or not any(plane.human_moves[move]):
        return ""
    along_x, along_y = plane.human_moves[move]
    angle = math.remainder(math.atan2(along_y, along_x) - math.atan2(y, x), math.tau)
    return move if abs(angle) < _MAX_ANGLE else ""


class Joystick:
    """Reports each push and press once, as it happens, however long it is held.

    Give it every reading, also while no move is due. A stick that is already pushed at the first
    reading, or when a turn begins, then has to return to rest before it counts.
    """

    def __init__(self) -> None:
        self._resting_since: float | None = None
        self._left_rest_at: float | None = None
        self._buttons: Sequence[int] = ()

    def read(self, axes: Sequence[float], buttons: Sequence[int], now: float) -> Gesture | None:
        """Take a `sensor_msgs/Joy`, whose first two axes are positive to the left and forward."""
        direction = self._push(axes, now)
        changes = enumerate(zip(self._buttons, buttons, strict=False))
        pressed = [index for index, (before, after) in changes if after and not before]
        self._buttons = tuple(buttons)
        if direction:
            return Gesture(direction=direction)
        return Gesture(button=pressed[0]) if len(pressed) == 1 else None

    def _push(self, axes: Sequence[float], now: float) -> tuple[float, float] | None:
        deflection = math.hypot(*axes[:2]) if len(axes) >= 2 else math.nan
        if not math.isfinite(deflection):
            self._resting_since = self._left_rest_at = None
            return None
        if deflection < _CENTRE:
            self._resting_since = now if self._resting_since is None else self._resting_since
            self._left_rest_at = None
            return None
        if self._resting_since is not None and now - self._resting_since >= _MIN_REST:
            self._left_rest_at = now
        self._resting_since = None
        if deflection < _PUSHED or self._left_rest_at is None:
            return None
        travel, self._left_rest_at = now - self._left_rest_at, None
        return (-axes[0], axes[1]) if travel <= _MAX_TRAVEL else None
