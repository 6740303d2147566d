"""Measures the running system in MuJoCo at real time: whether the arm's path or timing tells its
type.

python benchmarks/moveit_motion.py [--planner embedded] [--rig FILE]
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree
from sensor_msgs.msg import JointState

from opaque_ros.arm.control.hardware import AT_REST
from opaque_ros.arm.kinematics import Kinematics
from opaque_ros.io.resources import shipped_path
from opaque_ros.nodes.bringup.local import local_rig
from opaque_ros.nodes.bringup.node_sets import simulated_nodes
from opaque_ros.nodes.clients.rig_client import RigClient
from opaque_ros.nodes.clients.towers import rounds_scored, start_tower
from opaque_ros.nodes.common import messages
from opaque_ros.nodes.common.clocks import to_seconds
from opaque_ros.rig.rig_file import load_rig
from opaque_ros.trial.state import Phase


class Recorder:
    """Rows of arrival time, stamp, the fastest joint's speed, and the joint angles."""

    def __init__(self, client: RigClient) -> None:
        self.rows = []
        client.node.create_subscription(JointState, "joint_states", self._hear, 100)

    def _hear(self, state: JointState) -> None:
        speed = np.abs(state.velocity[:7]).max()
        self.rows.append(
            (time.monotonic(), to_seconds(state.header.stamp), speed, *state.position[:7])
        )


def begin_turn(client: RigClient, robot_type: str) -> None:
    client.request(messages.AbandonTower)
    client.request(messages.ClearTable)
    start_tower(client, shipped_path("policies", "tower-opaque.json"), robot_type)
    client.wait("the person's turn", lambda: client.trial.phase is Phase.PERSON)
    client.request(messages.PersonStacks, ("red",))


def trace(
    client: RigClient, recorder: Recorder, kinematics: Kinematics, robot_type: str
) -> tuple[np.ndarray, float]:
    """The tool's path through one turn, filled in between readings, and the seconds for which the
    arm moved.
    """
    begin_turn(client, robot_type)
    recorder.rows.clear()
    client.wait("the round", lambda: rounds_scored(client), 300)
    rows = np.array(recorder.rows)
    tool = np.array([kinematics.tool_pose(angles).position for angles in rows[:, 3:]])
    path = np.linspace(tool[:-1], tool[1:], 100).reshape(-1, 3)
    return path, np.diff(rows[:, 1])[rows[1:, 2] > AT_REST].sum()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--planner", default="moveit")
    parser.add_argument("--rig", default="simulation")
    arguments = parser.parse_args()
    rig = load_rig(arguments.rig)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        nodes = simulated_nodes(
            rig.path, folder / "events.sqlite", {}, {"planner": arguments.planner}, {"port": 0}
        )
        with local_rig(nodes, folder) as (client, _):
            recorder, kinematics = Recorder(client), Kinematics(rig.arm)
            (one, first), (other, second) = (
                trace(client, recorder, kinematics, kind) for kind in ("confused", "capable")
            )
            apart = max(KDTree(one).query(other)[0].max(), KDTree(other).query(one)[0].max())
            print(
                f"confused and capable: paths within {1000 * apart:.2f} mm; moving {first:.2f} s "
                f"and {second:.2f} s"
            )


if __name__ == "__main__":
    main()
