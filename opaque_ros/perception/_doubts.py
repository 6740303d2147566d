"""Reasons to distrust a stack that can be counted: it may not be blocks, or not the whole tower."""

import statistics

import numpy as np

from opaque_ros.perception._colours import Palette, differences, tone, unclipped
from opaque_ros.perception._counting import Block
from opaque_ros.perception._perspective import magnified
from opaque_ros.perception._pixels import Array, NotSure
from opaque_ros.perception._runs import Column
from opaque_ros.perception._stacks import Patch, Stack
from opaque_ros.perception._strangers import Strangers


def check_shapes(blocks: list[Block], column: Column, taper: float, expected: float | None) -> None:
    """Raise `NotSure` unless each block is solid and as wide as the rest, or as `expected` at the foot."""
    foot = blocks[0].bottom
    widths = [column.width(block.bottom, block.top) for block in blocks]
    rises = np.array([foot - (block.bottom + block.top) / 2 for block in blocks])
    at_foot = (widths / magnified(rises, taper)).tolist()
    usual = expected or statistics.median(at_foot)
    for number, (block, width, scaled) in enumerate(zip(blocks, widths, at_foot, strict=True), 1):
        # The top face narrows toward the back, so look below it.
        top = block.top if number < len(blocks) else (2 * block.top + block.bottom) / 3
        rows = column.rows(block.bottom, top, 0.25)
        spans = (column.right[rows] - column.left[rows]).tolist()
        odd = sum(not 0.75 < span / width < 1.3 for span in spans)
        ragged = odd > 0.2 * len(spans) or column.filled[rows].sum() < 0.75 * len(spans)
        if ragged or not 0.66 < scaled / usual < 1.55:
            raise NotSure(f"Block {number} ({block.name}) has the wrong shape: something hides it or touches it.")


def check_colours(blocks: list[Block], column: Column, palette: Palette, gain: Array) -> None:
    """Raise `NotSure` if two blocks that were given one name differ in hue, as an uncalibrated block would."""
    for name in {block.name for block in blocks}:
        if len(same := [block for block in blocks if block.name == name]) < 2:
            continue
        colours = np.array([column.colour(block.bottom, block.top) for block in same])
        tones = tone(unclipped(colours) * gain)
        # Overexposure brings hues closer together.
        share = 0.2 if colours.max() > 250 else 0.33
        family = next(family for family in palette.families if name in family)
        limit = min([3.5, *(share * palette.gap(name, other, fine=True) for other in family if other != name)])
        if np.abs(differences(tones[:, None], tones[None], fine=True)[0]).max() > max(limit, 1.0):
            raise NotSure(f"Two blocks are nearest to {name} in colour, but they differ from each other.")


def check_fills(stack: Stack, top: float, bottom: float, strangers: Strangers) -> None:
    """Raise `NotSure` if the rows `top` to `bottom`, which the user gave as the tower's, hold more than `stack`."""
    (x0, y0), (x1, y1), width = stack.patches[-1].roof, stack.foot, stack.patches[0].width
    above = y0 - top > 0.6 * width and strangers.stands_out(x0, y0 - 0.35 * width, stack.patches[-1].width)
    if above or (bottom - y1 > 0.6 * width and strangers.stands_out(x1, y1 + 0.35 * width, width)):
        raise NotSure("The box holds something above or below the known blocks.")


def check_whole(stack: Stack, others: list[Patch], strangers: Strangers, open_top: bool) -> None:
    """Raise `NotSure` if the tower may go on above or below `stack`. With `open_top`, its top face was seen."""
    top, bottom = stack.patches[-1], stack.patches[0]
    if strangers.is_on_top(top.roof[0], top.roof[1] - 0.4 * top.width, top.width, open_top):
        raise NotSure("Something that is not a known block is on top of the tower.")
    if strangers.is_on_table(bottom.sole[0], bottom.sole[1] + 0.45 * bottom.width, bottom.width):
        raise NotSure("Something that is not a known block is under the tower, or in front of its foot.")
    for patch in others:
        over = abs(patch.sole[0] - top.roof[0]) < 0.75 * top.width and patch.sole[1] < top.roof[1] + 0.5 * top.width
        if over and 0.75 < patch.width / top.width < 1.6 and top.roof[1] - patch.sole[1] < 4 * top.width:
            raise NotSure("A block is above the tower without resting on it, or part of the tower is hidden.")
        below = abs(patch.roof[0] - bottom.sole[0]) < 0.6 * bottom.width and patch.roof[1] > bottom.sole[1] - 3
        if below and 0.7 < patch.width / bottom.width < 1.6 and patch.roof[1] - bottom.sole[1] < 2 * bottom.width:
            raise NotSure("A block is below the tower without holding it up, or part of the tower is hidden.")
