"""How the solver's commands print: JSON, CSV and aligned text."""

import itertools
import json
import sys
import textwrap
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from opaque_ros.games import Game, Human, State
from opaque_ros.io.csv_writer import csv_text, format_value
from opaque_ros.solver import PolicyTable, TooLarge, TradeOff

Row = Mapping[str, object]
_DIGITS_SHOWN = 7


def setting(name: str, human: Human, steps: int) -> dict[str, object]:
    """The columns that begin every row."""
    return {
        "game": name,
        "human": human.name,
        "rate": human.rate if human.uses_rate else None,
        "steps": steps,
    }


def advice_columns(trade_off: TradeOff) -> dict[str, object]:
    """The advice, and the rewards that it rests on."""
    baseline, best = trade_off.baseline, trade_off.best_transparent
    return {
        "baseline_reward": baseline and baseline.expected_reward,
        "baseline_bits": baseline and baseline.bits_revealed,
        "best_transparent_reward": best and best.expected_reward,
        "best_transparent_weight": best and best.weight,
        "hidden_reward": trade_off.recommendation.hidden,
        "ceiling": trade_off.ceiling,
        "advice": trade_off.advice,
    }


def warn(*doubts: str | None) -> list[str]:
    """Print and return the warnings that there are."""
    warnings = list(filter(None, doubts))
    for warning in warnings:
        print(f"opaque: warning: {warning}", file=sys.stderr)
    return warnings


def headline(name: str, game: Game, transparent: bool) -> str:
    """The game, its human and its start in a line."""
    return f"{titled(name, transparent)}: {game.human}, {opening(game)}"


def opening(game: Game) -> str:
    """The start and the prior."""
    start = "" if game.start is None else f"start {point(game.start)}, "
    prior = ", ".join(
        f"{chance:.4g} {robot_type}"
        for robot_type, chance in zip(game.types, game.prior, strict=True)
    )
    return f"{start}prior {prior}"


def table_text(table: Callable[[], PolicyTable], required: bool) -> str | None:
    """A table's file. One that is too large and not `required` gives a note in its place."""
    try:
        return table().to_json()
    except TooLarge as error:
        if required:
            raise
        print(f"opaque: note: no table is written, as {error}", file=sys.stderr)
        return None


def as_json(report: Row) -> str:
    return json.dumps(report, default=lambda number: number.item()) + "\n"


def as_csv(records: Sequence[Mapping[str, object]]) -> str:
    """Return records that share their keys as CSV, with every digit and Unix line ends."""
    rows = (record.values() for record in records)
    return csv_text(records[0], rows, float_format="", line_end="\n")


def as_columns(rows: Sequence[Sequence[object]]) -> str:
    cells = [[format_value(_shortened(value)) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in itertools.zip_longest(*cells, fillvalue="")]
    return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def paragraph(text: str) -> str:
    return textwrap.fill(text, 100, break_on_hyphens=False)


def point(state: State) -> str:
    """A state as people write it: 0.6, or (2, -1)."""
    if isinstance(state, tuple):
        return point(state[0]) if len(state) == 1 else f"({', '.join(map(point, state))})"
    return f"{state:.12g}" if isinstance(state, float) else str(state)


def titled(name: str, transparent: bool) -> str:
    return f"{name} (transparent baseline)" if transparent else name


def announce(what: str, path: Path) -> None:
    sys.stdout.flush()
    print(f"Wrote {what} to {path}", file=sys.stderr)


def _shortened(value: object) -> object:
    """A number with no more of its fraction than a reader wants. JSON and CSV keep every digit."""
    if not isinstance(value, float):
        return value
    whole_digits = len(f"{abs(value):.0f}")
    return float(f"{value:.{max(_DIGITS_SHOWN, whole_digits)}g}")
