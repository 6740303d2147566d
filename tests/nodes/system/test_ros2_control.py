"""Whole jobs under real ros2_control: MoveIt's stock Panda controllers, speed scaling, and fake
hardware.
"""

import json
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import yaml
from std_msgs.msg import String

from opaque_ros.cli.main import main
from opaque_ros.nodes.bringup.node_sets import ROS2_CONTROL_NODES
from opaque_ros.nodes.bringup.processes import NodeProcesses
from opaque_ros.nodes.clients.rig_client import RigClient
from opaque_ros.nodes.common.messages import ScaleSpeed
from opaque_ros.nodes.common.node import LATCHED
from opaque_ros.rig.urdf import resolve
from opaque_ros.trial.events import Cause
from tests.support.live_rig import live_rig
from tests.support.patient_rig import needs

pytestmark = needs("controller_manager", "moveit")


@pytest.fixture
def stock_rig(edited_rig, tmp_path, monkeypatch):
    """A rig with the shipped arm file for MoveIt's stock controllers, which are started in place of
    ours.
    """
    stock = yaml.safe_load(
        resolve(
            "package://moveit_resources_panda_moveit_config/config/ros2_controllers.yaml"
        ).read_text()
    )
    path = tmp_path / "stock.yaml"
    path.write_text(
        yaml.safe_dump({f"/**/{node}": parameters for node, parameters in stock.items()})
    )
    manager, spawner = ROS2_CONTROL_NODES.values()
    monkeypatch.setitem(
        ROS2_CONTROL_NODES, "controller_manager", replace(manager, parameter_file=str(path))
    )
    monkeypatch.setitem(
        ROS2_CONTROL_NODES,
        "spawner",
        replace(spawner, arguments=(*spawner.arguments[:-1], str(path))),
    )
    return edited_rig("arm: panda", "arm: panda-ros2-control")


def test_the_stock_controllers_carry_a_block_also_when_slowed_and_stopped(
    stock_rig, tmp_path, capsys
):
    with live_rig(
        tmp_path, 1.0, {"controllers": "ros2_control"}, {"planner": "moveit"}, stock_rig
    ) as live:
        live.begin()
        where = ["--domain", str(live.processes.domain), "--namespace", live.processes.namespace]
        assert main(["check", stock_rig, "--compressed", "--reliable", *where]) == 0
        assert "warn limits" in capsys.readouterr().out
        live.client.request(ScaleSpeed, 0.5)
        live.set_arm_moving()
        live.client.trigger("stop")
        assert live.paused() is Cause.STOPPED
        assert live.assert_still().backwards < 0.001
        live.client.request(ScaleSpeed, 1.0)
        live.assert_one_round_follows()


def test_a_dry_run_takes_fake_hardware_through_the_jobs(stock_rig, rig, tmp_path, capsys):
    from opaque_ros.nodes.sim.ros2_control import controlled_description

    closed = controlled_description(rig.arm, np.array([0, -0.785, 0, -2.356, 0, 1.571, 0.785, 0.0]))
    fake = closed.replace(
        "joint_state_topic_hardware_interface/JointStateTopicSystem",
        "mock_components/GenericSystem",
    )
    with closing(NodeProcesses(tmp_path)) as processes:
        for role in ROS2_CONTROL_NODES:
            processes.start(role, {})
        with closing(RigClient(processes.namespace, processes.domain, processes.check)) as client:
            client.node.create_publisher(String, "robot_description", LATCHED).publish(
                String(data=fake)
            )
            client.wait("the controllers", lambda: processes.running["spawner"].poll() == 0, 120)
            where = ["--domain", str(processes.domain), "--namespace", processes.namespace]
            assert (
                main(
                    [
                        "dry-run",
                        stock_rig,
                        "--only",
                        "blue",
                        "--planner",
                        "embedded",
                        "--json",
                        *where,
                    ]
                )
                == 0
            )
    ran = json.loads(capsys.readouterr().out)
    assert ([(job["supply"], job["tower"]) for job in ran["jobs"]], ran["gripper"]) == (
        [(1, 1), (2, 3), (3, 5)],
        True,
    )


def test_a_dry_run_refuses_the_simulators_hardware_which_could_be_anything(tmp_path, capsys):
    with closing(NodeProcesses(tmp_path)) as processes:
        for role, parameters in {
            "simulator": {"controllers": "ros2_control"},
            **{role: {} for role in ROS2_CONTROL_NODES},
        }.items():
            processes.start(role, parameters)
        assert processes.running["spawner"].wait(120) == 0
        assert (
            main(
                [
                    "dry-run",
                    "simulation",
                    "--domain",
                    str(processes.domain),
                    "--namespace",
                    processes.namespace,
                ]
            )
            == 1
        )
    assert "JointStateTopicSystem, which is not known to be fake" in capsys.readouterr().err
