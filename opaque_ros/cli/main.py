"""Finds the subcommand and turns errors into exit codes.

A subcommand's module has `add_arguments(parser)` and `run(arguments)`. Only the one asked for is
imported, so that the solver starts quickly and works without the extras.
"""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import NamedTuple, NoReturn

from opaque_ros.cli.force_option import GuardedParser, run_guarded
from opaque_ros.cli.printing import printing_the_log
from opaque_ros.errors import InputError, OpaqueError, exit_code
from opaque_ros.extras import explain_missing_extras
from opaque_ros.version import __version__


class Command(NamedTuple):
    module: str
    summary: str


COMMANDS = {
    "demo": Command("opaque_ros.cli.bench.demo", "play a game with a simulated arm and person"),
    "tabletop": Command(
        "opaque_ros.cli.bench.tabletop",
        "play with toy blocks and a webcam, or by tapping, with no arm",
    ),
    "rig": Command("opaque_ros.cli.bench.rig", "make a rig for your own arm, from its URDF"),
    "teach": Command(
        "opaque_ros.cli.bench.teach", "record a rig's poses from an arm that is guided by hand"
    ),
    "mat": Command(
        "opaque_ros.cli.bench.mat",
        "draw a rig's tower and supplies at true scale, to print and lay on the table",
    ),
    "check": Command(
        "opaque_ros.cli.bench.check", "test a rig before a session, and say how to mend what fails"
    ),
    "dry-run": Command(
        "opaque_ros.cli.bench.dry_run",
        "move a rig's arm through its jobs on fake hardware, with no camera",
    ),
    "play": Command("opaque_ros.cli.bench.play", "start a game on a running rig"),
    "stop": Command("opaque_ros.cli.bench.stop", "halt a running rig's arm, until `opaque resume`"),
    "resume": Command("opaque_ros.cli.bench.resume", "go on after a stop or a fault"),
    "solve": Command(
        "opaque_ros.cli.games.solve", "solve a game, give its verdicts and write its policy table"
    ),
    "classify": Command(
        "opaque_ros.cli.games.classify", "give the verdicts of every start of a game, as CSV"
    ),
    "sweep": Command(
        "opaque_ros.cli.games.sweep",
        "count opaque starts over lengths and human models, and draw the figures",
    ),
    "crossover": Command(
        "opaque_ros.cli.games.crossover", "find the shortest game in which transparency is needed"
    ),
    "critical": Command(
        "opaque_ros.cli.games.critical",
        "find where a policy's choice matters most, and write a briefing that shows it",
    ),
    "study": Command(
        "opaque_ros.cli.studies.study",
        "prepare, rehearse, run, export, pay for and withdraw from a study",
    ),
    "online": Command(
        "opaque_ros.cli.studies.online", "serve a study that participants take in their browsers"
    ),
    "analyze": Command(
        "opaque_ros.cli.studies.analyze", "give a study's statistics, and write its report"
    ),
    "fit": Command(
        "opaque_ros.cli.games.fit",
        "find which model predicts how a pilot's participants played, and write it for --people",
    ),
    "calibrate": Command(
        "opaque_ros.cli.camera.calibrate", "learn the blocks from a picture of a known tower"
    ),
    "read": Command(
        "opaque_ros.cli.camera.read", "read the tower in a picture, a folder or a video"
    ),
    "replay": Command(
        "opaque_ros.cli.camera.replay",
        "read a recorded session's towers afresh, and compare them with its log",
    ),
}

# The extra that has all that a command needs. Others name the extra of the missing package.
EXTRA_FOR = {
    "demo": "demo",
    "tabletop": "demo",
    "rig": "demo",
    "study run": "demo",
    "study": "study",
    "online": "study",
    "replay": "replay",
    "teach": "ros",
    "dry-run": "ros",
}


class _Parser(GuardedParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see `{self.prog} --help`)")


def main(argv: Sequence[str] | None = None) -> int:
    """Run one subcommand.

    Returns 0, 2 for bad input or a missing extra, 1 for a failed run and 130 after Ctrl-C.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    extra = EXTRA_FOR.get(" ".join(words[:2])) or EXTRA_FOR.get(" ".join(words[:1]), "")
    try:
        with explain_missing_extras(extra), printing_the_log():
            arguments = _parse(words)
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


def _parse(words: list[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="opaque",
        description="Should a collaborative robot be transparent? Solve it, then run it.",
    )
    parser.add_argument("--version", action="version", version=f"opaque_ros {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, (module_name, summary) in COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        if words[:1] == [name]:
            module = importlib.import_module(module_name)
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(words or ["--help"])
