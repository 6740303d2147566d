"""`opaque crossover`: the shortest game in which transparency is needed."""

import argparse
from pathlib import Path

from opaque_ros.cli.games import options
from opaque_ros.cli.games.formatting import advice_columns, error_column, game_headline
from opaque_ros.cli.printing import Record, announce_written, json_line
from opaque_ros.errors import TooLarge, choose
from opaque_ros.games import Game
from opaque_ros.io.csv_writer import records_csv
from opaque_ros.io.files import write_text
from opaque_ros.solver.advice.crossover import LengthResult, crossover
from opaque_ros.text import format_columns, wrap_paragraph

_OUTPUT_FORMATS = (".png", ".pdf", ".svg", ".csv", ".json")
_HEADINGS = {
    "steps": ("", "steps"),
    "value": ("", "value"),
    "expected_reward": ("expected", "reward"),
    "error": ("", "error"),
    "rationally_opaque": ("rationally", "opaque"),
    "fully_opaque": ("fully", "opaque"),
    "optimal_policies": ("optimal", "policies"),
    "price_of_transparency": ("price of", "transparency"),
    "bits_revealed": ("bits", "revealed"),
    "best_transparent_reward": ("best", "transparent"),
    "hidden_reward": ("best", "hidden"),
    "ceiling": ("", "ceiling"),
    "advice": ("", "advice"),
}
"""The printed columns, each with a heading of two lines."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_game(parser)
    parser.add_argument(
        "--max-steps",
        type=int,
        default=30,
        metavar="N",
        help="the longest game tried (default: 30)",
    )
    options.add_setting(parser)
    options.add_start(parser)
    options.add_people(parser)
    parser.add_argument(
        "--output",
        type=Path,
        metavar="FILE",
        help="the plot as .png, .pdf or .svg, or the verdicts as .csv or .json "
        "(default: GAME-crossover.png)",
    )


def run(arguments: argparse.Namespace) -> None:
    output = arguments.output
    if not (output or arguments.json):
        output = _default_output(arguments)
    output_format = output and choose(output.suffix, _OUTPUT_FORMATS, "--output format")
    if arguments.people:
        from opaque_ros.cli.games import for_people  # Only when needed, for a fast start.

        for_people.crossover(arguments, output, output_format)
        return

    with options.chosen_game(arguments) as game:
        try:
            result = crossover(game, arguments.max_steps, transparent=arguments.transparent)
        except TooLarge as error:
            raise TooLarge(f"at --max-steps {arguments.max_steps}, {error}") from None
    headline = game_headline(options.game_name(arguments), game, arguments.transparent)
    summary = result.summary(planned_steps=game.steps)
    rows = [_row(game, length) for length in result.lengths]
    record = {
        "steps": result.steps,
        "advised_steps": result.advised_steps,
        "summary": summary,
        "warnings": [],
        "lengths": rows,
    }

    if output_format == ".json":
        write_text(output, json_line(record))
    elif output_format == ".csv":
        write_text(output, records_csv(rows))
    elif output:
        from opaque_ros.solver.figures.advice import draw_crossover  # matplotlib is slow to import.

        draw_crossover(result, headline, output)

    if arguments.json:
        print(json_line(record), end="")
    else:
        headings = {key: lines for key, lines in _HEADINGS.items() if key in rows[0]}
        heading_lines = zip(*headings.values(), strict=True)
        table = format_columns([*heading_lines, *([row[key] for key in headings] for row in rows)])
        print(f"{wrap_paragraph(summary)}\n\n{headline}\n{table}")
    if output:
        announce_written("the report", output)


def _default_output(arguments: argparse.Namespace) -> Path:
    flags = [flag for flag in ("people", "transparent") if getattr(arguments, flag)]
    return options.default_output(arguments, "-".join([*flags, "crossover"]), ".png")


def _row(game: Game, length: LengthResult) -> Record:
    return {
        "steps": length.steps,
        **vars(length.verdicts),
        **error_column(game, length.trade_off.error),
        "price_of_transparency": length.price_of_transparency,
        "bits_revealed": length.bits_revealed,
        **advice_columns(length.trade_off),
        "least_weight": length.trade_off.least_weight,
    }
