"""Starts nodes as child processes, without `ros2 launch`, and leaves none behind."""

import ctypes
import json
import math
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from ament_index_python.packages import PackageNotFoundError, get_package_prefix
from rclpy.utilities import get_rmw_implementation_identifier

from opaque_ros.errors import InputError, MissingComponent, OpaqueError
from opaque_ros.nodes.bringup.isolation import (
    MIDDLEWARE,
    keep_to_this_machine,
    private_domain,
    private_namespace,
)
from opaque_ros.nodes.bringup.node_sets import (
    BAD_INPUT_EXIT_CODE,
    DISPENSABLE,
    NODE_ENVIRONMENT,
    ROS2_CONTROL_NODES,
    Parameters,
    split_arguments,
)
from opaque_ros.nodes.common.realtime import Priority, set_realtime_priority

_PR_SET_PDEATHSIG = 1  # From <sys/prctl.h>.
_SHUTDOWN_TIMEOUT = 6.0  # s
_MIN_RESTART_INTERVAL = 10.0
"""A node that dies again within this many seconds is not restarted."""


class NodeProcesses:
    """Node processes in a private ROS domain and namespace, on this machine only.

    It sets this process's environment to match, so create it before the ROS context that will talk
    to the nodes.

    Attributes:
        running: each node's process, by role.
        log_folder: holds each node's output, as ROLE.log.
    """

    def __init__(self, log_folder: Path) -> None:
        keep_to_this_machine()
        middleware = get_rmw_implementation_identifier()
        if middleware != MIDDLEWARE:
            raise InputError(
                f"this program has already loaded ROS with {middleware}, and a local rig runs on "
                f"Fast DDS; start it with RMW_IMPLEMENTATION={MIDDLEWARE}"
            )
        self.domain = private_domain()
        self.namespace = private_namespace()
        self.running: dict[str, subprocess.Popen[bytes]] = {}
        self.log_folder = log_folder
        self._parameters: dict[str, Parameters] = {}
        self._restarted_at: dict[str, float] = {}

    def start(self, role: str, parameters: Parameters | None = None) -> None:
        """Start a node. Without `parameters`, start it again as before."""
        if parameters is not None:
            self._parameters[role] = parameters
        arguments, ros_parameters = split_arguments(self._parameters[role])
        command = [*node_command(role, arguments), "-r", f"__ns:={self.namespace}"]
        for name, value in ros_parameters.items():
            command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
        libc = ctypes.CDLL(None)
        with self._log_file(role).open("ab") as log:
            self.running[role] = subprocess.Popen(
                [*command, "--disable-external-lib-logs"],
                env=os.environ | NODE_ENVIRONMENT | {"ROS_DOMAIN_ID": str(self.domain)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                # Ctrl-C must reach only this process, which ends the arm first.
                start_new_session=True,
                # If this process is killed, the nodes end too.
                preexec_fn=lambda: libc.prctl(_PR_SET_PDEATHSIG, signal.SIGTERM),
            )
        if role in ROS2_CONTROL_NODES and ROS2_CONTROL_NODES[role].needs_priority:
            set_realtime_priority(self.running[role].pid, Priority.STOP)

    def set_parameter(self, role: str, name: str, value: int) -> None:
        """Change a parameter for the node's next start."""
        self._parameters[role] = {**self._parameters[role], name: value}

    def check(self) -> None:
        """Raise the error of any node that has died: `InputError` if it refused its input."""
        for role in self.running:
            if error := self._cause_of_death(role):
                raise error

    def restart_dead(self, say: Callable[[str], None]) -> None:
        """Restart any node that has died. That is safe: a game stays paused until it is resumed.

        It raises as `check` does for a node that refused its input, that keeps dying, or that is
        ros2_control's. A dispensable node that keeps dying is given up.
        """
        for role in list(self.running):
            error = self._cause_of_death(role)
            if error is None:
                continue
            since_restart = time.monotonic() - self._restarted_at.get(role, -math.inf)
            keeps_dying = since_restart < _MIN_RESTART_INTERVAL
            if keeps_dying and role in DISPENSABLE:
                say(f"{error}; going on without it")
                del self.running[role]
                continue
            if isinstance(error, InputError) or keeps_dying or role in ROS2_CONTROL_NODES:
                raise error
            say(f"{error}; starting it again")
            self._restarted_at[role] = time.monotonic()
            self.start(role)

    def close(self) -> None:
        """End the arm node, which brakes as it goes, and then the rest."""
        if "arm" in self.running:
            _shut_down([self.running["arm"]])
        _shut_down(self.running.values())

    def _log_file(self, role: str) -> Path:
        return self.log_folder / f"{role}.log"

    def _cause_of_death(self, role: str) -> OpaqueError | None:
        code = _exit_code(self.running[role])
        one_shot = role in ROS2_CONTROL_NODES and ROS2_CONTROL_NODES[role].one_shot
        if code is None or (code == 0 and one_shot):
            return None
        if code < 0:
            return OpaqueError(f"the {role} node was ended by {signal.Signals(-code).name}")
        lines = self._log_file(role).read_text(errors="replace").splitlines()
        errors = [line.removeprefix("opaque: ") for line in lines if line.startswith("opaque: ")]
        if code == BAD_INPUT_EXIT_CODE and errors:
            return InputError(errors[-1])
        last_words = f": {lines[-1]}" if code and lines else ""
        return OpaqueError(f"the {role} node exited with code {code}{last_words}")


def node_command(role: str, arguments: Sequence[str] = ()) -> list[str]:
    """The command line that starts a node, ending within its `--ros-args`.

    Raises:
        MissingComponent: if the node is ros2_control's, and that is not installed.
    """
    program = ROS2_CONTROL_NODES.get(role)
    if program is None:
        return [sys.executable, "-m", f"opaque_ros.nodes.{role}", *arguments, "--ros-args"]
    try:
        prefix = get_package_prefix(program.package)
    except (PackageNotFoundError, OSError):  # OSError: no workspace is sourced at all.
        raise MissingComponent(
            f"real controllers need the package {program.package}, which comes with ROS 2 Jazzy. "
            "Install this package's dependencies with rosdep (docs/reference/simulation.md), or "
            "choose the simulated controllers"
        ) from None
    executable = Path(prefix, "lib", program.package, program.executable)
    return [str(executable), *arguments, "--ros-args"]


def _shut_down(processes: Iterable["subprocess.Popen[bytes]"]) -> None:
    processes = list(processes)
    for process in processes:
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGCONT)  # A frozen process cannot exit.
    for process in processes:
        try:
            process.wait(_SHUTDOWN_TIMEOUT)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _exit_code(process: "subprocess.Popen[bytes]") -> int | None:
    """Like `Popen.poll`, which a Ctrl-C can leave holding its lock, so that shutdown would hang."""
    without_reaping = os.WEXITED | os.WNOHANG | os.WNOWAIT
    if process.returncode is None and os.waitid(os.P_PID, process.pid, without_reaping) is None:
        return None
    return process.poll()
