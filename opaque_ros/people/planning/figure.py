"""What each robot expects with some people, by the length of the game."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from opaque_ros.people.estimate import Estimate
from opaque_ros.people.planning.advice import first_to_reveal, unsettled_order
from opaque_ros.people.planning.comparison import BEST, OPAQUE, TRANSPARENT, Outlook, robot_names
from opaque_ros.people.population import Coverage
from opaque_ros.solver.figures.style import COLOURS, legend_below, saved_figure, use_integer_ticks

_STYLES = {OPAQUE: (COLOURS[1], "o-"), TRANSPARENT: (COLOURS[0], "s-"), BEST: ("black", "x:")}
_TINT = 0.15
_UNOBSERVED: Any = {
    "facecolor": "none",
    "edgecolor": "0.85",
    "hatch": "////",
    "linewidth": 0,
    "zorder": 0,
}


def draw_outlooks(
    outlooks: Sequence[Outlook], observed: Coverage | None, title: str, path: Path
) -> None:
    """Expected reward, above each robot's lead over the opaque one."""
    steps, names = [each.steps for each in outlooks], robot_names(outlooks)
    with saved_figure([path], title, 7.5, 4.8) as figure:
        reward, lead = figure.subplots(2, sharex=True)
        handles: list[Artist] = []
        for name in outlooks[0].rewards:
            handles += _plot(
                reward, steps, [each.rewards[name] for each in outlooks], name, names[name]
            )
            if (name, OPAQUE) in outlooks[0].leads:
                _plot(
                    lead, steps, [each.leads[name, OPAQUE] for each in outlooks], name, names[name]
                )
        lead.axhline(0, color=_STYLES[OPAQUE][0], linewidth=1)
        if observed and observed.steps < steps[-1]:
            for axes in (reward, lead):
                hatched = axes.axvspan(
                    observed.steps, steps[-1], label="longer than any game observed", **_UNOBSERVED
                )
            handles.append(hatched)
        reward.set(title=_finding(outlooks), ylabel="Expected reward")
        lead.set(ylabel=f"Lead over the\n{names[OPAQUE]} robot", xlabel="Steps in the game")
        use_integer_ticks(lead)
        figure.align_ylabels()
        legend_below(figure, handles)


def _finding(outlooks: Sequence[Outlook]) -> str:
    finding = first_to_reveal(outlooks)
    if not outlooks[0].rewards[BEST].interval:
        return finding
    return f"{finding} Bands are 95% intervals.\n{unsettled_order(outlooks)}".strip()


def _plot(
    axes: Axes, steps: Sequence[int], estimates: Sequence[Estimate], robot: str, name: str
) -> Sequence[Artist]:
    colour, style = _STYLES[robot]
    if intervals := [each.interval for each in estimates if each.interval]:
        axes.fill_between(steps, *np.transpose(intervals), color=colour, alpha=_TINT, linewidth=0)
    return axes.plot(
        steps, [each.value for each in estimates], style, color=colour, label=f"{name} robot"
    )
