"""`opaque fit`: which model predicts a pilot's moves best, and the file that plans for those
people.
"""

import argparse
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from opaque_ros.cli.games import options as options
from opaque_ros.cli.printing import announce_written, json_line
from opaque_ros.cli.studies.analyze import add_table_arguments, read_options_from
from opaque_ros.errors import InputError
from opaque_ros.games import reporting_user_errors
from opaque_ros.games.files.loading import GAME_NAMES
from opaque_ros.io.files import write_text
from opaque_ros.io.text import format_columns, wrap_paragraph
from opaque_ros.people import People
from opaque_ros.people.built_in import MODELS
from opaque_ros.people.fitting import result as findings
from opaque_ros.people.fitting.model_selection import Comparison, compare
from opaque_ros.people.population import load_model, people_text
from opaque_ros.people.rational import Rational
from opaque_ros.study.piloting.pilot_reader import read_pilot

T = TypeVar("T")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        type=Path,
        metavar="DATA",
        help="a store, an export's folder, or a CSV or .xlsx table",
    )
    parser.add_argument(
        "--game", required=True, help=f"{', '.join(GAME_NAMES)}, a YAML file, or FILE.py:FUNCTION"
    )
    parser.add_argument(
        "--task", default="", metavar="NAME", help="of a study with several, fit this one"
    )
    parser.add_argument(
        "--ignore-rewards",
        action="store_true",
        help="fit the moves though the data's rewards are not the game's",
    )
    parser.add_argument(
        "--model", action="append", default=[], metavar="FILE.py:CLASS", help="also fit your own"
    )
    parser.add_argument(
        "--output", type=Path, metavar="FILE", help="the best model, as a file for --people"
    )
    parser.add_argument(
        "--report", type=Path, metavar="FILE", help="the HTML report (default: NAME-fit.html here)"
    )
    parser.add_argument("--seed", type=int, default=0, help="of the resamples")
    add_table_arguments(parser)
    parser.add_argument(
        "--json",
        action="store_true",
        help="print one JSON object, and write only what is asked for",
    )


def run(arguments: argparse.Namespace) -> None:
    data, output = arguments.data, arguments.output
    report = arguments.report or (
        None if arguments.json else Path(f"{data.resolve().stem}-fit.html")
    )
    _check_outputs(arguments, report)
    own = _own_models(arguments.model)
    with options.chosen_game(arguments) as game, ExitStack() as stack:
        for name in own.values():
            stack.enter_context(reporting_user_errors(name))
        dialect = read_options_from(arguments)
        pilot = read_pilot(
            data, game, dialect, task=arguments.task, ignore_rewards=arguments.ignore_rewards
        )
        comparison = compare(pilot, list(own), abs(arguments.seed), _progress)
    for warning in comparison.warnings:
        print(f"opaque: warning: {warning}", file=sys.stderr)
    title = f"People in {data.resolve().name}, playing {options.game_name(arguments)}"
    if output:
        best = comparison.best.people
        model = _seen_from(output.parent, own[type(best)]) if type(best) in own else best.name
        write_text(output, people_text(comparison.population, model), private=True)
    if report:
        from opaque_ros.study.piloting.fit_report import fit_report  # matplotlib is slow to load

        write_text(report, fit_report(comparison, title), private=True)
    print(
        json_line(findings.record(comparison)) if arguments.json else _account(comparison, title),
        end="",
    )
    for what, path in (
        (f"the {comparison.best.people.name} people", output),
        ("the report", report),
    ):
        if path:
            announce_written(what, path)


def _check_outputs(arguments: argparse.Namespace, report: Path | None) -> None:
    data = arguments.data
    sources = [data, *(data.glob("*.csv") if data.is_dir() else ())]
    sources += [
        options.file_of(name)
        for name in (*arguments.model, arguments.game)
        if name not in GAME_NAMES
    ]
    taken = {path.resolve() for path in sources}
    for path in filter(None, (arguments.output, report)):
        if path.resolve() in taken:
            raise InputError(
                f"{path}: this command reads or writes that file already; write to another"
            )
        taken.add(path.resolve())


def _own_models(names: Sequence[str]) -> dict[type[People], str]:
    """Each class, with the name that it was given by."""
    own, taken = {}, {*MODELS, Rational.name}
    for name in names:
        if (model := load_model(name)).name in taken:
            raise InputError(f"--model {name}: a model called {model.name} is compared already")
        own[model] = name
        taken.add(model.name)
    return own


def _seen_from(folder: Path, name: str) -> str:
    """A model's file and class, as a people file in `folder` names them."""
    file, _, model = name.rpartition(":")
    return f"{Path(os.path.relpath(Path(file).resolve(), folder.resolve())).as_posix()}:{model}"


def _progress(items: Sequence[T], label: str) -> Iterable[T]:
    shown: Iterable[T] = tqdm(items, label, leave=False, disable=None)
    return shown


def _account(comparison: Comparison, title: str) -> str:
    has_probes = any(fit.probe_error is not None for fit in comparison.fits)
    interval = " [95% interval]" if comparison.best.log_loss.interval else ""
    models = [("model", f"held-out log loss{interval}", "probe error" * has_probes)]
    for fit in comparison.fits:
        error = "" if fit.probe_error is None else f"{fit.probe_error:.3f}"
        models.append(
            (
                fit.people.name + " (knows the policy)" * fit.knows_policy,
                f"{fit.log_loss:.3f}",
                error,
            )
        )
    parameters = [
        (name, f"{estimate:.3f}") for name, estimate in findings.best_parameters(comparison).items()
    ]
    blocks = [
        f"{title}\n{findings.extent(comparison)}",
        format_columns(models),
        wrap_paragraph(" ".join(findings.ranking(comparison))),
        format_columns(parameters),
        "\n".join(map(wrap_paragraph, findings.cannot_tell(comparison))),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"
