"""`opaque crossover`: the shortest game in which transparency is needed."""

import argparse
from pathlib import Path

from opaque_ros.cli.games import options as options
from opaque_ros.cli.games.formatting import advice_columns, game_headline
from opaque_ros.cli.printing import Record, announce_written, json_line
from opaque_ros.errors import choose
from opaque_ros.io.csv_writer import records_csv
from opaque_ros.io.files import write_text
from opaque_ros.io.text_layout import format_columns, wrap_paragraph
from opaque_ros.solver import Length, TooLarge, advise_on_length, crossover

FORMATS = (".png", ".pdf", ".svg", ".csv", ".json")
_HEADINGS = {
    "steps": ("", "steps"),
    "value": ("", "value"),
    "expected_reward": ("expected", "reward"),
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
        help=(
            "the plot as .png, .pdf or .svg, or the verdicts as .csv or .json (default: "
            "GAME-crossover.png)"
        ),
    )


def run(arguments: argparse.Namespace) -> None:
    name, transparent, output = (
        options.game_name(arguments),
        arguments.transparent,
        arguments.output,
    )
    if not (output or arguments.json):
        label = "people-" * bool(arguments.people) + "transparent-" * transparent + "crossover"
        output = options.default_output(arguments, label, ".png")
    kind = output and choose(output.suffix, FORMATS, "--output format")
    if arguments.people:
        from opaque_ros.cli.games import (
            for_people,  # only when asked for, so that a plain search starts quickly
        )

        for_people.crossover(arguments, output, kind)
        return
    with options.chosen_game(arguments) as game:
        try:
            found = crossover(game, arguments.max_steps, transparent=transparent)
        except TooLarge as error:
            raise TooLarge(f"at --max-steps {arguments.max_steps}, {error}") from None
    headline, summary = (
        game_headline(name, game, transparent),
        advise_on_length(found, game.steps),
    )
    rows = list(map(_row, found.lengths))
    head: Record = {
        "steps": found.steps,
        "advised_steps": found.advised_steps,
        "summary": summary,
        "warnings": [],
    }
    record = json_line({**head, "lengths": rows})
    if kind in (".csv", ".json"):
        write_text(output, record if kind == ".json" else records_csv(rows))
    elif kind:
        from opaque_ros.solver.figures import (
            draw_crossover,
        )  # slow to load, and not needed for --json

        draw_crossover(found, headline, output)
    if arguments.json:
        print(record, end="")
    else:
        shown = [[row[key] for key in _HEADINGS] for row in rows]
        table = format_columns([*zip(*_HEADINGS.values(), strict=True), *shown])
        print(wrap_paragraph(summary), f"{headline}\n{table}", sep="\n\n")
    if output:
        announce_written("the report", output)


def _row(length: Length) -> Record:
    return {
        "steps": length.steps,
        **vars(length.verdicts),
        "price_of_transparency": length.price_of_transparency,
        "bits_revealed": length.bits_revealed,
        **advice_columns(length.trade_off),
        "least_weight": length.trade_off.least_weight,
    }
