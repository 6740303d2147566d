"""A grid game as a map of what each cell pays: a road if the robot's moves are a car's, or else a
plain grid.
"""

import itertools

import numpy as np

from opaque_ros.critical.pictures.sketch import (
    ACTION_COLOUR,
    MUTED_COLOUR,
    PERSON_COLOUR,
    ROBOT_COLOUR,
    TEXT_COLOUR,
    Sketch,
)
from opaque_ros.critical.scores import Floats
from opaque_ros.games import GridGame, State

MOST_CELLS = 25
"""Along one axis. A larger grid is drawn around the state."""
_LEFT, _TOP, _WIDTH, _HEIGHT = 44, 26, 262, 180
_GAIN, _LOSS = "#2fb36b", "#e5483a"
# In pixels. A push of one small cell would be hidden under the team, and one arrow under the other.
_SHORTEST_ARROW, _LONGEST_ARROW, _ARROWS_APART = 42, 120, 16


class GridPainter:
    """Draws the first two axes, through the state's own place on any others."""

    def __init__(self, game: GridGame) -> None:
        rules = game.rules
        self._game = game
        self._ticks = [sorted(set(values)) for values in zip(*rules.states, strict=True)]
        self._pay = np.zeros(len(rules.states))
        self._pay[rules.arrival] = rules.reward
        self._pay += rules.final_reward
        self._is_driving = len(game.axes) == 2 and "forward" in game.robot_moves
        self._is_road = self._is_driving and list(game.axes) == ["x", "y"]
        self._ground = "#4a515e" if self._is_road else "#fff"
        # A car that faces up the page has its left, which is the positive side, on the left.
        self._is_mirrored = self._is_driving and game.robot_moves["forward"][0] == 0

    def paint(self, sketch: Sketch, state: State, human: str, action: str | None) -> None:
        """With an action, also draw the `human`'s move, and outline the cell to which the two
        lead.
        """
        names = list(self._game.axes)
        xs, ys = self._window(0, state[0]), self._window(1, state[1]) if len(state) > 1 else [0.0]
        width, height = _WIDTH / len(xs), min(_HEIGHT / len(ys), 44)
        bottom = _TOP + (_HEIGHT + height * len(ys)) / 2

        def centre(x: float, y: float = 0.0) -> tuple[float, float]:
            column, row = np.interp(x, xs, range(len(xs))), np.interp(y, ys, range(len(ys)))
            column = len(xs) - 1 - column if self._is_mirrored else column
            return float(_LEFT + (column + 0.5) * width), float(bottom - (row + 0.5) * height)

        sketch.box(_LEFT, bottom - height * len(ys), _WIDTH, height * len(ys), self._ground)
        for x, y in itertools.product(xs, ys):
            pay = self._pay[self._game.rules.index[(x, y, *state[2:])[: len(state)]]]
            if pay:
                self._paint_cell(sketch, *centre(x, y), width, height, pay)
        self._paint_lines(sketch, len(xs), len(ys), bottom, height)
        for x in (xs[0], xs[-1]):
            sketch.text(centre(x)[0], bottom + 10, f"{x:g}", 11, MUTED_COLOUR)
        sketch.text(_LEFT + _WIDTH / 2, bottom + 10, names[0], 11, MUTED_COLOUR, max_width=180)
        if len(state) > 1:
            for y, label in (
                (ys[0], f"{ys[0]:g}"),
                (ys[-1], f"{ys[-1]:g}"),
                ((ys[0] + ys[-1]) / 2, names[1]),
            ):
                sketch.text(
                    _LEFT / 2, centre(xs[0], y)[1], label, 11, MUTED_COLOUR, max_width=_LEFT
                )
        here = centre(*state[:2])
        if action is not None:
            arrival = self._game.move(state, human, action)
            if arrival[0] in xs and (len(state) == 1 or arrival[1] in ys):
                x, y = centre(*arrival[:2])
                _paint_arrival(sketch, x - width / 2, y - height / 2, width, height)
                _paint_arrival(sketch.explain("where both moves lead", self._ground), 6, 6, 36, 36)
        self._paint_team(sketch, here)
        self._paint_team(
            sketch.explain("the team's car" if self._is_driving else "the team", self._ground),
            (24, 24),
        )
        if action is not None:
            spacing = [ticks[1] - ticks[0] if len(ticks) > 1 else 1 for ticks in (xs, ys)]
            pixels = np.divide((-width if self._is_mirrored else width, -height), spacing)
            moves = self._game.robot_moves[action], self._game.human_moves[human]
            _paint_moves(sketch, here, *(np.array([*move, 0][:2]) * pixels for move in moves))

    def _window(self, axis: int, value: float) -> list[float]:
        ticks = self._ticks[axis]
        first = max(min(ticks.index(value) - MOST_CELLS // 2, len(ticks) - MOST_CELLS), 0)
        return ticks[first : first + MOST_CELLS]

    def _paint_cell(
        self, sketch: Sketch, x: float, y: float, width: float, height: float, pay: float
    ) -> None:
        strength = 0.15 + 0.75 * pay / (self._pay.max() if pay > 0 else self._pay.min())
        sketch.box(
            x - width / 2,
            y - height / 2,
            width,
            height,
            _GAIN if pay > 0 else _LOSS,
            opacity=strength,
        )
        sketch.explain("gains points" if pay > 0 else "loses points", self._ground).box(
            0, 0, 48, 48, _GAIN if pay > 0 else _LOSS, opacity=0.7
        )
        if 6 * len(label := f"{pay:.4g}") <= width and height >= 11:
            sketch.text(x, y, label, 10, "#fff" if self._is_road else TEXT_COLOUR)

    def _paint_lines(
        self, sketch: Sketch, columns: int, rows: int, bottom: float, height: float
    ) -> None:
        path = "".join(f"M{_LEFT} {bottom - row * height:.1f}h{_WIDTH}" for row in range(rows + 1))
        if self._is_road:
            sketch.shape("path", d=path, stroke="#fff", stroke_dasharray="7 7", opacity=0.4)
            return
        for column in range(columns + 1):
            path += f"M{_LEFT + column * _WIDTH / columns:.1f} {bottom:.1f}v{-rows * height:.1f}"
        sketch.shape("path", d=path, stroke="#c3cad6")

    def _paint_team(self, sketch: Sketch, here: tuple[float, float]) -> None:
        if self._is_driving:
            ahead = self._game.robot_moves["forward"]
            sketch.car(*here, 30, heading=float(np.degrees(np.arctan2(ahead[0], ahead[1]))))
        else:
            sketch.shape(
                "circle", cx=here[0], cy=here[1], r=8, fill=ROBOT_COLOUR, stroke=TEXT_COLOUR
            )


def _paint_arrival(sketch: Sketch, x: float, y: float, width: float, height: float) -> None:
    sketch.box(x, y, width, height, "none", stroke="#fff", stroke_width=5)
    sketch.box(
        x, y, width, height, "none", stroke=TEXT_COLOUR, stroke_width=2.5, stroke_dasharray="5 3"
    )


def _paint_moves(sketch: Sketch, here: tuple[float, float], robot: Floats, person: Floats) -> None:
    """Both arrows start at the team, and lie side by side where they point the same way."""
    for whose, push, other, fill, side in (
        ("robot", robot, person, ACTION_COLOUR, 1),
        ("person", person, robot, PERSON_COLOUR, -1),
    ):
        start, initial = np.array(here, float), whose[0].upper()
        if not push.any():
            _paint_initial(sketch, start + np.array([side, -1]) * _ARROWS_APART, initial, fill)
            _paint_initial(
                sketch.explain(f"the {whose} stays put"), np.array([24, 24]), initial, fill, scale=2
            )
            continue
        length = np.hypot(*push)
        along = push / length
        if other.any() and np.allclose(along, other / np.hypot(*other)):
            start += side * _ARROWS_APART / 2 * np.array([-along[1], along[0]])
        end = start + along * np.clip(length, _SHORTEST_ARROW, _LONGEST_ARROW)
        sketch.arrow(start[0], start[1], end[0], end[1], fill)
        _paint_initial(sketch, (start + end) / 2, initial, fill)
        sample = sketch.explain(f"the {whose}'s move")
        sample.arrow(4, 24, 48, 24, fill)
        _paint_initial(sample, np.array([15, 24]), initial, fill, scale=2)


def _paint_initial(
    sketch: Sketch, centre: Floats, initial: str, fill: str, scale: float = 1
) -> None:
    """Says whose an arrow is to someone who cannot tell the colours apart."""
    sketch.shape("circle", cx=centre[0], cy=centre[1], r=7 * scale, fill=fill, stroke=TEXT_COLOUR)
    sketch.text(centre[0], centre[1], initial, 10 * scale)
