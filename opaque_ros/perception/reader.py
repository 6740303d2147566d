"""Reads the tower in one picture."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from opaque_ros.perception._cutout import cut_out
from opaque_ros.perception._placing import offset_of, stack_in_place
from opaque_ros.perception.calibration.model import Calibration
from opaque_ros.perception.colour import CUT_OUT_PIXEL, Palette, amplified, balance, bgr, white_of
from opaque_ros.perception.images import Array, BgrImage, Box, box_within, size_of
from opaque_ros.perception.reading.blobs import Patch, Stack
from opaque_ros.perception.reading.checks import (
    check_colours,
    check_ends,
    check_in_view,
    check_shapes,
    check_whole,
    goes_on,
    real_cause,
)
from opaque_ros.perception.reading.counting import Block, Counter, Fixity, Viewpoint
from opaque_ros.perception.reading.faces import (
    check_only_faces_changed,
    may_lack_top_face,
    with_all_faces,
)
from opaque_ros.perception.reading.result import NotSure
from opaque_ros.perception.reading.result import Reason as Reason
from opaque_ros.perception.reading.runs import Column, name_runs
from opaque_ros.perception.reading.silhouette import Outline
from opaque_ros.perception.reading.stacks import Survey, window_round
from opaque_ros.perception.reading.unknown_objects import Strangers
from opaque_ros.perception.tracking.background import BackgroundModel, backdrop_of, is_dark

TOO_DARK = Reason.DARK.words()
CAMERA_MOVED = Reason.CAMERA_MOVED.words()

# Lengths are in block widths.
_ON_THE_SPOT, _SIDEWAYS = 0.2, 0.2
"""A foot within this of its place says that the camera has not moved.

Offsets to the side count for this share.
"""
_BOX_WIDTH, _LARGEST_GROWTH = 1.3, 1.5
"""A box's usual width, and the most that a block is at first supposed to have grown since
calibration.
"""
_RIVAL = 0.7
"""A second stack in a box that has this share of the first one's height could be the tower."""
_ARRIVED = 0.5
"""The area of block colour, in square widths, whose arrival means that there are blocks in the
picture.
"""
_LONGEST_LOOSE = 1.3
"""How much longer than its side and height together a loose block can look."""
_SIDE_BY_SIDE = 0.5


@dataclass(frozen=True)
class Reading:
    """What one picture shows.

    Attributes:
        blocks: bottom up; empty unless `sure`.
        reason: why it is not sure, in words.
        boxes: one round each block, or round each patch of the tower's colour when not sure.
        loose: round each block nearby that is not in the tower.
        lean: the largest sideways offset of a block's centre from the tower's place, in block
        widths.
        cause: why it is not sure, for a program. Its `advice` says what to change in the room.
    """

    blocks: tuple[str, ...] = ()
    sure: bool = False
    reason: str = ""
    boxes: tuple[Box, ...] = ()
    loose: tuple[Box, ...] = ()
    lean: float = 0.0
    cause: Reason | None = field(default=None, kw_only=True)


def _unsure(doubt: NotSure, boxes: tuple[Box, ...] = (), loose: tuple[Box, ...] = ()) -> Reading:
    return Reading(reason=str(doubt), boxes=boxes, loose=loose, cause=doubt.reason)


class TowerReader:
    """Reads pictures with one calibration.

    It remembers nothing between them; `TowerWatcher` does.
    """

    def __init__(self, calibration: Calibration) -> None:
        self._calibration = calibration
        colours = {name: look.colours for name, look in calibration.blocks.items()}
        self._palette = Palette(colours, calibration.surroundings)
        self._blocks_alone = Palette(colours, reach=CUT_OUT_PIXEL)
        self._counter, self._scene, self._backdrop = (
            Counter(calibration),
            BackgroundModel(calibration),
            backdrop_of(calibration),
        )
        self._white = bgr([calibration.white])[0]

    def read(self, image: BgrImage, box: Box | None = None) -> Reading:
        """Read the tower at its calibrated place, or in `box` for a camera that has moved.

        Raises:
            InputError: when `image` is not a BGR picture, or `box` is not in it.
        """
        size = size_of(image)
        box = None if box is None else box_within(box, size)
        if is_dark(image):
            return _unsure(NotSure(Reason.DARK))
        if box is not None:
            return self._read_box(image, box)
        if size != self._calibration.size:
            return _unsure(NotSure(Reason.RESIZED, *size, *self._calibration.size))
        reading = self.read_in_place(image)
        if reading.sure and not reading.blocks and (doubt := self._doubt_empty(image)):
            return _unsure(NotSure(doubt), loose=reading.loose)
        return reading

    def read_in_place(
        self,
        image: BgrImage,
        gain: Array | None = None,
        backdrop: BgrImage | None = None,
        earlier: Reading | None = None,
    ) -> Reading:
        """`read` without a box.

        A watcher can give the `gain` that undoes drift, the `backdrop` that it has learnt, and an
        `earlier` sure reading. That serves as a ruler: it says how high so many blocks reach, and
        makes no tower likelier.
        """
        survey = self._survey_in_place(image, gain)
        strangers = Strangers(
            survey.window,
            survey.gain,
            self._palette,
            self._backdrop if backdrop is None else backdrop,
        )
        try:
            stack = stack_in_place(survey, self._calibration, strangers)
        except NotSure as doubt:
            return _unsure(doubt, loose=self._loose(survey, None))
        if stack is None:
            return Reading(sure=True, loose=self._loose(survey, None))
        across, down = offset_of(stack, survey, self._calibration.stand)
        if (
            backdrop is not None
            or abs(down) + _SIDEWAYS * abs(across) < _ON_THE_SPOT
            or not self._has_moved(image)
        ):
            fixity = (
                Fixity.WATCHED
                if backdrop is not None and self._scene.shows_bumps
                else Fixity.IN_PLACE
            )
            return self._read_stack(
                survey, stack, Viewpoint(fixity, earlier=_ruler(earlier, survey)), strangers
            )
        # Blocks that lie in rows, seen from above, look like towers side by side.
        if any(
            _are_close(patch, other)
            for patch in stack.patches[1:]
            for other in survey.others(stack)
        ):
            return _unsure(NotSure(Reason.CAMERA_MOVED))
        return self._read_stack(
            survey, stack, Viewpoint(Fixity.MOVED), replace(strangers, scene=None)
        )

    def spares(self) -> tuple[Box, ...]:
        """Round the blocks near the tower's place in the calibration's own picture, other than its
        tower.
        """
        survey = self._survey_in_place(
            cv2.resize(self._calibration.scene_image, self._calibration.size), None
        )
        tower = survey.inside(self._calibration.stand.box)
        return tuple(
            survey.window.outward(*patch.box)
            for patch in survey.others(tower[0] if tower else None)
        )

    def _survey_in_place(self, image: BgrImage, gain: Array | None) -> Survey:
        gain = balance(self._scene.gain(image) * self._white, self._white) if gain is None else gain
        return Survey.in_place(image, self._calibration.stand, gain, self._palette)

    def _has_moved(self, image: BgrImage) -> bool:
        return self._scene.has_moved(self._scene.compare(image))

    def _doubt_empty(self, image: BgrImage) -> Reason | None:
        """Why an empty place may not mean that there is no tower."""
        scene = self._scene
        change = scene.compare(image)
        if scene.has_moved(change):
            return Reason.CAMERA_MOVED
        arrived = (
            self._palette.label(amplified(change.frame, 1 / change.gain)) > 0
        ) & scene.unexplained(change)
        return (
            Reason.NONE_IN_PLACE
            if np.count_nonzero(arrived) > _ARRIVED * scene.block_width**2
            else None
        )

    def _read_box(self, image: BgrImage, box: Box) -> Reading:
        """By colour alone, which is quick, and failing that by first cutting the tower out of what
        is round it.
        """
        calibration = self._calibration
        known = calibration.stand.block_width * max(size_of(image)) / max(calibration.size)
        width = min((box[2] - box[0]) / _BOX_WIDTH, _LARGEST_GROWTH * known)
        window, gain = window_round(image, box, width), balance(white_of(image), self._white)
        same_view = size_of(image) == calibration.size and self._scene.is_same_view(image)
        fixity = Fixity.SAME_VIEW if same_view else Fixity.MOVED
        reading = self._read_boxed_stack(Survey.of(window, gain, self._palette, width), box, fixity)
        if reading.sure:
            return reading
        cut = Survey.of(window, gain, self._blocks_alone, width, cut_out(window, box))
        return replace(self._read_boxed_stack(cut, box, fixity), loose=reading.loose)

    def _read_boxed_stack(self, survey: Survey, box: Box, fixity: Fixity) -> Reading:
        window, stacks = survey.window, survey.inside(box)
        if not stacks:
            return _unsure(NotSure(Reason.EMPTY_BOX))
        if any(other.height > _RIVAL * stacks[0].height for other in stacks[1:]):
            return _unsure(NotSure(Reason.CROWDED_BOX))
        cut_foot = (
            stacks[0].patches[0].box[3] >= len(window.pixels)
            and box[3] >= window.size[1] - 2 * window.step
        )
        strangers = Strangers(window, survey.gain, self._palette, None)
        return self._read_stack(survey, stacks[0], Viewpoint(fixity, cut_foot), strangers, box)

    def _read_stack(
        self,
        survey: Survey,
        stack: Stack,
        viewpoint: Viewpoint,
        strangers: Strangers,
        box: Box | None = None,
    ) -> Reading:
        """By the calibrated colours, which is quick, and again with all the blocks' faces if one
        may be missing.
        """
        first = self._read_outline(survey, stack, viewpoint, strangers, box)
        if first.sure and not may_lack_top_face(stack, strangers):
            return first
        whole = with_all_faces(stack, strangers, self._width_at_foot(survey, stack, viewpoint))
        if whole is None:
            return first
        second = self._read_outline(
            survey.redrawn(stack, whole), whole, viewpoint, strangers, box, stack
        )
        return first if first.sure and not second.sure else second

    def _read_outline(
        self,
        survey: Survey,
        stack: Stack,
        viewpoint: Viewpoint,
        strangers: Strangers,
        box: Box | None,
        redrawn_from: Stack | None = None,
    ) -> Reading:
        window, stand = survey.window, self._calibration.stand
        column, loose = Column.of(stack, window.pixels), self._loose(survey, stack)
        width = self._width_at_foot(survey, stack, viewpoint)
        try:
            runs = name_runs(stack, column, self._palette, survey.gain)
            blocks = self._counter.count(
                runs, column, Outline(stack, column, window), window, viewpoint
            )
            if redrawn_from:
                check_only_faces_changed(blocks, redrawn_from, stack, column, strangers)
            check_shapes(blocks, column, stand.taper / width, width if viewpoint.in_place else None)
            check_colours(blocks, column, self._palette, survey.gain)
            check_in_view(stack, window, blocks[-1].open_top, viewpoint.cut_foot)
            if not box:
                check_whole(stack, survey.others(stack), strangers, blocks[-1], column)
            elif reason := goes_on(stack, box, strangers, blocks[-1].open_top):
                raise NotSure(reason)
            else:
                check_ends(stack, box, strangers)
        except NotSure as doubt:
            patches = tuple(window.outward(*patch.box) for patch in stack.patches)
            return _unsure(real_cause(doubt, stack, strangers), patches, loose)
        x, y = stack.foot if box else window.inward(*stand.foot)
        boxes, lean = [], 0.0
        for block in blocks:
            centre, half = (
                column.centre(block.bottom, block.top),
                column.width(block.bottom, block.top) / 2,
            )
            boxes.append(window.outward(centre - half, block.top, centre + half, block.bottom))
            rise = y - (block.bottom + block.top) / 2
            lean = max(lean, abs(centre - x - stand.slant * rise) / (width + stand.taper * rise))
        return Reading(
            tuple(block.name for block in blocks), True, "", tuple(boxes), loose, round(lean, 3)
        )

    def _width_at_foot(self, survey: Survey, stack: Stack, viewpoint: Viewpoint) -> float:
        """Of a block, in the pixels of the survey's window."""
        if viewpoint.in_place:
            return self._calibration.stand.block_width / survey.window.step
        return stack.patches[0].width

    def _loose(self, survey: Survey, stack: Stack | None) -> tuple[Box, ...]:
        width = self._calibration.stand.block_width / survey.window.step
        longest = (
            (1 + max(look.height for look in self._calibration.blocks.values()))
            * _LONGEST_LOOSE
            * width
        )
        boxes = [patch.box for patch in survey.others(stack)]
        return tuple(
            survey.window.outward(*box)
            for box in boxes
            if max(box[2] - box[0], box[3] - box[1]) < longest
        )


def resized(size: tuple[int, int], calibration: Calibration) -> str:
    """The reason to give for a picture of another size than the calibrated one."""
    return Reason.RESIZED.words(*size, *calibration.size)


def _ruler(earlier: Reading | None, survey: Survey) -> Sequence[Block]:
    """The blocks of `earlier`, between rows of the survey's window."""
    if earlier is None or not earlier.sure:
        return ()
    return [
        Block(name, survey.window.inward(*box[2:])[1], survey.window.inward(*box[:2])[1])
        for name, box in zip(earlier.blocks, earlier.boxes, strict=True)
    ]


def _are_close(patch: Patch, other: Patch) -> bool:
    (left, top, right, bottom), box, reach = patch.box, other.box, _SIDE_BY_SIDE * patch.width
    return box[0] < right + reach and box[2] > left - reach and box[1] < bottom and box[3] > top
