"""The paper's figures, for any game: rollouts (Figure 2), and the results of a sweep (3 and 4)."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from opaque_ros.games.builtin.grid import GridGame
from opaque_ros.games.game import Game
from opaque_ros.games.human_models import Human, HumanModel
from opaque_ros.solver.figures.style import (
    COLOURS,
    MARKERS,
    VERDICT_COLOURS,
    legend_below,
    rollout_style,
    saved_figure,
    use_integer_ticks,
    verdict_patches,
)
from opaque_ros.solver.solution import Rollout
from opaque_ros.solver.sweeps import OpacityCounts

_MARGIN = 0.07
"""Above and below each panel, as a fraction of its range."""


def draw_rollouts(
    game: Game, columns: Mapping[str, Sequence[Rollout]], title: str, *paths: Path
) -> None:
    """One column for each heading: a grid's state or the robot's action, above the belief."""
    row_count = (len(game.axes) if isinstance(game, GridGame) else 1) + 1
    with saved_figure(paths, title, max(2.5 * len(columns), 5), 1.8 * row_count + 0.6) as figure:
        grid = figure.subplots(row_count, len(columns), sharex=True, sharey="row", squeeze=False)
        handles = {}
        for panels, (heading, rollouts) in zip(grid.T, columns.items(), strict=True):
            for order, rollout in enumerate(rollouts):
                style = rollout_style(game.type_index(rollout.robot_type), order, len(rollouts))
                for axes, values in zip(panels, _series(game, rollout), strict=True):
                    (line,) = axes.plot(values, **style)
                line.set_label(f"{rollout.robot_type} robot")
                handles[rollout.robot_type] = line
            panels[0].set_title(heading)
            panels[-1].set_xlabel("Step")
            use_integer_ticks(panels[-1])
        _label_rows(game, list(grid[:, 0]))
        legend_below(figure, list(handles.values()))


def _series(game: Game, rollout: Rollout) -> list[Sequence[float]]:
    """A rollout's values for each row of panels."""
    beliefs = [situation.belief[game.ranking[-1]] for situation in rollout.situations]
    if isinstance(game, GridGame):
        coordinates = zip(*(situation.state for situation in rollout.situations), strict=True)
        return [*coordinates, beliefs]
    return [[game.robot_actions.index(action) for action in rollout.robot_actions], beliefs]


def _label_rows(game: Game, panels: Sequence[Axes]) -> None:
    *upper_panels, belief_panel = panels
    if isinstance(game, GridGame):
        for axes, (name, axis) in zip(upper_panels, game.axes.items(), strict=True):
            margin = _MARGIN * (axis.max - axis.min) or 1
            axes.set(ylabel=f"State: {name}", ylim=(axis.min - margin, axis.max + margin))
    else:
        (axes,) = upper_panels
        axes.set_yticks(range(len(game.robot_actions)), game.robot_actions)
        axes.set(ylabel="Robot's action", ylim=(-0.5, len(game.robot_actions) - 0.5))
    most_capable = game.types[game.ranking[-1]]
    belief_panel.set(ylabel=f"Belief in {most_capable}", ylim=(-_MARGIN, 1 + _MARGIN))


_X_LABEL = "Steps in the game"
_Y_LABEL = "Starts (%)"
_MAX_COLUMNS = 4
_LEGEND_ROWS = 12


def draw_opacity(counts: Sequence[OpacityCounts], title: str, *paths: Path) -> None:
    """The share of starts that are rationally and fully opaque, by length.

    Incremental humans have one row of panels, and the others have a second.
    """
    incremental = [count for count in counts if count.human.model is HumanModel.INCREMENTAL]
    others = [count for count in counts if count.human.model is not HumanModel.INCREMENTAL]
    groups = [_by_human(group) for group in (incremental, others) if group]
    with saved_figure(paths, title, 8, 2.6 * len(groups) + 0.5) as figure:
        grid = figure.subplots(len(groups), 2, sharex=True, sharey=True, squeeze=False)
        for (rationally, fully), group in zip(grid, groups, strict=True):
            _plot_opacity(rationally, fully, group)
        grid[0, 0].set_title("Rationally opaque")
        grid[0, 1].set_title("Fully opaque")
        for axes in grid[-1]:
            axes.set_xlabel(_X_LABEL)
            use_integer_ticks(axes)


def draw_optimal_policies(counts: Sequence[OpacityCounts], title: str, *paths: Path) -> None:
    """For each human, the share of starts that must be opaque, must be transparent, or tie."""
    by_human = _by_human(counts)
    columns = min(len(by_human), _MAX_COLUMNS)
    rows = math.ceil(len(by_human) / columns)
    with saved_figure(paths, title, max(2.1 * columns, 6), 1.7 * rows + 0.9) as figure:
        panels = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
        for axes, (human, by_length) in zip(panels, by_human.items(), strict=False):
            line = _plot_optimal_policies(axes, by_length)
            axes.set_title(_label(human))
        for unused in range(len(by_human), len(panels)):
            panels[unused].remove()
            panels[unused - columns].tick_params(labelbottom=True)
        figure.supxlabel(_X_LABEL, fontsize="medium")
        figure.supylabel(_Y_LABEL, fontsize="medium")
        patches = verdict_patches(("must be opaque", "either (a tie)", "must be transparent"))
        legend_below(figure, [*patches, line])


def _plot_opacity(
    rationally: Axes, fully: Axes, by_human: Mapping[Human, Sequence[OpacityCounts]]
) -> None:
    is_incremental = next(iter(by_human)).model is HumanModel.INCREMENTAL
    gradient = matplotlib.colormaps["viridis"](np.linspace(0, 0.9, len(by_human)))
    for order, (human, counts) in enumerate(by_human.items()):
        style: dict[str, Any] = {
            "color": gradient[order] if is_incremental else COLOURS[order % len(COLOURS)],
            "marker": MARKERS[order % len(MARKERS)],
            "label": f"rate {human.rate:g}" if is_incremental else _label(human),
            "clip_on": False,
        }
        steps = [count.steps for count in counts]
        rationally.plot(steps, _percentages(counts, "rationally_opaque"), **style)
        fully.plot(steps, _percentages(counts, "fully_opaque"), **style)
    fully.legend(
        title="Incremental human" if is_incremental else "Other humans",
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        ncol=math.ceil(len(by_human) / _LEGEND_ROWS),
    )
    rationally.set(ylabel=_Y_LABEL, ylim=(0, 100))
    for axes in (rationally, fully):
        axes.grid(axis="y", color="0.92")


def _plot_optimal_policies(axes: Axes, counts: Sequence[OpacityCounts]) -> Artist:
    """Stack the three shares. Returns the line of the starts that are opaque as solved."""
    steps = np.array([count.steps for count in counts])
    edges = np.concatenate(([steps[0] - 0.5], (steps[1:] + steps[:-1]) / 2, [steps[-1] + 0.5]))
    bottom = np.zeros(len(counts))
    names = "must_be_opaque", "either", "must_be_transparent"
    for name, colour in zip(names, VERDICT_COLOURS.values(), strict=True):
        top = bottom + _percentages(counts, name)
        axes.stairs(top, edges, baseline=bottom, fill=True, color=colour)
        bottom = top
    opaque = _percentages(counts, "rationally_opaque")
    (line,) = axes.plot(steps, opaque, "k.-", linewidth=1, label="rationally opaque as solved")
    axes.set(xlim=edges[[0, -1]], ylim=(0, 100), yticks=(0, 50, 100))
    use_integer_ticks(axes)
    return line


def _percentages(counts: Sequence[OpacityCounts], name: str) -> list[float]:
    return [100 * getattr(count, name) / count.starts for count in counts]


def _by_human(counts: Sequence[OpacityCounts]) -> dict[Human, list[OpacityCounts]]:
    by_human: dict[Human, list[OpacityCounts]] = {count.human: [] for count in counts}
    for count in sorted(counts, key=lambda count: count.steps):
        by_human[count.human].append(count)
    return by_human


def _label(human: Human) -> str:
    if not isinstance(human.model, HumanModel):
        return human.name
    name = human.name.replace("-", " ").capitalize()
    return f"{name}, {human.rate:g}" if human.uses_rate else name
