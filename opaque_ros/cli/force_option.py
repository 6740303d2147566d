"""Adds `--force` to every command that takes `--output`, and guards the files that it writes."""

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
    """Add `--force`, and have the command's writes guarded.

    A command whose output option is not called `--output` calls this itself. One that edits the
    file that it is given, such as `opaque teach`, does not.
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
            # Refuse before the work is done. Any other trouble with the file shows at the write.
            with suppress(OSError):
                check_replaceable(output)
        arguments.run(arguments)
