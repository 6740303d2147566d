"""Draws power against participants."""

import itertools
from pathlib import Path

from matplotlib.artist import Artist

from opaque_ros.solver.figures.style import (
    COLOURS,
    MARKERS,
    legend_below,
    saved_figure,
    use_integer_ticks,
)
from opaque_ros.study.piloting.power import PowerCurve

_MOST_LINES = len(COLOURS)


def draw_power(curve: PowerCurve, title: str, wanted: float, alpha: float, path: Path) -> None:
    """The main effects, and as many interactions as there are colours for."""
    with saved_figure([path], title, 7, 3.8) as figure:
        axes = figure.subplots()
        handles: list[Artist] = []
        for place, (effect, power) in enumerate(itertools.islice(curve.power.items(), _MOST_LINES)):
            style = MARKERS[place] + ("-" if effect in curve.means else "--")
            name = effect.replace(":", " × ").replace("_", " ")
            handles += axes.plot(
                curve.sizes, power, style, color=COLOURS[place], label=name, clip_on=False
            )
        handles.append(axes.axhline(wanted, color="0.4", linewidth=0.8, label=f"power {wanted:g}"))
        handles.append(
            axes.axhline(
                alpha, color="0.4", linewidth=0.8, linestyle=":", label=f"no effect ({alpha:g})"
            )
        )
        axes.set(xlabel="Complete participants", ylabel="Power", xlim=(0, None), ylim=(0, 1))
        use_integer_ticks(axes)
        legend_below(figure, handles, 3)
