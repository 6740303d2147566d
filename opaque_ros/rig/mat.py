"""Draws a mat to print at true scale, with outlines for the tower and the supplies, or for goals.

Lengths here are millimetres in the arm's base frame, as seen from above. The mat is grey and black,
because the camera would take a coloured mark for a block.
"""

import itertools
import math
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from opaque_ros.errors import InputError
from opaque_ros.fonts import fit_fonts
from opaque_ros.games import Plane
from opaque_ros.io.files import atomic_write
from opaque_ros.rig.geometry import cos_sin
from opaque_ros.rig.rig_file import Rig
from opaque_ros.rig.tool_plane import marked_goals

PageSize = tuple[float, float]

PAPERS: dict[str, PageSize] = {"a4": (210.0, 297.0), "letter": (215.9, 279.4)}
MAX_SHEETS = 40

_MM_PER_INCH = 25.4
_MARGIN = 10.0
"""What a printer leaves blank on each side."""
_FOOTER = 12.0
"""The room for the scale bar, below the drawing."""
_LABEL_ROOM = 8.0
"""The room for a label, beside an outline."""
_TILING_STEP = 5.0
"""The step by which the sheets are shifted, in search of seams that miss the outlines."""
_GRID = 50
_SCALE_BAR = 100

_TEACHING = (
    "Run `opaque teach`, standing the block in each outline. That takes up what error is left."
)
_INSTRUCTIONS = (
    "Print the sheets at actual size (100%), not fitted to the page. Check on each that the bar is "
    "{bar} mm long, and that the squares are {grid} mm high.",
    "Cut along each frame. Lay the sheets edge to edge as in this plan, so that their lines meet, "
    "and tape them together from below.",
    "The long line through the tower comes from the origin of {frame}, which on most arms is the "
    "centre of the first joint. It runs {heading}. Stretch a string along it from the arm's base, "
    "slide the mat until the distances on the line are right, and tape it down.",
    _TEACHING,
    "Calibrate the camera with the mat in place.",
)


@dataclass(frozen=True)
class BlockOutline:
    """The square in which one block stands, or that marks a goal. `x` and `y` are its centre."""

    label: str
    x: float
    y: float
    yaw: float
    width: float

    @property
    def half_extent(self) -> float:
        """How far the outline extends from its centre, along either axis."""
        cos, sin = cos_sin(self.yaw)
        return self.width / 2 * (abs(cos) + abs(sin))


@dataclass(frozen=True)
class MatSheet:
    """The part of the table that one page shows."""

    left: float
    bottom: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def top(self) -> float:
        return self.bottom + self.height


def write_mat(rig: Rig, paper: str, path: Path, plane: Plane | None = None) -> int:
    """Write a PDF with an overview page and then the sheets. Returns the number of sheets.

    With a game's `plane`, its goals are marked in place of the supplies.

    Raises:
        InputError: when the file cannot be written, or the rig needs more than `MAX_SHEETS`.
    """
    outlines = goal_outlines(rig, plane) if plane else block_outlines(rig)
    sheets = tile(outlines, PAPERS[paper])
    if not sheets:
        raise InputError(
            f"{rig.path}: the outlines would take more than the limit of "
            f"{MAX_SHEETS} sheets; are their positions in metres?"
        )
    steps = [step for step in _INSTRUCTIONS if not (plane and step == _TEACHING)]
    with (
        style.context("default"),  # The user's Matplotlib settings might crop or colour the pages.
        atomic_write(path) as draft,
        PdfPages(draft, metadata={"Title": "Mat", "CreationDate": None}) as pdf,
    ):
        pdf.savefig(_overview_page(rig, outlines, sheets, PAPERS[paper], steps))
        for number, sheet in enumerate(sheets, 1):
            title = f"Sheet {number} of {len(sheets)}, {Path(rig.path).name}"
            pdf.savefig(sheet_page(outlines, sheet, title))
    return len(sheets)


def block_outlines(rig: Rig) -> list[BlockOutline]:
    """The tower's outline, and then the supplies', numbered in the order of use."""
    labelled = [("tower", rig.tower)]
    for block in rig.blocks:
        for number, pose in enumerate(block.supply, 1):
            labelled.append((f"{block.name} {number}", pose))
    return [
        BlockOutline(label, 1000 * pose.x, 1000 * pose.y, pose.yaw, 1000 * rig.block_width)
        for label, pose in labelled
    ]


def goal_outlines(rig: Rig, plane: Plane) -> list[BlockOutline]:
    """The tower's outline, by which the mat is laid, and then a square below each goal."""
    outlines, width = block_outlines(rig)[:1], 1000 * rig.tool_plane.mark_width
    for goal in marked_goals(plane):
        pose = rig.tool_plane.pose_of(plane, goal.at)
        label = goal.name if goal.value is None else f"{goal.name} {goal.value:+g}".strip()
        outlines.append(BlockOutline(label, 1000 * pose.x, 1000 * pose.y, pose.yaw, width))
    return outlines


# Tiling


class _Strips(NamedTuple):
    """The columns or the rows of a tiling: where each starts, and how many outlines they cut."""

    starts: list[float]
    cuts: int


def tile(outlines: list[BlockOutline], paper: PageSize) -> list[MatSheet]:
    """Sheets that cover the outlines, row by row from the top. Empty if over `MAX_SHEETS`.

    A block does not stand flat on a seam. So of portrait and landscape, the one whose seams cut the
    fewest outlines is chosen, and then the one with the fewest sheets.
    """
    x_spans = [(outline.x, outline.half_extent) for outline in outlines]
    y_spans = [(outline.y, outline.half_extent) for outline in outlines]
    best: list[MatSheet] = []
    best_cost = (math.inf, math.inf)
    for page_width, page_height in (paper, paper[::-1]):
        width = page_width - 2 * _MARGIN
        height = page_height - 2 * _MARGIN - _FOOTER
        columns, rows = _cover(x_spans, width), _cover(y_spans, height)
        corners = itertools.product(reversed(rows.starts), columns.starts)
        sheets = [MatSheet(left, bottom, width, height) for bottom, left in corners]
        cost = (columns.cuts + rows.cuts, len(sheets))
        if 0 < len(sheets) <= MAX_SHEETS and cost < best_cost:
            best, best_cost = sheets, cost
    return best


def _cover(spans: list[tuple[float, float]], size: float) -> _Strips:
    """The fewest strips of `size` that cover the spans, each a centre and a half extent."""
    low = min(centre - extent for centre, extent in spans) - _LABEL_ROOM
    high = max(centre + extent for centre, extent in spans) + _LABEL_ROOM
    count = math.ceil((high - low) / size)
    if count > MAX_SHEETS:
        return _Strips([], 0)
    slack = count * size - (high - low)

    def starts(shift: float) -> list[float]:
        return [low - shift + size * index for index in range(count)]

    def cuts(shift: float, room: float = 0.0) -> int:
        pairs = itertools.product(starts(shift)[1:], spans)
        return sum(abs(seam - centre) < extent + room for seam, (centre, extent) in pairs)

    def cost(shift: float) -> tuple[int, int, float]:
        """Spare the outlines first, then their labels, and then centre the drawing."""
        return cuts(shift), cuts(shift, _LABEL_ROOM), abs(shift - slack / 2)

    shifts = np.arange(0, slack + _TILING_STEP / 2, _TILING_STEP).clip(max=slack)
    best = min(shifts.tolist(), key=cost)
    return _Strips(starts(best), cuts(best))


# Drawing


def sheet_page(outlines: list[BlockOutline], sheet: MatSheet, title: str) -> Figure:
    """One sheet at true scale, above a bar for checking that scale."""
    figure = _blank_page(sheet.width + 2 * _MARGIN, sheet.height + 2 * _MARGIN + _FOOTER)
    table = _add_axes(figure, _MARGIN, _MARGIN + _FOOTER, sheet.width, sheet.height)
    _draw_table(table, outlines, sheet, font_size=9)
    # The title goes inside the frame, because the footer is cut off.
    corner: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points"}
    table.annotate(title, (0, 1), (3, -3), fontsize=7, va="top", parse_math=False, **corner)

    footer = _add_axes(figure, _MARGIN, _MARGIN, sheet.width, _FOOTER)
    footer.set(xlim=(0, sheet.width), ylim=(0, _FOOTER))
    footer.set_axis_off()
    footer.hlines(5, 0, _SCALE_BAR, color="black", linewidth=0.8)
    footer.vlines(range(0, _SCALE_BAR + 1, 10), 5, 8, color="black", linewidth=0.5, clip_on=False)
    footer.text(0, 1, f"This bar must measure {_SCALE_BAR} mm.", fontsize=8)
    fit_fonts(figure)
    return figure


def _overview_page(
    rig: Rig,
    outlines: list[BlockOutline],
    sheets: list[MatSheet],
    paper: PageSize,
    steps: list[str],
) -> Figure:
    """The whole mat and the arm's base at a reduced scale, above the instructions for laying it."""
    width, height = paper
    figure = _blank_page(width, height)
    plan = _add_axes(figure, 2 * _MARGIN, height / 2 - 2 * _MARGIN, width - 4 * _MARGIN, height / 2)
    _draw_table(plan, outlines, _area_with_base(sheets), font_size=4)
    plan.set_aspect("equal")
    plan.set_title("Plan, from above and not to scale", fontsize=11)
    plan.plot(0, 0, "o", color="black")
    plan.annotate("arm's base", (0, 0), (0, 6), textcoords="offset points", fontsize=8, ha="center")
    numbering: dict[str, Any] = {"textcoords": "offset points", "fontsize": 9, "weight": "bold"}
    for number, sheet in enumerate(sheets, 1):
        frame = Rectangle((sheet.left, sheet.bottom), sheet.width, sheet.height, fill=False)
        frame.set_zorder(2)
        plan.add_patch(frame)
        plan.annotate(str(number), (sheet.left, sheet.top), (2, -2), va="top", **numbering)

    text_left, text_top = 2 * _MARGIN / width, 0.5 - 3 * _MARGIN / height
    figure.text(
        text_left, text_top, _instructions(rig, steps), fontsize=9, va="top", parse_math=False
    )
    if footnote := fit_fonts(figure):
        figure.text(text_left, _MARGIN / height, footnote, fontsize=7, wrap=True, parse_math=False)
    return figure


def _area_with_base(sheets: list[MatSheet]) -> MatSheet:
    """The area that holds the sheets and the arm's base, with one grid square around it."""
    left = min(0.0, *(sheet.left for sheet in sheets)) - _GRID
    right = max(0.0, *(sheet.right for sheet in sheets)) + _GRID
    bottom = min(0.0, *(sheet.bottom for sheet in sheets)) - _GRID
    top = max(0.0, *(sheet.top for sheet in sheets)) + _GRID
    return MatSheet(left, bottom, right - left, top - bottom)


def _instructions(rig: Rig, steps: list[str]) -> str:
    degrees = round(math.degrees(math.atan2(rig.tower.y, rig.tower.x)), 1)
    if degrees:
        direction = "anticlockwise" if degrees > 0 else "clockwise"
        heading = f"{abs(degrees):g}° {direction} from that frame's x axis"
    else:
        heading = "along that frame's x axis"
    paragraphs = []
    for number, step in enumerate(steps, 1):
        text = step.format(bar=_SCALE_BAR, grid=_GRID, frame=rig.arm.base_frame, heading=heading)
        paragraphs.append(textwrap.fill(f"{number}. {text}", 100, subsequent_indent="    "))
    return "\n\n".join(paragraphs)


def _draw_table(axes: Axes, outlines: list[BlockOutline], area: MatSheet, font_size: float) -> None:
    """Draw the grid, the line from the arm's base and the outlines, clipped to `area`."""
    axes.set(xlim=(area.left, area.right), ylim=(area.bottom, area.top), xticks=[], yticks=[])
    grid_xs = np.arange(area.left // _GRID * _GRID, area.right, _GRID)
    grid_ys = np.arange(area.bottom // _GRID * _GRID, area.top, _GRID)
    axes.vlines(grid_xs, area.bottom, area.top, color="0.85", linewidth=0.3)
    axes.hlines(grid_ys, area.left, area.right, color="0.85", linewidth=0.3)

    _draw_base_line(axes, outlines, font_size)
    for outline in outlines:
        width = outline.width
        corner = (outline.x - width / 2, outline.y - width / 2)
        square = Rectangle(corner, width, width, angle=outline.yaw, rotation_point="center")
        square.set(facecolor="white", edgecolor="black", linewidth=font_size / 9, zorder=3)
        axes.add_patch(square)
        _label(axes, outline.x, outline.y - outline.half_extent - 2, outline.label, font_size)


def _draw_base_line(axes: Axes, outlines: list[BlockOutline], font_size: float) -> None:
    """Draw the line from the arm's base through the tower, with distances where there is room."""
    tower = outlines[0]
    heading = math.atan2(tower.y, tower.x)
    cos, sin = math.cos(heading), math.sin(heading)
    tick_spacing = 2 * _GRID
    length = round(math.hypot(tower.x, tower.y)) + tick_spacing
    pen: dict[str, Any] = {"color": "0.3", "linewidth": 0.6}
    axes.plot([0, length * cos], [0, length * sin], **pen)
    for distance in range(tick_spacing, length, tick_spacing):
        x, y = distance * cos, distance * sin
        if all(math.hypot(x - outline.x, y - outline.y) > outline.width for outline in outlines):
            axes.plot([x + 4 * sin, x - 4 * sin], [y - 4 * cos, y + 4 * cos], **pen)
            _label(axes, x, y - 6, f"{distance} mm\nfrom the base", font_size)


def _label(axes: Axes, x: float, y: float, text: str, font_size: float) -> None:
    """Write `text` centred below a point."""
    label = axes.text(x, y, text, fontsize=font_size, ha="center", va="top", clip_on=True)
    label.set(parse_math=False, zorder=4)


def _blank_page(width: float, height: float) -> Figure:
    return Figure(figsize=(width / _MM_PER_INCH, height / _MM_PER_INCH))


def _add_axes(figure: Figure, left: float, bottom: float, width: float, height: float) -> Axes:
    """Add axes at a position in millimetres on the page."""
    page_width, page_height = figure.get_size_inches() * _MM_PER_INCH
    return figure.add_axes(
        (left / page_width, bottom / page_height, width / page_width, height / page_height)
    )
