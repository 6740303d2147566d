"""`opaque analyze`: a study's statistics and its report.

The analysis is imported only when it runs, so that `--help` needs no extra.
"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from opaque_ros.cli.printing import announce_written, json_line, print_warnings
from opaque_ros.performance import without_garbage_collection

if TYPE_CHECKING:
    from opaque_ros.study.analysis.data.tables.spreadsheet import ReadOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="a study's store, or a CSV or .xlsx table"
    )
    design = parser.add_argument_group("any table: long, with a row for each measurement, or wide")
    columns: dict[str, Any] = {"type": _split_names, "action": "extend", "default": []}
    design.add_argument(
        "--measure",
        metavar="COLUMN",
        help="the numbers to analyse; separate several with commas",
        **columns,
    )
    design.add_argument(
        "--within",
        metavar="A,B",
        help="within-participants factors; in a wide table, a name for the measures' factor",
        **columns,
    )
    design.add_argument("--between", metavar="C,D", help="between-participants factors", **columns)
    ids = design.add_mutually_exclusive_group()
    ids.add_argument(
        "--participant",
        default="",
        metavar="COLUMN",
        help="the column of ids (default: participant)",
    )
    ids.add_argument("--no-ids", action="store_true", help="every row is a different person")
    add_table_arguments(parser)
    parser.add_argument(
        "--output",
        type=Path,
        metavar="FILE",
        help="the HTML report (default: NAME-report.html here); a folder of figures goes beside it",
    )
    parser.add_argument(
        "--json", action="store_true", help="print the numbers; write a report only with --output"
    )


def add_table_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of any command that reads a user's table. See `read_options_from`."""
    group = parser.add_argument_group("how to read a table")
    group.add_argument(
        "--encoding",
        default="utf-8",
        metavar="NAME",
        help="the encoding of a CSV file, such as cp1252 or utf-16",
    )
    codes: dict[str, Any] = {"action": "append", "default": [], "metavar": "CODE"}
    group.add_argument(
        "--missing", help="a code for a missing value, such as -99; may be repeated", **codes
    )
    group.add_argument(
        "--value",
        help="a real value that looks like such a code, such as 999 or NA; may be repeated",
        **codes,
    )
    group.add_argument(
        "--decimal",
        choices=["point", "comma"],
        help="the decimal mark, where numbers such as 1.084 are ambiguous",
    )
    group.add_argument(
        "--sheet", default="", metavar="NAME", help="the worksheet, if several hold such a table"
    )


def read_options_from(arguments: argparse.Namespace) -> "ReadOptions":
    from opaque_ros.study.analysis.data.tables.spreadsheet import ReadOptions

    return ReadOptions(
        encoding=arguments.encoding,
        missing=_restore_dashes(arguments.missing),
        values=_restore_dashes(arguments.value),
        decimal=arguments.decimal or "",
        sheet=arguments.sheet,
    )


def run(arguments: argparse.Namespace) -> None:
    output = arguments.output
    if not (output or arguments.json):
        output = Path(f"{arguments.file.stem}-report.html")
    analyze_and_print(
        arguments.file,
        output,
        arguments.json,
        measure=arguments.measure,
        within=arguments.within,
        between=arguments.between,
        participant=arguments.participant,
        no_ids=arguments.no_ids,
        encoding=arguments.encoding,
        missing=_restore_dashes(arguments.missing),
        value=_restore_dashes(arguments.value),
        decimal=arguments.decimal or "",
        sheet=arguments.sheet,
    )


@without_garbage_collection()
def analyze_and_print(path: Path, output: Path | None, as_json: bool, **options: Any) -> None:
    """Print the results of `analyze(path, **options)`, and save the report to any `output`."""
    from opaque_ros.study.analysis import analyze

    analysis = analyze(path, **options)
    print_warnings(*(f"{path}: {warning}" for warning in analysis.warnings))
    folder = analysis.save(output) if output else None
    if as_json:
        print(json_line(analysis.numbers), end="")
    else:
        print(*analysis.summary, sep="\n")
    if output:
        announce_written("the report", output)
    if folder:
        announce_written("its figures, tables and text", folder)


def _split_names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _restore_dashes(codes: list[Any]) -> tuple[str, ...]:
    """Before Python 3.13, argparse turns the value of `--missing=--` into an empty list."""
    return tuple("--" if code == [] else code for code in codes)
