"""Plots each robot's expected reward with some people against the length of the game."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from opaque_ros.people.estimate import Estimate
from opaque_ros.people.planning.advice import describe_crossover, describe_unsettled_lengths
from opaque_ros.people.planning.comparison import (
    BEST,
    OPAQUE,
    TRANSPARENT,
    RobotComparison,
    robot_names,
)
from opaque_ros.people.population import Coverage
from opaque_ros.solver.figures.style import COLOURS, legend_below, saved_figure, use_integer_ticks

_SIZE_IN_INCHES = (7.5, 4.8)
_COLOURS = {OPAQUE: COLOURS[1], TRANSPARENT: COLOURS[0], BEST: "black"}
_LINE_STYLES = {OPAQUE: "o-", TRANSPARENT: "s-", BEST: "x:"}
_BAND_OPACITY = 0.15
_EXTRAPOLATION_STYLE: dict[str, Any] = {
    "label": "longer than any game observed",
    "facecolor": "none",
    "edgecolor": "0.85",
    "hatch": "////",
    "linewidth": 0,
    "zorder": 0,
}


def draw_comparisons(
    comparisons: Sequence[RobotComparison], observed: Coverage | None, title: str, path: Path
) -> None:
    """Save two panels: the expected rewards, and each robot's lead over the opaque one."""
    lengths = [comparison.steps for comparison in comparisons]
    names = robot_names(comparisons)
    with saved_figure([path], title, *_SIZE_IN_INCHES) as figure:
        reward_axes, lead_axes = figure.subplots(2, sharex=True)
        handles: list[Artist] = []
        for robot in comparisons[0].rewards:
            rewards = [comparison.rewards[robot] for comparison in comparisons]
            handles += _plot(reward_axes, lengths, rewards, robot, names[robot])
            if (robot, OPAQUE) in comparisons[0].leads:
                leads = [comparison.leads[robot, OPAQUE] for comparison in comparisons]
                _plot(lead_axes, lengths, leads, robot, names[robot])
        lead_axes.axhline(0, color=_COLOURS[OPAQUE], linewidth=1)
        if observed and observed.steps < lengths[-1]:
            reward_axes.axvspan(observed.steps, lengths[-1], **_EXTRAPOLATION_STYLE)
            handles.append(lead_axes.axvspan(observed.steps, lengths[-1], **_EXTRAPOLATION_STYLE))
        reward_axes.set(title=_subtitle(comparisons), ylabel="Expected reward")
        lead_axes.set(ylabel=f"Lead over the\n{names[OPAQUE]} robot", xlabel="Steps in the game")
        use_integer_ticks(lead_axes)
        figure.align_ylabels()
        legend_below(figure, handles)


def _subtitle(comparisons: Sequence[RobotComparison]) -> str:
    crossover = describe_crossover(comparisons)
    if not comparisons[0].rewards[BEST].interval:
        return crossover
    unsettled = describe_unsettled_lengths(comparisons)
    return f"{crossover} Bands are 95% intervals.\n{unsettled}".strip()


def _plot(
    axes: Axes, lengths: Sequence[int], estimates: Sequence[Estimate], robot: str, name: str
) -> Sequence[Artist]:
    colour = _COLOURS[robot]
    intervals = [estimate.interval for estimate in estimates if estimate.interval]
    if intervals:
        low, high = np.transpose(intervals)
        axes.fill_between(lengths, low, high, color=colour, alpha=_BAND_OPACITY, linewidth=0)
    values = [estimate.value for estimate in estimates]
    return axes.plot(lengths, values, _LINE_STYLES[robot], color=colour, label=f"{name} robot")
