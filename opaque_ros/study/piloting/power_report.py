"""A power analysis as a figure, as tables and sentences, and as plain data."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from matplotlib.artist import Artist

from opaque_ros.people.population import MIN_PARTICIPANTS_FOR_INTERVALS, Population
from opaque_ros.solver.figures.style import (
    COLOURS,
    MARKERS,
    legend_below,
    saved_figure,
    use_integer_ticks,
)
from opaque_ros.study.design.factorial import Design
from opaque_ros.study.piloting.power import PowerAnalysis, PowerCurve
from opaque_ros.study.protocol.factors import GAME_FACTORS, POLICY
from opaque_ros.study.protocol.names import in_words
from opaque_ros.text import format_columns

_SIZE_IN_INCHES = (7, 3.8)
_LEGEND_COLUMNS = 3
_BAND_OPACITY = 0.15
_MAX_MARGIN_OF_ERROR = 0.98
"""Of a proportion at 95%, times the root of its count. It is widest at one half."""


def named_curves(analysis: PowerAnalysis) -> dict[str, PowerCurve]:
    """Return the hypotheses' curves and then the effects', under names that cannot clash."""
    hypotheses = {f"hypothesis {name}": curve for name, curve in analysis.hypotheses.items()}
    return {**hypotheses, **analysis.effects}


def draw_power(
    analysis: PowerAnalysis, title: str, target: float, alpha: float, path: Path
) -> None:
    """Save a line for as many tests as there are colours, and a band for the main ones' range."""
    with saved_figure([path], title, *_SIZE_IN_INCHES) as figure:
        axes, sizes = figure.subplots(), analysis.sizes
        handles: list[Artist] = []
        curves = named_curves(analysis)
        banded: list[PowerCurve | None]
        banded = [*analysis.hypotheses.values()] or [analysis.effects.get(POLICY)]
        for (name, curve), colour, marker in zip(curves.items(), COLOURS, MARKERS, strict=False):
            label = in_words(name).strip()
            is_exploratory = analysis.hypotheses and name in analysis.effects
            style = marker + ("--" if is_exploratory else "-")
            handles += axes.plot(sizes, curve.power, style, c=colour, label=label, clip_on=False)
            if curve.sample_size and curve in banded:
                low, high = zip(*curve.sample_size.power_range.values(), strict=True)
                axes.fill_between(sizes, low, high, color=colour, alpha=_BAND_OPACITY, linewidth=0)
        if axes.collections:
            label = "over the effect's 95% interval"
            handles += axes.fill([], [], color="0.4", alpha=_BAND_OPACITY, label=label)
        references = ((target, "-", f"power {target:g}"), (alpha, ":", f"no effect ({alpha:g})"))
        for level, style, name in references:
            handles.append(axes.axhline(level, c="0.4", lw=0.8, linestyle=style, label=name))
        axes.set(xlabel="Complete participants", ylabel="Power", xlim=(0, None), ylim=(0, 1))
        use_integer_ticks(axes)
        legend_below(figure, handles, _LEGEND_COLUMNS)


def power_record(analysis: PowerAnalysis) -> dict[str, Any]:
    """Return the analysis as `opaque study power --json` prints it."""

    def record(curve: PowerCurve) -> dict[str, Any]:
        numbers: dict[str, Any] = {"power": curve.power, "needed": curve.needed}
        if size := curve.sample_size:
            numbers |= {"effect": size.effect.value, "interval": size.effect.interval}
            numbers |= {"range": (size.fewest, size.most), "on_average": size.on_average}
            numbers["power_range"] = list(size.power_range.values())
        return numbers

    effects = analysis.effects
    return {
        "studies": analysis.studies,
        "participants": analysis.sizes,
        "hypotheses": {name: record(curve) for name, curve in analysis.hypotheses.items()},
        "effects": {name: record(curve) for name, curve in effects.items()},
        "power": {name: curve.power for name, curve in effects.items()},
        "needed": {name: curve.needed for name, curve in effects.items()},
        "means": analysis.means,
    }


def power_tables(analysis: PowerAnalysis) -> Iterator[str]:
    """Yield the samples that are needed, the power by sample size, and the mean rewards."""
    curves = named_curves(analysis)
    rows: list[tuple[object, ...]] = [("test", "effect [95% interval]", "participants", "range")]
    for name, curve in curves.items():
        if size := curve.sample_size:
            span = f"{size.fewest} to {size.most or 'no limit'}" if size.fewest else ""
            needed = curve.needed or ("none is sure" if size.fewest else "none")
            rows.append((name, f"{size.effect:.3g}", needed, span))
    if len(rows) > 1:
        yield format_columns(rows)
    rows = [("participants", *analysis.sizes)]
    rows += [(name, *(f"{power:.2f}" for power in curve.power)) for name, curve in curves.items()]
    yield f"Power:\n{format_columns(rows)}"
    rows = [
        (factor, ", ".join(f"{level} {mean:.4g}" for level, mean in by_level.items()))
        for factor, by_level in analysis.means.items()
    ]
    if rows:
        yield f"Mean reward in points:\n{format_columns(rows)}"


def summarise(
    analysis: PowerAnalysis, design: Design, population: Population, target: float, alpha: float
) -> list[str]:
    """Return a paragraph on each hypothesis and each factor, and one on the method."""
    paragraphs = []
    for name, hypothesis in design.hypotheses.items():
        if name not in analysis.hypotheses:
            paragraphs.append(
                f"{name} is about {hypothesis.measure}, for which a model of moves cannot speak. "
                "Size it with --effect."
            )
        elif not population.too_few_for_intervals:
            paragraphs.append(_describe(name, analysis.hypotheses[name], analysis, target))
    for factor in analysis.means:
        if factor not in GAME_FACTORS:
            paragraphs.append(
                f"As {factor} changes only text, which these people do not read, it gives false "
                "alarms."
            )
        elif factor in analysis.effects and not population.too_few_for_intervals:
            curve = analysis.effects[factor]
            paragraphs.append(_describe(f"any effect of {factor}", curve, analysis, target))
    return [*paragraphs, " ".join(_describe_method(analysis, design, population, alpha))]


def _describe(subject: str, curve: PowerCurve, analysis: PowerAnalysis, target: float) -> str:
    size, goal = curve.sample_size, f"a power of {target:g}"
    if size is None:
        return f"For {subject}, {analysis.sizes[-1]} participants vary too little to size a test."
    if size.needed:
        text = f"For {subject}, {size.needed:,} complete participants give {goal}"
        if size.fewest == size.most:
            return f"{text}."
        return f"{text}; over the effect's interval it takes {size.fewest:,} to {size.most:,}."
    if size.fewest is None:
        return f"For {subject}, no sample gives {goal}: with these people it does not hold."
    text = (
        f"For {subject}, no sample is sure to give {goal}, as with these people it may not hold. "
        f"At best it takes {size.fewest:,} complete participants"
    )
    if size.on_average:
        return f"{text}, and averaged over that uncertainty {size.on_average:,}."
    return f"{text}."


def _describe_method(
    analysis: PowerAnalysis, design: Design, population: Population, alpha: float
) -> Iterator[str]:
    margin = _MAX_MARGIN_OF_ERROR / math.sqrt(analysis.studies)
    yield (
        f"Each power is the share of {analysis.studies:,} simulated studies in which the report's "
        f"test has p < {alpha:g}, and is good to about ±{margin:.2f}."
    )
    if analysis.hypotheses and len(design.hypotheses) > 1:
        yield f"The hypotheses have Holm's correction for all {len(design.hypotheses)}."
    if population.resamples:
        yield "Each study takes another resample of the pilot as true."
    elif population.too_few_for_intervals:
        yield (
            f"A pilot of under {MIN_PARTICIPANTS_FOR_INTERVALS} cannot size a study: these powers "
            "take its fit as true, and nothing says how far off that is."
        )
    else:
        yield "The file has no resamples, so its people are taken as true."
    if population.individuals:
        yield f"Participants differ as {len(population.individuals)} of the pilot's did."
    else:
        yield "The file has no individuals, so all participants are alike, which real ones are not."
