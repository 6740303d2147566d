"""Reads the tower in one picture."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from opaque_ros.perception._colours import Palette, amplified, balance, bgr, white_of
from opaque_ros.perception._counting import Block, Viewpoint, count_blocks
from opaque_ros.perception._doubts import check_colours, check_fills, check_shapes, check_whole
from opaque_ros.perception._pixels import Array, Box, Image, NotSure, Window, box_within, size_of
from opaque_ros.perception._runs import Column, name_runs
from opaque_ros.perception._scene import Scene, is_dark
from opaque_ros.perception._stacks import Patch, Stack
from opaque_ros.perception._strangers import Strangers
from opaque_ros.perception._survey import Survey
from opaque_ros.perception.calibration import Calibration

TOO_DARK = "The picture is too dark to read. Check the light and the lens."
CAMERA_MOVED = "The camera has moved since calibration, or is covered. Put it back or calibrate again."

_REACH = 2.6
"""How far to the side of its calibrated place a tower is looked for, in block widths."""
_IN_PLACE = 0.8
"""How near to that place a single block must be, to be a tower and not a loose block."""


@dataclass(frozen=True)
class Reading:
    """What one picture shows.

    Attributes:
        blocks: bottom up; empty unless `sure`.
        reason: why it is not sure.
        boxes: one round each block, or round each patch of the tower's colour when not sure.
        loose: round each block nearby that is not in the tower.
        lean: the largest sideways offset of a block's centre from the tower's place, in block widths.
    """

    blocks: tuple[str, ...] = ()
    sure: bool = False
    reason: str = ""
    boxes: tuple[Box, ...] = ()
    loose: tuple[Box, ...] = ()
    lean: float = 0.0


class TowerReader:
    """Reads pictures with one calibration. It remembers nothing between them; `TowerWatcher` does."""

    def __init__(self, calibration: Calibration) -> None:
        self._calibration = calibration
        colours = {name: look.colours for name, look in calibration.blocks.items()}
        self._palette = Palette(colours, calibration.surroundings)
        self._scene = Scene(calibration)
        self._white = bgr([calibration.white])[0]

    def read(self, image: Image, box: Box | None = None) -> Reading:
        """Read the tower at its calibrated place, or in `box` for a camera that has moved.

        Raises:
            InputError: when `image` is not a BGR picture, or `box` is not in it.
        """
        size = size_of(image)
        box = None if box is None else box_within(box, size)
        if is_dark(image):
            return Reading(reason=TOO_DARK)
        if box is not None:
            return self._read_box(image, box)
        if size != self._calibration.size:
            return Reading(reason=resized(size, self._calibration))
        reading = self.read_in_place(image)
        if reading.sure and not reading.blocks and (doubt := self._doubt_empty(image)):
            return replace(reading, sure=False, reason=doubt)
        return reading

    def read_in_place(self, image: Image, gain: Array | None = None, backdrop: Image | None = None) -> Reading:
        """`read` without a box. A watcher can give the `gain` that undoes drift, and the `backdrop` it has learnt."""
        survey = self._survey_in_place(image, gain)
        strangers = Strangers(
            survey.window, survey.gain, self._palette, self._calibration.scene_image if backdrop is None else backdrop
        )
        try:
            stack = self._stack_in_place(survey, strangers)
        except NotSure as doubt:
            return Reading(reason=str(doubt), loose=self._loose(survey, None))
        if stack is None:
            return Reading(sure=True, loose=self._loose(survey, None))
        across, down = self._offset(survey, stack)
        shift = abs(down) + 0.2 * abs(across)
        if backdrop is not None or shift < 0.2 or not self._has_moved(image):
            return self._read_stack(survey, stack, Viewpoint(shift), strangers)
        # Blocks that lie in rows, seen from above, look like towers side by side.
        if any(_are_close(patch, other) for patch in stack.patches[1:] for other in survey.others(stack)):
            return Reading(reason=CAMERA_MOVED)
        return self._read_stack(survey, stack, Viewpoint(None), replace(strangers, scene=None))

    def spares(self) -> tuple[Box, ...]:
        """Round the blocks near the tower's place in the calibration's own picture, other than its tower."""
        survey = self._survey_in_place(cv2.resize(self._calibration.scene_image, self._calibration.size), None)
        tower = survey.inside(self._calibration.stand.box)
        return tuple(survey.window.outward(*patch.box) for patch in survey.others(tower[0] if tower else None))

    def _survey_in_place(self, image: Image, gain: Array | None) -> Survey:
        stand = self._calibration.stand
        (x, y), width = stand.foot, stand.block_width
        lean = stand.slant * y
        region = x + min(lean, 0) - 4 * width, 0, x + max(lean, 0) + 4 * width, y + 2.5 * width
        gain = balance(self._scene.gain(image) * self._white, self._white) if gain is None else gain
        return Survey.of(Window.of(image, region, width), gain, self._palette, width)

    def _has_moved(self, image: Image) -> bool:
        return self._scene.has_moved(self._scene.compare(image))

    def _offset(self, survey: Survey, stack: Stack) -> tuple[float, float]:
        """Of a stack's foot from the calibrated one, in block widths."""
        stand = self._calibration.stand
        (x, y), width = survey.window.inward(*stand.foot), stand.block_width / survey.window.step
        return (stack.foot[0] - x) / width, (stack.foot[1] - y) / width

    def _stack_in_place(self, survey: Survey, strangers: Strangers) -> Stack | None:
        stand, blocks = self._calibration.stand, self._calibration.blocks.values()
        (x, y), width = survey.window.inward(*stand.foot), stand.block_width / survey.window.step
        shortest, tallest = min(look.height for look in blocks), max(look.height for look in blocks)
        placed, displaced = [], []
        for stack in survey.stacks:
            across, down = self._offset(survey, stack)
            if abs(across) < _REACH and -0.55 * shortest < down < 0.9:
                if abs(across) < _IN_PLACE:
                    placed.append(stack)
                elif len(stack.patches) > 1 or stack.height > (tallest + 0.75) * width:
                    displaced.append(stack)
        if len(placed) == 1 and not (displaced and displaced[0].height > placed[0].height):
            return placed[0]
        if len(placed) + len(displaced) > 1:
            raise NotSure("More than one stack of blocks stands near the tower's place.")
        if displaced:
            return displaced[0]
        for stack in survey.stacks:
            across, down = self._offset(survey, stack)
            tall = stack.height > (tallest + 0.75) * width and stack.patches[0].width > 0.75 * width
            if tall and abs(across) < _REACH and down > -1.2:
                raise NotSure("A tower stands in front of its place or behind it.")
        for patch in survey.others(None):
            left, top, right, bottom = patch.box
            in_line = left < x + 0.3 * width and right > x - 0.3 * width and patch.width > 0.75 * width
            if in_line and top < y and bottom > y - 3 * width:
                raise NotSure("There are blocks near the tower's place, but none stands on it.")
        if strangers.is_on_table(x, y - 0.5 * shortest * width, width):
            raise NotSure("Something that is not a known block is at the tower's place.")
        return None

    def _doubt_empty(self, image: Image) -> str:
        """Why an empty place may not mean that there is no tower."""
        scene = self._scene
        change = scene.compare(image)
        if scene.has_moved(change):
            return CAMERA_MOVED
        arrived = (self._palette.label(amplified(change.frame, 1 / change.gain)) > 0) & scene.unexplained(change)
        if np.count_nonzero(arrived) > 0.5 * scene.block_width**2:
            return "There are blocks in the picture, but none at the tower's place."
        return ""

    def _read_box(self, image: Image, box: Box) -> Reading:
        calibration = self._calibration
        known = calibration.stand.block_width * max(size_of(image)) / max(calibration.size)
        width = min((box[2] - box[0]) / 1.3, 1.5 * known)
        survey = Survey.around(image, box, balance(white_of(image), self._white), self._palette, width)
        stacks = survey.inside(box)
        if not stacks:
            return Reading(reason="There are no known blocks in the box.")
        stack = stacks[0]
        if any(other.height > 0.7 * stack.height for other in stacks[1:]):
            return Reading(reason="There is more than one stack in the box, or part of the tower is hidden.")
        shift = float(np.hypot(*self._offset(survey, stack)))
        growth = stack.patches[0].width * survey.window.step / calibration.stand.block_width
        unmoved = size_of(image) == calibration.size and shift < 0.2 and 0.88 < growth < 1.2
        unmoved = unmoved and not self._has_moved(image)
        cut = stack.patches[0].box[3] >= len(survey.window.pixels) and box[3] >= len(image) - 2 * survey.window.step
        strangers = Strangers(survey.window, survey.gain, self._palette, calibration.scene_image if unmoved else None)
        return self._read_stack(survey, stack, Viewpoint(shift if unmoved else None, cut), strangers, box)

    def _read_stack(
        self, survey: Survey, stack: Stack, viewpoint: Viewpoint, strangers: Strangers, box: Box | None = None
    ) -> Reading:
        window, stand = survey.window, self._calibration.stand
        column = Column.of(stack, window.pixels)
        loose = self._loose(survey, stack)
        try:
            runs = name_runs(stack, column, self._palette, survey.gain)
            blocks = count_blocks(runs, column, window, self._calibration, viewpoint)
            width = stack.patches[0].width if viewpoint.shift is None else stand.block_width / window.step
            check_shapes(blocks, column, stand.taper / width, None if viewpoint.shift is None else width)
            check_colours(blocks, column, self._palette, survey.gain)
            _check_in_view(stack, blocks, survey, viewpoint)
            check_whole(stack, survey.others(stack), strangers, blocks[-1].open_top)
            if box and viewpoint.shift is None:
                check_fills(stack, window.inward(*box[:2])[1], window.inward(*box[2:])[1], strangers)
        except NotSure as doubt:
            boxes = tuple(window.outward(*patch.box) for patch in stack.patches)
            return Reading(reason=str(doubt), boxes=boxes, loose=loose)
        x, y = stack.foot if box else window.inward(*stand.foot)
        boxes, lean = (), 0.0
        for block in blocks:
            centre, half = column.centre(block.bottom, block.top), column.width(block.bottom, block.top) / 2
            boxes += (window.outward(centre - half, block.top, centre + half, block.bottom),)
            rise = y - (block.bottom + block.top) / 2
            lean = max(lean, abs(centre - x - stand.slant * rise) / (width + stand.taper * rise))
        return Reading(tuple(block.name for block in blocks), True, "", boxes, loose, round(lean, 3))

    def _loose(self, survey: Survey, stack: Stack | None) -> tuple[Box, ...]:
        width = self._calibration.stand.block_width / survey.window.step
        longest = (1 + max(look.height for look in self._calibration.blocks.values())) * 1.3 * width
        boxes = [patch.box for patch in survey.others(stack)]
        return tuple(survey.window.outward(*box) for box in boxes if max(box[2] - box[0], box[3] - box[1]) < longest)


def resized(size: tuple[int, int], calibration: Calibration) -> str:
    """The reason to give for a picture of another size than the calibrated one."""
    return "The picture is {}×{}, but the calibration is for {}×{}.".format(*size, *calibration.size)


def _are_close(patch: Patch, other: Patch) -> bool:
    (left, top, right, bottom), box, reach = patch.box, other.box, 0.5 * patch.width
    return box[0] < right + reach and box[2] > left - reach and box[1] < bottom and box[3] > top


def _check_in_view(stack: Stack, blocks: list[Block], survey: Survey, viewpoint: Viewpoint) -> None:
    rows, columns = survey.window.pixels.shape[:2]
    if stack.patches[-1].box[1] <= 0 and not blocks[-1].open_top:
        raise NotSure("The top of the tower is out of view.")
    if stack.patches[0].box[3] >= rows and not viewpoint.cut_foot:
        raise NotSure("The foot of the tower is out of view.")
    if any(patch.box[0] <= 0 or patch.box[2] >= columns for patch in stack.patches):
        raise NotSure("Part of the tower is out of view, or something of its colour touches it.")
