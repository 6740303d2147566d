"""`opaque sweep --vary`: where each advice holds, and how near the game is to a border."""

import argparse
import functools
import math
import re
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from opaque_ros.cli.games import options
from opaque_ros.cli.games.formatting import advice_columns, error_column, game_headline
from opaque_ros.cli.printing import Record, announce_written, json_line
from opaque_ros.errors import InputError
from opaque_ros.games import Game
from opaque_ros.games.checks import exact
from opaque_ros.games.files.parameters import GameParameters
from opaque_ros.io.csv_writer import records_csv
from opaque_ros.io.files import write_text
from opaque_ros.solver import limits
from opaque_ros.solver.advice.sensitivity import MapPoint, map_advice
from opaque_ros.text import wrap_paragraph

_DEFAULT_VALUE_COUNTS = {1: 21, 2: 11}
"""How many values a range without a step has, by the number of parameters that are varied."""

_NUMBER = r"\s*([-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?)\s*"
_INTERVAL = re.compile(rf"{_NUMBER}(?::|\.\.|-|–){_NUMBER}(?::{_NUMBER})?")


def run(arguments: argparse.Namespace, folder: Path | None) -> None:
    """`arguments` are those of `opaque solve`, plus `vary`."""
    name = options.game_name(arguments)
    progress = functools.partial(tqdm, desc=name, unit=" games", disable=None)
    with options.chosen_parameters(arguments) as parameters:
        ranges = _parse_ranges(parameters, arguments.vary)
        advice_map = map_advice(parameters, ranges, progress)
    game = parameters.game
    summary = advice_map.summary()
    if "prior" in ranges:
        summary += f" The prior is the belief in {game.types[game.most_capable]}."
    rows = [_row(game, point) for point in advice_map.points]

    if folder:
        from opaque_ros.solver.figures.advice import (
            draw_advice_map,
        )  # matplotlib is slow to import.

        write_text(folder / "advice.csv", records_csv(rows))
        title = game_headline(name, game, transparent=False)
        draw_advice_map(advice_map, title, folder / "advice.png", folder / "advice.pdf")
    if arguments.json:
        record = {
            "keys": list(ranges),
            "summary": summary,
            "game": _row(game, advice_map.current),
            "borders": [border._asdict() for border in advice_map.borders],
            "warnings": [],
            "points": rows,
        }
        print(json_line(record), end="")
    else:
        print(wrap_paragraph(summary))
    if folder:
        announce_written("advice.csv and the figure", folder)


def _parse_ranges(parameters: GameParameters, texts: Sequence[str]) -> dict[str, list[float]]:
    if len(texts) not in _DEFAULT_VALUE_COUNTS:
        raise InputError(f"--vary takes one or two numbers, found {len(texts)}")
    ranges: dict[str, list[float]] = {}
    for text in texts:
        name, equals, values = text.rpartition("=")
        if not equals:
            raise InputError(
                f"--vary takes KEY=RANGE, as in prior=0.1:0.9, found {text!r}; "
                f"the keys are {', '.join(parameters.values)}"
            )
        key = parameters.resolve(name)
        if key in ranges:
            raise InputError(f"--vary names {key} twice")
        default_count = _DEFAULT_VALUE_COUNTS[len(texts)]
        ranges[key] = _parse_values(values, default_count, is_integer=key in parameters.integers)
    return ranges


def _parse_values(text: str, default_count: int, *, is_integer: bool) -> list[float]:
    """Ascending values from LOW:HIGH, LOW:HIGH:STEP or A,B,C."""
    interval = _INTERVAL.fullmatch(text)
    parts = [part for part in interval.groups() if part] if interval else text.split(",")
    are_numbers = all(re.fullmatch(_NUMBER, part) for part in parts)
    numbers = [float(part) for part in parts] if are_numbers else []
    values = sorted(set(numbers[:2] if interval else numbers))
    if len(values) < 2 or not all(map(math.isfinite, numbers)):
        raise InputError(
            f"--vary: expected a range such as 0.1:0.9, 0.1:0.9:0.05 or 0.2,0.5,0.7, found {text!r}"
        )
    if not interval:
        return values

    low, high = map(exact, values)
    if len(numbers) == 3:
        step = exact(numbers[2])
    elif is_integer and low.denominator == high.denominator == 1:
        step = exact(math.ceil((high - low) / (2 * default_count)))
    else:
        step = (high - low) / (default_count - 1)
    if not 0 < step <= high - low:
        raise InputError(
            f"--vary: in {text!r} the third number is the step, "
            "which must be above 0 and fit the range"
        )
    count = math.ceil((high - low) / step)
    limits.POINTS.check(count)
    return [*(float(low + index * step) for index in range(count)), float(high)]


def _row(game: Game, point: MapPoint) -> Record:
    trade_off = point.trade_off
    results = {
        "optimal_policies": trade_off.optimal_policies,
        "expected_reward": trade_off.optimal.expected_reward,
        **error_column(game, trade_off.error),
        "bits_revealed": trade_off.optimal.bits_revealed,
        **advice_columns(trade_off),
    }
    row: dict[str, object] = {}
    for key, value in point.values.items():
        # An argument of a Python game's function may have the same name as a result.
        column = f"{key} (varied)" if key in results else key
        row[column] = int(value) if float(value).is_integer() else value
    return row | results
