"""A clock that follows the frames' stamps, and goes on when they crawl or jump."""

_SHORTEST_STEP, _LONGEST_STEP = 0.004, 1.0
"""The seconds between two frames that are believed."""
_NOMINAL_STEP = 1 / 60
"""What any other step counts for. It is short for a camera, so no wait is cut short."""
_SETTLING = 2.0
"""Only a jump this many seconds after the last one is a break.

Stamps that keep jumping say nothing at all.
"""
_STOPPED = 30
"""How many frames must share a stamp, for the camera to be stuck."""


class Clock:
    """Time in seconds from the first frame. It only goes forward.

    Attributes:
        step: the seconds since the frame before.
        believed: whether the last step was the stamps' own.
        broken: whether anything may have happened unseen since then.
    """

    def __init__(self) -> None:
        self.now = self.step = 0.0
        self.broken, self.believed = False, True
        self._stamp: float | None = None
        self._jumped, self._repeats = -_SETTLING, 0

    @property
    def stopped(self) -> bool:
        """Whether the stamps have stood quite still."""
        return self._repeats >= _STOPPED

    def advance(self, stamp: float) -> None:
        """Take the next frame's stamp."""
        last, self._stamp = self._stamp, stamp
        if last is None:
            return
        step = stamp - last
        self._repeats = self._repeats + 1 if step == 0 else 0
        self.believed = _SHORTEST_STEP <= step <= _LONGEST_STEP
        self.step = step if self.believed else _NOMINAL_STEP
        self.now += self.step
        jumped = not 0 <= step <= _LONGEST_STEP
        self.broken = jumped and self.now - self._jumped >= _SETTLING
        if jumped:
            self._jumped = self.now
