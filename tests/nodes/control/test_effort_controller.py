"""The stop under the real joint_trajectory_controller with an effort interface, as on the FR3.

ros2_control's mock hardware does not move under a torque, so it acts as an arm that somebody holds.
"""

from dataclasses import replace

import numpy as np
import pytest
import yaml

from opaque_ros.arm.control.braking import hold_trajectory
from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.nodes.bringup.node_sets import ros2_control_nodes
from opaque_ros.nodes.control.topic_hardware import TopicHardware
from tests.support.controllers import publish_mock_hardware
from tests.support.patient_rig import needs
from tests.support.running_nodes import running_nodes

pytestmark = [pytest.mark.system, needs("controller_manager")]

STIFFNESS = 600.0  # N·m/rad
NO_TORQUE = 1e-3  # N·m


class HeldArm:
    """`torques` has the largest torque of each of the controller's reports."""

    def __init__(self, client, arm):
        from control_msgs.msg import JointTrajectoryControllerState

        self.client, self.arm = client, arm
        self.hardware = TopicHardware(client.node, arm)
        self.torques = []
        client.node.create_subscription(
            JointTrajectoryControllerState, arm.controllers.state, self._on_state, 1
        )
        client.wait("the controller", lambda: self.torques and self.hardware.link.reachable, 120)

    def _on_state(self, state):
        self.torques.append(np.abs(state.output.effort).max(initial=0))

    def wait_for_torque(self, what, wanted, timeout=60):
        def reached():
            self.hardware.arm_brake.watch()
            return wanted(self.torques[-1])

        self.client.wait(what, reached, timeout)

    def next_torques(self):
        self.torques.clear()
        self.client.wait("more reports", lambda: len(self.torques) > 30)
        return self.torques

    def press(self, radians):
        """Start a slow motion, and wait until the set-point is this far from the joints."""
        start = np.array(self.arm.posture)
        positions = np.array([start, start + np.eye(7)[0]])
        times = np.array([0.0, 8.0])
        self.hardware.send(Trajectory(self.arm.joints, times, positions, np.zeros((2, 7))))
        self.wait_for_torque("the torque", lambda torque: torque > STIFFNESS * radians)

    def assert_a_stop_ends_the_torque(self):
        self.hardware.brake()
        self.wait_for_torque("no torque", lambda torque: torque < NO_TORQUE, timeout=20)
        assert max(self.next_torques()) < NO_TORQUE


def write_effort_controllers(arm, path):
    settings = {
        "joints": list(arm.joints),
        "command_interfaces": ["effort"],
        "state_interfaces": ["position", "velocity"],
        "gains": {joint: {"p": STIFFNESS} for joint in arm.joints},
    }
    path.write_text(yaml.safe_dump({arm.controllers.arm: {"ros__parameters": settings}}))


@pytest.fixture(scope="module")
def held(rig, tmp_path_factory):
    folder = tmp_path_factory.mktemp("effort")
    write_effort_controllers(rig.arm, folder / "controllers.yaml")
    arm = replace(rig.arm, ros2_control=str(folder / "controllers.yaml"))
    with running_nodes(folder, **ros2_control_nodes(arm)) as (client, _):
        publish_mock_hardware(client, arm, np.array([*arm.posture, 0.0, 0.0]), "effort")
        yield HeldArm(client, arm)


@pytest.mark.parametrize("radians", [0.03, 0.2], ids=["a little behind", "far behind"])
def test_a_stopped_arm_that_is_held_presses_on_nothing(held, radians):
    held.press(radians)
    held.assert_a_stop_ends_the_torque()


def test_a_hold_alone_keeps_the_last_torque_but_a_stop_releases_it(held):
    held.press(0.05)
    held.hardware.link.send(hold_trajectory(held.arm))
    held.client.wait("the hold", lambda: held.hardware.at_rest)
    assert min(held.next_torques()) > STIFFNESS * 0.04
    path_elsewhere = Trajectory.to_rest(held.arm.joints, np.zeros(7), 1.0)
    held.hardware.arm_brake.expect(path_elsewhere)
    held.assert_a_stop_ends_the_torque()
