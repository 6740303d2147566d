"""Splits a stack into runs: stretches of one kind of block, which are not yet counted.

Rows are those of the region of interest, so a `bottom` is greater than its `top`.
"""

import functools
import itertools
from dataclasses import dataclass

import cv2
import numpy as np

from opaque_ros.perception.colour import (
    MAX_FACE_DISTANCE,
    NOISE_FLOOR,
    Palette,
    colour_differences,
    to_hsv,
    unclip,
)
from opaque_ros.perception.images import OVEREXPOSED, Array, BgrImage, median
from opaque_ros.perception.reading.result import NotSure, Reason
from opaque_ros.perception.reading.stacks import Stack

ROW_SAMPLES = np.linspace(0.1, 0.9, 15)  # across each row, whose ends blur with the background

_BLURRED_ENDS = 0.15  # the fraction of a block's rows, at each end, that blur with its neighbours
_MIN_BLOCK_HEIGHT = 0.4  # block widths
_STEP_FRACTION = 0.3  # of the distance between two similar blocks: the step that separates them
_MIN_STEP = 1.0  # as a colour distance
_HUE_SHIFTS = np.linspace(-3, 3, 25)[:, None, None]  # those tried, in standard deviations
_HUE_SHIFT_SCALE = 1.1  # how far similar hues drift together, relative to how far they drift apart
_HUE_SHIFT_SCALE_OVEREXPOSED = 1.8
_MIN_LOG_ODDS = 2.0  # by which the best match of colours must beat the second


@dataclass(frozen=True)
class Run:
    """Adjacent blocks of one kind, between two rows."""

    name: str
    bottom: float
    top: float


@dataclass(frozen=True)
class RowProfile:
    """A stack, rectified row by row. Each array has an entry for every row from `first_row` down.

    Attributes:
        left, right: the row's first column and the one after its last.
        fill: the fraction of that extent that has the block's colour.
        pixels: the row, sampled at `ROW_SAMPLES` across that extent.
    """

    first_row: int
    left: Array
    right: Array
    fill: Array
    pixels: BgrImage

    @classmethod
    def of(cls, stack: Stack, image: BgrImage) -> "RowProfile":
        """Rectify `stack`, which was found in `image`."""
        parts = []
        for blob, bottom, top in reversed(stack.spans()):
            blob_rows = np.arange(round(top), round(bottom)) - blob.box[1]
            extents_and_areas = np.array([*blob.row_extents, blob.mask.sum(1, int)])
            parts.append(extents_and_areas.take(blob_rows, axis=1, mode="clip"))
        left, right, area = np.concatenate(parts, axis=1)
        first_row = round(stack.rows[-1])
        rows = np.arange(first_row, first_row + len(left), dtype=np.float32)
        map_x = (left[:, None] - 0.5 + (right - left)[:, None] * ROW_SAMPLES).astype(np.float32)
        map_y = rows[:, None].repeat(len(ROW_SAMPLES), axis=1)
        pixels = cv2.remap(image, map_x, map_y, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
        return cls(first_row, left, right, area / (right - left), pixels)

    @functools.cached_property
    def widths(self) -> Array:
        """Each row's width in pixels."""
        return np.asarray(self.right - self.left)

    @functools.cached_property
    def log_brightness(self) -> Array:
        """Of `pixels`. Cameras keep brightness sharper than colour."""
        grey = cv2.cvtColor(self.pixels.astype(np.float32), cv2.COLOR_BGR2GRAY)
        return cv2.log(grey + NOISE_FLOOR)

    def between(self, bottom: float, top: float, trim: float = 0.0) -> slice:
        """The entries between two rows, less the fraction `trim` at each end. It is never empty."""
        trimmed = trim * (bottom - top)
        start = min(max(0, round(top + trimmed) - self.first_row), len(self.left) - 1)
        return slice(start, max(start + 1, round(bottom - trimmed) - self.first_row))

    def colour(self, bottom: float, top: float) -> Array:
        """The median colour between two rows."""
        pixels = self.pixels[self.between(bottom, top, _BLURRED_ENDS)]
        return np.asarray(median(pixels[::2, ::2].reshape(-1, 3)), np.float32)

    def width(self, bottom: float, top: float) -> float:
        """The interquartile mean of the widths between two rows."""
        widths = sorted(self.widths[self.between(bottom, top, _BLURRED_ENDS)].tolist())
        middle = widths[len(widths) // 4 : len(widths) - len(widths) // 4]
        return float(sum(middle) / len(middle))

    def centre(self, bottom: float, top: float) -> float:
        """The median centre column between two rows."""
        rows = self.between(bottom, top, _BLURRED_ENDS)
        return float(median(self.left[rows] + self.right[rows])) / 2

    def colour_steps(
        self, bottom: float, top: float, min_length: float, min_step: float
    ) -> list[float]:
        """The rows, bottom up, where the mean colour over `min_length` rows steps by `min_step`."""
        rows = self.between(bottom, top)
        hsv = to_hsv(unclip(median(self.pixels[rows].swapaxes(0, 1))))
        window = max(2, round(min_length))
        if len(hsv) <= 2 * window:
            return []
        differences = colour_differences(hsv, hsv[len(hsv) // 2], same_image=True)
        sums = np.cumsum(np.stack(differences, axis=1), axis=0)
        below_minus_above = sums[2 * window :] - 2 * sums[window:-window] + sums[: -2 * window]
        steps = np.linalg.norm(below_minus_above, axis=1) / window
        found = []
        while steps.max() >= min_step:
            peak = int(steps.argmax())
            found.append(float(self.first_row + rows.start + peak + window + 1))
            steps[max(0, peak - window) : peak + window + 1] = 0  # non-maximum suppression
        return sorted(found, reverse=True)


def find_runs(stack: Stack, profile: RowProfile, palette: Palette, gain: Array) -> list[Run]:
    """The named runs of a stack, bottom up.

    Raises:
        NotSure: if a colour is unknown, or could be either of two blocks.
    """
    classes, spans = _split_by_colour(stack, profile, palette)
    colours = np.array([profile.colour(bottom, top) for bottom, top in spans])
    hsv = to_hsv(unclip(colours) * gain)
    names: dict[int, str] = {}
    for candidates in dict.fromkeys(classes):
        members = [index for index, other in enumerate(classes) if other == candidates]
        overexposed = colours[members].max() > OVEREXPOSED
        chosen = _name_jointly(hsv[members], candidates, palette, overexposed)
        names.update(zip(members, chosen, strict=True))

    runs: list[Run] = []
    for index, (bottom, top) in enumerate(spans):
        name = names[index]
        if palette.distance_to(name, hsv[index]) > MAX_FACE_DISTANCE:
            raise NotSure(Reason.UNKNOWN_COLOUR, name)
        if runs and runs[-1].name == name:
            bottom = runs.pop().bottom
        runs.append(Run(name, bottom, top))
    return runs


def _split_by_colour(
    stack: Stack, profile: RowProfile, palette: Palette
) -> tuple[list[tuple[str, ...]], list[tuple[float, float]]]:
    """For each stretch of even colour, the names that it could have, and its bottom and top."""
    classes, spans = [], []
    for blob, bottom, top in stack.spans():
        candidates = palette.classes[blob.colour_class]
        steps = []
        if len(candidates) > 1:
            pairs = itertools.combinations(candidates, 2)
            separation = min(palette.separation(*pair, same_image=True) for pair in pairs)
            min_step = max(_STEP_FRACTION * separation, _MIN_STEP)
            steps = profile.colour_steps(bottom, top, _MIN_BLOCK_HEIGHT * blob.width, min_step)
        for span in itertools.pairwise([bottom, *steps, top]):
            classes.append(candidates)
            spans.append(span)
    return classes, spans


def _name_jointly(
    faces: Array, candidates: tuple[str, ...], palette: Palette, overexposed: bool
) -> list[str]:
    """Name the HSV `faces` of one colour class together, since light shifts all hues alike."""
    if len(candidates) == 1:
        return [candidates[0]] * len(faces)
    shifts = _HUE_SHIFTS * (_HUE_SHIFT_SCALE_OVEREXPOSED if overexposed else _HUE_SHIFT_SCALE)
    costs = np.empty((len(shifts), len(faces), len(candidates)))
    for index, name in enumerate(candidates):
        shades = palette.hsv[name][None]
        hue, saturation, brightness = colour_differences(faces[:, None], shades, same_image=True)
        costs[..., index] = ((hue - shifts) ** 2 + saturation**2 + brightness**2).min(2) / 2

    # The cost of each name for each face, given the best shift and the best names for the rest.
    best = costs.min(2, keepdims=True)
    totals = (costs - best + best.sum(1, keepdims=True) + _HUE_SHIFTS**2 / 2).min(0)
    for face_costs in totals:
        first, second = np.argsort(face_costs)[:2]
        if face_costs[second] - face_costs[first] < _MIN_LOG_ODDS:
            raise NotSure(Reason.ALIKE_COLOURS, candidates[first], candidates[second])
    return [candidates[index] for index in totals.argmin(1)]
