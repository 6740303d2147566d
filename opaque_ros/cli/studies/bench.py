"""`opaque study run`: a study on a simulated bench or a tabletop.

A lab's arm runs under trial.launch.py.
"""

import argparse
import math
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from opaque_ros.cli.bench.playing import add_record_argument, report_recording, run_folder
from opaque_ros.cli.printing import say
from opaque_ros.study.session.study import Study
from opaque_ros.study.store.event_log import EventLog


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--store", type=Path, required=True, metavar="FILE", help="created or continued"
    )
    bench = parser.add_mutually_exclusive_group(required=True)
    bench.add_argument(
        "--simulator", choices=["mujoco", "gazebo"], help="a simulated arm; its data is marked so"
    )
    bench.add_argument(
        "--calibration", type=Path, metavar="FILE", help="a tabletop, watched by a webcam"
    )
    bench.add_argument(
        "--no-camera", action="store_true", help="a tabletop; the operator enters every block"
    )
    parser.add_argument(
        "--camera", default="0", metavar="N|FILE", help="a webcam's number, or a video file"
    )
    parser.add_argument(
        "--rig", default="simulation", help="the simulated rig (default: %(default)s)"
    )
    parser.add_argument(
        "--speed", type=float, default=1.0, help="of the simulation, in times real time"
    )
    parser.add_argument(
        "--simulated", action="store_true", help="mark everyone as simulated, for a dry run"
    )
    parser.add_argument(
        "--host", default="127.0.0.1", help="where to serve the participant's screen"
    )
    parser.add_argument("--port", type=int, default=8080)
    parser.add_argument(
        "--console-host", default="127.0.0.1", help="where to serve the operator's console"
    )
    parser.add_argument("--console-port", type=int, default=8081)
    add_record_argument(parser)


def run(arguments: argparse.Namespace) -> None:
    from opaque_ros.nodes.bringup.local import local_rig
    from opaque_ros.web.tokens import operator_token

    # isort: split
    # After `local`, which chooses the middleware before ROS loads.
    from opaque_ros.nodes.common.messages import CONSOLE_ADDRESS

    if arguments.store.exists():
        _check_store(arguments.store, bool(arguments.simulator or arguments.simulated))
    nodes = _node_parameters(arguments)
    with (
        run_folder(None) as logs,
        suppress(KeyboardInterrupt),
        local_rig(nodes, logs, say) as (client, _),
    ):
        report_recording(client)
        urls: list[str] = []
        client.node.subscribe(CONSOLE_ADDRESS, lambda address: urls.append(address.url))
        client.wait("the console to start", lambda: urls)
        console_url = f"{urls[0]}#{operator_token(arguments.store)}"
        say(f"Participant's screen: {client.display_url}\nOperator's console: {console_url}")
        client.spin_for(math.inf)


def _check_store(store: Path, simulated: bool) -> None:
    """Before any node starts, refuse a store that is in use, or holds the other kind of data."""
    with closing(EventLog(store, exclusive=True)) as log:
        Study(log, simulated=simulated)


def _node_parameters(arguments: argparse.Namespace) -> dict[str, Any]:
    from opaque_ros.nodes.bringup.node_sets import simulated_nodes, tabletop_nodes, with_recorder

    display = {"host": arguments.host, "port": arguments.port}
    if arguments.simulator:
        simulator = {"simulator": arguments.simulator, "speed": arguments.speed}
        nodes = simulated_nodes(arguments.rig, arguments.store, simulator, {}, display)
    else:
        nodes = tabletop_nodes(arguments.calibration, arguments.camera, arguments.store, display)
    nodes["trial"] = {
        **nodes["trial"],
        "protocol": arguments.protocol,
        "rehearsal": arguments.simulated,
        "console_host": arguments.console_host,
        "console_port": arguments.console_port,
    }
    return with_recorder(nodes, arguments.record)
