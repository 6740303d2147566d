"""The stacks of blocks in part of a picture."""

from dataclasses import dataclass

import numpy as np

from opaque_ros.perception._colours import Palette
from opaque_ros.perception._pixels import Array, Box, Image, Window
from opaque_ros.perception._stacks import Patch, Stack, find_patches, find_stacks


@dataclass(frozen=True)
class Survey:
    """The stacks in part of a picture, whose colours `gain` brings to the calibration's light."""

    window: Window
    gain: Array
    stacks: list[Stack]

    @classmethod
    def of(cls, window: Window, gain: Array, palette: Palette, block_width: float) -> "Survey":
        """Find the stacks in `window`. `block_width` is in the picture's pixels, and may be rough."""
        return cls(window, gain, find_stacks(find_patches(window.pixels, gain, palette, block_width / window.step)))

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
            return sum(int(np.count_nonzero(part)) for part in inner)

        areas = [(area(stack), stack) for stack in self.stacks]
        kept = [pair for pair in areas if pair[0] > 0.4 * sum(patch.area for patch in pair[1].patches)]
        return [stack for _, stack in sorted(kept, key=lambda pair: -pair[0])]

    def others(self, stack: Stack | None) -> list[Patch]:
        """Every patch that is not in `stack`."""
        return [patch for other in self.stacks if other is not stack for patch in other.patches]
