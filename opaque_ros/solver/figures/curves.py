"""What it costs to hide the type for longer, and to show it sooner."""

import math
from pathlib import Path

from matplotlib.artist import Artist

from opaque_ros.solver.advice.curves import Curve
from opaque_ros.solver.figures.style import (
    BASELINE_COLOUR,
    CEILING_COLOUR,
    HIDDEN_COLOUR,
    legend_below,
    saved_figure,
    use_integer_ticks,
)


def draw_curves(
    hidden_for: Curve, shown_by: Curve, deadline: int | None, title: str, *paths: Path
) -> None:
    """Both curves side by side. `deadline` is the move by which the robot should show its type."""
    with saved_figure(paths, title, 8, 3.4) as figure:
        hiding, showing = figure.subplots(1, 2, sharex=True, sharey=True)
        hiding.set(title="Hiding the type", xlabel="Moves for which all types act alike")
        showing.set(title="Showing the type", xlabel="Move by which the partner is certain")
        hiding.set_ylabel("Best expected reward,\nwith a Bayesian partner")

        handles: dict[str, Artist] = {}
        panels = (hiding, hidden_for, HIDDEN_COLOUR), (showing, shown_by, BASELINE_COLOUR)
        for axes, curve, colour in panels:
            values = [math.nan if value is None else value for value in curve]
            axes.plot(values, "o-", color=colour, ms=5)
            handles["ceiling"] = axes.axhline(
                hidden_for[0] or 0.0, color=CEILING_COLOUR, ls="--", zorder=1, label="ceiling"
            )
            impossible = [moves for moves, value in enumerate(curve) if value is None]
            if impossible:
                handles["impossible"] = axes.axvspan(
                    impossible[0] - 0.5, impossible[-1] + 0.5, color="0.9", label="cannot be done"
                )
            axes.set_xlim(-0.5, len(curve) - 0.5)
            axes.margins(y=0.15)
            use_integer_ticks(axes)
        if deadline is not None:
            label = f"hiding on move {deadline} starts to cost"
            handles["deadline"] = hiding.axvline(deadline, color="black", ls=":", lw=1, label=label)
        legend_below(figure, list(handles.values()))
