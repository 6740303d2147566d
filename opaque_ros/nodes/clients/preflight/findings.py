"""The outcome of one check.

A check is a function that returns what it found. To fail, it raises an `OpaqueError` that ends with
the remedy. To pass with a warning, it raises `CheckWarning`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from opaque_ros.errors import OpaqueError


class CheckWarning(OpaqueError):
    """The rig can run, but its operator should know this."""


@dataclass(frozen=True)
class Finding:
    """One line of the preflight. One that has `passed` may still be a `warning`."""

    item: str
    passed: bool
    detail: str
    warning: bool = False


def run_check(item: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(item, True, check())
    except CheckWarning as warning:
        return Finding(item, True, str(warning), warning=True)
    except OpaqueError as error:
        return Finding(item, False, str(error))


@contextmanager
def with_remedy(remedy: str) -> Iterator[None]:
    """Append `remedy` to the message of any `OpaqueError` that is raised within."""
    try:
        yield
    except OpaqueError as error:
        raise OpaqueError(f"{error}. {remedy}") from None
