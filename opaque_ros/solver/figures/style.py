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

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = "os^Dv<>P"
VERDICT_COLOURS = {
    OptimalPolicies.OPAQUE: "#4A6FA5",
    OptimalPolicies.EITHER: "#D9DCE1",
    OptimalPolicies.TRANSPARENT: "#F2B45A",
}
_VERDICT_LABELS = ("must be opaque", "either (a tie)", "must be transparent")
_ADVICE_LABELS = ("keep opaque", "either", "make transparent")
_TITLE_LETTERS_AN_INCH = 11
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
    """Yield a figure of this size in inches, then save it to each path in the format that its
    suffix names.
    """
    formats = [choose(path.suffix, (".png", ".pdf", ".svg"), "figure format")[1:] for path in paths]
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(width, height))
        FigureCanvasAgg(figure)
        # matplotlib's own wrapping reads the text as a formula, whatever the style says.
        figure.suptitle(
            textwrap.fill(title, int(width * _TITLE_LETTERS_AN_INCH)), fontweight="bold"
        )
        yield figure
        if key_to_names := fit_fonts(figure):
            logging.getLogger(__name__).warning(key_to_names)
        # Laying out takes longer than drawing, and `savefig` would do it again for each file.
        ConstrainedLayoutEngine().execute(figure)
        bounds = figure.get_tightbbox().padded(0.1)
        for path, kind in zip(paths, formats, strict=True):
            with atomic_write(path) as draft:
                figure.savefig(draft, format=kind, bbox_inches=bounds)


def legend_below(figure: Figure, handles: Sequence[Artist], columns: int = 5) -> None:
    # matplotlib hides a label that begins with an underscore, and a type's name may.
    labels = [f" {handle.get_label()}" for handle in handles]
    figure.legend(
        handles,
        labels,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        ncol=min(len(handles), columns),
    )


def verdict_patches() -> list[Artist]:
    return _patches(_VERDICT_LABELS, 1.0)


def advice_patches(alpha: float) -> list[Artist]:
    return _patches(_ADVICE_LABELS, alpha)


def _patches(labels: Sequence[str], alpha: float) -> list[Artist]:
    pairs = zip(VERDICT_COLOURS.values(), labels, strict=True)
    return [Patch(facecolor=colour, alpha=alpha, label=label) for colour, label in pairs]


def use_integer_ticks(axes: Axes) -> None:
    axes.xaxis.set_major_locator(
        MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
    )
