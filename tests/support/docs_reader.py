"""Follows the blocks of one page of the docs in one process, so that libraries load only once."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

from opaque_ros.cli.main import main

PLAIN_COMMAND = re.compile(r"opaque [^|&;<>$`*?~]*")
"""A line that needs nothing of a shell but its quotes."""


def follow(variables):
    """Run the steps in `sys.argv`. Python blocks share their `variables`, as in a notebook."""
    for language, file_name, code in json.loads(sys.argv.pop()):
        print(code, file=sys.stderr, flush=True)
        if file_name:
            Path(file_name).parent.mkdir(parents=True, exist_ok=True)
            Path(file_name).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(code, variables)
        else:
            run_shell(code)


def run_shell(code):
    lines = code.replace("\\\n", "").splitlines()
    if not all(map(PLAIN_COMMAND.fullmatch, lines)):
        subprocess.run(["bash", "-e", "-c", code], check=True)
        return
    for line in lines:
        try:
            status = main(shlex.split(line, comments=True)[1:])
        except SystemExit as ending:  # As after --help.
            status = ending.code
        assert not status, line
