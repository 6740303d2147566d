"""Figure 2: where each type goes, and what the human comes to believe."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.axes import Axes

from opaque_ros.games.builtin.grid import GridGame
from opaque_ros.games.game import Game
from opaque_ros.solver.figures.style import (
    COLOURS,
    MARKERS,
    legend_below,
    saved_figure,
    use_integer_ticks,
)
from opaque_ros.solver.solution import Rollout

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
                # Opaque types draw the same line, so each is thinner than the one that it covers.
                width = 1.3 + 2.7 * (1 - order / max(len(rollouts) - 1, 1))
                type_index = game.type_index(rollout.robot_type)
                colour = COLOURS[type_index % len(COLOURS)]
                marker = MARKERS[type_index % len(MARKERS)]
                for axes, values in zip(panels, _series(game, rollout), strict=True):
                    (line,) = axes.plot(
                        values, color=colour, marker=marker, lw=width, ms=2 * width + 1
                    )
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
