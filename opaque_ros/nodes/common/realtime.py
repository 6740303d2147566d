"""Real-time priority for the processes that a stop passes through.

Without it a brake has to wait its turn.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from enum import IntEnum
from pathlib import Path


class Priority(IntEnum):
    """Round-robin priorities. All are below the 50 that ros2_control gives its own loop."""

    SIMULATED_HARDWARE = 5
    """It must keep the controllers' time, but its camera's renders must not hold up a brake."""
    STOP = 10


_THIS_THREAD = 0


def set_realtime_priority(pid: int, priority: Priority) -> bool:
    """Raise a process's threads, and so those that they start. Says whether that is allowed.

    It takes them all, since any of them may hold Python's lock. One that has a policy of its own
    keeps it.
    """
    return all(_raise(int(thread.name), priority) for thread in Path(f"/proc/{pid}/task").glob("*"))


def has_realtime_priority() -> bool:
    """Whether the calling thread runs at real-time priority."""
    return os.sched_getscheduler(_THIS_THREAD) in (os.SCHED_RR, os.SCHED_FIFO)


def realtime_priority_allowed() -> bool:
    """Found by trying, on a thread that then ends: limits, capabilities and control groups all have
    a say.
    """
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(_raise, _THIS_THREAD, Priority.STOP).result()


def _raise(thread: int, priority: Priority) -> bool:
    try:
        with suppress(ProcessLookupError):
            if os.sched_getscheduler(thread) == os.SCHED_OTHER:
                os.sched_setscheduler(thread, os.SCHED_RR, os.sched_param(priority))
    except PermissionError:
        return False
    return True
