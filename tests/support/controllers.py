"""The two kinds of controller that the simulator runs under."""

import pytest

from opaque_ros.nodes.common.messages import CauseMishap, SimulatedFault
from tests.support.patient_rig import needs

KINDS = ["simulated", pytest.param("ros2_control", marks=needs("controller_manager"))]

_MISHAPS = {
    "arm": (SimulatedFault.CONTROLLER_OFF, SimulatedFault.CONTROLLER_ON),
    "gripper": (SimulatedFault.GRIPPER_OFF, SimulatedFault.GRIPPER_ON),
}
_REAL = {"arm": "panda_arm_controller", "gripper": "panda_hand_controller"}


def set_active(client, kind, part, active):
    if kind == "simulated":
        client.request(CauseMishap, _MISHAPS[part][active])
        return
    from controller_manager_msgs.srv import SwitchController

    service = client.node.create_client(SwitchController, "controller_manager/switch_controller")
    client.wait("the controller manager", service.service_is_ready)
    names = {"activate_controllers" if active else "deactivate_controllers": [_REAL[part]]}
    answer = service.call_async(
        SwitchController.Request(strictness=SwitchController.Request.STRICT, **names)
    )
    client.wait("the switch", answer.done)
    assert answer.result().ok
