"""`opaque mat`: draws a rig's supplies or a game's goals, to print at true scale."""

import argparse
from pathlib import Path

from opaque_ros.errors import InputError
from opaque_ros.games import Plane, TowerGame, load_game
from opaque_ros.games.user_code import reporting_user_errors
from opaque_ros.rig.mat import PAPERS, write_mat
from opaque_ros.rig.rig_file import load_rig


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("rig", help="a rig file, or a shipped rig's name")
    parser.add_argument("--game", help="mark the goals of this game in a plane, such as reach")
    parser.add_argument(
        "--paper", type=str.lower, choices=PAPERS, default="a4", help="default: %(default)s"
    )
    parser.add_argument(
        "--output", type=Path, default=Path("mat.pdf"), metavar="FILE", help="default: %(default)s"
    )


def run(arguments: argparse.Namespace) -> None:
    if arguments.output.suffix.lower() != ".pdf":
        raise InputError(f"{arguments.output}: the mat is a PDF, so its name must end in .pdf")
    rig, plane = load_rig(arguments.rig), _plane_of(arguments.game) if arguments.game else None
    sheets = write_mat(rig, arguments.paper, arguments.output, plane)
    counted = "1 sheet" if sheets == 1 else f"{sheets} sheets"
    contents = f"a plan, and {counted} of {arguments.paper.title()}"
    print(f"Wrote {arguments.output}: {contents}. Print at actual size (100%).")


def _plane_of(name: str) -> Plane | None:
    """None for a tower game, which takes the usual mat."""
    with reporting_user_errors(name):
        game = load_game(name)
        if not isinstance(game, TowerGame) and not isinstance(game.plane, Plane):
            raise InputError(f"{name}: this is not a game in a plane, so it has no goals to mark")
        return game.plane
