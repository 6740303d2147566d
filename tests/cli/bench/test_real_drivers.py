"""The arm's part of `opaque check` and `opaque teach`, beside drivers with real ones' habits."""

import builtins
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from rclpy.node import Node
from sensor_msgs.msg import JointState

from opaque_ros.arm.trajectory import Trajectory
from opaque_ros.cli.main import main
from opaque_ros.errors import OpaqueError
from opaque_ros.io.resources import shipped_path
from opaque_ros.nodes.bringup.processes import NodeProcesses
from opaque_ros.nodes.clients import sampling
from opaque_ros.nodes.clients.dry_run import joints_if_fake
from opaque_ros.nodes.clients.preflight.arm_checks import ArmChecks
from opaque_ros.nodes.clients.preflight.findings import CheckWarning
from opaque_ros.nodes.clients.rig_client import RigClient
from opaque_ros.nodes.common.messages import CauseMishap, SimulatedFault
from opaque_ros.nodes.control.topic_hardware import TopicHardware
from opaque_ros.rig.arm_file import load_arm
from opaque_ros.rig.rig_file import load_rig


@pytest.fixture(scope="module")
def lab(tmp_path_factory, rig):
    with closing(NodeProcesses(tmp_path_factory.mktemp("drivers"))) as processes:
        processes.start("simulator", {"speed": 2.0})
        with closing(RigClient(processes.namespace, processes.domain, processes.check)) as client:
            hardware = TopicHardware(client.node, rig.arm)
            client.wait("the simulator", lambda: not hardware.trouble())
            where = ["--domain", str(processes.domain), "--namespace", processes.namespace]
            yield SimpleNamespace(client=client, hardware=hardware, where=where)


@pytest.fixture(autouse=True)
def any_pace(monkeypatch):
    monkeypatch.setattr("opaque_ros.nodes.clients.preflight.arm_checks._MIN_STATE_RATE", 0)
    monkeypatch.setattr(sampling, "DISCOVERY", 60)


def with_names(rig, **names):
    return replace(rig, arm=replace(rig.arm, controllers=replace(rig.arm.controllers, **names)))


def guide(lab, joints, positions):
    end = lab.hardware.latest.stamp + 1.5
    lab.hardware.send(Trajectory.to_rest(joints, np.array(positions), 0.5))
    lab.client.wait("the arm", lambda: lab.hardware.latest.stamp > end)


@contextmanager
def mishap(lab, on, off):
    lab.client.request(CauseMishap, on)
    try:
        yield
    finally:
        lab.client.request(CauseMishap, off)


@contextmanager
def spoiling(lab, field, joint, value):
    """Passes the joint states on as `spoilt`, with one value replaced."""
    node = lab.client.node
    publisher = node.create_publisher(JointState, "spoilt", 1)

    def spoil(state):
        getattr(state, field)[state.name.index(joint)] = value
        publisher.publish(state)

    subscription = node.create_subscription(JointState, "joint_states", spoil, 1)
    try:
        yield
    finally:
        node.destroy_subscription(subscription)
        node.destroy_publisher(publisher)


def test_a_topic_that_is_only_a_relay_is_warned_of(lab, rig):
    """franka_ros2's `joint_states` comes from a joint_state_publisher."""
    node = lab.client.node
    relay = Node("joint_state_publisher", namespace=node.get_namespace(), context=node.context)
    relay.create_subscription(
        JointState, "joint_states", relay.create_publisher(JointState, "relayed", 1).publish, 1
    )
    node.executor.add_node(relay)
    try:
        with pytest.raises(
            CheckWarning,
            match=r"relayed is only joint_state_publisher's relay of /\w+/joint_states",
        ):
            ArmChecks(
                lab.client, with_names(rig, joint_states="relayed"), "embedded", 3
            ).joint_states()
    finally:
        node.executor.remove_node(relay)
        relay.destroy_node()
    assert (
        load_arm(shipped_path("config", "arms", "fr3.yaml")).controllers.joint_states
        == "franka/joint_states"
    )


@pytest.mark.parametrize(
    ("off", "on", "name"),
    [
        (SimulatedFault.CONTROLLER_OFF, SimulatedFault.CONTROLLER_ON, "panda_arm_controller"),
        (SimulatedFault.GRIPPER_OFF, SimulatedFault.GRIPPER_ON, "panda_gripper"),
    ],
)
def test_an_inactive_controller_is_refused(lab, rig, off, on, name):
    with (
        mishap(lab, off, on),
        pytest.raises(OpaqueError, match=f"set_controller_state {name} active"),
    ):
        ArmChecks(lab.client, rig, "embedded", 3).controllers()


def test_the_embedded_planner_is_refused_a_gripper_that_has_only_an_action(lab, rig, monkeypatch):
    monkeypatch.setattr(
        "opaque_ros.nodes.control.topic_hardware.GRIPPER_TRAJECTORY", "nobody_listens"
    )
    monkeypatch.setattr(sampling, "DISCOVERY", 1.0)
    with pytest.raises(OpaqueError, match="embedded planner cannot reach this gripper"):
        ArmChecks(lab.client, rig, "embedded", 3).controllers()


def test_limits_that_are_not_stated_or_not_applied_are_warned_of(lab, rig):
    with pytest.raises(CheckWarning, match="no `braking` limit for panda_joint1"):
        ArmChecks(
            lab.client, replace(rig, arm=replace(rig.arm, braking={})), "embedded", 3
        ).limits()
    with pytest.raises(CheckWarning, match="may ignore `effort: 30`"):
        ArmChecks(
            lab.client,
            with_names(rig, gripper="robotiq_gripper_controller/gripper_cmd"),
            "moveit",
            3,
        ).limits()


def test_teach_records_neither_a_frozen_pose_nor_one_in_mid_air(
    lab, rig, tmp_path, capsys, monkeypatch
):
    guide(lab, rig.arm.gripper.joints, [0.02, 0.02])
    home = lab.hardware.latest.positions

    def operator():
        guide(lab, rig.arm.joints, home + np.eye(7)[0] * 0.1)
        yield ""
        lab.client.request(CauseMishap, SimulatedFault.JOINTS_ON)
        yield from ("", "q")

    answers, path = operator(), tmp_path / "lab.yaml"
    monkeypatch.setattr(builtins, "input", lambda _: next(answers))
    with mishap(lab, SimulatedFault.JOINTS_FROZEN, SimulatedFault.JOINTS_ON):
        assert main(["teach", str(path), "--arm", "panda", "--only", "tower", *lab.where]) == 0
    frozen, hanging = (
        line for line in capsys.readouterr().out.splitlines() if "Not recorded" in line
    )
    assert "the joint states have not followed the arm" in frozen
    assert "hangs in mid-air, 276 mm above the table" in hanging
    assert load_rig(str(path)).tower == load_rig("lab").tower


@pytest.mark.parametrize(
    ("field", "joint", "value"),
    [
        ("position", "panda_finger_joint1", np.nan),
        ("position", "panda_joint3", np.nan),
        ("position", "panda_joint1", np.inf),
        ("velocity", "panda_joint7", -np.inf),
    ],
)
def test_a_reading_that_is_not_finite_fails_by_name(
    lab, rig, field, joint, value, tmp_path, capsys, monkeypatch
):
    arm_file = tmp_path / "arm.yaml"
    arm_file.write_text(
        shipped_path("config", "arms", "panda.yaml")
        .read_text()
        .replace(": joint_states", ": spoilt")
    )
    spoilt, named = (
        with_names(rig, joint_states="spoilt", finger_states="spoilt"),
        f"{field} of {joint} from spoilt",
    )
    monkeypatch.setattr(builtins, "input", lambda _: "")
    with spoiling(lab, field, joint, value):
        hardware = TopicHardware(lab.client.node, spoilt.arm)
        lab.client.wait("the fault", lambda: named in hardware.trouble())
        with pytest.raises(OpaqueError, match=named):
            hardware.read()
        with pytest.raises(OpaqueError, match=named):
            ArmChecks(lab.client, spoilt, "embedded", 3).joint_states()
        with ThreadPoolExecutor(1) as relay:
            ended = threading.Event()
            relay.submit(lab.client.within, 120, ended.is_set)
            try:
                assert (
                    main(["teach", str(tmp_path / "lab.yaml"), "--arm", str(arm_file), *lab.where])
                    == 1
                )
            finally:
                ended.set()
    assert named in capsys.readouterr().err


def test_a_joint_that_measures_no_velocity_does_not_pass_for_still(lab, rig):
    with spoiling(lab, "velocity", "panda_joint7", np.nan):
        hardware = TopicHardware(lab.client.node, with_names(rig, joint_states="spoilt").arm)
        lab.client.wait("a reading", lambda: hardware.latest)
        home = hardware.latest.positions
        lab.hardware.send(Trajectory.to_rest(rig.arm.joints, home + np.eye(7)[6], 6.0))
        lab.client.wait("its speed", lambda: hardware.latest.velocities[6] > 0.05)
    guide(lab, rig.arm.joints, home)


def test_without_priority_only_a_slow_or_a_simulated_arm_passes(lab, rig, monkeypatch):
    monkeypatch.setattr(
        "opaque_ros.nodes.clients.preflight.arm_checks.priority_allowed", lambda: False
    )
    lab.client.wait("the simulator", lambda: lab.client.truth)
    assert "Only a simulated arm" in ArmChecks(lab.client, rig, "embedded", 3).priority()
    with closing(RigClient("no_simulator", int(lab.where[1]))) as real:
        with pytest.raises(OpaqueError, match=r"rtprio limit to 10.*`tool_speed: 0.1`"):
            ArmChecks(real, rig, "embedded", 3).priority()
        assert ArmChecks(real, load_rig("lab"), "embedded", 3).priority().endswith("100 ms")


def test_teach_and_dry_run_refuse_a_rig_that_hangs_in_mid_air(lab, edited_rig, capsys, monkeypatch):
    path = edited_rig("tower: {x: 0.55, y: 0.0}", "tower: {x: 0.55, y: 0.0, z: 0.3}")
    monkeypatch.setattr(builtins, "input", lambda _: "q")
    for command in ("teach", "dry-run"):
        assert main([command, path, *lab.where]) == 2
        assert "tower at (x 0.55, y 0, z 0.3) hangs in mid-air" in capsys.readouterr().err


def test_a_dry_run_refuses_hardware_that_it_cannot_show_to_be_fake(lab, capsys, monkeypatch):
    monkeypatch.setattr(sampling, "DISCOVERY", 0.5)
    before = lab.hardware.latest.positions
    assert main(["dry-run", "simulation", "--planner", "embedded", *lab.where]) != 0
    assert "cannot be shown to be fake" in capsys.readouterr().err
    assert lab.hardware.latest.positions == pytest.approx(before, abs=1e-3)


def test_hardware_is_fake_only_when_all_of_it_is(rig):
    def component(plugin, joints):
        interfaces = [SimpleNamespace(name=f"{joint}/position") for joint in joints]
        return SimpleNamespace(name="cell", plugin_name=plugin, command_interfaces=interfaces)

    arm = component("mock_components/GenericSystem", rig.arm.joints)
    assert joints_if_fake([arm], rig.arm) == set(rig.arm.joints)
    with pytest.raises(
        OpaqueError, match="RobotiqGripperHardwareInterface, which is not known to be fake"
    ):
        joints_if_fake(
            [arm, component("robotiq_driver/RobotiqGripperHardwareInterface", ["knuckle"])], rig.arm
        )
    with pytest.raises(OpaqueError, match="no fake hardware has panda_joint7"):
        joints_if_fake([component("mock_components/GenericSystem", rig.arm.joints[:6])], rig.arm)
