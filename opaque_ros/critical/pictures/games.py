"""A game's situations in words, and the choice of picture for each kind of game."""

import json
import re
import textwrap

from opaque_ros.critical.pictures.grid import GridPainter
from opaque_ros.critical.pictures.sketch import ACTION_COLOUR, MUTED_COLOUR, Sketch
from opaque_ros.games import FallibleTower, GridGame, Size, TowerGame
from opaque_ros.solver import PolicyTable, Situation


class GameArtist:
    """The `Artist` for any game: a tower, a road, a grid or, for a game of one's own, the state
    written out.
    """

    def __init__(self, table: PolicyTable) -> None:
        self._table, self._game = table, table.game
        self._grid = GridPainter(table.game) if isinstance(table.game, GridGame) else None

    def note(self, state: Situation) -> str:
        """What the costs assume of the human."""
        likeliest = self._table.human_action(state)
        chance = self._table.human_chances(state)[likeliest]
        how_often = f" ({chance:.0%} of the time)" if chance < 1 else ""
        return f"It expects the person to choose {likeliest}{how_often}."

    def key(self, state: Situation) -> str:
        memory = [] if state.memory is None else [state.memory]
        return json.dumps(
            [state.step, state.state, state.belief, *memory], default=lambda number: number.item()
        )

    def caption(self, state: Situation) -> str:
        game = self._game
        words = game.state_in_words(state.state)
        if isinstance(game, GridGame):
            where = f", at {words}"
        elif words == str(state.state):
            where = f", in state {words}"
        else:
            where = words and f". {words.removesuffix('.')}"
        if state.memory is not None:
            return f"{self._turn(state)}{where}. {self._table.memory_in_words(state)}".strip()
        beliefs = ", ".join(
            f"{100 * b:.3g}% {name}" for name, b in zip(game.types, state.belief, strict=True)
        )
        return f"{self._turn(state)}{where}. The person's belief about the robot: {beliefs}."

    def draw(self, state: Situation, action: str | None) -> str:
        sketch = Sketch(320, 260)
        if self._grid:
            self._grid.paint(sketch, state.state, self._table.human_action(state), action)
        elif isinstance(self._game, TowerGame):
            paint_tower(sketch, self._game, state.step, action)
        else:
            _paint_words(sketch, self._game.state_in_words(state.state), action)
        sketch.text(sketch.width / 2, 12, self._turn(state), fill=MUTED_COLOUR)
        if action is not None:
            sketch.banner(action)
        return sketch.uri()

    def _turn(self, situation: Situation) -> str:
        return (
            f"{'Round' if isinstance(self._game, TowerGame) else 'Move'} {situation.step + 1} of "
            f"{self._game.steps}"
        )


def _paint_words(sketch: Sketch, words: str, action: str | None) -> None:
    lines = textwrap.wrap(words, 26, max_lines=7, placeholder="…")
    for place, line in enumerate(lines):
        sketch.text(sketch.width / 2, 128 + 26 * (place - (len(lines) - 1) / 2), line, 20)
    sketch.explain("how things stand").text(24, 24, "Aa", 30)
    if action is not None:
        sketch.explain("the robot's move", ACTION_COLOUR)


MOST_ROUNDS_DRAWN = 3
_PAINTS = {"red": "#d9362f", "green": "#1c8543", "blue": "#2f66e0", "yellow": "#f5c926"}
_EARLIER = "#c3cad6"
_TABLE, _LEFT, _WIDTH = 222, 60, 84


def paint_tower(sketch: Sketch, game: TowerGame, step: int, action: str | None) -> None:
    sketch.box(20, _TABLE, 280, 6, "#a58863")
    top = _TABLE
    for _ in range(2 * min(step, MOST_ROUNDS_DRAWN)):
        top -= 20
        sketch.box(_LEFT, top, _WIDTH, 20, _EARLIER, stroke=MUTED_COLOUR, rx=2)
    if step:
        sketch.explain("an earlier block").box(4, 12, 40, 24, _EARLIER, stroke=MUTED_COLOUR)
        sketch.text(
            225,
            (top + _TABLE) / 2,
            f"{'up to ' * isinstance(game, FallibleTower)}{2 * step} blocks so far",
            fill=MUTED_COLOUR,
        )
    top -= 28
    _slot(sketch, top, 28, "the person's block")
    if action is None:
        _slot(sketch, top - 28, 28, "the robot's block")
        return
    block = next(block for block in game.blocks if block.name == action)
    height = 42 if block.size is Size.LARGE else 28
    named = (_PAINTS[word] for word in re.findall("[a-z]+", action.lower()) if word in _PAINTS)
    paint = block.colour or next(named, MUTED_COLOUR)
    sketch.box(
        _LEFT, top - height, _WIDTH, height, paint, stroke=ACTION_COLOUR, stroke_width=3, rx=2
    )
    sketch.explain("the robot's choice").box(
        4, 12, 40, 24, paint, stroke=ACTION_COLOUR, stroke_width=6
    )
    # On a white label, the name can be read whatever the paint.
    sketch.box(_LEFT + 6, top - height / 2 - 8, _WIDTH - 12, 16, "#fff", rx=3)
    sketch.text(_LEFT + _WIDTH / 2, top - height / 2, action, max_width=_WIDTH - 12)
    sketch.text(225, top - height / 2, f"the robot's block ({block.size.value})")


def _slot(sketch: Sketch, top: float, height: float, label: str) -> None:
    sketch.box(
        _LEFT, top, _WIDTH, height, "#fff", stroke=MUTED_COLOUR, stroke_dasharray="4 3", rx=2
    )
    sketch.text(_LEFT + _WIDTH / 2, top + height / 2, "?", 14, MUTED_COLOUR)
    sketch.text(225, top + height / 2, label)
    sketch.explain("not yet chosen").box(
        4, 12, 40, 24, "#fff", stroke=MUTED_COLOUR, stroke_width=2, stroke_dasharray="6 4"
    )
