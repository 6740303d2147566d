"""Finds a free row of the schedule without going through everyone who has enrolled."""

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


class SeatAllocator:
    """A seat is held by whoever finished in it, sits at the bench in it, or was lately heard from
    in it.

    Whoever finished gives it back if they are `replaced`.
    """

    def __init__(self, replaced: Callable[[Participant], bool]) -> None:
        self._replaced = replaced
        self._sitters: dict[int, list[Participant]] = defaultdict(list)
        self._heard = np.empty(0)
        self._changed: set[int] = set()

    def seat(self, participant: Participant) -> None:
        self._sitters[participant.enrolment.seat].append(participant)
        self.notice(participant)

    def unseat(self, participant: Participant) -> None:
        self._sitters[participant.enrolment.seat].remove(participant)
        self.notice(participant)

    def notice(self, participant: Participant) -> None:
        """Say that their status, or the time at which they were last heard from, may have
        changed.
        """
        self._changed.add(participant.enrolment.seat)

    def first_free(self, silent_since: float, promised: Collection[int]) -> int:
        """The lowest seat that is neither `promised` nor held by anyone heard from after
        `silent_since`.
        """
        missing = max(self._changed, default=-1) + 1 - len(self._heard)
        if missing > 0:
            self._heard = np.append(self._heard, [-math.inf] * missing)
        for seat in self._changed:
            self._heard[seat] = max(map(self._last_heard, self._sitters[seat]), default=-math.inf)
        self._changed.clear()
        vacated = np.flatnonzero(self._heard < silent_since).tolist()
        free = itertools.chain(vacated, itertools.count(len(self._heard)))
        return int(next(seat for seat in free if seat not in promised))

    def _last_heard(self, participant: Participant) -> float:
        if participant.status is Status.ACTIVE:
            return participant.last_seen if participant.enrolment.key else math.inf
        return (
            math.inf
            if participant.status is Status.FINISHED and not self._replaced(participant)
            else -math.inf
        )


_CODE_LENGTH = 12
"""Letters of base 32, which make 60 bits: too many to guess."""
_GROUP = 4
_CODES_REMEMBERED = 4096
_LOOKALIKES = str.maketrans("018", "OIB")


class BrowserRegistry:
    """A browser is known by its key, which is a hash of its cookie."""

    def __init__(self) -> None:
        self._users: dict[str, list[Participant]] = defaultdict(list)
        self._by_code: dict[str, Participant] = {}

    def admit(self, key: str, participant: Participant) -> None:
        self._users[key].append(participant)
        self._by_code[_bare(resume_code(participant))] = participant

    def users(self, key: str) -> list[Participant]:
        """Everyone that this browser was admitted for, the latest last."""
        return self._users.get(key, [])

    def holder(self, code: str) -> Participant | None:
        """Whose resume code this is, however it was spaced and capitalised."""
        return self._by_code.get(_bare(code))


def resume_code(participant: Participant) -> str:
    """The secret with which they go on in another browser.

    It comes from their first key, so nothing more is stored.
    """
    return _code(participant.id, participant.enrolment.key)


@functools.lru_cache(maxsize=_CODES_REMEMBERED)
def _code(name: str, key: str) -> str:
    letters = base64.b32encode(hashlib.sha256(f"resume/{name}/{key}".encode()).digest()).decode()
    return "-".join(letters[start : start + _GROUP] for start in range(0, _CODE_LENGTH, _GROUP))


def _bare(code: str) -> str:
    return re.sub(r"[\W_]", "", code).upper().translate(_LOOKALIKES)
