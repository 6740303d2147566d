"""The verdict and the price of transparency at each length of a game."""

import itertools
from pathlib import Path

from opaque_ros.solver._surveys import Crossover
from opaque_ros.solver.figures._page import VERDICT_COLOURS, legend_below, page, verdict_patches, whole_steps

_TINT = 0.45


def draw_crossover(crossover: Crossover, title: str, *paths: Path) -> None:
    """Expected reward above the price of transparency, on a background that gives each length's verdict."""
    lengths = crossover.lengths
    steps = [length.steps for length in lengths]
    with page(paths, title, 7, 4.4) as figure:
        reward, price = figure.subplots(2, sharex=True, height_ratios=(3, 2))
        reward.plot(steps, [length.verdicts.expected_reward for length in lengths], "ko-")
        price.plot(steps, [length.price_of_transparency for length in lengths], "ks-")
        price.axhline(0, color="0.4", linewidth=0.6)
        for kind, run in itertools.groupby(lengths, lambda length: length.verdicts.optimal_policies):
            span = [length.steps for length in run]
            for axes in (reward, price):
                axes.axvspan(span[0] - 0.5, span[-1] + 0.5, color=VERDICT_COLOURS[kind], alpha=_TINT, lw=0, zorder=0)
        if crossover.steps is None:
            reward.set_title(f"Transparency is never needed, up to length {steps[-1]}")
        else:
            reward.set_title(f"Transparency is first needed at length {crossover.steps}")
            for axes in (reward, price):
                axes.axvline(crossover.steps, color="black", linestyle=":", linewidth=1)
        reward.set_ylabel("Expected reward")
        price.set(ylabel="Price of\ntransparency", xlabel="Steps in the game", xlim=(0.5, steps[-1] + 0.5))
        whole_steps(price)
        figure.align_ylabels()
        legend_below(figure, verdict_patches(_TINT))
