"""The HTML report of a fit: the models' ranking, predicted against observed play, and limits."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from opaque_ros.people.fitting.result import FitResult, ModelFit, MoveFrequencies, flat_parameters
from opaque_ros.people.fitting.uncertainty import RESAMPLES
from opaque_ros.study.analysis.report.parts import (
    Heading,
    NumberCell,
    Paragraph,
    Part,
    Picture,
    Table,
    report_html,
)
from opaque_ros.study.analysis.report.plots import COLOURS, figure_style, to_picture

_MAX_PANELS = 9
_PANELS_PER_ROW = 3
_MAX_UPRIGHT_LETTERS = 30
"""Tick labels are slanted if a panel would need more letters than this side by side."""
_LEGEND_HEIGHT_IN_INCHES = 0.4
_BAR_WIDTH = 0.75
_MARKER_SPACING = 0.22
"""Between the predictions drawn over one bar, as a fraction of the distance between bars."""

_BEST_COLOUR, _OTHER_COLOUR = COLOURS[1], COLOURS[0]
_KNOWING_COLOUR = "#7A7A7A"
_OBSERVED_COLOUR = "#C9D3E3"
_OUTLINE_COLOUR = "#1b2230"
_PREDICTION_STYLES = (("o", _BEST_COLOUR), ("D", _OTHER_COLOUR), ("x", "#555555"))
"""The marker and colour of the best model, the runner-up, and the one that knows the policy."""


def fit_report(result: FitResult, title: str) -> str:
    """Return the report as one self-contained page."""
    simulated = result.population.simulated
    warnings = [f"{warning[0].upper()}{warning[1:]}." for warning in result.warnings]
    if simulated:
        warnings.insert(0, "SIMULATED participants: this shows nothing about people.")
    with figure_style():
        parts = [*(Paragraph(warning, warning=True) for warning in warnings), *_parts(result)]
    return report_html(title, parts, simulated)


def _parts(result: FitResult) -> Iterator[Part]:
    yield Paragraph(f"{result.describe_data()}. {result.describe_ranking()}")
    yield Heading("Models")
    yield _ranking_picture(result)
    yield _ranking_table(result.models)

    frequencies = result.move_frequencies()
    yield Heading("Predicted against observed play")
    yield _play_picture(result, frequencies[:_MAX_PANELS])
    yield _play_table(result, frequencies)

    if result.parameters:
        yield Heading(f"The parameters of {result.people.name}")
        yield _parameter_table(result)

    yield Heading("What the data cannot tell")
    yield from map(Paragraph, result.describe_limits())
    yield Paragraph(
        "Even the best of these models may be far from how people think, "
        "and people may respond differently to other robots."
    )


def _ranking_picture(result: FitResult) -> Picture:
    models = result.models
    figure = Figure(figsize=(7, 0.9 + 0.32 * len(models)), layout="constrained")
    axes: Any = figure.subplots()
    for row, model in enumerate(models):
        colour = _ranking_colour(model, result.best)
        if model.log_loss.interval:
            axes.plot(model.log_loss.interval, [row, row], color=colour, linewidth=2)
        axes.plot(model.log_loss.value, row, "o", color=colour, markeredgecolor=_OUTLINE_COLOUR)
    axes.set_yticks(range(len(models)), [model.label for model in models])
    axes.set(xlabel="Held-out log loss (nats a move)", xlim=(0, None))
    axes.set_ylim(len(models) - 0.5, -0.5)
    interval = ", with its 95% interval" if result.best.log_loss.interval else ""
    return to_picture(figure, "models", f"Each model's log loss{interval}. Lower is better.")


def _ranking_colour(model: ModelFit, best: ModelFit) -> str:
    if model is best:
        return _BEST_COLOUR
    return _KNOWING_COLOUR if model.knows_policy else _OTHER_COLOUR


def _ranking_table(models: Sequence[ModelFit]) -> Table:
    has_probes = any(model.probe_error is not None for model in models)
    header = ["Model", "Log loss", "Behind the best"]
    caption = "Log losses are in nats a move, on held-out participants."
    if models[0].log_loss.interval:
        caption += (
            " Intervals are 95%, from resampling participants."
            " The second is of the difference in each resample."
        )
    if has_probes:
        header.append("Probe error")
        caption += (
            " A probe's error is the root mean square distance of its shares"
            " from the model's belief."
        )
    rows = []
    for model in models:
        row: list[str | NumberCell] = [model.label]
        row += [
            NumberCell(loss.value, f"{loss:.3f}") for loss in (model.log_loss, model.behind_best)
        ]
        if has_probes:
            error = model.probe_error
            row.append(NumberCell(error, "no belief" if error is None else f"{error:.3f}"))
        rows.append([*row, _describe_parameters(model)])
    return Table("models", caption, (*header, "Parameters"), rows)


def _describe_parameters(model: ModelFit) -> str:
    return ", ".join(
        f"{name} not identified" if name in model.unidentified else f"{name} {value:.3g}"
        for name, value in flat_parameters(model.people).items()
    )


def _play_picture(result: FitResult, groups: Sequence[MoveFrequencies]) -> Picture:
    others = [model for model in result.models if model is not result.best]
    runner_up = next(model for model in others if not model.knows_policy)
    models = [result.best, runner_up, *(model for model in others if model.knows_policy)]

    columns = min(len(groups), _PANELS_PER_ROW)
    rows = math.ceil(len(groups) / columns)
    figure = Figure(figsize=(max(3 * columns, 7), 0.5 + 2.2 * rows), layout="constrained")
    for index, group in enumerate(groups):
        axes = figure.add_subplot(rows, columns, index + 1)
        handles = _draw_play_panel(axes, group, models, result.data.pilot.game.human_actions)
        if index % columns == 0:
            axes.set_ylabel("Share of moves")

    legend_height = _LEGEND_HEIGHT_IN_INCHES / figure.get_figheight()
    layout: Any = figure.get_layout_engine()
    layout.set(rect=(0, legend_height, 1, 1 - legend_height))
    # Matplotlib hides a label that begins with an underscore, as a model's name may.
    labels = ["observed", *(f" {model.label}" for model in models)]
    figure.legend(handles, labels, loc="lower center", ncol=len(handles))
    caption = (
        "What people chose, by the robot's last move and whether they had matched it. "
        "Each prediction comes from a fit that left that participant out."
    )
    return to_picture(figure, "play", caption)


def _draw_play_panel(
    axes: Any, group: MoveFrequencies, models: Sequence[ModelFit], actions: Sequence[str]
) -> list[Any]:
    """Draw observed shares as bars and predictions as markers, and return the legend's handles."""
    positions = np.arange(len(actions))
    handles = [axes.bar(positions, group.observed, _BAR_WIDTH, color=_OBSERVED_COLOUR)]
    for index, model in enumerate(models):
        marker, colour = _PREDICTION_STYLES[index]
        shifted = positions + _MARKER_SPACING * (index - 1)
        predicted = group.predicted[model.people.name]
        handles += axes.plot(shifted, predicted, marker, color=colour, markersize=6, clip_on=False)
    is_crowded = len(actions) * max(map(len, actions)) > _MAX_UPRIGHT_LETTERS
    label_style = {"rotation": 35, "ha": "right"} if is_crowded else {}
    axes.set_xticks(positions, actions, **label_style)
    axes.set(title=f"{group.label} (n = {group.count:,})", ylim=(0, 1))
    return handles


def _play_table(result: FitResult, groups: Sequence[MoveFrequencies]) -> Table:
    best = result.people.name
    rows: list[list[str | NumberCell]] = []
    for group in groups:
        pairs = zip(group.observed.tolist(), group.predicted[best].tolist(), strict=True)
        shares = [NumberCell(seen, f"{seen:.0%} ({predicted:.0%})") for seen, predicted in pairs]
        rows.append([group.label, NumberCell(group.count, f"{group.count:,}"), *shares])
    caption = f"Observed shares, and in brackets those that {best} predicts."
    return Table("play", caption, ("Situation", "n", *result.data.pilot.game.human_actions), rows)


def _parameter_table(result: FitResult) -> Table:
    caption, heading = "Fitted to everyone.", "Estimate"
    if result.population.resamples:
        caption += f" The 95% intervals are from {RESAMPLES} resamples of the participants."
        heading += " [95% interval]"
    rows = [
        (name, NumberCell(estimate.value, f"{estimate:.3f}"))
        for name, estimate in result.parameters.items()
    ]
    return Table("parameters", caption, ("Parameter", heading), rows)
