"""Runs a whole rig on this machine for as long as a `with` block lasts.

Importing this module drops a lab's middleware settings from this process. Import it before
anything of ROS.
"""

import signal
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from opaque_ros.nodes.bringup.isolation import keep_to_this_machine
from opaque_ros.nodes.bringup.node_sets import Parameters

# ROS chooses its middleware while it is imported.
keep_to_this_machine()

from opaque_ros.nodes.bringup.processes import NodeProcesses  # noqa: E402
from opaque_ros.nodes.clients.rig_client import RigClient  # noqa: E402

_EXIT_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def local_rig(
    nodes: Mapping[str, Parameters],
    log_folder: Path,
    on_restart: Callable[[str], None] | None = None,
) -> Iterator[tuple[RigClient, NodeProcesses]]:
    """Start `nodes`, and end them afterwards. Meanwhile SIGTERM and SIGHUP act as Ctrl-C does.

    If a node dies, the client's current wait raises its error. With `on_restart`, the node is
    started again instead, and `on_restart` is called with a line that says so.
    """
    with ExitStack() as stack:
        for number in _EXIT_SIGNALS:
            previous_handler = signal.signal(number, signal.default_int_handler)
            stack.callback(signal.signal, number, previous_handler)
        processes = NodeProcesses(log_folder)
        try:
            for role, parameters in nodes.items():
                processes.start(role, parameters)
            client = RigClient(processes.namespace, processes.domain, processes.check)
            stack.callback(client.close)
            client.wait("the display to start", lambda: client.display_url)
            if on_restart:
                # An open page must find a restarted display on the same port.
                processes.set_parameter("display", "port", urlsplit(client.display_url).port or 0)
                client.check = lambda: processes.restart_dead(on_restart)
            yield client, processes
        finally:
            for number in _EXIT_SIGNALS:  # A second Ctrl-C must not cut the shutdown short.
                signal.signal(number, signal.SIG_IGN)
            processes.close()
