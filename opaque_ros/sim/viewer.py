"""Draws the arm at work for people to watch, in a process of its own that the physics never waits
for.

It is sent snapshots of either simulator's world, and draws them with MuJoCo.
"""

import json
import os
import socket
import subprocess
import sys
from contextlib import suppress

from opaque_ros.errors import OpaqueError
from opaque_ros.sim.simulation import Simulation

_SIZE = (896, 560)
_QUALITY = 80
_LARGEST_MESSAGE = 200_000
_DECIMALS = 4
"""A tenth of a millimetre, so that a scene at rest gives the same snapshot and is not drawn
again.
"""


def snapshot(simulation: Simulation) -> bytes:
    """Where the joints, the person's hand and the blocks are."""

    def rounded(*values: float) -> list[float]:
        return [
            round(value, _DECIMALS) + 0.0 for value in values
        ]  # Adding zero takes the sign from -0.0.

    world = simulation.world
    blocks = {
        name: rounded(*state.pose.position, *state.turn) for name, state in world.blocks().items()
    }
    joints, hand = rounded(*world.joints()[0].tolist()), rounded(*simulation.person.hand.position)
    return json.dumps([joints, hand, blocks]).encode()


class Viewer:
    """Starts the process. It is given one snapshot at a time, and no method but `close` blocks."""

    def __init__(self, rig: str) -> None:
        # Each message arrives whole or not at all, so there is never half a picture to wait for.
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._socket.setblocking(False)
        with theirs:
            command = [sys.executable, "-m", __name__, rig]
            one_thread = os.environ | {"LP_NUM_THREADS": "0"}
            self._process = subprocess.Popen(command, stdin=theirs.fileno(), env=one_thread)
        os.sched_setscheduler(
            self._process.pid, os.SCHED_IDLE, os.sched_param(0)
        )  # The simulator's may be real-time.
        self.busy = False

    def draw(self, scene: bytes) -> None:
        """Ask for the picture of a `snapshot`."""
        self.busy = True
        with suppress(ConnectionError):  # `picture` tells of it.
            self._socket.send(scene)

    def picture(self) -> bytes | None:
        """The JPEG that was asked for, once it is ready.

        Raises `OpaqueError` when the process has ended.
        """
        try:
            jpeg = self._socket.recv(_LARGEST_MESSAGE)
        except BlockingIOError:
            return None
        except ConnectionError:
            jpeg = b""
        if not jpeg:
            raise OpaqueError("the process that draws the arm has ended")
        self.busy = False
        return jpeg

    def close(self) -> None:
        self._socket.close()
        self._process.kill()
        self._process.wait()


def _serve(rig: str) -> None:
    """Answer snapshots until the simulator's end of the socket closes."""
    import cv2

    from opaque_ros.rig.mujoco_arm import mujoco
    from opaque_ros.rig.rig_file import load_rig
    from opaque_ros.sim.mujoco.portrait import portrait_model, shells_only
    from opaque_ros.sim.scene import build_scene

    model = portrait_model(build_scene(load_rig(rig)), fine=False)
    data, simulator = mujoco.MjData(model), socket.socket(fileno=sys.stdin.fileno())
    with mujoco.Renderer(model, _SIZE[1], _SIZE[0], max_geom=1000) as renderer:
        while message := simulator.recv(_LARGEST_MESSAGE):
            joints, data.mocap_pos[0], blocks = json.loads(message)
            data.qpos[: len(joints)] = joints
            for name, pose in blocks.items():
                data.joint(name).qpos = pose
            mujoco.mj_kinematics(model, data)
            mujoco.mj_camlight(model, data)
            renderer.update_scene(data, "portrait", shells_only())
            picture = cv2.cvtColor(renderer.render(), cv2.COLOR_RGB2BGR)
            simulator.send(
                cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[1].tobytes()
            )


if __name__ == "__main__":
    with suppress(ConnectionError, KeyboardInterrupt):
        _serve(sys.argv[1])
