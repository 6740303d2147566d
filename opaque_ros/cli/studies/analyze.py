"""`opaque analyze`: a study's statistics and its report."""

import argparse
import atexit
import gc
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from opaque_ros.cli.printing import announce_written
from opaque_ros.errors import InputError
from opaque_ros.io.files import write_text

if TYPE_CHECKING:
    from opaque_ros.study.analysis.data.store import Results
    from opaque_ros.study.analysis.data.tables.spreadsheet import ReadOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="a study's store, or a CSV or .xlsx table"
    )
    design = parser.add_argument_group("any table: long, with a row for each measurement, or wide")
    for flag, names, meaning in (
        ("--measure", "COLUMN", "the numbers to analyse; separate several with commas"),
        (
            "--within",
            "A,B",
            (
                "the factors that each participant meets whole; in a wide table, a name for the "
                "measures"
            ),
        ),
        ("--between", "C,D", "the factors of which each participant has one level"),
    ):
        design.add_argument(
            flag, type=_columns, action="extend", default=[], metavar=names, help=meaning
        )
    ids = design.add_mutually_exclusive_group()
    ids.add_argument(
        "--participant",
        default="",
        metavar="COLUMN",
        help="the column of ids (default: participant)",
    )
    ids.add_argument("--no-ids", action="store_true", help="every row is another person's")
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
    """The options of any command that reads a user's table. `read_options_from` collects them."""
    group = parser.add_argument_group("how to read a table")
    group.add_argument(
        "--encoding",
        default="utf-8",
        metavar="NAME",
        help="of a CSV file, such as cp1252 or utf-16",
    )
    for flag, meaning in (
        ("--missing", "stands for no value, such as -99"),
        ("--value", "means what it says, though it looks like a code, such as 999 or a level NA"),
    ):
        group.add_argument(
            flag, action="append", default=[], metavar="CODE", help=f"{meaning}; may be repeated"
        )
    group.add_argument(
        "--decimal", choices=["point", "comma"], help="the decimal mark, which 1.084 leaves open"
    )
    group.add_argument(
        "--sheet",
        default="",
        metavar="NAME",
        help="of a workbook in which several hold such a table",
    )


def read_options_from(arguments: argparse.Namespace) -> "ReadOptions":
    from opaque_ros.study.analysis.data.tables.spreadsheet import ReadOptions

    # Before Python 3.13, argparse turns the value of --missing=-- into an empty list.
    missing, values = (
        tuple("--" if cell == [] else cell for cell in own)
        for own in (arguments.missing, arguments.value)
    )
    return ReadOptions(
        arguments.encoding, missing, values, arguments.decimal or "", arguments.sheet
    )


def run(arguments: argparse.Namespace) -> None:
    path = arguments.file
    output = arguments.output or (None if arguments.json else Path(f"{path.stem}-report.html"))
    columns = tuple(arguments.measure), tuple(arguments.within), tuple(arguments.between)
    if not (any(columns) or arguments.participant or arguments.no_ids):
        analyze_and_print(path, output, arguments.json, read_options_from(arguments))
        return

    from opaque_ros.study.analysis.data.tables.long_or_wide import Request
    from opaque_ros.study.analysis.data.tables.published_layouts import read_measures

    request = Request(*columns, participant=arguments.participant, no_ids=arguments.no_ids)
    _present(
        path, read_measures(path, request, read_options_from(arguments)), output, arguments.json
    )


def analyze_and_print(
    path: Path, output: Path | None, as_json: bool, dialect: "ReadOptions | None" = None
) -> None:
    from opaque_ros.study.analysis.data.tables.published_layouts import read_results

    atexit.register(
        gc.freeze
    )  # Or Python would search SciPy and Matplotlib for garbage as it ends.
    _present(path, read_results(path, dialect), output, as_json)


def _columns(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _present(path: Path, results: "Results", output: Path | None, as_json: bool) -> None:
    if output and (
        output.resolve() == path.resolve() or _folder(output).resolve() == path.resolve().parent
    ):
        raise InputError(
            f"{output}: the report or its files would overwrite the data; choose another --output"
        )
    for warning in results.warnings:
        print(f"opaque: warning: {path}: {warning}", file=sys.stderr)

    from opaque_ros.study.analysis.pipeline import analyze_dataset

    findings = analyze_dataset(results)
    if output:
        write_text(output, findings.html, private=True)
    print(json.dumps(findings.numbers) if as_json else "\n".join(findings.summary))
    if output:
        announce_written("the report", output)
    # A device or a pipe, such as /dev/null, has no folder beside it.
    if output and output.is_file():
        findings.write_files(_folder(output))
        announce_written("its figures, tables and text", _folder(output))


def _folder(report: Path) -> Path:
    return report.parent / f"{report.stem}-files"
