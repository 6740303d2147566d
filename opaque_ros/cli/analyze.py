"""`opaque analyze`: a study's statistics and its report."""

import argparse
import atexit
import gc
import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from opaque_ros._files import write_text
from opaque_ros.cli._reports import announce
from opaque_ros.errors import InputError

if TYPE_CHECKING:
    from opaque_ros.study.analysis.results import Results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a study's store, or a CSV or .xlsx table")
    design = parser.add_argument_group("any long table, with a row for each measurement")
    for flag, names, meaning in (
        ("--measure", "COLUMN", "the numbers to analyse; separate several with commas"),
        ("--within", "A,B", "the factors whose every level each participant meets"),
        ("--between", "C,D", "the factors of which each participant has one level"),
    ):
        design.add_argument(flag, type=_columns, action="extend", default=[], metavar=names, help=meaning)
    design.add_argument("--participant", metavar="COLUMN", help="the column of ids (default: participant)")
    parser.add_argument("--encoding", default="utf-8", metavar="NAME", help="of a CSV file, such as cp1252 or utf-16")
    parser.add_argument(
        "--missing",
        action="append",
        default=[],
        metavar="CODE",
        help="stands for no value, such as -99; may be repeated",
    )
    parser.add_argument("--sheet", default="", metavar="NAME", help="of a workbook in which several hold such a table")
    parser.add_argument(
        "--output",
        type=Path,
        metavar="FILE",
        help="the HTML report (default: NAME-report.html here); a folder of figures goes beside it",
    )
    parser.add_argument("--json", action="store_true", help="print the numbers; write a report only with --output")


def run(arguments: argparse.Namespace) -> None:
    path = arguments.file
    output = arguments.output or (None if arguments.json else Path(f"{path.stem}-report.html"))
    form = {"encoding": arguments.encoding, "missing": arguments.missing, "sheet": arguments.sheet}
    if not (arguments.measure or arguments.within or arguments.between or arguments.participant):
        analyse_file(path, output, arguments.json, **form)
        return

    from opaque_ros.study.analysis._long_table import Request
    from opaque_ros.study.analysis.reading import read_measures

    ids = arguments.participant or Request.participant
    request = Request(tuple(arguments.measure), tuple(arguments.within), tuple(arguments.between), ids)
    _present(path, read_measures(path, request, **form), output, arguments.json)


def analyse_file(
    path: Path,
    output: Path | None,
    as_json: bool,
    encoding: str = "utf-8",
    missing: Sequence[str] = (),
    sheet: str = "",
) -> None:
    from opaque_ros.study.analysis.reading import read_results
    from opaque_ros.study.storage._uncollected import uncollected

    atexit.register(gc.freeze)  # Or Python would search SciPy and Matplotlib for garbage as it ends.
    with uncollected():
        _present(path, read_results(path, encoding=encoding, missing=missing, sheet=sheet), output, as_json)


def _columns(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _present(path: Path, results: "Results", output: Path | None, as_json: bool) -> None:
    if output and (output.resolve() == path.resolve() or _folder(output).resolve() == path.resolve().parent):
        raise InputError(f"{output}: the report or its files would overwrite the data; choose another --output")
    for warning in results.warnings:
        print(f"opaque: warning: {path}: {warning}", file=sys.stderr)

    from opaque_ros.study.analysis.findings import analyse

    findings = analyse(results)
    if output:
        write_text(output, findings.html)
    print(json.dumps(findings.numbers) if as_json else "\n".join(findings.summary))
    if output:
        announce("the report", output)
    # A device or a pipe, such as /dev/null, has no folder beside it.
    if output and output.is_file() and findings.write_files:
        findings.write_files(_folder(output))
        announce("its figures, tables and text", _folder(output))


def _folder(report: Path) -> Path:
    return report.parent / f"{report.stem}-files"
