"""Starts and ends the `gz sim` processes of one world: its server, and optionally its window."""

import ctypes
import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from pathlib import Path

from opaque_ros.errors import MissingComponent, OpaqueError
from opaque_ros.sim.gazebo.sdf import write_world
from opaque_ros.sim.gazebo.servos import JointServos
from opaque_ros.sim.gazebo.transport import REMEDY
from opaque_ros.sim.scene import Scene

_PR_SET_PDEATHSIG = 1
"""The `prctl` option that signals a process when its parent dies."""


class GazeboServer:
    """Runs `scene` at up to `speed` times real time, in a private transport partition.

    Raises:
        MissingComponent: when Gazebo is not installed, or a window is asked for with no screen.
    """

    def __init__(self, scene: Scene, servos: JointServos, speed: float, window: bool) -> None:
        if shutil.which("gz") is None:
            raise MissingComponent(f"Gazebo's `gz` command is not on the PATH; {REMEDY}")
        if window and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            raise MissingComponent(
                "Gazebo's window needs a screen, and DISPLAY is not set; run it headless"
            )
        os.environ.setdefault("GZ_IP", "127.0.0.1")
        self.partition = f"opaque_{uuid.uuid4().hex[:8]}"
        self._folder = tempfile.TemporaryDirectory(prefix="opaque-gazebo-")
        self._log = Path(self._folder.name) / "gazebo.log"
        world = write_world(scene, servos, speed, window, Path(self._folder.name))
        self._processes = [self._start("-s", "-r", "--headless-rendering", str(world))]
        if window:
            self._processes.append(self._start("-g"))

    def check(self) -> None:
        """Raise `OpaqueError` when the server has ended. Its window may be closed at any time."""
        code = self._processes[0].poll()
        if code is not None:
            raise OpaqueError(f"Gazebo ended with code {code}{self.last_error()}")

    def last_error(self) -> str:
        """The last error in the server's log after a colon, to append to a message, if any."""
        lines = self._log.read_text(errors="replace").splitlines()
        errors = [line for line in lines if "[Err]" in line]
        return f": {errors[-1]}" if errors else ""

    def close(self) -> None:
        # It holds nothing worth saving, and its renderer can hang on a gentler signal.
        for process in self._processes:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        self._folder.cleanup()

    def _start(self, *arguments: str) -> "subprocess.Popen[bytes]":
        environment = os.environ | {"GZ_PARTITION": self.partition}
        # OpenCV's wheels point Qt at their own plugins, which the window cannot load.
        environment.pop("QT_QPA_PLATFORM_PLUGIN_PATH", None)
        libc = ctypes.CDLL(None)
        with self._log.open("ab") as log:
            return subprocess.Popen(
                ["gz", "sim", "--force-version", "8", *arguments],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                # Ctrl-C must leave it running until the arm has stopped, and it must not outlive
                # this process, even if that is killed.
                start_new_session=True,
                preexec_fn=lambda: libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL),
            )
