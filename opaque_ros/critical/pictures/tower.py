"""Draws the tower game. Earlier blocks are grey, because they do not affect any later reward."""

import re

from opaque_ros.games.builtin.tower import Block, FallibleTower, Size, TowerGame
from opaque_ros.games.drawing.sketch import ACTION_COLOUR, MUTED_COLOUR, WHITE, Sketch

_MAX_ROUNDS_DRAWN = 3
_NAMED_COLOURS = {"red": "#d9362f", "green": "#1c8543", "blue": "#2f66e0", "yellow": "#f5c926"}
_EARLIER_COLOUR = "#c3cad6"
_TABLE_COLOUR = "#a58863"

# In pixels.
_TABLE_Y = 222
_LEFT, _WIDTH = 60, 84
_CENTRE_X = _LEFT + _WIDTH / 2
_LABEL_X = 225
_EARLIER_HEIGHT, _SMALL_HEIGHT, _LARGE_HEIGHT = 20, 28, 42
_NAME_PLATE_WIDTH, _NAME_PLATE_HEIGHT = 72, 16
_LEGEND_BLOCK = (4, 12, 40, 24)
"""The left, top, width and height of a block in the legend."""


def paint_tower(sketch: Sketch, game: TowerGame, step: int, action: str | None) -> None:
    """Draw the earlier blocks, the person's empty slot, and the robot's block or its slot."""
    sketch.box(20, _TABLE_Y, 280, 6, _TABLE_COLOUR)
    top = _TABLE_Y
    for _ in range(2 * min(step, _MAX_ROUNDS_DRAWN)):
        top -= _EARLIER_HEIGHT
        sketch.box(_LEFT, top, _WIDTH, _EARLIER_HEIGHT, _EARLIER_COLOUR, stroke=MUTED_COLOUR, rx=2)
    if step:
        sketch.explain("an earlier block").box(*_LEGEND_BLOCK, _EARLIER_COLOUR, stroke=MUTED_COLOUR)
        count = f"up to {2 * step}" if isinstance(game, FallibleTower) else f"{2 * step}"
        sketch.text(_LABEL_X, (top + _TABLE_Y) / 2, f"{count} blocks so far", fill=MUTED_COLOUR)

    _paint_empty_slot(sketch, top, "the person's block")
    top -= _SMALL_HEIGHT
    if action is None:
        _paint_empty_slot(sketch, top, "the robot's block")
    else:
        block = next(block for block in game.blocks if block.name == action)
        _paint_robot_block(sketch, top, block)


def _paint_empty_slot(sketch: Sketch, bottom: float, label: str) -> None:
    top, middle = bottom - _SMALL_HEIGHT, bottom - _SMALL_HEIGHT / 2
    sketch.box(
        _LEFT, top, _WIDTH, _SMALL_HEIGHT, WHITE, stroke=MUTED_COLOUR, stroke_dasharray="4 3", rx=2
    )
    sketch.text(_CENTRE_X, middle, "?", 14, MUTED_COLOUR)
    sketch.text(_LABEL_X, middle, label)
    swatch = sketch.explain("not yet chosen")
    swatch.box(*_LEGEND_BLOCK, WHITE, stroke=MUTED_COLOUR, stroke_width=2, stroke_dasharray="6 4")


def _paint_robot_block(sketch: Sketch, bottom: float, block: Block) -> None:
    height = _LARGE_HEIGHT if block.size is Size.LARGE else _SMALL_HEIGHT
    top, middle = bottom - height, bottom - height / 2
    colour = block.colour or _colour_from_name(block.name)
    sketch.box(_LEFT, top, _WIDTH, height, colour, stroke=ACTION_COLOUR, stroke_width=3, rx=2)
    swatch = sketch.explain("the robot's choice")
    swatch.box(*_LEGEND_BLOCK, colour, stroke=ACTION_COLOUR, stroke_width=6)

    # A white plate keeps the name legible on any colour.
    plate_left, plate_top = _CENTRE_X - _NAME_PLATE_WIDTH / 2, middle - _NAME_PLATE_HEIGHT / 2
    sketch.box(plate_left, plate_top, _NAME_PLATE_WIDTH, _NAME_PLATE_HEIGHT, WHITE, rx=3)
    sketch.text(_CENTRE_X, middle, block.name, max_width=_NAME_PLATE_WIDTH)
    sketch.text(_LABEL_X, middle, f"the robot's block ({block.size.value})")


def _colour_from_name(name: str) -> str:
    for word in re.findall("[a-z]+", name.lower()):
        if word in _NAMED_COLOURS:
            return _NAMED_COLOURS[word]
    return MUTED_COLOUR
