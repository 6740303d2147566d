"""Picks the tower out of the stacks round its calibrated place."""

from opaque_ros.perception.calibration.model import Calibration, Stand
from opaque_ros.perception.reading.blobs import Stack
from opaque_ros.perception.reading.result import NotSure, Reason
from opaque_ros.perception.reading.stacks import Survey
from opaque_ros.perception.reading.unknown_objects import Strangers

# Lengths are in block widths.
_REACH = 2.6
"""How far to the side of its place a tower is looked for."""
_IN_PLACE = 0.8
"""How near to that place a single block must be, to be a tower and not a loose block."""
_FORWARD = 0.9
"""How far below its place a foot may be."""
_BACK = 0.55
"""How far above it, in heights of the shortest block: any further, and it could stand on an unseen
one.
"""
_FAR_BACK = 1.2
"""Up to here, a tower that is out of place is still taken to be meant for the place."""
_DEEPEST_FACE = 0.75
"""What a top face can add to the height of a single block."""
_BLOCK_WIDE = 0.75
"""The narrowest patch that is taken for a whole block."""
_IN_LINE, _NEAR_ABOVE = 0.3, 3.0
"""A block this near to the tower's axis, and this near above its foot, may stand on something
unseen.
"""


def offset_of(stack: Stack, survey: Survey, stand: Stand) -> tuple[float, float]:
    """Of a stack's foot from the calibrated one, across and down."""
    (x, y), width = survey.window.inward(*stand.foot), stand.block_width / survey.window.step
    return (stack.foot[0] - x) / width, (stack.foot[1] - y) / width


def stack_in_place(survey: Survey, calibration: Calibration, strangers: Strangers) -> Stack | None:
    """The tower, or None when its place is surely empty.

    Raises:
        NotSure: when there are two, or something else is there.
    """
    stand, heights = calibration.stand, [look.height for look in calibration.blocks.values()]
    (x, y), width = survey.window.inward(*stand.foot), stand.block_width / survey.window.step
    placed, displaced, astray = [], [], False
    for stack in survey.stacks:
        across, down = offset_of(stack, survey, stand)
        level = -_BACK * min(heights) < down < _FORWARD
        tall = stack.height > (max(heights) + _DEEPEST_FACE) * width
        if level and abs(across) < _IN_PLACE:
            placed.append(stack)
        elif abs(across) >= _REACH or all(strangers.is_furniture(patch) for patch in stack.patches):
            continue
        elif level and (tall or len(stack.patches) > 1):
            displaced.append(stack)
        elif tall and stack.patches[0].width > _BLOCK_WIDE * width and down > -_FAR_BACK:
            astray = True
    if len(placed) == 1 and not any(other.height > placed[0].height for other in displaced):
        return placed[0]
    if len(placed) + len(displaced) > 1:
        raise NotSure(Reason.TWO_STACKS)
    if displaced:
        return displaced[0]
    if astray:
        raise NotSure(Reason.OUT_OF_PLACE)
    for patch in survey.others(None):
        left, top, right, bottom = patch.box
        in_line = (
            left < x + _IN_LINE * width
            and right > x - _IN_LINE * width
            and patch.width > _BLOCK_WIDE * width
        )
        if not (in_line and top < y and bottom > y - _NEAR_ABOVE * width):
            continue
        # Furniture of a block's colour that reaches down to the place could hide a block.
        if bottom > y - min(heights) * width or not strangers.is_furniture(patch):
            raise NotSure(Reason.NONE_IN_PLACE)
    if strangers.is_on_table(x, y - min(heights) * width / 2, width):
        raise NotSure(Reason.STRANGER_IN_PLACE)
    return None
