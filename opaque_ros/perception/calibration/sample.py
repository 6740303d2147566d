"""Finds a known tower in the box that the user drew around it.

The list of blocks and the box are trusted wherever the pixels allow. Constants are in block widths
unless stated otherwise.
"""

import itertools
from dataclasses import dataclass

import numpy as np

from opaque_ros.errors import InputError
from opaque_ros.perception.calibration.colour_bands import find_colour_bands
from opaque_ros.perception.calibration.surroundings import find_surroundings
from opaque_ros.perception.colour import MAX_FOREGROUND_DISTANCE, Palette, to_rgb
from opaque_ros.perception.images import Array, BgrImage, Box, Roi, is_dark
from opaque_ros.perception.reading.blobs import grabcut_mask
from opaque_ros.perception.reading.checks import box_mismatch
from opaque_ros.perception.reading.faces import resegment
from opaque_ros.perception.reading.result import Reason
from opaque_ros.perception.reading.runs import RowProfile, Run
from opaque_ros.perception.reading.silhouette import Silhouette
from opaque_ros.perception.reading.stacks import (
    BOX_WIDTH,
    MAX_TOP_FACE,
    Segmentation,
    Stack,
    roi_around_box,
)
from opaque_ros.perception.reading.unknown_objects import UnknownObjectDetector

LabelledBoxes = tuple[tuple[Box, str], ...]

_MIN_BLOCK_PIXELS = 12
_MIN_GUESSED_PIXELS = 8  # for the first guess at a block's width
_BLOCK_HEIGHT_RANGE = 0.3, 4.0
_BLURRED_LENGTH = 0.15  # at each end of a run
_MIN_STRIPE_LENGTH, _MIN_STRIPE_STEP = 0.4, 4.0  # such a stripe of another colour is another block
_PIXEL_STRIDE = 7

_ADVICE = (
    "check that the box fits the whole tower closely, and that every block is listed, from the "
    "bottom up; if so, stand a plain sheet in a colour that no block has behind the tower and "
    "under it, and light it evenly"
)


class CalibrationRefused(InputError):
    """An image cannot be calibrated from.

    Attributes:
        seen: a box around everything that was taken for a run of blocks, with its name.
    """

    def __init__(self, message: str, seen: LabelledBoxes = ()) -> None:
        super().__init__(message)
        self.seen = seen


@dataclass(frozen=True)
class CalibrationSample:
    """A known tower as it was found in one image, with the listed `counts` of its `runs`."""

    runs: list[Run]
    counts: list[int]
    profile: RowProfile
    silhouette: Silhouette
    roi: Roi

    @property
    def colours(self) -> dict[str, Array]:
        """Each kind of block's BGR colour, by its name."""
        return {run.name: self.profile.colour(run.bottom, run.top) for run in self.runs}

    @property
    def tower_pixels(self) -> Array:
        """A sample of the tower's BGR pixels, as rows."""
        return self.profile.pixels.reshape(-1, 3)[::_PIXEL_STRIDE]


def find_sample(image: BgrImage, names: list[str], box: Box) -> CalibrationSample:
    """Find the tower of `names` in `box`: with GrabCut, or failing that by colour alone.

    Raises:
        CalibrationRefused: saying what was seen, and what to change.
    """
    if is_dark(image):
        raise CalibrationRefused(
            "the picture is too dark to calibrate from; "
            "turn on a light, or raise the camera's exposure"
        )
    left, top, right, bottom = box
    width = max(min((right - left) / BOX_WIDTH, (bottom - top) / len(names)), _MIN_GUESSED_PIXELS)
    roi = roi_around_box(image, box, width)
    try:
        return _find_sample(image, roi, names, box, width, grabcut_mask(roi, box))
    except CalibrationRefused as refusal:
        try:
            return _find_sample(image, roi, names, box, width, mask=None)
        except CalibrationRefused:
            raise refusal from None


def run_lengths(names: list[str]) -> tuple[list[str], list[int]]:
    """Run-length encode a list of blocks, as each run's name and each run's count."""
    runs = [(name, len(list(group))) for name, group in itertools.groupby(names)]
    return [name for name, _ in runs], [count for _, count in runs]


def _find_sample(
    image: BgrImage, roi: Roi, names: list[str], box: Box, width: float, mask: Array | None
) -> CalibrationSample:
    run_names, counts = run_lengths(names)
    left, top, right, bottom = (max(0, round(edge)) for edge in roi.local_box(box))
    within = np.full(roi.pixels.shape[:2], 255, np.uint8) if mask is None else mask
    cuts, band_colours = find_colour_bands(roi.pixels, (left, top, right, bottom), counts, within)
    shades = {name: [to_rgb(band_colours[run_names.index(name)])] for name in run_names}
    palette = Palette(shades, max_distance=MAX_FOREGROUND_DISTANCE)
    if mask is None:
        surroundings = find_surroundings(image, box, width, palette, np.array(band_colours))
        palette = Palette(shades, surroundings)

    unit_gain = np.ones(3, np.float32)
    stacks = Segmentation.of(roi, unit_gain, palette, width, mask).stacks_in(box)
    if not stacks:
        raise CalibrationRefused(f"no tower stands out from the background in the box; {_ADVICE}")
    seen = tuple(
        (roi.image_box(*blob.box), " or ".join(palette.classes[blob.colour_class]))
        for stack in stacks
        for blob in stack.blobs
    )
    detector = UnknownObjectDetector(roi, unit_gain, palette, background=None)
    tower = _with_top_face(stacks[0], box, detector)

    runs = _match_runs(tower, run_names, cuts, palette)
    if runs is None:
        found = ", ".join(name for _, name in seen[: len(tower.blobs)])
        problem = f"the box does not show {', '.join(names)} standing on one another, but {found}"
        raise CalibrationRefused(f"{problem}; {_ADVICE}", seen)
    profile = RowProfile.of(tower, roi.pixels)
    width = profile.width(runs[0].bottom, runs[-1].top)
    if width * roi.step < _MIN_BLOCK_PIXELS:
        problem = f"the blocks are under {_MIN_BLOCK_PIXELS} pixels wide"
        raise CalibrationRefused(f"{problem}; move the camera closer", seen)
    problem = _run_problem(runs, counts, profile, width) or _box_problem(
        tower, box, detector, names
    )
    if problem:
        raise CalibrationRefused(f"{problem}; {_ADVICE}", seen)
    return CalibrationSample(runs, counts, profile, Silhouette(tower, profile, roi), roi)


def _with_top_face(stack: Stack, box: Box, detector: UnknownObjectDetector) -> Stack:
    """Add a top face of another shade, if that is what else `box` holds."""
    if box_mismatch(stack, box, detector, top_face_seen=True) is not Reason.UNFILLED_BOX:
        return stack
    width = stack.blobs[-1].width
    whole = resegment(stack, detector, width)
    return whole if whole and whole.height - stack.height < MAX_TOP_FACE * width else stack


def _match_runs(
    stack: Stack, run_names: list[str], cuts: list[float], palette: Palette
) -> list[Run] | None:
    """The named runs, or None if `stack` does not have their colour classes in that order.

    The stack says where the colour class changes. Runs of one class are separated at `cuts`.
    """
    listed_classes, run_starts = _changes([palette.class_of(name) for name in run_names])
    found_classes, blob_starts = _changes([blob.colour_class for blob in stack.blobs])
    if found_classes != listed_classes:
        return None
    rows = list(cuts)
    for run_index, blob_index in zip(run_starts, blob_starts, strict=True):
        rows[run_index] = stack.rows[blob_index]
    return list(map(Run, run_names, rows, rows[1:]))


def _changes(classes: list[int]) -> tuple[list[int], list[int]]:
    """The classes without repeats, and the index at which each starts, followed by the length."""
    starts = [0] + [i for i in range(1, len(classes)) if classes[i] != classes[i - 1]]
    return [classes[start] for start in starts], [*starts, len(classes)]


def _run_problem(runs: list[Run], counts: list[int], profile: RowProfile, width: float) -> str:
    """Why a run cannot be the listed blocks, or "" if all can."""
    for run, count in zip(runs, counts, strict=True):
        block_height = (run.bottom - run.top) / count / width
        if not _BLOCK_HEIGHT_RANGE[0] < block_height < _BLOCK_HEIGHT_RANGE[1]:
            return f"what would be the {run.name} block is not shaped like one"
        bottom = run.bottom - _BLURRED_LENGTH * width
        top = run.top + (MAX_TOP_FACE if run is runs[-1] else _BLURRED_LENGTH) * width
        if profile.colour_steps(bottom, top, _MIN_STRIPE_LENGTH * width, _MIN_STRIPE_STEP):
            return f"what would be the {run.name} block has two colours"
    return ""


def _box_problem(tower: Stack, box: Box, detector: UnknownObjectDetector, names: list[str]) -> str:
    """Why `tower` is not the whole of what stands there, or "" if it is."""
    # The list says that nothing stands on the top block, which is as good as seeing its top face.
    mismatch = box_mismatch(tower, box, detector, top_face_seen=True)
    if mismatch is Reason.UNFILLED_BOX:
        return f"the tower has more blocks than the {len(names)} listed"
    if mismatch is Reason.BEYOND_BOX:
        return "the tower, or something of its colour, goes on beyond the box"
    return ""
