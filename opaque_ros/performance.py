"""Two ways to shorten a batch command: sparing the garbage collector, and using a second core."""

import gc
import multiprocessing
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


@contextmanager
def without_garbage_collection() -> Iterator[None]:
    """For a command that builds millions of objects and keeps them until it exits."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def map_on_two_cores(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Apply a function without side effects to every item, with every other one in a fork.

    This process does all the work where a fork is unsafe, or fails.
    """
    results: dict[int, Result] = {}
    if len(items) > 1 and sys.platform == "linux" and threading.active_count() == 1:
        receiver, sender = multiprocessing.Pipe(duplex=False)

        def send_odd_results() -> None:
            with suppress(BaseException):  # The parent meets the same error, and reports it.
                sender.send({index: function(items[index]) for index in range(1, len(items), 2)})

        child = multiprocessing.get_context("fork").Process(target=send_odd_results, daemon=True)
        with receiver, suppress(OSError, EOFError, AssertionError):
            with sender:
                child.start()
            results = {index: function(items[index]) for index in range(0, len(items), 2)}
            results |= receiver.recv()
            child.join()
    return [
        results[index] if index in results else function(item) for index, item in enumerate(items)
    ]
