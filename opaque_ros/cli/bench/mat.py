"""`opaque mat`: draws the outlines of a rig's tower and supplies, to print at true scale."""

import argparse
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.rig.mat import PAPERS, write_mat
from opaque_ros.rig.rig_file import load_rig


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rig", help="a rig file, or a shipped rig's name")
    parser.add_argument(
        "--paper", type=str.lower, choices=PAPERS, default="a4", help="default: %(default)s"
    )
    parser.add_argument(
        "--output", type=Path, default=Path("mat.pdf"), metavar="FILE", help="default: %(default)s"
    )


def run(arguments: argparse.Namespace) -> None:
    if arguments.output.suffix.lower() != ".pdf":
        raise InputError(f"{arguments.output}: the mat is a PDF, so its name must end in .pdf")
    sheets = write_mat(load_rig(arguments.rig), arguments.paper, arguments.output)
    counted = "1 sheet" if sheets == 1 else f"{sheets} sheets"
    contents = f"a plan, and {counted} of {arguments.paper.title()}"
    print(f"Wrote {arguments.output}: {contents}. Print at actual size (100%).")
