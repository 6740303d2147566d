"""Finds patches of block colour in a labelled window, and which of them stand on which."""

import functools
import itertools
from dataclasses import dataclass

import cv2
import numpy as np

from opaque_ros.perception.colour import Palette, amplified
from opaque_ros.perception.images import Array, BgrImage, Box, median, square

# Lengths are in block widths.
_SMALLEST = 0.15
"""The least area of a patch, in square widths."""
_FINE_CRACKS = 24
"""Blocks wider than this many pixels have wider seams closed."""
_SPARSE = 9
"""How many pixels across a block the first look takes."""
_PEAK_STRIDE = 8
_HAS_COLOUR, _FRINGE = 30, 0.36
"""A patch whose channels differ by more grey levels than this sheds the pixels with under this
share of that.
"""
_EDGE_DEPTH = 0.45
"""How far from a patch's extreme row its upper or lower edge may wander."""
_SQUARED = 0.68
"""This far out along a turned block's V is the row where its edge would be if it faced the
camera.
"""
_GAP, _OVERLAP = 0.3, 1.0
"""How far apart the boxes of two blocks that touch may be, and how far they may overlap."""
_SEAM, _SEAM_PIXELS, _FOOTHOLD = 0.15, 2, 0.25
"""Two edges touch when they are this near, in widths and pixels, and a block stands when they do so
for this long.
"""


@dataclass(frozen=True, eq=False)
class Patch:
    """Connected pixels of one colour family. `mask` covers `box`."""

    family: int
    box: Box
    mask: Array
    area: int

    @functools.cached_property
    def sides(self) -> tuple[Array, Array]:
        """For each row, the first column and the one after the last."""
        return self.box[0] + self.mask.argmax(1), self.box[2] - self.mask[:, ::-1].argmax(1)

    @functools.cached_property
    def ends(self) -> tuple[Array, Array]:
        """For each column, the first row and the one after the last."""
        return self.box[1] + self.mask.argmax(0), self.box[3] - self.mask[::-1].argmax(0)

    @functools.cached_property
    def width(self) -> float:
        """Of the row that a typical pixel is in, so that a sliver of top face beside the next block
        hardly counts.
        """
        spans = np.sort(self.sides[1] - self.sides[0])
        areas = spans.cumsum()
        return float(spans[areas.searchsorted(areas[-1] / 2)])

    @functools.cached_property
    def roof(self) -> tuple[float, float]:
        """The middle of the upper edge."""
        return self._edge(self.ends[0], self.box[1], 1 - _SQUARED)

    @functools.cached_property
    def sole(self) -> tuple[float, float]:
        """The middle of the lower edge."""
        return self._edge(self.ends[1], self.box[3], _SQUARED)

    def holds(self, x: int, y: int) -> bool:
        """Whether this pixel of the window is one of the patch's."""
        left, top, right, bottom = self.box
        return left <= x < right and top <= y < bottom and bool(self.mask[y - top, x - left])

    def _edge(self, rows: Array, extreme: int, quantile: float) -> tuple[float, float]:
        columns = np.flatnonzero(np.abs(rows - extreme) <= _EDGE_DEPTH * self.width)
        row = np.sort(rows[columns])[int(quantile * len(columns))]
        return self.box[0] + int(columns.sum()) / len(columns) + 0.5, float(row)


@dataclass(frozen=True)
class Stack:
    """Patches that stand on one another, bottom up, and the rows that bound them: one more than
    there are patches.
    """

    patches: tuple[Patch, ...]
    rows: tuple[float, ...]

    @property
    def foot(self) -> tuple[float, float]:
        """The middle of the lowest edge."""
        return self.patches[0].sole

    @property
    def height(self) -> float:
        """In pixels."""
        return self.rows[0] - self.rows[-1]

    def covers(self, other: "Stack") -> bool:
        """Whether the middle of each patch of `other` is a pixel of this stack."""
        middles = [
            ((x0 + x1) // 2, (y0 + y1) // 2)
            for x0, y0, x1, y1 in (patch.box for patch in other.patches)
        ]
        return all(any(patch.holds(*middle) for patch in self.patches) for middle in middles)


def find_patches(
    window: BgrImage, gain: Array, palette: Palette, block_width: float, within: Array | None = None
) -> list[Patch]:
    """Every patch of `window`, or only those `within` a mask of it, with cracks and seams
    closed.
    """
    smallest = _SMALLEST * block_width**2
    # A sparse first look finds the few places that are worth labelling pixel by pixel.
    stride = max(1, round(block_width / _SPARSE))
    # Brightening past the limit of a channel would change hues.
    peak = float(
        (
            np.array([channel.max() for channel in cv2.split(_every(_PEAK_STRIDE, window))]) * gain
        ).max()
    )
    if (excess := min(peak / 255, gain.max())) > 1:
        gain = gain / excess
    sparse = palette.label(amplified(_every(stride, window), gain))
    if within is not None:
        sparse &= _every(stride, within)
    coloured = cv2.morphologyEx((sparse > 0).view(np.uint8), cv2.MORPH_OPEN, square(3))
    found = []
    for contour in cv2.findContours(
        cv2.dilate(coloured, square(5)), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )[0]:
        x, y, columns, rows = cv2.boundingRect(contour)
        near = np.s_[y : y + rows, x : x + columns]
        island = cv2.drawContours(
            np.zeros((rows, columns), np.uint8), [contour], 0, (255,), -1, offset=(-x, -y)
        )
        area = np.s_[y * stride : (y + rows) * stride, x * stride : (x + columns) * stride]
        part = amplified(window[area], gain)
        shore = cv2.resize(island, None, fx=stride, fy=stride, interpolation=cv2.INTER_NEAREST)
        labels = palette.label(part) & shore[: part.shape[0], : part.shape[1]]
        if within is not None:
            labels &= within[area]
        blue, green, red = cv2.split(part)
        vividness = cv2.subtract(
            cv2.max(cv2.max(blue, green), red), cv2.min(cv2.min(blue, green), red)
        )
        for label in (
            np.flatnonzero(
                np.bincount((sparse[near] & island).ravel())[1:] * stride**2 > smallest / 2
            )
            + 1
        ):
            mask = labels == label
            # Cameras blur colour more than brightness, so a faint fringe of it lies round each
            # block.
            if (
                usual := int(median(vividness[::stride, ::stride][mask[::stride, ::stride]]))
            ) > _HAS_COLOUR:
                mask &= vividness > int(_FRINGE * usual)
            found += pieces_of(
                mask.view(np.uint8), int(label) - 1, (x * stride, y * stride), block_width
            )
    return found


def _every(stride: int, image: BgrImage) -> BgrImage:
    """`image[::stride, ::stride]`, copied several times quicker than numpy would."""
    size = -(-image.shape[1] // stride), -(-image.shape[0] // stride)
    scaling = np.array([[stride, 0, 0], [0, stride, 0]], float)
    return cv2.warpAffine(image, scaling, size, flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP)


def pieces_of(mask: Array, family: int, corner: tuple[int, int], block_width: float) -> list[Patch]:
    """The patches in a `mask` whose top left is at `corner` of the window."""
    smallest, crack = _SMALLEST * block_width**2, square(5 if block_width > _FINE_CRACKS else 3)
    # The margin keeps closing from spreading a patch to the border.
    margin = len(crack)
    x, y, columns, rows = cv2.boundingRect(mask)
    if columns * rows < smallest:
        return []
    mask, corner = mask[y : y + rows, x : x + columns], (corner[0] + x, corner[1] + y)
    mask = cv2.copyMakeBorder(mask, margin, margin, margin, margin, cv2.BORDER_CONSTANT)
    mask = cv2.morphologyEx(
        cv2.morphologyEx(mask, cv2.MORPH_OPEN, square(3)), cv2.MORPH_CLOSE, crack
    )
    pieces = []
    for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, columns, rows = cv2.boundingRect(contour)
        piece = cv2.drawContours(
            np.zeros((rows, columns), np.uint8), [contour], 0, (1,), -1, offset=(-x, -y)
        )
        piece = cv2.bitwise_and(piece, mask[y : y + rows, x : x + columns])
        if (area := cv2.countNonZero(piece)) >= smallest:
            x, y = x + corner[0] - margin, y + corner[1] - margin
            pieces.append(Patch(family, (x, y, x + columns, y + rows), piece, area))
    return pieces


def find_stacks(patches: list[Patch]) -> list[Stack]:
    """Group patches into stacks, from the lowest up. A patch alone is a stack too."""
    free = sorted(patches, key=lambda patch: -patch.box[3])
    stacks = []
    while free:
        stacked = [free.pop(0)]
        rows = [stacked[0].sole[1]]
        while joints := [
            (patch, row) for patch in free if (row := _joint(stacked[-1], patch)) is not None
        ]:
            patch, row = max(joints, key=lambda joint: joint[0].area)
            free.remove(patch)
            stacked.append(patch)
            rows.append(row)
        stacks.append(Stack(tuple(stacked), (*rows, stacked[-1].roof[1])))
    return stacks


def restacked(patches: list[Patch]) -> Stack | None:
    """`patches` as a stack, bottom up, if each stands on the one before."""
    joints = [
        row
        for lower, upper in itertools.pairwise(patches)
        if (row := _joint(lower, upper)) is not None
    ]
    if len(joints) < len(patches) - 1:
        return None
    return Stack(tuple(patches), (patches[0].sole[1], *joints, patches[-1].roof[1]))


def _joint(lower: Patch, upper: Patch) -> float | None:
    """The row at which `upper` rests on `lower`, if it does."""
    left, right = max(lower.box[0], upper.box[0]), min(lower.box[2], upper.box[2])
    if right <= left:
        return None
    width = min(lower.width, upper.width)
    if (
        not -_GAP * width < upper.box[3] - lower.box[1] < _OVERLAP * width
        or upper.box[1] >= lower.box[1]
    ):
        return None
    tops = lower.ends[0][left - lower.box[0] : right - lower.box[0]]
    bottoms = upper.ends[1][left - upper.box[0] : right - upper.box[0]]
    touching = np.abs(tops - bottoms) <= _SEAM_PIXELS + _SEAM * width
    if (count := np.count_nonzero(touching)) < _FOOTHOLD * width:
        return None
    # Round the upper block shows the lower one's top face, so only the upper one's edge is the
    # joint.
    return upper.sole[1] + float((tops - bottoms)[touching].sum() / count / 2)
