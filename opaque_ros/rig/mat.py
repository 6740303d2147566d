"""A mat to print at true scale, with the outlines of the tower and of every supply block.

Lengths here are millimetres in the arm's base frame, as seen from above. The mat is grey and black,
because the camera would take a coloured mark for a block.
"""

import itertools
import math
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from opaque_ros.errors import InputError
from opaque_ros.fonts import fit_fonts
from opaque_ros.io.files import atomic_write
from opaque_ros.rig.rig_file import Rig

PAPERS = {"a4": (210.0, 297.0), "letter": (215.9, 279.4)}
MAX_SHEETS = 40

_MM_PER_INCH = 25.4
_MARGIN, _FOOTER = 10.0, 12.0
"""What a printer leaves blank on each side, and the room for the scale bar below the drawing."""
_LABEL_ROOM = 8.0
_TILING_STEP = 5.0
_GRID = 50
_SCALE_BAR = 100

_STEPS = (
    (
        "Print the sheets at actual size (100%), not fitted to the page. Check on each that the bar"
        " is {bar} mm long, and that the squares are {grid} mm high."
    ),
    (
        "Cut along each frame. Lay the sheets edge to edge as in this plan, so that their lines "
        "meet, and tape them together from below."
    ),
    (
        "The long line through the tower comes from the origin of {frame}, which on most arms is "
        "the centre of the first joint. It runs {heading}. Stretch a string along it from the "
        "arm's base, slide the mat until the distances on the line are right, and tape it down."
    ),
    "Run `opaque teach`, standing the block in each outline. That takes up what error is left.",
    "Calibrate the camera with the mat in place.",
)


@dataclass(frozen=True)
class BlockOutline:
    """The outline of one block."""

    label: str
    x: float
    y: float
    yaw: float
    width: float

    @property
    def reach(self) -> float:
        """How far the outline extends from its centre, along either axis."""
        turn = math.radians(self.yaw)
        return self.width / 2 * (abs(math.cos(turn)) + abs(math.sin(turn)))


@dataclass(frozen=True)
class MatSheet:
    """The part of the table that one page shows."""

    left: float
    bottom: float
    width: float
    height: float


def write_mat(rig: Rig, paper: str, path: Path) -> int:
    """Write a PDF of a plan and then the sheets. Returns how many sheets there are.

    Raises:
        InputError: when the file cannot be written, or the rig would take over `MAX_SHEETS`.
    """
    marks = block_outlines(rig)
    sheets = tile(marks, PAPERS[paper])
    if not sheets:
        raise InputError(
            f"{rig.path}: the tower and the supplies would take more than the limit of {MAX_SHEETS}"
            " sheets; are their positions in metres?"
        )
    with (
        style.context("default"),  # A user's own Matplotlib settings may crop or colour the pages.
        atomic_write(path) as draft,
        PdfPages(draft, metadata={"Title": "Mat", "CreationDate": None}) as pdf,
    ):
        pdf.savefig(_plan_page(rig, marks, sheets, PAPERS[paper]))
        for number, sheet in enumerate(sheets, 1):
            pdf.savefig(
                sheet_page(marks, sheet, f"Sheet {number} of {len(sheets)}, {Path(rig.path).name}")
            )
    return len(sheets)


def block_outlines(rig: Rig) -> list[BlockOutline]:
    """The tower's outline, and then the supplies', numbered in the order that they are taken."""
    supplies = [
        (f"{block.name} {slot}", pose)
        for block in rig.blocks
        for slot, pose in enumerate(block.supply, 1)
    ]
    return [
        BlockOutline(label, 1000 * pose.x, 1000 * pose.y, pose.yaw, 1000 * rig.block_width)
        for label, pose in [("tower", rig.tower), *supplies]
    ]


def tile(marks: list[BlockOutline], paper: tuple[float, float]) -> list[MatSheet]:
    """Sheets that cover the marks, row by row from the top, or none if that takes over
    `MAX_SHEETS`.

    A block on a seam does not stand flat, so the tiling with the fewest cuts through outlines is
    chosen.
    """
    tilings = []
    for page_width, page_height in (paper, paper[::-1]):
        width, height = page_width - 2 * _MARGIN, page_height - 2 * _MARGIN - _FOOTER
        lefts, across = _strips([(mark.x, mark.reach) for mark in marks], width)
        bottoms, along = _strips([(mark.y, mark.reach) for mark in marks], height)
        if 0 < len(lefts) * len(bottoms) <= MAX_SHEETS:
            sheets = [
                MatSheet(left, bottom, width, height)
                for bottom, left in itertools.product(bottoms[::-1], lefts)
            ]
            tilings.append((across + along, len(sheets), sheets))
    return min(tilings, key=lambda tiling: tiling[:2])[2] if tilings else []


def _strips(spans: list[tuple[float, float]], size: float) -> tuple[list[float], int]:
    """Where the fewest strips of `size` that cover the spans begin, and how often their seams cut
    one.

    A span is a centre and how far it reaches to each side.
    """
    low = min(centre - reach for centre, reach in spans) - _LABEL_ROOM
    high = max(centre + reach for centre, reach in spans) + _LABEL_ROOM
    count = math.ceil((high - low) / size)
    if count > MAX_SHEETS:
        return [], 0
    spare = count * size - (high - low)

    def starts(lead: float) -> list[float]:
        return [low - lead + size * index for index in range(count)]

    def cuts(lead: float, room: float = 0.0) -> int:
        return sum(
            abs(seam - centre) < reach + room
            for seam in starts(lead)[1:]
            for centre, reach in spans
        )

    leads = np.arange(0, spare + _TILING_STEP / 2, _TILING_STEP).clip(max=spare).tolist()
    best = min(leads, key=lambda lead: (cuts(lead), cuts(lead, _LABEL_ROOM), abs(lead - spare / 2)))
    return starts(best), cuts(best)


def sheet_page(marks: list[BlockOutline], sheet: MatSheet, title: str) -> Figure:
    page = (sheet.width + 2 * _MARGIN, sheet.height + 2 * _MARGIN + _FOOTER)
    figure = _blank(page)
    table = _axes(figure, page, (_MARGIN, _MARGIN + _FOOTER, sheet.width, sheet.height))
    _draw_table(table, marks, sheet, text_size=9)
    # Within the frame, since the footer is cut off.
    table.annotate(
        title,
        (0, 1),
        (3, -3),
        "axes fraction",
        "offset points",
        fontsize=7,
        va="top",
        parse_math=False,
    )

    footer = _axes(figure, page, (_MARGIN, _MARGIN, sheet.width, _FOOTER))
    footer.set(xlim=(0, sheet.width), ylim=(0, _FOOTER))
    footer.set_axis_off()
    footer.hlines(5, 0, _SCALE_BAR, color="black", linewidth=0.8)
    footer.vlines(range(0, _SCALE_BAR + 1, 10), 5, 8, color="black", linewidth=0.5, clip_on=False)
    footer.text(0, 1, f"This bar must measure {_SCALE_BAR} mm.", fontsize=8)
    fit_fonts(figure)
    return figure


def _plan_page(
    rig: Rig, marks: list[BlockOutline], sheets: list[MatSheet], page: tuple[float, float]
) -> Figure:
    """The whole mat and the arm's base, reduced, over the steps for laying it."""
    figure = _blank(page)
    width, height = page[0] - 4 * _MARGIN, page[1] / 2
    plan = _axes(figure, page, (2 * _MARGIN, height - 2 * _MARGIN, width, height))
    xs = [0.0, *(sheet.left + side for sheet in sheets for side in (0, sheet.width))]
    ys = [0.0, *(sheet.bottom + side for sheet in sheets for side in (0, sheet.height))]
    shown = MatSheet(
        min(xs) - _GRID,
        min(ys) - _GRID,
        max(xs) - min(xs) + 2 * _GRID,
        max(ys) - min(ys) + 2 * _GRID,
    )
    _draw_table(plan, marks, shown, text_size=4)
    plan.set_aspect("equal")
    plan.set_title("Plan, from above and not to scale", fontsize=11)
    plan.plot(0, 0, "o", color="black")
    plan.annotate("arm's base", (0, 0), (0, 6), textcoords="offset points", fontsize=8, ha="center")
    for number, sheet in enumerate(sheets, 1):
        plan.add_patch(
            Rectangle((sheet.left, sheet.bottom), sheet.width, sheet.height, fill=False, zorder=2)
        )
        corner = (sheet.left, sheet.bottom + sheet.height)
        plan.annotate(
            str(number),
            corner,
            (2, -2),
            textcoords="offset points",
            fontsize=9,
            weight="bold",
            va="top",
        )

    steps = "\n\n".join(_instructions(rig))
    figure.text(
        2 * _MARGIN / page[0],
        0.5 - 3 * _MARGIN / page[1],
        steps,
        fontsize=9,
        va="top",
        parse_math=False,
    )
    if key := fit_fonts(figure):
        figure.text(
            2 * _MARGIN / page[0], _MARGIN / page[1], key, fontsize=7, wrap=True, parse_math=False
        )
    return figure


def _instructions(rig: Rig) -> Iterator[str]:
    degrees = round(math.degrees(math.atan2(rig.tower.y, rig.tower.x)), 1)
    way = "anticlockwise" if degrees > 0 else "clockwise"
    heading = (
        f"{abs(degrees):g}° {way} from that frame's x axis"
        if degrees
        else "along that frame's x axis"
    )
    for number, step in enumerate(_STEPS, 1):
        text = step.format(bar=_SCALE_BAR, grid=_GRID, frame=rig.arm.base_frame, heading=heading)
        yield textwrap.fill(f"{number}. {text}", 100, subsequent_indent="    ")


def _draw_table(axes: Axes, marks: list[BlockOutline], shown: MatSheet, text_size: float) -> None:
    """The grid, the line from the arm's base and the outlines, as far as they lie in `shown`."""
    right, top = shown.left + shown.width, shown.bottom + shown.height
    axes.set(xlim=(shown.left, right), ylim=(shown.bottom, top), xticks=[], yticks=[])
    faint: dict[str, Any] = {"color": "0.85", "linewidth": 0.3}
    axes.vlines(np.arange(shown.left // _GRID * _GRID, right, _GRID), shown.bottom, top, **faint)
    axes.hlines(np.arange(shown.bottom // _GRID * _GRID, top, _GRID), shown.left, right, **faint)
    lettering: dict[str, Any] = {
        "fontsize": text_size,
        "ha": "center",
        "clip_on": True,
        "parse_math": False,
        "zorder": 4,
    }

    tower = marks[0]
    heading = math.atan2(tower.y, tower.x)
    cos, sin = math.cos(heading), math.sin(heading)
    furthest = round(math.hypot(tower.x, tower.y)) + 2 * _GRID
    axes.plot([0, furthest * cos], [0, furthest * sin], color="0.3", linewidth=0.6)
    for distance in range(2 * _GRID, furthest, 2 * _GRID):
        x, y = distance * cos, distance * sin
        if all(math.dist((x, y), (mark.x, mark.y)) > mark.width for mark in marks):
            axes.plot(
                [x + 4 * sin, x - 4 * sin], [y - 4 * cos, y + 4 * cos], color="0.3", linewidth=0.6
            )
            axes.text(x, y - 6, f"{distance} mm\nfrom the base", va="top", **lettering)

    for mark in marks:
        corner = (mark.x - mark.width / 2, mark.y - mark.width / 2)
        outline = Rectangle(
            corner, mark.width, mark.width, angle=mark.yaw, rotation_point="center", zorder=3
        )
        outline.set(facecolor="white", edgecolor="black", linewidth=text_size / 9)
        axes.add_patch(outline)
        axes.text(mark.x, mark.y - mark.reach - 2, mark.label, va="top", **lettering)


def _blank(page: tuple[float, float]) -> Figure:
    return Figure(figsize=(page[0] / _MM_PER_INCH, page[1] / _MM_PER_INCH))


def _axes(
    figure: Figure, page: tuple[float, float], place: tuple[float, float, float, float]
) -> Axes:
    """Axes at `place`: their left, bottom, width and height on the page."""
    left, bottom, width, height = place
    return figure.add_axes((left / page[0], bottom / page[1], width / page[0], height / page[1]))
