"""`opaque fit`: which model of people best predicts a pilot's moves."""

import argparse
import dataclasses
from contextlib import ExitStack
from pathlib import Path

from opaque_ros.cli.games import options
from opaque_ros.cli.printing import announce_written, json_line, print_warnings
from opaque_ros.cli.studies.analyze import add_table_arguments, read_options_from
from opaque_ros.errors import InputError
from opaque_ros.games.files.loading import GAME_NAMES
from opaque_ros.games.user_code import reporting_user_errors
from opaque_ros.io.files import write_text
from opaque_ros.study.piloting import fit_people
from opaque_ros.study.piloting.fit import fit_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "data", type=Path, metavar="DATA", help="a store, an export folder, or a CSV or .xlsx table"
    )
    add("--game", required=True, help=f"{', '.join(GAME_NAMES)}, a YAML file, or FILE.py:FUNCTION")
    add("--task", default="", metavar="NAME", help="in a study with several tasks, fit this one")
    add(
        "--ignore-rewards",
        action="store_true",
        help="fit the moves even if the data's rewards are not the game's",
    )
    add("--model", action="append", default=[], metavar="FILE.py:CLASS", help="also fit your own")
    add("--output", type=Path, metavar="FILE", help="write the best model as a file for --people")
    add("--report", type=Path, metavar="FILE", help="the HTML report (default: NAME-fit.html)")
    add("--seed", type=int, default=0, help="seeds the bootstrap (default: %(default)s)")
    add_table_arguments(parser)
    add(
        "--json",
        action="store_true",
        help="print one JSON object, and write only what is asked for",
    )


def run(arguments: argparse.Namespace) -> None:
    data, report = arguments.data, arguments.report
    if not report and not arguments.json:
        report = Path(f"{data.resolve().stem}-fit.html")
    _check_outputs(arguments, report)
    with options.chosen_game(arguments) as game, ExitStack() as stack:
        for model in arguments.model:
            stack.enter_context(reporting_user_errors(model))
        result = fit_people(
            data,
            game,
            models=arguments.model,
            task=arguments.task,
            ignore_rewards=arguments.ignore_rewards,
            seed=arguments.seed,
            progress=True,
            **dataclasses.asdict(read_options_from(arguments)),
        )
    print_warnings(*result.warnings)
    title = f"People in {data.resolve().name}, playing {options.game_name(arguments)}"
    if arguments.output:
        result.save(arguments.output)
    if report:
        write_text(report, fit_report(result, title), private=True)

    if arguments.json:
        print(json_line(result.to_dict()), end="")
    else:
        print(title, result, sep="\n")
    if arguments.output:
        announce_written(f"the {result.people.name} people", arguments.output)
    if report:
        announce_written("the report", report)


def _check_outputs(arguments: argparse.Namespace, report: Path | None) -> None:
    """Refuse an output that is also an input, or the other output."""
    inputs = [arguments.data]
    if arguments.data.is_dir():
        inputs += arguments.data.glob("*.csv")
    for name in (*arguments.model, arguments.game):
        if name not in GAME_NAMES:
            inputs.append(options.file_of(name))
    in_use = {path.resolve() for path in inputs}
    for output in filter(None, (arguments.output, report)):
        if output.resolve() in in_use:
            raise InputError(
                f"{output}: this command reads or writes that file already; write to another"
            )
        in_use.add(output.resolve())
