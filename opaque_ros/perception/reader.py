"""Reads the tower in one picture."""

from dataclasses import dataclass, replace

import numpy as np

from opaque_ros.perception._colours import Palette, amplified, balance, bgr, white_of
from opaque_ros.perception._counting import Block, Viewpoint, count_blocks
from opaque_ros.perception._doubts import check_shapes, check_whole, Strangers
from opaque_ros.perception._pixels import Array, Box, Image, NotSure, Window, box_within, size_of
from opaque_ros.perception._runs import Column, name_runs
from opaque_ros.perception._scene import Scene, is_dark
from opaque_ros.perception._stacks import Patch, Stack, find_patches, find_stacks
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


@dataclass(frozen=True)
class Survey:
    """The stacks in part of a picture, whose colours `gain` brings to the calibration's light."""

    window: Window
    gain: Array
    stacks: list[Stack]

    @classmethod
    def of(cls, window: Window, gain: Array, palette: Palette, block_width: float) -> "Survey":
        """Find the stacks in `window`. `block_width` is in the picture's pixels, and may be rough."""
        # Brightening past the limit of a channel would change hues.
        peak = float((window.pixels[::8, ::8].reshape(-1, 3).max(0) * gain).max())
        balanced = amplified(window.pixels, gain / min(max(peak / 255, 1), max(gain.max(), 1)))
        patches = find_patches(palette.label(balanced), balanced, block_width / window.step)
        return cls(window, gain, find_stacks(patches))

    @classmethod
    def around(cls, image: Image, box: Box, gain: Array, palette: Palette, block_width: float) -> "Survey":
        """Find the stacks in `box`, and far enough round it to see whether they go on."""
        margin = 1.3 * (box[2] - box[0])
        region = box[0] - 0.8 * margin, box[1] - margin, box[2] + 0.8 * margin, box[3] + margin
        return cls.of(Window.of(image, region, block_width), gain, palette, block_width)

    def inside(self, box: Box) -> list[Stack]:
        """The stacks that lie mostly between the sides of `box` and reach into it, the largest first."""
        (left, top), (right, bottom) = self.window.inward(*box[:2]), self.window.inward(*box[2:])

        def area(stack: Stack) -> float:
            inner = (
                patch.mask[
                    max(0, round(top) - patch.box[1]) : max(0, round(bottom) - patch.box[1]),
                    max(0, round(left) - patch.box[0]) : max(0, round(right) - patch.box[0]),
                ]
                for patch in stack.patches
            )
            return sum(np.count_nonzero(part) for part in inner)

        areas = [(area(stack), stack) for stack in self.stacks]
        kept = [pair for pair in areas if pair[0] > 0.4 * sum(patch.area for patch in pair[1].patches)]
        return [stack for _, stack in sorted(kept, key=lambda pair: -pair[0])]

    def others(self, stack: Stack | None) -> list[Patch]:
        """Every patch that is not in `stack`."""
        return [patch for other in self.stacks if other is not stack for patch in other.patches]


class TowerReader:
    """Reads pictures with one calibration. It remembers nothing between them; `TowerWatcher` does."""

    def __init__(self, calibration: Calibration) -> None:
        self._calibration = calibration
        colours = {name: look.colours for name, look in calibration.blocks.items()}
        self._palette = Palette(colours, calibration.surroundings)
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

    def read_in_place(self, image: Image, gain: Array | None = None) -> Reading:
        """`read`, for a caller who knows that the camera is as calibrated, and perhaps how its `gain` has drifted."""
        stand = self._calibration.stand
        (x, y), width = stand.foot, stand.block_width
        lean = stand.slant * y
        region = x + min(lean, 0) - 4 * width, 0, x + max(lean, 0) + 4 * width, y + 2.5 * width
        gain = balance(white_of(image), self._white) if gain is None else gain
        survey = Survey.of(Window.of(image, region, width), gain, self._palette, width)
        try:
            stack = self._stack_in_place(survey)
        except NotSure as doubt:
            return Reading(reason=str(doubt), loose=self._loose(survey, None))
        if stack is None:
            return Reading(sure=True, loose=self._loose(survey, None))
        across, down = self._offset(survey, stack)
        return self._read_stack(survey, stack, Viewpoint(abs(down) + 0.2 * abs(across)), boxed=False)

    def _offset(self, survey: Survey, stack: Stack) -> tuple[float, float]:
        """Of a stack's foot from the calibrated one, in block widths."""
        stand = self._calibration.stand
        (x, y), width = survey.window.inward(*stand.foot), stand.block_width / survey.window.step
        return (stack.foot[0] - x) / width, (stack.foot[1] - y) / width

    def _stack_in_place(self, survey: Survey) -> Stack | None:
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
        for patch in survey.others(None):
            if patch.box[0] < x + 0.3 * width and patch.box[2] > x - 0.3 * width and patch.width > 0.7 * width:
                if patch.box[1] < y and patch.box[3] > y - 3 * width:
                    raise NotSure("There are blocks near the tower's place, but none stands on it.")
        if self._strangers(survey, True).is_at(x, y - 0.5 * shortest * width, width):
            raise NotSure("Something that is not a known block is at the tower's place.")
        return None

    def _doubt_empty(self, image: Image) -> str:
        """Why an empty place may not mean that there is no tower."""
        scene = Scene(self._calibration)
        change = scene.compare(image)
        if scene.has_moved(change):
            return CAMERA_MOVED
        arrived = (self._palette.label(amplified(change.frame, 1 / change.gain)) > 0) & (change.mask > 0)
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
        if unmoved:
            scene = Scene(calibration)
            unmoved = not scene.has_moved(scene.compare(image))
        cut = stack.patches[0].box[3] >= len(survey.window.pixels) and box[3] >= len(image) - 2 * survey.window.step
        return self._read_stack(survey, stack, Viewpoint(shift if unmoved else None, cut), boxed=True)

    def _read_stack(self, survey: Survey, stack: Stack, viewpoint: Viewpoint, boxed: bool) -> Reading:
        window, stand = survey.window, self._calibration.stand
        column = Column.of(stack, window.pixels)
        loose = self._loose(survey, stack)
        try:
            check_whole(stack, survey.others(stack), self._strangers(survey, viewpoint.shift is not None))
            runs = name_runs(stack, column, self._palette, survey.gain)
            blocks = count_blocks(runs, column, window, self._calibration, viewpoint)
            width = stack.patches[0].width if viewpoint.shift is None else stand.block_width / window.step
            check_shapes(blocks, column, stand.taper / width, None if viewpoint.shift is None else width)
            _check_in_view(stack, blocks, survey, viewpoint)
        except NotSure as doubt:
            boxes = tuple(window.outward(*patch.box) for patch in stack.patches)
            return Reading(reason=str(doubt), boxes=boxes, loose=loose)
        x, y = stack.foot if boxed else window.inward(*stand.foot)
        boxes, lean = (), 0.0
        for block in blocks:
            centre, half = column.centre(block.bottom, block.top), column.width(block.bottom, block.top) / 2
            boxes += (window.outward(centre - half, block.top, centre + half, block.bottom),)
            rise = y - (block.bottom + block.top) / 2
            lean = max(lean, abs(centre - x - stand.slant * rise) / (width + stand.taper * rise))
        return Reading(tuple(block.name for block in blocks), True, "", boxes, loose, round(lean, 3))

    def _strangers(self, survey: Survey, unmoved: bool) -> Strangers:
        return Strangers(survey.window, survey.gain, self._palette, self._calibration.scene_image if unmoved else None)

    def _loose(self, survey: Survey, stack: Stack | None) -> tuple[Box, ...]:
        width = self._calibration.stand.block_width / survey.window.step
        longest = (1 + max(look.height for look in self._calibration.blocks.values())) * 1.3 * width
        boxes = [patch.box for patch in survey.others(stack)]
        return tuple(survey.window.outward(*box) for box in boxes if max(box[2] - box[0], box[3] - box[1]) < longest)


def resized(size: tuple[int, int], calibration: Calibration) -> str:
    """The reason to give for a picture of another size than the calibrated one."""
    return "The picture is {}×{}, but the calibration is for {}×{}.".format(*size, *calibration.size)


def _check_in_view(stack: Stack, blocks: list[Block], survey: Survey, viewpoint: Viewpoint) -> None:
    rows, columns = survey.window.pixels.shape[:2]
    if stack.patches[-1].box[1] <= 0 and not blocks[-1].open_top:
        raise NotSure("The top of the tower is out of view.")
    if stack.patches[0].box[3] >= rows and not viewpoint.cut_foot:
        raise NotSure("The foot of the tower is out of view.")
    if any(patch.box[0] <= 0 or patch.box[2] >= columns for patch in stack.patches):
        raise NotSure("Part of the tower is out of view, or something of its colour touches it.")
