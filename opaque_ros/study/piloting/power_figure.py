"""Plots simulated power against the number of participants."""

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

_SIZE_IN_INCHES = (7, 3.8)
_LEGEND_COLUMNS = 3


def draw_power(curve: PowerCurve, title: str, target: float, alpha: float, path: Path) -> None:
    """Save a line for each main effect, and for as many interactions as there are colours."""
    with saved_figure([path], title, *_SIZE_IN_INCHES) as figure:
        axes = figure.subplots()
        handles: list[Artist] = []
        lines = zip(curve.power.items(), COLOURS, MARKERS, strict=False)
        for (effect, power), colour, marker in lines:
            is_main_effect = effect in curve.means
            style = marker + ("-" if is_main_effect else "--")
            name = effect.replace(":", " × ").replace("_", " ")
            handles += axes.plot(curve.sizes, power, style, color=colour, label=name, clip_on=False)
        references = ((target, "-", f"power {target:g}"), (alpha, ":", f"no effect ({alpha:g})"))
        for level, style, name in references:
            handles.append(
                axes.axhline(level, color="0.4", linewidth=0.8, linestyle=style, label=name)
            )
        axes.set(xlabel="Complete participants", ylabel="Power", xlim=(0, None), ylim=(0, 1))
        use_integer_ticks(axes)
        legend_below(figure, handles, _LEGEND_COLUMNS)
