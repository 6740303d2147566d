"""Finds the whole outline of blocks whose faces differ in shade.

A calibration knows one shade of each block, from its side. The top face was under the next block,
and it catches more light, or mirrors the ceiling. So labelling by the calibrated colours can miss a
face, or take in a lamp behind. Once a block is found, though, its colour and that of the background
right beside it are both known in this very picture, and each pixel nearby can be given to the one
that it resembles more.
"""

import cv2
import numpy as np

from opaque_ros.perception.colour import distance, paint_distance, tone, unclipped
from opaque_ros.perception.images import Array, Box, median, square
from opaque_ros.perception.reading.blobs import Patch, Stack, pieces_of, restacked
from opaque_ros.perception.reading.counting import Block
from opaque_ros.perception.reading.result import NotSure, Reason
from opaque_ros.perception.reading.runs import Column
from opaque_ros.perception.reading.unknown_objects import Strangers

# Lengths are in block widths.
_BESIDE, _ABOVE = 0.7, 1.3
"""How far round a patch its other faces are looked for: to each side, and above the top of the
tower.
"""
_WIDEST_FACE, _DEEPEST_FACE = 0.6, 1.1
"""The most that a face adds to a patch, at a side and on top.

What reaches further is not part of the block.
"""
_SMALLEST_FACE = 0.02
"""The least change that counts, in square widths, leaving out thin lines along the outline."""
_THINNEST, _CORNER = 0.45, 0.3
"""No part of a block is thinner than the first, except within a square as wide as the second round
the rest.
"""
_CONVEX = 0.9
"""The share of its convex hull that a block fills, at the least."""
_JUST_ABOVE = 0.17
"""How far above a patch a missing top face is looked for."""
_SHORTEST_SIDE = 0.35
"""How tall a block's side looks, at the least."""
_BACKGROUND_STRIP = 0.2
"""The width of the strip at each side of a searched region from which the background's colour is
taken.
"""
_BACKGROUND_ROWS = (-0.25, 0.0, 0.25)
"""The background is also taken this far above and below a pixel's row, since its edges slant."""
_SIDE_SAMPLE = 0.5
"""Up to this height above its lower edge, a patch shows the side of a block."""
_SAME_PAINT = 3.5
"""The `paint_distance` within which a pixel can be another face of a block."""
_SAME_FACE, _SAME_SHADE = 1.3, 0.8
"""The `distance` within which a colour cannot be told from a block's side, and within which two
sides are lit alike.
"""


def may_lack_top_face(stack: Stack, strangers: Strangers) -> bool:
    """Whether something shows just above `stack` that is not beside it.

    This is quick, and `with_all_faces` is not.
    """
    top = stack.patches[-1]
    return strangers.stands_out(top.roof[0], top.roof[1] - _JUST_ABOVE * top.width, top.width)


def with_all_faces(stack: Stack, strangers: Strangers, width: float) -> Stack | None:
    """`stack` with each patch redrawn to its blocks' outline, or None if that changes nothing or
    leaves no stack.
    """
    patches = [_redrawn(patch, stack, strangers, width) for patch in stack.patches]
    if all(new is old for new, old in zip(patches, stack.patches, strict=True)):
        return None
    return restacked(patches)


def check_only_faces_changed(
    blocks: list[Block], before: Stack, after: Stack, column: Column, strangers: Strangers
) -> None:
    """Raise `NotSure` if `blocks`, counted in the redrawn stack `after`, may owe a block to the
    redrawing, or lack one.

    A paler or darker block that was never calibrated is as like a known one as a face is. So every
    block's side must have the calibrated shade, and the top must have a clean outline with nothing
    new above it. What was cut off the top stands behind the tower only if a top face shows in front
    of it.
    """
    _check_sides(blocks, column, strangers)
    highest, width, (x, roof) = blocks[-1], before.patches[0].width, after.patches[-1].roof
    if highest.bottom - before.rows[-1] < _SHORTEST_SIDE * width or not _is_convex_on_top(
        after, highest
    ):
        raise NotSure(Reason.STRANGER_ON_TOP)
    was_cut = roof - before.rows[-1] > _JUST_ABOVE * width
    if not (highest.open_top and was_cut) and strangers.is_new_at(
        x, roof - _JUST_ABOVE * width, width
    ):
        raise NotSure(Reason.STRANGER_ON_TOP)
    if was_cut and not highest.open_top:
        raise NotSure(Reason.CAMOUFLAGE)


def _check_sides(blocks: list[Block], column: Column, strangers: Strangers) -> None:
    """Raise `NotSure` unless each block's side has its calibrated shade, and the shade of its
    namesakes.
    """
    palette = strangers.palette
    lowest_sides: dict[str, Array] = {}
    for block in blocks:
        colour = column.colour(block.bottom, block.top + block.top_face)
        # A channel may have been overexposed in only one of the two pictures.
        side, brighter = tone(np.array([colour, unclipped(colour)]) * strangers.gain)
        to_calibrated = distance(side, tone(palette.colours[block.name])).min()
        if min(to_calibrated, palette.distance_to(block.name, brighter)) > _SAME_FACE:
            raise NotSure(Reason.UNKNOWN_COLOUR, block.name)
        if distance(side, lowest_sides.setdefault(block.name, side)) > _SAME_SHADE:
            raise NotSure(Reason.MIXED_COLOURS, block.name)


def _redrawn(patch: Patch, stack: Stack, strangers: Strangers, width: float) -> Patch:
    """`patch` with all its faces and no background, or `patch` itself if they are not plain to see
    or it had them.
    """
    left, top, right, bottom = patch.box
    beside = round(_BESIDE * width)
    above = round(_ABOVE * width) if patch is stack.patches[-1] else 0
    region = (
        max(0, left - beside),
        max(0, top - above),
        min(strangers.window.pixels.shape[1], right + beside),
        bottom,
    )
    own = _mask_in(patch, region)
    painted = _has_its_paint(patch, own, region, strangers, width)
    for other in stack.patches:
        if other is not patch:
            painted &= ~_mask_in(other, region)
    pieces = pieces_of(_solid_part(painted, width), patch.family, region[:2], width)
    whole = max(
        pieces, key=lambda piece: np.count_nonzero(_mask_in(piece, region) & own), default=patch
    )
    spreads = max(left - whole.box[0], whole.box[2] - right) > _WIDEST_FACE * width
    if spreads or top - whole.box[1] > _DEEPEST_FACE * width:
        return patch
    changed = np.count_nonzero(cv2.erode((_mask_in(whole, region) ^ own).view(np.uint8), square(3)))
    return whole if changed > _SMALLEST_FACE * width**2 else patch


def _has_its_paint(
    patch: Patch, own: Array, region: Box, strangers: Strangers, width: float
) -> Array:
    """Which pixels of `region` are more like the paint of `patch`, whose mask there is `own`, than
    the background.
    """
    left, top, right, bottom = region
    colours = strangers.window.pixels[top:bottom, left:right] * strangers.gain
    side = np.s_[-round(_SIDE_SAMPLE * width) - 1 :]
    shades = tone(
        np.vstack([median(colours[side][own[side]]), strangers.palette.colours_of(patch.family)])
    )
    tones = tone(colours)
    to_paint = paint_distance(tones, shades[:, None, None]).min(0)
    to_background = distance(tones, _background_by_row(colours, width)[:, :, None]).min(0)
    if (backdrop := strangers.backdrop_in(region)) is not None:
        to_background = np.minimum(to_background, distance(tones, tone(backdrop)))
    # A block in front of its own colour must not be cut away with the background.
    unmistakable = own & (distance(tones, shades[0]) < _SAME_FACE)
    return np.asarray(unmistakable | (to_paint < np.minimum(to_background, _SAME_PAINT)))


def _solid_part(mask: Array, width: float) -> Array:
    """`mask` without the streaks and spurs that a cluttered background adds to a block.

    Corners are kept.
    """
    core, corner = (square(2 * round(share * width / 2) + 1) for share in (_THINNEST, _CORNER))
    bulk = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_CLOSE, square(3))
    return np.asarray(mask & cv2.dilate(cv2.morphologyEx(bulk, cv2.MORPH_OPEN, core), corner))


def _is_convex_on_top(stack: Stack, block: Block) -> bool:
    """Whether the outline of the top `block` of `stack` has no dents, as a block's has not."""
    patch = stack.patches[-1]
    mask = patch.mask[: max(1, round(block.bottom) - patch.box[1])]
    hull = cv2.fillConvexPoly(np.zeros_like(mask), cv2.convexHull(cv2.findNonZero(mask)), (1,))
    return bool(cv2.countNonZero(mask) > _CONVEX * cv2.countNonZero(hull))


def _background_by_row(colours: Array, width: float) -> Array:
    """Several tones for each row of a region, from both its ends."""
    strip, rows = max(2, round(_BACKGROUND_STRIP * width)), np.arange(len(colours))
    ends = [tone(median(end.swapaxes(0, 1))) for end in (colours[:, :strip], colours[:, -strip:])]
    shifts = [round(shift * width) for shift in _BACKGROUND_ROWS]
    return np.array([end.take(rows + shift, 0, mode="clip") for end in ends for shift in shifts])


def _mask_in(patch: Patch, region: Box) -> Array:
    """Which pixels of `region` belong to `patch`."""
    shift = np.array([[1, 0, patch.box[0] - region[0]], [0, 1, patch.box[1] - region[1]]], float)
    return cv2.warpAffine(patch.mask, shift, (region[2] - region[0], region[3] - region[1])) > 0
