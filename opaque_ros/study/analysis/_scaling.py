"""Puts every reward of a table on one scale."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from opaque_ros.study.analysis.results import Observation

_ROUNDING = 0.006
"""How far a `reward_scaled` cell that was rounded to two places may lie from its line."""


def on_one_scale(
    rows: Sequence[Observation], towers: bool, warn: Callable[[str], None]
) -> tuple[list[Observation], str]:
    """The rows, and their scale in words. `scaled` comes as NaN where the file gave none, and is never left so."""
    gaps = sum(math.isnan(row.scaled) for row in rows)
    if gaps < len(rows):
        if filled := _filled(rows):
            if gaps:
                warn(f"reward_scaled is empty in {gaps} of {len(rows)} rows; it was worked out from the others' scale")
            return filled, "rewards are those of the file's reward_scaled column"
        warn(f"reward_scaled is empty in {gaps} of {len(rows)} rows, so that column is used for none")
    if not (towers and rows):
        return [replace(row, scaled=row.reward) for row in rows], "rewards are as stored in the file"
    low, high = min(row.reward for row in rows), max(row.reward for row in rows)
    scaled = [replace(row, scaled=(row.reward - low) / ((high - low) or 1)) for row in rows]
    return (
        scaled,
        f"0 and 1 are the lowest and the highest score of all conditions together, {low:g} and {high:g} points",
    )


def _filled(rows: Sequence[Observation]) -> list[Observation]:
    """Each gap filled from the straight line that its task's other rows lie on. Nothing, where they lie on none."""
    lines = {}
    for task in {row.task for row in rows if math.isnan(row.scaled)}:
        known = sorted((row.reward, row.scaled) for row in rows if row.task == task and not math.isnan(row.scaled))
        if not known or known[0][0] == known[-1][0]:
            return []
        (low, bottom), (high, top) = known[0], known[-1]
        slope = (top - bottom) / (high - low)
        offset = bottom - slope * low
        if any(abs(offset + slope * reward - scaled) > 2 * _ROUNDING for reward, scaled in known):
            return []
        lines[task] = offset, slope

    def fill(row: Observation) -> Observation:
        offset, slope = lines[row.task]
        return replace(row, scaled=offset + slope * row.reward)

    return [fill(row) if math.isnan(row.scaled) else row for row in rows]
