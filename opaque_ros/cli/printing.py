"""How commands print: results to standard output, and warnings and progress to standard error."""

import contextlib
import json
import logging
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

Record = Mapping[str, object]
"""One result, as a JSON object or a row of a CSV file."""

_LOGGER = logging.getLogger("opaque_ros")


class _StandardError(logging.Handler):
    """Prints to whatever `sys.stderr` is at the time."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "opaque: warning: " if record.levelno == logging.WARNING else ""
        say(prefix + self.format(record))


@contextlib.contextmanager
def printing_the_log() -> Iterator[None]:
    """Print what any part of the package logs. This is how every warning reaches the user."""
    handler = _StandardError()
    _LOGGER.addHandler(handler)
    try:
        yield
    finally:
        _LOGGER.removeHandler(handler)


def json_line(record: Record) -> str:
    """Return a record as one line of JSON. It may hold NumPy scalars."""
    return json.dumps(record, default=lambda scalar: scalar.item()) + "\n"


def print_warnings(*candidates: str | None) -> list[str]:
    """Print the warnings that are not empty or None, and return them."""
    warnings = list(filter(None, candidates))
    for warning in warnings:
        _LOGGER.warning(warning)
    return warnings


def announce_written(what: str, path: Path) -> None:
    """Say where an output was written, after any results that are still buffered."""
    sys.stdout.flush()
    print(f"Wrote {what} to {path}", file=sys.stderr)


def say(line: str) -> None:
    """Print a line of progress, to standard error."""
    print(line, file=sys.stderr, flush=True)
