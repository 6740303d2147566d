"""Copes with camera timestamps that lag, crawl or jump. All times are in seconds."""

import math
from collections import deque
from typing import NamedTuple

LAG_TOLERANCE = 0.15  # how far a frame's age may be from an accepted lag; jitter is smaller
MAX_TIMESTAMP_LAG = 1.0  # usb_cam 0.8 drops the fraction of a second from its clock at start-up

_HISTORY = 2.0  # how long frames and jumps are remembered
_MIN_HISTORY = 0.3  # how much it takes to judge the timestamps' rate
_CRAWL_RATE = 0.25  # timestamps that advance at under this fraction of real time crawl
_STEADY_AGE_CHANGE = 0.1
_ANOTHER_CLOCK = 30.0  # no frame is held up for this long, so its stamp is on another clock

_MIN_STEP, _MAX_STEP = 0.004, 1.0  # the plausible intervals between two frames
_NOMINAL_STEP = 1 / 60  # replaces any other; it is short for a camera, so no wait ends early
_STUCK_FRAMES = 30  # how many frames must share a timestamp for the camera to be stuck

_AGE_UNKNOWN = "so the age of its pictures is unknown."


class _FrameTiming(NamedTuple):
    stamp: float
    age: float
    arrived: float


class TimestampMonitor:
    """Judges from its timestamp whether a frame is recent enough to show a hand in time.

    Args:
        max_delay: the greatest age that a frame may have.
        lag: a measured constant offset of the timestamps. If given, ages must stay close to it.
    """

    def __init__(self, max_delay: float, lag: float = 0.0) -> None:
        self._max_delay = max_delay
        self._lag = lag
        self._frames: deque[_FrameTiming] = deque()
        self._last_two_jumps = deque([-math.inf, -math.inf], maxlen=2)

    def fault(self, stamp: float, age: float, arrived: float) -> str:
        """Take the next frame, and return why it cannot be trusted, or "" if it can.

        Args:
            age: how old the frame is according to `stamp`.
            arrived: when it came, on a monotonic clock.
        """
        if self._frames and stamp < self._frames[-1].stamp:
            self._last_two_jumps.append(arrived)
        self._frames.append(_FrameTiming(stamp, age, arrived))
        while len(self._frames) > 2 and arrived - self._frames[1].arrived > _HISTORY:
            self._frames.popleft()
        # A single jump is a clock being set, and the frame's age says whether it was set correctly.
        if arrived - self._last_two_jumps[0] < _HISTORY:
            return f"The camera's stamps keep jumping back, {_AGE_UNKNOWN}"
        tolerance = LAG_TOLERANCE if self._lag else self._max_delay
        return "" if abs(age - self._lag) <= tolerance else self._explain_wrong_age()

    @property
    def is_steady(self) -> bool:
        """Whether the frames' age has been constant, as it is when timestamps are only offset."""
        if self._frames[-1].arrived - self._frames[0].arrived <= _MIN_HISTORY:
            return False
        # A busy machine only adds to an age, so the minimum of each half is compared.
        ages = [frame.age for frame in self._frames]
        middle = len(ages) // 2
        return bool(abs(min(ages[middle:]) - min(ages[: middle + 1])) < _STEADY_AGE_CHANGE)

    def _explain_wrong_age(self) -> str:
        oldest, newest = self._frames[0], self._frames[-1]
        age, elapsed = newest.age, newest.arrived - oldest.arrived
        if newest.arrived - self._last_two_jumps[-1] < _HISTORY:
            return f"The camera's stamps have jumped back, {_AGE_UNKNOWN}"
        if elapsed > _MIN_HISTORY and newest.stamp - oldest.stamp < _CRAWL_RATE * elapsed:
            return f"The camera's stamps crawl or stand still, {_AGE_UNKNOWN}"
        if abs(age) > _ANOTHER_CLOCK:
            return (
                f"The camera's stamps are on another clock, {_AGE_UNKNOWN} Play a bag with its "
                "/clock topic or with `--clock`, and synchronise a live camera's host."
            )
        measure = "`opaque check --measure-delay`"
        if self._lag:
            return (
                f"The camera's stamps lag by {age:.2f} s, not the {self._lag:.2f} s that was "
                "accepted: its pictures are late, or its driver has restarted. "
                f"Run {measure} again."
            )
        if age < 0:
            return f"The camera's stamps are {-age:.1f} s ahead, {_AGE_UNKNOWN}"
        late = f"The camera's pictures arrive {age:.1f} s late, too late to see a hand in time."
        if self.is_steady and age < MAX_TIMESTAMP_LAG + self._max_delay:
            return f"{late} If only its stamps lag, as usb_cam's do, run {measure}."
        return late


def is_frame_interval(seconds: float) -> bool:
    """Whether a camera could have taken two frames this far apart."""
    return _MIN_STEP <= seconds <= _MAX_STEP


class FrameClock:
    """A monotonic clock that follows the timestamps, and counts frames where they are implausible.

    Attributes:
        now: the time since the first frame.
        step: the time since the previous frame.
        follows_stamps: whether `step` came from the timestamps.
        interrupted: whether the timestamps just jumped, so that anything may have happened unseen.
    """

    def __init__(self) -> None:
        self.now = 0.0
        self.step = 0.0
        self.follows_stamps = True
        self.interrupted = False
        self._previous_stamp: float | None = None
        self._last_jump = -_HISTORY
        self._repeated_stamps = 0

    @property
    def is_stuck(self) -> bool:
        """Whether the timestamps have stopped altogether."""
        return self._repeated_stamps >= _STUCK_FRAMES

    def advance(self, stamp: float) -> None:
        """Take the next frame's timestamp."""
        previous, self._previous_stamp = self._previous_stamp, stamp
        if previous is None:
            return
        step = stamp - previous
        self._repeated_stamps = self._repeated_stamps + 1 if step == 0 else 0
        self.follows_stamps = is_frame_interval(step)
        self.step = step if self.follows_stamps else _NOMINAL_STEP
        self.now += self.step
        jumped = not 0 <= step <= _MAX_STEP
        # Timestamps that keep jumping carry no information, so only an isolated jump interrupts.
        self.interrupted = jumped and self.now - self._last_jump >= _HISTORY
        if jumped:
            self._last_jump = self.now
