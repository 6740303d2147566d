"""What each kind of policy earns, and which to choose: by length, weight or another parameter."""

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
from matplotlib.patches import Patch

from opaque_ros.solver.advice.crossover import Crossover
from opaque_ros.solver.advice.curves import Curve, error_of
from opaque_ros.solver.advice.sensitivity import AdviceMap
from opaque_ros.solver.advice.trade_off import TradeOff
from opaque_ros.solver.core.arrays import Floats
from opaque_ros.solver.figures.style import (
    BASELINE_COLOUR,
    CEILING_COLOUR,
    HIDDEN_COLOUR,
    VERDICT_COLOURS,
    legend_below,
    saved_figure,
    use_integer_ticks,
    verdict_patches,
)
from opaque_ros.solver.verdicts import OptimalPolicies

_BACKGROUND_ALPHA = 0.45
_ADVICE_LABELS = ("keep opaque", "either", "make transparent")
_STAR: dict[str, Any] = {
    "marker": "*",
    "ms": 13,
    "color": "white",
    "mec": "black",
    "ls": "",
    "zorder": 5,
}
_CROSS: dict[str, Any] = {"marker": "x", "ms": 4, "color": "0.25", "ls": ""}
_BORDER_LINE: dict[str, Any] = {"color": "black", "ls": ":", "lw": 1}
_CEILING_LINE: dict[str, Any] = {"color": CEILING_COLOUR, "ls": "--"}
_MOST_BITS_LINE: dict[str, Any] = {"color": "0.5", "ls": ":"}


def draw_crossover(crossover: Crossover, title: str, *paths: Path) -> None:
    """Expected reward above the price of transparency, on a background of each length's advice."""
    lengths = crossover.lengths
    steps = [length.steps for length in lengths]
    with saved_figure(paths, title, 7, 4.6) as figure:
        reward, price = figure.subplots(2, sharex=True, height_ratios=(3, 2))
        handles = _plot_rewards(reward, steps, [length.trade_off for length in lengths])
        price.plot(steps, [length.price_of_transparency for length in lengths], "ks-")
        price.axhline(0, color="0.4", linewidth=0.6)
        for axes in (reward, price):
            _shade_by_advice(axes, _cell_edges(steps), [length.advice for length in lengths])
            if crossover.advised_steps is not None:
                axes.axvline(crossover.advised_steps, **_BORDER_LINE)
        reward.set(title=_crossover_heading(crossover), ylabel="Expected reward")
        price.set(ylabel="Price of\ntransparency", xlabel="Steps in the game")
        use_integer_ticks(price)
        figure.align_ylabels()
        patches = _advice_patches([length.trade_off for length in lengths])
        legend_below(figure, [*handles, *patches], len(handles))


def draw_trade_off(trade_off: TradeOff, title: str, *paths: Path) -> None:
    """Expected reward against bits revealed, and each of them against the baseline's weight."""
    rewards = [policy.expected_reward for policy in trade_off.policies]
    bits = [_or_nan(policy.bits_revealed) for policy in trade_off.policies]
    with saved_figure(paths, title, 8.4, 4.2) as figure:
        panels = figure.subplot_mosaic([["both", "reward"], ["both", "bits"]])
        both, reward_panel, bits_panel = panels["both"], panels["reward"], panels["bits"]
        handles: list[Artist] = []
        handles += both.plot(
            bits[0], rewards[0], "ko", ms=10, fillstyle="none", label="Eq. 4 policy"
        )
        label = "baseline, as its weight rises"
        handles += both.plot(bits, rewards, "o:", color=BASELINE_COLOUR, ms=5, label=label)
        label = "all types told apart"
        handles.append(both.axvline(trade_off.most_bits, **_MOST_BITS_LINE, label=label))
        bits_panel.axhline(trade_off.most_bits, **_MOST_BITS_LINE)
        _plot_by_weight(reward_panel, trade_off, rewards)
        _plot_by_weight(bits_panel, trade_off, bits)
        if trade_off.ceiling is not None:
            reward_panel.axhline(trade_off.ceiling, **_CEILING_LINE)
            handles.append(both.axhline(trade_off.ceiling, **_CEILING_LINE, label="ceiling"))
        if baseline := trade_off.baseline:
            reward, revealed = baseline.expected_reward, _or_nan(baseline.bits_revealed)
            label = f"the game's weight, {baseline.weight:.7g}"
            handles += both.plot(revealed, reward, **_STAR, label=label)
            reward_panel.plot(baseline.weight, reward, **_STAR)
            bits_panel.plot(baseline.weight, revealed, **_STAR)
        both.set(xlabel="Bits revealed", ylabel="Expected reward")
        both.margins(0.08)
        reward_panel.set(ylabel="Expected reward")
        bits_panel.set(ylabel="Bits revealed", xlabel="Weight of the bonus")
        legend_below(figure, handles, 3)


def draw_advice_map(advice_map: AdviceMap, title: str, *paths: Path) -> None:
    """For one parameter, rewards on a background of advice; for two, a map. A star is the game."""
    is_line = len(advice_map.ranges) == 1
    plot = _plot_one_parameter if is_line else _plot_two_parameters
    with saved_figure(paths, title, 7, 4.4 if is_line else 5.4) as figure:
        handles = plot(figure.subplots(), advice_map)
        patches = _advice_patches([point.trade_off for point in advice_map.points])
        legend_below(figure, [*handles, *patches], 3)


def _advice_patches(trade_offs: Sequence[TradeOff]) -> list[Artist]:
    patches = verdict_patches(_ADVICE_LABELS, _BACKGROUND_ALPHA)
    if not all(trade_off.advice for trade_off in trade_offs):
        patches.append(Patch(facecolor="white", edgecolor="0.6", label="no advice"))
    return patches


def _crossover_heading(crossover: Crossover) -> str:
    needed = [one.steps for one in crossover.lengths if one.advice is OptimalPolicies.TRANSPARENT]
    if crossover.advised_steps is not None:
        need = f"first needed at length {crossover.advised_steps}"
    elif needed:
        need = f"needed at length {needed[0]}, and perhaps sooner"
    elif all(length.advice for length in crossover.lengths):
        need = f"never needed, up to length {crossover.lengths[-1].steps}"
    else:
        need = "not needed at any length that has advice"
    is_undecided = crossover.steps is None and crossover.is_approximate
    if is_undecided or crossover.steps == crossover.advised_steps:
        return f"Transparency is {need}"
    return f"Transparency is {need} (by Eq. 4, at {crossover.steps or 'none of these'})"


def _plot_one_parameter(axes: Axes, advice_map: AdviceMap) -> list[Artist]:
    ((key, values),) = advice_map.ranges.items()
    trade_offs = [point.trade_off for point in advice_map.points]
    handles = _plot_rewards(axes, values, trade_offs)

    # Where a border has been found between two values, the shading changes exactly there.
    edges = _cell_edges(values)
    for border in advice_map.borders:
        index = bisect.bisect(values, border.value)
        if 0 < index < len(values) and border.value not in values:
            edges[index] = border.value
    _shade_by_advice(axes, edges, [trade_off.advice for trade_off in trade_offs])

    current = advice_map.current
    star = current.values[key], current.trade_off.best.expected_reward
    handles += axes.plot(*star, **_STAR, label="this game")
    for border in advice_map.borders:
        axes.axvline(border.value, **_BORDER_LINE)
    if advice_map.borders:
        handles.append(Line2D([], [], **_BORDER_LINE, label="nearest border"))
    axes.set(xlabel=key, ylabel="Expected reward")
    axes.update_datalim([star])
    return handles


def _plot_two_parameters(axes: Axes, advice_map: AdviceMap) -> list[Artist]:
    (x_key, xs), (y_key, ys) = advice_map.ranges.items()
    kinds = list(VERDICT_COLOURS)
    advice = [point.trade_off.advice for point in advice_map.points]
    cells = [kinds.index(kind) if kind else math.nan for kind in advice]
    axes.pcolormesh(
        _cell_edges(xs),
        _cell_edges(ys),
        np.reshape(cells, (len(xs), len(ys))).T,
        cmap=ListedColormap(list(VERDICT_COLOURS.values())),
        vmin=-0.5,
        vmax=len(kinds) - 0.5,
        alpha=_BACKGROUND_ALPHA,
    )
    x, y = advice_map.current.values[x_key], advice_map.current.values[y_key]
    handles: list[Artist] = [*axes.plot(x, y, **_STAR, label="this game")]
    border_lines = []
    for border in advice_map.borders:
        end_x, end_y = (border.value, y) if border.key == x_key else (x, border.value)
        border_lines += axes.plot((x, end_x), (y, end_y), "k.-", lw=1, label="way to a border")
    overruled = [point.values for point in advice_map.points if point.trade_off.overrules_eq4]
    if overruled:
        overruled_xs = [values[x_key] for values in overruled]
        overruled_ys = [values[y_key] for values in overruled]
        handles += axes.plot(overruled_xs, overruled_ys, **_CROSS, label="Eq. 4 says otherwise")
    axes.set(xlabel=x_key, ylabel=y_key)
    return [*handles, *border_lines[:1]]


def _plot_rewards(axes: Axes, xs: Sequence[float], trade_offs: Sequence[TradeOff]) -> list[Artist]:
    eq4 = [trade_off.optimal.expected_reward for trade_off in trade_offs]
    best_policies = [trade_off.best_transparent for trade_off in trade_offs]
    best = [policy.expected_reward if policy else math.nan for policy in best_policies]
    ceilings = [_or_nan(trade_off.ceiling) for trade_off in trade_offs]
    hollow: dict[str, Any] = {"color": BASELINE_COLOUR, "fillstyle": "none", "ms": 5, "lw": 1}
    return [
        *axes.plot(xs, eq4, "ko-", label="Eq. 4 policy"),
        *axes.plot(xs, best, "s-", **hollow, label="best transparent policy"),
        *axes.plot(xs, ceilings, **_CEILING_LINE, label="ceiling (Bayesian human)"),
    ]


def _plot_by_weight(axes: Axes, trade_off: TradeOff, values: Sequence[float]) -> None:
    """A step plot, on an axis that is logarithmic except near 0 and ends past the last change."""
    policies = trade_off.policies
    notable = [policy.weight for policy in trade_off.changes if policy not in policies[:2]]
    games_weight = trade_off.baseline.weight if trade_off.baseline else 0
    notable.append(games_weight or 1.0)
    end = 4 * max(notable)
    weights = [policy.weight for policy in policies]
    weights.append(max(end, weights[-1]))
    axes.step(weights, [*values, values[-1]], where="post", color=BASELINE_COLOUR)
    axes.set_xscale("symlog", linthresh=10.0 ** math.floor(math.log10(min(notable))))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlim(0, end)
    axes.margins(y=0.15)


def _shade_by_advice(axes: Axes, edges: Floats, advice: Sequence[OptimalPolicies | None]) -> None:
    begin = 0
    for kind, run in itertools.groupby(advice):
        end = begin + len(list(run))
        if kind:
            colour = VERDICT_COLOURS[kind]
            axes.axvspan(
                edges[begin], edges[end], color=colour, alpha=_BACKGROUND_ALPHA, lw=0, zorder=0
            )
        begin = end
    axes.margins(x=0)


def _cell_edges(values: Sequence[float]) -> Floats:
    """Halfway between neighbouring values, and as far again past the ends."""
    if len(values) == 1:
        return np.array([values[0] - 0.5, values[0] + 0.5])
    padded = np.array([2 * values[0] - values[1], *values, 2 * values[-1] - values[-2]], float)
    return np.asarray((padded[1:] + padded[:-1]) / 2)


def _or_nan(value: float | None) -> float:
    """matplotlib leaves a gap at NaN."""
    return math.nan if value is None else value


def draw_curves(
    hidden_for: Curve, shown_by: Curve, deadline: int | None, title: str, *paths: Path
) -> None:
    """Both curves side by side. `deadline` is the move by which the robot should show its type."""
    with saved_figure(paths, title, 8, 3.4) as figure:
        hiding, showing = figure.subplots(1, 2, sharex=True, sharey=True)
        hiding.set(title="Hiding the type", xlabel="Moves for which all types act alike")
        showing.set(title="Showing the type", xlabel="Move by which the partner is certain")
        hiding.set_ylabel("Best expected reward,\nwith a Bayesian partner")

        handles: dict[str, Artist] = {}
        panels = (hiding, hidden_for, HIDDEN_COLOUR), (showing, shown_by, BASELINE_COLOUR)
        for axes, curve, colour in panels:
            values = [math.nan if value is None else value for value in curve]
            axes.plot(values, "o-", color=colour, ms=5)
            handles["ceiling"] = axes.axhline(
                hidden_for[0] or 0.0, color=CEILING_COLOUR, ls="--", zorder=1, label="ceiling"
            )
            impossible = [moves for moves, value in enumerate(curve) if value is None]
            if impossible:
                handles["impossible"] = axes.axvspan(
                    impossible[0] - 0.5, impossible[-1] + 0.5, color="0.9", label="cannot be done"
                )
            axes.set_xlim(-0.5, len(curve) - 0.5)
            axes.margins(y=0.15)
            use_integer_ticks(axes)
        if deadline is not None:
            label = f"hiding on move {deadline} starts to cost"
            if error_of(hidden_for[deadline - 1]):
                label = f"hiding starts to cost on move {deadline} at the latest"
            handles["deadline"] = hiding.axvline(deadline, color="black", ls=":", lw=1, label=label)
        legend_below(figure, list(handles.values()))
