"""Finds a free row of the schedule without going through everyone who has enrolled."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Collection

import numpy as np

from opaque_ros.study.storage.participant import Participant, Status


class Seats:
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
