"""Segments an image into blobs: connected regions of one colour class.

Coordinates are those of a region of interest. Constants are in block widths unless stated.
"""

import functools
from dataclasses import dataclass

import cv2
import numpy as np

from opaque_ros.perception.colour import Palette
from opaque_ros.perception.images import (
    Array,
    BgrImage,
    Box,
    Point,
    Roi,
    apply_gain,
    kernel,
    max_channel,
    median,
    min_channel,
)

_MIN_AREA = 0.15  # square block widths
_COARSE_SAMPLES_PER_BLOCK = 9
_PEAK_STRIDE = 8  # pixels between the samples that find the brightest colour
_WIDE_SEAMS_FROM_PIXELS = 24  # in wider blocks, a larger kernel closes the seams
_MIN_CHROMA = 30  # grey levels between a blob's channels, for it to have a fringe
_FRINGE_CHROMA = 0.36  # as a fraction of the blob's own
_EDGE_DEPTH = 0.45  # how far a blob's top or bottom edge may stray from its extreme row
_EDGE_QUANTILE = 0.68  # along a turned block's V-shaped edge: the row that it would have face on

_GRABCUT_BOX_PIXELS = 44  # the box's width while it is cut; labelling then finds the exact edges
_GRABCUT_MAX_PIXELS = 40_000
_GRABCUT_OVERHANG = 0.2  # box widths by which a tower may stick out of a tight box
_GRABCUT_MARGIN = 0.55  # box widths around the box that are a sample of the background
_GRABCUT_ITERATIONS = 2
_GRABCUT_MODEL_SHAPE = 1, 65  # fixed by OpenCV


@dataclass(frozen=True, eq=False)
class Blob:
    """Connected pixels of one colour class. `mask` has the size of `box`."""

    colour_class: int
    box: Box
    mask: Array
    area: int

    @functools.cached_property
    def row_extents(self) -> tuple[Array, Array]:
        """For each row, its first column and the one after its last."""
        return self.box[0] + self.mask.argmax(1), self.box[2] - self.mask[:, ::-1].argmax(1)

    @functools.cached_property
    def column_extents(self) -> tuple[Array, Array]:
        """For each column, its first row and the one after its last."""
        return self.box[1] + self.mask.argmax(0), self.box[3] - self.mask[::-1].argmax(0)

    @functools.cached_property
    def width(self) -> float:
        """The median row width, weighted by area so that a sliver of top face hardly counts."""
        left, right = self.row_extents
        widths = np.sort(right - left)
        areas = widths.cumsum()
        return float(widths[areas.searchsorted(areas[-1] / 2)])

    @functools.cached_property
    def top_centre(self) -> Point:
        """The middle of the top edge."""
        return self._edge_centre(self.column_extents[0], self.box[1], 1 - _EDGE_QUANTILE)

    @functools.cached_property
    def bottom_centre(self) -> Point:
        """The middle of the bottom edge."""
        return self._edge_centre(self.column_extents[1], self.box[3], _EDGE_QUANTILE)

    def contains(self, x: int, y: int) -> bool:
        """Whether this pixel belongs to the blob."""
        left, top, right, bottom = self.box
        return left <= x < right and top <= y < bottom and bool(self.mask[y - top, x - left])

    def mask_in(self, region: Box) -> Array:
        """A boolean mask of the blob, with the size and position of `region`."""
        left, top, right, bottom = region
        shift = np.array([[1, 0, self.box[0] - left], [0, 1, self.box[1] - top]], float)
        return cv2.warpAffine(self.mask, shift, (right - left, bottom - top)) > 0

    def _edge_centre(self, rows: Array, extreme_row: int, quantile: float) -> Point:
        columns = np.flatnonzero(np.abs(rows - extreme_row) <= _EDGE_DEPTH * self.width)
        row = np.sort(rows[columns])[int(quantile * len(columns))]
        return self.box[0] + int(columns.sum()) / len(columns) + 0.5, float(row)


def find_blobs(
    image: BgrImage, gain: Array, palette: Palette, block_width: float, within: Array | None = None
) -> list[Blob]:
    """Find every blob in `image` at `gain`, or only those `within` a mask."""
    gain = _limit_gain(image, gain)
    # A coarse pass finds the few islands that are worth labelling pixel by pixel.
    stride = max(1, round(block_width / _COARSE_SAMPLES_PER_BLOCK))
    coarse_labels = palette.label(apply_gain(image[::stride, ::stride], gain))
    if within is not None:
        coarse_labels &= within[::stride, ::stride]
    coloured = cv2.morphologyEx((coarse_labels > 0).view(np.uint8), cv2.MORPH_OPEN, kernel(3))

    blobs = []
    for (x, y, columns, rows), island in _filled_contours(cv2.dilate(coloured, kernel(5)), 255):
        crop = np.s_[y * stride : (y + rows) * stride, x * stride : (x + columns) * stride]
        pixels = apply_gain(image[crop], gain)
        enlarged = cv2.resize(island, None, fx=stride, fy=stride, interpolation=cv2.INTER_NEAREST)
        labels = palette.label(pixels) & enlarged[: pixels.shape[0], : pixels.shape[1]]
        if within is not None:
            labels &= within[crop]
        chroma = cv2.subtract(max_channel(pixels), min_channel(pixels))
        island_labels = coarse_labels[y : y + rows, x : x + columns] & island
        class_areas = np.bincount(island_labels.ravel())[1:] * stride**2
        for colour_class in np.flatnonzero(class_areas > _MIN_AREA * block_width**2 / 2).tolist():
            mask = _without_fringe(labels == colour_class + 1, chroma, stride)
            blobs += blobs_in_mask(mask, colour_class, (x * stride, y * stride), block_width)
    return blobs


def blobs_in_mask(
    mask: Array, colour_class: int, origin: tuple[int, int], block_width: float
) -> list[Blob]:
    """Split a mask, whose top left corner is at `origin`, into blobs with their seams closed."""
    min_area = _MIN_AREA * block_width**2
    x, y, columns, rows = cv2.boundingRect(mask)
    if columns * rows < min_area:
        return []
    seam = 5 if block_width > _WIDE_SEAMS_FROM_PIXELS else 3
    # The padding keeps the closing from spreading a blob to the border.
    mask = mask[y : y + rows, x : x + columns]
    mask = cv2.copyMakeBorder(mask, seam, seam, seam, seam, cv2.BORDER_CONSTANT)
    mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, kernel(3))
    mask = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, kernel(seam))
    left, top = origin[0] + x - seam, origin[1] + y - seam

    blobs = []
    for (x, y, columns, rows), filled in _filled_contours(mask, 1):
        component = cv2.bitwise_and(filled, mask[y : y + rows, x : x + columns])
        area = cv2.countNonZero(component)
        if area >= min_area:
            box = left + x, top + y, left + x + columns, top + y + rows
            blobs.append(Blob(colour_class, box, component, area))
    return blobs


def grabcut_mask(roi: Roi, box: Box) -> Array:
    """A mask of `roi` that is 255 on what is in `box` and unlike its surroundings, by GrabCut."""
    corners = np.reshape(roi.local_box(box), (2, 2))
    box_width = corners[1, 0] - corners[0, 0]
    outward = np.array([[-1], [1]])
    crop_corners = np.rint(corners + outward * _GRABCUT_MARGIN * box_width).clip(0).astype(int)
    (left, top), (right, bottom) = crop_corners
    crop = roi.pixels[top:bottom, left:right]
    area_scale = (_GRABCUT_MAX_PIXELS / crop[..., 0].size) ** 0.5
    scale = min(1, _GRABCUT_BOX_PIXELS / box_width, area_scale)
    small = cv2.resize(crop, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)

    trimap = np.full(small.shape[:2], cv2.GC_BGD, np.uint8)
    for label, margin in ((cv2.GC_PR_BGD, _GRABCUT_OVERHANG * box_width), (cv2.GC_PR_FGD, 0)):
        scaled = (corners + outward * margin - crop_corners[0]) * scale
        (x0, y0), (x1, y1) = np.rint(scaled).clip(0).astype(int)
        trimap[y0:y1, x0:x1] = label
    if (trimap == cv2.GC_BGD).any() and (trimap == cv2.GC_PR_FGD).any():
        cv2.setRNGSeed(1)  # the colour models start at random, but a reading must be repeatable
        models = np.zeros(_GRABCUT_MODEL_SHAPE), np.zeros(_GRABCUT_MODEL_SHAPE)
        cv2.grabCut(
            small, trimap, (0, 0, 0, 0), *models, _GRABCUT_ITERATIONS, cv2.GC_INIT_WITH_MASK
        )

    found = cv2.resize((trimap == cv2.GC_PR_FGD).astype(np.float32), crop.shape[1::-1]) >= 0.5
    closed = cv2.morphologyEx(found.view(np.uint8) * 255, cv2.MORPH_CLOSE, kernel(3))
    mask = np.zeros(roi.pixels.shape[:2], np.uint8)
    mask[top:bottom, left:right] = closed
    return mask


def _limit_gain(image: BgrImage, gain: Array) -> Array:
    """Reduce a gain that would clip a channel, since clipping changes hues."""
    sample = image[::_PEAK_STRIDE, ::_PEAK_STRIDE]
    peak = float((sample.max(axis=0).max(axis=0) * gain).max())
    excess = min(peak / 255, gain.max())
    return gain / excess if excess > 1 else gain


def _without_fringe(mask: Array, chroma: Array, stride: int) -> Array:
    """Drop the faint fringe around a block. Cameras blur colour more than brightness."""
    typical_chroma = int(median(chroma[::stride, ::stride][mask[::stride, ::stride]]))
    if typical_chroma > _MIN_CHROMA:
        mask = mask & (chroma > int(_FRINGE_CHROMA * typical_chroma))
    return mask.view(np.uint8)


def _filled_contours(mask: Array, value: int) -> list[tuple[tuple[int, int, int, int], Array]]:
    """Each outer contour's bounding rectangle, and a mask of that size filled with `value`."""
    filled = []
    for contour in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, columns, rows = cv2.boundingRect(contour)
        inside = np.zeros((rows, columns), np.uint8)
        cv2.drawContours(inside, [contour], 0, (value,), cv2.FILLED, offset=(-x, -y))
        filled.append(((x, y, columns, rows), inside))
    return filled
