"""What each kind of policy earns, and which to choose: by length, by weight, and by a game's other
numbers.
"""

import bisect
import itertools
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D

from opaque_ros.solver.advice.sensitivity import AdviceMap
from opaque_ros.solver.advice.trade_off import TradeOff
from opaque_ros.solver.core.arrays import Floats
from opaque_ros.solver.figures.style import (
    COLOURS,
    VERDICT_COLOURS,
    advice_patches,
    legend_below,
    saved_figure,
    use_integer_ticks,
)
from opaque_ros.solver.sweeps import Crossover
from opaque_ros.solver.verdicts import OptimalPolicies

_TINT = 0.45
_EQ_4, _BASELINE, _CEILING = "#000000", COLOURS[0], COLOURS[2]
_OWN: dict[str, Any] = {
    "marker": "*",
    "markersize": 13,
    "color": "white",
    "markeredgecolor": "black",
    "linestyle": "",
    "zorder": 5,
}
_OVERRULED: dict[str, Any] = {
    "marker": "x",
    "markersize": 4,
    "color": "0.25",
    "linestyle": "",
    "label": "Eq. 4 says otherwise",
}


def draw_crossover(crossover: Crossover, title: str, *paths: Path) -> None:
    """Expected reward above the price of transparency, on a background that gives each length's
    advice.
    """
    lengths, first = crossover.lengths, crossover.advised_steps
    steps = [length.steps for length in lengths]
    with saved_figure(paths, title, 7, 4.6) as figure:
        reward, price = figure.subplots(2, sharex=True, height_ratios=(3, 2))
        handles = _plot_rewards(reward, steps, [length.trade_off for length in lengths])
        price.plot(steps, [length.price_of_transparency for length in lengths], "ks-")
        price.axhline(0, color="0.4", linewidth=0.6)
        for axes in (reward, price):
            _shade(axes, _edges(steps), [length.advice for length in lengths])
            if first is not None:
                axes.axvline(first, color="black", linestyle=":", linewidth=1)
        need = (
            f"never needed, up to length {steps[-1]}"
            if first is None
            else f"first needed at length {first}"
        )
        if first is None and not all(length.advice for length in lengths):
            need = "not needed at any length that is small enough to advise on"
        by_eq_4 = (
            f" (by Eq. 4, {f'at {crossover.steps}' if crossover.steps else 'at none of these'})"
        )
        reward.set(
            title=f"Transparency is {need}{by_eq_4 * (first != crossover.steps)}",
            ylabel="Expected reward",
        )
        price.set(ylabel="Price of\ntransparency", xlabel="Steps in the game")
        use_integer_ticks(price)
        figure.align_ylabels()
        legend_below(figure, [*handles, *advice_patches(_TINT)], len(handles))


def draw_trade_off(trade_off: TradeOff, title: str, *paths: Path) -> None:
    """Expected reward against bits revealed, and beside that each of them against the baseline's
    weight.
    """
    policies = (trade_off.optimal, *trade_off.baselines)
    rewards = [each.expected_reward for each in policies]
    bits = [math.nan if each.bits_revealed is None else each.bits_revealed for each in policies]
    with saved_figure(paths, title, 8.4, 4.2) as figure:
        panels = figure.subplot_mosaic([["both", "reward"], ["both", "bits"]])
        both, by_reward, by_bits = panels["both"], panels["reward"], panels["bits"]
        handles: list[Artist] = [
            *both.plot(
                bits[0], rewards[0], "o", color=_EQ_4, ms=10, fillstyle="none", label="Eq. 4 policy"
            ),
            *both.plot(
                bits, rewards, "o:", color=_BASELINE, ms=5, label="baseline, as its weight rises"
            ),
            both.axvline(
                trade_off.most_bits, color="0.5", linestyle=":", label="all types told apart"
            ),
        ]
        by_bits.axhline(trade_off.most_bits, color="0.5", linestyle=":")
        _plot_by_weight(by_reward, trade_off, rewards)
        _plot_by_weight(by_bits, trade_off, bits)
        if trade_off.ceiling is not None:
            by_reward.axhline(trade_off.ceiling, color=_CEILING, linestyle="--")
            handles.append(
                both.axhline(trade_off.ceiling, color=_CEILING, linestyle="--", label="ceiling")
            )
        if own := trade_off.baseline:
            place = policies.index(own)
            handles += both.plot(
                bits[place], rewards[place], **_OWN, label=f"the game's weight, {own.weight:.7g}"
            )
            by_reward.plot(own.weight, rewards[place], **_OWN)
            by_bits.plot(own.weight, bits[place], **_OWN)
        both.set(xlabel="Bits revealed", ylabel="Expected reward")
        both.margins(0.08)
        by_reward.set(ylabel="Expected reward")
        by_bits.set(ylabel="Bits revealed", xlabel="Weight of the bonus")
        legend_below(figure, handles, 3)


def draw_advice_map(found: AdviceMap, title: str, *paths: Path) -> None:
    """For one number, the rewards on a background of advice; for two, a map of it.

    A star marks the game.
    """
    with saved_figure(paths, title, 7, 4.4 if len(found.ranges) == 1 else 5.4) as figure:
        axes = figure.subplots()
        handles = _plot_line(axes, found) if len(found.ranges) == 1 else _plot_plane(axes, found)
        legend_below(figure, [*handles, *advice_patches(_TINT)], 3)


def _plot_line(axes: Axes, found: AdviceMap) -> list[Artist]:
    ((key, values),) = found.ranges.items()
    trade_offs = [point.trade_off for point in found.points]
    handles = _plot_rewards(axes, values, trade_offs)
    edges = _edges(values)
    for border in found.borders:
        if (
            0 < (place := bisect.bisect(values, border.value)) < len(values)
            and border.value not in values
        ):
            edges[place] = border.value
    _shade(axes, edges, [each.advice for each in trade_offs])
    handles += axes.plot(
        found.own.values[key], found.own.trade_off.best.expected_reward, **_OWN, label="this game"
    )
    for border in found.borders:
        axes.axvline(border.value, color="black", linestyle=":", linewidth=1)
    if found.borders:
        handles.append(
            Line2D([], [], color="black", linestyle=":", linewidth=1, label="nearest border")
        )
    axes.set(xlabel=key, ylabel="Expected reward")
    axes.update_datalim([(found.own.values[key], found.own.trade_off.best.expected_reward)])
    return handles


def _plot_plane(axes: Axes, found: AdviceMap) -> list[Artist]:
    (across, xs), (up, ys) = found.ranges.items()
    kinds: list[OptimalPolicies | None] = list(VERDICT_COLOURS)
    cells = np.reshape(
        [kinds.index(point.trade_off.advice) for point in found.points], (len(xs), len(ys))
    )
    colours = ListedColormap(list(VERDICT_COLOURS.values()))
    axes.pcolormesh(
        _edges(xs), _edges(ys), cells.T, cmap=colours, vmin=-0.5, vmax=len(kinds) - 0.5, alpha=_TINT
    )
    x, y = found.own.values[across], found.own.values[up]
    handles: list[Artist] = [*axes.plot(x, y, **_OWN, label="this game")]
    ends = [
        (border.value, y) if border.key == across else (x, border.value) for border in found.borders
    ]
    lines = [
        axes.plot((x, end[0]), (y, end[1]), "k.-", linewidth=1, label="way to a border")[0]
        for end in ends
    ]
    overruled = [point.values for point in found.points if point.trade_off.overrules_eq_4]
    if overruled:
        handles += axes.plot(
            [each[across] for each in overruled], [each[up] for each in overruled], **_OVERRULED
        )
    axes.set(xlabel=across, ylabel=up)
    return [*handles, *lines[:1]]


def _plot_rewards(axes: Axes, xs: Sequence[float], trade_offs: Sequence[TradeOff]) -> list[Artist]:
    best = [
        each.best_transparent.expected_reward if each.best_transparent else math.nan
        for each in trade_offs
    ]
    ceilings = [math.nan if each.ceiling is None else each.ceiling for each in trade_offs]
    return [
        *axes.plot(
            xs,
            [each.optimal.expected_reward for each in trade_offs],
            "o-",
            color=_EQ_4,
            label="Eq. 4 policy",
        ),
        *axes.plot(
            xs,
            best,
            "s-",
            color=_BASELINE,
            fillstyle="none",
            ms=5,
            lw=1,
            label="best transparent policy",
        ),
        *axes.plot(xs, ceilings, "--", color=_CEILING, label="ceiling (Bayesian human)"),
    ]


def _plot_by_weight(axes: Axes, trade_off: TradeOff, series: Sequence[float]) -> None:
    """Steps on an axis that is logarithmic but for 0, and reaches a little past the last change."""
    policies = (trade_off.optimal, *trade_off.baselines)
    changes = [each.weight for each in trade_off.changes if each not in policies[:2]]
    marks = [*changes, (trade_off.baseline and trade_off.baseline.weight) or 1.0]
    linear, end = 10.0 ** math.floor(math.log10(min(marks))), 4 * max(marks)
    weights = [each.weight for each in policies]
    axes.step(
        [*weights, max(end, weights[-1])], [*series, series[-1]], where="post", color=_BASELINE
    )
    axes.set_xscale("symlog", linthresh=linear)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlim(0, end)
    axes.margins(y=0.15)


def _shade(axes: Axes, edges: Floats, advice: Sequence[OptimalPolicies | None]) -> None:
    for kind, run in itertools.groupby(range(len(advice)), advice.__getitem__):
        places = list(run)
        if kind:
            axes.axvspan(
                edges[places[0]],
                edges[places[-1] + 1],
                color=VERDICT_COLOURS[kind],
                alpha=_TINT,
                lw=0,
                zorder=0,
            )
    axes.margins(x=0)


def _edges(values: Sequence[float]) -> Floats:
    """Halfway between neighbours, and as far again past the ends."""
    if len(values) == 1:
        return np.array([values[0] - 0.5, values[0] + 0.5])
    padded = np.array([2 * values[0] - values[1], *values, 2 * values[-1] - values[-2]], float)
    return np.asarray((padded[1:] + padded[:-1]) / 2)
