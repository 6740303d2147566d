"""A game that is played in a plane: its box, its goals, and the way that each move pushes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from opaque_ros.games.drawing.sketch import (
    GAIN_COLOUR,
    LABEL_SIZE,
    MUTED_COLOUR,
    WHITE,
    Locate,
    Point,
    Sketch,
)

# In pixels.
_MARGIN = 28
_MAX_HEIGHT = 300
_MIN_SIDE = 60
_GOAL_RADIUS = 9
_GOAL_LABEL_GAP = 19


@dataclass(frozen=True)
class Goal:
    """A place that is marked for people.

    Attributes:
        value: what ending there earns, or None if people are not told.
    """

    name: str
    at: Point
    value: float | None = None


@dataclass(frozen=True)
class Plane:
    """Where the first two numbers of a state lie. People see it, so it must not tell the type.

    Attributes:
        x, y: each axis's lowest and highest value. x runs to the right, and y upward.
        human_moves, robot_moves: the direction of each action, if actions have directions.
    """

    x: tuple[float, float]
    y: tuple[float, float]
    goals: tuple[Goal, ...] = ()
    human_moves: Mapping[str, Point] = field(default_factory=dict)
    robot_moves: Mapping[str, Point] = field(default_factory=dict)

    def nearest_move(self, x: float, y: float) -> str:
        """The human action that pushes most nearly in this direction."""

        def alignment(action: str) -> float:
            along_x, along_y = self.human_moves[action]
            length = math.hypot(along_x, along_y)
            return (along_x * x + along_y * y) / length if length else 0.0

        return max(self.human_moves, key=alignment)


def draw_plane(sketch: Sketch, plane: Plane, state: Sequence[float]) -> Locate:
    """Draw the box with its goals, and the team in it. Both axes have one scale where that fits."""
    (low_x, high_x), (low_y, high_y) = plane.x, plane.y
    span_x, span_y = high_x - low_x or 1.0, high_y - low_y or 1.0
    scale = min((sketch.width - 2 * _MARGIN) / span_x, (_MAX_HEIGHT - 2 * _MARGIN) / span_y)
    width, height = max(scale * span_x, _MIN_SIDE), max(scale * span_y, _MIN_SIDE)
    left = (sketch.width - width) / 2
    sketch.height = round(height) + 2 * _MARGIN

    def locate(point: Sequence[float]) -> Point:
        rightward, upward = (point[0] - low_x) / span_x, (point[1] - low_y) / span_y
        return left + rightward * width, _MARGIN + (1 - upward) * height

    sketch.box(left, _MARGIN, width, height, WHITE, stroke=MUTED_COLOUR, rx=4)
    for goal in plane.goals:
        _draw_goal(sketch, goal, *locate(goal.at))
    sketch.team(*locate(state))
    return locate


def _draw_goal(sketch: Sketch, goal: Goal, x: float, y: float) -> None:
    """Mark a goal, with its label on the side that faces away from the middle."""
    sketch.circle(x, y, _GOAL_RADIUS, GAIN_COLOUR)
    label = sketch.wording.name(goal.name)
    if goal.value is not None:
        label += f" ★{sketch.wording.signed(goal.value)}"
    gap = _GOAL_LABEL_GAP if y > sketch.height / 2 else -_GOAL_LABEL_GAP
    sketch.text(sketch.fitted_x(x, label, LABEL_SIZE), y + gap, label, LABEL_SIZE)
