"""`opaque sweep`: Figures 3 and 4, for any game."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from opaque_ros.cli.games import options as options
from opaque_ros.cli.games import vary
from opaque_ros.cli.games.formatting import game_title, setting_columns
from opaque_ros.cli.printing import Record, announce_written, json_line, print_warnings
from opaque_ros.errors import InputError
from opaque_ros.games import Game, Human, HumanModel
from opaque_ros.games.files.loading import load_human_model
from opaque_ros.io.csv_writer import records_csv
from opaque_ros.io.files import write_text
from opaque_ros.solver import PAPER_HUMANS, PAPER_LENGTHS, TENTHS, Count, sweep
from opaque_ros.solver.sweeps import meaningful_humans

MAX_HUMANS = 48
_OPACITY = ("rationally_opaque", "fully_opaque")
_NEED = ("must_be_opaque", "either", "must_be_transparent")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_game(parser)
    add = parser.add_argument
    add(
        "--output",
        type=Path,
        metavar="DIR",
        help="the folder for counts and figures (default: GAME-sweep)",
    )
    add(
        "--steps",
        dest="lengths",
        type=_lengths,
        nargs="+",
        metavar="N",
        help="lengths or ranges (default: 4-14)",
    )
    add(
        "--humans",
        nargs="+",
        metavar="MODEL",
        help="the models (default: the paper's that suit the game)",
    )
    add(
        "--rates",
        type=float,
        nargs="+",
        metavar="R",
        help="the incremental rates (default: 0.1 to 0.9)",
    )
    add(
        "--memory-rates",
        type=float,
        nargs="+",
        metavar="R",
        help="the bounded-memory rates (default: 0.3 0.7)",
    )
    options.add_priors(parser)
    add(
        "--vary",
        action="extend",
        nargs="+",
        metavar="KEY=RANGE",
        help=(
            "instead, map the advice over one or two numbers, as in prior=0.1:0.9 or "
            "reward.match=2:8:0.5"
        ),
    )


def run(arguments: argparse.Namespace) -> None:
    name, transparent = options.game_name(arguments), arguments.transparent
    folder = arguments.output
    if not (folder or arguments.json):
        kind = "advice" if arguments.vary else "transparent-sweep" if transparent else "sweep"
        folder = options.default_output(arguments, kind)
    if folder and folder.is_file():
        raise InputError(f"{folder}: this is a file; --output names a folder")
    if arguments.vary:
        vary.run(_one_setting(arguments), folder)
        return
    lengths = sorted({steps for span in arguments.lengths or [PAPER_LENGTHS] for steps in span})
    with options.chosen_game(arguments) as game:
        humans = _humans(game, arguments)
        counting = sweep(game, humans, lengths, arguments.priors or TENTHS, transparent=transparent)
        # The first count comes before the bar, so that a refusal is the only thing printed.
        counts = [next(counting)]
        counts += tqdm(
            counting,
            desc=name,
            initial=1,
            total=len(humans) * len(lengths),
            unit=" settings",
            disable=None,
        )
    if folder:
        _write(name, game_title(name, transparent), counts, folder)
    undecided = sum(count.undecided for count in counts)
    warnings = print_warnings(
        (
            f"optimal_policies is undecided at {undecided:,} starts, which are left out of its "
            "counts"
            if undecided
            else None
        ),
    )
    if arguments.json:
        print(
            json_line({"counts": _rows(name, counts, _OPACITY + _NEED), "warnings": warnings}),
            end="",
        )


def _one_setting(arguments: argparse.Namespace) -> argparse.Namespace:
    """The options as `solve` takes them.

    With --vary, each may give the game one value in place of its own.
    """
    if arguments.transparent:
        raise InputError(
            "--vary weighs the Eq. 4 policy against the baseline, so leave out --transparent"
        )
    listed = {
        "steps": [steps for span in arguments.lengths or [] for steps in span],
        "human": arguments.humans or [],
        "rate": [*(arguments.rates or []), *(arguments.memory_rates or [])],
        "prior": [[prior] for prior in arguments.priors or []],
    }
    for option, values in listed.items():
        if len(values) > 1:
            raise InputError(
                f"with --vary, give the game one {option} at most, found {len(values)}"
            )
    return argparse.Namespace(
        **vars(arguments), **{option: values[0] for option, values in listed.items() if values}
    )


def _lengths(text: str) -> range:
    span = re.fullmatch(r"(\d{1,4})(?:[-–](\d{1,4}))?", text)
    if not (span and (lengths := range(int(span[1]), int(span[2] or span[1]) + 1))):
        raise argparse.ArgumentTypeError(
            f"expected a length such as 9 or a range such as 4-14, found {text!r}"
        )
    return lengths


def _humans(game: Game, arguments: argparse.Namespace) -> list[Human]:
    models = (
        [*map(load_human_model, arguments.humans)]
        if arguments.humans
        else [human.model for human in PAPER_HUMANS]
    )
    spare = None if HumanModel.INCREMENTAL in models else arguments.rates
    chosen: dict[object, Sequence[float | None] | None] = {
        HumanModel.INCREMENTAL: arguments.rates,
        HumanModel.BOUNDED_MEMORY: arguments.memory_rates or spare,
    }
    humans = dict.fromkeys(
        Human(model, rate, game.human.limits)
        for model in models
        for rate in (
            chosen.get(model)
            or [human.rate for human in PAPER_HUMANS if human.model is model]
            or [None]
        )
    )
    if len(humans) > MAX_HUMANS:
        raise InputError(
            f"a sweep draws at most {MAX_HUMANS} humans, and this has {len(humans)}; give fewer "
            "rates"
        )
    is_default = not (arguments.humans or arguments.rates or arguments.memory_rates)
    return meaningful_humans(game, humans) if is_default else list(humans)


def _rows(name: str, counts: Sequence[Count], columns: Sequence[str]) -> list[Record]:
    return [
        setting_columns(name, count.human, count.steps)
        | {key: getattr(count, key) for key in ("starts", *columns)}
        for count in counts
    ]


def _write(name: str, title: str, counts: Sequence[Count], folder: Path) -> None:
    from opaque_ros.solver.figures import (
        draw_opacity,
        draw_optimal_policies,
    )  # slow to load, and often not needed

    write_text(folder / "counts.csv", records_csv(_rows(name, counts, _OPACITY)))
    write_text(folder / "optimal-policies.csv", records_csv(_rows(name, counts, _NEED)))
    starts = f"of {counts[0].starts:,} starts"
    draw_opacity(
        counts,
        f"{title}: how many {starts} are opaque",
        folder / "opacity.png",
        folder / "opacity.pdf",
    )
    paths = folder / "optimal-policies.png", folder / "optimal-policies.pdf"
    draw_optimal_policies(counts, f"{title}: how many {starts} have to be opaque", *paths)
    announce_written("counts.csv, optimal-policies.csv and the figures", folder)
