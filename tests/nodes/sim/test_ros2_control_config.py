from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from opaque_ros.errors import InputError
from opaque_ros.nodes.sim.ros2_control_config import controller_parameters, hardware_description
from opaque_ros.rig.arm_file import ControllerNames
from opaque_ros.rig.urdf import read_description


def parameters(arm, **changes):
    controllers, file = controller_parameters(replace(arm, **changes))
    nodes = {name.removeprefix("/**/"): node["ros__parameters"] for name, node in file.items()}
    return controllers, nodes


def test_a_trajectory_controller_runs_a_jaw_and_has_no_tolerance_to_let_go_at(rig):
    names = ControllerNames(gripper="jaw/follow_joint_trajectory")
    controllers, nodes = parameters(rig.arm, controllers=names, tolerance=0.03)
    assert controllers == ["joint_state_broadcaster", "arm_controller", "jaw"]
    assert nodes["controller_manager"]["jaw"]["type"].endswith("/JointTrajectoryController")
    assert "constraints" not in nodes["jaw"]
    assert nodes["arm_controller"]["constraints"]["panda_joint4"]["goal"] == 0.03


def test_an_arms_own_file_replaces_the_sections_that_it_has(rig, tmp_path):
    own = tmp_path / "own.yaml"
    own.write_text(
        "controller_manager: {ros__parameters: {update_rate: 500}}\n"
        "/lab/gripper_controller: {ros__parameters: {joint: thumb}}\n"
    )
    _, nodes = parameters(rig.arm, ros2_control=str(own))
    assert nodes["controller_manager"]["update_rate"] == 500
    assert nodes["gripper_controller"] == {"joint": "thumb"}
    assert nodes["panda_arm_controller"]["joints"] == list(rig.arm.joints)
    own.write_text("update_rate: 500")
    with pytest.raises(InputError, match=r"own\.yaml: expected a ROS parameter file"):
        parameters(rig.arm, ros2_control=str(own))


def test_the_real_hardware_in_a_labs_urdf_is_never_started_by_a_simulation(rig, tmp_path):
    robot = read_description(rig.arm.urdf, {})
    ElementTree.SubElement(robot, "ros2_control", name="the real arm")
    ElementTree.ElementTree(robot).write(tmp_path / "arm.urdf")
    arm = replace(rig.arm, urdf=str(tmp_path / "arm.urdf"))
    described = ElementTree.fromstring(hardware_description(arm, np.zeros(9)))
    assert [system.get("name") for system in described.iter("ros2_control")] == ["simulator"]
