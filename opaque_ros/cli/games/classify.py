"""`opaque classify`: the verdicts of every start of a game."""

import argparse
from pathlib import Path

from opaque_ros.cli.games import options
from opaque_ros.cli.games.formatting import setting_columns
from opaque_ros.cli.printing import announce_written, json_line
from opaque_ros.io.csv_writer import records_csv
from opaque_ros.io.files import write_text
from opaque_ros.solver.sweeps import PAPER_PRIORS, classify


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_game(parser)
    options.add_setting(parser)
    options.add_priors(parser)
    parser.add_argument(
        "--output", type=Path, metavar="FILE", help="write the CSV here, not to standard output"
    )


def run(arguments: argparse.Namespace) -> None:
    with options.chosen_game(arguments) as game:
        starts = classify(game, arguments.priors or PAPER_PRIORS, transparent=arguments.transparent)
    setting = setting_columns(options.game_name(arguments), game.human, game.steps)
    rows = [
        {"state": start.state, "prior": start.prior, **vars(start.verdicts)} for start in starts
    ]

    if arguments.output:
        write_text(arguments.output, records_csv([setting | row for row in rows]))
        announce_written(f"{len(rows):,} starts", arguments.output)
    if arguments.json:
        for row, start in zip(rows, starts, strict=True):
            row["bits_revealed"] = start.bits_revealed
        prior_of = game.types[game.most_capable]
        print(json_line({**setting, "prior_of": prior_of, "warnings": [], "starts": rows}), end="")
    elif not arguments.output:
        print(records_csv([setting | row for row in rows]), end="")
