"""What a state may be, and how a file holds one."""

import math
import numbers
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np

from opaque_ros.errors import InputError

State: TypeAlias = Any
"""A number, a text, None, or a tuple of those: what can be hashed, and stored in a policy table."""

_ROUND_DECIMALS = 6
_TWIN_DIGITS = 14
_ROUNDING_ERROR = 1e-13


class Numbering:
    """States, numbered in the order in which they are first met.

    Those of a user's own `game` are checked for rounding errors. A stored table's states stay as
    they were solved.
    """

    def __init__(self, game: object, first: Iterable[State]) -> None:
        self.states: list[State] = []
        self._places: dict[State, int] = {}
        self._is_checked = is_users_own(game)
        self._by_digits: dict[str, float] = {}
        for state in first:
            self.place(state)

    def place(self, state: State) -> int:
        """A state's number.

        Raises `InputError` for one that no table could store, or that rounding has shifted.
        """
        if not _is_hashable(state) or state not in self._places:
            self._places[_storable(state)] = len(self.states)
            self.states.append(state)
            if self._is_checked:
                for number in _floats_in(state):
                    self._check_rounding(number, state)
        return self._places[state]

    def _check_rounding(self, number: float, state: State) -> None:
        """A test such as `state >= 1` fails on 0.9999999999999999, and only the game's own code can
        mend that.
        """
        twin = self._by_digits.setdefault(f"{number:.{_TWIN_DIGITS}g}", number)
        for meant in (round(number, _ROUND_DECIMALS) + 0.0, twin):
            if 0 < abs(number - meant) <= _ROUNDING_ERROR * max(1.0, abs(number)):
                raise InputError(
                    f"the game reaches the state {state!r}, where {number!r} differs from {meant!r}"
                    " only by floating-point rounding, so a goal could be missed; round each new "
                    "state, as in round(x, 9), or count in whole numbers"
                )


def is_users_own(game: object) -> bool:
    """Whether the game's class is not one of this package's."""
    return not type(game).__module__.startswith(f"{__package__}.")


def state_to_plain(state: State) -> Any:
    """A state as JSON holds it."""
    if isinstance(state, tuple):
        return [state_to_plain(part) for part in state]
    return state.item() if isinstance(state, np.generic) else state


def state_from_plain(plain: object) -> State:
    """The inverse of `state_to_plain`."""
    return tuple(map(state_from_plain, plain)) if isinstance(plain, list) else _storable(plain)


def _floats_in(state: State) -> Iterator[float]:
    if isinstance(state, tuple):
        for part in state:
            yield from _floats_in(part)
    elif isinstance(state, float):
        yield float(state)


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
        raise InputError(
            f"a state must be a finite number, a text, None or a tuple of those, found {state!r}"
        )
    return state
