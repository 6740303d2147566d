"""Measures whether the arm's path or timing reveals the robot's type.

Both types fetch the same block, with all the nodes running against MuJoCo at real time.

    python -m benchmarks.moveit_motion [--planner embedded] [--rig FILE]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree
from sensor_msgs.msg import JointState

from opaque_ros.arm.control.hardware import AT_REST
from opaque_ros.arm.kinematics import Kinematics
from opaque_ros.io.resources import shipped_path
from opaque_ros.nodes.bringup.local import local_rig
from opaque_ros.nodes.bringup.node_sets import simulated_nodes
from opaque_ros.nodes.clients.episodes import rounds_scored, start_episode
from opaque_ros.nodes.common import messages
from opaque_ros.nodes.common.clocks import to_seconds
from opaque_ros.rig.rig_file import load_rig
from opaque_ros.trial.state import Phase


class JointRecorder:
    """Keeps the arm's joint states as rows: the stamp, the highest speed, and the angles."""

    def __init__(self, client, joint_count):
        self.rows = []
        self._arm_joints = slice(joint_count)
        client.node.create_subscription(JointState, "joint_states", self._on_state, 100)

    def _on_state(self, state):
        speed = np.abs(state.velocity[self._arm_joints]).max()
        angles = state.position[self._arm_joints]
        self.rows.append((to_seconds(state.header.stamp), speed, *angles))


def record_round(client, recorder, kinematics, robot_type):
    """The tool's path in one round, interpolated between readings, and its seconds in motion."""
    client.request(messages.AbandonGame)
    client.request(messages.ClearTable)
    start_episode(client, shipped_path("policies", "tower-opaque.json"), robot_type)
    client.wait("the person's turn", lambda: client.trial.phase is Phase.PERSON)
    client.request(messages.PersonStacks, ("red",))
    recorder.rows.clear()
    client.wait("the round", lambda: rounds_scored(client), timeout=300)

    rows = np.array(recorder.rows)
    stamps, speeds, angles = rows[:, 0], rows[:, 1], rows[:, 2:]
    tool = kinematics.tool_path(angles)
    path = np.linspace(tool[:-1], tool[1:], 100).reshape(-1, 3)
    return path, np.diff(stamps)[speeds[1:] > AT_REST].sum()


def hausdorff_distance(one, other):
    """How far any point of either path is from the other path."""
    from_one, _ = KDTree(other).query(one)
    from_other, _ = KDTree(one).query(other)
    return max(from_one.max(), from_other.max())


def main():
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
            recorder, kinematics = JointRecorder(client, len(rig.arm.joints)), Kinematics(rig.arm)
            confused_path, confused_time = record_round(client, recorder, kinematics, "confused")
            capable_path, capable_time = record_round(client, recorder, kinematics, "capable")
    distance = hausdorff_distance(confused_path, capable_path)
    print(f"confused and capable: paths within {1000 * distance:.2f} mm")
    print(f"moving for {confused_time:.2f} s and {capable_time:.2f} s")


if __name__ == "__main__":
    main()
