"""What a state may be, how JSON holds one, and numbering states as they are found."""

import math
import numbers
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np

from opaque_ros.errors import InputError

State: TypeAlias = Any
"""A number, a string, None, or a tuple of those: what can be hashed and stored in a table."""

STATE_DIGITS = 12

# A float looks like a rounding error if it is this close to a short decimal or to another state's.
_ROUNDING_ERROR = 1e-13
_SHORT_DECIMAL_PLACES = 6
_SIGNIFICANT_DIGITS = 14


def state_to_plain(state: State) -> Any:
    """A state as JSON holds it, with lists for tuples."""
    if isinstance(state, tuple):
        return [state_to_plain(part) for part in state]
    return state.item() if isinstance(state, np.generic) else state


def state_from_plain(plain: object) -> State:
    """The inverse of `state_to_plain`."""
    if isinstance(plain, list):
        return tuple(map(state_from_plain, plain))
    _check_storable(plain)
    return plain


def format_state(state: State, digits: int = STATE_DIGITS) -> str:
    """A state as people write it: 0.6, or (2, -1)."""
    if isinstance(state, tuple):
        parts = ", ".join(format_state(part, digits) for part in state)
        return parts if len(state) == 1 else f"({parts})"
    return f"{state:.{digits}g}" if isinstance(state, float) else str(state)


class StateNumbering:
    """Gives each state an index, in the order in which the states are first seen.

    Args:
        first_states: the states that get the first indices.
        check_rounding: whether to refuse a state such as 0.9999999999999999. A goal test such as
            `state >= 1` would miss it, and only the game's own code can correct that.
    """

    def __init__(self, first_states: Iterable[State], *, check_rounding: bool) -> None:
        self.states: list[State] = []
        self._indices: dict[State, int] = {}
        self._checks_rounding = check_rounding
        self._floats_by_digits: dict[str, float] = {}
        for state in first_states:
            self.index_of(state)

    def index_of(self, state: State) -> int:
        """The state's index, which is a new one if the state has not been seen before.

        Raises:
            InputError: for a state that no table could store, or that has a rounding error.
        """
        try:
            return self._indices[state]
        except (KeyError, TypeError):
            _check_storable(state)
        if self._checks_rounding:
            for number in floats_in(state):
                self._check_rounding(number, state)
        self._indices[state] = len(self.states)
        self.states.append(state)
        return self._indices[state]

    def _check_rounding(self, number: float, state: State) -> None:
        short_decimal = round(number, _SHORT_DECIMAL_PLACES) + 0.0  # Adding 0.0 turns -0.0 to 0.0.
        seen_before = self._floats_by_digits.setdefault(f"{number:.{_SIGNIFICANT_DIGITS}g}", number)
        for intended in (short_decimal, seen_before):
            if 0 < abs(number - intended) <= _ROUNDING_ERROR * max(1.0, abs(number)):
                raise InputError(
                    f"the game reaches the state {state!r}, where {number!r} differs from "
                    f"{intended!r} only by floating-point rounding, so a goal could be missed; "
                    "round each new state, as in round(x, 9), count in whole numbers, "
                    "or write the game as a ContinuousGame"
                )


def floats_in(state: State) -> Iterator[float]:
    """The parts of a state that are floats."""
    if isinstance(state, tuple):
        for part in state:
            yield from floats_in(part)
    elif isinstance(state, float):
        yield float(state)


def _check_storable(state: object) -> None:
    if isinstance(state, tuple):
        for part in state:
            _check_storable(part)
        return
    is_finite_float = isinstance(state, float) and math.isfinite(state)
    if not (is_finite_float or isinstance(state, str | None | numbers.Integral | np.bool_)):
        raise InputError(
            f"a state must be a finite number, a string, None or a tuple of those, found {state!r}"
        )
