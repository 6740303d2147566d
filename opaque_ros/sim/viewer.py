"""Draws the arm at work for the display, in a separate process that the physics never waits for.

The process is sent snapshots of either simulator's world, and renders them with MuJoCo.
"""

import json
import os
import socket
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress

from opaque_ros.errors import OpaqueError
from opaque_ros.rig.geometry import rounded
from opaque_ros.rig.rig_file import load_rig
from opaque_ros.sim.scene import build_scene
from opaque_ros.sim.simulation import Simulation

_WIDTH, _HEIGHT = 896, 560
_JPEG_QUALITY = 80
_MAX_MESSAGE_BYTES = 200_000


def snapshot(simulation: Simulation) -> bytes:
    """Where the joints, the person's hand, the goal marks and the blocks are.

    The numbers are rounded, so that a scene at rest gives equal snapshots and is not drawn again.
    """

    def all_rounded(values: Iterable[float]) -> list[float]:
        return [rounded(value) for value in values]

    positions, _ = simulation.world.joints()
    joints = all_rounded(positions.tolist())
    placed = [all_rounded(pose.position) for pose in (simulation.person.hand, *simulation.marks)]
    blocks = {
        block_id: all_rounded(state.pose.position + state.orientation)
        for block_id, state in simulation.world.blocks().items()
    }
    return json.dumps([joints, placed, blocks]).encode()


class Viewer:
    """Starts the process for the rig file `rig`. Only `close` blocks.

    Attributes:
        busy: whether a picture was asked for and has not been collected. Ask for one at a time.
    """

    def __init__(self, rig: str) -> None:
        # Each message arrives whole or not at all, so there is never half a picture to wait for.
        self._socket, child_socket = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._socket.setblocking(False)
        with child_socket:
            command = [sys.executable, "-m", __name__, rig]
            environment = os.environ | {"LP_NUM_THREADS": "0"}  # Mesa renders on one thread.
            self._process = subprocess.Popen(command, stdin=child_socket.fileno(), env=environment)
        # It would otherwise inherit the simulator's priority, which may be real-time.
        os.sched_setscheduler(self._process.pid, os.SCHED_IDLE, os.sched_param(0))
        self.busy = False

    def draw(self, snapshot: bytes) -> None:
        """Ask for the picture of a snapshot."""
        self.busy = True
        with suppress(ConnectionError):  # `picture` reports it.
            self._socket.send(snapshot)

    def picture(self) -> bytes | None:
        """The JPEG that was asked for, or None until it is ready.

        Raises:
            OpaqueError: when the process has ended.
        """
        try:
            jpeg = self._socket.recv(_MAX_MESSAGE_BYTES)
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
    """Answer each snapshot with a JPEG, until the simulator closes its end of the socket."""
    # Only this process needs MuJoCo. The simulator may be Gazebo.
    import cv2

    from opaque_ros.rig.mujoco_arm import ArmJoints, mujoco
    from opaque_ros.sim.mujoco.portrait import portrait_model, render

    scene = build_scene(load_rig(rig))
    model = portrait_model(scene, high_quality=False)
    data, arm_joints = mujoco.MjData(model), ArmJoints(model, scene.rig.arm)
    simulator = socket.socket(fileno=sys.stdin.fileno())
    with mujoco.Renderer(model, _HEIGHT, _WIDTH, max_geom=1000) as renderer:
        while message := simulator.recv(_MAX_MESSAGE_BYTES):
            joints, placed, blocks = json.loads(message)
            arm_joints.place(data, joints)
            data.mocap_pos[:] = placed
            for block_id, pose in blocks.items():
                data.joint(block_id).qpos = pose
            image = cv2.cvtColor(render(renderer, data), cv2.COLOR_RGB2BGR)
            _, jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
            simulator.send(jpeg.tobytes())


if __name__ == "__main__":
    with suppress(ConnectionError, KeyboardInterrupt):
        _serve(sys.argv[1])
