"""Starts nodes as processes of their own, where there is no `ros2 launch`, and leaves none
behind.
"""

import ctypes
import json
import math
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from rclpy.utilities import get_rmw_implementation_identifier

from opaque_ros.errors import InputError, MissingComponent, OpaqueError
from opaque_ros.nodes.bringup.isolation import (
    MIDDLEWARE,
    keep_to_this_machine,
    private_domain,
    private_namespace,
)
from opaque_ros.nodes.bringup.node_sets import ROS2_CONTROL_NODES, Parameters
from opaque_ros.nodes.common.realtime import Priority, set_realtime_priority

_PR_SET_PDEATHSIG = 1
_GRACE = 6.0
_RESTART_GAP = 10.0


class NodeProcesses:
    """Nodes in a ROS domain and a namespace of their own, on this machine only.

    Their output goes to `logs`.

    It sets this process's environment to match, so create it before the ROS context that will talk
    to them.
    """

    def __init__(self, logs: Path) -> None:
        keep_to_this_machine()
        if (loaded := get_rmw_implementation_identifier()) != MIDDLEWARE:
            raise InputError(
                f"this program has already loaded ROS with {loaded}, and a local rig runs on Fast "
                f"DDS; start it with RMW_IMPLEMENTATION={MIDDLEWARE}"
            )
        self.domain, self.namespace = private_domain(), private_namespace()
        self.running: dict[str, subprocess.Popen[bytes]] = {}
        self._logs = logs
        self._parameters: dict[str, Parameters] = {}
        self._revived: dict[str, float] = {}

    def start(self, role: str, parameters: Parameters | None = None) -> None:
        """Start a node, or start it again as before."""
        self._parameters[role] = self._parameters[role] if parameters is None else parameters
        command = [*_program(role), "-r", f"__ns:={self.namespace}"]
        for name, value in self._parameters[role].items():
            command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
        # Small matrices gain nothing from BLAS threads, whose spinning would starve the other
        # nodes.
        settings = {"ROS_DOMAIN_ID": str(self.domain), "OPENBLAS_NUM_THREADS": "1"}
        libc = ctypes.CDLL(None)
        with (self._logs / f"{role}.log").open("ab") as log:
            self.running[role] = subprocess.Popen(
                [*command, "--disable-external-lib-logs"],
                env=os.environ | settings,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                # Ctrl-C must reach only this process, which ends the arm first. Should it be
                # killed, they end too.
                start_new_session=True,
                preexec_fn=lambda: libc.prctl(_PR_SET_PDEATHSIG, signal.SIGTERM),
            )
        if role in ROS2_CONTROL_NODES and ROS2_CONTROL_NODES[role].brakes:
            set_realtime_priority(self.running[role].pid, Priority.STOP)

    def amend(self, role: str, **parameters: int) -> None:
        """Change what a node is started again with."""
        self._parameters[role] = {**self._parameters[role], **parameters}

    def check(self) -> None:
        """Raise the error of any node that has ended: `InputError` when it refused its input."""
        for role in self.running:
            if death := self._death(role):
                raise death

    def revive(self, say: Callable[[str], None]) -> None:
        """Start again any node that has died.

        That is safe: a tower stays paused until somebody resumes it.

        It raises as `check` does for a node that refused its input, that keeps dying, or that is
        another package's.
        """
        for role in self.running:
            if death := self._death(role):
                keeps_dying = time.monotonic() - self._revived.get(role, -math.inf) < _RESTART_GAP
                if isinstance(death, InputError) or keeps_dying or role in ROS2_CONTROL_NODES:
                    raise death
                say(f"{death}; starting it again")
                self._revived[role] = time.monotonic()
                self.start(role)

    def close(self) -> None:
        """End the arm, which brakes as it goes, and then the rest."""
        arm = [self.running["arm"]] if "arm" in self.running else []
        for group in (arm, list(self.running.values())):
            for process in group:
                process.send_signal(signal.SIGINT)
                process.send_signal(signal.SIGCONT)  # One that is frozen cannot end.
            for process in group:
                try:
                    process.wait(_GRACE)
                except subprocess.TimeoutExpired:
                    os.killpg(process.pid, signal.SIGKILL)
                    process.wait()

    def _death(self, role: str) -> OpaqueError | None:
        code = _exit_code(self.running[role])
        if code is None or (
            code == 0 and role in ROS2_CONTROL_NODES and ROS2_CONTROL_NODES[role].ends
        ):
            return None
        lines = (self._logs / f"{role}.log").read_text(errors="replace").splitlines()
        refusals = [line.removeprefix("opaque: ") for line in lines if line.startswith("opaque: ")]
        if code == 2 and refusals:
            return InputError(refusals[-1])
        how = (
            f"was ended by {signal.Signals(-code).name}" if code < 0 else f"exited with code {code}"
        )
        return OpaqueError(
            f"the {role} node {how}" + (f": {lines[-1]}" if code > 0 and lines else "")
        )


def _exit_code(process: "subprocess.Popen[bytes]") -> int | None:
    """A Ctrl-C inside `Popen.poll` can leave its lock held, and hang the shutdown.

    So only an ended one is polled.
    """
    if (
        process.returncode is None
        and os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None
    ):
        return None
    return process.poll()


def _program(role: str) -> list[str]:
    """A role's command, up to where its ROS arguments go on.

    Raises `MissingComponent` if it is not installed.
    """
    if (outside := ROS2_CONTROL_NODES.get(role)) is None:
        return [sys.executable, "-m", f"opaque_ros.nodes.{role}", "--ros-args"]
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    folders = os.pathsep.join(str(Path(prefix, "lib", outside.package)) for prefix in prefixes)
    if (executable := shutil.which(outside.executable, path=folders)) is None:
        raise MissingComponent(
            f"real controllers need the package {outside.package}, which comes with ROS 2 Jazzy. "
            "Install this package's dependencies with rosdep (docs/simulation.md), or choose the "
            "simulated controllers"
        )
    files = ["--params-file", outside.parameter_file] if outside.parameter_file else []
    return [executable, *outside.arguments, "--ros-args", *files]
