"""The stacks of blocks in part of a picture."""

from dataclasses import dataclass, replace

import numpy as np

from opaque_ros.perception.calibration.model import Stand
from opaque_ros.perception.colour import Palette
from opaque_ros.perception.images import Array, BgrImage, Box, Window
from opaque_ros.perception.reading.blobs import Patch, Stack, find_patches, find_stacks
from opaque_ros.perception.reading.reflections import without_reflections

_REACH = 4.0
"""How far to each side of its place the picture is searched, in block widths."""
_IN_FRONT = 2.5
"""The same, below its foot."""
_ROUND_A_BOX = 1.05, 1.3
"""The same beside a box, and above and below it, in box widths."""
_INSIDE = 0.4
"""The share of a stack that must be in a box, for it to be the box's."""


def window_round(image: BgrImage, box: Box, block_width: float) -> Window:
    """`box`, and enough round it to see whether a tower goes on. `block_width` may be rough."""
    across, down = (share * (box[2] - box[0]) for share in _ROUND_A_BOX)
    return Window.of(
        image, (box[0] - across, box[1] - down, box[2] + across, box[3] + down), block_width
    )


@dataclass(frozen=True)
class Survey:
    """The stacks in part of a picture, whose colours `gain` brings to the calibration's light."""

    window: Window
    gain: Array
    stacks: list[Stack]

    @classmethod
    def of(
        cls,
        window: Window,
        gain: Array,
        palette: Palette,
        block_width: float,
        within: Array | None = None,
    ) -> "Survey":
        """Find the stacks in `window`, or only `within` a mask of it.

        `block_width` is in the picture's pixels.
        """
        return cls(
            window,
            gain,
            find_stacks(
                find_patches(window.pixels, gain, palette, block_width / window.step, within)
            ),
        )

    @classmethod
    def in_place(cls, image: BgrImage, stand: Stand, gain: Array, palette: Palette) -> "Survey":
        """Find the stacks round the tower's place, without their images in the table."""
        (x, y), width = stand.foot, stand.block_width
        lean = stand.slant * y
        region = (
            x + min(lean, 0) - _REACH * width,
            0,
            x + max(lean, 0) + _REACH * width,
            y + _IN_FRONT * width,
        )
        window = Window.of(image, region, width)
        width /= window.step
        patches = find_patches(window.pixels, gain, palette, width)
        patches = without_reflections(
            patches, window.pixels, window.inward(x, y), width, palette, gain
        )
        return cls(window, gain, find_stacks(patches))

    def inside(self, box: Box) -> list[Stack]:
        """The stacks that lie mostly between the sides of `box` and reach into it, the largest
        first.
        """
        (left, top), (right, bottom) = self.window.inward(*box[:2]), self.window.inward(*box[2:])

        def area(stack: Stack) -> float:
            inner = (
                patch.mask[
                    max(0, round(top) - patch.box[1]) : max(0, round(bottom) - patch.box[1]),
                    max(0, round(left) - patch.box[0]) : max(0, round(right) - patch.box[0]),
                ]
                for patch in stack.patches
            )
            return sum(int(np.count_nonzero(part)) for part in inner)

        areas = [(area(stack), stack) for stack in self.stacks]
        kept = [
            pair
            for pair in areas
            if pair[0] > _INSIDE * sum(patch.area for patch in pair[1].patches)
        ]
        return [stack for _, stack in sorted(kept, key=lambda pair: -pair[0])]

    def redrawn(self, old: Stack, new: Stack) -> "Survey":
        """With `new` in place of `old`, and without the stacks that turn out to be faces of
        `new`.
        """
        rest = [stack for stack in self.stacks if stack is not old and not new.covers(stack)]
        return replace(self, stacks=[new, *rest])

    def others(self, stack: Stack | None) -> list[Patch]:
        """Every patch that is not in `stack`."""
        return [patch for other in self.stacks if other is not stack for patch in other.patches]
