"""Reasons to distrust a stack that could be counted: it may not be blocks, or not the whole tower.

Each `check_` function raises `NotSure` or returns nothing. Constants are in block widths unless
stated otherwise.
"""

import statistics

import numpy as np

from opaque_ros.perception.colour import Palette, colour_differences, to_hsv, unclip
from opaque_ros.perception.images import OVEREXPOSED, Array, Box, Roi
from opaque_ros.perception.reading.blobs import Blob
from opaque_ros.perception.reading.counting import CountedBlock
from opaque_ros.perception.reading.perspective import magnification
from opaque_ros.perception.reading.result import NotSure, Reason
from opaque_ros.perception.reading.runs import RowProfile
from opaque_ros.perception.reading.stacks import Stack
from opaque_ros.perception.reading.unknown_objects import Spot, UnknownObjectDetector

# The shape of a block.
_ROW_WIDTH_RANGE = 0.75, 1.3
_MAX_ODD_ROWS = 0.2  # the fraction of its rows that may be outside that range
_MIN_FILL = 0.75  # the fraction of its pixels that must have its colour
_BLOCK_WIDTH_RANGE = 0.66, 1.55  # a turned block is up to √2 times as wide

# How far two blocks of one name may differ in hue: a fraction of the way to the most similar other
# block, within limits that are colour distances.
_HUE_FRACTION = 0.33
_HUE_FRACTION_OVEREXPOSED = 0.2  # overexposure brings hues together
_HUE_LIMITS = 1.0, 3.5

# The ends of the tower.
_NEXT_BLOCK_DISTANCE = 0.4  # from an end to where the middle of another block is sought
_ROOM_FOR_A_BLOCK = 0.33  # a box with this much to spare may hold a block that was not found
_ROOM_FOR_A_TOP_BLOCK = 0.7  # with this much, even an apparent top face may have been a block
_MAX_OVERHANG_ABOVE, _MAX_OVERHANG_BELOW = 0.5, 0.3  # a tight box may leave out the top face
_MIN_TOP_FACE_DEPTH, _MIN_TOP_FACE_WIDTH = 0.16, 0.75  # for nothing to be standing on it
_MAX_TOP_FACE_RATIO = 0.8  # to its block's front face; a deeper one could be another block

# A separate blob that may be a part of the tower, with something hiding the rest.
_MAX_OFF_AXIS = 0.75
_DETACHED_WIDTH_RANGE = 0.7, 1.6
_MAX_GAP_ABOVE, _MAX_GAP_BELOW = 4.0, 2.0
_MAX_OVERLAP = 0.5  # a top face reaches this far behind the block above it

_CAMOUFLAGE_FRACTION = 0.15  # of a blob that has its colour in the background too
_CAMOUFLAGE_SYMPTOMS = (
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


def check_shapes(
    blocks: list[CountedBlock], profile: RowProfile, taper: float, expected_width: float | None
) -> None:
    """Check that each block is solid, and as wide as expected or else as wide as the others."""
    widths = [profile.width(block.bottom, block.top) for block in blocks]
    rises = np.array([blocks[0].bottom - (block.bottom + block.top) / 2 for block in blocks])
    widths_at_foot = (widths / magnification(rises, taper)).tolist()
    usual_width = expected_width or statistics.median(widths_at_foot)
    for index, block in enumerate(blocks):
        # The top face narrows toward the back, so the top block is examined below it.
        top = (2 * block.top + block.bottom) / 3 if block is blocks[-1] else block.top
        rows = profile.between(block.bottom, top, trim=0.25)
        row_widths = (profile.widths[rows] / widths[index]).tolist()
        odd_rows = sum(not _is_within(width, _ROW_WIDTH_RANGE) for width in row_widths)
        is_ragged = odd_rows > _MAX_ODD_ROWS * len(row_widths)
        is_hollow = profile.fill[rows].sum() < _MIN_FILL * len(row_widths)
        has_usual_width = _is_within(widths_at_foot[index] / usual_width, _BLOCK_WIDTH_RANGE)
        if is_ragged or is_hollow or not has_usual_width:
            raise NotSure(Reason.MISSHAPEN, index + 1, block.name)


def check_colours(
    blocks: list[CountedBlock], profile: RowProfile, palette: Palette, gain: Array
) -> None:
    """Check that blocks with one name have one hue. An uncalibrated block would not."""
    for name in dict.fromkeys(block.name for block in blocks):
        namesakes = [block for block in blocks if block.name == name]
        if len(namesakes) < 2:
            continue
        colours = np.array([profile.colour(block.bottom, block.top) for block in namesakes])
        hsv = to_hsv(unclip(colours) * gain)
        hue_differences, _, _ = colour_differences(hsv[:, None], hsv[None], same_image=True)
        similar = [other for other in palette.classes[palette.class_of(name)] if other != name]
        separations = [palette.separation(name, other, same_image=True) for other in similar]
        fraction = _HUE_FRACTION_OVEREXPOSED if colours.max() > OVEREXPOSED else _HUE_FRACTION
        limit = np.clip(fraction * min(separations, default=np.inf), *_HUE_LIMITS)
        if np.abs(hue_differences).max() > limit:
            raise NotSure(Reason.MIXED_COLOURS, name)


def check_in_view(stack: Stack, roi: Roi, top_face_seen: bool, foot_cropped: bool) -> None:
    """Check that `stack` reaches no edge of `roi` beyond which it could continue."""
    rows, columns = roi.pixels.shape[:2]
    if stack.blobs[-1].box[1] <= 0 and not top_face_seen:
        raise NotSure(Reason.TOP_OUT_OF_VIEW)
    if stack.blobs[0].box[3] >= rows and not foot_cropped:
        raise NotSure(Reason.FOOT_OUT_OF_VIEW)
    if any(blob.box[0] <= 0 or blob.box[2] >= columns for blob in stack.blobs):
        raise NotSure(Reason.SIDE_OUT_OF_VIEW)


def check_ends_in_place(
    stack: Stack,
    other_blobs: list[Blob],
    detector: UnknownObjectDetector,
    top_block: CountedBlock,
    profile: RowProfile,
) -> None:
    """Check that a tower at its calibrated place continues neither above nor below `stack`."""
    top, bottom = stack.blobs[-1], stack.blobs[0]
    below = _spot_below(stack)
    may_be_covered = not _shows_whole_top_face(top_block, profile)
    if may_be_covered and detector.has_object_on_top(spot_above(stack), top_block.top_face_seen):
        raise NotSure(Reason.STRANGER_ON_TOP)
    if detector.has_object_on_table(below) and not detector.is_reflection(below):
        raise NotSure(Reason.STRANGER_BELOW)
    if not top_block.top_face_seen and detector.is_background(top):
        raise NotSure(Reason.CAMOUFLAGE)
    for blob in other_blobs:
        if _may_continue(top, blob, upward=True) and not detector.is_background(blob):
            raise NotSure(Reason.BLOCK_ABOVE)
        if _may_continue(bottom, blob, upward=False) and not detector.is_background(blob):
            raise NotSure(Reason.BLOCK_BELOW)


def check_ends_in_box(
    stack: Stack, box: Box, detector: UnknownObjectDetector, top_face_seen: bool
) -> None:
    """Check that `stack` is the whole of the tower in `box`, and no more than that."""
    if reason := box_mismatch(stack, box, detector, top_face_seen):
        raise NotSure(reason)
    room_above, _ = _room_in_box(stack, box, detector.roi)
    if room_above > _ROOM_FOR_A_TOP_BLOCK and not detector.is_featureless(spot_above(stack)):
        raise NotSure(Reason.UNFILLED_BOX)
    lowest = Spot(stack.foot[0], (stack.rows[0] + stack.rows[1]) / 2, stack.blobs[0].width)
    if len(stack.blobs) > 1 and detector.is_reflection(lowest):
        raise NotSure(Reason.REFLECTION)


def box_mismatch(
    stack: Stack, box: Box, detector: UnknownObjectDetector, top_face_seen: bool
) -> Reason | None:
    """Why `stack` may not fill `box`, or may not end where the box does.

    The user's box is trusted, so what is outside it counts only if it is clearly a block.
    """
    room_above, room_below = _room_in_box(stack, box, detector.roi)
    if room_above < -_MAX_OVERHANG_ABOVE or room_below < -_MAX_OVERHANG_BELOW:
        return Reason.BEYOND_BOX
    if room_above > _ROOM_FOR_A_BLOCK:
        spot = spot_above(stack, min(room_above / 2, _NEXT_BLOCK_DISTANCE))
        occupied = detector.stands_out(spot) if top_face_seen else not detector.is_featureless(spot)
        if occupied:
            return Reason.UNFILLED_BOX
    if room_below > _ROOM_FOR_A_BLOCK:
        spot = _spot_below(stack, min(room_below / 2, _NEXT_BLOCK_DISTANCE))
        if not (detector.is_featureless(spot) or detector.is_reflection(spot)):
            return Reason.UNFILLED_BOX
    if detector.has_block(spot_above(stack), top_face_seen):
        return Reason.BEYOND_BOX
    below = _spot_below(stack)
    if detector.has_block(below) and not detector.is_reflection(below):
        return Reason.BEYOND_BOX
    return None


def root_cause(doubt: NotSure, stack: Stack, detector: UnknownObjectDetector) -> NotSure:
    """Blame the background for an odd shape, size or colour, if it has merged with the tower."""
    if doubt.reason not in _CAMOUFLAGE_SYMPTOMS:
        return doubt
    merged = max(map(detector.background_fraction, stack.blobs)) > _CAMOUFLAGE_FRACTION
    return NotSure(Reason.CAMOUFLAGE) if merged else doubt


def spot_above(stack: Stack, distance: float = _NEXT_BLOCK_DISTANCE) -> Spot:
    """The spot `distance` block widths above the top of `stack`."""
    (x, y), width = stack.blobs[-1].top_centre, stack.blobs[-1].width
    return Spot(x, y - distance * width, width)


def _spot_below(stack: Stack, distance: float = _NEXT_BLOCK_DISTANCE) -> Spot:
    (x, y), width = stack.foot, stack.blobs[0].width
    return Spot(x, y + distance * width, width)


def _room_in_box(stack: Stack, box: Box, roi: Roi) -> tuple[float, float]:
    """How far `box` reaches above and below `stack`, in block widths."""
    _, box_top, _, box_bottom = roi.local_box(box)
    top, bottom = stack.blobs[-1], stack.blobs[0]
    return (top.top_centre[1] - box_top) / top.width, (box_bottom - stack.foot[1]) / bottom.width


def _shows_whole_top_face(block: CountedBlock, profile: RowProfile) -> bool:
    """If so, whatever is seen above the block stands behind the tower, not on it."""
    rim = block.top + block.top_face
    width, front_height = profile.width(block.bottom, rim), block.bottom - rim
    if not _MIN_TOP_FACE_DEPTH * width < block.top_face < _MAX_TOP_FACE_RATIO * front_height:
        return False
    # A top face is brighter than the front. A darker one may be an overhanging block's shadow.
    if profile.colour(rim, block.top).max() <= profile.colour(block.bottom, rim).max():
        return False
    rows = profile.between(rim, block.top, trim=0.3)
    visible_width = (profile.widths[rows] * profile.fill[rows]).mean()
    return bool(visible_width > _MIN_TOP_FACE_WIDTH * width)


def _may_continue(end: Blob, other: Blob, upward: bool) -> bool:
    """Whether `other` is placed and sized like a continuation of the tower beyond its `end`."""
    upper, lower = (other, end) if upward else (end, other)
    off_axis = abs(upper.bottom_centre[0] - lower.top_centre[0]) / end.width
    gap = (lower.top_centre[1] - upper.bottom_centre[1]) / end.width
    return (
        off_axis < _MAX_OFF_AXIS
        and -_MAX_OVERLAP < gap < (_MAX_GAP_ABOVE if upward else _MAX_GAP_BELOW)
        and _is_within(other.width / end.width, _DETACHED_WIDTH_RANGE)
    )


def _is_within(value: float, bounds: tuple[float, float]) -> bool:
    return bounds[0] < value < bounds[1]
