"""A game's situations in words, and the choice of picture for each kind of game."""

import json
import textwrap
from collections.abc import Callable

from opaque_ros.critical.pictures._grid import GridPainter
from opaque_ros.critical.pictures._sketch import QUIET, Sketch
from opaque_ros.critical.pictures._tower import paint_tower
from opaque_ros.games import Game, GridGame, TowerGame
from opaque_ros.solver import Situation


class GameArtist:
    """The `Artist` for any game: a tower, a road, a grid or, for a game of one's own, the state written out."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._paint: Callable[[Sketch, Situation, str | None], None] = _paint_words
        if isinstance(game, TowerGame):
            self._paint = lambda sketch, situation, action: paint_tower(sketch, game, situation.step, action)
        elif isinstance(game, GridGame):
            self._paint = GridPainter(game).paint

    def key(self, state: Situation) -> str:
        return json.dumps([state.step, state.state, state.belief], default=lambda number: number.item())

    def caption(self, state: Situation) -> str:
        game = self._game
        if isinstance(game, GridGame):
            where = ", at " + ", ".join(f"{axis} = {x:g}" for axis, x in zip(game.axes, state.state, strict=True))
        else:
            where = "" if state.state is None else f", in state {state.state}"
        beliefs = ", ".join(f"{100 * b:.3g}% {name}" for name, b in zip(game.types, state.belief, strict=True))
        return f"{self._turn(state)}{where}. The person's belief about the robot: {beliefs}."

    def draw(self, state: Situation, action: str | None) -> str:
        sketch = Sketch(320, 260)
        self._paint(sketch, state, action)
        sketch.text(sketch.width / 2, 12, self._turn(state), fill=QUIET)
        if action is not None:
            sketch.banner(action)
        return sketch.uri()

    def _turn(self, situation: Situation) -> str:
        return f"{'Round' if isinstance(self._game, TowerGame) else 'Move'} {situation.step + 1} of {self._game.steps}"


def _paint_words(sketch: Sketch, situation: Situation, action: str | None) -> None:
    lines = textwrap.wrap("" if situation.state is None else str(situation.state), 26, max_lines=7, placeholder="…")
    for place, line in enumerate(lines):
        sketch.text(sketch.width / 2, 128 + 26 * (place - (len(lines) - 1) / 2), line, 20)
