"""`opaque classify`: the verdicts of every start of a game."""

import argparse
from pathlib import Path

from opaque_ros._files import write_text
from opaque_ros.cli import _reports as reports
from opaque_ros.cli.games import options as options
from opaque_ros.solver import TENTHS, classify


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_game(parser)
    options.add_setting(parser)
    options.add_priors(parser)
    parser.add_argument(
        "--output", type=Path, metavar="FILE", help="write the CSV here, not to standard output"
    )


def run(arguments: argparse.Namespace) -> None:
    with options.chosen_game(arguments) as game:
        starts = classify(game, arguments.priors or TENTHS, transparent=arguments.transparent)
    favoured = game.types[game.most_capable]
    setting = reports.setting(options.game_name(arguments), game.human, game.steps)
    rows = [
        {"state": start.state, "prior": start.prior, **vars(start.verdicts)} for start in starts
    ]
    if arguments.output:
        write_text(arguments.output, reports.as_csv([setting | row for row in rows]))
        reports.announce(f"{len(rows):,} starts", arguments.output)
    if arguments.json:
        listed = [
            row | {"bits_revealed": start.bits_revealed}
            for row, start in zip(rows, starts, strict=True)
        ]
        print(
            reports.as_json({**setting, "prior_of": favoured, "warnings": [], "starts": listed}),
            end="",
        )
    elif not arguments.output:
        print(reports.as_csv([setting | row for row in rows]), end="")
