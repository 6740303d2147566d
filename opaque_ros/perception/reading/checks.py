"""Reasons to distrust a stack that can be counted: it may not be blocks, or not the whole tower."""

import statistics

import numpy as np

from opaque_ros.perception.colour import OVEREXPOSED, Palette, differences, tone, unclipped
from opaque_ros.perception.images import Array, Box, Window
from opaque_ros.perception.reading.blobs import Patch, Stack
from opaque_ros.perception.reading.counting import Block
from opaque_ros.perception.reading.perspective import magnified
from opaque_ros.perception.reading.result import NotSure, Reason
from opaque_ros.perception.reading.runs import Column
from opaque_ros.perception.reading.unknown_objects import Strangers

Place = tuple[float, float, float]
"""A column, a row and a block's width there."""

# Lengths are in block widths.
_EVEN_ROWS = 0.75, 1.3
"""The widths of a solid block's rows, for its typical one."""
_ODD_ROWS, _SOLID = 0.2, 0.75
"""The share of its rows that may be outside those, and the share of its pixels that must have its
colour.
"""
_EVEN_BLOCKS = 0.66, 1.55
"""The widths of a tower's blocks, for the usual one. A turned block is up to √2 times as wide."""
_SAME_HUE = 1.0, 3.5
"""The bounds on how far blocks of one name may differ in hue, in units of its drift within a
picture.
"""
_TOWARD_ANOTHER, _TOWARD_ANOTHER_OVEREXPOSED = 0.33, 0.2
"""Between those bounds, the share of the way to a similar block's hue.

Overexposure brings hues together.
"""
_BEYOND = 0.4
"""How far past an end of the tower to look for the middle of another block."""
_ROOM_FOR_A_BLOCK = 0.33
"""A box that leaves this much over at one end may hold a block that was not found."""
_ROOM_FOR_A_TOP_BLOCK = 0.7
"""With this much over, even what looked like a top face may have been a seam."""
_OVERHANG = 0.5, 0.3
"""How far a tower may stick out of a tight box: above, where a top face may have been left out, and
below.
"""
_IN_LINE, _LIKE_A_BLOCK = 0.75, (0.7, 1.6)
"""How near the tower's axis, and how wide, a patch must be to be a part of it that was cut off."""
_GAP_ABOVE, _GAP_BELOW = 4.0, 2.0
"""How much a hand or an unknown block may hide between such a patch and the tower."""
_OVERLAP = 0.5
"""How far a top face reaches behind the block above it."""
_PLAIN_FACE, _WHOLE_FACE = 0.16, 0.75
"""How deep and how wide a top face must look, for nothing to be standing on it."""
_UNLIKE_A_SIDE = 0.8
"""A top face deeper than this share of its block's side could be the side of one more block."""
_MERGED = 0.15
"""The share of a patch that must have its colour in the background, for a thing behind it to have
joined it.
"""
_OF_THE_OUTLINE = (
    Reason.MISSHAPEN,
    Reason.PART_BLOCK,
    Reason.TWO_COUNTS,
    Reason.TOO_TALL,
    Reason.UNKNOWN_COLOUR,
    Reason.MIXED_COLOURS,
    Reason.TOP_FACE_UNSEEN,
    Reason.TOP_OUT_OF_VIEW,
    Reason.SIDE_OUT_OF_VIEW,
)


def check_shapes(blocks: list[Block], column: Column, taper: float, expected: float | None) -> None:
    """Raise `NotSure` unless each block is solid and as wide as the rest, or as `expected` at the
    foot.
    """
    foot = blocks[0].bottom
    widths = [column.width(block.bottom, block.top) for block in blocks]
    rises = np.array([foot - (block.bottom + block.top) / 2 for block in blocks])
    at_foot = (widths / magnified(rises, taper)).tolist()
    usual = expected or statistics.median(at_foot)
    for number, (block, width, scaled) in enumerate(zip(blocks, widths, at_foot, strict=True), 1):
        # The top face narrows toward the back, so look below it.
        top = block.top if number < len(blocks) else (2 * block.top + block.bottom) / 3
        rows = column.rows(block.bottom, top, trim=0.25)
        spans = (column.right[rows] - column.left[rows]).tolist()
        odd = sum(not _EVEN_ROWS[0] < span / width < _EVEN_ROWS[1] for span in spans)
        ragged = odd > _ODD_ROWS * len(spans) or column.filled[rows].sum() < _SOLID * len(spans)
        if ragged or not _EVEN_BLOCKS[0] < scaled / usual < _EVEN_BLOCKS[1]:
            raise NotSure(Reason.MISSHAPEN, number, block.name)


def check_colours(blocks: list[Block], column: Column, palette: Palette, gain: Array) -> None:
    """Raise `NotSure` if two blocks that were given one name differ in hue, as an uncalibrated
    block would.
    """
    for name in dict.fromkeys(block.name for block in blocks):
        if len(same := [block for block in blocks if block.name == name]) < 2:
            continue
        colours = np.array([column.colour(block.bottom, block.top) for block in same])
        tones = tone(unclipped(colours) * gain)
        share = _TOWARD_ANOTHER_OVEREXPOSED if colours.max() > OVEREXPOSED else _TOWARD_ANOTHER
        family = next(family for family in palette.families if name in family)
        gap = min(
            (palette.gap(name, other, fine=True) for other in family if other != name),
            default=np.inf,
        )
        if np.abs(differences(tones[:, None], tones[None], fine=True)[0]).max() > np.clip(
            share * gap, *_SAME_HUE
        ):
            raise NotSure(Reason.MIXED_COLOURS, name)


def check_in_view(stack: Stack, window: Window, open_top: bool, cut_foot: bool) -> None:
    """Raise `NotSure` if `stack` reaches an edge of `window`, beyond which it could go on."""
    rows, columns = window.pixels.shape[:2]
    if stack.patches[-1].box[1] <= 0 and not open_top:
        raise NotSure(Reason.TOP_OUT_OF_VIEW)
    if stack.patches[0].box[3] >= rows and not cut_foot:
        raise NotSure(Reason.FOOT_OUT_OF_VIEW)
    if any(patch.box[0] <= 0 or patch.box[2] >= columns for patch in stack.patches):
        raise NotSure(Reason.SIDE_OUT_OF_VIEW)


def goes_on(stack: Stack, box: Box, strangers: Strangers, open_top: bool) -> Reason | None:
    """Why `stack` may not be all that `box` holds, or may not end where it does.

    The box is the user's word for where the tower is, so what is outside it counts only if it is
    plainly a block.
    """
    window, top, bottom = strangers.window, stack.patches[-1], stack.patches[0]
    spare_above = (top.roof[1] - window.inward(*box[:2])[1]) / top.width
    spare_below = (window.inward(*box[2:])[1] - bottom.sole[1]) / bottom.width
    if spare_above < -_OVERHANG[0] or spare_below < -_OVERHANG[1]:
        return Reason.BEYOND_BOX
    above, below = _beyond(stack, min(spare_above / 2, _BEYOND), min(spare_below / 2, _BEYOND))
    odd_above = strangers.stands_out(*above) if open_top else not strangers.is_featureless(*above)
    if spare_above > _ROOM_FOR_A_BLOCK and odd_above:
        return Reason.UNFILLED_BOX
    if spare_below > _ROOM_FOR_A_BLOCK and not (
        strangers.is_featureless(*below) or strangers.is_image(*below)
    ):
        return Reason.UNFILLED_BOX
    above, below = _beyond(stack)
    if strangers.is_block_at(*above, open_top) or (
        strangers.is_block_at(*below) and not strangers.is_image(*below)
    ):
        return Reason.BEYOND_BOX
    return None


def check_ends(stack: Stack, box: Box, strangers: Strangers) -> None:
    """Raise `NotSure` if the room may have hidden the top block of `stack`, or made up its
    lowest.
    """
    top, bottom = stack.patches[-1], stack.patches[0]
    spare_above = (top.roof[1] - strangers.window.inward(*box[:2])[1]) / top.width
    if spare_above > _ROOM_FOR_A_TOP_BLOCK and not strangers.is_featureless(*_beyond(stack)[0]):
        raise NotSure(Reason.UNFILLED_BOX)
    if len(stack.patches) > 1 and strangers.is_image(
        bottom.sole[0], sum(stack.rows[:2]) / 2, bottom.width
    ):
        raise NotSure(Reason.REFLECTION)


def check_whole(
    stack: Stack, others: list[Patch], strangers: Strangers, highest: Block, column: Column
) -> None:
    """Raise `NotSure` if the tower may go on above or below `stack`, whose top block is
    `highest`.
    """
    top, bottom, open_top = stack.patches[-1], stack.patches[0], highest.open_top
    above, below = _beyond(stack)
    if not _is_bare_on_top(highest, column) and strangers.is_on_top(*above, open_top):
        raise NotSure(Reason.STRANGER_ON_TOP)
    if strangers.is_on_table(*below) and not strangers.is_image(*below):
        raise NotSure(Reason.STRANGER_BELOW)
    if not open_top and strangers.is_furniture(top):
        raise NotSure(Reason.CAMOUFLAGE)
    for patch in others:
        if _follows(
            patch.sole, top.roof, -1, _GAP_ABOVE, patch, top
        ) and not strangers.is_furniture(patch):
            raise NotSure(Reason.BLOCK_ABOVE)
        if _follows(
            patch.roof, bottom.sole, 1, _GAP_BELOW, patch, bottom
        ) and not strangers.is_furniture(patch):
            raise NotSure(Reason.BLOCK_BELOW)


def real_cause(doubt: NotSure, stack: Stack, strangers: Strangers) -> NotSure:
    """`doubt`, or if a thing behind the tower explains the odd shape, size or colour, a doubt that
    says so.
    """
    if (
        doubt.reason in _OF_THE_OUTLINE
        and max(map(strangers.share_in_background, stack.patches)) > _MERGED
    ):
        return NotSure(Reason.CAMOUFLAGE)
    return doubt


def _is_bare_on_top(block: Block, column: Column) -> bool:
    """Whether the whole top face of `block` shows, so that whatever is seen above it stands behind
    the tower.
    """
    rim = block.top + block.top_face
    width = column.width(block.bottom, rim)
    if not _PLAIN_FACE * width < block.top_face < _UNLIKE_A_SIDE * (block.bottom - rim):
        return False
    # A block that overhangs casts a shadow, whose edge can pass for the front of a top face.
    if column.colour(rim, block.top).max() <= column.colour(block.bottom, rim).max():
        return False
    middle = column.rows(rim, block.top, trim=0.3)
    shown = (column.right[middle] - column.left[middle]) * column.filled[middle]
    return bool(shown.mean() > _WHOLE_FACE * width)


def _beyond(stack: Stack, up: float = _BEYOND, down: float = _BEYOND) -> tuple[Place, Place]:
    """Where one more block would be: so far `up` from `stack`, and so far `down`."""
    top, bottom = stack.patches[-1], stack.patches[0]
    above = top.roof[0], top.roof[1] - up * top.width, top.width
    return above, (bottom.sole[0], bottom.sole[1] + down * bottom.width, bottom.width)


def _follows(
    start: tuple[float, float],
    tip: tuple[float, float],
    down: int,
    gap: float,
    patch: Patch,
    end: Patch,
) -> bool:
    """Whether `patch`, from its point `start`, carries on the tower's `end` within `gap` of that
    one's `tip`.
    """
    aside, along = abs(start[0] - tip[0]) / end.width, down * (start[1] - tip[1]) / end.width
    return (
        aside < _IN_LINE
        and -_OVERLAP < along < gap
        and _LIKE_A_BLOCK[0] < patch.width / end.width < _LIKE_A_BLOCK[1]
    )
