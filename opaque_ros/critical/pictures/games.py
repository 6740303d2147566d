"""Describes a game's situations in words, and picks the picture that suits the kind of game."""

import json
import textwrap

from opaque_ros.critical.pictures.grid import GridPainter
from opaque_ros.critical.pictures.sketch import ACTION_COLOUR, MUTED_COLOUR, Sketch
from opaque_ros.critical.pictures.tower import paint_tower
from opaque_ros.games import TowerGame
from opaque_ros.games.builtin.grid import GridGame
from opaque_ros.solver import PolicyTable, Situation

_WIDTH, _HEIGHT = 320, 260
_HEADING_Y = 12

# For a state that is written out.
_LETTERS_PER_LINE = 26
_MAX_LINES = 7
_LINE_HEIGHT = 26
_FONT_SIZE = 20
_MIDDLE_Y = 128


class GameArtist:
    """The `StateArtist` for any game. It draws a tower, a road or a grid, or writes the state."""

    def __init__(self, table: PolicyTable) -> None:
        self._table = table
        self._game = table.game
        self._grid = GridPainter(table.game) if isinstance(table.game, GridGame) else None

    def key(self, state: Situation) -> str:
        parts = [state.step, state.state, state.belief]
        if state.memory is not None:
            parts.append(state.memory)
        return json.dumps(parts, default=lambda scalar: scalar.item())

    def caption(self, state: Situation) -> str:
        opening = f"{self._describe_step(state)}{self._describe_state(state)}."
        if state.memory is not None:
            return f"{opening} {self._table.memory_in_words(state)}".strip()
        belief = zip(self._game.types, state.belief, strict=True)
        shares = ", ".join(f"{100 * share:.3g}% {name}" for name, share in belief)
        return f"{opening} The person's belief about the robot: {shares}."

    def note(self, state: Situation) -> str:
        """Say which human move the actions' costs assume."""
        likeliest = self._table.human_action(state)
        probability = self._table.human_chances(state)[likeliest]
        how_often = f" ({probability:.0%} of the time)" if probability < 1 else ""
        return f"It expects the person to choose {likeliest}{how_often}."

    def draw(self, state: Situation, action: str | None) -> str:
        sketch = Sketch(_WIDTH, _HEIGHT)
        if self._grid:
            self._grid.paint(sketch, state.state, self._table.human_action(state), action)
        elif isinstance(self._game, TowerGame):
            paint_tower(sketch, self._game, state.step, action)
        else:
            _paint_text(sketch, self._game.state_in_words(state.state), action)
        sketch.text(_WIDTH / 2, _HEADING_Y, self._describe_step(state), fill=MUTED_COLOUR)
        if action is not None:
            sketch.banner(action)
        return sketch.uri()

    def _describe_step(self, situation: Situation) -> str:
        unit = "Round" if isinstance(self._game, TowerGame) else "Move"
        return f"{unit} {situation.step + 1} of {self._game.steps}"

    def _describe_state(self, situation: Situation) -> str:
        """Return what follows the step in a caption, with its leading punctuation."""
        text = self._game.state_in_words(situation.state)
        if self._grid:
            return f", at {text}"
        if text == str(situation.state):
            return f", in state {text}"
        return f". {text.removesuffix('.')}" if text else ""


def _paint_text(sketch: Sketch, text: str, action: str | None) -> None:
    lines = textwrap.wrap(text, _LETTERS_PER_LINE, max_lines=_MAX_LINES, placeholder="…")
    first_y = _MIDDLE_Y - _LINE_HEIGHT * (len(lines) - 1) / 2
    for index, line in enumerate(lines):
        sketch.text(_WIDTH / 2, first_y + _LINE_HEIGHT * index, line, _FONT_SIZE)
    sketch.explain("how things stand").text(24, 24, "Aa", 30)
    if action is not None:
        sketch.explain("the robot's move", ACTION_COLOUR)
