"""A whole rig on this machine, for as long as a `with` block lasts."""

import signal
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from opaque_ros.nodes.clients.remote import Remote
from opaque_ros.nodes.starting.processes import Parameters, Processes

_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def simulated_nodes(
    rig: str, log: Path, simulator: Parameters, arm: Parameters, display: Parameters
) -> dict[str, Parameters]:
    """The six nodes of a simulated bench, each with its parameters."""
    return {
        "simulator": {"rig": rig, **simulator},
        "arm": {"rig": rig, **arm},
        "perception": {"rig": rig, "compressed": True, "reliable": True},
        "trial": {"rig": rig, "log": str(log)},
        "scoring": {},
        "display": display,
    }


def tabletop_nodes(calibration: Path | None, camera: str, log: Path, display: Parameters) -> dict[str, Parameters]:
    """The nodes of a table with no arm. `camera` is a webcam's number or a video file, unused without `calibration`."""
    bench = {"rig": "none", "calibration": str(calibration or "")}
    nodes: dict[str, Parameters] = {"trial": {**bench, "log": str(log)}, "scoring": {}, "display": display}
    if calibration:
        nodes["perception"] = {**bench, "webcam": int(camera)} if camera.isdecimal() else {**bench, "video": camera}
    return nodes


@contextmanager
def local_rig(nodes: Mapping[str, Parameters], logs: Path) -> Iterator[tuple[Remote, Processes]]:
    """Start `nodes`, and end them afterwards, the arm first. SIGTERM and SIGHUP act as Ctrl-C does."""
    with ExitStack() as stack:
        for number in _ENDINGS:
            stack.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        processes = Processes(logs)
        try:
            for role, parameters in nodes.items():
                processes.start(role, parameters)
            remote = Remote(processes.namespace, processes.domain, processes.check)
            stack.callback(remote.close)
            remote.wait("the display to start", lambda: remote.address)
            yield remote, processes
        finally:
            for number in _ENDINGS:  # A second Ctrl-C must not cut the shutdown short.
                signal.signal(number, signal.SIG_IGN)
            processes.close()
