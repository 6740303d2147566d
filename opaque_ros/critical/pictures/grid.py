"""Draws a grid game as a map of each cell's reward, on a road if the robot moves like a car."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from opaque_ros.critical.pictures.sketch import (
    ACTION_COLOUR,
    MUTED_COLOUR,
    PERSON_COLOUR,
    ROBOT_COLOUR,
    SWATCH_SIZE,
    TEXT_COLOUR,
    WHITE,
    Sketch,
)
from opaque_ros.games import State
from opaque_ros.games.builtin.grid import GridGame
from opaque_ros.solver.core.arrays import Floats

_MAX_CELLS = 25
"""Along one axis. Of a larger grid, the part around the state is drawn."""
_ASPHALT_COLOUR, _GRID_LINE_COLOUR = "#4a515e", "#c3cad6"
_GAIN_COLOUR, _LOSS_COLOUR = "#2fb36b", "#e5483a"
_MIN_OPACITY, _OPACITY_RANGE = 0.15, 0.75

# In pixels.
_LEFT, _TOP, _WIDTH, _HEIGHT = 44, 26, 262, 180
_MAX_CELL_HEIGHT = 44
_AXIS_FONT_SIZE, _CELL_FONT_SIZE = 11, 10
_CELL_LETTER_WIDTH, _MIN_LABELLED_CELL_HEIGHT = 6, 11
_MIN_ARROW_LENGTH, _MAX_ARROW_LENGTH = 42, 120
"""A move of one small cell, drawn to scale, would be hidden under the team's marker."""
_ARROW_SPACING = 16
_SWATCH_CENTRE = (SWATCH_SIZE / 2, SWATCH_SIZE / 2)


@dataclass(frozen=True)
class _Viewport:
    """The part of the grid that is drawn: its cells' coordinates, and where they lie in pixels."""

    xs: Sequence[float]
    ys: Sequence[float]
    is_mirrored: bool

    @property
    def cell_width(self) -> float:
        return _WIDTH / len(self.xs)

    @property
    def cell_height(self) -> float:
        return min(_HEIGHT / len(self.ys), _MAX_CELL_HEIGHT)

    @property
    def height(self) -> float:
        return self.cell_height * len(self.ys)

    @property
    def bottom(self) -> float:
        return _TOP + (_HEIGHT + self.height) / 2

    def centre(self, x: float, y: float = 0.0) -> tuple[float, float]:
        """Return the pixel at the centre of a cell."""
        column = float(np.interp(x, self.xs, range(len(self.xs))))
        row = float(np.interp(y, self.ys, range(len(self.ys))))
        if self.is_mirrored:
            column = len(self.xs) - 1 - column
        centre_x = _LEFT + (column + 0.5) * self.cell_width
        centre_y = self.bottom - (row + 0.5) * self.cell_height
        return centre_x, centre_y

    def cell(self, x: float, y: float = 0.0) -> tuple[float, float, float, float]:
        """Return a cell's left, top, width and height."""
        centre_x, centre_y = self.centre(x, y)
        width, height = self.cell_width, self.cell_height
        return centre_x - width / 2, centre_y - height / 2, width, height

    def shows(self, state: State) -> bool:
        return state[0] in self.xs and (len(state) == 1 or state[1] in self.ys)

    def displacement(self, move: Sequence[float]) -> Floats:
        """Return a move along the game's axes as a vector in pixels."""
        spacing = [ticks[1] - ticks[0] if len(ticks) > 1 else 1 for ticks in (self.xs, self.ys)]
        rightward = -self.cell_width if self.is_mirrored else self.cell_width
        pixels_per_unit = np.divide((rightward, -self.cell_height), spacing)
        return np.asarray(np.array([*move, 0][:2]) * pixels_per_unit)


class GridPainter:
    """Draws the first two axes of a grid game, sliced through the state on any other axes."""

    def __init__(self, game: GridGame) -> None:
        tabulated = game.tabulated
        self._game = game
        self._ticks = [sorted(set(values)) for values in zip(*tabulated.states, strict=True)]
        self._cell_rewards = np.zeros(len(tabulated.states))
        self._cell_rewards[tabulated.next_index] = tabulated.reward
        self._cell_rewards += tabulated.final_reward
        self._is_driving = len(game.axes) == 2 and "forward" in game.robot_moves
        self._is_road = self._is_driving and list(game.axes) == ["x", "y"]
        self._background = _ASPHALT_COLOUR if self._is_road else WHITE
        # A car that faces up the page has its left, which is the positive side, on the left.
        self._is_mirrored = self._is_driving and game.robot_moves["forward"][0] == 0

    def paint(self, sketch: Sketch, state: State, human: str, action: str | None) -> None:
        """Draw the state. With an action, also draw both moves and the cell that they lead to."""
        xs = self._ticks_around(0, state[0])
        ys = self._ticks_around(1, state[1]) if len(state) > 1 else [0.0]
        view = _Viewport(xs, ys, self._is_mirrored)
        sketch.box(_LEFT, view.bottom - view.height, _WIDTH, view.height, self._background)
        for x, y in itertools.product(xs, ys):
            cell_state = (x, y, *state[2:])[: len(state)]
            reward = self._cell_rewards[self._game.tabulated.index[cell_state]]
            if reward:
                self._paint_cell(sketch, view, x, y, reward)
        self._paint_lines(sketch, view)
        self._label_axes(sketch, view)

        if action is not None:
            next_state = self._game.move(state, human, action)
            if view.shows(next_state):
                _outline(sketch, *view.cell(*next_state[:2]))
                _outline(sketch.explain("where both moves lead", self._background), 6, 6, 36, 36)
        position = view.centre(*state[:2])
        self._paint_team(sketch, position)
        team = "the team's car" if self._is_driving else "the team"
        self._paint_team(sketch.explain(team, self._background), _SWATCH_CENTRE)
        if action is not None:
            robot = view.displacement(self._game.robot_moves[action])
            person = view.displacement(self._game.human_moves[human])
            _paint_move(sketch, "robot", ACTION_COLOUR, position, robot, person, side=1)
            _paint_move(sketch, "person", PERSON_COLOUR, position, person, robot, side=-1)

    def _ticks_around(self, axis: int, value: float) -> list[float]:
        ticks = self._ticks[axis]
        centred = ticks.index(value) - _MAX_CELLS // 2
        first = max(min(centred, len(ticks) - _MAX_CELLS), 0)
        return ticks[first : first + _MAX_CELLS]

    def _paint_cell(
        self, sketch: Sketch, view: _Viewport, x: float, y: float, reward: float
    ) -> None:
        if reward > 0:
            colour, meaning, extreme = _GAIN_COLOUR, "gains points", self._cell_rewards.max()
        else:
            colour, meaning, extreme = _LOSS_COLOUR, "loses points", self._cell_rewards.min()
        sketch.box(
            *view.cell(x, y), colour, opacity=_MIN_OPACITY + _OPACITY_RANGE * reward / extreme
        )
        swatch = sketch.explain(meaning, self._background)
        swatch.box(0, 0, SWATCH_SIZE, SWATCH_SIZE, colour, opacity=0.7)
        label = f"{reward:.4g}"
        is_wide_enough = _CELL_LETTER_WIDTH * len(label) <= view.cell_width
        if is_wide_enough and view.cell_height >= _MIN_LABELLED_CELL_HEIGHT:
            text_colour = WHITE if self._is_road else TEXT_COLOUR
            sketch.text(*view.centre(x, y), label, _CELL_FONT_SIZE, text_colour)

    def _paint_lines(self, sketch: Sketch, view: _Viewport) -> None:
        """Draw lane markings on a road, and otherwise the grid."""
        rows, columns = len(view.ys), len(view.xs)
        path = ""
        for row in range(rows + 1):
            path += f"M{_LEFT} {view.bottom - row * view.cell_height:.1f}h{_WIDTH}"
        if self._is_road:
            sketch.shape("path", d=path, stroke=WHITE, stroke_dasharray="7 7", opacity=0.4)
            return
        for column in range(columns + 1):
            path += f"M{_LEFT + column * _WIDTH / columns:.1f} {view.bottom:.1f}v{-view.height:.1f}"
        sketch.shape("path", d=path, stroke=_GRID_LINE_COLOUR)

    def _label_axes(self, sketch: Sketch, view: _Viewport) -> None:
        """Write each axis's first and last value, and its name between them."""
        names, style = list(self._game.axes), (_AXIS_FONT_SIZE, MUTED_COLOUR)
        below = view.bottom + 10
        for x in (view.xs[0], view.xs[-1]):
            sketch.text(view.centre(x)[0], below, f"{x:g}", *style)
        sketch.text(_LEFT + _WIDTH / 2, below, names[0], *style, max_width=180)
        if len(names) > 1:
            low, high = view.ys[0], view.ys[-1]
            for y, label in ((low, f"{low:g}"), (high, f"{high:g}"), ((low + high) / 2, names[1])):
                sketch.text(
                    _LEFT / 2, view.centre(view.xs[0], y)[1], label, *style, max_width=_LEFT
                )

    def _paint_team(self, sketch: Sketch, position: tuple[float, float]) -> None:
        x, y = position
        if self._is_driving:
            forward = self._game.robot_moves["forward"]
            sketch.car(x, y, 30, heading=float(np.degrees(np.arctan2(forward[0], forward[1]))))
        else:
            sketch.shape("circle", cx=x, cy=y, r=8, fill=ROBOT_COLOUR, stroke=TEXT_COLOUR)


def _outline(sketch: Sketch, x: float, y: float, width: float, height: float) -> None:
    """Draw a dashed outline over a white one, so that it shows on any background."""
    box = x, y, width, height, "none"
    sketch.box(*box, stroke=WHITE, stroke_width=5)
    sketch.box(*box, stroke=TEXT_COLOUR, stroke_width=2.5, stroke_dasharray="5 3")


def _paint_move(
    sketch: Sketch,
    player: str,
    colour: str,
    position: tuple[float, float],
    move: Floats,
    other_move: Floats,
    side: int,
) -> None:
    """Draw one player's move from the team's position, shifted to `side` if both are parallel."""
    start, initial = np.array(position, float), player[0].upper()
    if not move.any():
        _paint_initial(sketch, start + np.array([side, -1]) * _ARROW_SPACING, initial, colour)
        swatch = sketch.explain(f"the {player} stays put")
        _paint_initial(swatch, np.array(_SWATCH_CENTRE), initial, colour, scale=2)
        return
    length = np.hypot(*move)
    direction = move / length
    if other_move.any() and np.allclose(direction, other_move / np.hypot(*other_move)):
        start += side * _ARROW_SPACING / 2 * np.array([-direction[1], direction[0]])
    end = start + direction * np.clip(length, _MIN_ARROW_LENGTH, _MAX_ARROW_LENGTH)
    sketch.arrow(start[0], start[1], end[0], end[1], colour)
    _paint_initial(sketch, (start + end) / 2, initial, colour)
    swatch = sketch.explain(f"the {player}'s move")
    swatch.arrow(4, 24, 48, 24, colour)
    _paint_initial(swatch, np.array([15, 24]), initial, colour, scale=2)


def _paint_initial(
    sketch: Sketch, centre: Floats, initial: str, colour: str, scale: float = 1
) -> None:
    """Mark whose move an arrow is, for readers who cannot tell the colours apart."""
    sketch.shape("circle", cx=centre[0], cy=centre[1], r=7 * scale, fill=colour, stroke=TEXT_COLOUR)
    sketch.text(centre[0], centre[1], initial, 10 * scale)
