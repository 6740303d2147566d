"""Chains blobs into stacks, and picks the one that is the tower.

Constants are in block widths unless stated otherwise.
"""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from opaque_ros.perception.calibration.model import Calibration, Stand
from opaque_ros.perception.colour import Palette
from opaque_ros.perception.images import Array, BgrImage, Box, Point, Roi
from opaque_ros.perception.reading.blobs import Blob, find_blobs
from opaque_ros.perception.reading.reflections import remove_reflection
from opaque_ros.perception.reading.result import NotSure, Reason
from opaque_ros.perception.reading.unknown_objects import Spot, UnknownObjectDetector

BOX_WIDTH = 1.3  # the usual width of a box that a user draws around a tower
MAX_TOP_FACE = 0.75  # the most that a top face adds to a block's height

# When one blob stands on another.
_MAX_GAP, _MAX_OVERLAP = 0.3, 1.0  # between their boxes
_CONTACT_DISTANCE, _CONTACT_PIXELS = 0.15, 2  # edges touch within the sum of these
_MIN_CONTACT_LENGTH = 0.25

# Where to look.
_SEARCH_SIDEWAYS, _SEARCH_BELOW = 4.0, 2.5  # from the calibrated foot
_BOX_MARGINS = 1.05, 1.3  # box widths beside a box, and above and below it
_MIN_INSIDE_BOX = 0.4  # as a fraction of a stack's area

# Which stack is the tower, by the offset of its foot from the calibrated one.
_IN_PLACE_SIDEWAYS = 0.8  # further out, a single block is a loose one
_MAX_SIDEWAYS = 2.6
_MAX_FORWARD = 0.9
_MAX_BACK = 0.55  # heights of the shortest block; further back, it could stand on an unseen one
_OUT_OF_PLACE_BACK = 1.2  # up to here, a tall stack was meant to be the tower
_MIN_BLOCK_WIDTH = 0.75
_AXIS_TOLERANCE, _MAX_HOVER = 0.3, 3.0  # a block within these of the foot may be on an unseen one


@dataclass(frozen=True)
class Stack:
    """Blobs that stand on one another, bottom up, and the rows below, between and above them."""

    blobs: tuple[Blob, ...]
    rows: tuple[float, ...]

    @classmethod
    def from_blobs(cls, blobs: list[Blob]) -> "Stack | None":
        """Stack `blobs` in this order, or return None if one does not stand on the one before."""
        rows = [blobs[0].bottom_centre[1]]
        for lower, upper in itertools.pairwise(blobs):
            row = _contact_row(lower, upper)
            if row is None:
                return None
            rows.append(row)
        return cls(tuple(blobs), (*rows, blobs[-1].top_centre[1]))

    @property
    def foot(self) -> Point:
        """The middle of the lowest edge."""
        return self.blobs[0].bottom_centre

    @property
    def height(self) -> float:
        """In pixels."""
        return self.rows[0] - self.rows[-1]

    def spans(self) -> list[tuple[Blob, float, float]]:
        """Each blob with its bottom and top rows."""
        return list(zip(self.blobs, self.rows, self.rows[1:], strict=False))

    def covers(self, other: "Stack") -> bool:
        """Whether the centre of every blob of `other` is a pixel of this stack."""
        for left, top, right, bottom in (blob.box for blob in other.blobs):
            centre = (left + right) // 2, (top + bottom) // 2
            if not any(blob.contains(*centre) for blob in self.blobs):
                return False
        return True


def find_stacks(blobs: list[Blob]) -> list[Stack]:
    """Group blobs into stacks, starting from the lowest. A single blob is a stack too."""
    remaining = sorted(blobs, key=lambda blob: -blob.box[3])
    stacks = []
    while remaining:
        chain = [remaining.pop(0)]
        rows = [chain[0].bottom_centre[1]]
        while contact := _largest_blob_on(chain[-1], remaining):
            upper, row = contact
            remaining.remove(upper)
            chain.append(upper)
            rows.append(row)
        stacks.append(Stack(tuple(chain), (*rows, chain[-1].top_centre[1])))
    return stacks


def _largest_blob_on(lower: Blob, candidates: list[Blob]) -> tuple[Blob, float] | None:
    for upper in sorted(candidates, key=lambda blob: -blob.area):
        row = _contact_row(lower, upper)
        if row is not None:
            return upper, row
    return None


def _contact_row(lower: Blob, upper: Blob) -> float | None:
    """The row at which `upper` rests on `lower`, or None if it does not."""
    left, right = max(lower.box[0], upper.box[0]), min(lower.box[2], upper.box[2])
    if right <= left or upper.box[1] >= lower.box[1]:
        return None
    width = min(lower.width, upper.width)
    if not -_MAX_GAP * width < upper.box[3] - lower.box[1] < _MAX_OVERLAP * width:
        return None
    tops = lower.column_extents[0][left - lower.box[0] : right - lower.box[0]]
    bottoms = upper.column_extents[1][left - upper.box[0] : right - upper.box[0]]
    gaps = tops - bottoms
    contact_gaps = gaps[np.abs(gaps) <= _CONTACT_PIXELS + _CONTACT_DISTANCE * width]
    if len(contact_gaps) < _MIN_CONTACT_LENGTH * width:
        return None
    # The lower block's top face shows around the upper block, so only the upper's edge is used.
    return upper.bottom_centre[1] + float(contact_gaps.mean() / 2)


def roi_around_box(image: BgrImage, box: Box, block_width: float) -> Roi:
    """Crop to `box`, with enough margin to see whether the tower continues beyond it."""
    left, top, right, bottom = box
    across, down = (margin * (right - left) for margin in _BOX_MARGINS)
    return Roi.crop(image, (left - across, top - down, right + across, bottom + down), block_width)


@dataclass(frozen=True)
class Segmentation:
    """The stacks in a region of interest, whose colours `gain` brings to the calibrated light."""

    roi: Roi
    gain: Array
    stacks: list[Stack]

    @classmethod
    def of(
        cls,
        roi: Roi,
        gain: Array,
        palette: Palette,
        block_width: float,
        within: Array | None = None,
    ) -> "Segmentation":
        """Segment `roi`, or only `within` a mask. `block_width` is in the full image's pixels."""
        blobs = find_blobs(roi.pixels, gain, palette, block_width / roi.step, within)
        return cls(roi, gain, find_stacks(blobs))

    @classmethod
    def around_stand(
        cls, image: BgrImage, stand: Stand, gain: Array, palette: Palette
    ) -> "Segmentation":
        """Segment the region around the tower's calibrated place, leaving out reflections."""
        x, y = stand.foot
        shift_at_top = stand.slant * y
        left = x + min(shift_at_top, 0) - _SEARCH_SIDEWAYS * stand.block_width
        right = x + max(shift_at_top, 0) + _SEARCH_SIDEWAYS * stand.block_width
        bottom = y + _SEARCH_BELOW * stand.block_width
        roi = Roi.crop(image, (left, 0, right, bottom), stand.block_width)
        foot, width = roi.local_point(x, y), stand.block_width / roi.step
        blobs = []
        for blob in find_blobs(roi.pixels, gain, palette, width):
            blobs += remove_reflection(blob, roi.pixels, foot, width, palette, gain)
        return cls(roi, gain, find_stacks(blobs))

    def stacks_in(self, box: Box) -> list[Stack]:
        """The stacks that lie substantially inside a box of the full image, the largest first."""
        left, top, right, bottom = (round(edge) for edge in self.roi.local_box(box))

        def area_inside(stack: Stack) -> int:
            area = 0
            for blob in stack.blobs:
                x, y = blob.box[:2]
                rows = slice(max(0, top - y), max(0, bottom - y))
                columns = slice(max(0, left - x), max(0, right - x))
                area += int(np.count_nonzero(blob.mask[rows, columns]))
            return area

        inside = [
            stack
            for stack in self.stacks
            if area_inside(stack) > _MIN_INSIDE_BOX * sum(blob.area for blob in stack.blobs)
        ]
        return sorted(inside, key=area_inside, reverse=True)

    def blobs_outside(self, stack: Stack | None) -> list[Blob]:
        """Every blob that is not in `stack`."""
        return [blob for other in self.stacks if other is not stack for blob in other.blobs]

    def replacing(self, old: Stack, new: Stack) -> "Segmentation":
        """With `new` in place of `old`, and without the stacks that were only faces of `new`."""
        others = [stack for stack in self.stacks if stack is not old and not new.covers(stack)]
        return replace(self, stacks=[new, *others])


def foot_offset(stack: Stack, roi: Roi, stand: Stand) -> tuple[float, float]:
    """How far right of and below the calibrated foot a stack's foot is, in block widths."""
    x, y = roi.local_point(*stand.foot)
    width = stand.block_width / roi.step
    return (stack.foot[0] - x) / width, (stack.foot[1] - y) / width


def find_tower(
    segmentation: Segmentation, calibration: Calibration, detector: UnknownObjectDetector
) -> Stack | None:
    """The stack at the calibrated place, or None if that place is surely empty.

    Raises:
        NotSure: if two stacks could be the tower, or something else is there.
    """
    roi, stand = segmentation.roi, calibration.stand
    width = stand.block_width / roi.step
    heights = [block.height for block in calibration.blocks.values()]
    in_place, to_one_side, out_of_place = [], [], []
    for stack in segmentation.stacks:
        across, down = foot_offset(stack, roi, stand)
        is_level = -_MAX_BACK * min(heights) < down < _MAX_FORWARD
        is_tall = stack.height > (max(heights) + MAX_TOP_FACE) * width
        is_wide = stack.blobs[0].width > _MIN_BLOCK_WIDTH * width
        if is_level and abs(across) < _IN_PLACE_SIDEWAYS:
            in_place.append(stack)
        elif abs(across) >= _MAX_SIDEWAYS or all(map(detector.is_background, stack.blobs)):
            continue
        elif is_level and (is_tall or len(stack.blobs) > 1):
            to_one_side.append(stack)
        elif is_tall and is_wide and down > -_OUT_OF_PLACE_BACK:
            out_of_place.append(stack)

    if len(in_place) == 1 and all(other.height <= in_place[0].height for other in to_one_side):
        return in_place[0]
    if len(in_place) + len(to_one_side) > 1:
        raise NotSure(Reason.TWO_STACKS)
    if to_one_side:
        return to_one_side[0]
    if out_of_place:
        raise NotSure(Reason.OUT_OF_PLACE)
    foot = Spot(*roi.local_point(*stand.foot), width)
    _check_place_is_empty(segmentation, foot, min(heights) * width, detector)
    return None


def _check_place_is_empty(
    segmentation: Segmentation, foot: Spot, block_height: float, detector: UnknownObjectDetector
) -> None:
    x, y, width = foot
    for blob in segmentation.blobs_outside(None):
        left, top, right, bottom = blob.box
        on_axis = left < x + _AXIS_TOLERANCE * width and right > x - _AXIS_TOLERANCE * width
        just_above = top < y and bottom > y - _MAX_HOVER * width
        if not (on_axis and just_above and blob.width > _MIN_BLOCK_WIDTH * width):
            continue
        # Even background could hide a block, if it has a block's colour and reaches the place.
        if bottom > y - block_height or not detector.is_background(blob):
            raise NotSure(Reason.NONE_IN_PLACE)
    if detector.has_object_on_table(Spot(x, y - block_height / 2, width)):
        raise NotSure(Reason.STRANGER_IN_PLACE)
