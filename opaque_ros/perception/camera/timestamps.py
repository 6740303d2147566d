"""Whether a frame is new enough to show a hand in time, judged by its stamp."""

import math
from collections import deque

LAG_TOLERANCE = 0.15
"""The seconds by which a frame's age may differ from an accepted lag. Frames jitter by less."""
MAX_TIMESTAMP_LAG = 1.0
"""usb_cam 0.8 drops the fraction of a second from its clock when it starts, so its stamps lag by up
to this.
"""
_MEMORY, _GLIMPSE = 2.0, 0.3
"""The seconds of frames that are remembered, and how many it takes to judge the stamps' pace."""
_CRAWL = 0.25
"""Stamps that advance at under this share of real time crawl."""
_STEADY = 0.1
"""The change in age over that memory, in seconds, within which a lag is constant."""


class TimestampMonitor:
    """Frames may be `max_delay` seconds old.

    With an accepted `lag` of the stamps, they must keep to that instead.
    """

    def __init__(self, max_delay: float, lag: float = 0.0) -> None:
        self._max_delay, self._lag = max_delay, lag
        self._frames: deque[tuple[float, float, float]] = deque()
        self._jumps: deque[float] = deque([-math.inf, -math.inf], maxlen=2)

    def fault(self, stamp: float, age: float, arrived: float) -> str:
        """Why the next frame cannot be trusted, or nothing.

        `age` is its stamp's; `arrived` is on a steady clock.
        """
        if self._frames and stamp < self._frames[-1][0]:
            self._jumps.append(arrived)
        self._frames.append((stamp, age, arrived))
        while len(self._frames) > 2 and arrived - self._frames[1][2] > _MEMORY:
            self._frames.popleft()
        # One jump is a clock being set. The frame's age then says whether it was set rightly.
        if arrived - self._jumps[0] < _MEMORY:
            return "The camera's stamps keep jumping back, so the age of its pictures is unknown."
        if abs(age - self._lag) <= (LAG_TOLERANCE if self._lag else self._max_delay):
            return ""
        return self._why_out_of_time(stamp, age, arrived)

    @property
    def is_steady(self) -> bool:
        """Whether the age has been constant, as it is for stamps that are only offset."""
        _, ages, arrivals = zip(*self._frames, strict=True)
        # A busy moment only adds to an age, so the least of each half is compared.
        earlier, later = ages[: len(ages) // 2 + 1], ages[len(ages) // 2 :]
        return bool(
            arrivals[-1] - arrivals[0] > _GLIMPSE and abs(min(later) - min(earlier)) < _STEADY
        )

    def _why_out_of_time(self, stamp: float, age: float, arrived: float) -> str:
        first_stamp, _, first_arrived = self._frames[0]
        if arrived - self._jumps[-1] < _MEMORY:
            return "The camera's stamps have jumped back, so the age of its pictures is unknown."
        if arrived - first_arrived > _GLIMPSE and stamp - first_stamp < _CRAWL * (
            arrived - first_arrived
        ):
            return (
                "The camera's stamps crawl or stand still, so the age of its pictures is unknown."
            )
        if self._lag:
            return (
                f"The camera's stamps lag by {age:.2f} s, not the {self._lag:.2f} s that was "
                "accepted: its pictures are late, or its driver has restarted. Run `opaque check "
                "--measure-delay` again."
            )
        if age < 0:
            return (
                f"The camera's stamps are {-age:.1f} s ahead, so the age of its pictures is "
                "unknown."
            )
        late = f"The camera's pictures arrive {age:.1f} s late, too late to see a hand in time."
        if self.is_steady and age < MAX_TIMESTAMP_LAG + self._max_delay:
            return (
                f"{late} If only its stamps lag, as usb_cam's do, run `opaque check "
                "--measure-delay`."
            )
        return late
