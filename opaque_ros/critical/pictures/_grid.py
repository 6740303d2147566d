"""A grid game as a map of what each cell pays: a road if the robot's moves are a car's, or else a plain grid."""

import itertools

import numpy as np

from opaque_ros.critical.pictures._sketch import ACTION, ASPHALT, INK, QUIET, ROBOT, Sketch
from opaque_ros.games import GridGame, State

MOST_CELLS = 25
"""Along one axis. A larger grid is drawn around the state."""
_LEFT, _TOP, _WIDTH, _HEIGHT = 44, 26, 262, 180
_GAIN, _LOSS = "#2fb36b", "#e5483a"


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
        # A car that faces up the page has its left, which is the positive side, on the left.
        self._is_mirrored = self._is_driving and game.robot_moves["forward"][0] == 0

    def paint(self, sketch: Sketch, state: State, human: str, action: str | None) -> None:
        """With an action, also outline the cell to which it and the `human`'s move lead."""
        names = list(self._game.axes)
        xs, ys = self._window(0, state[0]), self._window(1, state[1]) if len(state) > 1 else [0.0]
        width, height = _WIDTH / len(xs), min(_HEIGHT / len(ys), 44)
        bottom = _TOP + (_HEIGHT + height * len(ys)) / 2

        def centre(x: float, y: float = 0.0) -> tuple[float, float]:
            column, row = np.interp(x, xs, range(len(xs))), np.interp(y, ys, range(len(ys)))
            column = len(xs) - 1 - column if self._is_mirrored else column
            return float(_LEFT + (column + 0.5) * width), float(bottom - (row + 0.5) * height)

        sketch.box(_LEFT, bottom - height * len(ys), _WIDTH, height * len(ys), ASPHALT if self._is_road else "#fff")
        for x, y in itertools.product(xs, ys):
            pay = self._pay[self._game.rules.index[(x, y, *state[2:])[: len(state)]]]
            if pay:
                self._paint_cell(sketch, *centre(x, y), width, height, pay)
        self._paint_lines(sketch, len(xs), len(ys), bottom, height)
        for x in (xs[0], xs[-1]):
            sketch.text(centre(x)[0], bottom + 10, f"{x:g}", 11, QUIET)
        sketch.text(_LEFT + _WIDTH / 2, bottom + 10, names[0], 11, QUIET, room=180)
        if len(state) > 1:
            for y, label in ((ys[0], f"{ys[0]:g}"), (ys[-1], f"{ys[-1]:g}"), ((ys[0] + ys[-1]) / 2, names[1])):
                sketch.text(_LEFT / 2, centre(xs[0], y)[1], label, 11, QUIET, room=_LEFT)
        here = centre(*state[:2])
        self._paint_robot(sketch, here)
        if action is not None:
            arrival = self._game.move(state, human, action)
            if arrival[0] in xs and (len(state) == 1 or arrival[1] in ys):
                x, y = centre(*arrival[:2])
                sketch.box(x - width / 2, y - height / 2, width, height, "none", stroke=ACTION, stroke_width=3)
            move = np.array([*self._game.robot_moves[action], 0][:2], float)
            spacing = [ticks[1] - ticks[0] if len(ticks) > 1 else 1 for ticks in (xs, ys)]
            push = move / spacing * (-width if self._is_mirrored else width, -height)
            # A push of one small cell would be hidden under the robot.
            push *= np.clip(np.hypot(*push), 34, 120) / (np.hypot(*push) or 1)
            sketch.arrow(*here, *(here + push))

    def _window(self, axis: int, value: float) -> list[float]:
        ticks = self._ticks[axis]
        first = max(min(ticks.index(value) - MOST_CELLS // 2, len(ticks) - MOST_CELLS), 0)
        return ticks[first : first + MOST_CELLS]

    def _paint_cell(self, sketch: Sketch, x: float, y: float, width: float, height: float, pay: float) -> None:
        strength = 0.15 + 0.75 * pay / (self._pay.max() if pay > 0 else self._pay.min())
        sketch.box(x - width / 2, y - height / 2, width, height, _GAIN if pay > 0 else _LOSS, opacity=strength)
        if 6 * len(label := f"{pay:.4g}") <= width and height >= 11:
            sketch.text(x, y, label, 10, "#fff" if self._is_road else INK)

    def _paint_lines(self, sketch: Sketch, columns: int, rows: int, bottom: float, height: float) -> None:
        path = "".join(f"M{_LEFT} {bottom - row * height:.1f}h{_WIDTH}" for row in range(rows + 1))
        if self._is_road:
            sketch.shape("path", d=path, stroke="#fff", stroke_dasharray="7 7", opacity=0.4)
            return
        for column in range(columns + 1):
            path += f"M{_LEFT + column * _WIDTH / columns:.1f} {bottom:.1f}v{-rows * height:.1f}"
        sketch.shape("path", d=path, stroke="#c3cad6")

    def _paint_robot(self, sketch: Sketch, here: tuple[float, float]) -> None:
        if self._is_driving:
            ahead = self._game.robot_moves["forward"]
            sketch.car(*here, 30, heading=float(np.degrees(np.arctan2(ahead[0], ahead[1]))))
        else:
            sketch.shape("circle", cx=here[0], cy=here[1], r=8, fill=ROBOT, stroke=INK)
