"""What it costs to hide the type for longer, and to show it sooner."""

import math
from pathlib import Path

from opaque_ros.solver.advice.curves import Curve
from opaque_ros.solver.figures.style import COLOURS, legend_below, saved_figure, use_integer_ticks

_HIDDEN, _SHOWN, _CEILING = COLOURS[1], COLOURS[0], COLOURS[2]


def draw_curves(
    hidden_for: Curve, shown_by: Curve, deadline: int | None, title: str, *paths: Path
) -> None:
    """Both curves side by side, on one scale.

    `deadline` is the move by which the robot should show its type.
    """
    panels = (
        (hidden_for, _HIDDEN, "Hiding the type", "Moves for which all types act alike"),
        (shown_by, _SHOWN, "Showing the type", "Move by which the partner is certain"),
    )
    with saved_figure(paths, title, 8, 3.4) as figure:
        hiding, showing = figure.subplots(1, 2, sharex=True, sharey=True)
        handles = {}
        for axes, (curve, colour, heading, label) in zip((hiding, showing), panels, strict=True):
            axes.plot(
                [math.nan if value is None else value for value in curve], "o-", color=colour, ms=5
            )
            handles["ceiling"] = axes.axhline(
                hidden_for[0] or 0.0, color=_CEILING, ls="--", zorder=1, label="ceiling"
            )
            if unmet := [moves for moves, value in enumerate(curve) if value is None]:
                handles["unmet"] = axes.axvspan(
                    unmet[0] - 0.5, unmet[-1] + 0.5, color="0.9", label="cannot be done"
                )
            axes.set(title=heading, xlabel=label, xlim=(-0.5, len(curve) - 0.5))
            axes.margins(y=0.15)
            use_integer_ticks(axes)
        if deadline is not None:
            label = f"hiding on move {deadline} starts to cost"
            handles["deadline"] = hiding.axvline(
                deadline, color="black", linestyle=":", linewidth=1, label=label
            )
        hiding.set_ylabel("Best expected reward,\nwith a Bayesian partner")
        legend_below(figure, list(handles.values()))
