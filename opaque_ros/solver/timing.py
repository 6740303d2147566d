"""A constraint on when a robot hides or shows its type."""

import numbers
from dataclasses import dataclass

from opaque_ros.errors import InputError


@dataclass(frozen=True)
class Timing:
    """One point of the `hidden_for` or the `shown_by` curve. Give exactly one of the two.

    Attributes:
        hidden_for: for this many moves from the start, all types that the human has not ruled out
            take the same action.
        shown_by: after this many moves, or at an earlier end, the human is certain of the type.

    Raises:
        InputError: unless exactly one is given, as a whole number from 0.
    """

    hidden_for: int | None = None
    shown_by: int | None = None

    def __post_init__(self) -> None:
        given = [moves for moves in (self.hidden_for, self.shown_by) if moves is not None]
        if len(given) != 1:
            raise InputError("a timing needs either hidden_for or shown_by, and not both")
        if not isinstance(given[0], numbers.Integral) or given[0] < 0:
            raise InputError(f"a timing counts moves from 0, found {given[0]!r}")

    def __str__(self) -> str:
        return f"{'hidden-for' if self.hides else 'shown-by'}-{self.moves}"

    @property
    def hides(self) -> bool:
        """Whether this is a point of `hidden_for`."""
        return self.hidden_for is not None

    @property
    def moves(self) -> int:
        """How many moves the constraint covers."""
        return self.hidden_for or self.shown_by or 0
