"""Which seat a new participant gets, and which browsers may act for an online participant."""

import base64
import hashlib
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Collection

from opaque_ros.study.protocol.hypotheses import Exclusions
from opaque_ros.study.store.participant import Participant, Status

_CODE_LETTERS = 12
"""A resume code is in base 32, so this makes 60 bits: too many to guess."""
_LETTERS_PER_GROUP = 4
_DIGITS_TO_LOOKALIKES = str.maketrans("018", "OIB")


class SeatAllocator:
    """Finds the first free seat, without going through every participant each time.

    A seat is a row of the schedule. It is held by someone who finished in it and is not to be
    replaced, by the person at the bench, or by an online participant who was heard from lately.
    """

    def __init__(self) -> None:
        self._occupants: dict[int, dict[str, Participant]] = defaultdict(dict)
        self._last_active: dict[int, float] = defaultdict(lambda: -math.inf)
        self._stale_seats: set[int] = set()

    def update(self, participant: Participant, is_enrolled: bool = True) -> None:
        """Note that they have come or gone, or that their status or `last_seen` has changed."""
        seat = participant.enrolment.seat
        self._stale_seats.add(seat)
        self._occupants[seat][participant.id] = participant
        if not is_enrolled:
            del self._occupants[seat][participant.id]

    def first_free(self, idle_before: float, promised: Collection[int], rules: Exclusions) -> int:
        """The lowest seat that is not `promised`, and was last active before `idle_before`."""
        for seat in self._stale_seats:
            times = (self._active_until(one, rules) for one in self._occupants[seat].values())
            self._last_active[seat] = max(times, default=-math.inf)
        self._stale_seats.clear()
        vacant = (seat for seat in itertools.count() if self._last_active[seat] < idle_before)
        return next(seat for seat in vacant if seat not in promised)

    def _active_until(self, participant: Participant, rules: Exclusions) -> float:
        """Infinity holds the seat for good, and minus infinity frees it."""
        if participant.status is Status.ACTIVE:
            return participant.last_seen if participant.is_online else math.inf
        is_replaced = rules.replace and participant.exclusion(rules)
        return math.inf if participant.status is Status.FINISHED and not is_replaced else -math.inf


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
    seed = f"resume/{participant.id}/{participant.enrolment.key}"
    letters = base64.b32encode(hashlib.sha256(seed.encode()).digest()).decode()
    starts = range(0, _CODE_LETTERS, _LETTERS_PER_GROUP)
    return "-".join(letters[start : start + _LETTERS_PER_GROUP] for start in starts)


def _normalised(code: str) -> str:
    return re.sub(r"[\W_]", "", code).upper().translate(_DIGITS_TO_LOOKALIKES)
