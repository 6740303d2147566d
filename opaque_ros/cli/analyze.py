"""`opaque analyze`: a study's statistics and its report."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from opaque_ros._files import write_text
from opaque_ros.cli._reports import announce
from opaque_ros.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a study's store, or a CSV or .xlsx table of games")
    parser.add_argument("--encoding", default="utf-8", metavar="NAME", help="of a CSV file, such as cp1252 or utf-16")
    parser.add_argument(
        "--missing",
        action="append",
        default=[],
        metavar="CODE",
        help="stands for no value, such as -99; may be repeated",
    )
    parser.add_argument("--sheet", default="", metavar="NAME", help="of a workbook in which several hold such a table")
    parser.add_argument("--output", type=Path, metavar="FILE", help="the HTML report (default: NAME-report.html here)")
    parser.add_argument("--json", action="store_true", help="print the numbers; write a report only with --output")


def run(arguments: argparse.Namespace) -> None:
    default = None if arguments.json else Path(f"{arguments.file.stem}-report.html")
    analyse_file(
        arguments.file,
        arguments.output or default,
        arguments.json,
        arguments.encoding,
        arguments.missing,
        arguments.sheet,
    )


def analyse_file(
    path: Path,
    output: Path | None,
    as_json: bool,
    encoding: str = "utf-8",
    missing: Sequence[str] = (),
    sheet: str = "",
) -> None:
    from opaque_ros.study.analysis.reading import read_results

    if output and output.resolve() == path.resolve():
        raise InputError(f"{output}: the report would overwrite the data; choose another --output")
    results = read_results(path, encoding=encoding, missing=missing, sheet=sheet)
    for warning in results.warnings:
        print(f"opaque: warning: {path}: {warning}", file=sys.stderr)

    from opaque_ros.study.analysis.findings import analyse

    findings = analyse(results)
    if output:
        write_text(output, findings.html)
    print(json.dumps(findings.numbers) if as_json else "\n".join(findings.summary))
    if output:
        announce("the report", output)
