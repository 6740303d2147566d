"""The stop under the real joint_trajectory_controller with an effort interface, as the FR3's has.

ros2_control's mock hardware does not move under a torque, so it is an arm that somebody holds.
"""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import yaml
from std_msgs.msg import String

from opaque_ros.arm.control.braking import hold_trajectory
from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.io.resources import shipped_path
from opaque_ros.nodes.bringup.node_sets import ROS2_CONTROL_NODES
from opaque_ros.nodes.bringup.processes import NodeProcesses
from opaque_ros.nodes.clients.rig_client import RigClient
from opaque_ros.nodes.common.node import LATCHED
from opaque_ros.nodes.control.topic_hardware import TopicHardware
from tests.support.patient_rig import needs

pytestmark = needs("controller_manager")

STIFFNESS = 600.0


def effort_controllers(arm, path):
    settings = yaml.safe_load(
        shipped_path("config", "ros2_control", "controllers.yaml").read_text()
    )
    controller = settings[f"/**/{arm.controllers.arm}"]["ros__parameters"]
    del controller["constraints"]
    controller["command_interfaces"] = ["effort"]
    controller["gains"] = {joint: {"p": STIFFNESS} for joint in arm.joints}
    path.write_text(yaml.safe_dump(settings))
    return str(path)


def held_arm(arm):
    from opaque_ros.nodes.sim.ros2_control import controlled_description

    description = controlled_description(arm, np.array([*arm.posture, 0.0]))
    mock = description.replace(
        "joint_state_topic_hardware_interface/JointStateTopicSystem",
        "mock_components/GenericSystem",
    )
    return mock.replace(
        'command_interface name="position"', 'command_interface name="effort"', len(arm.joints)
    )


class Bench:
    def __init__(self, client, arm):
        from control_msgs.msg import JointTrajectoryControllerState

        self.client, self.arm, self.hardware, self.torques = (
            client,
            arm,
            TopicHardware(client.node, arm),
            [],
        )
        client.node.create_subscription(
            JointTrajectoryControllerState,
            arm.controllers.state,
            lambda state: self.torques.append(np.abs(state.output.effort).max(initial=0)),
            1,
        )
        client.wait("the controller", lambda: self.torques and self.hardware.link.reachable, 120)

    def press(self, radians):
        """Set out on a slow motion, until the set-point is this far from the joints."""
        start, goal = np.array(self.arm.posture), np.array(self.arm.posture) + np.eye(7)[0]
        self.hardware.send(
            Trajectory(
                self.arm.joints, np.array([0.0, 8.0]), np.array([start, goal]), np.zeros((2, 7))
            )
        )
        self.client.wait(
            "the torque",
            lambda: self.hardware.stops.watch() or self.torques[-1] > STIFFNESS * radians,
        )

    def stop_and_await_no_torque(self):
        self.hardware.brake()
        self.client.wait(
            "no torque", lambda: self.hardware.stops.watch() or self.torques[-1] < 1e-3, 20
        )
        self.torques.clear()
        self.client.wait("more reports", lambda: len(self.torques) > 30)
        assert max(self.torques) < 1e-3


@pytest.fixture(scope="module")
def bench(rig, tmp_path_factory):
    folder = tmp_path_factory.mktemp("effort")
    settings, (manager, spawner) = (
        effort_controllers(rig.arm, folder / "controllers.yaml"),
        ROS2_CONTROL_NODES.values(),
    )
    with pytest.MonkeyPatch.context() as patch, closing(NodeProcesses(folder)) as processes:
        patch.setitem(
            ROS2_CONTROL_NODES, "controller_manager", replace(manager, parameter_file=settings)
        )
        patch.setitem(
            ROS2_CONTROL_NODES,
            "spawner",
            replace(spawner, arguments=(*spawner.arguments[:-1], settings)),
        )
        for role in ROS2_CONTROL_NODES:
            processes.start(role, {})
        with closing(RigClient(processes.namespace, processes.domain, processes.check)) as client:
            client.node.create_publisher(String, "robot_description", LATCHED).publish(
                String(data=held_arm(rig.arm))
            )
            yield Bench(client, rig.arm)


@pytest.mark.parametrize("radians", [0.03, 0.2], ids=["a little behind", "far behind"])
def test_a_stopped_arm_that_is_held_presses_on_nothing(bench, radians):
    bench.press(radians)
    bench.stop_and_await_no_torque()


def test_nor_does_it_after_a_hold_which_by_itself_keeps_the_last_torque(bench):
    bench.press(0.05)
    bench.hardware.link.send(hold_trajectory(bench.arm))
    bench.client.wait("the hold", lambda: bench.hardware.stops.still)
    bench.torques.clear()
    bench.client.wait("more reports", lambda: len(bench.torques) > 30)
    assert min(bench.torques) > STIFFNESS * 0.04
    bench.hardware.stops.expect(
        Trajectory.to_rest(bench.arm.joints, np.zeros(7), 1.0)
    )  # A path that it is not on.
    bench.stop_and_await_no_torque()
