"""A handover, in which the types have the same actions and differ in how often they succeed."""

import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from opaque_ros.errors import InputError
from opaque_ros.games.checks import check_probability, complement
from opaque_ros.games.drawing.sketch import (
    MUTED_COLOUR,
    PERSON_COLOUR,
    ROBOT_COLOUR,
    TEXT_COLOUR,
    WHITE,
    Sketch,
)
from opaque_ros.games.game import ChanceGame
from opaque_ros.games.states import State

ROBOT_ACTIONS = ("wait", "hand")
PARTS_HANDED = 2
MAX_PARTS = 10_000
_STEP_REWARD = -1.0

# The drawing, in pixels. The robot's table is on the left, and the person's on the right.
_HEIGHT = 190
_TABLE_Y, _TABLE_WIDTH = 150, 100
_ROBOT_TABLE_X, _PERSON_TABLE_X = 50, 170
_PART_SIZE, _PART_PITCH = 20, 23
_PARTS_IN_A_ROW, _MAX_PARTS_DRAWN = 4, 12
_PART_COLOUR, _TABLE_COLOUR = "#f5c926", "#a58863"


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

    def draw(self, sketch: Sketch, state: State) -> None:
        """The robot with the parts still to bring, and the person with those that have come."""
        sketch.height = _HEIGHT
        _draw_table(sketch, _ROBOT_TABLE_X, parts=state)
        _draw_table(sketch, _PERSON_TABLE_X, parts=self.start - state)
        sketch.arrow(140, 40, 180, 40, MUTED_COLOUR)
        _draw_robot(sketch)
        _draw_person(sketch)

    @property
    def starts(self) -> Sequence[State]:
        return range(1, self.start + 1)

    def _is_more_capable(self, robot_type: str, other: str) -> bool:
        return self.success[robot_type] > self.success[other]


def _draw_table(sketch: Sketch, left: float, parts: int) -> None:
    """Draw a table with its pile of parts, and their number below it."""
    sketch.box(left, _TABLE_Y, _TABLE_WIDTH, 6, _TABLE_COLOUR)
    sketch.text(left + _TABLE_WIDTH / 2, _TABLE_Y + 22, str(parts), size=18)
    for index in range(min(parts, _MAX_PARTS_DRAWN)):
        row, column = divmod(index, _PARTS_IN_A_ROW)
        x, y = left + 5 + column * _PART_PITCH, _TABLE_Y - (row + 1) * _PART_PITCH + 2
        sketch.box(x, y, _PART_SIZE, _PART_SIZE, _PART_COLOUR, stroke=TEXT_COLOUR, rx=3)


def _draw_robot(sketch: Sketch) -> None:
    base, elbow, wrist = (26, 172), (22, 76), (84, 36)
    sketch.line([base, elbow, wrist], ROBOT_COLOUR, width=11)
    sketch.line([(74, 62), (74, 46), (94, 46), (94, 62)], TEXT_COLOUR, width=4)
    sketch.box(8, 166, 36, 14, MUTED_COLOUR, rx=3)
    for joint in (elbow, wrist):
        sketch.circle(*joint, 7, WHITE, stroke=TEXT_COLOUR, stroke_width=2)


def _draw_person(sketch: Sketch) -> None:
    sketch.box(277, 76, 34, 104, PERSON_COLOUR, stroke=TEXT_COLOUR, rx=14)
    sketch.circle(294, 56, 15, PERSON_COLOUR, stroke=TEXT_COLOUR)
