"""A continuous game's figure: each type's path over the value, beside what the human believes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable

from opaque_ros.games.continuous.game import ContinuousGame
from opaque_ros.solver.continuous.policy import ValueMap
from opaque_ros.solver.figures.style import (
    legend_below,
    rollout_style,
    saved_figure,
    use_integer_ticks,
)
from opaque_ros.solver.solution import Rollout

_VALUE_COLOURS = "summer"
_VALUE_ALPHA = 0.45
_VALUE_LEVELS = 14
_MAX_EQUAL_ASPECT = 3
"""A box that is more elongated than this is stretched to fit."""
_BELIEF_MARGIN = 0.05


def draw_paths(
    game: ContinuousGame, value: ValueMap, rollouts: Sequence[Rollout], title: str, *paths: Path
) -> None:
    """Past two axes, paths are projected on the first two, and the rest are as at the start."""
    with saved_figure(paths, title, 8.5, 4.5) as figure:
        box, scale, belief = figure.subplots(1, 3, width_ratios=(5, 0.2, 3))
        draw_value = _draw_over_steps if len(game.box) == 1 else _draw_over_plane
        shading, label = draw_value(box, game, value)
        figure.colorbar(shading, cax=scale, label=label)

        handles: list[Artist] = []
        for order, rollout in enumerate(rollouts):
            type_index = game.type_index(rollout.robot_type)
            style = rollout_style(type_index, order, len(rollouts))
            states = np.array([situation.state for situation in rollout.situations]).T
            across, up = (np.arange(game.steps + 1), *states) if len(states) == 1 else states[:2]
            name = f"{rollout.robot_type} robot (earns {rollout.reward:.4g})"
            handles += box.plot(across, up, **style, label=name, clip_on=False)
            belief.plot([one.belief[game.ranking[-1]] for one in rollout.situations], **style)
        handles += box.plot(across[0], up[0], "o", ms=6, c="white", mec="black", label="start")

        belief.set(
            xlabel="Step",
            ylabel=f"Belief in {game.types[game.ranking[-1]]}",
            ylim=(-_BELIEF_MARGIN, 1 + _BELIEF_MARGIN),
        )
        belief.yaxis.set(label_position="right", ticks_position="right")
        belief.spines["left"].set_visible(False)
        belief.spines["right"].set_visible(True)
        use_integer_ticks(belief)
        legend_below(figure, handles)


def _draw_over_plane(
    axes: Axes, game: ContinuousGame, value: ValueMap
) -> tuple[ScalarMappable, str]:
    grid = value.grid
    xs, ys = (np.linspace(grid.low[axis], grid.high[axis], grid.shape[axis]) for axis in (0, 1))
    points = np.broadcast_arrays(xs, ys[:, None], *game.start[2:])
    values = grid.interpolate(value.by_step[0], grid.locate(np.array(points)))
    shading = axes.contourf(xs, ys, values, _VALUE_LEVELS, cmap=_VALUE_COLOURS, alpha=_VALUE_ALPHA)
    x_name, y_name, *_ = game.box
    axes.set(xlabel=x_name, ylabel=y_name)
    if 1 / _MAX_EQUAL_ASPECT <= np.ptp(xs) / np.ptp(ys) <= _MAX_EQUAL_ASPECT:
        axes.set_aspect("equal")
    for name, (x, y) in game.goals.items():
        _mark_goal(axes, name, x, y)
    return shading, "Value of starting here"


def _draw_over_steps(
    axes: Axes, game: ContinuousGame, value: ValueMap
) -> tuple[ScalarMappable, str]:
    steps, values = np.arange(game.steps + 1), np.transpose(value.by_step)
    shading = axes.pcolormesh(
        steps, value.grid.points[0], values, cmap=_VALUE_COLOURS, alpha=_VALUE_ALPHA
    )
    shading.set_rasterized(True)
    axes.set(xlabel="Step", ylabel=next(iter(game.box)))
    use_integer_ticks(axes)
    for name, (position,) in game.goals.items():
        _mark_goal(axes, name, game.steps, position)
    return shading, "Value from here on, at the prior"


def _mark_goal(axes: Axes, name: str, x: float, y: float) -> None:
    axes.plot(x, y, "*", ms=17, c="white", mec="black")
    axes.annotate(name, (x, y), (0, 10), textcoords="offset points", ha="center")
