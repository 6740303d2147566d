"""Figures 3 and 4, and how much of the opacity in them is needed."""

import math
from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np

from opaque_ros.games import Human, HumanModel
from opaque_ros.solver.figures.style import (
    COLOURS,
    MARKERS,
    VERDICT_COLOURS,
    legend_below,
    saved_figure,
    use_integer_ticks,
    verdict_patches,
)
from opaque_ros.solver.sweeps import Count

_LENGTH = "Steps in the game"
_PANELS_ACROSS = 4


def draw_opacity(counts: Sequence[Count], title: str, *paths: Path) -> None:
    """The share of starts that are rationally and fully opaque, by length: incremental humans, then
    the others.
    """
    curves = _by_human(counts)
    incremental = [human for human in curves if human.model is HumanModel.INCREMENTAL]
    groups = [
        group
        for group in (incremental, [human for human in curves if human not in incremental])
        if group
    ]
    with saved_figure(paths, title, 8, 2.6 * len(groups) + 0.5) as figure:
        grid = figure.subplots(len(groups), 2, sharex=True, sharey=True, squeeze=False)
        for row, humans in zip(grid, groups, strict=True):
            graded = humans is incremental
            shades = matplotlib.colormaps["viridis"](np.linspace(0, 0.9, len(humans)))
            for order, human in enumerate(humans):
                own = curves[human]
                shares = 100 * np.array(
                    [(c.rationally_opaque / c.starts, c.fully_opaque / c.starts) for c in own]
                )
                for axes, share in zip(row, shares.T, strict=True):
                    axes.plot(
                        [count.steps for count in own],
                        share,
                        color=shades[order] if graded else COLOURS[order % len(COLOURS)],
                        marker=MARKERS[order % len(MARKERS)],
                        label=f"rate {human.rate:g}" if graded else _name(human),
                        clip_on=False,
                    )
            heading = "Incremental human" if graded else "Other humans"
            row[1].legend(
                title=heading,
                loc="center left",
                bbox_to_anchor=(1, 0.5),
                ncol=math.ceil(len(humans) / 12),
            )
            row[0].set(ylabel="Starts (%)", ylim=(0, 100))
            for axes in row:
                axes.grid(axis="y", color="0.92")
        for top, bottom, verdict in zip(
            grid[0], grid[-1], ("Rationally opaque", "Fully opaque"), strict=True
        ):
            top.set_title(verdict)
            bottom.set_xlabel(_LENGTH)
            use_integer_ticks(bottom)


def draw_optimal_policies(counts: Sequence[Count], title: str, *paths: Path) -> None:
    """For each human, the share of starts that must be opaque, must be transparent, or hang on a
    tie.
    """
    curves = _by_human(counts)
    across = min(len(curves), _PANELS_ACROSS)
    down = math.ceil(len(curves) / across)
    with saved_figure(paths, title, max(2.1 * across, 6), 1.7 * down + 0.9) as figure:
        panels = figure.subplots(down, across, sharex=True, sharey=True, squeeze=False).ravel()
        for axes, (human, own) in zip(panels, curves.items(), strict=False):
            steps = np.array([count.steps for count in own])
            rows = [
                (c.must_be_opaque, c.either, c.must_be_transparent, c.rationally_opaque)
                for c in own
            ]
            *shares, opaque = 100 * np.array(rows).T / own[0].starts
            edges = np.concatenate(
                ([steps[0] - 0.5], (steps[1:] + steps[:-1]) / 2, [steps[-1] + 0.5])
            )
            for top, share, colour in zip(
                np.cumsum(shares, axis=0), shares, VERDICT_COLOURS.values(), strict=True
            ):
                axes.stairs(top, edges, baseline=top - share, fill=True, color=colour)
            (line,) = axes.plot(
                steps, opaque, "k.-", linewidth=1, label="rationally opaque as solved"
            )
            axes.set(title=_name(human), xlim=edges[[0, -1]], ylim=(0, 100), yticks=(0, 50, 100))
            use_integer_ticks(axes)
        for place in range(len(curves), len(panels)):
            panels[place].remove()
            panels[place - across].tick_params(labelbottom=True)
        figure.supxlabel(_LENGTH, fontsize="medium")
        figure.supylabel("Starts (%)", fontsize="medium")
        legend_below(figure, [*verdict_patches(), line])


def _by_human(counts: Sequence[Count]) -> dict[Human, list[Count]]:
    curves: dict[Human, list[Count]] = {count.human: [] for count in counts}
    for count in sorted(counts, key=lambda count: count.steps):
        curves[count.human].append(count)
    return curves


def _name(human: Human) -> str:
    name = (
        human.name.replace("-", " ").capitalize()
        if isinstance(human.model, HumanModel)
        else human.name
    )
    return f"{name}, {human.rate:g}" if human.uses_rate else name
