"""Puts every reward of a table on one scale."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.study.analysis.data.store import Observation

_ROUNDING = 0.006
"""How far a `reward_scaled` cell that was rounded to two places may lie from its line."""


def on_one_scale(
    path: Path, rows: Sequence[Observation], towers: bool, warn: Callable[[str], None]
) -> tuple[list[Observation], str]:
    """The rows, and their scale in words.

    `scaled` comes as NaN where the file gave none, and is never left so.

    Raises:
        InputError: for gaps in `reward_scaled` that the other rows cannot fill.
    """
    gaps = [row for row in rows if math.isnan(row.scaled)]
    if len(gaps) < len(rows):
        count = f"reward_scaled is empty in {len(gaps)} of {len(rows)} rows"
        lines = {task: _line(rows, task) for task in {row.task for row in gaps}}
        if not all(lines.values()):
            raise InputError(
                f"{path}: {count}, first for {gaps[0].participant}, and the other rows do not show "
                "how it follows from reward; fill it in, or delete that column"
            )
        if gaps:
            warn(f"{count}; it was worked out from the others' scale")
        return [
            _filled(row, lines.get(row.task)) for row in rows
        ], "rewards are those of the file's reward_scaled column"
    if not (towers and rows):
        return [
            replace(row, scaled=row.reward) for row in rows
        ], "rewards are as stored in the file"
    low, high = min(row.reward for row in rows), max(row.reward for row in rows)
    scaled = [replace(row, scaled=(row.reward - low) / ((high - low) or 1)) for row in rows]
    return (
        scaled,
        (
            f"0 and 1 are the lowest and the highest score of all conditions together, {low:g} and "
            f"{high:g} points"
        ),
    )


def is_scaled_alike(rows: Sequence[Observation]) -> bool:
    """Whether every row has a scaled reward from 0 to 1, and those of each task follow from its
    rewards.
    """
    return all(0 <= row.scaled <= 1 for row in rows) and all(
        _line(rows, task) for task in {row.task for row in rows}
    )


def _line(rows: Sequence[Observation], task: str) -> tuple[float, float] | None:
    """The offset and slope of the straight line that a task's scaled rewards lie on, if there is
    one.
    """
    known = sorted(
        (row.reward, row.scaled) for row in rows if row.task == task and not math.isnan(row.scaled)
    )
    if not known or known[0][0] == known[-1][0]:
        return None
    (low, bottom), (high, top) = known[0], known[-1]
    slope = (top - bottom) / (high - low)
    offset = bottom - slope * low
    is_straight = all(
        abs(offset + slope * reward - scaled) <= 2 * _ROUNDING for reward, scaled in known
    )
    return (offset, slope) if is_straight else None


def _filled(row: Observation, line: tuple[float, float] | None) -> Observation:
    return (
        replace(row, scaled=line[0] + line[1] * row.reward)
        if line and math.isnan(row.scaled)
        else row
    )
