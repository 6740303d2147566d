"""The tower. Earlier blocks are grey, as they change no reward and are no part of the state."""

import re

from opaque_ros.critical.pictures._sketch import ACTION, QUIET, Sketch
from opaque_ros.games import FallibleTower, Size, TowerGame

MOST_ROUNDS_DRAWN = 3
_PAINTS = {"red": "#d9362f", "green": "#1c8543", "blue": "#2f66e0", "yellow": "#f5c926"}
_EARLIER = "#c3cad6"
_TABLE, _LEFT, _WIDTH = 222, 60, 84


def paint_tower(sketch: Sketch, game: TowerGame, step: int, action: str | None) -> None:
    sketch.box(20, _TABLE, 280, 6, "#a58863")
    top = _TABLE
    for _ in range(2 * min(step, MOST_ROUNDS_DRAWN)):
        top -= 20
        sketch.box(_LEFT, top, _WIDTH, 20, _EARLIER, stroke=QUIET, rx=2)
    if step:
        sketch.explain("an earlier block").box(4, 12, 40, 24, _EARLIER, stroke=QUIET)
        sketch.text(
            225,
            (top + _TABLE) / 2,
            f"{'up to ' * isinstance(game, FallibleTower)}{2 * step} blocks so far",
            fill=QUIET,
        )
    top -= 28
    _slot(sketch, top, 28, "the person's block")
    if action is None:
        _slot(sketch, top - 28, 28, "the robot's block")
        return
    block = next(block for block in game.blocks if block.name == action)
    height = 42 if block.size is Size.LARGE else 28
    named = (_PAINTS[word] for word in re.findall("[a-z]+", action.lower()) if word in _PAINTS)
    paint = block.colour or next(named, QUIET)
    sketch.box(_LEFT, top - height, _WIDTH, height, paint, stroke=ACTION, stroke_width=3, rx=2)
    sketch.explain("the robot's choice").box(4, 12, 40, 24, paint, stroke=ACTION, stroke_width=6)
    # On a white label, the name can be read whatever the paint.
    sketch.box(_LEFT + 6, top - height / 2 - 8, _WIDTH - 12, 16, "#fff", rx=3)
    sketch.text(_LEFT + _WIDTH / 2, top - height / 2, action, room=_WIDTH - 12)
    sketch.text(225, top - height / 2, f"the robot's block ({block.size.value})")


def _slot(sketch: Sketch, top: float, height: float, label: str) -> None:
    sketch.box(_LEFT, top, _WIDTH, height, "#fff", stroke=QUIET, stroke_dasharray="4 3", rx=2)
    sketch.text(_LEFT + _WIDTH / 2, top + height / 2, "?", 14, QUIET)
    sketch.text(225, top + height / 2, label)
    sketch.explain("not yet chosen").box(
        4, 12, 40, 24, "#fff", stroke=QUIET, stroke_width=2, stroke_dasharray="6 4"
    )
