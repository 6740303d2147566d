"""Figure 2: where each type goes, and what the human comes to believe."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path

from opaque_ros.games import Game, GridGame
from opaque_ros.solver.figures.style import (
    COLOURS,
    MARKERS,
    legend_below,
    saved_figure,
    use_integer_ticks,
)
from opaque_ros.solver.solution import Rollout


def draw_rollouts(
    game: Game, plays: Mapping[str, Sequence[Rollout]], title: str, *paths: Path
) -> None:
    """A column for each titled set of rollouts: the state (off a grid, the robot's action) above
    the belief.
    """
    coordinates = game.axes if isinstance(game, GridGame) else {}
    rows, top = max(len(coordinates), 1) + 1, game.ranking[-1]
    looks = dict(zip(game.types, zip(cycle(COLOURS), cycle(MARKERS)), strict=False))
    with saved_figure(paths, title, max(2.5 * len(plays), 5), 1.8 * rows + 0.6) as figure:
        grid = figure.subplots(rows, len(plays), sharex=True, sharey="row", squeeze=False)
        handles = {}
        for column, (heading, rollouts) in zip(grid.T, plays.items(), strict=True):
            for order, rollout in enumerate(rollouts):
                series = [
                    [s.state[axis] for s in rollout.situations] for axis in range(len(coordinates))
                ]
                series = series or [
                    [game.robot_actions.index(action) for action in rollout.robot_actions]
                ]
                series.append([situation.belief[top] for situation in rollout.situations])
                # Opaque types draw the same line, so each is thinner than the one that it covers.
                width = 1.3 + 2.7 * (1 - order / max(len(rollouts) - 1, 1))
                colour, marker = looks[rollout.robot_type]
                for axes, values in zip(column, series, strict=True):
                    (line,) = axes.plot(
                        values, color=colour, marker=marker, lw=width, ms=2 * width + 1
                    )
                line.set_label(f"{rollout.robot_type} robot")
                handles[rollout.robot_type] = line
            column[0].set_title(heading)
            column[-1].set_xlabel("Step")
            use_integer_ticks(column[-1])
        for axes, (name, axis) in zip(grid[:, 0], coordinates.items(), strict=False):
            margin = 0.07 * (axis.max - axis.min) or 1
            axes.set(ylabel=f"State: {name}", ylim=(axis.min - margin, axis.max + margin))
        if not coordinates:
            grid[0, 0].set_yticks(range(len(game.robot_actions)), game.robot_actions)
            grid[0, 0].set(ylabel="Robot's action", ylim=(-0.5, len(game.robot_actions) - 0.5))
        grid[-1, 0].set(ylabel=f"Belief in {game.types[top]}", ylim=(-0.07, 1.07))
        legend_below(figure, list(handles.values()))
