"""The two kinds of controller that the simulator runs under."""

import pytest

from opaque_ros.nodes.shell.messages import CauseMishap, Mishap
from tests.patient_rig import needs

KINDS = ["simulated", pytest.param("ros2_control", marks=needs("controller_manager"))]

_MISHAPS = {
    "arm": (Mishap.CONTROLLER_OFF, Mishap.CONTROLLER_ON),
    "gripper": (Mishap.GRIPPER_OFF, Mishap.GRIPPER_ON),
}
_REAL = {"arm": "panda_arm_controller", "gripper": "panda_hand_controller"}


def set_active(remote, kind, part, active):
    if kind == "simulated":
        remote.request(CauseMishap, _MISHAPS[part][active])
        return
    from controller_manager_msgs.srv import SwitchController

    client = remote.node.create_client(SwitchController, "controller_manager/switch_controller")
    remote.wait("the controller manager", client.service_is_ready)
    names = {"activate_controllers" if active else "deactivate_controllers": [_REAL[part]]}
    answer = client.call_async(
        SwitchController.Request(strictness=SwitchController.Request.STRICT, **names)
    )
    remote.wait("the switch", answer.done)
    assert answer.result().ok
