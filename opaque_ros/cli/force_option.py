"""Gives `--force` to every command that takes `--output`, and runs a command with its user's files
guarded.
"""

import argparse
from contextlib import suppress
from pathlib import Path
from typing import Any

from opaque_ros.io.overwrite_guard import check_replaceable, guard_writes


class GuardedParser(argparse.ArgumentParser):
    def add_argument(self, *names: Any, **options: Any) -> argparse.Action:
        added = super().add_argument(*names, **options)
        if "--output" in names:
            add_force_option(self)
        return added


def add_force_option(parser: argparse.ArgumentParser) -> None:
    """Guard what this command writes.

    One that writes under another option than `--output` calls this itself.

    A command without it, such as `opaque teach`, is one that edits the file that it is given.
    """
    parser.add_argument(
        "--force", action="store_true", help="replace a file that this command did not write"
    )
    parser.set_defaults(guarded_command=parser.prog)


def run_guarded(arguments: argparse.Namespace) -> None:
    if "guarded_command" not in arguments:
        arguments.run(arguments)
        return
    with guard_writes(arguments.guarded_command, arguments.force):
        if isinstance(output := getattr(arguments, "output", None), Path):
            # Refuse before the work is done. Why a file cannot be read or written is told when it
            # is written.
            with suppress(OSError):
                check_replaceable(output)
        arguments.run(arguments)
