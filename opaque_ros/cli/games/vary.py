"""`opaque sweep --vary`: where each advice holds, and how near the game is to a border."""

import argparse
import functools
import math
import re
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from opaque_ros.cli.games import options as options
from opaque_ros.cli.games.formatting import advice_columns, game_headline
from opaque_ros.cli.printing import Record, announce_written, json_line
from opaque_ros.errors import InputError
from opaque_ros.games import exact
from opaque_ros.games.files.parameters import GameParameters
from opaque_ros.io.csv_writer import records_csv
from opaque_ros.io.files import write_text
from opaque_ros.io.text_layout import wrap_paragraph
from opaque_ros.solver import limits
from opaque_ros.solver.advice.sensitivity import AdviceMap, Point, map_advice
from opaque_ros.solver.advice.wording import advise_on_numbers

_VALUES_BY_KEYS = {1: 21, 2: 11}
"""How many values a range without a step has, when so many numbers are varied."""
_NUMBER = r"\s*([-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?)\s*"
_SPAN = re.compile(rf"{_NUMBER}(?::|\.\.|-|–){_NUMBER}(?::{_NUMBER})?")


def run(arguments: argparse.Namespace, folder: Path | None) -> None:
    """`arguments` are those of `solve`, with `vary`."""
    name = options.game_name(arguments)
    with options.chosen_numbers(arguments) as numbers:
        ranges = _ranges(numbers, arguments.vary)
        found = map_advice(
            numbers, ranges, functools.partial(tqdm, desc=name, unit=" games", disable=None)
        )
    summary, rows = advise_on_numbers(found), list(map(_row, found.points))
    if "prior" in ranges:
        summary += f" The prior is the belief in {numbers.game.types[numbers.game.most_capable]}."
    if folder:
        _write(game_headline(name, numbers.game, False), found, rows, folder)
    if arguments.json:
        borders = [border._asdict() for border in found.borders]
        record = {
            "keys": list(ranges),
            "summary": summary,
            "game": _row(found.own),
            "borders": borders,
        }
        print(json_line({**record, "warnings": [], "points": rows}), end="")
    else:
        print(wrap_paragraph(summary))
    if folder:
        announce_written("advice.csv and the figure", folder)


def _ranges(numbers: GameParameters, typed: Sequence[str]) -> dict[str, list[float]]:
    if len(typed) not in _VALUES_BY_KEYS:
        raise InputError(f"--vary takes one or two numbers, found {len(typed)}")
    ranges: dict[str, list[float]] = {}
    for text in typed:
        name, is_pair, span = text.rpartition("=")
        if not is_pair:
            raise InputError(
                f"--vary takes KEY=RANGE, as in prior=0.1:0.9, found {text!r}; the keys are "
                f"{', '.join(numbers.own)}"
            )
        if (key := numbers.key(name)) in ranges:
            raise InputError(f"--vary names {key} twice")
        ranges[key] = _values(span, _VALUES_BY_KEYS[len(typed)], key in numbers.whole)
    return ranges


def _values(text: str, count: int, is_whole: bool) -> list[float]:
    """Rising values from LOW:HIGH, LOW:HIGH:STEP or A,B,C."""
    span, listed = _SPAN.fullmatch(text), [re.fullmatch(_NUMBER, each) for each in text.split(",")]
    typed = [
        float(each)
        for each in (span.groups() if span else (found and found[1] for found in listed))
        if each
    ]
    if (
        not (span or all(listed))
        or len(set(typed[:2] if span else typed)) < 2
        or not all(map(math.isfinite, typed))
    ):
        raise InputError(
            f"--vary: expected a range such as 0.1:0.9, 0.1:0.9:0.05 or 0.2,0.5,0.7, found {text!r}"
        )
    if not span:
        return sorted(set(typed))
    low, high = sorted(map(exact, typed[:2]))
    if span[3]:
        step = exact(typed[2])
    elif is_whole and low.denominator == high.denominator == 1:
        step = exact(math.ceil((high - low) / (2 * count)))
    else:
        step = (high - low) / (count - 1)
    if not 0 < step <= high - low:
        raise InputError(
            f"--vary: in {text!r} the third number is the step, which must be above 0 and fit the "
            "range"
        )
    limits.POINTS.check(steps := math.ceil((high - low) / step))
    return [*(float(low + each * step) for each in range(steps)), float(high)]


def _row(point: Point) -> Record:
    trade_off = point.trade_off
    numbers = {
        key: int(value) if float(value).is_integer() else value
        for key, value in point.values.items()
    }
    facts = {
        "optimal_policies": trade_off.optimal_policies,
        "expected_reward": trade_off.optimal.expected_reward,
        "bits_revealed": trade_off.optimal.bits_revealed,
        **advice_columns(trade_off),
    }
    # A function's argument may have the name of a column.
    return {
        f"{key} (varied)" if key in facts else key: value for key, value in numbers.items()
    } | facts


def _write(title: str, found: AdviceMap, rows: Sequence[Record], folder: Path) -> None:
    from opaque_ros.solver.figures.advice import (
        draw_advice_map,
    )  # slow to load, and not needed for --json

    write_text(folder / "advice.csv", records_csv(rows))
    draw_advice_map(found, title, folder / "advice.png", folder / "advice.pdf")
