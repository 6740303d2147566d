"""The look that the figures share, and saving them."""

import logging
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from opaque_ros.errors import choose
from opaque_ros.fonts import fit_fonts
from opaque_ros.io.files import atomic_write
from opaque_ros.solver.verdicts import OptimalPolicies

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = "os^Dv<>P"
BASELINE_COLOUR, HIDDEN_COLOUR, CEILING_COLOUR = COLOURS[:3]
VERDICT_COLOURS = {
    OptimalPolicies.OPAQUE: "#4A6FA5",
    OptimalPolicies.EITHER: "#D9DCE1",
    OptimalPolicies.TRANSPARENT: "#F2B45A",
}

_TITLE_CHARACTERS_PER_INCH = 11
_PADDING_INCHES = 0.1
_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.markersize": 3.5,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "savefig.dpi": 200,
    # Journals refuse Type 3 fonts.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    # A name such as "$5 block" is text, not a formula.
    "text.parse_math": False,
    "text.usetex": False,
}


@contextmanager
def saved_figure(
    paths: Sequence[Path], title: str, width: float, height: float
) -> Iterator[Figure]:
    """Yield a figure of this size in inches, and then save it to each path.

    Raises:
        InputError: for a path whose suffix is not .png, .pdf or .svg.
    """
    suffixes = [choose(path.suffix, (".png", ".pdf", ".svg"), "figure format") for path in paths]
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(width, height))
        FigureCanvasAgg(figure)
        # matplotlib's own wrapping reads the text as a formula, whatever the style says.
        wrapped_title = textwrap.fill(title, int(width * _TITLE_CHARACTERS_PER_INCH))
        figure.suptitle(wrapped_title, fontweight="bold")
        yield figure
        if font_warning := fit_fonts(figure):
            logging.getLogger(__name__).warning(font_warning)
        # Layout takes longer than drawing, and `savefig` would repeat it for each file.
        ConstrainedLayoutEngine().execute(figure)
        bounds = figure.get_tightbbox().padded(_PADDING_INCHES)
        for path, suffix in zip(paths, suffixes, strict=True):
            with atomic_write(path) as draft:
                figure.savefig(draft, format=suffix.removeprefix("."), bbox_inches=bounds)


def rollout_style(type_index: int, order: int, count: int) -> dict[str, Any]:
    """Opaque types draw the same line, so each of `count` is thinner than the one before."""
    width = 1.3 + 2.7 * (1 - order / max(count - 1, 1))
    colour, marker = COLOURS[type_index % len(COLOURS)], MARKERS[type_index % len(MARKERS)]
    return {"color": colour, "marker": marker, "lw": width, "ms": 2 * width + 1}


def legend_below(figure: Figure, handles: Sequence[Artist], columns: int = 5) -> None:
    """Put one legend under the whole figure."""
    # matplotlib hides a label that begins with an underscore, as a type's name may.
    labels = [f" {handle.get_label()}" for handle in handles]
    columns = min(len(handles), columns)
    figure.legend(handles, labels, loc="upper center", bbox_to_anchor=(0.5, 0), ncol=columns)


def verdict_patches(labels: Sequence[str], alpha: float = 1.0) -> list[Artist]:
    """A legend entry for each of `VERDICT_COLOURS`."""
    pairs = zip(VERDICT_COLOURS.values(), labels, strict=True)
    return [Patch(facecolor=colour, alpha=alpha, label=label) for colour, label in pairs]


def use_integer_ticks(axes: Axes) -> None:
    """Tick the x axis at whole numbers only."""
    locator = MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
    axes.xaxis.set_major_locator(locator)
