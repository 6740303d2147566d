"""Draws a report's figures, fit for print."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from opaque_ros.fonts import fit_fonts
from opaque_ros.study.analysis.report.apa import opening, spoken
from opaque_ros.study.analysis.report.parts import Picture
from opaque_ros.study.analysis.report.plots import COLOURS, MARKERS
from opaque_ros.study.analysis.stats.cell_means import Cells
from opaque_ros.study.analysis.stats.t_tests import ALPHA, describe

_DOTS_UP_TO = 120
MOST_PANELS = 4
_UPRIGHT_LETTERS = 32
"""How many letters of tick labels fit side by side under a panel."""
_PRINT_DPI = 300
_PAGE_DPI = 96
_STYLE: Any = {
    "font.size": 10,
    "axes.titlesize": 10.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,
    "pdf.fonttype": 42,  # IEEE and ACM refuse the default, Type 3.
}


@contextmanager
def figure_style() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE):
        yield


def row_of_panels(panels: int) -> Figure:
    figure = Figure(figsize=(min(10, max(5, 2.9 * panels)), 3.2), layout="constrained")
    figure.subplots(1, panels)
    return figure


def to_picture(figure: Figure, name: str, caption: str) -> Picture:
    def saved(**options: Any) -> bytes:
        with figure_style():
            # Left on, the layout has every saved file drawn twice.
            if isinstance(layout := figure.get_layout_engine(), ConstrainedLayoutEngine):
                layout.execute(figure)
                figure.set_layout_engine(None)
            figure.savefig(content := io.BytesIO(), **options)
        return content.getvalue()

    return Picture(
        name,
        f"{caption} {fit_fonts(figure)}".strip(),
        round(figure.get_figwidth() * _PAGE_DPI),
        lambda: saved(format="png", dpi=_PRINT_DPI, pil_kwargs={"compress_level": 3}),
        lambda: saved(format="pdf", metadata={"CreationDate": None}),
    )


def bars(
    axes: Any, title: str, samples: Mapping[str, Mapping[str, float]], p: float | None = None
) -> None:
    """Means with standard errors, and a dot for each participant. A star marks `p` below 0.05."""
    for place, sample in enumerate(samples.values()):
        values = np.array(list(sample.values()))
        summary = describe(values)
        error = (summary.sd or 0) / summary.n**0.5
        axes.bar(
            place, summary.mean, 0.65, yerr=error, capsize=4, color=COLOURS[place % len(COLOURS)]
        )
        if len(values) <= _DOTS_UP_TO:
            axes.scatter(
                place + np.linspace(-0.22, 0.22, len(values)),
                values,
                7,
                "#1b2230",
                alpha=0.35,
                zorder=3,
            )
    axes.set_xticks(range(len(samples)), [opening(name) for name in samples])
    axes.set_xlim(-0.6, len(samples) - 0.4)
    axes.set_title(title + " *" * (p is not None and p < ALPHA))


def roles(cells: Cells, focus: str) -> tuple[str, str, str]:
    """The factors on the axis, in colour and in panels, each empty if there is none.

    The first that fits is taken.
    """
    rest = sorted(cells.levels, key=lambda factor: factor != focus)

    def take(most_levels: int) -> str:
        fitting = [factor for factor in rest if len(cells.levels[factor]) <= most_levels]
        return rest.pop(rest.index(fitting[0])) if fitting and len(rest) > 1 else ""

    colour = take(len(COLOURS))
    axis = max(rest[:2], key=lambda factor: len(cells.levels[factor]) > MOST_PANELS)
    panel = next(
        (factor for factor in rest if factor != axis and len(cells.levels[factor]) <= MOST_PANELS),
        "",
    )
    return axis, colour, panel


def draw_cells(
    panels: Sequence[Any], cells: Cells, shown: tuple[str, str, str], label: str
) -> None:
    """Means with 95% intervals, and a dot for each participant, by the factors that `roles`
    gives.
    """
    axis, colour, panel = shown
    ticks, series = cells.levels[axis], cells.each([colour] if colour else [])
    is_crowded = len(ticks) * max(map(len, ticks)) > _UPRIGHT_LETTERS
    for axes, where in zip(panels, cells.each([panel] if panel else []), strict=True):
        for place, own in enumerate(series):
            samples = [cells.sample({**where, **own, axis: tick}) for tick in ticks]
            _draw_series(axes, samples, place, len(series))
        axes.set_xticks(
            range(len(ticks)), ticks, **({"rotation": 35, "ha": "right"} if is_crowded else {})
        )
        axes.set(xlim=(-0.5, len(ticks) - 0.5), xlabel=opening(spoken(axis)))
        if panel:
            axes.set_title(f"{opening(spoken(panel))}: {where[panel]}")
    for axes in panels[1:]:
        axes.sharey(panels[0])
        axes.tick_params(labelleft=False)
    panels[0].autoscale(axis="y")
    panels[0].set_ylabel(label)
    if colour:
        place_beside = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
        panels[-1].legend(
            panels[-1].containers,
            cells.levels[colour],
            title=opening(spoken(colour)),
            **place_beside,
        )


def _draw_series(axes: Any, samples: Sequence[Any], place: int, count: int) -> None:
    width = 0.7 / count
    centres = np.arange(len(samples)) + (place - (count - 1) / 2) * width
    summaries = [describe(sample) for sample in samples]
    if max(map(len, samples)) <= _DOTS_UP_TO:
        spread = [
            centre + np.linspace(-0.3, 0.3, len(own) + 2)[1:-1] * width
            for centre, own in zip(centres, samples, strict=True)
        ]
        axes.scatter(
            np.concatenate(spread),
            np.concatenate(samples),
            7,
            COLOURS[place],
            alpha=0.35,
            linewidths=0,
        )
    reaches = [each.reach for each in summaries]
    style = {
        "color": COLOURS[place],
        "markeredgecolor": "#1b2230",
        "ecolor": "#1b2230",
        "elinewidth": 1,
        "capsize": 3,
    }
    axes.errorbar(
        centres, [each.mean for each in summaries], reaches, fmt=MARKERS[place], zorder=3, **style
    )
