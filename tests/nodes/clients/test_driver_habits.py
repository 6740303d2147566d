"""The preflight and the arm's hardware interface, beside drivers with real ones' habits."""

from contextlib import closing, suppress
from dataclasses import replace

import numpy as np
import pytest
from rclpy.node import Node
from sensor_msgs.msg import JointState

from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.errors import OpaqueError
from opaque_ros.io.resources import shipped_path
from opaque_ros.nodes.clients.preflight import arm_checks
from opaque_ros.nodes.clients.preflight.camera_checks import measure_delay
from opaque_ros.nodes.clients.preflight.checklist import Preflight
from opaque_ros.nodes.clients.preflight.findings import run_check
from opaque_ros.nodes.clients.rig_client import RigClient
from opaque_ros.nodes.clients.sampling import JointSampler
from opaque_ros.nodes.common.images import CameraTopic
from opaque_ros.nodes.common.messages import SimulatedFault
from opaque_ros.nodes.control import topic_hardware
from opaque_ros.nodes.control.topic_hardware import TopicHardware
from opaque_ros.rig.arm_file import load_arm
from opaque_ros.rig.rig_file import load_rig
from tests.support.camera_driver import FakeCamera
from tests.support.running_nodes import CORRUPTED, running_nodes, simulated_lab

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def lab(tmp_path_factory, rig):
    with simulated_lab(tmp_path_factory.mktemp("drivers"), rig) as lab:
        yield lab


@pytest.fixture(autouse=True)
def patient_discovery(monkeypatch):
    monkeypatch.setattr(RigClient, "discovery_timeout", 60)


def with_topics(arm, **topics):
    return replace(arm, controllers=replace(arm.controllers, **topics))


def test_joint_states_that_are_only_relayed_give_a_warning(lab, rig):
    """franka_ros2's `joint_states` comes from a joint_state_publisher."""
    node = lab.client.node
    relay = Node("joint_state_publisher", namespace=node.get_namespace(), context=node.context)
    publisher = relay.create_publisher(JointState, "relayed", 1)
    relay.create_subscription(JointState, "joint_states", publisher.publish, 1)
    sampler = JointSampler(lab.client, with_topics(rig.arm, joint_states="relayed"))
    expected = f"is only joint_state_publisher's relay of {node.get_namespace()}/joint_states"
    try:
        lab.client.wait("the warning", lambda: expected in sampler.relay_warning())
    finally:
        relay.destroy_node()
    assert not JointSampler(lab.client, rig.arm).relay_warning()
    fr3 = load_arm(shipped_path("config", "arms", "fr3.yaml"))
    assert fr3.controllers.joint_states == "franka/joint_states"


@pytest.mark.parametrize(
    ("off", "on", "name"),
    [
        (SimulatedFault.CONTROLLER_OFF, SimulatedFault.CONTROLLER_ON, "panda_arm_controller"),
        (SimulatedFault.GRIPPER_OFF, SimulatedFault.GRIPPER_ON, "panda_gripper"),
    ],
)
def test_an_inactive_controller_fails_with_the_command_that_activates_it(lab, rig, off, on, name):
    command = f"set_controller_state {name} active"
    with lab.fault(off, on), pytest.raises(OpaqueError, match=command):
        arm_checks.check_controllers(lab.client, rig, "embedded")


def test_the_embedded_planner_is_refused_a_gripper_that_has_only_an_action(lab, rig, monkeypatch):
    monkeypatch.setattr(topic_hardware, "GRIPPER_TRAJECTORY", "nobody_listens")
    hardware = TopicHardware(lab.client.node, rig.arm)
    lab.client.wait("the arm's controller", lambda: hardware.link.reachable)
    assert "embedded planner cannot reach this gripper" in hardware.missing_controller()


@pytest.mark.parametrize(
    ("field", "joint", "value"),
    [
        ("position", "panda_finger_joint1", np.nan),
        ("position", "panda_joint3", np.nan),
        ("position", "panda_joint1", np.inf),
        ("velocity", "panda_joint7", -np.inf),
    ],
)
def test_a_reading_that_is_not_finite_fails_by_name(lab, rig, field, joint, value):
    arm = with_topics(rig.arm, joint_states=CORRUPTED, finger_states=CORRUPTED)
    expected = f"{field} of {joint} from {CORRUPTED}"
    with lab.corrupting(field, joint, value):
        hardware = TopicHardware(lab.client.node, arm)
        lab.client.wait("the problem", lambda: expected in hardware.problem())
        with pytest.raises(OpaqueError, match=expected):
            hardware.read()
        with pytest.raises(OpaqueError, match=expected):
            JointSampler(lab.client, arm).sample()


def test_an_xarms_slow_reports_fail_with_its_setting_however_many_messages_they_take(lab, rig):
    """Its gripper is silent. Here each joint has a message of its own, 35 a second in all."""
    node = lab.client.node
    publisher = node.create_publisher(JointState, "xarm/joint_states", 10)

    def report():
        for joint, position in zip(rig.arm.joints, rig.arm.posture, strict=True):
            publisher.publish(JointState(name=[joint], position=[position]))

    timer = node.create_timer(0.2, report)
    arm = with_topics(rig.arm, joint_states=publisher.topic, finger_states=publisher.topic)
    preflight = Preflight(lab.client, replace(rig, arm=arm), {}, "embedded", camera=None)
    finding = run_check("joint states", preflight._check_joint_states)
    node.destroy_timer(timer)
    assert not finding.passed
    assert "`report_type:=dev`" in finding.detail


def test_a_joint_that_measures_no_velocity_does_not_pass_for_still(lab, rig):
    with lab.corrupting("velocity", "panda_joint7", np.nan):
        hardware = TopicHardware(lab.client.node, with_topics(rig.arm, joint_states=CORRUPTED))
        lab.client.wait("a reading", lambda: hardware.latest)
        home = hardware.latest.positions
        lab.hardware.send(Trajectory.to_rest(rig.arm.joints, home + np.eye(7)[6], 6.0))
        lab.client.wait("its speed", lambda: hardware.latest.velocities[6] > 0.05)
    lab.move_joints(home)


def test_without_priority_only_a_slow_or_a_simulated_arm_passes(lab, rig):
    lab.client.wait("the simulator", lambda: lab.client.truth)
    assert "Only a simulated arm" in arm_checks.check_latency(lab.client, rig, realtime=False)
    with closing(RigClient("no_simulator", lab.processes.domain)) as real:
        with pytest.raises(OpaqueError, match=r"rtprio limit to 10.*`tool_speed: 0.1`"):
            arm_checks.check_latency(real, rig, realtime=False)
        assert arm_checks.check_latency(real, load_rig("lab"), realtime=False).endswith("100 ms")


def test_flashing_a_screen_tells_usb_cams_lag_from_its_delay(tmp_path):
    topic = CameraTopic("image_raw", compressed=False, reliable=True)
    with (
        running_nodes(tmp_path) as (client, _),
        closing(FakeCamera(client.node, topic.name)) as camera,
    ):
        camera.stamp_at = lambda now: now - 0.8

        def flash(white):
            camera.screen_is_white = white

        def finds_the_lag():
            with suppress(OpaqueError):
                measured = measure_delay(client, topic, flash)
                return measured.lag and measured.lag - measured.delay == pytest.approx(0.8, abs=0.2)
            return False

        # A busy moment spoils one measurement, and a user would then try again too.
        client.wait("a good measurement", finds_the_lag, timeout=180)
