"""A few nodes on their own, and the simulator node standing in for a lab's drivers."""

import json
from contextlib import closing, contextmanager

import numpy as np
from sensor_msgs.msg import JointState

from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.cli.main import main
from opaque_ros.nodes.bringup.processes import NodeProcesses
from opaque_ros.nodes.clients.rig_client import RigClient
from opaque_ros.nodes.common.messages import CauseMishap
from opaque_ros.nodes.control.topic_hardware import TopicHardware

CORRUPTED = "corrupted_joint_states"
FINDINGS_OF_A_BUSY_MACHINE = ("too few to", "ynchronise the hosts")
"""What the preflight rightly says of a simulator that is starved of processor time."""


@contextmanager
def running_nodes(folder, **nodes):
    """Start each role with its parameters, and yield a client and the processes."""
    with closing(NodeProcesses(folder)) as processes:
        for role, parameters in nodes.items():
            processes.start(role, parameters)
        with closing(RigClient(processes.namespace, processes.domain, processes.check)) as client:
            yield client, processes


def address_options(processes):
    """The options with which a command reaches these nodes."""
    return ["--domain", str(processes.domain), "--namespace", processes.namespace]


def run_preflight(capsys, *words):
    """Run `opaque check`, and return its findings by item."""
    code = main(["check", "--json", "--compressed", "--reliable", *words])
    findings = json.loads(capsys.readouterr().out)["findings"]
    assert code == any(not finding["passed"] for finding in findings)
    return {finding["item"]: finding for finding in findings}


def failures(findings):
    return {item: finding["detail"] for item, finding in findings.items() if not finding["passed"]}


def assert_rig_is_sound(findings):
    """Only rates and delays may fail. test_preflight.py tests those limits without a clock."""
    for detail in failures(findings).values():
        assert any(words in detail for words in FINDINGS_OF_A_BUSY_MACHINE), detail


class SimulatedLab:
    """A lab's drivers, with an operator who guides the arm by hand."""

    def __init__(self, client, processes, rig):
        self.client, self.processes, self.rig = client, processes, rig
        self.options = address_options(processes)
        self.hardware = TopicHardware(client.node, rig.arm)
        client.wait("the simulator", lambda: not self.hardware.problem())

    def follow(self, trajectory):
        self.client.spin_for(0.1)
        end = self.hardware.latest.stamp + trajectory.times[-1] + 1.0
        self.hardware.send(trajectory)
        self.client.wait("the arm", lambda: self.hardware.latest.stamp > end)

    def move_joints(self, angles):
        self.follow(Trajectory.to_rest(self.rig.arm.joints, angles, 0.5))

    def set_finger_width(self, width):
        self.follow(Trajectory.to_rest(self.rig.arm.gripper.joints, np.full(2, width / 2), 0.3))

    @contextmanager
    def fault(self, start, end):
        self.client.request(CauseMishap, start)
        try:
            yield
        finally:
            self.client.request(CauseMishap, end)

    @contextmanager
    def corrupting(self, field, joint, value):
        """Pass the joint states on to the topic `CORRUPTED`, with one value replaced."""
        node = self.client.node
        publisher = node.create_publisher(JointState, CORRUPTED, 1)

        def corrupt(state):
            getattr(state, field)[state.name.index(joint)] = value
            publisher.publish(state)

        subscription = node.create_subscription(JointState, "joint_states", corrupt, 1)
        try:
            yield
        finally:
            node.destroy_subscription(subscription)
            node.destroy_publisher(publisher)


@contextmanager
def simulated_lab(folder, rig):
    with running_nodes(folder, simulator={"speed": 2.0}) as (client, processes):
        yield SimulatedLab(client, processes, rig)
