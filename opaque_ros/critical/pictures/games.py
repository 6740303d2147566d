"""Describes a game's situations in words, and adds the step and the moves to the game's drawing."""

import json
import textwrap

from opaque_ros.critical.pictures.moves import SWATCH_CENTRE, paint_arrival, paint_moves
from opaque_ros.critical.pictures.tower import paint_tower
from opaque_ros.games import TowerGame
from opaque_ros.games.builtin.grid import GridGame
from opaque_ros.games.drawing.picture import draw_state
from opaque_ros.games.drawing.sketch import ACTION_COLOUR, MUTED_COLOUR, Locate, Sketch
from opaque_ros.solver import PolicyTable, Situation

_ROW_HEIGHT = 24
"""Under the drawing is a row for the step, and one for the action."""

# For a state that is written out.
_LETTERS_PER_LINE = 26
_MAX_LINES = 7
_LINE_HEIGHT = 26
_FONT_SIZE = 20


class GameArtist:
    """The `StateArtist` for any game. One that draws nothing is shown as a tower, or in words."""

    def __init__(self, table: PolicyTable) -> None:
        self._table = table
        self._game = table.game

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
        sketch = Sketch()
        if locate := draw_state(self._game, sketch, state.state):
            self._paint_play(sketch, locate, state, action)
        elif not sketch.shapes and isinstance(self._game, TowerGame):
            paint_tower(sketch, self._game, state.step, action)
        else:
            if not sketch.shapes:
                _paint_text(sketch, self._game.state_in_words(state.state))
            if action is not None:
                sketch.explain("the robot's move", ACTION_COLOUR)
        step_y = sketch.height + _ROW_HEIGHT / 2
        sketch.text(sketch.width / 2, step_y, self._describe_step(state), fill=MUTED_COLOUR)
        sketch.height += 2 * _ROW_HEIGHT
        if action is not None:
            sketch.banner(action)
        return sketch.uri()

    def _paint_play(
        self, sketch: Sketch, locate: Locate, situation: Situation, action: str | None
    ) -> None:
        """Add to the drawing of a place what both players do there, and where that leads."""
        game, state = self._game, situation.state
        sketch.explain("the team").team(*SWATCH_CENTRE)
        if any("★" in shape.text for shape in sketch.shapes):
            sketch.explain("for ending there").text(*SWATCH_CENTRE, "★", 30)
        if action is None:
            return
        human = self._table.human_action(situation)
        if game.is_plain:
            paint_arrival(sketch, *locate(game.move(state, human, action)))
        moves = game if isinstance(game, GridGame) else game.plane
        if moves and moves.robot_moves and moves.human_moves:
            paint_moves(sketch, locate, state, moves.robot_moves[action], moves.human_moves[human])

    def _describe_step(self, situation: Situation) -> str:
        unit = "Round" if isinstance(self._game, TowerGame) else "Move"
        return f"{unit} {situation.step + 1} of {self._game.steps}"

    def _describe_state(self, situation: Situation) -> str:
        """Return what follows the step in a caption, with its leading punctuation."""
        text = self._game.state_in_words(situation.state)
        if isinstance(self._game, GridGame) or self._game.plane:
            return f", at {text}"
        if text == str(situation.state):
            return f", in state {text}"
        return f". {text.removesuffix('.')}" if text else ""


def _paint_text(sketch: Sketch, text: str) -> None:
    lines = textwrap.wrap(text, _LETTERS_PER_LINE, max_lines=_MAX_LINES, placeholder="…")
    first_y = sketch.height / 2 - _LINE_HEIGHT * (len(lines) - 1) / 2
    for index, line in enumerate(lines):
        sketch.text(sketch.width / 2, first_y + _LINE_HEIGHT * index, line, _FONT_SIZE)
    sketch.explain("how things stand").text(24, 24, "Aa", 30)
