"""Matplotlib figures in the report's style: means with error bars, fit for print."""

import io
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from opaque_ros.study.analysis.report.parts import Picture
from opaque_ros.study.analysis.stats.elementary import FloatArray, describe
from opaque_ros.study.analysis.stats.factorial import CellMeans
from opaque_ros.study.protocol.names import as_title

_PRINT_DPI = 300
_SCREEN_DPI = 96
_HEIGHT_INCHES = 3.2
_PANEL_WIDTH_INCHES = 2.9
_MIN_WIDTH_INCHES, _MAX_WIDTH_INCHES = 5, 10
_STYLE: Any = {
    "font.family": "STIXGeneral",  # It matches a paper's Times, and is quick to embed.
    "font.size": 11,
    "axes.titlesize": 11.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,
    "pdf.fonttype": 42,  # TrueType. IEEE and ACM refuse the default, Type 3.
}


Axes = Any
Figure = Any
"""Both are Matplotlib's, which is slow to load. Neither the numbers nor the export need it."""

COLOURS = ("#4A6FA5", "#F2A23A", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#7A7A7A", "#8C6D31")
MARKERS = "osD^vP<X"
"""One for each colour, so that series can be told apart in greyscale too."""
MAX_PANELS = 4
LEGEND_ON_THE_RIGHT = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}

INK = "#1b2230"
_MAX_DOTS = 120
"""Individual participants are drawn only in samples up to this size."""
_DOTS = {"s": 7, "alpha": 0.35}
_ERROR_BARS = {"markeredgecolor": INK, "ecolor": INK, "elinewidth": 1, "capsize": 3, "zorder": 3}
_MAX_UPRIGHT_LETTERS = 32
"""So many letters of tick labels fit side by side under a panel."""
_SERIES_WIDTH = 0.7
"""The share of the space between two ticks that all the series take together."""


def render_picture(
    draw: Callable[[Figure], None], name: str, caption: str, simulated: bool
) -> Picture:
    """Have `draw` fill an empty figure, and return that as a part of a report."""
    import matplotlib.figure

    from opaque_ros.fonts import fit_fonts

    png, pdf = io.BytesIO(), io.BytesIO()
    with matplotlib.rc_context(_STYLE):
        figure: Figure = matplotlib.figure.Figure(layout="constrained")
        draw(figure)
        if simulated:
            figure.suptitle("Simulated participants", color="#a33", fontsize=9)
        key_to_undrawable_names = fit_fonts(figure)
        # Left switched on, the layout would have every saved file drawn twice.
        figure.get_layout_engine().execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(png, format="png", dpi=_PRINT_DPI, pil_kwargs={"compress_level": 2})
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    caption = f"{caption} {key_to_undrawable_names}".strip()
    width = round(figure.get_figwidth() * _SCREEN_DPI)
    return Picture(name, caption, width, png.getvalue(), pdf.getvalue())


def add_panels(figure: Figure, count: int) -> list[Axes]:
    """Give an empty figure a row of axes, and the size for them."""
    width = min(_MAX_WIDTH_INCHES, max(_MIN_WIDTH_INCHES, _PANEL_WIDTH_INCHES * count))
    figure.set_size_inches(width, _HEIGHT_INCHES)
    return list(figure.subplots(1, count, squeeze=False)[0])


def label_ticks(axes: Axes, labels: Sequence[str]) -> None:
    """Label the x axis from 0 on, at a slant if the labels would not fit upright."""
    is_crowded = len(labels) * max(map(len, labels)) > _MAX_UPRIGHT_LETTERS
    slant = {"rotation": 35, "ha": "right"} if is_crowded else {}
    axes.set_xticks(range(len(labels)), labels, **slant)


class FactorLayout(NamedTuple):
    """Which factor a figure shows along the x axis, in colours and in panels."""

    x_axis: str
    colour: str | None
    panel: str | None


def choose_layout(cells: CellMeans, focal_factor: str) -> FactorLayout:
    """Give each role the first factor with few enough levels for it, the focal factor first."""
    size = {factor: len(levels) for factor, levels in cells.levels.items()}
    remaining = sorted(size, key=lambda factor: factor != focal_factor)
    colour = None
    if len(remaining) > 1:
        colour = next((factor for factor in remaining if size[factor] <= len(COLOURS)), None)
    if colour:
        remaining.remove(colour)
    too_large_for_panels = [factor for factor in remaining[:2] if size[factor] > MAX_PANELS]
    x_axis = (too_large_for_panels or remaining)[0]
    remaining.remove(x_axis)
    panel = next((factor for factor in remaining if size[factor] <= MAX_PANELS), None)
    return FactorLayout(x_axis, colour, panel)


def plot_cell_means(figure: Figure, cells: CellMeans, layout: FactorLayout, y_label: str) -> None:
    """Draw means with 95% confidence intervals, and a dot for each participant."""
    ticks = cells.levels[layout.x_axis]
    panels = add_panels(figure, len(cells.combinations(layout.panel)))
    series = cells.combinations(layout.colour)
    for axes, panel_level in zip(panels, cells.combinations(layout.panel), strict=True):
        for index, series_level in enumerate(series):
            levels = panel_level | series_level
            samples = [cells.sample(levels | {layout.x_axis: tick}) for tick in ticks]
            _plot_series(axes, samples, index, len(series))
        label_ticks(axes, ticks)
        axes.set(xlim=(-0.5, len(ticks) - 0.5), xlabel=as_title(layout.x_axis))
        if layout.panel:
            axes.set_title(f"{as_title(layout.panel)}: {panel_level[layout.panel]}")

    first, last = panels[0], panels[-1]
    for axes in panels[1:]:
        axes.sharey(first)
        axes.tick_params(labelleft=False)
    first.autoscale(axis="y")
    first.set_ylabel(y_label)
    if layout.colour:
        labels = cells.levels[layout.colour]
        last.legend(last.containers, labels, title=as_title(layout.colour), **LEGEND_ON_THE_RIGHT)


def _plot_series(axes: Axes, samples: Sequence[FloatArray], index: int, count: int) -> None:
    """Draw series number `index` of `count`, which has a sample at each tick."""
    width = _SERIES_WIDTH / count
    centres = np.arange(len(samples)) + (index - (count - 1) / 2) * width
    if max(map(len, samples)) <= _MAX_DOTS:
        positions = [
            centre + np.linspace(-0.3, 0.3, len(sample) + 2)[1:-1] * width
            for centre, sample in zip(centres, samples, strict=True)
        ]
        x, y = np.concatenate(positions), np.concatenate(samples)
        axes.scatter(x, y, c=COLOURS[index], linewidths=0, **_DOTS)
    summaries = [describe(sample) for sample in samples]
    means, errors = zip(*((one.mean, one.margin_of_error) for one in summaries), strict=True)
    axes.errorbar(centres, means, errors, fmt=MARKERS[index], color=COLOURS[index], **_ERROR_BARS)
