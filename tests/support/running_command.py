"""The `opaque` command as a process of its own."""

import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil


class Command(subprocess.Popen):
    def __init__(self, *words, cwd):
        command = [sys.executable, "-m", "opaque_ros", *map(str, words)]
        super().__init__(
            command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )

    def expect(self, pattern):
        """Read standard error up to the line that matches, and return the pattern's group."""
        said = []
        for line in self.stderr:
            if match := re.search(pattern, line):
                return match[1]
            said.append(line)
        raise AssertionError(f"it ended without {pattern!r}: {said}")

    def nodes(self):
        return {
            child.cmdline()[2].rpartition(".")[2]: child
            for child in psutil.Process(self.pid).children()
        }


@contextmanager
def running(*words, cwd):
    with Command(*words, cwd=cwd) as command:
        try:
            yield command
        finally:
            command.send_signal(signal.SIGINT)
            command.wait(30)
