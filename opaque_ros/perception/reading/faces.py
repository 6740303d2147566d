"""Segments a stack again, to take in the faces whose shade the calibration never saw.

A calibration knows one shade of each block, from its side. Its top face was under the next block,
and catches more light or mirrors the ceiling. So the calibrated colours can miss a face, or take in
a lamp behind the tower. Once a block has been found, though, this very image gives both its colour
and that of the background beside it, and each pixel nearby can be assigned to the closer of them.

Constants are in block widths unless stated otherwise.
"""

import cv2
import numpy as np

from opaque_ros.perception.colour import colour_distance, face_distance, to_hsv, unclip
from opaque_ros.perception.images import Array, Box, kernel, median
from opaque_ros.perception.reading.blobs import Blob, blobs_in_mask
from opaque_ros.perception.reading.checks import spot_above
from opaque_ros.perception.reading.counting import CountedBlock
from opaque_ros.perception.reading.result import NotSure, Reason
from opaque_ros.perception.reading.runs import RowProfile
from opaque_ros.perception.reading.stacks import Stack
from opaque_ros.perception.reading.unknown_objects import Spot, UnknownObjectDetector

_JUST_ABOVE = 0.17  # where a missing top face is looked for
_SEARCH_BESIDE, _SEARCH_ABOVE = 0.7, 1.3
_MAX_GROWTH_BESIDE, _MAX_GROWTH_ABOVE = 0.6, 1.1  # what reaches further is not part of the block
_MIN_CHANGED_AREA = 0.02  # square block widths, not counting thin lines along the outline
_MIN_THICKNESS = 0.45  # of any part of a block, except its corners
_CORNER_SIZE = 0.3
_MIN_SOLIDITY = 0.9  # the fraction of its convex hull that a block fills
_MIN_FRONT_HEIGHT = 0.35
_FRONT_SAMPLE_HEIGHT = 0.5  # up to here, a blob surely shows a block's front
_BACKGROUND_STRIP_WIDTH = 0.2  # at each side of the searched region
_BACKGROUND_ROW_OFFSETS = -0.25, 0.0, 0.25  # edges in the background may slant

_MAX_OTHER_FACE_DISTANCE = 3.5  # as a `face_distance`
_MAX_SAME_FACE_DISTANCE = 1.3  # as a `colour_distance`
_MAX_SAME_LIGHT_DISTANCE = 0.8  # the same, between the fronts of two blocks of one name


def may_lack_top_face(stack: Stack, detector: UnknownObjectDetector) -> bool:
    """Whether something stands out just above `stack`. This is much quicker than `resegment`."""
    return detector.stands_out(spot_above(stack, _JUST_ABOVE))


def resegment(stack: Stack, detector: UnknownObjectDetector, block_width: float) -> Stack | None:
    """Return `stack` with all its faces, or None if that changes nothing or breaks it apart."""
    blobs = [_resegment_blob(blob, stack, detector, block_width) for blob in stack.blobs]
    if tuple(blobs) == stack.blobs:
        return None
    return Stack.from_blobs(blobs)


def check_only_faces_changed(
    blocks: list[CountedBlock],
    before: Stack,
    after: Stack,
    profile: RowProfile,
    detector: UnknownObjectDetector,
) -> None:
    """Raise `NotSure` if resegmenting may have added a block to `blocks`, or removed one.

    An uncalibrated block that is paler or darker than a known one looks just like a face of it. So
    every block's front must have its calibrated shade, and the top must have a clean outline with
    nothing new above it. What was cut off the top is known to stand behind the tower only if a top
    face shows in front of it.
    """
    _check_front_shades(blocks, profile, detector)
    top_block, width = blocks[-1], before.blobs[0].width
    had_a_front = top_block.bottom - before.rows[-1] >= _MIN_FRONT_HEIGHT * width
    if not had_a_front or not _is_convex(after.blobs[-1], top_block):
        raise NotSure(Reason.STRANGER_ON_TOP)
    x, top = after.blobs[-1].top_centre
    was_cut = top - before.rows[-1] > _JUST_ABOVE * width
    if was_cut and top_block.top_face_seen:
        return
    if detector.is_new(Spot(x, top - _JUST_ABOVE * width, width)):
        raise NotSure(Reason.STRANGER_ON_TOP)
    if was_cut:
        raise NotSure(Reason.CAMOUFLAGE)


def _check_front_shades(
    blocks: list[CountedBlock], profile: RowProfile, detector: UnknownObjectDetector
) -> None:
    """Each front must match its calibrated shade, and the lowest block of the same name."""
    palette = detector.palette
    lowest_fronts: dict[str, Array] = {}
    for block in blocks:
        colour = profile.colour(block.bottom, block.top + block.top_face)
        # A channel may have clipped in only one of the two images, so both forms are compared.
        front, unclipped = to_hsv(np.array([colour, unclip(colour)]) * detector.gain)
        distance = colour_distance(front, to_hsv(palette.bgr[block.name])).min()
        if min(distance, palette.distance_to(block.name, unclipped)) > _MAX_SAME_FACE_DISTANCE:
            raise NotSure(Reason.UNKNOWN_COLOUR, block.name)
        lowest = lowest_fronts.setdefault(block.name, front)
        if colour_distance(front, lowest) > _MAX_SAME_LIGHT_DISTANCE:
            raise NotSure(Reason.MIXED_COLOURS, block.name)


def _is_convex(top_blob: Blob, top_block: CountedBlock) -> bool:
    mask = top_blob.mask[: max(1, round(top_block.bottom) - top_blob.box[1])]
    hull = cv2.fillConvexPoly(np.zeros_like(mask), cv2.convexHull(cv2.findNonZero(mask)), (1,))
    return bool(cv2.countNonZero(mask) > _MIN_SOLIDITY * cv2.countNonZero(hull))


def _resegment_blob(
    blob: Blob, stack: Stack, detector: UnknownObjectDetector, width: float
) -> Blob:
    """A new blob with all the faces of `blob`, or `blob` itself if there is no clear change."""
    left, top, right, bottom = blob.box
    beside = round(_SEARCH_BESIDE * width)
    above = round(_SEARCH_ABOVE * width) if blob is stack.blobs[-1] else 0
    last_column = detector.roi.pixels.shape[1]
    region = max(0, left - beside), max(0, top - above), min(last_column, right + beside), bottom

    old_mask = blob.mask_in(region)
    mask = _classify_pixels(blob, old_mask, region, detector, width)
    for other in stack.blobs:
        if other is not blob:
            mask &= ~other.mask_in(region)
    pieces = blobs_in_mask(_without_spurs(mask, width), blob.colour_class, region[:2], width)
    new = max(
        pieces, key=lambda piece: np.count_nonzero(piece.mask_in(region) & old_mask), default=blob
    )

    growth_beside, growth_above = max(left - new.box[0], new.box[2] - right), top - new.box[1]
    if growth_beside > _MAX_GROWTH_BESIDE * width or growth_above > _MAX_GROWTH_ABOVE * width:
        return blob
    changed = cv2.erode((new.mask_in(region) ^ old_mask).view(np.uint8), kernel(3))
    return new if np.count_nonzero(changed) > _MIN_CHANGED_AREA * width**2 else blob


def _classify_pixels(
    blob: Blob, blob_mask: Array, region: Box, detector: UnknownObjectDetector, width: float
) -> Array:
    """A mask of the pixels in `region` that are more like `blob` than like the background."""
    left, top, right, bottom = region
    colours = detector.roi.pixels[top:bottom, left:right] * detector.gain
    hsv = to_hsv(colours)
    front_rows = np.s_[-round(_FRONT_SAMPLE_HEIGHT * width) - 1 :]
    front = median(colours[front_rows][blob_mask[front_rows]])
    shades = to_hsv(np.vstack([front, detector.palette.class_colours(blob.colour_class)]))
    to_block = face_distance(hsv, shades[:, None, None]).min(0)

    to_background = colour_distance(hsv, _background_by_row(colours, width)[:, :, None]).min(0)
    background = detector.background_in(region)
    if background is not None:
        to_background = np.minimum(to_background, colour_distance(hsv, to_hsv(background)))

    # A block in front of its own colour must not be cut away with the background.
    surely_block = blob_mask & (colour_distance(hsv, shades[0]) < _MAX_SAME_FACE_DISTANCE)
    closer_to_block = to_block < np.minimum(to_background, _MAX_OTHER_FACE_DISTANCE)
    return np.asarray(surely_block | closer_to_block)


def _background_by_row(colours: Array, width: float) -> Array:
    """Several HSV colours for each row of a region, from its left and right borders."""
    strip = max(2, round(_BACKGROUND_STRIP_WIDTH * width))
    rows = np.arange(len(colours))
    samples = []
    for border in (colours[:, :strip], colours[:, -strip:]):
        hsv = to_hsv(median(border.swapaxes(0, 1)))
        for offset in _BACKGROUND_ROW_OFFSETS:
            samples.append(hsv.take(rows + round(offset * width), axis=0, mode="clip"))
    return np.array(samples)


def _without_spurs(mask: Array, width: float) -> Array:
    """Remove the streaks that a cluttered background adds to a block, but keep its corners."""
    thickness, corner = (2 * round(size * width / 2) + 1 for size in (_MIN_THICKNESS, _CORNER_SIZE))
    closed = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_CLOSE, kernel(3))
    core = cv2.morphologyEx(closed, cv2.MORPH_OPEN, kernel(thickness))
    return np.asarray(mask & cv2.dilate(core, kernel(corner)))
