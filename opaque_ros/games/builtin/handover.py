"""A handover, in which the types have the same actions and differ in how often they succeed."""

import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from opaque_ros.errors import InputError
from opaque_ros.games.checks import check_probability, complement
from opaque_ros.games.game import ChanceGame
from opaque_ros.games.states import State

ROBOT_ACTIONS = ("wait", "hand")
PARTS_HANDED = 2
MAX_PARTS = 10_000
_STEP_REWARD = -1.0


@dataclass(frozen=True, kw_only=True, repr=False)
class Handover(ChanceGame):
    """The state is the number of parts still to bring, and every step costs 1 until none is left.

    The human can `fetch` one part, or `receive` two if the robot chooses to `hand` them over.

    Attributes:
        success: for each type's name, the probability that its handover brings the parts.
    """

    success: Mapping[str, float] = field(hash=False)
    human_actions: tuple[str, ...] = field(init=False, default=("fetch", "receive"))

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.start, numbers.Integral) or not 1 <= int(self.start) <= MAX_PARTS:
            raise InputError(
                f"parts must be a whole number from 1 to {MAX_PARTS:,}, found {self.start!r}"
            )
        for name in self.types:
            check_probability(self.success[name], f"types.{name}.success")

    def outcomes(
        self, state: State, human: str, robot: str, robot_type: str
    ) -> Sequence[tuple[float, State, float]]:
        if human == "fetch":
            return [(1.0, state - 1, _STEP_REWARD)]
        success = self.success[robot_type] if robot == "hand" else 0.0
        return [
            (success, state - PARTS_HANDED, _STEP_REWARD),
            (complement(success), state, _STEP_REWARD),
        ]

    def robot_can(self, state: State, robot_type: str) -> Sequence[str]:
        return ROBOT_ACTIONS if state >= PARTS_HANDED else ("wait",)

    def over(self, state: State) -> bool:
        return bool(state == 0)

    def state_in_words(self, state: State) -> str:
        return f"{state} part{'' if state == 1 else 's'} still to bring."

    @property
    def starts(self) -> Sequence[State]:
        return range(1, self.start + 1)

    def _is_more_capable(self, robot_type: str, other: str) -> bool:
        return self.success[robot_type] > self.success[other]
