"""Finds the subcommand and turns errors into exit codes.

A subcommand's module has `add_arguments(parser)` and `run(arguments)`. Only the one asked for is
imported, so that the solver starts quickly and works without the extras.
"""

import argparse
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from opaque_ros._extras import naming_missing_extras
from opaque_ros.cli.forcing import GuardedParser, run_guarded
from opaque_ros.errors import InputError, OpaqueError, exit_code

COMMANDS = {
    "demo": "build towers with a simulated arm and person",
    "tabletop": "play with toy blocks and a webcam, or by tapping, with no arm",
    "teach": "record a rig's poses from an arm that is guided by hand",
    "mat": "draw a rig's tower and supplies at true scale, to print and lay on the table",
    "check": "test a rig before a session, and say how to mend what fails",
    "dry-run": "move a rig's arm through its jobs on fake hardware, with no camera",
    "play": "start a tower on a running rig",
    "stop": "halt a running rig's arm, until `opaque resume`",
    "resume": "go on after a stop or a fault",
    "solve": "solve a game, give its verdicts and write its policy table",
    "classify": "give the verdicts of every start of a game, as CSV",
    "sweep": "count opaque starts over lengths and human models, and draw the figures",
    "crossover": "find the shortest game in which transparency is needed",
    "critical": "find where a policy's choice matters most, and write a briefing that shows it",
    "study": "prepare, rehearse, run, export, pay for and withdraw from a study",
    "online": "serve a study that participants take in their browsers",
    "analyze": "give a study's statistics, and write its report",
    "fit": "find which model predicts how a pilot's participants played, and write it for --people",
    "calibrate": "learn the blocks from a picture of a known tower",
    "read": "read the tower in a picture, a folder or a video",
}


class _Parser(GuardedParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see `{self.prog} --help`)")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> NoReturn:
        from opaque_ros._version import (
            version,
        )  # reading a package's metadata would slow every other command

        print(f"opaque_ros {version()}")
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    """Run one subcommand.

    Returns 0, 2 for bad input or a missing extra, 1 for a failed run and 130 after Ctrl-C.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with naming_missing_extras():
            arguments = _parse_as_a_program() if argv is None else _parse(list(argv))
            run_guarded(arguments)
            sys.stdout.flush()
    except OpaqueError as error:
        print(f"opaque: {error}", file=sys.stderr)
        return exit_code(error)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Keep the flush at exit from failing too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return 0


def _parse_as_a_program() -> argparse.Namespace:
    """What is imported lasts as long as the process, and searching it for garbage takes a tenth of
    a quick command.
    """
    gc.disable()
    try:
        return _parse(sys.argv[1:])
    finally:
        gc.freeze()
        gc.enable()


def _parse(words: list[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="opaque",
        description="Should a collaborative robot be transparent? Solve it, then run it.",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        if words[:1] == [name]:
            module = importlib.import_module(f"opaque_ros.cli.{name.replace('-', '_')}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(words or ["--help"])
