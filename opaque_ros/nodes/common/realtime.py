"""Real-time scheduling for the processes that a stop passes through."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path

_CALLING_THREAD = 0


class Priority(IntEnum):
    """`SCHED_RR` priorities. All are below the 50 that ros2_control gives its control loop."""

    SIMULATED_HARDWARE = 5
    """It must keep up with real controllers, but its rendering must not delay a brake."""
    STOP = 10


def set_realtime_priority(pid: int, priority: Priority) -> bool:
    """Give a process real-time priority, and return whether that was allowed.

    Every thread gets it, since any of them may hold Python's global lock, and later threads
    inherit it. A thread that has chosen another scheduling policy keeps that.
    """
    threads = Path(f"/proc/{pid}/task").glob("*")
    return all(_set_thread_priority(int(thread.name), priority) for thread in threads)


@contextmanager
def ordinary_priority() -> Iterator[None]:
    """Run a long computation at ordinary priority, and then give the thread its own again.

    At real-time priority it would hold up every ordinary process that waits for the same core,
    such as the perception node. Use it only while the arm is at rest.
    """
    if not has_realtime_priority():
        yield
        return
    policy, priority = os.sched_getscheduler(_CALLING_THREAD), os.sched_getparam(_CALLING_THREAD)
    os.sched_setscheduler(_CALLING_THREAD, os.SCHED_OTHER, os.sched_param(0))
    try:
        yield
    finally:
        os.sched_setscheduler(_CALLING_THREAD, policy, priority)


def has_realtime_priority() -> bool:
    """Whether the calling thread runs at real-time priority."""
    return os.sched_getscheduler(_CALLING_THREAD) in (os.SCHED_RR, os.SCHED_FIFO)


def realtime_priority_allowed() -> bool:
    """Whether this process could take real-time priority.

    Resource limits, capabilities and control groups all have a say, so a throwaway thread tries.
    """
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(_set_thread_priority, _CALLING_THREAD, Priority.STOP).result()


def _set_thread_priority(thread_id: int, priority: Priority) -> bool:
    try:
        if os.sched_getscheduler(thread_id) == os.SCHED_OTHER:
            os.sched_setscheduler(thread_id, os.SCHED_RR, os.sched_param(priority))
    except ProcessLookupError:
        pass  # The thread has ended meanwhile.
    except PermissionError:
        return False
    return True
