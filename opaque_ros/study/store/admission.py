"""Which seat a new participant gets, and which browsers may act for an online participant."""

import base64
import functools
import hashlib
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection

import numpy as np

from opaque_ros.study.store.participant import Participant, Status

_CODE_LETTERS = 12
"""A resume code is in base 32, so this makes 60 bits: too many to guess."""
_LETTERS_PER_GROUP = 4
_CACHED_CODES = 4096
_DIGITS_TO_LOOKALIKES = str.maketrans("018", "OIB")


class SeatAllocator:
    """Finds the first free seat, without going through every participant each time.

    A seat is a row of the schedule. It is held by someone who finished in it and is not to be
    replaced, by the person at the bench, or by an online participant who was heard from lately.
    """

    def __init__(self, is_replaced: Callable[[Participant], bool]) -> None:
        self._is_replaced = is_replaced
        self._occupants: dict[int, list[Participant]] = defaultdict(list)
        self._last_active = np.empty(0)
        self._stale_seats: set[int] = set()

    def add(self, participant: Participant) -> None:
        self._occupants[participant.enrolment.seat].append(participant)
        self.mark_changed(participant)

    def remove(self, participant: Participant) -> None:
        self._occupants[participant.enrolment.seat].remove(participant)
        self.mark_changed(participant)

    def mark_changed(self, participant: Participant) -> None:
        """Note that their status or their `last_seen` may have changed."""
        self._stale_seats.add(participant.enrolment.seat)

    def first_free(self, idle_before: float, promised: Collection[int]) -> int:
        """The lowest seat that is not `promised`, and was last active before `idle_before`."""
        self._refresh()
        vacated = np.flatnonzero(self._last_active < idle_before).tolist()
        never_used = itertools.count(len(self._last_active))
        free = itertools.chain(vacated, never_used)
        return int(next(seat for seat in free if seat not in promised))

    def _refresh(self) -> None:
        new_seats = max(self._stale_seats, default=-1) + 1 - len(self._last_active)
        if new_seats > 0:
            self._last_active = np.append(self._last_active, [-math.inf] * new_seats)
        for seat in self._stale_seats:
            times = map(self._active_until, self._occupants[seat])
            self._last_active[seat] = max(times, default=-math.inf)
        self._stale_seats.clear()

    def _active_until(self, participant: Participant) -> float:
        """Infinity holds the seat for good, and minus infinity frees it."""
        if participant.status is Status.ACTIVE:
            return participant.last_seen if participant.is_online else math.inf
        if participant.status is Status.FINISHED and not self._is_replaced(participant):
            return math.inf
        return -math.inf


class BrowserRegistry:
    """The browsers that have been admitted. Each is known by its key, a hash of its cookie."""

    def __init__(self) -> None:
        self._by_key: dict[str, list[Participant]] = defaultdict(list)
        self._by_code: dict[str, Participant] = {}

    def admit(self, key: str, participant: Participant) -> None:
        self._by_key[key].append(participant)
        self._by_code[_normalised(resume_code(participant))] = participant

    def users(self, key: str) -> list[Participant]:
        """Everyone that this browser was admitted for, the latest last."""
        return self._by_key.get(key, [])

    def owner_of_code(self, code: str) -> Participant | None:
        """The participant with this resume code, however it is spaced and capitalised."""
        return self._by_code.get(_normalised(code))


def resume_code(participant: Participant) -> str:
    """The secret that lets them continue in another browser. It is derived from their first key."""
    return _resume_code(participant.id, participant.enrolment.key)


@functools.lru_cache(maxsize=_CACHED_CODES)
def _resume_code(participant_id: str, key: str) -> str:
    digest = hashlib.sha256(f"resume/{participant_id}/{key}".encode()).digest()
    letters = base64.b32encode(digest).decode()
    starts = range(0, _CODE_LETTERS, _LETTERS_PER_GROUP)
    return "-".join(letters[start : start + _LETTERS_PER_GROUP] for start in starts)


def _normalised(code: str) -> str:
    return re.sub(r"[\W_]", "", code).upper().translate(_DIGITS_TO_LOOKALIKES)
