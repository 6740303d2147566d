"""What a state may be, and how a file holds one."""

import math
import numbers
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from opaque_ros.errors import InputError

State: TypeAlias = Any
"""A number, a text, None, or a tuple of those: what can be hashed, and stored in a policy table."""


class Numbering:
    """States, numbered in the order in which they are first met."""

    def __init__(self, first: Iterable[State]) -> None:
        self.states: list[State] = []
        self._places: dict[State, int] = {}
        for state in first:
            self.place(state)

    def place(self, state: State) -> int:
        """A state's number. Raises `InputError` for one that no table could store."""
        if not _is_hashable(state) or state not in self._places:
            self._places[_storable(state)] = len(self.states)
            self.states.append(state)
        return self._places[state]


def state_to_plain(state: State) -> Any:
    """A state as JSON holds it."""
    if isinstance(state, tuple):
        return [state_to_plain(part) for part in state]
    return state.item() if isinstance(state, np.generic) else state


def state_from_plain(plain: object) -> State:
    """The inverse of `state_to_plain`."""
    return tuple(map(state_from_plain, plain)) if isinstance(plain, list) else _storable(plain)


def _is_hashable(state: object) -> bool:
    try:
        hash(state)
    except TypeError:
        return False
    return True


def _storable(state: object) -> State:
    if isinstance(state, tuple):
        for part in state:
            _storable(part)
    elif not (
        state is None
        or isinstance(state, str | numbers.Integral | np.bool_)
        or (isinstance(state, float) and math.isfinite(state))
    ):
        raise InputError(f"a state must be a finite number, a text, None or a tuple of those, found {state!r}")
    return state
