"""A whole rig on this machine, for as long as a `with` block lasts.

Importing this module drops the lab's middleware settings from this process, so import it before
anything of ROS.
"""

import signal
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from opaque_ros.nodes.bringup.isolation import keep_to_this_machine
from opaque_ros.nodes.bringup.node_sets import Parameters

# ROS settles on its middleware while it is imported.
keep_to_this_machine()

from opaque_ros.nodes.bringup.processes import NodeProcesses  # noqa: E402
from opaque_ros.nodes.clients.rig_client import RigClient  # noqa: E402

_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def local_rig(
    nodes: Mapping[str, Parameters], logs: Path, on_restart: Callable[[str], None] | None = None
) -> Iterator[tuple[RigClient, NodeProcesses]]:
    """Start `nodes`, and end them afterwards, the arm first. SIGTERM and SIGHUP act as Ctrl-C does.

    A node's death ends the remote's wait with its error. With `on_restart`, which is told, it is
    started again.
    """
    with ExitStack() as stack:
        for number in _ENDINGS:
            stack.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        processes = NodeProcesses(logs)
        try:
            for role, parameters in nodes.items():
                processes.start(role, parameters)
            client = RigClient(processes.namespace, processes.domain, processes.check)
            stack.callback(client.close)
            client.wait("the display to start", lambda: client.address)
            if on_restart:
                processes.amend(
                    "display", port=urlsplit(client.address).port or 0
                )  # An open page must find it again.
                client.check = lambda: processes.revive(on_restart)
            yield client, processes
        finally:
            for number in _ENDINGS:  # A second Ctrl-C must not cut the shutdown short.
                signal.signal(number, signal.SIG_IGN)
            processes.close()
