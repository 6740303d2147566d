"""The simulator's built-in controllers and ros2_control's, for tests that run against both."""

import pytest
from std_msgs.msg import String

from opaque_ros.nodes.common.messages import CauseMishap, SimulatedFault
from opaque_ros.nodes.common.node import LATCHED
from opaque_ros.nodes.sim.ros2_control_config import hardware_description
from tests.support.patient_rig import needs

CONTROLLER_KINDS = ["simulated", pytest.param("ros2_control", marks=needs("controller_manager"))]

SWITCHES = {
    ("arm", False): SimulatedFault.CONTROLLER_OFF,
    ("arm", True): SimulatedFault.CONTROLLER_ON,
    ("gripper", False): SimulatedFault.GRIPPER_OFF,
    ("gripper", True): SimulatedFault.GRIPPER_ON,
}
REAL_NAMES = {"arm": "panda_arm_controller", "gripper": "gripper_controller"}


def set_active(client, kind, part, active):
    """Activate or deactivate the controller of the "arm" or the "gripper"."""
    if kind == "simulated":
        client.request(CauseMishap, SWITCHES[part, active])
        return
    from controller_manager_msgs.srv import SwitchController

    service = client.node.create_client(SwitchController, "controller_manager/switch_controller")
    client.wait("the controller manager", service.service_is_ready)
    request = SwitchController.Request(strictness=SwitchController.Request.STRICT)
    if active:
        request.activate_controllers = [REAL_NAMES[part]]
    else:
        request.deactivate_controllers = [REAL_NAMES[part]]
    future = service.call_async(request)
    client.wait("the switch", future.done)
    assert future.result().ok


def publish_mock_hardware(client, arm, start, command_interface="position"):
    """Give a waiting controller manager the arm on ros2_control's mock hardware."""
    description = hardware_description(arm, start)
    description = description.replace(
        "joint_state_topic_hardware_interface/JointStateTopicSystem",
        "mock_components/GenericSystem",
    )
    description = description.replace(
        'command_interface name="position"',
        f'command_interface name="{command_interface}"',
        len(arm.joints),
    )
    publisher = client.node.create_publisher(String, "robot_description", LATCHED)
    publisher.publish(String(data=description))
