"""Fits models of people to a pilot's data, and reports the fit. `opaque fit` is built on this."""

import dataclasses
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from opaque_ros.games import Game, load_game
from opaque_ros.people.estimate import Estimate
from opaque_ros.people.fitting.model_selection import compare_models
from opaque_ros.people.fitting.result import FitResult, MoveFrequencies, flat_parameters
from opaque_ros.people.fitting.uncertainty import RESAMPLES
from opaque_ros.people.model import People
from opaque_ros.people.population import load_model
from opaque_ros.study.analysis.data.tables.spreadsheet import ReadOptions
from opaque_ros.study.analysis.report.builder import Report
from opaque_ros.study.analysis.report.parts import NumberCell
from opaque_ros.study.analysis.report.plots import COLOURS, INK, Figure, label_ticks
from opaque_ros.study.piloting.pilot_reader import read_pilot
from opaque_ros.study.protocol.names import capitalise

_MAX_PANELS = 9
_PANELS_PER_ROW = 3
_LEGEND_HEIGHT_IN_INCHES = 0.4
_BAR_WIDTH = 0.75
_MARKER_SPACING = 0.22
"""Between the predictions drawn over one bar, as a fraction of the distance between bars."""

_BEST_COLOUR, _OTHER_COLOUR = COLOURS[1], COLOURS[0]
_KNOWING_COLOUR = "#7A7A7A"
_OBSERVED_COLOUR = "#C9D3E3"
_PREDICTION_STYLES = (("o", _BEST_COLOUR), ("D", _OTHER_COLOUR), ("x", "#555555"))
"""The marker and colour of the best model, the runner-up, and the one that knows the policy."""


def fit_people(
    data: str | Path,
    game: Game | str | Path,
    *,
    models: Iterable[type[People] | str] = (),
    task: str = "",
    ignore_rewards: bool = False,
    seed: int = 0,
    progress: bool = False,
    **read_options: Any,
) -> FitResult:
    """Fit models of people to a pilot's moves, and rank them by held-out log loss in nats per move.

    Args:
        data: A study's store, the folder of its export, or a CSV or .xlsx table.
        game: The game that was played, or anything that `load_game` takes.
        models: Your own models, to compare with the built-in ones. Each is a subclass of `People`,
            or "file.py:Class", which runs that file. Only the second form can be saved.
        task: In a study with several tasks, the one to fit. By default, all that follow the
            game's rules.
        ignore_rewards: Fit the moves even if the data's rewards are not the game's.
        seed: Seeds the bootstrap. Its sign is ignored.
        progress: Show progress bars, if standard error is a terminal.
        **read_options: How to read a table: `encoding`, `sheet`, `decimal` ("point" or "comma"),
            `missing` (cells that mean no value) and `values` (cells to take at face value).

    Raises:
        InputError: If the data cannot be read, break the game's rules or have fewer than two
            participants, or if one of your models cannot be fitted.
    """
    user_models, sources = [], {}
    for model in models:
        if isinstance(model, str):
            user_models.append(load_model(model))
            file, _, class_name = model.rpartition(":")
            sources[user_models[-1]] = f"{Path(file).resolve()}:{class_name}"
        else:
            user_models.append(model)
    game, options = game if isinstance(game, Game) else load_game(game), ReadOptions(**read_options)
    pilot = read_pilot(Path(data), game, options, task=task, ignore_rewards=ignore_rewards)
    result = compare_models(pilot, user_models, abs(seed), progress)
    code = sources.get(type(result.people), "")
    return dataclasses.replace(result, population=dataclasses.replace(result.population, code=code))


def fit_report(result: FitResult, title: str) -> str:
    """Return the report as one self-contained page."""
    report = Report(title, simulated=result.population.simulated)
    for warning in result.warnings:
        report.warning(f"{capitalise(warning)}.")
    report.paragraph(f"{result.describe_data()}. {result.describe_ranking()}")
    _add_ranking(report, result)
    _add_play(report, result)

    if result.parameters:
        caption, heading = "Fitted to everyone.", "Estimate"
        if result.population.resamples:
            caption += f" The 95% intervals are from {RESAMPLES} resamples of the participants."
            heading += " [95% interval]"
        rows = [(name, _cell(estimate)) for name, estimate in result.parameters.items()]
        report.heading(f"The parameters of {result.people.name}")
        report.table(("Parameter", heading), rows, "parameters", caption)

    report.heading("What the data cannot tell")
    for limit in result.describe_limits():
        report.paragraph(limit)
    report.paragraph(
        "Even the best of these models may be far from how people think, "
        "and people may respond differently to other robots."
    )
    return report.html()


def _cell(estimate: Estimate) -> NumberCell:
    return NumberCell(estimate.value, f"{estimate:.3f}")


def _add_ranking(report: Report, result: FitResult) -> None:
    models = result.models

    def draw(figure: Figure) -> None:
        figure.set_size_inches(7, 0.9 + 0.32 * len(models))
        axes = figure.subplots()
        for row, model in enumerate(models):
            colour = _KNOWING_COLOUR if model.knows_policy else _OTHER_COLOUR
            colour = _BEST_COLOUR if model is result.best else colour
            if model.log_loss.interval:
                axes.plot(model.log_loss.interval, [row, row], color=colour, linewidth=2)
            axes.plot(model.log_loss.value, row, "o", color=colour, markeredgecolor=INK)
        axes.set_yticks(range(len(models)), [model.label for model in models])
        axes.set(xlabel="Held-out log loss (nats a move)", xlim=(0, None))
        axes.set_ylim(len(models) - 0.5, -0.5)

    interval = ", with its 95% interval" if result.best.log_loss.interval else ""
    report.heading("Models")
    report.figure(draw, "losses", f"Each model's log loss{interval}. Lower is better.")

    has_probes = any(model.probe_error is not None for model in models)
    header = ["Model", "Log loss", "Behind the best"]
    caption = "Log losses are in nats a move, on held-out participants."
    if interval:
        caption += " Intervals are 95%, from resampling participants."
        caption += " The second is of the difference in each resample."
    if has_probes:
        header.append("Probe error")
        caption += " A probe's error is the root mean square distance of its shares"
        caption += " from the model's belief."
    rows = []
    for model in models:
        row: list[object] = [model.label, _cell(model.log_loss), _cell(model.behind_best)]
        if has_probes:
            error = model.probe_error
            row.append(NumberCell(error, "no belief" if error is None else f"{error:.3f}"))
        parameters = (
            f"{name} not identified" if name in model.unidentified else f"{name} {value:.3g}"
            for name, value in flat_parameters(model.people).items()
        )
        rows.append([*row, ", ".join(parameters)])
    report.table((*header, "Parameters"), rows, "losses", caption)


def _add_play(report: Report, result: FitResult) -> None:
    groups, best = result.move_frequencies(), result.people.name
    caption = (
        "What people chose, by the robot's last move and whether they had matched it. "
        "Each prediction comes from a fit that left that participant out."
    )
    report.heading("Predicted against observed play")
    report.figure(lambda figure: _plot_play(figure, result, groups[:_MAX_PANELS]), "play", caption)
    rows = []
    for group in groups:
        pairs = zip(group.observed.tolist(), group.predicted[best].tolist(), strict=True)
        shares = [NumberCell(seen, f"{seen:.0%} ({predicted:.0%})") for seen, predicted in pairs]
        rows.append((group.label, NumberCell(group.count, f"{group.count:,}"), *shares))
    caption = f"Observed shares, and in brackets those that {best} predicts."
    report.table(("Situation", "n", *result.data.pilot.game.human_actions), rows, "play", caption)


def _plot_play(figure: Figure, result: FitResult, groups: Sequence[MoveFrequencies]) -> None:
    """Draw a panel for each group, with observed shares as bars and predictions as markers."""
    others = [model for model in result.models if model is not result.best]
    runner_up = next(model for model in others if not model.knows_policy)
    models = [result.best, runner_up, *(model for model in others if model.knows_policy)]
    actions = result.data.pilot.game.human_actions
    positions = np.arange(len(actions))

    columns = min(len(groups), _PANELS_PER_ROW)
    rows = math.ceil(len(groups) / columns)
    figure.set_size_inches(max(3 * columns, 7), 0.5 + 2.2 * rows)
    for panel, group in enumerate(groups):
        axes = figure.add_subplot(rows, columns, panel + 1)
        handles = [axes.bar(positions, group.observed, _BAR_WIDTH, color=_OBSERVED_COLOUR)]
        for index, model in enumerate(models):
            marker, colour = _PREDICTION_STYLES[index]
            x, y = positions + _MARKER_SPACING * (index - 1), group.predicted[model.people.name]
            handles += axes.plot(x, y, marker, color=colour, markersize=6, clip_on=False)
        label_ticks(axes, actions)
        axes.set(title=f"{group.label} (n = {group.count:,})", ylim=(0, 1))
        if panel % columns == 0:
            axes.set_ylabel("Share of moves")

    legend_height = _LEGEND_HEIGHT_IN_INCHES / figure.get_figheight()
    figure.get_layout_engine().set(rect=(0, legend_height, 1, 1 - legend_height))
    # Matplotlib hides a label that begins with an underscore, as a model's name may.
    labels = ["observed", *(f" {model.label}" for model in models)]
    figure.legend(handles, labels, loc="lower center", ncol=len(handles))
