"""The fit's report: the models' ranking, predicted against observed play, and what the data cannot
tell.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from opaque_ros.people.fitting import result as findings
from opaque_ros.people.fitting.model_selection import Comparison, Fit
from opaque_ros.people.fitting.variation import RESAMPLES
from opaque_ros.study.analysis.report.figures import figure_style, to_picture
from opaque_ros.study.analysis.report.html import report_html
from opaque_ros.study.analysis.report.parts import (
    Heading,
    NumberCell,
    Paragraph,
    Part,
    Picture,
    Table,
)
from opaque_ros.study.analysis.report.plots import COLOURS

_MOST_PANELS, _PANELS_IN_A_ROW = 9, 3
_UPRIGHT_LETTERS = 30
_OBSERVED, _INK = "#C9D3E3", "#1b2230"
_MARKERS = "oDx"


def fit_report(comparison: Comparison, title: str) -> str:
    """One self-contained page."""
    simulated = comparison.evidence.pilot.simulated
    warnings = ["SIMULATED participants: this shows nothing about people."] * simulated
    warnings += [f"{text[0].upper()}{text[1:]}." for text in comparison.warnings]
    with figure_style():
        parts = [*(Paragraph(text, warning=True) for text in warnings), *_parts(comparison)]
    return report_html(title, parts, simulated)


def _parts(comparison: Comparison) -> Iterator[Part]:
    best, plays = comparison.best, findings.plays(comparison)
    yield Paragraph(f"{findings.extent(comparison)}. {' '.join(findings.ranking(comparison))}")
    yield Heading("Models")
    yield _ranking_picture(comparison)
    yield _ranking_table(comparison.fits)
    yield Heading("Predicted against observed play")
    yield _play_picture(comparison, plays[:_MOST_PANELS])
    yield _play_table(comparison, plays)
    if parameters := findings.best_parameters(comparison):
        yield Heading(f"The parameters of {best.people.name}")
        rows = [(name, NumberCell(each.value, f"{each:.3f}")) for name, each in parameters.items()]
        caption, heading = "Fitted to everyone.", "Estimate"
        if comparison.population.resamples:
            caption += f" The 95% intervals are from {RESAMPLES} resamples of the participants."
            heading += " [95% interval]"
        yield Table("parameters", caption, ("Parameter", heading), rows)
    yield Heading("What the data cannot tell")
    yield from map(Paragraph, findings.cannot_tell(comparison))
    yield Paragraph(
        "The best of these models may still be far from how people think, and other robots may be "
        "met otherwise."
    )


def _label(fit: Fit) -> str:
    return fit.people.name + " (knows the policy)" * fit.knows_policy


def _ranking_picture(comparison: Comparison) -> Picture:
    fits = comparison.fits
    figure = Figure(figsize=(7, 0.9 + 0.32 * len(fits)), layout="constrained")
    axes: Any = figure.subplots()
    for place, fit in enumerate(fits):
        colour = (
            COLOURS[1] if fit is comparison.best else "#7A7A7A" if fit.knows_policy else COLOURS[0]
        )
        if fit.log_loss.interval:
            axes.plot(fit.log_loss.interval, [place, place], color=colour, linewidth=2)
        axes.plot(fit.log_loss.value, place, "o", color=colour, markeredgecolor=_INK)
    axes.set_yticks(range(len(fits)), map(_label, fits))
    axes.set(xlabel="Held-out log loss (nats a move)", xlim=(0, None), ylim=(len(fits) - 0.5, -0.5))
    interval = ", with its 95% interval" if comparison.best.log_loss.interval else ""
    return to_picture(figure, "models", f"Each model's log loss{interval}. Lower is better.")


def _ranking_table(fits: Sequence[Fit]) -> Table:
    has_probes = any(fit.probe_error is not None for fit in fits)
    rows: list[list[str | NumberCell]] = []
    for fit in fits:
        shown = [
            f"{name} {'not identified' if name in fit.unidentified else f'{value:.3g}'}"
            for name, value in findings.flat_parameters(fit.people).items()
        ]
        losses = [NumberCell(each.value, f"{each:.3f}") for each in (fit.log_loss, fit.behind)]
        error = NumberCell(
            fit.probe_error, "no belief" if fit.probe_error is None else f"{fit.probe_error:.3f}"
        )
        rows.append([_label(fit), *losses, *[error] * has_probes, ", ".join(shown)])
    header = "Model", "Log loss", "Behind the best", *["Probe error"] * has_probes, "Parameters"
    caption = "Log losses are in nats a move, on held-out participants."
    if fits[0].log_loss.interval:
        caption += (
            " Intervals are 95%, from resampling participants. The second is of the difference in "
            "each resample."
        )
    caption += (
        " A probe's error is the root mean square distance of its shares from the model's belief."
        * has_probes
    )
    return Table("models", caption, header, rows)


def _play_picture(comparison: Comparison, plays: Sequence[findings.Play]) -> Picture:
    actions = comparison.evidence.pilot.game.human_actions
    others = [fit for fit in comparison.fits if fit is not comparison.best]
    shown = [comparison.best, next(fit for fit in others if not fit.knows_policy)]
    shown += [fit for fit in others if fit.knows_policy]
    columns = min(len(plays), _PANELS_IN_A_ROW)
    rows, places = math.ceil(len(plays) / columns), np.arange(len(actions))
    figure = Figure(figsize=(max(3 * columns, 7), 0.5 + 2.2 * rows), layout="constrained")
    slant: Any = (
        {"rotation": 35, "ha": "right"}
        if len(actions) * max(map(len, actions)) > _UPRIGHT_LETTERS
        else {}
    )
    for number, play in enumerate(plays):
        axes = figure.add_subplot(rows, columns, number + 1)
        handles: list[Any] = [axes.bar(places, play.observed, 0.75, color=_OBSERVED)]
        for order, fit in enumerate(shown):
            style: Any = {
                "color": (COLOURS[1], COLOURS[0], "#555555")[order],
                "markersize": 6,
                "clip_on": False,
            }
            handles += axes.plot(
                places + 0.22 * (order - 1),
                play.predicted[fit.people.name],
                _MARKERS[order],
                **style,
            )
        axes.set_xticks(places, actions, **slant)
        axes.set(title=f"{play.name} (n = {play.moves:,})", ylim=(0, 1))
        axes.set_ylabel("Share of moves" * (number % columns == 0))
    space: Any = figure.get_layout_engine()
    space.set(rect=(0, 0.4 / figure.get_figheight(), 1, 1 - 0.4 / figure.get_figheight()))
    figure.legend(
        handles,
        ["observed", *(f" {_label(fit)}" for fit in shown)],
        loc="lower center",
        ncol=len(handles),
    )
    caption = (
        "What people chose, by the robot's last move and whether they had matched it. "
        "Each prediction comes from a fit that left that participant out."
    )
    return to_picture(figure, "play", caption)


def _play_table(comparison: Comparison, plays: Sequence[findings.Play]) -> Table:
    best, actions = comparison.best.people.name, comparison.evidence.pilot.game.human_actions
    rows: list[list[str | NumberCell]] = []
    for play in plays:
        pairs = zip(play.observed.tolist(), play.predicted[best].tolist(), strict=True)
        shares = [
            NumberCell(observed, f"{observed:.0%} ({predicted:.0%})")
            for observed, predicted in pairs
        ]
        rows.append([play.name, NumberCell(play.moves, f"{play.moves:,}"), *shares])
    return Table(
        "play",
        f"Observed shares, and in brackets those that {best} predicts.",
        ("Situation", "n", *actions),
        rows,
    )
