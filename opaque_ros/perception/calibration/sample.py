"""What one picture of a known tower teaches.

The list and the box are trusted wherever the pixels allow.
"""

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from opaque_ros.errors import InputError
from opaque_ros.perception._bands import find_bands
from opaque_ros.perception._cutout import cut_out
from opaque_ros.perception.calibration.geometry import Measures, likely_counts, measure
from opaque_ros.perception.calibration.surroundings import find_surroundings
from opaque_ros.perception.colour import CUT_OUT_PIXEL, Palette, rgb
from opaque_ros.perception.images import Array, BgrImage, Box, Window
from opaque_ros.perception.reading.blobs import Stack
from opaque_ros.perception.reading.checks import goes_on
from opaque_ros.perception.reading.faces import with_all_faces
from opaque_ros.perception.reading.result import Reason
from opaque_ros.perception.reading.runs import Column, Run, colour_steps
from opaque_ros.perception.reading.silhouette import Outline
from opaque_ros.perception.reading.stacks import Survey, window_round
from opaque_ros.perception.reading.unknown_objects import Strangers
from opaque_ros.perception.tracking.background import is_dark

# Lengths are in block widths.
_NARROWEST = 12
"""A block's width in pixels, at the least."""
_BOX_WIDTH, _ROUGH_PIXELS = 1.3, 8
"""A box's usual width, and the floor in pixels on the first guess at a block's."""
_PROPORTIONS = 0.3, 4.0
"""The heights that a block may seem to have."""
_BLURRED, _DEEPEST_FACE = 0.15, 0.75
"""How much of a run is passed over in looking for a second colour: at a joint, and at the top of
the tower.
"""
_SHORTEST_STRIPE, _ANOTHER_COLOUR = 0.4, 4.0
"""A stripe this long and this unlike the rest, in units of the drift within a picture, is another
block.
"""
_FACE_SAMPLE = 7
"""Every so many of the tower's pixels are kept."""

_CHECK_THE_LIST = (
    "check that the box fits the whole tower closely, and that every block is listed, from the "
    "bottom up"
)
_CHANGE_THE_ROOM = (
    "if so, stand a plain sheet in a colour that no block has behind the tower and under it, and "
    "light it evenly"
)


class CalibrationRefused(InputError):
    """A picture that cannot be calibrated from.

    Attributes:
        seen: a box round each thing that was taken for a block or a run of them, with the name that
        it would have.
    """

    def __init__(self, message: str, seen: tuple[tuple[Box, str], ...] = ()) -> None:
        super().__init__(message)
        self.seen = seen


@dataclass(frozen=True)
class Lesson:
    """The colour of each kind of block, the tower's measures, and a sample of its pixels.

    `recount` works out how many blocks each run of one name seems to have, whatever was listed.
    """

    colours: dict[str, Array]
    measures: Measures
    faces: Array
    recount: Callable[[], list[int]]


def study(image: BgrImage, names: list[str], box: Box) -> Lesson:
    """Learn from the tower of `names` in `box`: cut out of what is round it, and failing that, by
    colour alone.

    Raises:
        Refusal: saying what was seen, and what to change.
    """
    if is_dark(image):
        raise CalibrationRefused(
            "the picture is too dark to calibrate from; turn on a light, or raise the camera's "
            "exposure"
        )
    width = max(min((box[2] - box[0]) / _BOX_WIDTH, (box[3] - box[1]) / len(names)), _ROUGH_PIXELS)
    window = window_round(image, box, width)
    try:
        return _study(image, window, names, box, width, cut_out(window, box))
    except CalibrationRefused as refusal:
        try:
            return _study(image, window, names, box, width, None)
        except CalibrationRefused:
            raise refusal from None


def _study(
    image: BgrImage, window: Window, names: list[str], box: Box, width: float, cutout: Array | None
) -> Lesson:
    groups = [(name, len(list(group))) for name, group in itertools.groupby(names)]
    order, counts = [name for name, _ in groups], [count for _, count in groups]
    x0, y0, x1, y1 = (
        max(0, round(edge)) for edge in (*window.inward(*box[:2]), *window.inward(*box[2:]))
    )
    within = np.full(window.pixels.shape[:2], 255, np.uint8) if cutout is None else cutout
    cuts, bands = find_bands(window.pixels, (x0, y0, x1, y1), counts, within)
    shades = {name: [rgb(bands[order.index(name)])] for name in order}
    palette = Palette(shades, reach=CUT_OUT_PIXEL)
    if cutout is None:
        palette = Palette(shades, find_surroundings(image, box, width, palette, np.array(bands)))
    survey = Survey.of(window, np.ones(3, np.float32), palette, width, cutout)
    stacks = survey.inside(box)
    if not stacks:
        raise CalibrationRefused(
            f"no tower stands out from the background in the box; {_CHECK_THE_LIST}; "
            f"{_CHANGE_THE_ROOM}"
        )
    strangers = Strangers(window, survey.gain, palette, None)
    stack = _filling(box, stacks[0], strangers)
    seen = tuple(
        (window.outward(*patch.box), " or ".join(palette.families[patch.family]))
        for each in stacks
        for patch in each.patches
    )

    def refusal(what: str) -> CalibrationRefused:
        return CalibrationRefused(f"{what}; {_CHECK_THE_LIST}; {_CHANGE_THE_ROOM}", seen)

    runs = _runs_of(stack, order, cuts, palette)
    if runs is None:
        found = ", ".join(name for _, name in seen[: len(stack.patches)])
        raise refusal(
            f"the box does not show {', '.join(names)} standing on one another, but {found}"
        )
    column = Column.of(stack, window.pixels)
    width = column.width(runs[0].bottom, runs[-1].top)
    if width * window.step < _NARROWEST:
        raise CalibrationRefused(
            f"the blocks are under {_NARROWEST} pixels wide; move the camera closer", seen
        )
    for run, count in zip(runs, counts, strict=True):
        if not _PROPORTIONS[0] < (run.bottom - run.top) / count / width < _PROPORTIONS[1]:
            raise refusal(f"what would be the {run.name} block has not the shape of one")
        top = run.top + (_DEEPEST_FACE if run is runs[-1] else _BLURRED) * width
        if colour_steps(
            column, run.bottom - _BLURRED * width, top, _SHORTEST_STRIPE * width, _ANOTHER_COLOUR
        ):
            raise refusal(f"what would be the {run.name} block has two colours")
    # The list says that nothing stands on the top block.
    if doubt := goes_on(stack, box, strangers, open_top=True):
        raise refusal(
            f"the tower has more blocks than the {len(names)} listed"
            if doubt is Reason.UNFILLED_BOX
            else "the tower, or something of its colour, goes on beyond the box"
        )
    colours = {run.name: column.colour(run.bottom, run.top) for run in runs}
    outline = Outline(stack, column, window)
    return Lesson(
        colours,
        measure(runs, counts, column, outline, window),
        column.strip.reshape(-1, 3)[::_FACE_SAMPLE],
        functools.partial(likely_counts, runs, counts, column, outline, window),
    )


def _filling(box: Box, stack: Stack, strangers: Strangers) -> Stack:
    """`stack`, with a top face of another shade if that is what else `box` holds.

    Anything deeper may be a block.
    """
    if goes_on(stack, box, strangers, open_top=True) is not Reason.UNFILLED_BOX:
        return stack
    width = stack.patches[-1].width
    whole = with_all_faces(stack, strangers, width)
    return whole if whole and whole.height - stack.height < _DEEPEST_FACE * width else stack


def _runs_of(
    stack: Stack, order: list[str], cuts: list[float], palette: Palette
) -> list[Run] | None:
    """The runs named in `order`, if `stack` has them.

    Blocks of one family share a patch, and are parted at `cuts`.
    """
    family_of = {name: index for index, family in enumerate(palette.families) for name in family}
    expected = [
        (family, len(list(group))) for family, group in itertools.groupby(order, family_of.get)
    ]
    found = [
        (family, len(list(group)))
        for family, group in itertools.groupby(p.family for p in stack.patches)
    ]
    if [family for family, _ in found] != [family for family, _ in expected]:
        return None
    rows = list(cuts)
    for band, patch in zip(
        *(np.cumsum([0] + [n for _, n in each]) for each in (expected, found)), strict=True
    ):
        rows[band] = stack.rows[patch]
    return [Run(name, *span) for name, span in zip(order, itertools.pairwise(rows), strict=True)]
