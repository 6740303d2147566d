"""Draws both players' moves as arrows, in a game whose state is a place."""

from collections.abc import Sequence

import numpy as np

from opaque_ros.games.drawing.sketch import (
    ACTION_COLOUR,
    PERSON_COLOUR,
    SWATCH_SIZE,
    TEXT_COLOUR,
    WHITE,
    Locate,
    Sketch,
)
from opaque_ros.solver.core.arrays import Floats

SWATCH_CENTRE = (SWATCH_SIZE / 2, SWATCH_SIZE / 2)

# In pixels.
_ARROW_LENGTH = 42
"""A small move, drawn to scale, would be hidden under the team's marker."""
_ARROW_SPACING = 16
_ARRIVAL_RADIUS = 11


def paint_moves(
    sketch: Sketch,
    locate: Locate,
    state: Sequence[float],
    robot_move: Sequence[float],
    human_move: Sequence[float],
) -> None:
    """Draw an arrow from the team in the direction of each move, along the game's own axes."""
    position = np.array(locate(state))

    def in_pixels(move: Sequence[float]) -> Floats:
        return np.asarray(locate(np.add(state[: len(move)], move).tolist()) - position)

    robot, person = in_pixels(robot_move), in_pixels(human_move)
    _paint_move(sketch, "robot", ACTION_COLOUR, position, robot, person, side=1)
    _paint_move(sketch, "person", PERSON_COLOUR, position, person, robot, side=-1)


def paint_arrival(sketch: Sketch, x: float, y: float) -> None:
    """Draw a dashed ring over a white one, so that it shows on any background."""
    swatch = sketch.explain("where both moves lead")
    for canvas, (ring_x, ring_y) in ((sketch, (x, y)), (swatch, SWATCH_CENTRE)):
        ring = ring_x, ring_y, _ARRIVAL_RADIUS, "none"
        canvas.circle(*ring, stroke=WHITE, stroke_width=5)
        canvas.circle(*ring, stroke=TEXT_COLOUR, stroke_width=2.5, stroke_dasharray="5 3")


def _paint_move(
    sketch: Sketch,
    player: str,
    colour: str,
    start: Floats,
    move: Floats,
    other_move: Floats,
    side: int,
) -> None:
    """Draw one player's move from the team's position, shifted to `side` if both are parallel."""
    initial = player[0].upper()
    if not move.any():
        _paint_initial(sketch, start + np.array([side, -1]) * _ARROW_SPACING, initial, colour)
        swatch = sketch.explain(f"the {player} stays put")
        _paint_initial(swatch, np.array(SWATCH_CENTRE), initial, colour, scale=2)
        return
    direction = move / np.hypot(*move)
    if other_move.any() and np.allclose(direction, other_move / np.hypot(*other_move)):
        start = start + side * _ARROW_SPACING / 2 * np.array([-direction[1], direction[0]])
    end = start + direction * _ARROW_LENGTH
    sketch.arrow(start[0], start[1], end[0], end[1], colour)
    _paint_initial(sketch, (start + end) / 2, initial, colour)
    swatch = sketch.explain(f"the {player}'s move")
    swatch.arrow(4, 24, 48, 24, colour)
    _paint_initial(swatch, np.array([15, 24]), initial, colour, scale=2)


def _paint_initial(
    sketch: Sketch, centre: Floats, initial: str, colour: str, scale: float = 1
) -> None:
    """Mark whose move an arrow is, for readers who cannot tell the colours apart."""
    sketch.circle(centre[0], centre[1], 7 * scale, colour, stroke=TEXT_COLOUR)
    sketch.text(centre[0], centre[1], initial, 10 * scale)
