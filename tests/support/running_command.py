"""The `opaque` command as a process of its own."""

import re
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager

import psutil

DEADLINE = 400
"""Seconds after which a command is killed. That ends every read of its output, and every wait."""


class RunningCommand(subprocess.Popen):
    def __init__(self, *words, cwd):
        command = [sys.executable, "-m", "opaque_ros", *map(str, words)]
        super().__init__(
            command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )

    def expect(self, pattern):
        """Read standard error up to the line that matches, and return the pattern's group."""
        lines = []
        for line in self.stderr:
            if match := re.search(pattern, line):
                return match[1]
            lines.append(line)
        raise AssertionError(f"it ended without {pattern!r}: {lines}")

    def nodes(self):
        """The processes of its nodes, by role."""
        children = psutil.Process(self.pid).children()
        return {child.cmdline()[2].removeprefix("opaque_ros.nodes."): child for child in children}


@contextmanager
def running(*words, cwd):
    """Start `opaque WORDS`, and end it afterwards with Ctrl-C."""
    with RunningCommand(*words, cwd=cwd) as command:
        deadline = threading.Timer(DEADLINE, command.kill)
        deadline.start()
        try:
            yield command
        finally:
            deadline.cancel()
            command.send_signal(signal.SIGINT)
            try:
                command.wait(60)
            finally:
                command.kill()
