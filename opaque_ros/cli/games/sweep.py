"""`opaque sweep`: the paper's Figures 3 and 4, for any game."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from opaque_ros.cli.games import options, vary
from opaque_ros.cli.games.formatting import game_title, setting_columns
from opaque_ros.cli.printing import Record, announce_written, json_line, print_warnings
from opaque_ros.errors import InputError
from opaque_ros.games import Game, Human, HumanModel
from opaque_ros.games.human_models import load_human_model
from opaque_ros.io.csv_writer import records_csv
from opaque_ros.io.files import write_text
from opaque_ros.solver.sweeps import (
    PAPER_HUMANS,
    PAPER_LENGTHS,
    PAPER_PRIORS,
    OpacityCounts,
    meaningful_humans,
    sweep,
)

_MAX_HUMANS = 48
_OPACITY_COLUMNS = ("rationally_opaque", "fully_opaque")
_NECESSITY_COLUMNS = ("must_be_opaque", "either", "must_be_transparent")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_game(parser)
    parser.add_argument(
        "--output",
        type=Path,
        metavar="DIR",
        help="the folder for counts and figures (default: GAME-sweep)",
    )
    parser.add_argument(
        "--steps",
        dest="lengths",
        type=_parse_lengths,
        nargs="+",
        metavar="N",
        help="lengths or ranges (default: 4-14)",
    )
    parser.add_argument(
        "--humans",
        nargs="+",
        metavar="MODEL",
        help="the models (default: the paper's that suit the game)",
    )
    parser.add_argument(
        "--rates",
        type=float,
        nargs="+",
        metavar="R",
        help="the incremental rates (default: 0.1 to 0.9)",
    )
    parser.add_argument(
        "--memory-rates",
        type=float,
        nargs="+",
        metavar="R",
        help="the bounded-memory rates (default: 0.3 0.7)",
    )
    options.add_priors(parser)
    parser.add_argument(
        "--vary",
        action="extend",
        nargs="+",
        metavar="KEY=RANGE",
        help="instead, map the advice over one or two numbers, as in prior=0.1:0.9 or "
        "reward.match=2:8:0.5",
    )


def run(arguments: argparse.Namespace) -> None:
    folder = _output_folder(arguments)
    if arguments.vary:
        vary.run(_as_solve_arguments(arguments), folder)
        return

    name = options.game_name(arguments)
    lengths = sorted({steps for span in arguments.lengths or [PAPER_LENGTHS] for steps in span})
    priors = arguments.priors or PAPER_PRIORS
    with options.chosen_game(arguments) as game:
        humans = _chosen_humans(game, arguments)
        results = sweep(game, humans, lengths, priors, transparent=arguments.transparent)
        # The first count comes before the progress bar, so that a refusal is all that is printed.
        counts = [next(results)]
        total = len(humans) * len(lengths)
        counts += tqdm(results, desc=name, initial=1, total=total, unit=" settings", disable=None)

    if folder:
        _write(name, game_title(name, arguments.transparent), counts, folder)
    warnings = []
    if undecided := sum(count.undecided for count in counts):
        warnings = print_warnings(
            f"optimal_policies is undecided at {undecided:,} starts, "
            "which are left out of its counts"
        )
    if arguments.json:
        rows = _rows(name, counts, _OPACITY_COLUMNS + _NECESSITY_COLUMNS)
        print(json_line({"counts": rows, "warnings": warnings}), end="")


def _output_folder(arguments: argparse.Namespace) -> Path | None:
    folder: Path | None = arguments.output
    if not (folder or arguments.json):
        kind = "transparent-sweep" if arguments.transparent else "sweep"
        folder = options.default_output(arguments, "advice" if arguments.vary else kind)
    if folder and folder.is_file():
        raise InputError(f"{folder}: this is a file; --output names a folder")
    return folder


def _as_solve_arguments(arguments: argparse.Namespace) -> argparse.Namespace:
    """With --vary, each list option may have one value, which replaces the game's own."""
    if arguments.transparent:
        raise InputError(
            "--vary weighs the Eq. 4 policy against the baseline, so leave out --transparent"
        )
    values_by_option = {
        "steps": [steps for span in arguments.lengths or [] for steps in span],
        "human": arguments.humans or [],
        "rate": [*(arguments.rates or []), *(arguments.memory_rates or [])],
        "prior": [[prior] for prior in arguments.priors or []],
    }
    solve_arguments = argparse.Namespace(**vars(arguments))
    for option, values in values_by_option.items():
        if len(values) > 1:
            raise InputError(
                f"with --vary, give the game one {option} at most, found {len(values)}"
            )
        if values:
            setattr(solve_arguments, option, values[0])
    return solve_arguments


def _parse_lengths(text: str) -> range:
    match = re.fullmatch(r"(\d{1,4})(?:[-–](\d{1,4}))?", text)
    lengths = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
    if not lengths:
        raise argparse.ArgumentTypeError(
            f"expected a length such as 9 or a range such as 4-14, found {text!r}"
        )
    return lengths


def _chosen_humans(game: Game, arguments: argparse.Namespace) -> list[Human]:
    """Each model at each of its rates. Whatever the options leave out is as in the paper."""
    if arguments.humans:
        models = [load_human_model(name) for name in arguments.humans]
    else:
        models = [human.model for human in PAPER_HUMANS]
    typed_rates: dict[object, Sequence[float] | None] = {
        HumanModel.INCREMENTAL: arguments.rates,
        HumanModel.BOUNDED_MEMORY: arguments.memory_rates,
    }
    if HumanModel.INCREMENTAL not in models:
        typed_rates[HumanModel.BOUNDED_MEMORY] = arguments.memory_rates or arguments.rates

    humans = []
    for model in models:
        paper_rates = [human.rate for human in PAPER_HUMANS if human.model is model]
        for rate in typed_rates.get(model) or paper_rates or [None]:
            humans.append(Human(model, rate, game.human.limits))
    humans = list(dict.fromkeys(humans))
    if len(humans) > _MAX_HUMANS:
        raise InputError(
            f"a sweep draws at most {_MAX_HUMANS} humans, and this has {len(humans)}; "
            "give fewer rates"
        )
    is_default = not (arguments.humans or arguments.rates or arguments.memory_rates)
    return meaningful_humans(game, humans) if is_default else humans


def _rows(name: str, counts: Sequence[OpacityCounts], columns: Sequence[str]) -> list[Record]:
    return [
        setting_columns(name, count.human, count.steps)
        | {column: getattr(count, column) for column in ("starts", *columns)}
        for count in counts
    ]


def _write(name: str, title: str, counts: Sequence[OpacityCounts], folder: Path) -> None:
    from opaque_ros.solver.figures import paper as figures  # matplotlib is slow to import.

    write_text(folder / "counts.csv", records_csv(_rows(name, counts, _OPACITY_COLUMNS)))
    write_text(
        folder / "optimal-policies.csv", records_csv(_rows(name, counts, _NECESSITY_COLUMNS))
    )
    question = f"{title}: how many of {counts[0].starts:,} starts"
    paths = folder / "opacity.png", folder / "opacity.pdf"
    figures.draw_opacity(counts, f"{question} are opaque", *paths)
    paths = folder / "optimal-policies.png", folder / "optimal-policies.pdf"
    figures.draw_optimal_policies(counts, f"{question} have to be opaque", *paths)
    announce_written("counts.csv, optimal-policies.csv and the figures", folder)
