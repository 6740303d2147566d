"""`opaque crossover`: the shortest game in which transparency is needed."""

import argparse
from pathlib import Path

from opaque_ros._files import write_text
from opaque_ros.cli import _game_options as options
from opaque_ros.cli import _reports as reports
from opaque_ros.errors import choose
from opaque_ros.solver import TooLarge, advise_on_length, crossover

FORMATS = (".png", ".pdf", ".svg", ".csv", ".json")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_game(parser)
    parser.add_argument("--max-steps", type=int, default=30, metavar="N", help="the longest game tried (default: 30)")
    options.add_setting(parser)
    options.add_start(parser)
    parser.add_argument(
        "--output",
        type=Path,
        metavar="FILE",
        help="the plot as .png, .pdf or .svg, or the verdicts as .csv or .json (default: GAME-crossover.png)",
    )


def run(arguments: argparse.Namespace) -> None:
    name, transparent, output = options.game_name(arguments), arguments.transparent, arguments.output
    if not (output or arguments.json):
        output = options.default_output(arguments, "transparent-crossover" if transparent else "crossover", ".png")
    kind = output and choose(output.suffix, FORMATS, "--output format")
    with options.chosen_game(arguments) as game:
        try:
            found = crossover(game, arguments.max_steps, transparent=transparent)
        except TooLarge as error:
            raise TooLarge(f"at --max-steps {arguments.max_steps}, {error}") from None
    headline, summary = reports.headline(name, game, transparent), advise_on_length(found, game.steps)
    rows = [
        {"steps": length.steps, **vars(length.verdicts), "price_of_transparency": length.price_of_transparency}
        for length in found.lengths
    ]
    record = reports.as_json({"steps": found.steps, "summary": summary, "lengths": rows})
    if kind in (".csv", ".json"):
        write_text(output, record if kind == ".json" else reports.as_csv(rows))
    elif kind:
        from opaque_ros.solver.figures import draw_crossover  # slow to load, and not needed for --json

        draw_crossover(found, headline, output)
    if arguments.json:
        print(record, end="")
    else:
        table = reports.as_columns([[key.replace("_", " ") for key in rows[0]], *([*row.values()] for row in rows)])
        print(headline, table, reports.paragraph(summary), sep="\n\n")
    if output:
        reports.announce("the report", output)
