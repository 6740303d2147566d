"""Whole jobs under real ros2_control, with MoveIt's stock Panda controllers."""

import json
from dataclasses import replace

import numpy as np
import pytest

from opaque_ros.cli.main import main
from opaque_ros.nodes.bringup.node_sets import ros2_control_nodes
from opaque_ros.nodes.clients.rig_client import RigClient
from opaque_ros.nodes.common.messages import ScaleSpeed
from opaque_ros.nodes.control.backends import connect_hardware
from opaque_ros.rig.arm_file import ControllerNames
from opaque_ros.rig.rig_file import load_rig
from opaque_ros.trial.events import Cause
from tests.support.controllers import publish_mock_hardware
from tests.support.live_rig import live_rig
from tests.support.patient_rig import needs
from tests.support.running_nodes import (
    address_options,
    assert_rig_is_sound,
    run_preflight,
    running_nodes,
)

pytestmark = [pytest.mark.system, needs("controller_manager", "moveit")]

STOCK_START = np.array([0, -0.785, 0, -2.356, 0, 1.571, 0.785, 0.0, 0.0])


@pytest.fixture
def stock_rig(edited_rig):
    """The path of a rig whose arm file names the stock controllers' parameters."""
    return edited_rig("arm: panda", "arm: panda-ros2-control")


@pytest.fixture(autouse=True)
def patient_discovery(monkeypatch):
    monkeypatch.setattr(RigClient, "discovery_timeout", 60)


def wait_for_controllers(client, processes):
    client.wait("the controllers", lambda: processes.running["spawner"].poll() == 0, 120)


def test_the_stock_controllers_carry_a_block_even_when_slowed_and_stopped(
    stock_rig, tmp_path, capsys
):
    simulator, arm = {"controllers": "ros2_control"}, {"planner": "moveit"}
    with live_rig(tmp_path, 1.0, simulator, arm, stock_rig) as live:
        live.new_tower()
        findings = run_preflight(capsys, stock_rig, *address_options(live.processes))
        assert_rig_is_sound(findings)
        assert findings["limits"]["warning"]
        live.client.request(ScaleSpeed, 0.5)
        live.set_arm_moving()
        live.stop()
        assert live.pause_cause() is Cause.STOPPED
        assert live.assert_still().backwards < 0.001
        live.client.request(ScaleSpeed, 1.0)
        live.assert_round_completes_after_resume()


def test_a_dry_run_takes_fake_hardware_through_the_jobs(stock_rig, rig, tmp_path, capsys):
    options = ["--planner", "embedded", "--json"]
    controllers = ros2_control_nodes(load_rig(stock_rig).arm)
    with running_nodes(tmp_path, **controllers) as (client, processes):
        publish_mock_hardware(client, rig.arm, STOCK_START)
        wait_for_controllers(client, processes)
        for part in ("blue", "plane"):
            command = ["dry-run", stock_rig, "--only", part, *options]
            assert main([*command, *address_options(processes)]) == 0
    report, in_plane = map(json.loads, capsys.readouterr().out.splitlines())
    assert (len(in_plane["plane"]), in_plane["plane"][-1]["tool"]) == (7, [*rig.home.position])
    assert [(job["supply"], job["tower"]) for job in report["jobs"]] == [(1, 1), (2, 3), (3, 5)]
    assert report["gripper"]


def test_real_controllers_take_the_arm_files_names_and_run_a_jaw_by_trajectory(tmp_path):
    rig = load_rig("so101")
    names = ControllerNames("left/arm", "left/jaw/follow_joint_trajectory", "left/q", "left/jaw_q")
    rig = replace(rig, arm=replace(rig.arm, controllers=names))
    with running_nodes(tmp_path, **ros2_control_nodes(rig.arm)) as (client, _):
        publish_mock_hardware(client, rig.arm, np.array([*rig.arm.posture, 0.0]))
        hardware = connect_hardware(client.node, rig, "embedded")
        client.wait("the controllers", lambda: not hardware.problem(), 120)
        goal = hardware.grip(0.2, effort=1.0)
        client.wait("the jaw", lambda: goal.ended() and abs(hardware.latest.finger - 0.2) < 1e-6)
        assert not goal.failure


def test_a_dry_run_refuses_the_simulators_hardware_which_could_be_anything(rig, tmp_path, capsys):
    nodes = {"simulator": {"controllers": "ros2_control"}, **ros2_control_nodes(rig.arm)}
    with running_nodes(tmp_path, **nodes) as (client, processes):
        wait_for_controllers(client, processes)
        assert main(["dry-run", "simulation", *address_options(processes)]) == 1
    assert "JointStateTopicSystem, which is not known to be fake" in capsys.readouterr().err
