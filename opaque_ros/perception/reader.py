"""Reads the tower in one image. The `reading` package holds the stages, and describes them."""

from dataclasses import replace

import cv2
import numpy as np

from opaque_ros.perception.calibration.model import Calibration
from opaque_ros.perception.colour import (
    MAX_FOREGROUND_DISTANCE,
    Palette,
    estimate_white,
    to_bgr,
    white_balance_gain,
)
from opaque_ros.perception.images import (
    Array,
    BgrImage,
    Box,
    Point,
    Roi,
    apply_gain,
    clip_box,
    image_size,
    is_dark,
)
from opaque_ros.perception.reading import checks, faces
from opaque_ros.perception.reading.blobs import Blob, grabcut_mask
from opaque_ros.perception.reading.counting import (
    BlockCounter,
    CameraState,
    CountedBlock,
    ViewContext,
)
from opaque_ros.perception.reading.result import NotSure, Reading, Reason
from opaque_ros.perception.reading.runs import RowProfile, find_runs
from opaque_ros.perception.reading.silhouette import Silhouette
from opaque_ros.perception.reading.stacks import (
    BOX_WIDTH,
    Segmentation,
    Stack,
    find_tower,
    foot_offset,
    roi_around_box,
)
from opaque_ros.perception.reading.unknown_objects import UnknownObjectDetector
from opaque_ros.perception.tracking.background import BackgroundModel

__all__ = ["Reason"]

# Lengths are in block widths.
_UNMOVED_FOOT_OFFSET = 0.2  # a foot this close to its place shows that the camera has not moved
_SIDEWAYS_WEIGHT = 0.2  # of a sideways offset in that distance
_MAX_INITIAL_GROWTH = 1.5  # since calibration, in the first guess at a boxed block's width
_RIVAL_HEIGHT = 0.7  # a second stack in a box with this fraction of the first's could be the tower
_MIN_NEW_BLOCK_AREA = 0.5  # square block widths of new block colour anywhere in the image
_MAX_LOOSE_LENGTH = 1.3  # of a loose block, relative to its side and height together
_SIDE_BY_SIDE_GAP = 0.5


class TowerReader:
    """Reads images with one calibration. Unlike `TowerWatcher`, it remembers nothing."""

    def __init__(self, calibration: Calibration) -> None:
        self._calibration = calibration
        self._stand = calibration.stand
        self._white = to_bgr([calibration.white])[0]
        self._palette = Palette(calibration.colours, calibration.surroundings)
        self._foreground_palette = Palette(
            calibration.colours, max_distance=MAX_FOREGROUND_DISTANCE
        )
        self._counter = BlockCounter(calibration)
        self._background = BackgroundModel(calibration)

    def read(self, image: BgrImage, box: Box | None = None) -> Reading:
        """Read the tower at its calibrated place, or in `box` if it or the camera has moved.

        Raises:
            InputError: if `image` is not a BGR image, or `box` is not inside it.
        """
        size = image_size(image)
        if box is not None:
            box = clip_box(box, size)
        if is_dark(image):
            return Reading.unsure(NotSure(Reason.DARK))
        if box is not None:
            return self._read_box(image, box)
        if size != self._calibration.size:
            return Reading.unsure(NotSure(Reason.RESIZED, *size, *self._calibration.size))
        reading = self.read_in_place(image)
        is_empty = reading.sure and not reading.blocks
        if is_empty and (reason := self._why_tower_may_be_elsewhere(image)):
            return Reading.unsure(NotSure(reason), loose=reading.loose)
        return reading

    def read_in_place(
        self,
        image: BgrImage,
        gain: Array | None = None,
        background: BgrImage | None = None,
        earlier: Reading | None = None,
    ) -> Reading:
        """Read the tower at its calibrated place, using whatever a watcher knows.

        Args:
            gain: for each channel, what undoes the light's drift since calibration.
            background: an up-to-date thumbnail of it. Giving one says that the camera is in place.
            earlier: the last sure reading. It gives the pixel height of its blocks, so that only
                the change is measured. It makes no tower likelier.
        """
        segmentation = self._segment_in_place(image, gain)
        roi, is_watched = segmentation.roi, background is not None
        if background is None:
            background = self._background.initial
        detector = UnknownObjectDetector(roi, segmentation.gain, self._palette, background)
        try:
            stack = find_tower(segmentation, self._calibration, detector)
        except NotSure as doubt:
            return Reading.unsure(doubt, loose=self._loose_blocks(segmentation, None))
        if stack is None:
            return Reading(sure=True, loose=self._loose_blocks(segmentation, None))

        if is_watched or not self._camera_has_moved(image, stack, roi):
            is_tracked = is_watched and self._background.can_detect_motion
            camera = CameraState.TRACKED if is_tracked else CameraState.IN_PLACE
            context = ViewContext(camera, earlier=_blocks_of(earlier, roi))
            return self._read_stack(segmentation, stack, context, detector)
        # Seen from above, blocks that lie in rows look like towers side by side.
        others = segmentation.blobs_outside(stack)
        if any(_are_side_by_side(blob, other) for blob in stack.blobs[1:] for other in others):
            return Reading.unsure(NotSure(Reason.CAMERA_MOVED))
        detector = replace(detector, background=None)
        return self._read_stack(segmentation, stack, ViewContext(CameraState.MOVED), detector)

    def spare_blocks(self) -> tuple[Box, ...]:
        """A box around each block that lay near the tower in the calibration's own image."""
        image = cv2.resize(self._calibration.scene_image, self._calibration.size)
        segmentation = self._segment_in_place(image, gain=None)
        tower = next(iter(segmentation.stacks_in(self._stand.box)), None)
        spares = segmentation.blobs_outside(tower)
        return tuple(segmentation.roi.image_box(*blob.box) for blob in spares)

    def _segment_in_place(self, image: BgrImage, gain: Array | None) -> Segmentation:
        if gain is None:
            white = self._background.estimate_gain(image) * self._white
            gain = white_balance_gain(white, self._white)
        return Segmentation.around_stand(image, self._stand, gain, self._palette)

    def _camera_has_moved(self, image: BgrImage, tower: Stack, roi: Roi) -> bool:
        across, down = foot_offset(tower, roi, self._stand)
        if abs(down) + _SIDEWAYS_WEIGHT * abs(across) < _UNMOVED_FOOT_OFFSET:
            return False
        return self._background.camera_has_moved(self._background.subtract(image))

    def _why_tower_may_be_elsewhere(self, image: BgrImage) -> Reason | None:
        foreground = self._background.subtract(image)
        if self._background.camera_has_moved(foreground):
            return Reason.CAMERA_MOVED
        is_block = self._palette.label(apply_gain(foreground.frame, 1 / foreground.gain)) > 0
        new_area = np.count_nonzero(is_block & self._background.unexplained(foreground))
        if new_area > _MIN_NEW_BLOCK_AREA * self._background.block_width**2:
            return Reason.NONE_IN_PLACE
        return None

    def _read_box(self, image: BgrImage, box: Box) -> Reading:
        """Segment by colour alone, which is quick. If that fails, cut the tower out first."""
        size, calibrated_size = image_size(image), self._calibration.size
        calibrated_width = self._stand.block_width * max(size) / max(calibrated_size)
        width = min((box[2] - box[0]) / BOX_WIDTH, _MAX_INITIAL_GROWTH * calibrated_width)
        roi = roi_around_box(image, box, width)
        gain = white_balance_gain(estimate_white(image), self._white)
        is_same_view = size == calibrated_size and self._background.is_same_view(image)
        camera = CameraState.SAME_VIEW if is_same_view else CameraState.MOVED

        by_colour = Segmentation.of(roi, gain, self._palette, width)
        reading = self._read_largest_stack(by_colour, box, camera)
        if reading.sure:
            return reading
        mask = grabcut_mask(roi, box)
        by_grabcut = Segmentation.of(roi, gain, self._foreground_palette, width, mask)
        return replace(self._read_largest_stack(by_grabcut, box, camera), loose=reading.loose)

    def _read_largest_stack(
        self, segmentation: Segmentation, box: Box, camera: CameraState
    ) -> Reading:
        stacks = segmentation.stacks_in(box)
        if not stacks:
            return Reading.unsure(NotSure(Reason.EMPTY_BOX))
        tower, *rivals = stacks
        if any(rival.height > _RIVAL_HEIGHT * tower.height for rival in rivals):
            return Reading.unsure(NotSure(Reason.CROWDED_BOX))
        roi = segmentation.roi
        tower_reaches_edge = tower.blobs[0].box[3] >= len(roi.pixels)
        box_reaches_edge = box[3] >= roi.image_size[1] - 2 * roi.step
        context = ViewContext(camera, foot_cropped=tower_reaches_edge and box_reaches_edge)
        detector = UnknownObjectDetector(roi, segmentation.gain, self._palette, background=None)
        return self._read_stack(segmentation, tower, context, detector, box)

    def _read_stack(
        self,
        segmentation: Segmentation,
        stack: Stack,
        context: ViewContext,
        detector: UnknownObjectDetector,
        box: Box | None = None,
    ) -> Reading:
        """Read `stack` as it is, and again with all its faces if one may be missing."""
        first = self._count_and_check(segmentation, stack, context, detector, box)
        if first.sure and not faces.may_lack_top_face(stack, detector):
            return first
        width = self._block_width(stack, segmentation.roi, context)
        whole = faces.resegment(stack, detector, width)
        if whole is None:
            return first
        segmentation = segmentation.replacing(stack, whole)
        second = self._count_and_check(segmentation, whole, context, detector, box, original=stack)
        return first if first.sure and not second.sure else second

    def _count_and_check(
        self,
        segmentation: Segmentation,
        stack: Stack,
        context: ViewContext,
        detector: UnknownObjectDetector,
        box: Box | None,
        original: Stack | None = None,
    ) -> Reading:
        """Name, count and verify the blocks of `stack`, which may be `original` resegmented."""
        roi, gain = segmentation.roi, segmentation.gain
        profile = RowProfile.of(stack, roi.pixels)
        loose = self._loose_blocks(segmentation, stack)
        width = self._block_width(stack, roi, context)
        try:
            runs = find_runs(stack, profile, self._palette, gain)
            silhouette = Silhouette(stack, profile, roi)
            blocks = self._counter.count(runs, profile, silhouette, roi, context)
            if original:
                faces.check_only_faces_changed(blocks, original, stack, profile, detector)
            expected_width = width if context.in_place else None
            checks.check_shapes(blocks, profile, self._stand.taper / width, expected_width)
            checks.check_colours(blocks, profile, self._palette, gain)
            checks.check_in_view(stack, roi, blocks[-1].top_face_seen, context.foot_cropped)
            if box:
                checks.check_ends_in_box(stack, box, detector, blocks[-1].top_face_seen)
            else:
                others = segmentation.blobs_outside(stack)
                checks.check_ends_in_place(stack, others, detector, blocks[-1], profile)
        except NotSure as doubt:
            boxes = tuple(roi.image_box(*blob.box) for blob in stack.blobs)
            return Reading.unsure(checks.root_cause(doubt, stack, detector), boxes, loose)

        foot = stack.foot if box else roi.local_point(*self._stand.foot)
        return Reading(
            blocks=tuple(block.name for block in blocks),
            sure=True,
            boxes=tuple(_box_around(block, profile, roi) for block in blocks),
            loose=loose,
            lean=round(max(self._offset(block, profile, foot, width) for block in blocks), 3),
        )

    def _offset(self, block: CountedBlock, profile: RowProfile, foot: Point, width: float) -> float:
        """How far a block is from the vertical through `foot`, in block widths."""
        rise = foot[1] - (block.bottom + block.top) / 2
        pixels = profile.centre(block.bottom, block.top) - foot[0] - self._stand.slant * rise
        return abs(pixels) / (width + self._stand.taper * rise)

    def _block_width(self, stack: Stack, roi: Roi, context: ViewContext) -> float:
        """A block's width at the foot, in the pixels of `roi`."""
        return self._stand.block_width / roi.step if context.in_place else stack.blobs[0].width

    def _loose_blocks(self, segmentation: Segmentation, tower: Stack | None) -> tuple[Box, ...]:
        width = self._stand.block_width / segmentation.roi.step
        tallest = max(block.height for block in self._calibration.blocks.values())
        max_length = (1 + tallest) * _MAX_LOOSE_LENGTH * width
        return tuple(
            segmentation.roi.image_box(*blob.box)
            for blob in segmentation.blobs_outside(tower)
            if max(blob.mask.shape) < max_length
        )


def _box_around(block: CountedBlock, profile: RowProfile, roi: Roi) -> Box:
    centre = profile.centre(block.bottom, block.top)
    half_width = profile.width(block.bottom, block.top) / 2
    return roi.image_box(centre - half_width, block.top, centre + half_width, block.bottom)


def _blocks_of(reading: Reading | None, roi: Roi) -> list[CountedBlock]:
    """The blocks of a sure reading, between rows of `roi`."""
    if reading is None or not reading.sure:
        return []
    blocks = []
    for name, box in zip(reading.blocks, reading.boxes, strict=True):
        _, top, _, bottom = roi.local_box(box)
        blocks.append(CountedBlock(name, bottom, top))
    return blocks


def _are_side_by_side(blob: Blob, other: Blob) -> bool:
    left, top, right, bottom = blob.box
    gap = _SIDE_BY_SIDE_GAP * blob.width
    is_near = other.box[0] < right + gap and other.box[2] > left - gap
    return is_near and other.box[1] < bottom and other.box[3] > top
